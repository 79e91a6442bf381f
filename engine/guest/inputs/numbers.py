"""Shapes of booleans and numbers."""

from __future__ import annotations

import math
from typing import Any

from .shape import Dice, Shape

_EVIDENCE_FOR_BITS = 6  # This many samples of only 0 and 1 make the place a bit.
_ORDINARY_INT = 1000


class Booleans(Shape):
    def mutate(self, value: bool, dice: Dice) -> bool:
        return not value

    def make(self, dice: Dice) -> bool:
        return dice.roll() < 0.5


class Ints(Shape):
    def __init__(self, samples: list[int]) -> None:
        super().__init__(samples)
        self.least, self.most = min(samples), max(samples)
        self.span = max(self.most, -self.least, 4)
        ordinary = max(_ORDINARY_INT, 10 * self.span)
        self.low = -ordinary if self.least < 0 else min(self.least, 1)
        self.high = 1 if len(samples) >= _EVIDENCE_FOR_BITS and set(samples) == {0, 1} else ordinary

    def mutate(self, value: int, dice: Dice) -> int:
        choice = dice.roll()
        if choice < 0.22:
            new = value + (1 if choice < 0.11 else -1)
        elif choice < 0.42:
            new = value + dice.below(21) - 10
        elif choice < 0.66:
            return self.make(dice)
        elif choice < 0.72:
            new = value * 2 if choice < 0.69 else value // 2
        elif choice < 0.80:
            new = dice.pick(dice.constants[int] or self.samples) + dice.pick((0, 0, 1, -1))
        elif choice < 0.86:
            new = dice.pick((0, 1, 2, -1))
        elif choice < 0.91:
            new = -value
        elif choice < 0.95:
            new = value + (dice.below(19) - 9) * 10 ** dice.below(min(value.bit_length() * 3 // 10 + 1, 30))
        else:
            new = self._notable(dice)
        return new if dice.wide or self.low <= new <= self.high else self.make(dice)

    def _notable(self, dice: Dice) -> int:
        """A power, or the int beside one: where number puzzles change their answer."""
        base, bits = dice.pick((2, 2, 3, 10, 2 + dice.below(12))), min(self.span.bit_length(), 64) + 2
        power: int = base ** dice.below(bits // (base.bit_length() - 1) + 1)
        return power + dice.pick((0, 0, 1, -1))

    def make(self, dice: Dice) -> int:
        if dice.roll() < 0.15 and self.low <= (sample := dice.pick(self.samples)) <= self.high:
            return int(sample)
        # The scale is that of one sample, so a single huge seed does not make every value huge.
        reach = (abs(dice.pick(self.samples)) + 4) * 2 << dice.below(dice.heat + 1)
        low = -reach if self.low < 0 or (dice.wide and dice.roll() < 0.3) else 0
        if not dice.wide:
            low, reach = max(low, self.low), min(reach, self.high)
            low, reach = (low, reach) if low <= reach else (self.low, min(self.high, self.low + 2 * self.span))
        return int(low + dice.below(reach - low + 1))

    def admits(self, value: int) -> bool:
        return self.low <= value <= self.high


class Floats(Shape):
    def __init__(self, samples: list[float]) -> None:
        super().__init__([sample for sample in samples if math.isfinite(sample)] or [1.0])
        least = min(self.samples)
        self.high = 100 * max(10.0, *map(abs, self.samples))
        self.low = -self.high if least < 0 else 0.0 if least == 0 else math.ulp(0)

    def mutate(self, value: float, dice: Dice) -> float:
        choice = dice.roll()
        if choice < 0.3 or not abs(value) < 1e100:
            return self.make(dice)
        if choice < 0.5:
            new = value + dice.pick((1, -1, 0.5, -0.5, 0.1, -0.1, 0.25, -0.01))
        elif choice < 0.7:
            new = round(value * 2 * dice.roll(), 1 + dice.below(3))
        elif choice < 0.78:
            new = float(round(value))
        elif choice < 0.88:
            new = float(dice.pick(dice.constants[float] or dice.constants[int] or self.samples))
        else:
            new = -value if choice < 0.94 else dice.pick((0.0, 1.0, 0.5, -1.0))
        new = round(new, 6) + 0.0
        return new if dice.wide or self.low <= new <= self.high else self.make(dice)

    def make(self, dice: Dice) -> float:
        sample: float = dice.pick(self.samples)
        new = min(abs(sample) or 1.0, 1e100) * 2 * dice.roll() * (1 << dice.below(dice.heat + 1))
        new = round(new, dice.below(3) + (2 if new < 1 else 0))
        if (self.low < 0 or dice.wide) and dice.roll() < 0.35:
            new = -new + 0.0
        return new if dice.wide or self.low <= new <= self.high else sample

    def admits(self, value: float) -> bool:
        return self.low <= value <= self.high


class Complexes(Shape):
    def __init__(self, samples: list[complex]) -> None:
        super().__init__(samples)
        self._part = Floats([part for sample in samples for part in (sample.real, sample.imag)])

    def mutate(self, value: Any, dice: Dice) -> complex:
        if dice.roll() < 0.5:
            return complex(self._part.mutate(value.real, dice), value.imag)
        return complex(value.real, self._part.mutate(value.imag, dice))
