"""Relations between two arguments that hold in every seed, such as `n == len(items)`."""

from __future__ import annotations

from itertools import combinations
from typing import Any

from ..values.shape import SEEDS, SearchRandom, Shape
from ..values.types import TAG, data_of, length_of, order_of, retagged, tag_of
from .containers import Collections
from .shape import size_of

_SIZED = (list, tuple, str)
_MOMENTS, _TABLES = ("date", "datetime", "time", "timestamp"), ("array", "series", "frame")
_EVIDENCE = 2


class Relation:
    """A rule between two arguments, which can be checked and repaired."""

    text = ""  # with a slot for each argument's name
    origin, is_firm = SEEDS, False  # An input that breaks a firm rule is no test at all.

    def __init__(self, first: int, second: int) -> None:
        self.first, self.second = first, second

    def holds(self, values: Any) -> bool:
        raise NotImplementedError

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        raise NotImplementedError


class IsLength(Relation):
    """One argument is the length of the other."""

    text = "{0} == len({1})"

    def holds(self, values: Any) -> bool:
        return bool(values[self.first] == size_of(values[self.second]))

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        values[self.first] = size_of(values[self.second])


class WithinLength(Relation):
    """One argument is an index into the other, or with `inclusive` a count of its items."""

    def __init__(self, first: int, second: int, *, inclusive: bool) -> None:
        super().__init__(first, second)
        self._offset = 1 if inclusive else 0
        self.text = "0 <= {0} <= len({1})" if inclusive else "0 <= {0} < len({1})"

    def holds(self, values: Any) -> bool:
        return bool(0 <= values[self.first] < size_of(values[self.second]) + self._offset)

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        values[self.first] = rng.below(int(size_of(values[self.second]))) + self._offset


class SameLength(Relation):
    """Two arguments have the same length. With `more`, one is longer by one, as operands are than their operators."""

    def __init__(self, first: int, second: int, more: int = 0) -> None:
        super().__init__(first, second)
        self.more = more
        self.text = "len({0}) == len({1})" + (f" {'+' if more > 0 else '-'} 1" if more else "")

    def holds(self, values: Any) -> bool:
        return len(values[self.first]) == len(values[self.second]) + self.more

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        at, other, more = rng.pick(((self.first, self.second, self.more), (self.second, self.first, -self.more)))
        shape, value, length = shapes[at], values[at], max(0, len(values[other]) + more)
        if isinstance(shape, Collections):
            values[at] = shape.resized(value, length, rng)
        elif type(value) is str:
            values[at] = (value * (length // max(len(value), 1) + 1))[:length]


class NoGreater(Relation):
    """One argument is at most the other, as with the two ends of a range."""

    text = "{0} <= {1}"

    def holds(self, values: Any) -> bool:
        return bool(values[self.first] <= values[self.second])

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        values[self.first], values[self.second] = values[self.second], values[self.first]


class NoLater(NoGreater):
    """One date or time is no later than the other."""

    def holds(self, values: Any) -> bool:
        try:
            return bool(order_of(values[self.first]) <= order_of(values[self.second]))
        except TypeError:  # One has a zone, and the other has none.
            return False


class SameRows(Relation):
    """Two arrays, series or frames are of one length."""

    text = "len({0}) == len({1})"

    def holds(self, values: Any) -> bool:
        return length_of(values[self.first]) == length_of(values[self.second])

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        at, other = rng.pick(((self.first, self.second), (self.second, self.first)))
        if resized := getattr(getattr(shapes[at], "data", None), "resized", None):
            values[at] = retagged(values[at], resized(data_of(values[at]), length_of(values[other]), rng))


def _between_tagged(seeds: list[tuple[Any, ...]]) -> list[Relation]:
    """One seed is enough, since such arguments are seldom in order or of one length by chance."""
    found: list[Relation] = []
    for tags, relation in ((_MOMENTS, NoLater), (_TABLES, SameRows)):
        places = [
            at for at in range(len(seeds[0])) if all(tag_of(seed[at]).removeprefix(TAG) in tags for seed in seeds)
        ]
        for first, second in combinations(places, 2):
            options = (relation(first, second), relation(second, first))
            found += [option for option in options if all(map(option.holds, seeds))][:1]
    return found


class Less(NoGreater):
    """One argument is below the other, as with the two ends of a range that is never empty."""

    text = "{0} < {1}"

    def holds(self, values: Any) -> bool:
        return bool(values[self.first] < values[self.second])

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        values[self.first], values[self.second] = values[self.second], values[self.first] + 1


def relations_of(seeds: list[tuple[Any, ...]]) -> list[Relation]:
    """In the order in which to repair them: lengths first, then the numbers that depend on them."""
    found = _between_tagged(seeds)
    if len(seeds) < _EVIDENCE:
        return found
    places = range(len(seeds[0]))
    sized = [at for at in places if all(type(seed[at]) in _SIZED for seed in seeds)]
    counted = sized + [at for at in places if all(length_of(seed[at]) is not None for seed in seeds)]
    ints = [at for at in places if all(type(seed[at]) is int for seed in seeds)]

    def first_that_holds(options: list[Relation]) -> list[Relation]:
        return [option for option in options if all(map(option.holds, seeds))][:1]

    gaps = (0, 1, -1) if len(seeds) > _EVIDENCE and all(type(seeds[0][at]) is list for at in sized) else (0,)
    for at in sized:
        if any(len(seed[at]) > 1 for seed in seeds):
            found += first_that_holds([SameLength(other, at, more) for more in gaps for other in sized if other < at])
    for at in ints:
        options: list[Relation] = [IsLength(at, other) for other in counted]
        options += [WithinLength(at, other, inclusive=inclusive) for inclusive in (False, True) for other in counted]
        found += first_that_holds(options)
    free = [at for at in ints if not any(isinstance(tie, IsLength) and tie.first == at for tie in found)]
    if len(free) == 2 and len(seeds) > _EVIDENCE:
        found += first_that_holds([NoGreater(free[0], free[1]), NoGreater(free[1], free[0])])
    return found
