"""Shapes that hand a value on to another shape: by its type, or by taking off its tag."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..values.shape import SEEDS, Fact, SearchRandom, Shape
from ..values.types import TAG, data_of, length_of, retagged, tag_of

Kind = type | str  # of a value: its tag if it has one, and else its type


def kind_of(value: Any) -> Kind:
    kind = type(value)
    return (tag_of(value) or kind) if kind is dict or kind is tuple else kind


class Either(Shape):
    """The shape of a place that holds values of several types.

    A mutation keeps the type of its value, unless some are tagged: there None stands for an empty tree or the like.
    """

    def __init__(self, samples: list[Any], by_type: dict[Kind, Shape]) -> None:
        super().__init__(samples)
        self.by_type = by_type
        self.unseen: dict[Kind, str] = {}  # types that no seed has here, each with what suggests it
        self.doubtful: set[Kind] = set()  # of those, the ones that are only plausible
        self._has_tags = any(type(kind) is str for kind in by_type)

    def add(self, shape: Shape, origin: str, *, sure: bool) -> None:
        kind = kind_of(shape.samples[0])
        if kind not in self.by_type:
            self.by_type[kind], self.unseen[kind] = shape, origin
            self.doubtful |= set() if sure else {kind}

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        kind = kind_of(value)
        if self._has_tags and rng.roll() < (0.5 if value is None else 0.02):
            return self.make(rng)
        shape = self.by_type.get(kind)
        return shape.mutate(value, rng) if shape else value

    def make(self, rng: SearchRandom) -> Any:
        kind = rng.pick(list(self.unseen)) if self.unseen and rng.roll() < 0.3 else None
        if kind is None or (kind in self.doubtful and not rng.wide):
            kind = kind_of(rng.pick(self.samples))
        return self.by_type[kind].make(rng)

    def corners(self, value: Any) -> Iterator[Any]:
        return self.by_type[kind_of(value)].corners(value)

    def giants(self, value: Any) -> Iterator[Any]:
        return self.by_type[tag].giants(value) if (tag := tag_of(value)) else iter(())

    def has_type(self, value: Any) -> bool:
        kind = kind_of(value)
        return kind in self.by_type and (type(kind) is not str or self.by_type[kind].has_type(value))

    def admits(self, value: Any) -> bool:
        shape = self.by_type.get(kind_of(value))
        return shape is not None and kind_of(value) not in self.doubtful and shape.admits(value)

    def tolerates(self, value: Any) -> bool:
        shape = self.by_type.get(kind_of(value))
        return shape is None or shape.tolerates(value)

    def ordinary(self, value: Any) -> bool:
        shape = self.by_type.get(kind_of(value))
        return shape is None or shape.ordinary(value)

    def facts(self, place: str) -> Iterator[Fact]:
        for kind, shape in self.by_type.items():
            if kind not in self.doubtful:
                yield from ((at, fact, self.unseen.get(kind, origin)) for at, fact, origin in shape.facts(place))


class Tagged(Shape):
    """Values of one registered type. Only the data under the tag is varied, by the shape that the type gives."""

    def __init__(self, samples: list[Any], data: Shape) -> None:
        super().__init__(samples)
        self.tag, self.data = tag_of(samples[0]), data

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        return retagged(value, self.data.mutate(data_of(value), rng))

    def make(self, rng: SearchRandom) -> Any:
        return retagged(self.samples[0], self.data.make(rng))

    def corners(self, value: Any) -> Iterator[Any]:
        return (retagged(value, data) for data in self.data.corners(data_of(value)))

    def giants(self, value: Any) -> Iterator[Any]:
        return (retagged(value, data) for data in self.data.giants(data_of(value)))

    def has_type(self, value: Any) -> bool:
        try:
            return tag_of(value) == self.tag and self.data.has_type(data_of(value))
        except (TypeError, ValueError):
            return False  # A person can type any data under a tag.

    def admits(self, value: Any) -> bool:
        return self.has_type(value) and self.data.admits(data_of(value))

    def tolerates(self, value: Any) -> bool:
        return tag_of(value) != self.tag or (self.has_type(value) and self.data.tolerates(data_of(value)))

    def ordinary(self, value: Any) -> bool:
        return not self.has_type(value) or self.data.ordinary(data_of(value))

    def facts(self, place: str) -> Iterator[Fact]:
        if self.data.names_its_type:
            yield from self.data.facts(place)
        else:
            yield place, self.tag.removeprefix(TAG), SEEDS


def size_of(value: Any) -> float:
    """The one number by which an argument is said to grow: its value, or its length."""
    kind = type(value)
    if kind is int or kind is float:
        return value  # type: ignore[no-any-return]
    if kind is dict and tag_of(value):
        return length_of(value) or 0
    return len(value) if kind in (str, list, tuple, bytes, dict, set, frozenset) else 0
