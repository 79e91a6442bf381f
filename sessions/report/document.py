"""The parts of a report. Every string in them is plain text, which the renderers alone escape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_FOLDS_IN_SIGHT = 10


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str
    aside: bool = False  # a caption or a caveat


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    figures: int = 0  # how many of the last columns hold numbers


class Code(NamedTuple):
    text: str


class Figure(NamedTuple):
    svg: bytes
    caption: str


@dataclass(frozen=True, slots=True)
class Fold:
    """Shown by its summary until it is opened."""

    summary: str
    parts: Sequence[Part]


Part = Heading | Paragraph | Table | Code | Figure | Fold


def shortened(folds: Sequence[Fold]) -> list[Fold]:
    rest = folds[_FOLDS_IN_SIGHT:]
    return [*folds[:_FOLDS_IN_SIGHT], *[Fold(f"… and {len(rest):,} more", rest)] * bool(rest)]
