"""Mutating rows of cells, as arrays and frames have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from ..shape import SearchRandom, Shape
from .base import Infer, NotPlain

Rows = list[tuple[Any, ...]]
_MOST_CELLS = 200_000


def check_size(cells: int, name: str) -> None:
    if cells > _MOST_CELLS:
        raise NotPlain(f"{name} of over {_MOST_CELLS:,} cells")


def is_missing(cell: Any) -> bool:
    return cell is None or (type(cell) is float and cell != cell)


class Cells(Shape):
    """The cells of one dtype. They may be missing only if some sample is."""

    def __init__(self, samples: list[Any], dtype: Any, infer: Infer) -> None:
        """`dtype` is its name, or for a categorical a tuple of the categories and whether they are ordered."""
        super().__init__(samples)
        self._missing = [cell for cell in samples if is_missing(cell)][:1]
        present = [cell for cell in samples if not is_missing(cell)]
        self._choices = list(dtype[0]) if type(dtype) is tuple else [] if present else self._missing
        self._shape = infer(present)
        self._limits: range | None = None
        name = str(dtype).lower()
        if name.startswith(("int", "uint")) and (bits := name.lstrip("uint")).isdigit():
            self._limits = range(1 << int(bits)) if name[0] == "u" else range(-1 << int(bits) - 1, 1 << int(bits) - 1)
        self._longest = int(name[2:]) if name[:2] in ("<u", "|s") else None

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        if self._missing and rng.roll() < 0.15:
            return self._missing[0]
        if self._choices or is_missing(value) or rng.roll() < 0.25:
            return rng.pick(self._choices or self.samples or [0])
        new = self._shape.mutate(value, rng)
        return new if self.tolerates(new) else value

    def make(self, rng: SearchRandom) -> Any:
        return self.mutate(rng.pick(self.samples or [None]), rng)

    def corners(self, value: Any) -> Iterator[Any]:
        if not is_missing(value) and not self._choices:
            yield from filter(self.tolerates, islice(self._shape.corners(value), 5))

    def tolerates(self, value: Any) -> bool:
        if is_missing(value):
            return bool(self._missing)
        if self._choices:
            return value in self._choices
        if self._limits is not None:
            return type(value) is int and value in self._limits
        return self._shape.has_type(value) and (self._longest is None or len(value) <= self._longest)

    def admits(self, value: Any) -> bool:
        return self.tolerates(value) and (is_missing(value) or bool(self._choices) or self._shape.admits(value))


def mutated(rows: Rows, columns: list[Cells], rng: SearchRandom, *, keep_length: bool = False) -> Rows:
    """The rows with one change."""
    rows, choice = list(rows), rng.roll() * (0.65 if keep_length else 1)
    at, other, column = rng.below(len(rows)), rng.below(len(rows)), rng.below(len(columns))

    def change(row: int, cell: Any) -> None:
        rows[row] = (*rows[row][:column], cell, *rows[row][column + 1 :])

    if not columns or (keep_length and not rows):
        return rows
    if choice > 0.84 or not rows:
        rows.insert(rng.below(len(rows) + 1), tuple(cells.make(rng) for cells in columns))
    elif choice < 0.4:
        change(at, columns[column].mutate(rows[at][column], rng))
    elif choice < 0.48:
        change(at, rows[other][column])
    elif choice < 0.55:
        for row in range(len(rows)):
            change(row, columns[column].mutate(rows[row][column], rng))
    elif choice < 0.62:
        rows[at], rows[other] = rows[other], rows[at]
    elif choice < 0.65:
        with suppress(TypeError):
            rows.sort(key=lambda row: row[column])
    elif choice < 0.75:
        del rows[at]
    elif choice < 0.79:
        rows = rows[min(at, other) : max(at, other) + 1]
    else:
        rows.insert(other, rows[at])
    return rows


def resized(rows: Rows, length: int, columns: list[Cells], rng: SearchRandom) -> Rows:
    return rows[:length] + [tuple(cells.make(rng) for cells in columns) for _ in range(length - len(rows))]


def corners(rows: Rows, columns: list[Cells]) -> Iterator[Rows]:
    yield from (rows[:1], [], rows[:2], rows[:1] * 3, rows[::-1], rows * 2)
    for at, cells in enumerate(columns[:4] if rows else ()):
        yield from ([(*rows[0][:at], new, *rows[0][at + 1 :]), *rows[1:]] for new in cells.corners(rows[0][at]))


def usual_lengths(lengths: list[int]) -> range:
    """Right programs differ on the spread of one row, and on the mean of none, so those need a sample."""
    return range(min(2, *lengths), max(20, 3 * max(lengths)) + 1)


def is_flat(cells: Sequence[Any]) -> bool:
    """Whether these are several numbers that are all the same. Right programs differ on how to scale such a column."""
    numbers = [cell for cell in cells if type(cell) in (int, float) and cell == cell]
    return len(cells) > 1 and len(set(numbers)) == 1
