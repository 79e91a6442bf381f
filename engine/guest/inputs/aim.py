"""Reading the simple bounds out of a constraint, a contract or a prompt, so that the mutator aims inside them."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..values.shape import Shape, Span
from .choices import OneOf
from .containers import Collections, Dicts, Records
from .numbers import Ints, Numbers
from .shape import Either
from .text import Strings

MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Eq: ast.Eq}


# A function that records that a quantity lies between two numbers.
Apply = Callable[[Span, float, float], None]


def aim(shapes: dict[str, Shape], expression: str, apply: Apply) -> None:
    """Understands bounds on `x`, `len(x)`, `max(x)`, `min(x)` and `all(i < 9 for i in x)`, joined by `and`."""
    with suppress(SyntaxError, ValueError):
        _aim(shapes, ast.parse(expression.strip(), mode="eval").body, apply)


def _aim(shapes: dict[str, Shape], test: ast.expr, apply: Apply, *, each_index: bool = False) -> None:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        for part in test.values:
            _aim(shapes, part, apply)
    elif isinstance(test, ast.Call) and getattr(test.func, "id", "") == "all" and test.args:
        each = test.args[0]
        if isinstance(each, ast.GeneratorExp) and all(map(_is_over_every_index, each.generators)):
            _aim(shapes, each.elt, apply, each_index=True)
        elif isinstance(each, ast.GeneratorExp | ast.ListComp) and len(each.generators) == 1:
            loop = each.generators[0]
            shape = shapes.get(getattr(loop.iter, "id", ""))
            if isinstance(shape, Collections) and not loop.ifs:
                _aim({getattr(loop.target, "id", ""): shape.item}, each.elt, apply)
    elif isinstance(test, ast.Compare):
        for quantity, op, limit in _comparisons(test):
            is_one_item = "[" in ast.unparse(quantity) and not each_index
            for span, whole in () if is_one_item else _spans(shapes, quantity, op):
                gap = (1 if whole else 1e-6) if op in (ast.Lt, ast.Gt) else 0
                low, high = (
                    (math.floor(limit) if gap else math.ceil(limit), math.ceil(limit) if gap else math.floor(limit))
                    if whole
                    else (limit, limit)
                )
                low = low + gap if op in (ast.GtE, ast.Gt, ast.Eq) else -math.inf
                apply(span, low, high - gap if op in (ast.LtE, ast.Lt, ast.Eq) else math.inf)


def _is_over_every_index(loop: ast.comprehension) -> bool:
    return not loop.ifs and re.fullmatch(r"range\(len\([^()]*\)\)", ast.unparse(loop.iter)) is not None


def shape_at(shapes: dict[str, Shape], place: ast.expr, *, any_item: bool = False) -> Shape | None:
    """Of `x`, `x[i]` or `x[i][0]`. A list's items share a shape, so only `any_item` gives it for a numbered one."""
    if not isinstance(place, ast.Subscript):
        return shapes.get(getattr(place, "id", ""))
    whole, index = shape_at(shapes, place.value, any_item=any_item), place.slice
    if isinstance(whole, Records) and isinstance(index, ast.Constant):
        return next((field for at, field in enumerate(whole.fields) if at == index.value), None)
    is_each = isinstance(index, ast.Name) and index.id not in shapes
    return whole.item if isinstance(whole, Collections) and (is_each or any_item) else None


def _comparisons(test: ast.Compare) -> Iterator[tuple[ast.expr, type, float]]:
    operands = [test.left, *test.comparators]
    for left, op, right in zip(operands, map(type, test.ops), operands[1:], strict=False):
        for quantity, seen_as, other in ((left, op, right), (right, MIRRORED.get(op, op), left)):
            with suppress(ValueError, TypeError):
                if op in MIRRORED and type(limit := ast.literal_eval(other)) in (int, float) and abs(limit) < 1e300:
                    yield quantity, seen_as, limit


def _spans(shapes: dict[str, Shape], quantity: ast.expr, op: type) -> Iterator[tuple[Span, bool]]:
    """The spans that a comparison of this expression bounds, each with whether it is of whole numbers."""
    measure = getattr(quantity.func, "id", "?") if isinstance(quantity, ast.Call) and quantity.args else ""
    shape = shape_at(shapes, quantity.args[0] if isinstance(quantity, ast.Call) and measure else quantity)
    bounds_every_item = (measure, op) in (("max", ast.Lt), ("max", ast.LtE), ("min", ast.Gt), ("min", ast.GtE))
    if bounds_every_item and isinstance(shape, Collections):
        shape, measure = shape.item, ""
    parts = [one.shape for one in shape.alternatives] if isinstance(shape, OneOf) else [shape]
    for part in shape.by_type.values() if isinstance(shape, Either) else parts:
        if measure == "len" and isinstance(part, Strings | Collections | Dicts):
            yield part.length, True
        elif not measure and isinstance(part, Numbers):
            yield part.span, isinstance(part, Ints)
