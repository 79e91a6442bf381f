"""The values that some whole numbers can still take under comparisons among them, and choosing a value for each."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from math import inf
from typing import Any

from ..stated.checks import CHECKS

Range = tuple[Any, Any]  # both ends are included, and either may be infinite
_ANY: Range = (-inf, inf)
_MOST_PASSES = 8
_TRIES = 400  # of neighbouring values. No gap between primes below 10^9 is wider.
_SLACK = {ast.LtE: (-inf, 0), ast.Lt: (-inf, -1), ast.GtE: (0, inf), ast.Gt: (1, inf), ast.Eq: (0, 0)}
_FAULTS = (TypeError, ValueError, ArithmeticError, LookupError, NameError)


class Impossible(Exception):
    """No values were found that pass every condition."""


class Condition:
    """A test whose names are the numbers."""

    def __init__(self, test: ast.expr) -> None:
        self.test = test
        calls = {node.func for node in ast.walk(test) if isinstance(node, ast.Call)}
        named = (node for node in ast.walk(test) if isinstance(node, ast.Name) and node not in calls)
        self.names = {node.id for node in named} - {"str"}
        self._code = compile(ast.fix_missing_locations(ast.Expression(test)), "<rule>", "eval")

    def is_broken_by(self, values: dict[str, Any]) -> bool:
        """False if that cannot be told from the numbers alone."""
        try:
            return not eval(self._code, {**CHECKS, **values})
        except _FAULTS:
            return False


class Bounds:
    """A range for each number. Narrowing one narrows the others, and raises Impossible if any is left empty."""

    def __init__(self, conditions: list[Condition], ranges: dict[str, Range]) -> None:
        self.conditions, self.ranges = conditions, dict(ranges)
        self._settle()

    def within(self, limits: dict[str, Range]) -> Bounds:
        narrowed = {name: _common(self.ranges[name], limit) for name, limit in limits.items()}
        return Bounds(self.conditions, self.ranges | narrowed)

    def allows(self, limits: dict[str, Range]) -> bool:
        try:
            self.within(limits)
        except Impossible:
            return False
        return True

    def with_value(self, name: str, wanted: int) -> Bounds:
        """With the number fixed at this value, or at one near it."""
        low, high = self.ranges[name]
        if low == high:
            return self
        for value in self.passing(name, _around(min(max(wanted, low), high))):
            try:
                return self.within({name: (value, value)})
            except Impossible:
                continue
        raise Impossible

    def passing(self, name: str, values: Iterable[int]) -> Iterator[int]:
        """Those in the number's range that pass each condition whose other numbers are fixed."""
        low, high = self.ranges[name]
        fixed = self._fixed()
        own = [one for one in self.conditions if name in one.names and one.names - {name} <= fixed.keys()]
        for value in values:
            if low <= value <= high and not any(one.is_broken_by({**fixed, name: value}) for one in own):
                yield value

    def _settle(self) -> None:
        for _ in range(_MOST_PASSES):
            before = dict(self.ranges)
            for condition in self.conditions:
                match condition.test:
                    case ast.Compare(left, [op], [right]) if type(op) in _SLACK:
                        self._narrow(ast.BinOp(left, ast.Sub(), right), _SLACK[type(op)])
            if self.ranges == before:
                break
        fixed = self._fixed()
        if any(one.names <= fixed.keys() and one.is_broken_by(fixed) for one in self.conditions):
            raise Impossible

    def _fixed(self) -> dict[str, int]:
        return {name: low for name, (low, high) in self.ranges.items() if low == high}

    def range_of(self, node: ast.expr) -> Range:
        match node:
            case ast.Name(name):
                return self.ranges.get(name, _ANY)
            case ast.Constant(int(number) | float(number)):
                return int(number), int(number)
            case ast.UnaryOp(ast.USub(), operand):
                low, high = self.range_of(operand)
                return -high, -low
            case ast.BinOp(left, op, right):
                return _combined(op, self.range_of(left), self.range_of(right))
            case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as parts):
                lows, highs = zip(*map(self.range_of, parts), strict=True)
                return (min(lows), min(highs)) if name == "min" else (max(lows), max(highs))
            case ast.Call(ast.Name("abs" | "magnitude_of"), [part]):
                low, high = self.range_of(part)
                return max(0, low, -high), max(-low, high)
        return _ANY

    def _narrow(self, node: ast.expr, wanted: Range) -> None:
        """Narrow the numbers in an expression to those with which its value can be in a range."""
        low, high = _common(self.range_of(node), wanted)
        match node:
            case ast.Name(name):
                self.ranges[name] = low, high
            case ast.UnaryOp(ast.USub(), operand):
                self._narrow(operand, (-high, -low))
            case ast.BinOp(left, ast.Add(), right):
                self._narrow(left, _combined(ast.Sub(), (low, high), self.range_of(right)))
                self._narrow(right, _combined(ast.Sub(), (low, high), self.range_of(left)))
            case ast.BinOp(left, ast.Sub(), right):
                self._narrow(left, _combined(ast.Add(), (low, high), self.range_of(right)))
                self._narrow(right, _combined(ast.Sub(), self.range_of(left), (low, high)))
            case ast.BinOp(left, ast.Mult(), right):
                for one, other in ((left, right), (right, left)):
                    least, most = self.range_of(other)
                    if least > 0:
                        floor = -(-low // most) if low > 0 and most < inf else -inf
                        self._narrow(one, (floor, high // least if 0 <= high < inf else inf))
            case ast.BinOp(left, ast.Div() | ast.FloorDiv(), ast.Constant(int(by))) if by > 0:
                self._narrow(left, (low * by, high * by + by - 1))
            case ast.Call(ast.Name("min" | "max" | "abs" | "magnitude_of" as name), parts):
                for part in parts:
                    self._narrow(part, {"min": (low, inf), "max": (-inf, high)}.get(name, (-high, high)))


def _common(one: Range, other: Range) -> Range:
    low, high = max(one[0], other[0]), min(one[1], other[1])
    if low > high:
        raise Impossible
    return low, high


def _combined(op: ast.operator, left: Range, right: Range) -> Range:
    match op:
        case ast.Add():
            return left[0] + right[0], left[1] + right[1]
        case ast.Sub():
            return left[0] - right[1], left[1] - right[0]
        case ast.Mult():
            products = [a * b if a and b else 0 for a in left for b in right]
            return min(products), max(products)
        case ast.Div() | ast.FloorDiv() if right[0] == right[1] > 0:
            low, high = (end if abs(end) == inf else end // right[0] for end in left)
            return low, high
        case ast.Pow() if left[0] >= 1 and right[0] >= 0 and right[1] <= 64:
            return left[0] ** right[0], left[1] ** right[1]
    return _ANY


def _around(value: int) -> Iterator[int]:
    yield value
    for distance in range(1, _TRIES):
        yield from (value - distance, value + distance)
    yield 1 << max(0, value.bit_length() - 1)
