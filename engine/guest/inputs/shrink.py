"""Smaller inputs like a given one. An input is simpler than another if its text is shorter, or as long and earlier."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import Any

from ..values.types import data_of, retagged, tag_of, type_of
from .containers import items_of

_SEQUENCES = (list, tuple, str, bytes)
_MOST_PLACES = 12
_MOST_HALVINGS = 64  # of the step by which a number is made smaller


def simplicity(text: str) -> tuple[int, str]:
    return len(text), text


def smaller_inputs(values: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """Yield smaller inputs, the largest reductions first, taking the arguments in turn."""
    lengths = [len(value) if type(value) in _SEQUENCES else -1 for value in values]
    for length in dict.fromkeys(lengths):
        if length > 1 and lengths.count(length) > 1:  # Sequences of one length may have to stay so.
            for start, end in _cuts(length):
                yield tuple(v[:start] + v[end:] if n == length else v for v, n in zip(values, lengths, strict=True))
    yield from map(tuple, _one_changed(list(values)))


def _cuts(length: int) -> Iterator[tuple[int, int]]:
    size = length
    while size:
        for start in islice(range(0, length, size), _MOST_PLACES):
            yield start, start + size
        size //= 2


def _one_changed(items: list[Any]) -> Iterator[list[Any]]:
    def at(place: int) -> Iterator[list[Any]]:
        return ([*items[:place], new, *items[place + 1 :]] for new in _smaller(items[place]))

    turns = zip_longest(*map(at, range(min(len(items), _MOST_PLACES))))
    return (changed for changed in chain.from_iterable(turns) if changed is not None)


def _smaller(value: Any) -> Iterator[Any]:
    kind = type(value)
    if kind is int:
        sign = -1 if value < 0 else 1
        yield from (0, 1, 2, sign, abs(value), *(sign * (abs(value) // part) for part in (10, 2)))
        yield from (value - sign * (abs(value) >> shift) for shift in range(2, min(value.bit_length(), _MOST_HALVINGS)))
        yield value - sign
    elif kind is float and abs(value) < 1e300:
        yield from (0.0, 1.0, abs(value), float(int(value)), round(value, 1), round(value / 10, 2), round(value / 2, 2))
    elif kind in (str, bytes):
        yield from (value[:start] + value[end:] for start, end in _cuts(len(value)))
    elif tag := tag_of(value):
        own = getattr(type_of(tag), "smaller", None)
        yield from (
            retagged(value, data) for data in (own(data_of(value), _smaller) if own else _smaller(data_of(value)))
        )
    elif kind in (list, tuple, set, frozenset, dict):
        items = list(value.items()) if kind is dict else items_of(value)
        yield from (kind(items[:start] + items[end:]) for start, end in _cuts(len(items)))
        if kind in (list, tuple) and len(items) > _MOST_PLACES:  # One at a time, its items would take too long.
            yield from (kind([item] * len(items)) for item in (*islice(_smaller(items[0]), 2), items[0]))
        if kind is dict:
            yield from (dict(zip(value, held, strict=True)) for held in _one_changed(list(value.values())))
        else:
            yield from map(kind, _one_changed(items))
