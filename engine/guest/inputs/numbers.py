"""Shapes of booleans and numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from ..values.shape import Fact, SearchRandom, Shape, Span

_EVIDENCE_FOR_BITS = 6  # This many samples of only 0 and 1 make the place a bit.
_ORDINARY_ARGUMENT, _ORDINARY_ITEM = 24, 100  # A plain recursion still copes with an argument of 24.
_SMALLEST_FLOAT, _VAST = 1e-6, 1e12


class Booleans(Shape):
    """The shape of booleans."""

    def mutate(self, value: bool, rng: SearchRandom) -> bool:
        return not value

    def make(self, rng: SearchRandom) -> bool:
        return rng.roll() < 0.5


class Numbers(Shape):
    """What the shapes of ints and floats share: a range of values."""

    span: Span
    _largest: float  # the largest value that is of ordinary size

    @property
    def usual_size(self) -> float:
        return self._largest

    def admits(self, value: float) -> bool:
        span = self.span
        return span.low <= value <= span.high  # type: ignore[no-any-return]

    def tolerates(self, value: float) -> bool:
        return self.span.floor <= value <= self.span.ceiling

    def ordinary(self, value: float) -> bool:
        return bool(abs(value) <= max(self._largest, self.span.high))

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, f"{type(self.samples[0]).__name__}, {self.span}", self.span.origin


class Ints(Numbers):
    """The shape of ints."""

    def __init__(self, samples: list[int], *, nested: bool = False) -> None:
        super().__init__(samples)
        least, most = min(samples), max(samples)
        self._reach = max(most, -least, 4)
        self._largest = min(max(_ORDINARY_ITEM if nested else _ORDINARY_ARGUMENT, 2 * self._reach), 10**300)
        bits = len(samples) >= _EVIDENCE_FOR_BITS and set(samples) == {0, 1}
        self.span = Span(-self._largest if least < 0 else min(least, 1), 1 if bits else self._largest)

    def mutate(self, value: int, rng: SearchRandom) -> int:
        choice = rng.roll()
        if choice < 0.22:
            new = value + (1 if choice < 0.11 else -1)
        elif choice < 0.42:
            new = value + int(rng.roll() * 21) - 10
        elif choice < 0.66:
            return self.make(rng)
        elif choice < 0.72:
            new = value * 2 if choice < 0.69 else value // 2
        elif choice < 0.80:
            new = rng.pick(rng.constants[int] or self.samples) + rng.pick((0, 0, 1, -1))
        elif choice < 0.86:
            new = rng.pick((0, 1, 2, -1))
        elif choice < 0.91:
            new = -value
        elif choice < 0.95:
            new = value + (rng.below(19) - 9) * 10 ** rng.below(min(value.bit_length() * 3 // 10 + 1, 30))
        else:
            new = self._notable(rng)
        return new if rng.wide or self.span.low <= new <= self.span.high else self.make(rng)

    def _notable(self, rng: SearchRandom) -> int:
        """A power, or an int next to one, since number puzzles often change their answer there."""
        base, bits = rng.pick((2, 2, 3, 10, 2 + rng.below(12))), min(self._reach.bit_length(), 64) + 4
        power: int = base ** rng.below(bits // (base.bit_length() - 1) + 1)
        return power + rng.pick((0, 0, 1, -1))

    def make(self, rng: SearchRandom) -> int:
        # Most tries come here, so it does without `min`, `max` and `pick`, whose calls would triple its time.
        span, samples, roll, heat = self.span, self.samples, rng.roll, rng.heat
        sample = samples[int(roll() * len(samples))]
        if roll() < 0.15 and span.low <= sample <= span.high:
            return int(sample)
        # The scale is that of one sample, so a single huge seed does not make every value huge.
        # Half of the draws use the whole current range, so that the range is widened only once it is exhausted.
        doublings = int(roll() * 2 * (heat + 1))
        reach = (abs(sample) + 4) * 2 << (doublings if doublings < heat else heat)
        low = -reach if span.low < 0 or (rng.wide and roll() < 0.3) else 0
        least, most = (span.floor, span.ceiling) if rng.wide else (span.low, span.high)
        low, reach = least if least > low else low, most if most < reach else reach
        if low > reach:
            low, reach = span.low, min(span.high, span.low + 2 * self._reach)
        return int(low) + rng.below(int(reach - low) + 1)

    def corners(self, value: int) -> Iterator[int]:
        yield from (0, 1, 2, 3, -1, -2, -value, value - 1, value + 1, 10, 100)
        yield from (int(end) for end in (self.span.floor, self.span.ceiling) if abs(end) < 1e6)

    def giants(self, value: int) -> Iterator[int]:
        yield from (256, 900, 9973, 65536, 10**6, 2**31 - 1)


class Floats(Numbers):
    """The shape of floats."""

    def __init__(self, samples: list[float]) -> None:
        super().__init__([sample for sample in samples if math.isfinite(sample)] or [1.0])
        least = min(self.samples)
        self._largest = min(10 * max(10.0, *map(abs, self.samples)), 1e300)
        self.span = Span(-self._largest if least < 0 else min(least, _SMALLEST_FLOAT), self._largest)

    def mutate(self, value: float, rng: SearchRandom) -> float:
        choice = rng.roll()
        if choice < 0.3 or not abs(value) < 1e100:
            return self.make(rng)
        if choice < 0.45:
            new = value + rng.pick((1, -1, 0.5, -0.5, 0.1, -0.1, 0.25, -0.01))
        elif choice < 0.62:
            new = round(value * 2 * rng.roll(), 1 + rng.below(3))
        elif choice < 0.78:
            new = round(value * 2) / 2  # Halves add up exactly, so they can make a true tie.
        elif choice < 0.88:
            new = float(rng.pick(rng.constants[float] or rng.constants[int] or self.samples))
        else:
            new = -value if choice < 0.94 else rng.pick((0.0, 1.0, 0.5, -1.0))
        new = round(new, 6) + 0.0
        return new if rng.wide or self.admits(new) else self.make(rng)

    def make(self, rng: SearchRandom) -> float:
        sample: float = rng.pick(self.samples)
        if abs(sample) > _VAST and rng.roll() < 0.5:  # Code for such numbers often goes by their order of magnitude.
            between = float(f"{math.copysign(abs(sample) ** rng.roll(), sample):.1e}")
            if self.admits(between):
                return between
        new = min(abs(sample) or 1.0, 1e100) * 2 * rng.roll() * (1 << rng.below(rng.heat + 1))
        new = round(new * 4) / 4 if rng.roll() < 0.3 else round(new, rng.below(3) + (2 if new < 1 else 0))
        if (self.span.low < 0 or rng.wide) and rng.roll() < 0.35:
            new = -new + 0.0
        return new if rng.wide or self.admits(new) else sample

    def corners(self, value: float) -> Iterator[float]:
        yield from (0.0, 1.0, -1.0, 0.5, -value + 0.0, 0.001)

    def giants(self, value: float) -> Iterator[float]:
        yield 1e6


class Complexes(Shape):
    """The shape of complex numbers."""

    def __init__(self, samples: list[complex]) -> None:
        super().__init__(samples)
        self._part = Floats([part for sample in samples for part in (sample.real, sample.imag)])

    def mutate(self, value: Any, rng: SearchRandom) -> complex:
        if rng.roll() < 0.5:
            return complex(self._part.mutate(value.real, rng), value.imag)
        return complex(value.real, self._part.mutate(value.imag, rng))
