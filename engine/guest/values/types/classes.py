"""Looking into objects, and finding a program's own classes."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_GUEST = __name__.rsplit(".", 3)[0]

is_class_name = re.compile(r"(?:\w+\.)*_*[A-Z]\w*").fullmatch


def state_of(value: object) -> dict[str, Any]:
    """What an object holds in its dict and its slots."""
    state: dict[str, Any] = {}
    for base in type(value).__mro__[::-1]:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):
                    state[name] = slot.__get__(value)
    with suppress(AttributeError, TypeError):
        state.update(object.__getattribute__(value, "__dict__"))
    return state


def methods_of(kind: type) -> dict[str, FunctionType]:
    """The public methods and properties that a program wrote for a class."""
    members = {name: one for base in kind.__mro__[::-1] if is_own(base) for name, one in vars(base).items()}
    functions = {name: getattr(one, "fget", one) for name, one in members.items() if not name.startswith("_")}
    return {name: one for name, one in functions.items() if type(one) is FunctionType}


def annotations_of(kind: type) -> dict[str, Any]:
    """Of its fields and of its constructor's parameters, unresolved."""
    owners = (*kind.__mro__[::-1], kind.__init__)  # type: ignore[misc]
    found: dict[str, Any] = {}
    for owner in owners:
        with suppress(NameError):
            found = {**getattr(owner, "__annotations__", {}), **found}
    return found


def name_of(kind: type) -> str:
    return kind.__qualname__.rpartition("<locals>.")[2]


def is_own(kind: type) -> bool:
    """Whether a class is from a program, its tests or its project, and not from a library."""
    return _is_own_module(str(kind.__module__))


def _is_own_module(name: str) -> bool:
    if name.startswith(f"{_GUEST}."):
        return False
    file = vars(sys.modules[name]).get("__file__") if type(sys.modules.get(name)) is ModuleType else None
    if not isinstance(file, str):
        return name.partition(".")[0] not in sys.stdlib_module_names
    return not (file.startswith(_STANDARD_LIBRARY) or "-packages" + os.sep in file)


@functools.lru_cache(1)
def _imported(count: int) -> tuple[list[str], list[str]]:
    """The names of a project's modules, and of the others. `count` only tells when there are new ones."""
    names = [name for name, one in list(sys.modules.items()) if type(one) is ModuleType and not name.startswith(_GUEST)]
    return list(filter(_is_own_module, names)), [name for name in names if not _is_own_module(name)]


def spaces(module: dict[str, Any], *, libraries: bool = False) -> Iterator[dict[str, Any]]:
    """Where to look for a class: the program's names, and then those of the modules that have been imported."""
    yield module
    own, others = _imported(len(sys.modules))
    for name in own + others if libraries else own:
        yield getattr(sys.modules.get(name), "__dict__", {})


def find_class(name: str, module: dict[str, Any], fits: Callable[[type], bool]) -> Any:
    """None if there is none of that name. A dotted name is of a class within a class."""
    first, *rest = name.split(".")
    for space in spaces(module, libraries=True):
        found = space.get(first)
        for part in rest:
            found = getattr(found, part, None)
        if isinstance(found, type) and fits(found):
            return found
    return None
