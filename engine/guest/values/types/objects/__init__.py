"""Dataclasses, named tuples and simple objects, written as their class's name and their fields.

The data is such as `('Item', (('cents', 3), ('name', 'pen')))`. A field's name is a number where a person gave the
value by position. An argument's fields are what its constructor takes, and what was set afterwards. An output's are
its public attributes.
"""

from __future__ import annotations

import ast
import functools
import inspect
import keyword
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from itertools import islice, permutations
from types import SimpleNamespace
from typing import Any

from ...shape import Shape
from ..base import SHARED, Example, Infer, NotPlain, Read, Smaller, Write, call_parts, call_text, dotted_name
from ..classes import annotations_of, find_class, is_class_name, is_own, methods_of, name_of, state_of
from .shapes import shape_of_objects

# Such a call is read as the library's class, so a program's own class of that name is written in another way.
_is_library_name = re.compile(
    r"Counter|Decimal|Fraction|OrderedDict|(Pure)?(Posix|Windows)?Path|DataFrame|Series|Index|Timestamp|ZoneInfo"
).fullmatch
_HARMLESS_BASES = ("object", "ABC", "Generic", "Protocol", "SimpleNamespace")
_NAMED = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_VARIANTS = 6
_MOST_WAYS = 24  # of matching attributes to parameters, that are tried for one object
_MISSING: Any = object()
_making: list[type] = []  # the classes whose examples are being made, each for a field of the one before


class NotBuilt(Exception):
    """A class refused the fields. It is no error of the function that was to get the object."""


class _StandIn:
    """For a program that lacks the class. It may have been a dataclass or a named tuple, so it acts as either."""

    def __init__(self, /, **fields: Any) -> None:
        vars(self).update(fields)

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def __getitem__(self, at: Any) -> Any:
        return tuple(self)[at]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self).__name__)

    def __repr__(self) -> str:
        return call_text(type(self).__name__, repr, (), vars(self))


@functools.cache
def _stand_in(name: str) -> type:
    return type(name, (_StandIn,), {})


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields")


@functools.lru_cache(256)
def _is_simple(kind: type) -> bool:
    if _is_named_tuple(kind) or issubclass(kind, _StandIn) or kind is SimpleNamespace:
        return True
    if kind is object or issubclass(kind, Enum) or hasattr(kind, "__next__") or hasattr(kind, "__await__"):
        return False
    bases = (base for base in kind.__mro__ if base.__name__ not in _HARMLESS_BASES)
    return all(is_own(base) or "__dataclass_fields__" in vars(base) for base in bases)


@functools.lru_cache(256)
def _parameters(kind: type) -> list[inspect.Parameter]:
    try:
        return [one for one in inspect.signature(kind).parameters.values() if one.kind in _NAMED]
    except (TypeError, ValueError):
        return []


def _attributes(value: Any) -> dict[str, Any]:
    """With the properties that show what the constructor was given."""
    kind: Any = type(value)
    if _is_named_tuple(kind):
        return dict(zip(kind._fields, tuple.__iter__(value), strict=False))
    state = state_of(value)
    for one in _parameters(kind):
        if isinstance(getattr(kind, one.name, None), property):
            with suppress(Exception):
                state[one.name] = getattr(value, one.name)
    return state


def to_plain(value: object) -> Any:
    kind: Any = type(value)
    if not _is_simple(kind):
        return None
    declared = getattr(kind, "__dataclass_fields__", None)
    if hasattr(kind, "__iter__") and declared is None and not issubclass(kind, _StandIn):
        return None  # Its items are read, as an iterator's are.
    ignored = {name for name, field in (declared or {}).items() if not field.compare}
    state = _attributes(value)
    fields = tuple((name, one) for name, one in state.items() if not name.startswith("_") and name not in ignored)
    return (name_of(kind), fields) if fields or declared is not None else None


def to_argument(value: object, seen: set[int]) -> Any:
    """This runs the constructor, to see that the fields give the object back."""
    kind: Any = type(value)
    if not _is_simple(kind):
        return None
    name, state = name_of(kind), _attributes(value)
    is_a_value = kind.__hash__ not in (None, object.__hash__)  # so two copies serve as well as one
    if id(value) in seen and not is_a_value:
        raise NotPlain(f"a {name} object that {SHARED} or holds itself")
    seen.add(id(value))
    if not class_named(name, {}) and (methods := methods_of(kind)):
        raise NotPlain(f"a {name} object with a method `{next(iter(methods))}` that only the tests define")
    options = []
    for fields in islice(_ways_to_construct(kind, state), _MOST_WAYS):
        with suppress(NotBuilt):
            fresh = _attributes(_built(kind, fields))
            options.append(
                (fields, [key for key, held in state.items() if not _is_same(held, fresh.get(key, _MISSING))])
            )
    if not options:
        raise NotPlain(f"a {name} object that its constructor cannot make from its attributes")
    fields, later = min(options, key=lambda option: len(option[1]))
    if hidden := [key for key in later if key.startswith("_") or key in fields]:
        raise NotPlain(f"a {name} object whose `{hidden[0]}` its constructor does not give back")
    managed = {key for method in methods_of(kind).values() for key in method.__code__.co_names if key in later}
    if len(managed) > 1:
        raise NotPlain(f"a {name} object whose methods keep {' and '.join(sorted(managed))} consistent")
    return name, (*fields.items(), *((key, state[key]) for key in later))


