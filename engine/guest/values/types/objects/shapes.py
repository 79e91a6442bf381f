"""Mutating objects field by field."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

from ...shape import SEEDS, Fact, SearchRandom, Shape
from ..base import Infer

_TAG = "$type:object"
_EVIDENCE_FOR_ORDER = 3
_building: list[dict[str, Fields]] = []  # the classes of the outermost shape that is being made


class Fields:
    """What the seeds show of one class, at whatever depth they hold it."""

    def __init__(self) -> None:
        self.samples: list[dict[Any, Any]] = []
        self.shapes: dict[Any, Shape] = {}
        self.ordered: list[tuple[Any, Any]] = []  # two fields of which the first is never the greater

    def learn(self, infer: Infer) -> None:
        names = dict.fromkeys(name for sample in self.samples for name in sample)
        self.shapes = {name: infer([one[name] for one in self.samples if name in one]) for name in names}
        numbers = [name for name in names if all(type(one.get(name)) in (int, float) for one in self.samples)]
        if len(numbers) == 2 and len(set(map(repr, self.samples))) >= _EVIDENCE_FOR_ORDER:
            pairs = combinations(numbers, 2)
            self.ordered = [(low, high) for low, high in pairs if all(one[low] <= one[high] for one in self.samples)]


class Objects(Shape):
    """Objects of one class or several. A class that holds itself has the same `Fields` at every depth."""

    names_its_type = True

    def __init__(self, samples: list[Any], classes: dict[str, Fields], *, is_outermost: bool) -> None:
        super().__init__(samples)
        self.classes, self.is_outermost = classes, is_outermost
        self._names = list(dict.fromkeys(name for name, _ in samples))

    def _held(self, value: Any) -> Iterator[tuple[Shape, Any]]:
        shapes = self.classes[value[0]].shapes
        return ((shapes[key], held) for key, held in value[1])

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        name, pairs = value if rng.roll() < 0.92 else rng.pick(self.samples)
        known, fields = self.classes[name], dict(pairs)
        if known.shapes:
            key = rng.pick(list(known.shapes))
            shape = known.shapes[key]
            fields[key] = shape.mutate(fields[key], rng) if key in fields else shape.make(rng)
        for low, high in () if rng.wide else known.ordered:
            fields[low], fields[high] = sorted((fields[low], fields[high]))
        return name, tuple((key, fields[key]) for key in known.shapes if key in fields)

    def make(self, rng: SearchRandom) -> Any:
        value = self.mutate(rng.pick(self.samples), rng)
        return self.mutate(value, rng) if rng.roll() < 0.5 else value

    def corners(self, value: Any) -> Iterator[Any]:
        name, pairs = value
        for at, (shape, held) in enumerate(self._held(value)):
            for new in islice(shape.corners(held), 6):
                yield name, (*pairs[:at], (pairs[at][0], new), *pairs[at + 1 :])

    def has_type(self, value: Any) -> bool:
        name, pairs = value
        if name not in self._names or not all(key in self.classes[name].shapes for key, _ in pairs):
            return False
        return all(shape.has_type(held) for shape, held in self._held(value))

    def admits(self, value: Any) -> bool:
        fields = dict(value[1])
        is_in_order = all(fields[low] <= fields[high] for low, high in self.classes[value[0]].ordered)
        return is_in_order and all(shape.admits(held) for shape, held in self._held(value))

    def tolerates(self, value: Any) -> bool:
        return all(shape.tolerates(held) for shape, held in self._held(value))

    def ordinary(self, value: Any) -> bool:
        return all(shape.ordinary(held) for shape, held in self._held(value))

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, " or ".join(self._names), SEEDS
        for name, known in self.classes.items() if self.is_outermost else ():
            for key, shape in known.shapes.items():
                yield from shape.facts(f"{name}.{key}")
            yield from ((name, f"{low} <= {high}", SEEDS) for low, high in known.ordered)


def shape_of_objects(samples: list[Any], infer: Infer) -> Objects:
    if _building:
        return Objects(samples, _building[-1], is_outermost=False)
    classes: dict[str, Fields] = {}
    waiting: list[Any] = [(_TAG, sample) for sample in samples]
    for value in waiting:
        if type(value) is tuple and len(value) == 2 and value[0] == _TAG:
            classes.setdefault(value[1][0], Fields()).samples.append(dict(value[1][1]))
        if type(value) in (list, tuple, dict):
            waiting += value.items() if type(value) is dict else value
        elif type(value) in (set, frozenset):
            waiting += sorted(value, key=repr)
    _building.append(classes)
    try:
        for known in classes.values():
            known.learn(infer)
    finally:
        _building.pop()
    return Objects(samples, classes, is_outermost=True)
