"""Whole inputs drawn afresh within a statement's limits, as a judge's generator would draw them.

Mutation stays near the examples. A draw has one style for all its arguments, so that they meet on the same few values.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...values.shape import SearchRandom, Shape, Span
from ...values.types import retagged
from ...values.types.nodes.shapes import Nodes
from ..containers import Collections, Records
from ..numbers import Ints
from ..shape import Either, Tagged, kind_of
from ..text import Strings

_SIZES = (2, 3, 4, 5, 5, 6, 7, 8, 8, 10, 12, 14, 18, 24, 40)
_CHEAP_SIZES = _SIZES[:6]
_MOST_ROWS = 8
_RELATED_SHARE = 0.4


def drawn(shapes: list[Shape], rng: SearchRandom, *, is_cheap: bool) -> list[Any]:
    """Each value is within its own limits. The rules between values are left to be repaired."""
    style = _Style(rng, rng.pick(_CHEAP_SIZES if is_cheap else _SIZES))
    values = [style.argument(shape) for shape in shapes]
    for at, shape in enumerate(shapes if len(shapes) > 1 else ()):
        if rng.roll() < _RELATED_SHARE:
            other = values[at - 1 - rng.below(len(values) - 1)]
            if (new := _related(values[at], other, rng)) is not None and shape.admits(new):
                values[at] = new
    return values


def rearranged(value: Any, rng: SearchRandom) -> Any:
    """The same items in another order, or under other names. A rare output often outlasts that, and no small change."""
    if type(value) not in (list, str) or not value:
        return value
    items, choice = list(value), rng.roll()
    one, other = rng.pick(items), rng.pick(items)
    if choice < 0.3 and all(type(row) is list and len(row) == len(items) for row in items):
        items = list(map(list, zip(*items, strict=True)))
    elif choice < 0.3:
        items = [other if item == one else one if item == other else item for item in items]
    else:
        items = items[::-1] if choice < 0.45 else sorted(items, key=lambda _: rng.roll())
    return "".join(items) if type(value) is str else items


class _Style:
    """How large one input is, and which numbers and letters it uses."""

    def __init__(self, rng: SearchRandom, size: int) -> None:
        self._rng, self._size = rng, size
        self._width = rng.pick((2, 3, 3, 4, 6, 10, size, size + 1, 2 * size, 30, 100, 1000))
        self._offset = rng.pick((0.0, 0.0, 0.0, 1.0, rng.roll()))  # of the letters in use, within the alphabet
        self._letter_count = rng.pick((1, 2, 2, 2, 3, 3, 4, 6, 1000, 1000))
        self._uses_seen_letters = rng.roll() < 0.3
        self._number: Callable[[int, int], int] = rng.pick(
            (*[self._small] * 9, self._large, self._any, self._any_scale, self._extreme, self._composite)
        )

    def argument(self, shape: Shape) -> Any:
        """A number that stands alone is most often a count or an index, and so of the input's size."""
        if isinstance(shape, Ints):
            low, high, choice = int(shape.span.low), int(shape.span.high), self._rng.roll()
            if choice < 0.5:
                return self._near_zero(low, high, self._size + 1)
            if choice < 0.65:
                return self._any_scale(low, high)
        return self._value(shape, self._size)

    def _value(self, shape: Shape, size: int) -> Any:
        rng = self._rng
        if isinstance(shape, Ints):
            return self._number(int(shape.span.low), int(shape.span.high))
        if isinstance(shape, Strings) and not (shape.grammar or shape.keywords):
            letters = self._letters(shape)
            return "".join(self._arranged([rng.pick(letters) for _ in range(self._length(shape.length, size))]))
        if isinstance(shape, Records):
            return shape.kind([self._value(field, min(size, _MOST_ROWS)) for field in shape.fields])
        if isinstance(shape, Collections):
            return shape.built(self._items(shape, size), rng)
        if isinstance(shape, Either):
            return self._value(shape.by_type[kind_of(shape.make(rng))], size)
        if isinstance(shape, Tagged) and isinstance(nodes := shape.data, Nodes):
            items = [self._value(nodes.item, size) for _ in range(self._length(nodes.length, size))]
            return retagged(shape.samples[0], nodes.holding(self._arranged(items), rng))
        return shape.make(rng)

    def _items(self, shape: Collections, size: int) -> list[Any]:
        item, inner = shape.item, min(size, _MOST_ROWS)
        if not isinstance(item, Collections):
            return self._arranged([self._value(item, inner) for _ in range(self._length(shape.length, size))])
        count = self._length(shape.length, inner)
        if not shape.rectangular:
            return self._arranged([self._value(item, inner) for _ in range(count)])
        width = count if shape.square else self._length(item.length, inner)
        cells = self._arranged([self._value(item.item, inner) for _ in range(width * count)])
        if width and self._rng.roll() < 0.1:  # Each row is the first, turned by one more place.
            return [item.kind(cells[at % width : width] + cells[: at % width]) for at in range(count)]
        return [item.kind(cells[at * width : (at + 1) * width]) for at in range(count)]

    def _length(self, span: Span, size: int) -> int:
        length = size if self._rng.roll() < 0.5 else 1 + self._rng.below(size)
        return int(min(span.high, length if length >= span.low else span.low + length - 1))

    def _letters(self, shape: Strings) -> str:
        letters = "".join(dict.fromkeys(shape.seen)) if self._uses_seen_letters else shape.letters
        start = int(self._offset * max(0, len(letters) - self._letter_count))
        return letters[start : start + self._letter_count]

    def _arranged(self, items: list[Any]) -> list[Any]:
        rng, count = self._rng, len(items)
        choice = rng.roll()
        if choice < 0.47 or count < 2:
            return items
        if choice < 0.55:  # mostly one item
            return [item if rng.roll() < 0.25 else items[0] for item in items]
        if choice < 0.72:
            with suppress(TypeError):
                items.sort(reverse=choice < 0.61)
        elif choice < 0.79:  # a palindrome
            items[(count + 1) // 2 :] = items[: count // 2][::-1]
        elif choice < 0.86:  # periodic
            items = (items[: 1 + rng.below(min(count, 4))] * count)[:count]
        elif choice < 0.93:  # in runs
            items = [item for item in items for _ in range(1 + rng.below(4))][:count]
        elif type(items[0]) is int:  # consecutive numbers
            items = sorted(range(min(items), min(items) + count), key=lambda _: rng.roll())
        if rng.roll() < 0.4:  # and so nearly
            at, other = rng.below(count), rng.below(count)
            items[at], items[other] = items[other], items[at if rng.roll() < 0.5 else other]
        return items

    def _near_zero(self, low: int, high: int, width: int) -> int:
        start = max(low, min(-(width // 2), high - width + 1))
        return self._any(start, min(high, start + width - 1))

    def _small(self, low: int, high: int) -> int:
        return self._near_zero(low, high, self._width)

    def _large(self, low: int, high: int) -> int:
        return self._any(max(low, high - self._width + 1), high)

    def _any(self, low: int, high: int) -> int:
        return low + self._rng.below(high - low + 1)

    def _any_scale(self, low: int, high: int) -> int:
        return self._near_zero(low, high, 2 << self._rng.below((high - low).bit_length()))

    def _extreme(self, low: int, high: int) -> int:
        return self._rng.pick((low, high, low, high, self._small(low, high)))

    def _composite(self, low: int, high: int) -> int:
        """Numbers with factors and bits in common."""
        below = self._rng.below
        number: int = 2 ** below(6) * 3 ** below(3) * self._rng.pick((1, 1, 1, 5, 7))
        return number if low <= number <= high else self._small(low, high)


def _related(value: Any, other: Any, rng: SearchRandom) -> Any:
    """A value of the same type that is made from another argument, or None. Independent draws seldom match."""
    if type(other) not in (list, str) or not other:
        return other + rng.below(3) - 1 if type(value) is type(other) is int else None
    kinds = {type(item) for item in other}
    if type(value) is int and kinds == {int}:
        some = _part_of(other, rng)
        return rng.pick((rng.pick(other), rng.pick(other) + rng.pick(other), sum(some), max(some) - min(some)))
    if type(value) is str and kinds == {str}:
        return "".join(_part_of(other, rng))
    if type(value) is not list or not value:
        return None
    if type(other) is str:
        return ["".join(_run_of(other, rng)) for _ in value] if type(value[0]) is str else None
    return _part_of(other, rng) if kinds == {type(value[0])} and kinds <= {int, str} else None


def _run_of(items: Any, rng: SearchRandom) -> list[Any]:
    start = rng.below(len(items))
    return list(items[start : start + 1 + rng.below(len(items) - start)])


def _part_of(items: Any, rng: SearchRandom) -> list[Any]:
    """A run of the items, some of them, all of them in another order, or all but for one."""
    whole, at, choice = list(items), rng.below(len(items)), rng.below(7)
    if choice < 2:
        return _run_of(items, rng)
    if choice == 2:
        return [item for item in whole if rng.roll() < 0.6] or whole
    if choice == 3:
        return sorted(whole, key=lambda _: rng.roll())
    if choice == 4:
        return whole[at:] + whole[:at]
    other = rng.below(len(whole))
    whole[at], whole[other] = whole[other], whole[at if choice == 5 else other]
    return whole
