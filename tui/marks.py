"""What a corpus says about each line of its reference."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from fuzzeval.engine.fuzz.model import Arc, Structure


class Cover(Enum):
    COVERED = "covered"
    NEW = "new"
    PARTIAL = "partial"  # the line ran, and a branch from it was not taken
    MISSING = "missing"
    HOT = "hot"


@dataclass(frozen=True, slots=True)
class Mark:
    cover: Cover
    taken: tuple[int, ...] = ()  # where the branches go that the chosen entry was first to take; negative is an exit
    untaken: tuple[int, ...] = ()


def mark_lines(structure: Structure, reached: Iterable[Arc], new: Iterable[Arc] = ()) -> dict[int, Mark]:
    """Mark every statement, given the arcs reached so far and those of them that one entry found."""
    fresh = set(new)
    taken = {*reached, *structure.on_import}
    ran = {line for arc in taken for line in arc}
    arrived = {end for _, end in fresh}
    exits: defaultdict[int, list[int]] = defaultdict(list)
    for start, end in structure.arcs:
        exits[start].append(end)

    marks = {}
    for line in structure.statements:
        if line not in ran:
            marks[line] = Mark(Cover.MISSING)
            continue
        branches = exits[line] if len(exits[line]) > 1 else []
        first = tuple(end for end in branches if (line, end) in fresh)
        untaken = tuple(end for end in branches if (line, end) not in taken)
        cover = Cover.NEW if first or line in arrived else Cover.PARTIAL if untaken else Cover.COVERED
        marks[line] = Mark(cover, first, untaken)
    return marks
