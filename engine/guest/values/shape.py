"""What all shapes share. A shape describes the values at one place in a task's inputs, and makes more."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

_Item = TypeVar("_Item")
Fact = tuple[str, str, str]  # a place in the input, what holds there, and where that was learnt

SEEDS, HINTS, PROMPT, REFERENCE, CONTRACT, DECISION = (
    "seeds",
    "type hints",
    "prompt",
    "reference",
    "contract",
    "decision",
)
IN_DOUBT = "in doubt"  # in place of an origin, for a statement's sentence that no rule stands for
GIVES = "  →  "  # between a statement's sentence and what follows from it


class SearchRandom:
    """The random generator of one search, with the values that it has learnt and how far it may go."""

    def __init__(self, seed: str, constants: Iterable[Any] = ()) -> None:
        self.roll = random.Random(seed).random
        self.wide = False  # whether this mutation may leave the core of the domain
        self.heat = 0  # rises while no new input turns up, and lets values grow
        self.constants: dict[type, list[Any]] = {int: [], float: [], str: [], bytes: []}
        for constant in constants:
            self.learn(constant)

    def below(self, bound: int) -> int:
        return int(self.roll() * bound) if bound < 1 << 53 else bound * int(self.roll() * (1 << 53)) >> 53

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[int(self.roll() * len(items))]

    def learn(self, constant: Any) -> None:
        """Remember a value that the reference holds or compares with."""
        known = self.constants.get(type(constant))
        if known is None or len(known) >= 64 or constant in known:
            return
        if 0 < len(constant) <= 64 if isinstance(constant, str | bytes) else abs(constant) < 1e30:
            known.append(constant)


class Span:
    """A range of values or lengths.

    Those in the core are known to be allowed, and those past the limits are forbidden.
    """

    def __init__(self, low: float, high: float) -> None:
        self.low: Any = low
        self.high: Any = high
        self.floor, self.ceiling = -math.inf, math.inf
        self.origin = SEEDS

    def state(self, origin: str, low: float = -math.inf, high: float = math.inf, *, firm: bool = True) -> None:
        """Apply a stated range. The core widens to its ends, unless they are far beyond the ordinary size."""
        ordinary = max(abs(self.low), abs(self.high))
        self.origin = origin
        if firm:
            self.floor, self.ceiling = max(self.floor, low), min(self.ceiling, high)
        if low > -math.inf:
            self.low = max(low, -ordinary) if high >= -ordinary else max(low, high - ordinary)
        if high < math.inf:
            self.high = min(high, max(ordinary, self.low + ordinary))
        if self.low > self.high:
            self.low, self.high = (low, low + ordinary) if high == math.inf else (high - ordinary, high)

    def narrow(self, low: float, high: float) -> None:
        """Apply a limit that forbids values beyond it, without showing that those within it are allowed."""
        before = (self.low, self.high)
        self.state(DECISION, low, high)
        if max(before[0], low) <= min(before[1], high):
            self.low, self.high = max(before[0], low), min(before[1], high)

    def __str__(self) -> str:
        ends = (
            f"{end:,}" if type(end) is int and 10**6 <= abs(end) < 10**20 else f"{end:g}"
            for end in (self.low, self.high)
        )
        return " to ".join(dict.fromkeys(ends))


class Shape:
    """The values at one place in an input, and how to mutate them.

    This base class serves constants such as None. Mutations never change a value in place.
    """

    names_its_type = False  # whether its facts describe a value of a registered type, and not only the data for it
    is_whole_input = False  # Its mutations already change several parts at once, and no splice of two keeps its layout.

    def __init__(self, samples: list[Any]) -> None:
        self.samples = samples

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        return value

    def make(self, rng: SearchRandom) -> Any:
        return self.mutate(rng.pick(self.samples), rng)

    def corners(self, value: Any) -> Iterator[Any]:
        """Empty, boundary and adversarial values like this one."""
        return iter(())

    def giants(self, value: Any) -> Iterator[Any]:
        """Values far larger than usual, for overflow, lost precision and slow programs."""
        return iter(())

    def sizes(self, value: Any) -> list[float]:
        """If a value has several parts that each make it costly to run, how large each is."""
        return []

    def stretch(self, value: Any, rng: SearchRandom) -> tuple[int, int, Callable[[int], Any]] | None:
        """Two far-apart numbers that one place in the value could hold, and how to put a number there."""
        return None

    def has_type(self, value: Any) -> bool:
        return any(type(value) is type(sample) for sample in self.samples)

    def admits(self, value: Any) -> bool:
        """Whether the value is confidently allowed and of ordinary size."""
        return True

    def tolerates(self, value: Any) -> bool:
        """Whether the value breaks nothing that is stated outright."""
        return True

    def ordinary(self, value: Any) -> bool:
        """Whether the value is of ordinary size, allowed or not."""
        return True

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, type(self.samples[0]).__name__.replace("NoneType", "None"), SEEDS
