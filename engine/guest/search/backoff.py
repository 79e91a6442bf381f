"""Learning from inputs that cost too much: back off the argument that grew."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

from ..inputs.shape import size_of
from ..values.shape import Shape


class Backoff:
    """Keeps each argument's size short of the smallest that proved too costly."""

    def __init__(self, shapes: list[Shape]) -> None:
        self._shapes = shapes
        self._least = defaultdict[int, float](lambda: math.inf)  # the sizes that finished
        self._most = defaultdict[int, float](lambda: -math.inf)
        self._floor = defaultdict[int, float](lambda: -math.inf)  # the sizes that did not
        self._ceiling = defaultdict[int, float](lambda: math.inf)
        self._unmeasured: list[tuple[Any, ...]] = []
        self.active = False

    def _sizes(self, values: tuple[Any, ...]) -> list[float]:
        pairs = zip(self._shapes, values, strict=True)
        return [size for shape, value in pairs for size in shape.sizes(value) or [size_of(value)]]

    def allows(self, values: tuple[Any, ...]) -> bool:
        for at, size in enumerate(self._sizes(values)):  # noqa: SIM110 - A generator would double the cost of a check.
            if not self._floor[at] < size < self._ceiling[at]:
                return False
        return True

    def finished(self, values: tuple[Any, ...]) -> None:
        if self.active:
            self._widen(values)
        else:
            self._unmeasured.append(values)  # Most tasks never overrun, and so never need the sizes.

    def _widen(self, values: tuple[Any, ...]) -> None:
        for at, size in enumerate(self._sizes(values)):
            if size < self._least[at]:
                self._least[at] = size
                if size <= self._floor[at]:
                    self._floor[at] = -math.inf  # so size was not to blame after all
            if size > self._most[at]:
                self._most[at] = size
                if size >= self._ceiling[at]:
                    self._ceiling[at] = math.inf

    def overran(self, values: tuple[Any, ...]) -> None:
        """Blame the argument that lies furthest outside the sizes that finished."""
        while self._unmeasured:
            self._widen(self._unmeasured.pop())
        blamed, furthest = None, 0.0
        for at, size in enumerate(self._sizes(values)):
            least, most = self._least[at], self._most[at]
            if least <= most and abs(size) < 1e300 and max(most, -least) < 1e300:
                distance = max(size - most, least - size) / (most - least + 1)
                if distance > furthest:
                    blamed, furthest = at, distance
        if blamed is None:
            return
        self.active = True
        size = self._sizes(values)[blamed]
        if size > self._most[blamed]:
            self._ceiling[blamed] = min(self._ceiling[blamed], size)
        else:
            self._floor[blamed] = max(self._floor[blamed], size)
