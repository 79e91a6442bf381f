"""Guesses about the cells of a grid that a sentence names in words of its own, as in "Square (1, 1) is dry"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..fields import Field, Fields
from .guess import Guess

_CELL = r"\((\w+), ?(\w+)\)"
_KIND = r"(?:is|are) (?:(?:both|all|not|an?) )*[a-z]+(?: (?:cell|square)s?)?"
_LEAD = r"(?i)(?:it is guaranteed that )?(?:(?:the|all|every|each) )*"
_names_cells = re.compile(
    rf"{_LEAD}(?:(?:cell|square)s? )?{_CELL}(?: and (?:the )?(?:cell |square )?{_CELL})? {_KIND}"
).fullmatch
_names_the_border = re.compile(
    rf"{_LEAD}(?:(?:cell|square) \(i, ?j\) {_KIND} if i ?= ?1, i ?= ?\w, j ?= ?1,? or j ?= ?\w"
    rf"|(?:cell|square)s? (?:on|along) the (?:outer )?(?:border|boundary|perimeter|edge)(?: of the \w+)? {_KIND}"
    rf"|(?:border|boundary|outer|outermost) (?:cell|square)s? {_KIND})"
).fullmatch


def cell_guesses(grid: Field, fields: Fields, sentence: str) -> Iterator[Guess]:
    """Those cells have the one character that they have in every example."""
    name, words = grid.name, re.escape(sentence.lower())
    if _names_the_border(sentence):
        rows, columns = f"for _j in range(len({name}))", f"for _j in range(len({name}[0]))"
        sides = [(f"[{end}][_j]", columns) for end in (0, -1)] + [(f"[_j][{end}]", rows) for end in (0, -1)]
        corner = grid.samples[0][0]
        if all(one and not _border_of(one).strip(corner) for one in grid.wholes):
            yield from (Guess((f"all({name}{cell} == {corner!r} {loop})",), words) for cell, loop in sides)
    elif found := _names_cells(sentence):
        indexes = [one for one in found.groups() if one]
        if all(one.isdigit() or one in fields for one in indexes):
            cells = [f"{name}[{y} - 1][{x} - 1]" for y, x in zip(indexes[::2], indexes[1::2], strict=True)]
            letters = sorted(set("".join(grid.samples)))
            yield Guess(tuple(" and ".join(f"{cell} == {letter!r}" for cell in cells) for letter in letters), words)


def _border_of(rows: list[str]) -> str:
    return rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)
