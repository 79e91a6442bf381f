"""The search for the simplest outline that parses the examples."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fuzzeval.engine.guest.inputs.stdin.layout import is_int
from fuzzeval.engine.layouts.outline import (
    Cells,
    Line,
    Lines,
    Outline,
    RepeatedLines,
    Term,
    has_cases,
    lines_of,
    parse,
    read,
)

_SEARCHED = 6
_STEPS_PER_SEARCH = 250_000
_MOST_COST, _MOST_SCALARS, _MOST_FIELDS, _DEEPEST = 14, 10, 40, 3
_RIVALS, _RIVAL_MARGIN = 12, 1  # how many are given, and how much more than the cheapest they may cost
_FORMS = ((1, 0, 0.0), (1, -1, 0.15), (2, 0, 0.2), (1, 1, 0.25), (3, 0, 0.4), (2, -1, 0.4), (1, -2, 0.4))
_BLOCK_COST, _MIXED_COST, _NO_CASES_COST = 0.3, 2.0, 2.5  # where a plain line costs 1
_LEAST_FIXED_BLOCK = 4


class Hints(NamedTuple):
    """What the statement suggests of its input."""

    has_lists: bool
    has_cases: bool
    widths: set[int]  # how many numbers some line is said to have


class _OutOfSteps(Exception):
    pass


class _Cursor(NamedTuple):
    """A position in one example, within the first repetition of each open block."""

    lines: Lines
    at: int
    cells: Cells
    end: int  # Later lines are needed for the repetitions to come.
    repeats: int = 0  # of the innermost open block, after this one


class _Partial(NamedTuple):
    outline: Outline
    cursors: list[_Cursor]
    scope: tuple[Term, ...]  # the scalars that could be sizes
    fields: int
    cost: float


class _Search:
    """Guesses a block's body from its first repetition, and then tries it on the others."""

    def __init__(self, hints: Hints) -> None:
        self._steps = _STEPS_PER_SEARCH
        self._lists, self._cases, self._widths = hints

    def outlines(self, examples: list[Lines]) -> list[tuple[float, Outline]]:
        """With their costs, the cheapest first."""
        found: dict[Outline, float] = {}
        start = _Partial((), [_Cursor(lines, 0, {}, len(lines) + 1) for lines in examples], (), 0, 0.0)
        with suppress(_OutOfSteps):
            for most in range(2, _MOST_COST + 1):
                for whole in self._extensions(start, (), most):
                    if all(cursor.at >= len(cursor.lines) for cursor in whole.cursors):
                        found[whole.outline] = whole.cost + _MIXED_COST * self._mixed(whole.outline, examples)
                if found and min(found.values()) + _RIVAL_MARGIN <= most:
                    break
        return [(found[one], one) for one in sorted(found, key=found.__getitem__)[:_RIVALS]]

    def _mixed(self, outline: Outline, examples: list[Lines]) -> int:
        """How many fields would hold both numbers and words."""
        kinds = set()
        for lines in examples:
            cells = parse(outline, lines) or {}
            self._spend(len(cells))
            kinds |= {(number, not token.strip("0123456789.-")) for (number, _), token in cells.items()}
        return len(kinds) - len({number for number, _ in kinds})

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise _OutOfSteps

    def _extensions(self, head: _Partial, blocks: tuple[Term, ...], most: int) -> Iterator[_Partial]:
        if head.cost + 1 > most or all(cursor.at >= len(cursor.lines) for cursor in head.cursors):
            return
        self._spend(len(head.cursors) * (2 + len(head.scope)) * 4)
        if self._cases and not blocks and has_cases(head.outline):
            head = head._replace(cost=head.cost + _NO_CASES_COST)
        for step in (self._lines(head, blocks), self._blocks(head, blocks, most)):
            for longer in step:
                if longer.fields <= _MOST_FIELDS and longer.cost <= most:
                    yield longer
                    yield from self._extensions(longer, blocks, most)

    def _advanced(self, cursors: list[_Cursor], node: Line | RepeatedLines, depth: int) -> list[_Cursor] | None:
        moved = []
        for lines, at, cells, end, repeats in cursors:
            new = dict(cells)
            after = read((node,), lines, at, new, (0,) * depth)
            self._spend(4 + len(new))
            end -= repeats if isinstance(node, Line) else 0
            if after is None or after > end:
                return None
            kept = {cell: token for cell, token in new.items() if not any(cell[1])}
            moved.append(_Cursor(lines, after, kept, end, repeats))
        return moved

    def _lines(self, head: _Partial, blocks: tuple[Term, ...]) -> Iterator[_Partial]:
        rows = [lines[at] if at < len(lines) else [] for lines, at, *_ in head.cursors]
        width, depth, first = len(rows[0]), len(blocks), head.fields
        steady = all(len(row) == width for row in rows)
        options: list[tuple[Line, float]] = []
        if steady and width <= _MOST_SCALARS:
            options.append((Line(first, width), 1.0 if width < 2 else 1.1 if width in self._widths else 1.35))
        elif steady:
            options.append((Line(first, 0, Term(None, plus=width)), 1.6))
        for scalars in range(min(3, *map(len, rows)) + 1):
            sources = [Term(first + at, depth) for at in range(scalars)] if scalars else head.scope
            for source in sources:
                values = [
                    row[source.field - first] if scalars else cursor.cells[source.field, (0,) * source.depth]
                    for row, cursor in zip(rows, head.cursors, strict=True)
                    if source.field is not None
                ]
                for times, plus, extra in _FORMS if all(map(is_int, values)) else ():
                    if all(int(n) * times + plus == len(row) - scalars for n, row in zip(values, rows, strict=True)):
                        # Lines that all have one width may have it by chance.
                        doubt = (0.2 if width < 2 or not self._lists or source in blocks else 0) + 0.3 * scalars
                        cost = 1.05 + extra + steady * doubt + 0.3 * max(scalars - 1, 0)
                        options.append((Line(first, scalars, source._replace(times=times, plus=plus)), cost))
        for line, cost in options:
            if cursors := self._advanced(head.cursors, line, depth):
                ints = (at for at in range(line.scalars) if all(is_int(row[at]) for row in rows))
                scope = (*head.scope, *(Term(first + at, depth) for at in ints))
                fields = first + line.scalars + (1 if line.row else 0)
                yield _Partial(
                    (*head.outline, line),
                    cursors,
                    scope,
                    fields,
                    head.cost + cost + (_NO_CASES_COST if self._expects_cases(head, blocks) else 0),
                )

    def _expects_cases(self, head: _Partial, blocks: tuple[Term, ...]) -> bool:
        return self._cases and not blocks and head.outline == (Line(0, 1),)

    def _sizes(self, head: _Partial, blocks: tuple[Term, ...]) -> Iterator[tuple[Term, float]]:
        for source in head.scope:
            for times, plus, extra in _FORMS[:4]:
                yield (
                    source._replace(times=times, plus=plus),
                    4 * extra + (1 if any(source.field == size.field for size in blocks) else 0),
                )
        left = {len(cursor.lines) - cursor.at for cursor in head.cursors}
        if not blocks and len(left) == 1 and min(left) >= _LEAST_FIXED_BLOCK and not self._cases:
            yield Term(None, plus=min(left)), 2.5

    def _blocks(self, head: _Partial, blocks: tuple[Term, ...], most: int) -> Iterator[_Partial]:
        if len(blocks) >= _DEEPEST:
            return
        for size, extra in self._sizes(head, blocks):
            counts = [size.at(cursor.cells, (0,) * len(blocks)) for cursor in head.cursors]
            pairs = list(zip(counts, head.cursors, strict=True))
            if not any(counts) or any(not 0 <= count <= len(cursor.lines) - cursor.at for count, cursor in pairs):
                continue
            cost, scope = _BLOCK_COST + extra + (0.7 if max(counts) == 1 else 0), head.scope
            if self._expects_cases(head, blocks):
                cost, scope = (0, ()) if size == Term(0) else (cost + _NO_CASES_COST, scope)
            entered = [cursor._replace(repeats=count - 1) for count, cursor in pairs if count]
            inside = head._replace(outline=(), cursors=entered, scope=scope, cost=head.cost + cost)
            for body in self._extensions(inside, (*blocks, size), most):
                block = RepeatedLines(size, body.outline)
                if cursors := self._advanced(head.cursors, block, len(blocks)):
                    outline = (*head.outline, block)
                    yield _Partial(outline, cursors, head.scope, body.fields, body.cost)


def outlines(texts: list[str], hints: Hints) -> list[tuple[float, Outline]]:
    """Those that fit the most examples, with their costs. The texts come shortest first."""
    split = [lines_of(text) for text in texts]
    # The very smallest examples fit many outlines, and any example may be truncated.
    spread = split[: 3 * _SEARCHED : max(min(len(split) // _SEARCHED, 3), 1)][:_SEARCHED]
    fitting: dict[int, list[tuple[float, Outline]]] = {0: []}
    for group in (spread, split[1::2][:3], split[::2][:2], split[len(split) // 2 :][:2]):
        for cost, outline in _Search(hints).outlines(group) if group else ():
            fitting.setdefault(sum(parse(outline, lines) is not None for lines in split), []).append((cost, outline))
        if len(texts) in fitting or len(texts) < 3:
            break
    return fitting[max(fitting)]
