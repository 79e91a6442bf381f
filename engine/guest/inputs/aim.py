"""Reading the simple bounds out of a constraint, so that the mutator aims inside it instead of being filtered."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from contextlib import suppress

from .containers import Collections, Dicts
from .numbers import Floats, Ints
from .shape import Shape
from .text import Strings

_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Eq: ast.Eq}


def aim(shapes: dict[str, Shape], constraint: str) -> None:
    """Understands bounds on `x`, `len(x)`, `max(x)`, `min(x)` and `all(i < 9 for i in x)`, joined by `and`."""
    with suppress(SyntaxError, ValueError):
        _aim(shapes, ast.parse(constraint.strip(), mode="eval").body)


def _aim(shapes: dict[str, Shape], test: ast.expr) -> None:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        for part in test.values:
            _aim(shapes, part)
    elif isinstance(test, ast.Call) and getattr(test.func, "id", "") == "all" and test.args:
        each = test.args[0]
        if isinstance(each, ast.GeneratorExp | ast.ListComp) and len(each.generators) == 1:
            loop = each.generators[0]
            shape = shapes.get(getattr(loop.iter, "id", ""))
            if isinstance(shape, Collections) and not loop.ifs:
                _aim({getattr(loop.target, "id", ""): shape.item}, each.elt)
    elif isinstance(test, ast.Compare):
        for subject, op, limit in _comparisons(test):
            low = limit if op in (ast.GtE, ast.Gt, ast.Eq) else -math.inf
            high = limit if op in (ast.LtE, ast.Lt, ast.Eq) else math.inf
            _bound(shapes, subject, low, high, strict=op in (ast.Lt, ast.Gt))


def _comparisons(test: ast.Compare) -> Iterator[tuple[ast.expr, type, float]]:
    operands = [test.left, *test.comparators]
    for left, op, right in zip(operands, map(type, test.ops), operands[1:], strict=False):
        for subject, seen_as, other in ((left, op, right), (right, _MIRRORED.get(op, op), left)):
            with suppress(ValueError):
                if op in _MIRRORED and type(limit := ast.literal_eval(other)) in (int, float):
                    yield subject, seen_as, limit


def _bound(shapes: dict[str, Shape], subject: ast.expr, low: float, high: float, *, strict: bool) -> None:
    measure = getattr(subject.func, "id", "") if isinstance(subject, ast.Call) and subject.args else ""
    shape = shapes.get(getattr(subject.args[0] if isinstance(subject, ast.Call) and measure else subject, "id", ""))
    if measure in ("max", "min") and isinstance(shape, Collections):
        shape, measure = shape.item, ""
    if not isinstance(shape, Floats):
        low = low if low == -math.inf else math.floor(low) + 1 if strict else math.ceil(low)
        high = high if high == math.inf else math.ceil(high) - 1 if strict else math.floor(high)
    if measure == "len" and isinstance(shape, Strings | Collections | Dicts):
        shape.shortest, shape.longest = map(int, _narrowed(shape.shortest, shape.longest, low, high))
    elif not measure and isinstance(shape, Ints):
        shape.low, shape.high = map(int, _narrowed(shape.low, shape.high, low, high))
    elif not measure and isinstance(shape, Floats):
        shape.low, shape.high = _narrowed(shape.low, shape.high, low, high)


def _narrowed(least: float, most: float, low: float, high: float) -> tuple[float, float]:
    """The overlap; or, if the bound lies wholly outside what the seeds suggest, as wide a range just inside it."""
    if low > most:
        return low, min(high, low + most - least)
    if high < least:
        return max(low, high - most + least), high
    return max(least, low), min(most, high)
