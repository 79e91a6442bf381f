"""Choosing the new values of one input. Most faults show on small values, or on values that mean something."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...values.shape import SearchRandom
from .fields import Field
from .words import drawn_word

# How far from zero the numbers of an input go. None stands for as far as the rules allow.
_SPREADS = (2, 3, 5, 5, 8, 12, 12, 20, 35, 60, 100, 400, None, None, None, None)
_SIZES = (2, 3, 3, 4, 4, 5, 6, 6, 8, 8, 10, 12, 16, 30, 100)
_LEAST = (
    (0, 0, 1),
    (0, 0, 0, 1, -1),
    (0, 1),
)  # In some inputs nearly all numbers are this far from zero or their floor.
_MANY_CHOICES = 50
_NARROW = 3000  # A range this short is also drawn from evenly.
_FAR = 10**18  # stands in for a limit that only a later value sets


class Clues(NamedTuple):
    """Values that a task's statement and examples hold."""

    numbers: Sequence[int] = ()
    words: Sequence[str] = ()


def _finite(low: int, high: int) -> tuple[int, int]:
    return min(high, 0) - _FAR if low == -math.inf else low, max(low, 0) + _FAR if high == math.inf else high


class Draws:
    """Chooses values at random, in a manner that is itself chosen once for an input."""

    most_values = 330  # in one input

    def __init__(self, rng: SearchRandom, clues: Clues) -> None:
        self.rng, self._clues = rng, clues
        self._spread, self._size = rng.pick(_SPREADS), rng.pick(_SIZES) + rng.heat
        self._favourite, self._leaning = rng.roll(), rng.pick((0, 0, 0.4, 0.8))
        self._least = rng.pick(_LEAST) if rng.roll() < 0.08 else ()
        self._columns: dict[str, tuple[int, int] | None] = {}
        self._letters: dict[str, str] = {}
        self.numbers: list[int] = []  # of the input so far
        self.words: list[str] = []

    def size(self, field: Field, low: int, high: int, *, of_records: bool = False) -> int:
        """A count, or a word's length."""
        rng, most = self.rng, self._size
        if of_records:
            most = rng.pick((1, 2, 3, 5))
        elif field.depth or field.place.records:
            most = min(most, 12)
        elif field.is_word and rng.roll() < 0.3:
            most *= 2
        if high <= most and rng.roll() < 0.3:
            return high
        if low + 1 >= most:
            return min(low + rng.below(most), high)
        top = min(most, high)
        return low + max(rng.below(top - low + 1), rng.below(top - low + 1))

    def position(self, count: int) -> int:
        """Among the forms of a record, or the values that a field may have. Some inputs have mostly one of them."""
        rng = self.rng
        if count > _MANY_CHOICES and rng.roll() < 0.2:
            return rng.pick((0, count - 1, rng.below(count // 10)))
        return int(self._favourite * count) if rng.roll() < self._leaning else rng.below(count)

    def number(self, field: Field, low: int, high: int, count: int) -> int:
        """`count` is the length of its list, or 0 if it is in none."""
        rng = self.rng
        if type(low) is float or type(high) is float:
            low, high = _finite(low, high)
        if self._least and not field.keys and rng.roll() < 0.9:
            return min(max(max(low, 0) + rng.pick(self._least) * field.scale, low), high)
        if not count:
            return self._single(field, low, high)
        if field.name not in self._columns:
            self._columns[field.name] = self._cluster(field, low, high, count)
        if (cluster := self._columns[field.name]) is None or rng.roll() < 0.04:
            return self._single(field, low, high)
        return self._near(*cluster, low, high)

    def _cluster(self, field: Field, low: int, high: int, count: int) -> tuple[int, int] | None:
        """A list's values mostly lie near one number, so that they tie and differ by little."""
        rng = self.rng
        spread = self._spread if rng.roll() < 0.8 else rng.pick(_SPREADS)
        room = 2 * count if field.keys else 0
        if spread is not None:
            return 0, spread * field.scale + room
        choice = rng.roll()
        if choice < 0.55:
            return (high if choice < 0.35 else self._special(low, high)), rng.pick((0, 1, 3, 10)) + room
        return (0, high - low) if choice < 0.75 else None

    def _near(self, centre: int, spread: int, low: int, high: int) -> int:
        centre = min(max(centre, low), high)
        low, high = max(low, centre - spread), min(high, centre + spread)
        return low + self.rng.below(high - low + 1)

    def _single(self, field: Field, low: int, high: int) -> int:
        rng = self.rng
        spread, choice = self._spread if rng.roll() < 0.75 else rng.pick(_SPREADS), rng.roll()
        if high - low <= _NARROW and choice < (0.5 if spread is None or low > 100 else 0.1):
            return low + rng.below(high - low + 1)
        if spread is None:
            return self._special(low, high)
        if choice > 0.75 and low <= (value := self.related(rng.roll() < 0.5)) <= min(high, 100 * spread):
            return value
        return self._near(0, spread * field.scale << rng.heat // 2, low, high)

    def related(self, is_to_input: bool) -> int:
        """A number at or next to one that the input's own numbers give, or one of the statement or the reference."""
        rng, step = self.rng, self.rng.pick((0, 0, 0, 1, -1))
        if not (is_to_input and self.numbers):
            known = rng.constants[int] if rng.roll() < 0.6 else self._clues.numbers
            return step + (rng.pick(known) * rng.pick((1, 1, 1, 1, 2, 1 + rng.below(12))) if known else 0)
        a, b, times = rng.pick(self.numbers), rng.pick(self.numbers), 2 + rng.below(rng.pick((3, 10, 1000)))
        power = a ** min(times, 64 // max(abs(a).bit_length(), 1))
        options = (a, a, a, a + b, abs(a - b), a * b, a * times, a * times, a // times, a // 2, power, math.lcm(a, b))
        return step + rng.pick((*options, sum(self.numbers), 2 * a, 2 * a * b, -a, math.isqrt(abs(a))))

    def _special(self, low: int, high: int) -> int:
        rng = self.rng
        for _ in range(3):
            choice, step = rng.roll(), rng.pick((0, 0, 1, -1))
            if choice < 0.22:
                return max(high - rng.pick((0, 0, 0, 1, 2, rng.below(20))), low)
            if choice < 0.3:
                return min(low + rng.pick((0, 0, 1)), high)
            value = self.related(choice < 0.45) if choice < 0.55 else self._notable(max(high, -low)) + step
            value = -value if low < 0 and (high <= 0 or rng.roll() < 0.5) else value
            if low <= value <= high:
                return value
        return low + rng.below(high - low + 1)

    def _notable(self, most: int) -> int:
        """A number of any width up to that one's, which is often round, a power, or made of few digits."""
        rng, widest = self.rng, max(most.bit_length(), 1)
        bits = widest - rng.below(rng.pick((3, widest, widest)))
        value, choice = rng.below(1 << max(bits, 1)) + rng.below(1 << max(bits - 50, 0)), rng.roll()
        digits = str(value)
        if choice < 0.4:
            return value
        if choice < 0.52:
            return 1 << value.bit_length() >> 1
        if choice < 0.66:
            kept = rng.pick(("1", "1", digits[:1], digits[: 1 + rng.below(len(digits))]))
            return int(kept.ljust(len(digits), "0"))
        if choice < 0.8:
            root = math.isqrt(value)
            return rng.pick(
                (root * root, root * root, root * (root + 1), root * (root + 1) // 2, round(value ** (1 / 3)) ** 3)
            )
        known = [str(one) for one in (*rng.constants[int], *self._clues.numbers) if 0 <= one <= 9] or ["9"]
        few = [rng.pick(known if rng.roll() < 0.7 else "0199") for _ in range(1 + rng.below(3))]
        return int("".join(rng.pick(few) for _ in digits))

    def word(self, field: Field, length: int) -> str:
        if field.alphabet not in self._letters:
            self._letters[field.alphabet] = self._some_letters(field)
        return drawn_word(field, length, self._letters[field.alphabet], self.words, self._clues.words, self.rng)

    def _some_letters(self, field: Field) -> str:
        """Words of few letters have repeats. A letter that is here more often is drawn more often."""
        rng, alphabet, choice = self.rng, field.alphabet, self.rng.roll()
        if choice < (0.5 if len(alphabet) <= 5 else 0.2):
            return alphabet + rng.pick(alphabet) * rng.pick((0, 0, len(alphabet), 4 * len(alphabet)))
        named = [char for text in (*rng.constants[str], *self._clues.words) for char in text[:8] if char in alphabet]
        marks = [char for char in alphabet if not char.isalnum()]
        pools = [
            alphabet,
            alphabet[:3],
            alphabet[0] + alphabet[-1],
            rng.pick(field.samples or [alphabet]),
            named,
            marks,
        ]
        chosen = "".join(rng.pick(rng.pick(pools) or alphabet) for _ in range(rng.pick((2, 2, 3, 3, 4, 6))))
        return "".join(char for char in chosen if char in alphabet) or alphabet


class Extremes(Draws):
    """Every size and every number as near to a given one as the rules allow."""

    def __init__(self, rng: SearchRandom, size: int, numbers: Sequence[float], step: int = 0) -> None:
        """The fields take the `numbers` in turn, and each item of a list is `step` more than the one before."""
        super().__init__(rng, Clues())
        self._size, self._aims, self._step = size, numbers, step
        self._turns: dict[str, int] = {}
        self._items = 0

    def size(self, field: Field, low: int, high: int, *, of_records: bool = False) -> int:
        return min(max(1 if of_records else self._size, low), high)

    def number(self, field: Field, low: int, high: int, count: int) -> int:
        aim = self._aims[self._turns.setdefault(field.name, len(self._turns)) % len(self._aims)]
        self._items += bool(count)
        low, high = _finite(low, high)
        number = low if aim <= low else high if aim >= high else int(aim)
        return min(max(number + self._step * self._items * bool(count), low), high)

    def word(self, field: Field, length: int) -> str:
        if self._step or field.keys:
            return super().word(field, length)
        return field.alphabet[-(self._aims[0] > 0)] * length
