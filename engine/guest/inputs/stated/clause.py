"""One test from a statement's rules."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..nodes.checks import NODE_CHECKS
from .checks import CHECKS
from .places import called, subject_of

FAULTS = (TypeError, ValueError, ArithmeticError, LookupError, AttributeError, NameError)
_BUILTINS = (abs, all, any, float, int, len, list, map, max, min, range, round, set, sorted, str, sum, tuple, zip)
_NAMES: dict[str, Any] = {"__builtins__": {one.__name__: one for one in _BUILTINS}, **CHECKS, **NODE_CHECKS}


class Clause:
    """An expression over the parameters, which the host has written from a grammar's parts."""

    def __init__(self, test: str, names: Iterable[str]) -> None:
        self.test, self._names = test, list(names)
        self._holds = self._compiled(test)
        self.body = ast.parse(test, mode="eval").body
        self._indexes: list[str] = []
        self.is_about_every_index = True
        # An earlier rule ties the number in it to another length, so that a repair should change this length.
        self.shares_a_size = False
        loops = ""
        each = subject_of(self.body) if called(self.body) == "all" else None
        if isinstance(each, ast.GeneratorExp) and all(called(loop.iter) == "range" for loop in each.generators):
            self.body, loops = each.elt, "".join(map(ast.unparse, each.generators))
            self._indexes = [ast.unparse(loop.target) for loop in each.generators]
            self.is_about_every_index = all(
                called(subject_of(loop.iter)) == "len" and not loop.ifs for loop in each.generators
            )
        self.failing_indexes = self._compiled(
            f"[[{', '.join(self._indexes)}] {loops or 'for _ in [0]'} if not ({ast.unparse(self.body)})]"
        )
        self._parts: dict[ast.expr, Callable[..., Any]] = {}

    def passes(self, values: Sequence[Any]) -> bool:
        try:
            return bool(self._holds(*values))
        except FAULTS:
            return False

    def constant_argument(self) -> Any:
        """The second argument of a check, such as the letters of `is_made_of`. None unless it is a literal."""
        with suppress(ValueError, IndexError):
            return ast.literal_eval(self.body.args[1]) if isinstance(self.body, ast.Call) else None
        return None

    def _compiled(self, expression: str, *indexes: str) -> Callable[..., Any]:
        function: Callable[..., Any] = eval(f"lambda {', '.join([*self._names, *indexes])}: {expression}", _NAMES)
        return function

    def value_of(self, node: ast.expr, values: list[Any], at: list[int]) -> Any:
        """Of a part of the test, with its indexes at `at`."""
        if node not in self._parts:
            self._parts[node] = self._compiled(ast.unparse(node), *self._indexes)
        return self._parts[node](*values, *at)
