"""Running a task's base tests on its reference, to see which calls they make."""

from __future__ import annotations

import ast
import functools
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from inspect import isroutine
from itertools import islice
from typing import Any

from ..coverage.probes import SEED_STEPS, UNHURRIED_STEPS, OutOfSteps, Probes
from ..loading import Unusable
from ..protocols import FOR_PYTEST, NEXT_SCRIPT, ReferenceRequest
from ..values.literals import NotPlain, decode, encode, is_plain, is_quoted
from ..values.oracles import ITERATOR
from ..values.outcomes import Parts, describe
from ..values.types.functions import look_in
from .running import Space, TestCode

Arguments = tuple[tuple[Any, ...], dict[str, Any]]
_MOST_ITEMS = 30  # that are kept of an iterator, which may be endless


class _Abandonable(ast.NodeTransformer):
    """Lets the tests go on to their next statement after a call that was cut off."""

    def visit_Assert(self, node: ast.Assert | ast.Expr) -> ast.AST:
        handler = ast.ExceptHandler(ast.Call(ast.Name("_fz_cut_off", ast.Load()), [], []), None, [ast.Pass()])
        return ast.copy_location(ast.Try([node], [handler], [], []), node)

    visit_Expr = visit_Assert


class _Unfailing(ast.NodeTransformer):
    """Lets the tests go on to their next statement after any error."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, ast.While):  # An error may be what ends it.
            super().generic_visit(node)
        if not isinstance(node, ast.stmt) or isinstance(node, ast.Raise) or getattr(node, "module", "") == "__future__":
            return node
        return ast.copy_location(ast.Try([node], [ast.ExceptHandler(None, None, [ast.Pass()])], [], []), node)


def _is_iterator(value: object) -> bool:
    """Files and programs' own iterators have other methods too, which a stand-in would lack."""
    return isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools")


def _stored(value: Any) -> Any:
    return {ITERATOR: []} if _is_iterator(value) else value


