"""The kinds of large input. Each is the worst case of some common mistake."""

from __future__ import annotations

from enum import Enum, auto
from math import inf
from typing import NamedTuple


class Pattern(Enum):
    """How the items of a list or the letters of a string follow each other."""

    RANDOM = auto()
    SAME = auto()
    RISING = auto()
    FEW = auto()  # random, among two or three values
    FALLING = auto()


class Style(NamedTuple):
    """One kind of large input."""

    pattern: Pattern
    level: float  # where a number that limits nothing else lies in its range, from 0 to 1
    is_balanced: bool = True  # Lengths that share a limit are alike. Otherwise the first takes all that it can.
    has_short_rows: bool = False  # Words or rows whose total length is limited are as many as they can be.
    longest: float = inf  # of any length that the rules let be so short


STYLES = (
    Style(Pattern.RANDOM, 0.47),
    Style(Pattern.SAME, 1.0, has_short_rows=True),
    Style(Pattern.RISING, 0.0, is_balanced=False),
    Style(Pattern.FEW, 0.97),
    Style(Pattern.FALLING, 0.31),
)
