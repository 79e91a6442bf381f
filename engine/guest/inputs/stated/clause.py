"""One test from a statement, and how to change an input that fails it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from ...values.shape import SearchRandom, Shape
from ..aim import MIRRORED, shape_at
from ..containers import Collections
from ..numbers import Ints
from .checks import CHECKS
from .rebuilding import REBUILDERS

FAULTS = (TypeError, ValueError, ArithmeticError, LookupError, AttributeError, NameError)
_LONGEST_MADE = 200
_MOST_REPAIRS = 64


class Clause:
    """An expression over the parameters, which the host has written from a grammar's parts."""

    def __init__(self, test: str, shapes: dict[str, Shape]) -> None:
        self.test, self._shapes, self._names = test, shapes, list(shapes)
        self._holds = self._compiled(test)
        self.body = ast.parse(test, mode="eval").body
        self._indexes: list[str] = []
        loops = ""
        each = self.body.args[0] if test.startswith("all(") and isinstance(self.body, ast.Call) else None
        if isinstance(each, ast.GeneratorExp) and ast.unparse(each.generators[0].iter).startswith("range("):
            self.body, loops = each.elt, "".join(map(ast.unparse, each.generators))
            self._indexes = [ast.unparse(loop.target) for loop in each.generators]
        self._failing = self._compiled(
            f"[[{', '.join(self._indexes)}] {loops or 'for _ in [0]'} if not ({ast.unparse(self.body)})]"
        )
        self._parts: dict[ast.expr, Callable[..., Any]] = {}

    def passes(self, values: Sequence[Any]) -> bool:
        try:
            return bool(self._holds(*values))
        except FAULTS:
            return False

    def _compiled(self, expression: str, *indexes: str) -> Callable[..., Any]:
        function: Callable[..., Any] = eval(f"lambda {', '.join([*self._names, *indexes])}: {expression}", {**CHECKS})
        return function

    def _value(self, node: ast.expr, values: list[Any], at: list[int]) -> Any:
        if node not in self._parts:
            self._parts[node] = self._compiled(ast.unparse(node), *self._indexes)
        return self._parts[node](*values, *at)

    def _put(self, place: ast.expr, new: Any, values: list[Any], at: list[int]) -> None:
        """Containers are copied, since inputs share their parts."""
        if isinstance(place, ast.Name):
            values[self._names.index(place.id)] = new
        elif isinstance(place, ast.Subscript):
            whole = self._value(place.value, values, at)
            items = list(whole)
            items[self._value(place.slice, values, at)] = new
            self._put(place.value, "".join(items) if type(whole) is str else type(whole)(items), values, at)

    def repair(self, values: list[Any], rng: SearchRandom) -> None:
        body = self.body
        for at in self._failing(*values)[:_MOST_REPAIRS]:
            if isinstance(body, ast.Compare) and (op := type(body.ops[0])) in (*MIRRORED, ast.NotEq):
                left, right = body.left, body.comparators[0]
                ways = [(left, op, right), (right, MIRRORED.get(op, op), left)]
                for side, relation, other in ways if rng.roll() < 0.5 else ways[::-1]:
                    if self._moved(side, relation, self._value(other, values, at), values, at, rng):
                        break
            elif isinstance(body, ast.Call) and (rebuilt := REBUILDERS.get(getattr(body.func, "id", ""))):
                given = [self._value(part, values, at) for part in body.args]
                if shape := shape_at(self._shapes, body.args[0]):
                    self._put(body.args[0], rebuilt(shape, rng, *given), values, at)

    def _moved(self, side: ast.expr, op: type, limit: Any, values: list[Any], at: list[int], rng: SearchRandom) -> bool:
        """Give one side of a comparison a value that passes. False if it is not a part of the input."""
        if isinstance(side, ast.BinOp) and type(limit) is int:
            step = self._value(side.right, values, at)
            if isinstance(side.op, ast.Mod):
                limit += self._value(side.left, values, at) // step * step + (op is ast.NotEq)
                return self._moved(side.left, ast.Eq, limit, values, at, rng)
            undone = {ast.Add: limit - step, ast.Sub: limit + step, ast.Div: limit * step}.get(type(side.op))
            return undone is not None and self._moved(side.left, op, undone, values, at, rng)
        is_length = isinstance(side, ast.Call) and getattr(side.func, "id", "") == "len"
        place = side.args[0] if isinstance(side, ast.Call) and is_length else side
        if (shape := shape_at(self._shapes, place, any_item=True)) is None:
            return False
        if op is ast.NotEq and not is_length:
            new = shape.make(rng)
        elif is_length:
            old, length = self._value(place, values, at), _passing(op, int(limit), int(limit) - 1, rng)
            if not 0 <= length <= _LONGEST_MADE:
                return False
            if isinstance(shape, Collections):
                new = shape.resized(old, length, rng)
            else:
                new = ((old + shape.make(rng)) * length)[:length]
        elif isinstance(shape, Ints):
            new = _passing(op, int(limit), int(shape.span.low), rng)
        else:
            return False
        self._put(place, new, values, at)
        return True


def _passing(op: type, limit: int, least: int, rng: SearchRandom) -> int:
    if op in (ast.Lt, ast.LtE):
        most = limit - (op is ast.Lt)
        return most - rng.below(max(most - least, 0) + 1)
    return limit if op is ast.Eq else limit + (op is not ast.GtE) + rng.below(3)
