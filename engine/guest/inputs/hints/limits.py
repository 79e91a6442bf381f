"""The bounds in an `Annotated` hint, as annotated-types, pydantic and msgspec write them."""

from __future__ import annotations

import math
from itertools import cycle, islice
from typing import Any, NamedTuple

_FLOAT_STEP = 1e-6


class Limits(NamedTuple):
    """Bounds on a number, and on a length."""

    gt: float = -math.inf
    ge: float = -math.inf
    lt: float = math.inf
    le: float = math.inf
    min_length: float = -math.inf
    max_length: float = math.inf

    def ends(self, kind: type) -> tuple[float, float]:
        """The least and greatest allowed value of a number, or length of anything else."""
        if kind not in (int, float):
            return self.min_length, self.max_length
        step = 1 if kind is int else _FLOAT_STEP
        return max(self.ge, self.gt + step), min(self.le, self.lt - step)

    def nearest(self, value: Any) -> Any:
        """The value if it is within the bounds, and otherwise one like it that is."""
        kind = type(value)
        low, high = self.ends(kind)
        if kind in (int, float) and not low <= value <= high:
            inside = low + abs(value) if low > -math.inf else high - abs(value)
            return kind(min(inside, high))
        if kind in (str, bytes, list, tuple) and not low <= len(value) <= high:
            if not value and kind is not str:
                raise LookupError("an empty value cannot be made longer")
            items = islice(cycle(value or "a"), int(max(low, min(len(value), high))))
            return "".join(items) if kind is str else kind(items)
        return value


def limits_of(notes: tuple[Any, ...]) -> Limits:
    inner = (one for note in notes if type(getattr(note, "metadata", None)) is list for one in note.metadata)
    found: Any = ((name, getattr(note, name, None)) for note in (*notes, *inner) for name in Limits._fields)
    return Limits(**{name: bound for name, bound in found if type(bound) in (int, float)})
