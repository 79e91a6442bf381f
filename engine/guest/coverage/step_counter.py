"""Counting a candidate's loop passes and calls, so that "too slow" means the same on every machine."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from itertools import chain, compress, repeat
from operator import length_hint
from typing import Any

from ..loading import Function
from .repeats import COMPRESS, COUNTER, NEXT, CheckableLoop, Passes, provable

_BEFORE_WATCHING, _WATCHED = 20_000, 600  # steps of each call
# Each inserted counting call gets a made-up line number from here up, which identifies its loop.
_FIRST_FALSE_LINE = 1 << 24

# By made-up line number: a loop, and whether this is its entry or the top of its body.
Places = dict[int, tuple[CheckableLoop, bool]]


def _count_step() -> ast.expr:
    return ast.Call(ast.Name(NEXT, ast.Load()), [ast.Name(COUNTER, ast.Load())], [])


def _counted(items: ast.expr) -> ast.expr:
    """The same items, with a step taken for each. That costs half as much as a call in the loop's body."""
    return ast.Call(ast.Name(COMPRESS, ast.Load()), [items, ast.Name(COUNTER, ast.Load())], [])


def _may_pause(function: Function) -> bool:
    pauses = (isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    return isinstance(function, ast.AsyncFunctionDef) or any(pauses)


def _count_step_at(places: Places, loop: CheckableLoop, *, entry: bool) -> ast.stmt:
    line = _FIRST_FALSE_LINE + len(places)
    places[line] = (loop, entry)
    return ast.Expr(_count_step(), lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)


class _LoopWatcher(ast.NodeTransformer):
    def __init__(self, places: Places | None) -> None:
        self._places = places

    def visit_While(self, node: ast.While) -> ast.AST | list[ast.AST]:
        if self._places is None or (loop := provable(node)) is None:
            return self._unwatched(node)
        self.generic_visit(node)
        node.body.insert(0, _count_step_at(self._places, loop, entry=False))
        return [_count_step_at(self._places, loop, entry=True), node]

    def _unwatched(self, node: ast.While) -> ast.AST:
        return self.generic_visit(node)


class _StepInserter(_LoopWatcher):
    # A loop that can pause may go on in a later call, so it must not hold the counter of the call that began it.
    _may_pause = False

    def visit_FunctionDef(self, node: Function) -> ast.AST:
        outer, self._may_pause = self._may_pause, _may_pause(node)
        self.generic_visit(node)
        self._may_pause = outer
        node.body.insert(int(ast.get_docstring(node, clean=False) is not None), ast.Expr(_count_step()))
        return node

    def visit_AsyncFor(self, node: ast.For | ast.AsyncFor | ast.While) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_count_step()))
        return node

    visit_AsyncFunctionDef, _unwatched = visit_FunctionDef, visit_AsyncFor

    def visit_For(self, node: ast.For) -> ast.AST:
        if self._may_pause:
            return self.visit_AsyncFor(node)
        self.generic_visit(node)
        node.iter = _counted(node.iter)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, _count_step())
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        self.generic_visit(node)
        node.body = ast.BoolOp(ast.And(), [_count_step(), node.body])
        return node


def with_step_counts(tree: ast.Module, places: Places | None = None) -> ast.Module:
    """`places` is filled with the loops that could be proved endless."""
    counted: ast.Module = ast.fix_missing_locations(_StepInserter(places).visit(tree))
    return counted


def with_watched_loops(tree: ast.Module, places: Places) -> ast.Module:
    """As `with_step_counts`, but only the passes of loops that could be proved endless are steps."""
    watched: ast.Module = ast.fix_missing_locations(_LoopWatcher(places).visit(tree))
    return watched


class StepCounter:
    """Counts a program's steps, each by taking an item from a C iterator (8 to 15 ns).

    `run_out` is called at the limit, and must raise.
    """

    def __init__(self, total: int, run_out: Callable[[], Any]) -> None:
        self._at_refill = self._left = total
        self._run_out = run_out
        self._allowances: tuple[repeat[Any], ...] = ()
        self.places: Places = {}
        self.endless_line = 0  # the line of the loop, if the call was stopped because that loop was proved endless

    @property
    def left(self) -> int:
        """Of the total."""
        return self._left + sum(map(length_hint, self._allowances))

    @property
    def taken(self) -> int:
        """By the last call, if it had a limit."""
        return self._at_refill - self.left

    def refill(self, space: dict[str, Any], steps: int | None) -> None:
        """Set the steps allowed for the next call.

        With None there is no limit, except on a loop that is proved endless.
        """
        self._at_refill = self._left = self.left
        self.endless_line = 0
        space[NEXT], space[COMPRESS] = next, compress
        if steps is None:
            self._allowances = ()
            watched = map(self._watch, repeat(Passes(), _WATCHED if self.places else 0))
            space[COUNTER] = chain(repeat(True, _BEFORE_WATCHING), watched, repeat(True))
            return
        steps = min(steps, self._left)
        self._left -= steps
        if self.places and (rest := steps - _BEFORE_WATCHING - _WATCHED) > 0:
            self._allowances = repeat(True, _BEFORE_WATCHING), repeat(Passes(), _WATCHED), repeat(True, rest)
            counter = chain(
                self._allowances[0],
                map(self._watch, self._allowances[1]),
                self._allowances[2],
                iter(self._run_out, None),
            )
        else:
            self._allowances = (repeat(True, steps),)
            counter = chain(self._allowances[0], iter(self._run_out, None))
        space[COUNTER] = counter

    def _watch(self, passes: Passes) -> bool:
        frame = sys._getframe(1)
        if place := self.places.get(frame.f_lineno):
            loop, is_entry = place
            if is_entry:
                passes.enter(frame, loop)
            elif passes.repeats(frame, loop):
                self.endless_line = loop.line
                self._run_out()
        return True
