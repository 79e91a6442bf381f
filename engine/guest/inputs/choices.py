"""Shapes of places whose values are listed, or are of one of several listed types."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..values.readable import written
from ..values.shape import Fact, SearchRandom, Shape

_SWITCH_SHARE = 0.15  # of mutations, which make a value of any alternative


class Choices(Shape):
    """A few listed values. With `beyond`, others of that shape are plausible too."""

    def __init__(self, values: list[Any], origin: str, beyond: Shape | None = None) -> None:
        super().__init__(values)
        self._origin, self._beyond = origin, beyond

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        if self._beyond and rng.wide and rng.roll() < 0.7:
            return self._beyond.mutate(value, rng) if self._beyond.has_type(value) else self._beyond.make(rng)
        return rng.pick(self.samples)

    def corners(self, value: Any) -> Iterator[Any]:
        return iter(self.samples)

    def has_type(self, value: Any) -> bool:
        return super().has_type(value) or bool(self._beyond and self._beyond.has_type(value))

    def admits(self, value: Any) -> bool:
        return any(type(value) is type(one) and value == one for one in self.samples)

    def tolerates(self, value: Any) -> bool:
        return self._beyond is not None or self.admits(value)

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, f"one of {', '.join(map(written, self.samples))}", self._origin


class Alternative(NamedTuple):
    """One type of a union."""

    holds: Callable[[Any], bool]
    shape: Shape
    origin: str = ""  # what suggests it, if no seed has it
    is_sure: bool = True


class OneOf(Shape):
    """A union, whose alternatives need not differ in their outermost type. A mutation may go from one to another."""

    def __init__(self, samples: list[Any], alternatives: list[Alternative]) -> None:
        super().__init__(samples)
        self.alternatives = alternatives

    def _holding(self, value: Any) -> Alternative | None:
        return next((one for one in self.alternatives if one.holds(value) and one.shape.has_type(value)), None)

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        found = self._holding(value)
        if found is None or value is None or rng.roll() < _SWITCH_SHARE:
            return self.make(rng)
        return found.shape.mutate(value, rng)

    def make(self, rng: SearchRandom) -> Any:
        return rng.pick([one for one in self.alternatives if one.is_sure or rng.wide]).shape.make(rng)

    def corners(self, value: Any) -> Iterator[Any]:
        found = self._holding(value)
        yield from (one.shape.samples[0] for one in self.alternatives if one is not found)
        yield from found.shape.corners(value) if found else ()

    def giants(self, value: Any) -> Iterator[Any]:
        return found.shape.giants(value) if (found := self._holding(value)) else iter(())

    def has_type(self, value: Any) -> bool:
        return self._holding(value) is not None

    def admits(self, value: Any) -> bool:
        return (found := self._holding(value)) is not None and found.is_sure and found.shape.admits(value)

    def tolerates(self, value: Any) -> bool:
        return (found := self._holding(value)) is not None and found.shape.tolerates(value)

    def ordinary(self, value: Any) -> bool:
        return (found := self._holding(value)) is None or found.shape.ordinary(value)

    def facts(self, place: str) -> Iterator[Fact]:
        for one in self.alternatives:
            if one.is_sure:
                yield from ((at, fact, one.origin or origin) for at, fact, origin in one.shape.facts(place))
