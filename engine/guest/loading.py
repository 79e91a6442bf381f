"""Loading untrusted source as a module."""

from __future__ import annotations

import ast
import copy
import functools
import mmap
import resource
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from .basics import Unusable as Unusable
from .basics import silence as silence
from .invokers import bind
from .packages import Package, run_program, use_package
from .values.calls import REFERENCE_FILE as REFERENCE_FILE
from .values.outcomes import describe
from .values.results import completing

Function = ast.FunctionDef | ast.AsyncFunctionDef
_preludes: list[str] = []


def parse(source: str, what: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unusable(f"{what} does not compile: {_syntax_fault(error)}") from error


def build(tree: ast.Module | str, what: str, filename: str = REFERENCE_FILE) -> types.CodeType:
    try:
        return compile(tree, filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unusable(f"{what} does not compile: {_syntax_fault(error)}") from error


def _syntax_fault(error: Exception) -> str:
    if isinstance(error, SyntaxError) and error.lineno:
        return f"line {error.lineno}: {error.msg}"
    return str(error) or "it is nested too deeply"  # Python's parser raises a bare MemoryError.


def use_prelude(source: str, package: Package) -> None:
    """From now on, run this code first in each new module, among these files. A process serves only one task."""
    use_package(package)
    _preludes[:] = [source] if source else []


def new_module(name: str) -> dict[str, Any]:
    """The names of a module that has run the prelude. It is in `sys.modules`, where dataclasses look for it."""
    module = sys.modules[name] = types.ModuleType(name)
    for source in _preludes:
        exec(compiled_prelude(source), module.__dict__)
    return module.__dict__


@functools.cache
def compiled_prelude(source: str) -> types.CodeType:
    return build(source, "the prelude", "<prelude>")


def load(code: types.CodeType, names: dict[str, Any] | None = None, name: str = "reference") -> dict[str, Any]:
    """Run code as a new module."""
    space = new_module(name)
    space.update(names or {})
    run_program(code, space)
    return space


class LoadedProgram(NamedTuple):
    """A program that has been run as a module, with its entry point ready to call and to give a finished result."""

    space: dict[str, Any]
    function: Callable[..., Any]


def load_reference(code: types.CodeType, entry_point: str, names: dict[str, Any] | None = None) -> LoadedProgram:
    try:
        space = load(code, names)
        function = bind(space, entry_point)
    except BaseException as error:
        line = last_line(error, code.co_filename)
        raise Unusable(f"the reference fails on import, at line {line}: {describe(error)}") from error
    if function is None:
        raise Unusable(f"the reference defines no function named {entry_point}")
    return LoadedProgram(space, completing(function))


def definition_of(tree: ast.Module, entry_point: str) -> Function | None:
    """The entry point's `def`, with the parameters that a call gives it. The tree is left as it is."""
    found = None
    for node in tree.body:
        if isinstance(node, Function) and node.name == entry_point:
            found = node
    owner_name, _, name = (entry_point if "." in entry_point else f"Solution.{entry_point}").rpartition(".")
    for owner in (node for node in tree.body if isinstance(node, ast.ClassDef) and node.name == owner_name):
        for node in owner.body:
            if isinstance(node, Function) and node.name == name:
                found = copy.deepcopy(node)
                if "staticmethod" not in map(ast.unparse, node.decorator_list):
                    del (found.args.posonlyargs or found.args.args)[:1]
    return found


def last_line(error: BaseException, filename: str) -> int:
    """The innermost line of that file in the error's traceback, or 0."""
    line, trace = 0, error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == filename:
            line = trace.tb_lineno
        trace = trace.tb_next
    return line


def allow_memory(more_mib: int) -> None:
    """Make any allocation past this much growth raise MemoryError, well before the jail's own limit."""
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    soft = _address_space_in_use(hard) + (more_mib << 20)
    resource.setrlimit(resource.RLIMIT_AS, (soft if hard < 0 else min(soft, hard), hard))


def _address_space_in_use(hard: int) -> int:
    low, high = 0, hard >> 20 if hard > 0 else 1 << 16
    while high - low > 4:  # Not every jail has /proc, so find the lowest limit under which a page can be mapped.
        middle = (low + high) // 2
        resource.setrlimit(resource.RLIMIT_AS, (middle << 20, hard))
        try:
            mmap.mmap(-1, 4096).close()
            high = middle
        except (OSError, MemoryError):
            low = middle
    return high << 20
