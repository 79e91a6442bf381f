"""Fitting the shapes that a few examples suggest to what a statement's rules allow."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator, Sequence
from itertools import chain, product

from ...values.shape import PROMPT, Shape, Span
from ...values.types.nodes.shapes import DISTINCT, SORTED, Nodes
from ..containers import Collections, Records
from ..infer import leaves, shape_of
from ..nodes.checks import FORMS
from ..numbers import Floats, Ints
from ..shape import Either, Tagged, kind_of
from ..text import Strings
from .clause import Clause
from .places import LENGTHS, alternatives_of, called, shapes_at, spans_at, stands_for_all, subject_of

_LONGEST_CORE = 128  # A recursion over this many items, or a cubic loop, is still quick.
_LONGEST_RECORD = 6
_PASSES = 3  # A limit moves along a chain such as `1 <= left <= right < n <= 100` by a link or more in each.
_ANY = (-math.inf, math.inf)


def fit_shapes(shapes: dict[str, Shape], clauses: Sequence[Clause], *, may_be_square: bool) -> None:
    """Make the mutations aim inside the rules, and make all that lies inside them core."""
    general = [clause for clause in clauses if clause.is_about_every_index]
    for name, shape in shapes.items():
        if isinstance(shape, Collections) and isinstance(shape.item, Collections | Records):
            _fit_rows(name, shape, general, may_be_square=may_be_square)
    bounds = [bound for clause in general for bound in _bounds_in(clause.body)]
    for lesser, greater, gap in bounds * _PASSES:
        _limit(shapes, lesser, -math.inf, _range_of(shapes, greater)[1], gap)
        _limit(shapes, greater, _range_of(shapes, lesser)[0], math.inf, gap)
    for clause in general:
        if called(clause.body) in ("is_made_of", "is_among"):
            _fit_members(shapes, clause)
        _fit_nodes(shapes, clause)
    for shape in shapes.values():
        _widen(shape)


def _fit_rows(name: str, table: Collections, clauses: Sequence[Clause], *, may_be_square: bool) -> None:
    """A few examples do not tell rows of numbered fields from rows of any length, or a square from a rectangle."""
    rows = [row for sample in table.samples for row in sample]
    widths = {len(row) for row in rows}
    bodies = [clause.body for clause in clauses]
    about_width = [
        body
        for body in bodies
        if isinstance(body, ast.Compare)
        and {f"len({name}[i])", f"len({name}[0])"} & set(map(ast.unparse, (body.left, *body.comparators)))
    ]
    has_fields = any(f"{name}[i][{at}]" in clause.test for clause in clauses for at in range(_LONGEST_RECORD))
    if has_fields and len(widths) == 1 and 0 < min(widths) <= _LONGEST_RECORD:
        if isinstance(table.item, Collections):
            fields = [shape_of(list(column), [], nested=True) for column in zip(*rows, strict=True)]
            table.item, table.rectangular, table.square = Records(rows, fields), False, False
    elif any(not isinstance(body.ops[0], ast.Eq) for body in about_width):
        if isinstance(table.item, Records) and len({type(item) for item in chain(*rows)}) == 1:
            table.item, table.rectangular = Collections(rows, shape_of(list(chain(*rows)), [], nested=True)), True
        table.square = table.square and may_be_square


def _bounds_in(test: ast.expr) -> Iterator[tuple[ast.expr, ast.expr, bool]]:
    """Each as its lesser side, its greater side, and whether they must differ."""
    if isinstance(test, ast.Compare):
        left, op, right = test.left, test.ops[0], test.comparators[0]
        if isinstance(op, ast.Lt | ast.LtE | ast.Eq):
            yield left, right, isinstance(op, ast.Lt)
        if isinstance(op, ast.Gt | ast.GtE | ast.Eq):
            yield right, left, isinstance(op, ast.Gt)


def _range_of(shapes: dict[str, Shape], term: ast.expr) -> tuple[float, float]:
    """The least and the greatest value that the limits known so far allow."""
    if isinstance(term, ast.Constant) and type(term.value) in (int, float):
        return term.value, term.value  # type: ignore[return-value]
    if isinstance(term, ast.UnaryOp) and isinstance(term.op, ast.USub):
        low, high = _range_of(shapes, term.operand)
        return -high, -low
    if isinstance(term, ast.BinOp):
        left, right = _range_of(shapes, term.left), _range_of(shapes, term.right)
        if isinstance(term.op, ast.Add):
            return left[0] + right[0], left[1] + right[1]
        if isinstance(term.op, ast.Sub):
            return left[0] - right[1], left[1] - right[0]
        if isinstance(term.op, ast.Mult) and math.inf not in map(abs, (*left, *right)):
            ends = [one * other for one, other in product(left, right)]
            return min(ends), max(ends)
    if not (spans := spans_at(shapes, term)):
        return _ANY
    least = 0 if _counts_nodes(shapes, term) else min(span.floor for span in spans)
    return least, max(span.ceiling for span in spans)


def _counts_nodes(shapes: dict[str, Shape], quantity: ast.expr) -> bool:
    """The shape of a linked list or a tree has at least one node, since an empty one is None."""
    counted = shapes_at(shapes, subject_of(quantity)) if called(quantity) in LENGTHS else []
    return any(isinstance(shape, Nodes) for shape in counted)


def _limit(shapes: dict[str, Shape], quantity: ast.expr, low: float, high: float, is_strict: bool) -> None:
    if (low, high) == _ANY or not stands_for_all(shapes, quantity):
        return
    if any(isinstance(shape, Floats) for shape in shapes_at(shapes, quantity)):
        low, high = low + 1e-6 * is_strict, high - 1e-6 * is_strict
    elif low > -math.inf:
        low = math.floor(low) + 1 if is_strict else math.ceil(low)
    else:
        high = math.ceil(high) - 1 if is_strict else math.floor(high)
    if called(quantity) in LENGTHS and low > -math.inf:
        low = max(low, int(_counts_nodes(shapes, quantity)))
    for span in spans_at(shapes, quantity):
        if span.floor < low <= span.ceiling or span.floor <= high < span.ceiling:
            span.state(PROMPT, low, high)


def _fit_members(shapes: dict[str, Shape], clause: Clause) -> None:
    members = clause.constant_argument()
    for part in (part for shape in shapes_at(shapes, subject_of(clause.body)) for part, _ in leaves(shape)):
        if isinstance(part, Strings) and type(members) is str:
            part.alphabet = frozenset()
            part.allow(members, PROMPT)
        elif isinstance(part, Ints) and members and all(type(member) is int for member in members):
            part.span.state(PROMPT, min(members), max(members))


def _fit_nodes(shapes: dict[str, Shape], clause: Clause) -> None:
    rule = {**FORMS, "is_distinct": DISTINCT, "is_sorted": SORTED}.get(called(clause.body))
    for shape in shapes_at(shapes, subject_of(clause.body)) if rule and not clause.constant_argument() else ():
        if rule and isinstance(shape, Nodes):
            shape.require(rule, PROMPT)
    for name, shape in shapes.items():
        if clause.test == f"0 <= size_of({name})" and isinstance(shape, Tagged):
            shapes[name] = either = Either(shape.samples, {kind_of(shape.samples[0]): shape})
            either.add(Shape([None]), PROMPT, sure=True)


def _widen(shape: Shape) -> None:
    """A right program must cope with all that lies between two stated limits."""
    for part in (inner for outer, _ in leaves(shape) for inner in alternatives_of(outer)):
        if isinstance(part, Nodes):
            _widen(part.item)
        if isinstance(part, Ints) and -math.inf < part.span.floor <= part.span.ceiling < math.inf:
            part.span.low, part.span.high = part.span.floor, part.span.ceiling
        if isinstance(length := getattr(part, "length", None), Span) and length.ceiling < math.inf:
            length.high = min(length.ceiling, max(length.high, _LONGEST_CORE))
