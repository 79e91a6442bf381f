"""The one way to run Python base tests: around the reference, around a proxy, or in a program's own process."""

from __future__ import annotations

import ast
import builtins
import functools
import importlib
import inspect
import random
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from types import CodeType
from typing import Any, NamedTuple

from ..invokers import bind
from ..loading import build, last_line, parse
from ..values.outcomes import describe
from .equality import with_checked_results
from .names import Globals, shares_state
from .script import PROGRAM_MODULES, is_plain_script, runnable

TESTS_FILE = "<base tests>"
_PYTEST_FILE = "test_reference.py"
_TAKE_NAMES = """\
import solution as _solution
globals().update(pair for pair in vars(_solution).items() if not pair[0].startswith(("__", "test", "Test")))
"""
Space = dict[str, Any]  # a module's names
Call = Callable[[tuple[Any, ...], dict[str, Any]], Any]  # takes the place of the entry point


class Failed(NamedTuple):
    """Why a run of the tests ended early."""

    error: BaseException
    statement: str

    def __str__(self) -> str:
        is_bare = isinstance(self.error, AssertionError) and "equal anything" not in str(self.error)
        return f"`{self.statement}`" if is_bare else f"`{self.statement}` ({describe(self.error)})"


class _StandIn:
    """Hands each call of the entry point to `call`. The function's calls of itself do not come here."""

    def __init__(self, space: Space, entry_point: str, call: Call) -> None:
        self._space, self._entry_point, self._call = space, entry_point, call
        self._function = bind(space, entry_point) or call
        functools.update_wrapper(self, self._function, updated=())
        class_name, _, self._name = entry_point.rpartition(".")
        self._owner = space.get(class_name)  # of a static or class method
        self._original = inspect.getattr_static(self._owner, self._name, None) if self._owner else self._function

    def _put(self, value: Any) -> None:
        if self._owner:
            setattr(self._owner, self._name, value)
        else:
            self._space[self._entry_point] = value

    @contextmanager
    def in_place(self) -> Iterator[None]:
        self._put(self)
        try:
            yield
        finally:
            if self._owner:  # The class outlives this run of the tests.
                self._put(self._original)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        bound = self if self._owner else self._space.get(self._entry_point)
        self._put(self._original)
        try:
            return self._call(args, kwargs)
        finally:
            self._put(bound)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)


class TestCode:
    """A task's base tests, made ready to run beside one program. Raises Unusable if they do not compile."""

    def __init__(
        self,
        source: str,
        entry_point: str,
        program_source: str,
        private: Sequence[str] = (),
        *,
        under_pytest: bool = False,
    ) -> None:
        self.entry_point, self._program_source = entry_point, program_source
        self._under_pytest = under_pytest
        self._is_plain = is_plain_script(source) and "check" not in program_source
        self.source = (
            source
            if self._is_plain
            else runnable(source, entry_point, self.program, private, under_pytest=under_pytest)
        )
        self.tree = parse(self.source, "the base tests' code")
        self.shares_state = shares_state(self.source, self.tree, entry_point)

    @functools.cached_property
    def _code(self) -> CodeType:
        return build(self.tree, "the base tests' code", TESTS_FILE)

    @functools.cached_property
    def program(self) -> Globals:
        return Globals.of(self._program_source)

    @functools.cached_property
    def names(self) -> Globals:
        return Globals.of(self.source)

    @functools.cached_property
    def uses_other_names(self) -> bool:
        """False if they name only the entry point and what is built in, which spares most tasks a look at scopes."""
        codes = [self._code]
        for code in codes:
            codes += [one for one in code.co_consts if isinstance(one, CodeType)]
        names = {name for code in codes for name in code.co_names} - {self.entry_point, "check", "METADATA"}
        return not (self._is_plain and names <= vars(builtins).keys())

    def run_apart(self, space: Space, call: Call) -> Failed | None:
        """In a copy of a module's names, with `call` for the entry point. Nothing that they bind reaches the module."""
        names = dict(space)
        with _StandIn(names, self.entry_point, call).in_place():
            return self._run(names)

    def run_on_reference(self, space: Space, load: Callable[[], Space], call: Call) -> tuple[Failed | None, bool]:
        """Also says whether they had to run in the reference's own names. `load` loads it afresh."""
        if not (self.shares_state or self._under_pytest or isinstance(space.get(self.entry_point), type)):
            failed = self.run_apart(space, call)
            if not failed:
                return None, False
            touched = (self.names.read | self.names.bound) - {self.entry_point}
            if not any(not hasattr(builtins, name) for name in touched & (self.program.defined | self.program.free)):
                return failed, False
            space = load()
        is_class = isinstance(space.get(self.entry_point), type)
        with nullcontext() if is_class else _StandIn(space, self.entry_point, call).in_place():
            return self._run_within(space), True

    def run_in_program(self, space: Space, program_file: str) -> Failed | None:
        """In the program's own names, with every result checked on its way to the tests."""
        self.guarded(program_file)
        if self.entry_point not in self.program.bound:  # It is a method, though a star import may have its name.
            space[self.entry_point] = bind(space, self.entry_point)
        return self._run_within(space)

    def guarded(self, program_file: str) -> ast.Module:
        """Change the tests, so that they can be trusted in the program's own names."""
        tree, free = with_checked_results(self.tree, program_file), self.names.free - {self.entry_point}
        # A program's own `abs` or `sorted` must not be the one that the tests judge it by. Unit tests may be
        # about any of a program's functions, so they are left as they are.
        replaced = {name for name in free & self.program.bound if hasattr(builtins, name) and not self._under_pytest}
        replaced -= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        for node in ast.walk(tree) if replaced else ():
            if isinstance(node, ast.Name) and node.id in replaced:
                vars(builtins)[f"__builtin_{node.id}__"] = getattr(builtins, node.id)
                node.id = f"__builtin_{node.id}__"
        for name in (
            free & sys.stdlib_module_names - self.program.bound
        ):  # The tests may count on the reference's imports.
            vars(builtins).setdefault(name, importlib.import_module(name))
        return tree

    def _run_within(self, space: Space) -> Failed | None:
        sys.modules.update(dict.fromkeys(PROGRAM_MODULES, sys.modules[space["__name__"]]))
        if not self._under_pytest:
            return self._run(space)
        from .under_pytest import FirstFailure, run_pytest, write_tests  # pytest is slow to import.

        write_tests(_PYTEST_FILE, self.tree, _TAKE_NAMES)
        run_pytest(_PYTEST_FILE, first := FirstFailure(), "--assert=plain", "--tb=no")
        return first.found and Failed(*first.found)

    def _run(self, space: Space) -> Failed | None:
        code = self._code
        random.seed(0)
        try:
            exec(code, space)
        except BaseException as error:
            if isinstance(error, SystemExit) and not error.code and _is_raised_by_tests(error):
                return None  # They report their own success.
            return Failed(error, self.source.split("\n")[last_line(error, TESTS_FILE) - 1].strip()[:200])
        return None


def _is_raised_by_tests(error: BaseException) -> bool:
    _, *frames = (frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))
    return set(frames) <= {TESTS_FILE, "<frozen _sitebuiltins>"}
