"""One pass over the layout writes an input. It keeps each old value that is still valid, and draws the others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...values.shape import SearchRandom
from .layout import Cells, Index, Layout, Line, RepeatedLines
from .rules import Components, FieldRules, Graph, InputModel, PartialInput, is_balanced, measure

_DRAWS, _SCAN = 6, 64
_MOST_VALUES = 450
_ORDINARY = 400  # A loop this long is cheap, and one number can still take hundreds of values.


class ValueStyle(NamedTuple):
    """How the writer chooses new values."""

    size: int | None = None  # what counts and lengths aim at
    values: str = ""  # "least", "most", "limit", "equal", "rising", "falling", or at random


class _Stuck(Exception):
    pass


def reach(field: FieldRules, rng: SearchRandom) -> int:
    """How far from zero the field's ordinary values go."""
    return max(_ORDINARY * 10**field.decimals << rng.heat // 3, abs(measure(rng.pick(field.samples))))


def write(model: InputModel, old: Cells, rng: SearchRandom, style: ValueStyle) -> str | None:
    """An input that the model admits, or None if the values drawn first leave no room for later ones."""
    writer = _Writer(model, old, rng, style)
    try:
        text = "".join(f"{line}\n" for line in writer.lines(model.layout, (), 0))
    except _Stuck:
        return None
    return text if writer.so_far.is_sound() and text.strip() else None


class _Writer:
    def __init__(self, model: InputModel, old: Cells, rng: SearchRandom, style: ValueStyle) -> None:
        self._model, self._old, self._rng, self._style = model, dict(old), rng, style
        self.so_far = PartialInput(model)
        self._spreads: dict[tuple[int, Index], int] = {}

    def lines(self, layout: Layout, index: Index, left: int) -> Iterator[str]:
        """`left` is the number of repetitions of the enclosing block that are still to come."""
        fields, measures = self._model.fields, self.so_far.measures
        for node in layout:
            if isinstance(node, RepeatedLines):
                count = self._checked(node.size.at(measures, index))
                for line in node.body:
                    if isinstance(line, Line) and line.scalars and (graph := fields[line.first].graph):
                        self._repair_edges(fields[line.first], graph, index, count)
                for turn in range(count):
                    yield from self.lines(node.body, (*index, turn), count - turn - 1)
                continue
            tokens = [self._token(fields[node.first + at], index, left) for at in range(node.scalars)]
            count = self._checked(node.row.at(measures, index)) if node.row else 0
            tokens += (
                self._token(fields[node.first + node.scalars], (*index, at), count - at - 1) for at in range(count)
            )
            yield " ".join(tokens)

    def _checked(self, count: int) -> int:
        if not 0 <= count <= _MOST_VALUES - len(self.so_far.measures):
            raise _Stuck
        return count

    def _token(self, field: FieldRules, index: Index, left: int) -> str:
        for value in self._candidates(field, index, left):
            if self.so_far.fits(field, index, value):
                self.so_far.put(field.number, index, value)
                return field.token(value)
        raise _Stuck

    def _candidates(self, field: FieldRules, index: Index, left: int) -> Iterator[Any]:
        so_far, rng = self.so_far, self._rng
        (low, high), column = so_far.window(field, index), so_far.column(field, index)
        if field.order and field.repeats == 1:
            low, high = (low, high - left) if field.order > 0 else (low + left, high)
        if low > high:
            return
        old = self._old.get((field.number, index))
        if field.repeats == 2 and len(single := [each for each in column if column.count(each) == 1]) > left:
            yield old if old in single else rng.pick(single)
            return
        if old is not None and field.is_word and not field.choices:
            yield self._word(field, old, min(max(len(old), low), high), column, left)
        elif old is not None and low <= measure(old) <= high:
            yield old
        if self._style.values == "equal" and column and not field.is_size:
            yield column[-1]
        if options := field.choices or [term.at(so_far.measures, index) for term in field.among]:
            start = {"least": 0, "most": -1, "limit": -1}.get(self._style.values, rng.below(len(options)))
            yield from (options[(start + step) % len(options)] for step in range(min(len(options), _SCAN)))
            return
        aim = 0
        for _ in range(_DRAWS):
            aim = (
                self._size(field, low, high)
                if field.is_size or field.is_word
                else self._number(field, index, low, high)
            )
            yield self._word(field, "", aim, column, left) if field.is_word else aim
        for step in range(2, 2 * _SCAN):
            if low <= (near := aim + (step // 2 if step % 2 else -(step // 2))) <= high:
                yield self._word(field, "", near, column, left) if field.is_word else near
        if not field.is_word:
            yield from (low, high, rng.pick(field.samples))

    def _size(self, field: FieldRules, low: int, high: int) -> int:
        rng, aim = self._rng, self._style.size
        if self._model.cases and not field.number:
            aim = 1 + rng.below(3) if aim is None else 1
        elif aim is None:
            aim = max(low, 1) + rng.below(rng.pick((3, 6, 9, 16 if field.is_word else 9)) + rng.heat)
        return min(max(aim, low), high)

    def _number(self, field: FieldRules, index: Index, low: int, high: int) -> int:
        rng, values = self._rng, self._style.values
        if values == "limit":
            return high
        base, far = min(max(low, 0), high), reach(field, rng)
        if values in ("least", "most"):
            return max(low, base - far) if values == "least" else min(high, base + far)
        if values in ("rising", "falling") and index:
            return min(base + index[-1], high) if values == "rising" else max(min(high, base + 9) - index[-1], low)
        # One spread for a whole column, so that some columns are full of ties.
        key = field.number, index[:-1]
        spread = self._spreads.setdefault(key, rng.pick((3, 10, 10, 40, far, far)) if index else rng.pick((12, far)))
        low, high = max(low, base - spread), min(high, base + spread)
        return low + rng.below(high - low + 1)

    def _word(self, field: FieldRules, old: str, length: int, column: list[str], left: int) -> str:
        rng, values = self._rng, self._style.values
        if length > 2 * _MOST_VALUES:
            raise _Stuck
        letters = common = [char for char in field.alphabet if char not in field.once]
        if values in ("least", "most", "equal"):
            letters = [letters[-(values == "most")]] if not field.repeats or not column else letters
        elif len(letters) > 3 and rng.roll() < 0.7:
            letters = [char for char in rng.pick(column or field.samples)[:4] if char in letters] or letters
        chars = [*old[:length], *(rng.pick(letters) for _ in range(length - len(old)))]
        used = "".join(column) if field.once else ""
        for char in field.once:
            spots = [at for at, each in enumerate(chars) if each == char]
            for at in spots[char not in used :]:
                chars[at] = rng.pick(common)
            if not spots and char not in used and not rng.below(left + 1):
                chars[rng.below(length)] = char
        if field.no_leading_zero and length > 1 and chars[0] == "0":
            chars[0] = field.alphabet[-1]
        if field.balanced and not is_balanced("".join(chars)):
            depth = 0
            for at, char in enumerate(chars):
                chars[at] = "(" if not depth else ")" if depth >= length - at else char
                depth += 1 if chars[at] == "(" else -1
        return "".join(chars)

    def _repair_edges(self, start: FieldRules, graph: Graph, outer: Index, count: int) -> None:
        """Replace the edges with some that keep the graph's invariants, which cannot be checked one value at a time."""
        rng, old, vertices = self._rng, self._old, graph.vertices.at(self.so_far.measures, outer)
        end = self._model.fields[start.number + 1]
        components, edges = Components(vertices), list[tuple[int, int]]()
        for turn in range(count):
            cells = (start.number, (*outer, turn)), (end.number, (*outer, turn))
            first, second = old.get(cells[0], 0), old.get(cells[1], 0)
            if not first and self._style.values in ("least", "rising"):
                first, second = 1 if self._style.values == "least" else turn + 1, turn + 2  # a star, or a path
            must_join = graph.connected and components.count > count - turn
            for _ in range(4 * _SCAN):
                if graph.ascending and first > second:
                    first, second = second, first
                if (
                    0 < min(first, second) <= max(first, second) <= vertices
                    and not (end.unlike and first == second)
                    and not (end.repeats and any(second == taken for _, taken in edges))
                    and not (graph.simple and ((first, second) in edges or (second, first) in edges))
                    and not (must_join and components.root(first) == components.root(second))
                ):
                    break
                first, second = 1 + rng.below(vertices), 1 + rng.below(vertices)
            else:
                raise _Stuck
            components.join(first, second)
            edges.append((first, second))
            old[cells[0]], old[cells[1]] = first, second
