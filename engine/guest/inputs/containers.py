"""Shapes of lists, tuples, sets and dicts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ..values.shape import SEEDS, Fact, SearchRandom, Shape, Span
from ..values.types import order_of
from .numbers import Ints

_LONGEST_MADE = 1000


def items_of(value: Any) -> list[Any]:
    """A container's items, in an order that depends on neither hashes nor addresses."""
    return sorted(value, key=repr) if type(value) in (set, frozenset) else list(value)


def is_ascending(value: Any) -> bool:
    try:
        return list(value) == sorted(value, key=order_of)
    except TypeError:
        return False


def is_distinct(value: Any) -> bool:
    return len(set(map(repr, value))) == len(value)


class Collections(Shape):
    """The shape of lists, tuples or sets with any number of similar items."""

    def __init__(self, samples: list[Any], item: Shape) -> None:
        super().__init__(samples)
        self.kind, self.item = type(samples[0]), item
        lengths = [len(sample) for sample in samples]
        # If the seeds show only empty containers, only an empty one is known to be valid.
        self.length = Span(min(1, *lengths), max(20, 3 * max(lengths)) if any(lengths) else 0)
        self.rectangular = self.square = False
        self.ascending = self.distinct = ""  # the origin of each rule, or empty if it does not hold

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        items = value[:] if type(value) is list else items_of(value)
        self._change(items, rng)
        if not rng.wide and not self.length.low <= len(items) <= self.length.high:
            items = self._resized(items, max(self.length.low, min(len(items), self.length.high)), rng)
        return self.built(items, rng)

    def _change(self, items: list[Any], rng: SearchRandom) -> None:
        roll, count = rng.roll, len(items)
        choice, at, other = roll(), int(roll() * count), int(roll() * count)
        if choice < 0.16 or not count:
            items.insert(rng.below(count + 1), self.item.make(rng))
        elif choice < 0.46:
            items[at] = self.item.mutate(items[at], rng)
        elif choice < 0.58:
            del items[at]
        elif choice < 0.64:
            items.insert(other, items[at])
        elif choice < 0.69:
            items[other] = items[at]
        elif choice < 0.74:
            items[at], items[other] = items[other], items[at]
        elif choice < 0.78:
            items.insert(at + 1, self.item.mutate(items[at], rng))
        elif choice < 0.84:
            donor = items_of(rng.pick(self.samples))
            items[at:] = donor[rng.below(len(donor) + 1) :]
        elif choice < 0.89:
            items[:] = items[min(at, other) : max(at, other) + rng.below(2)]
        elif choice < 0.92:
            with suppress(TypeError):
                items.sort(key=order_of, reverse=choice < 0.9)
        elif choice < 0.935:
            items[at:] = items[: at + rng.below(2)][::-1]
        elif choice < 0.96:
            items[:] = [self.item.mutate(item, rng) for item in items[:32]] + items[32:]
        else:
            items[:] = items_of(self.make(rng))

    def make(self, rng: SearchRandom) -> Any:
        sample = rng.pick(self.samples)
        length = len(sample) if rng.roll() < 0.5 else rng.below(len(sample) + 3 + rng.heat)
        if not rng.wide:
            length = max(self.length.low, min(length, self.length.high))
        return self.built([self.item.make(rng) for _ in range(min(length, 32))], rng)

    def _resized(self, items: list[Any], length: int, rng: SearchRandom) -> list[Any]:
        return items[:length] + [self.item.make(rng) for _ in range(min(length, _LONGEST_MADE) - len(items))]

    def resized(self, value: Any, length: int, rng: SearchRandom) -> Any:
        return value if len(value) == length else self.built(self._resized(items_of(value), length, rng), rng)

    def built(self, items: list[Any], rng: SearchRandom) -> Any:
        if self.rectangular and items and isinstance(self.item, Collections):
            width = len(items) if self.square else len(rng.pick(items))
            items = [self.item.resized(row, width, rng) for row in items]
        if self.distinct:
            items = list({repr(item): item for item in items}.values())
        if self.ascending:
            with suppress(TypeError):
                items.sort(key=order_of)
        return items if self.kind is list else self.kind(items)

    def admits(self, value: Any) -> bool:
        if not self.length.low <= len(value) <= self.length.high:
            return False
        item = self.item
        if type(item) is Ints and value:  # The most usual kind, checked without a call for each item.
            if min(value) < item.span.low or max(value) > item.span.high:
                return False
        elif not all(map(item.admits, value)):
            return False
        if self.rectangular and value and set(map(len, value)) != {len(value if self.square else value[0])}:
            return False
        return not (self.ascending or self.distinct) or self._in_order(value)

    def _in_order(self, value: Any) -> bool:
        return (not self.ascending or is_ascending(value)) and (not self.distinct or is_distinct(value))

    def tolerates(self, value: Any) -> bool:
        fits = self.length.floor <= len(value) <= self.length.ceiling
        return fits and self._in_order(value) and all(map(self.item.tolerates, value))

    def ordinary(self, value: Any) -> bool:
        return len(value) <= max(self.length.high, 20) and all(map(self.item.ordinary, value))

    def corners(self, value: Any) -> Iterator[Any]:
        items = items_of(value)
        yield from map(self.kind, ([], items[:1], items[:2], items[:1] * 2, items[:1] * 3, items * 2, items[::-1]))
        with suppress(TypeError):
            yield from (self.kind(sorted(items)), self.kind(sorted(items, reverse=True)))
        if items and all(type(item) in (int, float) for item in items):
            yield self.kind(-item + 0 for item in items)
            yield self.kind(item * 0 + 0 for item in items)
        for corner in self.item.corners(items[0]) if items else ():
            yield from map(self.kind, ([corner], [corner, *items[1:]], [*items, corner]))

    def giants(self, value: Any) -> Iterator[Any]:
        if (items := items_of(value)) and not self.rectangular:
            yield self.kind(items * (120 // len(items) + 1))
            yield from (self.kind([*items[1:], giant]) for giant in islice(self.item.giants(items[0]), 2, 3))

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, f"{self.kind.__name__} of length {self.length}", self.length.origin
        if self.rectangular:
            yield place, "square" if self.square else "rows of one length", SEEDS
        for fact, origin in (("sorted", self.ascending), ("no repeats", self.distinct)):
            if origin:
                yield place, fact, origin
        yield from self.item.facts(f"{place}[i]")


class Records(Shape):
    """The shape of a list or tuple of fixed length, with a separate shape for each position."""

    def __init__(self, samples: list[Any], fields: list[Shape], origin: str = SEEDS) -> None:
        super().__init__(samples)
        self.kind, self.fields, self.origin = type(samples[0]), fields, origin

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        if len(value) != len(self.fields):
            return self.make(rng)
        items, at = list(value), rng.below(len(value))
        items[at] = self.fields[at].mutate(items[at], rng)
        return self.kind(items)

    def make(self, rng: SearchRandom) -> Any:
        return self.kind([field.make(rng) for field in self.fields])

    def admits(self, value: Any) -> bool:
        return len(value) == len(self.fields) and all(f.admits(v) for f, v in zip(self.fields, value, strict=True))

    def tolerates(self, value: Any) -> bool:
        fits = self.origin == SEEDS or len(value) == len(self.fields)
        return fits and all(field.tolerates(item) for field, item in zip(self.fields, value, strict=False))

    def ordinary(self, value: Any) -> bool:
        return all(field.ordinary(item) for field, item in zip(self.fields, value, strict=False))

    def corners(self, value: Any) -> Iterator[Any]:
        # The seeds' items have one type, so their fixed number may be a coincidence.
        if len(set(map(type, value))) == 1:
            yield from (value[:0], value[:-1], value + value[-1:])
        for at, field in enumerate(self.fields):
            yield from (self.kind([*value[:at], new, *value[at + 1 :]]) for new in islice(field.corners(value[at]), 5))

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, f"{self.kind.__name__} of length {len(self.fields)}", self.origin
        for at, field in enumerate(self.fields):
            yield from field.facts(f"{place}[{at}]")


class Dicts(Shape):
    """The shape of dicts."""

    def __init__(self, samples: list[dict[Any, Any]], key: Shape, held: Shape) -> None:
        super().__init__(samples)
        self.key, self.held = key, held
        lengths = [len(sample) for sample in samples]
        self.length = Span(min(1, *lengths), max(20, 3 * max(lengths)))

    def mutate(self, value: dict[Any, Any], rng: SearchRandom) -> dict[Any, Any]:
        pairs, choice = list(value.items()), rng.roll()
        at = rng.below(len(pairs))
        if choice < 0.2 or not pairs:
            pairs.insert(rng.below(len(pairs) + 1), (self.key.make(rng), self.held.make(rng)))
        elif choice < 0.52:
            pairs[at] = (pairs[at][0], self.held.mutate(pairs[at][1], rng))
        elif choice < 0.68:
            pairs[at] = (self.key.mutate(pairs[at][0], rng), pairs[at][1])
        elif choice < 0.82 and (rng.wide or len(pairs) > self.length.low):
            del pairs[at]
        elif choice < 0.88:
            pairs[at] = (pairs[at][0], rng.pick(pairs)[1])
        elif choice < 0.94:
            pairs.append(pairs.pop(at))
        else:
            pairs[at + 1 :] = rng.pick(self.samples).items()
        return dict(pairs)

    def admits(self, value: dict[Any, Any]) -> bool:
        fits = self.length.low <= len(value) <= self.length.high
        return fits and all(map(self.key.admits, value)) and all(map(self.held.admits, value.values()))

    def ordinary(self, value: dict[Any, Any]) -> bool:
        return len(value) <= max(self.length.high, 20) and all(map(self.held.ordinary, value.values()))

    def corners(self, value: dict[Any, Any]) -> Iterator[dict[Any, Any]]:
        yield {}
        for key, held in islice(value.items(), 1):
            yield from ({key: held}, dict.fromkeys(value, held), dict(reversed(value.items())))
            yield from ({**value, key: corner} for corner in islice(self.held.corners(held), 6))

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, f"dict of length {self.length}", self.length.origin
        yield from self.key.facts(f"keys of {place}")
        yield from self.held.facts(f"{place}[key]")
