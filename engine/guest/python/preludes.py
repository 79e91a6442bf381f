"""The code that a task runs before a whole Python program. Judges' are here so that a warm server can prepare them."""

from __future__ import annotations

import ast
import sys
from collections.abc import Set
from contextlib import suppress
from functools import cache
from itertools import takewhile
from types import CodeType
from typing import Any, NamedTuple

_STAR_IMPORTS = (
    "string re datetime collections heapq bisect copy math random statistics itertools functools operator io sys json"
)
# The judges put the built-in names back with a star import of `builtins`. Deleting the others has the same effect.
_PRELOADED = "".join(f"from {name} import *\n" for name in (*_STAR_IMPORTS.split(), "typing")) + (
    f"import {', '.join(_STAR_IMPORTS.split())}\ndel abs, compile, exit, open, pow\n"
)
# NumPy takes longer to import than most programs take to run, and it may not be installed.
_ONLY_IN_APPS = """\
import fractions, time
class _NumPy:
    def __getattr__(self, name):
        import numpy
        return getattr(numpy, name)
np = _NumPy()
"""
# verl's is the highest recursion limit. APPS is older than Python's limit on an int's digits.
APPS_PRELUDE = f"{_PRELOADED}{_ONLY_IN_APPS}sys.setrecursionlimit(600_000)\nsys.set_int_max_str_digits(0)\n"
LIVECODEBENCH_PRELUDE = f"{_PRELOADED}sys.setrecursionlimit(50_000)\nsys.set_int_max_str_digits(50_000)\n"
STREAMS = ("stdin", "stdout", "stderr", "__stdin__", "__stdout__", "argv")  # what `sys` has anew in each run


class Prelude(NamedTuple):
    """Its opening imports have been run already, as they cost more than most programs."""

    names: dict[str, Any]  # that the imports bind
    streams: dict[str, str]  # those of the names that stand for one of STREAMS
    modules: frozenset[str]  # that the names come from
    rest: CodeType

    def run(self, space: dict[str, Any]) -> None:
        space.update(self.names)
        for name, stream in self.streams.items():
            space[name] = getattr(sys, stream)
        exec(self.rest, space)

    def with_only(self, wanted: Set[str]) -> Prelude:
        names = {name: self.names[name] for name in sorted(wanted) if name in self.names}
        return self._replace(names=names, streams={name: one for name, one in self.streams.items() if name in names})


@cache
def prelude_of(source: str) -> Prelude:
    statements, done = ast.parse(source, "<prelude>").body, 0
    names, streams, modules = dict[str, Any](), dict[str, str](), set[str]()
    with suppress(Exception):  # A statement that fails is left for the runs, which report it.
        for statement in takewhile(_only_binds_imports, statements):
            exec(_compiled([statement]), names)
            done += 1
            if isinstance(statement, ast.Import):
                modules.update(alias.name for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom):
                modules.add(statement.module or "")
                for alias in statement.names if statement.module == "sys" else ():
                    streams |= {alias.asname or one: one for one in STREAMS if alias.name in (one, "*")}
    streams = {name: one for name, one in streams.items() if name in names and _is_stream(names[name])}
    return Prelude(names, streams, frozenset(modules), _compiled(statements[done:]))


def _is_stream(value: object) -> bool:
    """Whether a name that was bound to a stream still is."""
    return isinstance(value, list) or hasattr(value, "fileno")


def _compiled(statements: list[ast.stmt]) -> CodeType:
    return compile(ast.Module(statements, []), "<prelude>", "exec", dont_inherit=True)


def _only_binds_imports(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Delete):
        return all(isinstance(target, ast.Name) for target in statement.targets)
    return isinstance(statement, ast.Import) or (
        isinstance(statement, ast.ImportFrom) and statement.module != "__future__"
    )
