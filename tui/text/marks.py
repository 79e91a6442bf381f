"""What a corpus says about each line of its reference, and a grade about each line of its program."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from fuzzeval.engine.model.grade import LINT, UNSAFE, Diagnostic
from fuzzeval.engine.model.suite import Arc, Structure


class Cover(Enum):
    """The kinds of mark that a source line can have."""

    COVERED = "covered"
    NEW = "new"
    PARTIAL = "partial"  # the line ran, and a branch from it was not taken
    MISSING = "missing"
    RAN = "ran"  # on the selected input
    HOT = "hot"
    NEXT = "next"  # about to run, at the step shown
    VARIES = "varies"
    SURVIVED = "survived"  # a mutant of this line survived
    FAULT = "fault"  # a compiler, an audit or a failed run points at the line
    LINT = "lint"


@dataclass(frozen=True, slots=True)
class Mark:
    """What is shown beside one source line."""

    cover: Cover
    taken: tuple[int, ...] = ()  # where the branches go that the chosen entry was first to take; negative is an exit
    untaken: tuple[int, ...] = ()
    note: str = ""  # about whatever is selected, which is on this line


def without_repeats(findings: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Those of one line that differ only in their numbers become one. Lints come last."""
    alike: defaultdict[Diagnostic, list[Diagnostic]] = defaultdict(list)
    for finding in sorted(dict.fromkeys(findings), key=lambda finding: finding.kind == LINT):
        alike[replace(finding, message=re.sub(r"\d[\d,]*", "", finding.message))].append(finding)
    return [
        replace(first, message=f"{first.message} (and {len(rest)} like it)") if rest else first
        for first, *rest in alike.values()
    ]


def finding_marks(findings: Sequence[Diagnostic]) -> tuple[dict[int, Mark], int]:
    """A mark for each line that has findings, and the line of the gravest."""
    by_line: defaultdict[int, list[Diagnostic]] = defaultdict(list)
    for finding in without_repeats(findings):
        by_line[finding.line].append(finding)
    by_line.pop(0, None)
    marks = {
        line: Mark(
            Cover.LINT if own[0].kind == LINT else Cover.FAULT, note="; ".join(dict.fromkeys(map(finding_text, own)))
        )
        for line, own in by_line.items()
    }
    return marks, next(iter(marks), 0)


def finding_text(finding: Diagnostic) -> str:
    return f"{finding.kind}: {finding.message}" if finding.kind in UNSAFE else finding.message


def first_step(structure: Structure) -> int:
    """The first line that a call can run, which is past the imports and the docstring."""
    return min((end for _, end in structure.arcs if end > 0), default=0)


def mark_lines(structure: Structure, finds: Sequence[Sequence[Arc]], chosen: int | None = None) -> dict[int, Mark]:
    """Mark every statement, given the arcs that each corpus entry found and the position of one entry."""
    fresh = set() if chosen is None else set(finds[chosen])
    taken = set(structure.on_import).union(*finds)
    ran = {line for arc in taken for line in arc}
    # A new arc back to the head of a loop does not make that line new.
    arrived = {end for _, end in fresh} - {line for arcs in finds[: chosen or 0] for arc in arcs for line in arc}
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
