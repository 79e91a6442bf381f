"""Inputs of the kind that a domain allows, but larger than a suite's ordinary ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

from ..values.shape import SearchRandom, Shape, Span
from ..values.types import data_of, retagged
from ..values.types.nodes.shapes import Nodes
from .containers import Collections, Dicts, Records, items_of
from .domain import Domain, Values
from .infer import leaves
from .numbers import Ints, Numbers
from .sequences.shape import CallSequences
from .shape import Either, Tagged, kind_of
from .text import Strings


class Size(IntEnum):
    """How large the values of a core input may be. No size passes a limit that the task states."""

    ORDINARY = 0
    LARGER = 1  # for values that are made at random
    NAMED = 2  # for values that a program's own code names


_INTS = {Size.LARGER: 10**6, Size.NAMED: 10**18}
_FLOATS = {Size.LARGER: 0, Size.NAMED: 10**9}  # Right programs round large floats in different ways.
_LENGTHS = {Size.LARGER: 400, Size.NAMED: 5000}
_LEAST_OPEN_LENGTH = 20  # A shorter one is the seeds' or the task's own limit.
_MOST_ROWS = 24


class Sizes:
    """Moves the upper ends of some domains' ranges. Signs, letters, types and rules stay as they are."""

    def __init__(self, domains: Iterable[Domain]) -> None:
        shapes = [part for domain in domains for shape in domain.shapes for part in _parts(shape)]
        self._ends = [(span, _ends(span, most)) for span, most in dict(_open_spans(shapes)).items()]
        self._size = Size.ORDINARY

    def allow(self, size: Size) -> None:
        if size is not self._size:
            self._size = size
            for span, ends in self._ends:
                span.low, span.high = ends[size]

    @contextmanager
    def allowing(self, size: Size) -> Iterator[None]:
        before = self._size
        self.allow(size)
        try:
            yield
        finally:
            self.allow(before)


def _parts(shape: Shape) -> Iterator[Shape]:
    for part, _ in leaves(shape):
        inner = part.data if isinstance(part, Tagged) else None
        if isinstance(inner, Nodes):
            yield from (inner, *_parts(inner.item))
        elif isinstance(part, CallSequences):
            yield from (one for method in part.methods for argument in method.shapes for one in _parts(argument))
        yield part


def _open_spans(shapes: list[Shape]) -> Iterator[tuple[Span, dict[Size, int]]]:
    """Those that end only because a suite's inputs are to be small."""
    for shape in shapes:
        if isinstance(shape, Numbers) and shape.span.high >= min(shape.usual_size, shape.span.ceiling):
            yield shape.span, _INTS if isinstance(shape, Ints) else _FLOATS
        elif isinstance(length := getattr(shape, "length", None), Span) and length.high >= _LEAST_OPEN_LENGTH:
            yield length, _LENGTHS


def _ends(span: Span, most: dict[Size, int]) -> dict[Size, tuple[float, float]]:
    ends = {Size.ORDINARY: (span.low, span.high)}
    for size, high in most.items():
        low = min(span.low, max(-high, span.floor)) if span.low <= -span.high < 0 else span.low
        ends[size] = low, max(span.high, min(high, span.ceiling))
    return ends


def enlarged(domain: Domain, values: Values, length: int, rng: SearchRandom) -> Values:
    """With one argument or all of them grown: a sequence to about that length, and a number to any allowed size."""
    chosen = rng.below(len(values) + 1)
    grown = [
        _grown(shape, value, length, rng) if chosen in (at, len(values)) else value
        for at, (shape, value) in enumerate(zip(domain.shapes, values, strict=True))
    ]
    domain.repair(grown, rng)
    return tuple(grown)


def _grown(shape: Shape, value: Any, length: int, rng: SearchRandom) -> Any:
    if isinstance(shape, Ints):
        return _number(shape.span, value, rng)
    if shape.is_whole_input:
        first, second, with_number = shape.stretch(value, rng) or (0, 0, lambda _: value)
        return with_number(min(first, second) + rng.below(abs(first - second) + 1))
    if isinstance(shape, Either):
        return _grown(shape.by_type[kind_of(value)], value, length, rng)
    if isinstance(shape, Records) and value:
        pairs = zip(shape.fields, value, strict=True)
        return shape.kind(_grown(field, item, length, rng) if rng.roll() < 0.6 else item for field, item in pairs)
    if isinstance(shape, CallSequences):
        return shape.extended(value, length, rng)
    if isinstance(shape, Collections):
        return shape.built(_items(shape, items_of(value), length, rng), rng)
    if isinstance(shape, Strings) and value:
        return _text(shape, value, int(min(length, shape.length.high)), rng)
    if isinstance(shape, Dicts):
        return value | {shape.key.make(rng): _grown(shape.held, shape.held.make(rng), 8, rng) for _ in range(length)}
    if isinstance(shape, Tagged) and isinstance(nodes := shape.data, Nodes):
        items = [nodes.item.make(rng) for _ in range(int(min(length, nodes.length.high)))]
        return retagged(value, nodes.holding(items, rng, data_of(value)))
    return value


def _number(span: Span, value: int, rng: SearchRandom) -> int:
    """Every number of digits is as likely, and some are at or next to a power."""
    number = int(math.exp(rng.roll() * math.log(max(2, span.high, -span.low))))
    if rng.roll() < 0.3:
        base, root = rng.pick((2, 2, 3, 10, 10)), rng.pick((2, 3))
        powers = (base ** int(math.log(number, base)), round(number ** (1 / root)) ** root)
        number = rng.pick(powers) + rng.pick((0, 0, 1, -1))
    return int(min(max(-number if value < 0 else number, span.low), span.high))


def _items(shape: Collections, items: list[Any], length: int, rng: SearchRandom) -> list[Any]:
    choice = rng.roll()
    if items and choice < 0.35:
        share = rng.pick((0.2, 1.0))
        return [_grown(shape.item, item, min(length, 40), rng) if rng.roll() < share else item for item in items]
    is_table = isinstance(shape.item, Collections)
    length = int(min(length, shape.length.high, _MOST_ROWS if is_table else length))
    return _lengthened(items, length, lambda: shape.item.make(rng), rng)


def _text(shape: Strings, value: str, length: int, rng: SearchRandom) -> str:
    if not (shape.grammar or shape.keywords):
        return "".join(_lengthened(list(value), length, lambda: rng.pick(shape.letters), rng))
    for _ in range(length // 4):  # Only its own mutations keep to a grammar.
        value = max(value, shape.mutate(value, rng), key=len)
    return value


def _lengthened(items: list[Any], length: int, make: Callable[[], Any], rng: SearchRandom) -> list[Any]:
    """By new items, by a long run of one, by its own items in any order, or by repeating the whole."""
    choice, more = rng.roll() if items else 0.0, range(length - len(items))
    if choice < 0.45:
        return [*items, *(make() for _ in more)]
    if choice < 0.65:
        at = rng.below(len(items))
        return [*items[:at], *[items[at]] * len(more), *items[at:]]
    return [*items, *(rng.pick(items) if choice < 0.85 else items[turn % len(items)] for turn in more)]
