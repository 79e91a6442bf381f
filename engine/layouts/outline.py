"""An outline is a guess at a layout, in the form that the search builds. Its fields have numbers, and no names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from fuzzeval.engine.guest.inputs.stdin.layout import Index, is_int

Cell = tuple[int, Index]  # a field, and one of its instances
Cells = dict[Cell, Any]
Lines = list[list[str]]


class Term(NamedTuple):
    """A size in an outline: a multiple of an earlier field, plus a constant."""

    field: int | None
    depth: int = 0  # the length of that field's indexes
    times: int = 1
    plus: int = 0

    def at(self, cells: Mapping[Cell, Any], index: Index) -> int:
        return self.plus if self.field is None else int(cells[self.field, index[: self.depth]]) * self.times + self.plus


class Line(NamedTuple):
    """One line of an outline: some single values, then perhaps a row of values, which is the next field."""

    first: int
    scalars: int
    row: Term | None = None


class RepeatedLines(NamedTuple):
    """A group of lines that is repeated `size` times."""

    size: Term
    body: Outline


Outline = tuple[Line | RepeatedLines, ...]


def lines_of(text: str) -> Lines:
    return [line.split() for line in text.rstrip().split("\n")]


def read(outline: Outline, lines: Lines, at: int, cells: Cells, index: Index = ()) -> int | None:
    """Put the tokens from line `at` on into the cells. Returns the next line's number, or None if they do not fit."""
    for node in outline:
        if isinstance(node, RepeatedLines):
            count = _size(node.size, cells, index)
            if not 0 <= count <= max(len(lines) - at, 0):
                return None
            for turn in range(count):
                after = read(node.body, lines, at, cells, (*index, turn))
                if after is None:
                    return None
                at = after
            continue
        tokens = lines[at] if at < len(lines) else []  # An empty row at the very end leaves no trace.
        for offset, token in enumerate(tokens[: node.scalars]):
            cells[node.first + offset, index] = token
        count = _size(node.row, cells, index) if node.row and len(tokens) >= node.scalars else 0
        if count < 0 or len(tokens) != node.scalars + count:
            return None
        for turn, token in enumerate(tokens[node.scalars :]):
            cells[node.first + node.scalars, (*index, turn)] = token
        at += 1
    return at


def _size(term: Term, cells: Cells, index: Index) -> int:
    return term.at(cells, index) if term.field is None or is_int(cells[term.field, index[: term.depth]]) else -1


def parse(outline: Outline, lines: Lines) -> Cells | None:
    """The tokens of a whole input, in reading order."""
    cells: Cells = {}
    end = read(outline, lines, 0, cells)
    return cells if end is not None and end >= len(lines) else None


def has_cases(outline: Outline) -> bool:
    """Whether the input is a count and then just that many blocks."""
    return (
        len(outline) == 2
        and outline[0] == Line(0, 1)
        and isinstance(outline[1], RepeatedLines)
        and outline[1].size == Term(0)
    )
