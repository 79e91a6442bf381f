"""What a Python program uses, as far as its code shows, and so what it could leave behind in its process."""

from __future__ import annotations

import ast
import importlib
import opcode
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, MappingProxyType
from typing import Any

from .preludes import Prelude

_LIBRARIES = frozenset(
    """__future__ array atexit bisect builtins cmath collections collections.abc copy dataclasses datetime decimal enum
    fractions functools gc heapq io itertools json math numbers operator os os.path queue random re sortedcontainers
    statistics string sys threading time types typing""".split()  # noqa: SIM905
)
_SLOW_TO_IMPORT = frozenset(("numpy", "scipy", "sympy", "networkx"))
# These reach other libraries, or read or change something that lasts as long as the process.
_LASTING = """__import__ __defaults__ __kwdefaults__ __code__ __subclasses__ exec modules addaudithook settrace
setprofile setswitchinterval process_time process_time_ns thread_time thread_time_ns clock_gettime clock_gettime_ns
current_thread main_thread DefaultContext BasicContext ExtendedContext freeze unfreeze set_debug"""
_HARMLESS_IN_OS = {"read", "write", "fstat", "close", "fdopen", "path", "sys", "linesep", "environ", "getenv"}
# With these a program may reach a global name that its code does not hold.
_REFLECTING = """eval globals vars locals dir getattr __dict__ __globals__ f_globals f_locals get_type_hints dataclass
make_dataclass singledispatch singledispatchmethod"""
_SEEDING = "seed setstate"
_OPENING = "open fdopen FileIO"
_IMMUTABLE_TYPE = 1 << 8
_IMPORT, _EXTENDED = opcode.opmap["IMPORT_NAME"], opcode.opmap["EXTENDED_ARG"]


class Usage:
    """The names and the modules in one program."""

    def __init__(self, source: str, code: CodeType, prelude: Prelude) -> None:
        self._prelude, parts = prelude, list(_parts_of(code))
        self._imported = {name for part in parts for name in _imports_in(part)}
        self._names = {name for part in parts for name in part.co_names}
        # A prelude may offer a library that it imports only when a program asks for it, as APPS's does with `np`.
        offered = list(_parts_of(prelude.rest))[1:]
        if "np" in self._names and any("numpy" in _imports_in(part) for part in offered):
            self._imported.add("numpy")
        self._names.update(name.rpartition(".")[2] for name in self._imported)
        self._reflects = self._uses(_REFLECTING)
        self.may_seed = self._reflects or self._uses(_SEEDING)
        self.may_open_files = self._reflects or self._uses(_OPENING)
        self.may_act_when_freed = self.may_open_files or self._uses("__del__ TextIOWrapper BufferedWriter")
        self.may_leave_unseen_state = (
            self._uses(_LASTING)
            or not self._imported <= _LIBRARIES
            or (("os" in self._names or "os.path" in self._imported) and not _uses_os_harmlessly(source))
        )

    def _uses(self, names: str) -> bool:
        return not self._names.isdisjoint(names.split())

    def import_libraries(self) -> None:
        """Those that are known to do nothing but load, so that each run need not."""
        for name in sorted(self._imported - sys.modules.keys()):
            if name in _LIBRARIES or name.partition(".")[0] in _SLOW_TO_IMPORT:
                with suppress(Exception):
                    importlib.import_module(name)

    def needed_prelude(self) -> Prelude:
        """Binding and freeing hundreds of names takes longer than many a run."""
        if self._reflects or self.may_leave_unseen_state:
            return self._prelude
        return self._prelude.with_only(self._names.union(*(part.co_names for part in _parts_of(self._prelude.rest))))

    def state(self) -> list[Any]:
        """The containers in which the program could leave something that can be seen."""
        names = {*self._imported, *self._prelude.modules, "builtins", "sys"}
        modules = [sys.modules[name] for name in names if name in sys.modules]
        found = [vars(one) for one in modules if one.__name__ in ("builtins", "sys", *self._names)]
        found += _reached([vars(module) for module in modules], self._names)
        return found + ([vars(os.environ)["_data"]] if "environ" in self._names else [])


def _parts_of(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts_of(constant)


def _imports_in(code: CodeType) -> Iterator[str]:
    """From the instructions, since parsing the program again would cost more than most of its runs."""
    operations, arguments, at = code.co_code[::2], code.co_code[1::2], -1
    while (at := operations.find(_IMPORT, at + 1)) >= 0:
        first = at
        while operations[first - 1] == _EXTENDED:
            first -= 1
        index = int.from_bytes(arguments[first : at + 1])
        # From Python 3.15, the lowest two bits are flags.
        yield code.co_names[index >> 2 if sys.version_info >= (3, 15) else index]


def _uses_os_harmlessly(source: str) -> bool:
    """Whether `os` is only ever followed by a harmless name. Templates for fast input and output use it so."""
    nodes = list(ast.walk(ast.parse(source)))
    harmless = {node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr in _HARMLESS_IN_OS}
    for node in nodes:
        match node:
            case ast.Name(id="os") | ast.Attribute(attr="os") if node not in harmless:
                return False
            case ast.alias(name="os", asname=str()):
                return False
            case ast.ImportFrom(module="os") if any(alias.name not in _HARMLESS_IN_OS for alias in node.names):
                return False
    return True


def _reached(spaces: list[Any], names: set[str]) -> Iterator[Any]:
    """The containers, and the attributes of the objects, that a chain of these names leads to from these spaces."""
    seen = set[int]()
    for space in spaces:
        for value in [space[name] for name in names if name in space]:
            if id(value) in seen or (isinstance(value, type) and value.__flags__ & _IMMUTABLE_TYPE):
                continue
            seen.add(id(value))
            if type(value) in (list, dict, set):
                yield value
            elif isinstance(attributes := getattr(value, "__dict__", None), dict | MappingProxyType):
                spaces.append(attributes)
                yield attributes
