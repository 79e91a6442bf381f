"""The shape of dicts that are records: each has the same keys, and each key has its own kind of value."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from ..values.shape import SEEDS, Fact, SearchRandom, Shape


class Keyed(Shape):
    """Dicts with known keys. Those that are not `required` may be left out."""

    def __init__(
        self, samples: list[Any], fields: dict[str, Shape], required: Collection[str], origin: str = SEEDS
    ) -> None:
        super().__init__(samples)
        self.fields, self._required, self._origin = fields, frozenset(required), origin
        self._is_firm = origin != SEEDS  # The seeds may share their keys by coincidence.

    def mutate(self, value: dict[str, Any], rng: SearchRandom) -> dict[str, Any]:
        key = rng.pick(list(self.fields))
        if key not in value:
            return {**value, key: self.fields[key].make(rng)}
        if (key not in self._required or (rng.wide and not self._is_firm)) and rng.roll() < 0.25:
            return _without(value, key)
        return {**value, key: self.fields[key].mutate(value[key], rng)}

    def make(self, rng: SearchRandom) -> dict[str, Any]:
        return {key: field.make(rng) for key, field in self.fields.items() if key in self._required or rng.roll() < 0.5}

    def _held(self, value: dict[str, Any]) -> Iterator[tuple[Shape, Any]]:
        return ((field, value[key]) for key, field in self.fields.items() if key in value)

    def _has_keys(self, value: dict[str, Any]) -> bool:
        return self._required <= value.keys() <= self.fields.keys()

    def admits(self, value: dict[str, Any]) -> bool:
        return self._has_keys(value) and all(field.admits(held) for field, held in self._held(value))

    def tolerates(self, value: dict[str, Any]) -> bool:
        fits = not self._is_firm or self._has_keys(value)
        return fits and all(field.tolerates(held) for field, held in self._held(value))

    def ordinary(self, value: dict[str, Any]) -> bool:
        return all(field.ordinary(held) for field, held in self._held(value))

    def corners(self, value: dict[str, Any]) -> Iterator[dict[str, Any]]:
        yield from ({}, {key: held for key, held in value.items() if key in self._required})
        for key in (key for key in self.fields if key in value):
            yield _without(value, key)
            yield from ({**value, key: new} for new in islice(self.fields[key].corners(value[key]), 5))

    def facts(self, place: str) -> Iterator[Fact]:
        keys = (repr(key) + ("" if key in self._required else " (optional)") for key in self.fields)
        yield place, f"dict with the keys {', '.join(keys)}", self._origin
        for key, field in self.fields.items():
            yield from field.facts(f"{place}[{key!r}]")


def _without(value: dict[str, Any], key: str) -> dict[str, Any]:
    return {other: held for other, held in value.items() if other != key}


def are_records(samples: list[dict[Any, Any]]) -> bool:
    """Whether dicts have the same string keys, and more shows that those name fields than one dict repeated."""
    keys = samples[0].keys()
    if not keys or any(type(key) is not str for key in keys) or any(sample.keys() != keys for sample in samples):
        return False
    kinds = [{float if type(one[key]) is int else type(one[key]) for one in samples} for key in keys]
    if any(kind.isdisjoint(kinds[0]) for kind in kinds):
        return True
    # Examples of a dict with any keys usually begin with "a".
    return keys.isdisjoint("aA") and any(sample != samples[0] for sample in samples)
