"""The parts of an input that a rule names, such as `k`, `grid[i][j]` or `len(words[i])`, and their shapes."""

from __future__ import annotations

import ast

from ...values.shape import Shape, Span
from ...values.types.nodes.shapes import Nodes
from ..choices import OneOf
from ..containers import Collections, Records
from ..numbers import Numbers
from ..shape import Either, Tagged

LENGTHS = ("len", "size_of")


def called(node: ast.expr) -> str:
    """The name of the function, if the node is a call with arguments."""
    return getattr(node.func, "id", "") if isinstance(node, ast.Call) and node.args else ""


def subject_of(call: ast.expr) -> ast.expr:
    assert isinstance(call, ast.Call)
    return call.args[0]


def alternatives_of(shape: Shape) -> list[Shape]:
    """The shapes of the plain data that a place can hold."""
    if isinstance(shape, Either | OneOf):
        parts = shape.by_type.values() if isinstance(shape, Either) else (one.shape for one in shape.alternatives)
        return [found for part in parts for found in alternatives_of(part)]
    return [shape.data if isinstance(shape, Tagged) and isinstance(shape.data, Nodes) else shape]


def nodes_in(shape: Shape) -> list[Nodes]:
    return [one for one in alternatives_of(shape) if isinstance(one, Nodes)]


def shapes_at(shapes: dict[str, Shape], place: ast.expr) -> list[Shape]:
    """Empty if it is no part of the input. A list's items share one shape, and a record's do not."""
    if called(place) == "values_of":
        return shapes_at(shapes, subject_of(place))
    if isinstance(place, ast.Name):
        return alternatives_of(shapes[place.id]) if place.id in shapes else []
    if not isinstance(place, ast.Subscript) or isinstance(place.slice, ast.Slice):
        return []
    found: list[Shape] = []
    for whole in shapes_at(shapes, place.value):
        if isinstance(whole, Records):
            index = place.slice.value if isinstance(place.slice, ast.Constant) else None
            found += whole.fields[index : index + 1] if type(index) is int else whole.fields
        elif isinstance(whole, Collections | Nodes):
            found.append(whole.item)
    return [part for shape in found for part in alternatives_of(shape)]


def spans_at(shapes: dict[str, Shape], quantity: ast.expr) -> list[Span]:
    """The ranges of a number in the input, or of a length."""
    if called(quantity) in LENGTHS:
        return [shape.length for shape in shapes_at(shapes, subject_of(quantity)) if hasattr(shape, "length")]
    return [shape.span for shape in shapes_at(shapes, quantity) if isinstance(shape, Numbers)]


def stands_for_all(shapes: dict[str, Shape], quantity: ast.expr) -> bool:
    """Whether what holds of it holds of every value of its shape, as it does of `xs[i]` and not of `xs[0]`."""
    is_length = called(quantity) in LENGTHS
    place = subject_of(quantity) if is_length else quantity
    while isinstance(place, ast.Subscript):
        is_each = isinstance(place.slice, ast.Name) and place.slice.id not in shapes
        for whole in () if is_each else shapes_at(shapes, place.value):
            if not (isinstance(whole, Records) or (is_length and getattr(whole, "rectangular", False))):
                return False
        place, is_length = place.value, False
    return True