def _ways_to_construct(kind: type, state: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A parameter's value is in an attribute of its name, or else in any that no parameter is named for."""
    bare = {key: key.removeprefix(f"_{kind.__name__}__").lstrip("_") for key in state}
    by_name = {bare[key]: held for key, held in state.items()} | state
    names = [one.name for one in _parameters(kind) if one.name in by_name or _is_required(one)]
    unnamed = [name for name in names if name not in by_name]
    for others in permutations((key for key in state if key not in names and bare[key] not in names), len(unnamed)):
        found = by_name | {name: state[key] for name, key in zip(unnamed, others, strict=True)}
        yield {name: found[name] for name in names}


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty


def _is_same(one: Any, other: Any) -> bool:
    with suppress(Exception):
        return one is other or (type(one) is type(other) and bool(one == other))
    return False


def _built(kind: type, fields: dict[Any, Any]) -> Any:
    """A program may have renamed its constructor's parameters, so those without a field take one by position."""
    parameters, left = _parameters(kind), dict(fields)
    unnamed = [key for key in fields if key not in {one.name for one in parameters}]
    args, kwargs = [], {}
    for one in parameters:
        by_position = unnamed and (_is_required(one) or type(unnamed[0]) is int)
        key = one.name if one.name in left else unnamed.pop(0) if by_position else None
        if key is not None and one.kind is one.POSITIONAL_ONLY:
            args.append(left.pop(key))
        elif key is not None:
            kwargs[one.name] = left.pop(key)
    try:
        args += [left.pop(key) for key in unnamed if type(key) is int]
        made = kind(*args, **kwargs)
        for key, held in left.items():
            object.__setattr__(made, key, held)
    except Exception as error:
        raise NotBuilt(f"{kind.__name__}(...) raises {type(error).__name__}: {error}") from error
    return made


def class_named(name: str, module: dict[str, Any]) -> Any:
    return SimpleNamespace if name == "SimpleNamespace" else find_class(name, module, _is_simple)


def from_plain(data: Any, module: dict[str, Any]) -> object:
    return _built(class_named(data[0], module) or _stand_in(data[0]), dict(data[1]))


def shape(samples: list[Any], infer: Infer) -> Shape:
    return shape_of_objects(samples, infer)


def examples(hint: Any, example: Example) -> list[Any] | None:
    """An abstract class has those of its subclasses. Variants that the constructor refuses are left out."""
    kind = getattr(hint, "__origin__", hint)
    if not isinstance(kind, type) or not _is_simple(kind) or getattr(kind, "_is_protocol", False):
        return None
    if _making.count(kind) > 1:
        raise LookupError(hint)
    kinds = [kind]
    for one in kinds:
        kinds += type.__subclasses__(one)
    kinds = [one for one in kinds if not inspect.isabstract(one) and (_parameters(one) or not one.__subclasses__())]
    made = []
    _making.append(kind)
    try:
        for variant in range(2 * _VARIANTS if kinds else 0):
            with suppress(NotBuilt, LookupError):
                made.append(_example(kinds[variant % len(kinds)], variant // len(kinds), example))
            if len(made) == (_VARIANTS if len(_making) == 1 else 2):
                break
    finally:
        _making.pop()
    return made or None


def _example(kind: type, variant: int, example: Example) -> Any:
    hints, fields = annotations_of(kind), {}
    names = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    for at, one in enumerate(_parameters(kind)):
        hint = hints.get(one.name, _MISSING)
        if hint is _MISSING:
            if _is_required(one):
                raise LookupError(one.name)
            continue
        with suppress(Exception):  # The class may be from another module than the function, with other names.
            hint = eval(hint, dict(names)) if isinstance(hint, str) else hint
        # Later variants give every field the same example, since a constructor may want its fields in order.
        turn = variant + at if variant < _VARIANTS else variant
        for attempt in (turn, 1):  # The second example of a container is empty, which ends a recursive type.
            with suppress(LookupError):
                fields[one.name] = example(hint, attempt)
                break
    return _built(kind, fields)


def write(data: Any, write: Write) -> str:
    name, fields = data
    args = [held for key, held in fields if type(key) is int]
    kwargs = {key: held for key, held in fields if type(key) is not int}
    if not all(key.isidentifier() and not keyword.iskeyword(key) for key in kwargs):
        raise ValueError("a field's name is no identifier")
    if is_class_name(name) and not _is_library_name(name):
        return call_text(name, write, args, kwargs)
    return call_text("object", write, [name, *args], kwargs)


def read(node: ast.expr, read: Read) -> Any:
    name = dotted_name(node.func) if isinstance(node, ast.Call) else ""
    if not (name == "object" or is_class_name(name)) or not (parts := call_parts(node, read, name)):
        return None
    args, kwargs = parts
    if name == "object":
        if not args or type(args[0]) is not str:
            raise ValueError("name its class first, as in object('point', x=1)")
        name, *args = args
    return name, (*enumerate(args), *kwargs.items())


def smaller(data: Any, smaller: Smaller) -> Iterator[Any]:
    name, fields = data
    for at, (key, held) in enumerate(fields):
        yield from ((name, (*fields[:at], (key, new), *fields[at + 1 :])) for new in smaller(held))