class Recording:
    """One run of the base tests. Each call has a limit on steps, so that a slow test does not hold up the search."""

    def __init__(self, task: ReferenceRequest, probes: Probes) -> None:
        self._task, self._probes = task, probes
        self._parts = Parts(*task["parts"])
        self._was_cut_off = False
        self._iterators: list[Iterator[Any]] = []  # that the tests have passed
        self.is_within_call = False  # Calls that the reference makes of itself are no seeds.
        self.calls: list[Any] = []  # the Arguments of each, as plain data and as they were before it
        self.not_plain = ""  # why a call's arguments could not be kept
        self.has_strangers = False  # whether such an argument was neither a function nor an iterator

    def _noting(self, value: Any, stored: Any) -> Any:
        """An iterator adds each item to its stored form when that is asked for, so recording it uses none up."""

        def items() -> Iterator[Any]:
            for item in value:
                with suppress(NotPlain):
                    if len(stored[ITERATOR]) < _MOST_ITEMS:
                        stored[ITERATOR].append(decode(encode(item, as_input=True)))
                yield item

        if not _is_iterator(value):
            return value
        self._iterators.append(items())
        return self._iterators[-1]

    def run_all(self) -> None:
        """The base tests, and then the statement's examples. Raises Unusable if the reference fails the tests."""
        task = self._task
        self._run(task["base_tests"], under_pytest=task["under_pytest"])
        if self._parts.everything:
            self._take_every_call()
        elif task["examples"]:
            known = len(self.calls)
            self._probes.load()
            try:
                self._run(task["examples"], under_pytest=False)
            except Unusable:  # Where the reference contradicts the statement, either answer may be right.
                del self.calls[known:]
            # Where only the tests' strings have quotation marks, the marks are an error and no part of the domain.
            has_marks = [any(map(is_quoted, args)) for args, _ in self.calls]
            if has_marks[known:] and not any(has_marks[known:]) and all(has_marks[:known]):
                del self.calls[:known]

    def _take_every_call(self) -> None:
        """The examples are the tests of several versions of the code, and a call that fails one is a seed too."""
        for source in filter(str.strip, self._task["examples"].split(NEXT_SCRIPT)):
            self._probes.load()
            with suppress(Unusable):
                self._run(source, under_pytest=source.startswith(FOR_PYTEST), rewriting=_Unfailing)

    def _run(self, source: str, *, under_pytest: bool, rewriting: type[ast.NodeTransformer] = _Abandonable) -> None:
        task, probes = self._task, self._probes
        tests = TestCode(source, task["entry_point"], task["source"], under_pytest=under_pytest)
        ast.fix_missing_locations(rewriting().visit(tests.tree))

        def load() -> Space:
            probes.load()
            return self._prepared(probes.space)

        def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            return self.recorded(probes.function.__wrapped__, args, kwargs, self.calls.append)  # type: ignore[attr-defined]

        look_in(source)
        failed, _ = tests.run_on_reference(self._prepared(probes.space), load, call)
        while self._iterators:  # The items that no one asked for belong to the seed too.
            probes.start(SEED_STEPS)
            with suppress(Exception, OutOfSteps):
                list(islice(self._iterators.pop(), _MOST_ITEMS))
        if failed and not self._was_cut_off and not isinstance(failed.error, OutOfSteps):
            raise Unusable(f"the reference fails its own tests, at `{failed.statement}` ({describe(failed.error)})")

    def _prepared(self, space: Space) -> Space:
        # After a call that was left half done, what the tests find is not the reference's fault.
        space["_fz_cut_off"] = lambda: BaseException if self._was_cut_off else OutOfSteps
        self.watch(space)
        return space

    def watch(self, space: Space) -> None:
        """Catch the calls that do not go by the entry point's name, as in `Solution().twoSum(...)`."""
        name, owner = self._task["entry_point"], space.get("Solution")
        if not isinstance(owner, type) or name not in vars(owner):
            return
        original, recording = vars(owner)[name], self

        class Watched:
            def __get__(self, instance: object, kind: type) -> Callable[..., Any]:
                method = original.__get__(instance, kind)
                if recording.is_within_call or (instance is None and isinstance(original, types.FunctionType)):
                    return method  # type: ignore[no-any-return]
                return recording.watched(method, recording.calls.append)

        setattr(owner, name, Watched())

    def watched(self, function: Callable[..., Any], keep: Callable[[Arguments], None]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            return self.recorded(function, args, kwargs, keep)

        return call

    def recorded(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        keep: Callable[[Arguments], None],
    ) -> Any:
        """Make one call. It is not kept if it raises what no test may expect, since it then shows no valid input."""
        if self.is_within_call:
            return function(*args, **kwargs)
        self.is_within_call, probes, arguments = True, self._probes, None
        try:
            stored = tuple(map(_stored, args)), {name: _stored(value) for name, value in kwargs.items()}
            arguments = decode(encode(stored, as_input=True))
            args = tuple(map(self._noting, args, arguments[0]))
            kwargs = {name: self._noting(value, arguments[1][name]) for name, value in kwargs.items()}
        except NotPlain as error:
            self.not_plain = str(error)
            others = (one for one in (*args, *kwargs.values()) if not is_plain(one))
            self.has_strangers |= not all(isroutine(one) or isinstance(one, type | Iterator) for one in others)
        probes.start(SEED_STEPS // 10 if self._parts.everything else SEED_STEPS)  # It is then a seed however it ends.
        try:
            return function(*args, **kwargs)
        except Exception as error:
            is_costly = isinstance(error, RecursionError | MemoryError)
            if not is_costly and not any(self._parts.may_expect(kind.__name__) for kind in type(error).__mro__):
                arguments = None
            raise
        finally:
            self._was_cut_off = self._was_cut_off or sum(probes.hits) > SEED_STEPS
            probes.start(UNHURRIED_STEPS)  # for the reference's helpers, which the tests may call too
            self.is_within_call = False
            if arguments:
                keep(arguments)
