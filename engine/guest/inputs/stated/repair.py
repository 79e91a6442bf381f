"""Changing an input that fails a test from a statement, so that it passes."""

from __future__ import annotations

import ast
from functools import lru_cache
from typing import Any

from ...values.shape import SearchRandom, Shape
from ...values.types import data_of, retagged
from ...values.types.nodes.shapes import Nodes
from ..aim import MIRRORED
from ..containers import Collections, Records
from ..infer import shape_of
from ..nodes.checks import values_of
from ..numbers import Ints
from .clause import Clause
from .places import called, shapes_at, subject_of
from .rebuilding import REBUILDERS, with_count, with_repeats, with_sum

_LONGEST_MADE = 200
_MOST_REPAIRS = 128
_TRIES = 8
_UNDO = {ast.Add: int.__sub__, ast.Sub: int.__add__, ast.Mult: int.__floordiv__, ast.Div: int.__mul__}


def repair(clause: Clause, shapes: dict[str, Shape], values: list[Any], rng: SearchRandom) -> None:
    """It may break another rule, so the caller checks them all again."""
    for indexes in clause.failing_indexes(*values)[:_MOST_REPAIRS]:
        _Repair(clause, shapes, values, indexes, rng).satisfy(clause.body)


class _Repair:
    """The repair of one clause at one value of its indexes."""

    def __init__(
        self, clause: Clause, shapes: dict[str, Shape], values: list[Any], indexes: list[int], rng: SearchRandom
    ) -> None:
        self._clause, self._shapes, self._values, self._indexes, self._rng = clause, shapes, values, indexes, rng

    def satisfy(self, test: ast.expr) -> None:
        if self._value(test):
            return
        if isinstance(test, ast.BoolOp):
            options = [part for part in test.values if not isinstance(part, ast.UnaryOp)] or test.values
            for part in [self._rng.pick(options)] if isinstance(test.op, ast.Or) else test.values:
                self.satisfy(part)
        elif not (self._compared(test) if isinstance(test, ast.Compare) else self._rebuilt(test)):
            self._try_others(test)

    def _value(self, node: ast.expr) -> Any:
        return self._clause.value_of(node, self._values, self._indexes)

    def _index(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Slice):
            return slice(*(end and self._value(end) for end in (node.lower, node.upper, node.step)))
        return self._value(node)

    def _shape(self, place: ast.expr) -> Shape | None:
        if isinstance(place, ast.Subscript) and isinstance(place.slice, ast.Slice):
            return self._shape(place.value)
        if isinstance(place, ast.Subscript) and isinstance(whole := self._shape(place.value), Records):
            return whole.fields[int(self._value(place.slice))]
        return next((shape for shape in shapes_at(self._shapes, place) if type(shape) is not Shape), None)

    def _whole_shape(self, place: ast.expr) -> Shape | None:
        """With the tag of a linked list or a tree, which a part of one does not have."""
        shape = self._shapes.get(place.id) if isinstance(place, ast.Name) else self._shape(place)
        return None if isinstance(shape, Nodes) else shape

    def _put(self, place: ast.expr, new: Any) -> None:
        """Containers are copied, since inputs share their parts."""
        if isinstance(place, ast.Name):
            self._values[list(self._shapes).index(place.id)] = new
        elif called(place) == "values_of" and isinstance(nodes := self._shape(place), Nodes):
            old = self._value(subject_of(place))
            if old and new:
                self._put(subject_of(place), retagged(old, nodes.holding(new, self._rng, like=data_of(old))))
        elif isinstance(place, ast.Subscript):
            whole = self._value(place.value)
            items = list(whole)
            items[self._index(place.slice)] = new
            self._put(place.value, "".join(items) if type(whole) is str else type(whole)(items))

    def _rebuilt(self, test: ast.expr) -> bool:
        rebuild = REBUILDERS.get(called(test))
        if not (isinstance(test, ast.Call) and rebuild):
            return False
        subject = test.args[0]
        match subject:
            case ast.ListComp(ast.Subscript(ast.Subscript(ast.Name() as grid)) as cell, [_, _]):
                return self._rebuilt_cells(test, grid, next(iter(shapes_at(self._shapes, cell)), None))
        columns = _columns_of(subject)
        is_character = isinstance(subject, ast.Subscript) and type(self._value(subject.value)) is str
        shape = shape_of([self._value(subject)], []) if columns or is_character else self._shape(subject)
        if shape is None:
            return False
        new = rebuild(shape, self._rng, *map(self._value, test.args))
        for at, column in enumerate(columns):
            self._put(column, [row[at] for row in new])
        self._put(subject, new)
        return True

    def _rebuilt_cells(self, test: ast.Call, grid: ast.Name, cell_shape: Shape | None) -> bool:
        """For a rule about all the cells of a grid, taken as one list. The rows keep their lengths."""
        if cell_shape is None:
            return False
        rows = self._value(grid)
        cells = REBUILDERS[called(test)](Collections([[]], cell_shape), self._rng, *map(self._value, test.args))
        if len(cells) != sum(map(len, rows)):
            return False
        self._put(grid, [[cells.pop() for _ in row][::-1] for row in rows[::-1]][::-1])
        return True

    def _try_others(self, test: ast.expr) -> None:
        """Where nothing better is known: change one of the parts that it names, until it passes."""
        places = [(node, shape) for node in _named_in(test) if (shape := self._whole_shape(node))]
        for _ in range(_TRIES if places else 0):
            place, shape = self._rng.pick(places)
            self._put(place, shape.mutate(self._value(place), self._rng))
            if self._value(test):
                return

    def _compared(self, test: ast.Compare) -> bool:
        left, op, right = test.left, type(test.ops[0]), test.comparators[0]
        if op is ast.In:
            if not (self._value(right) and self._shape(left)):
                return False
            self._put(left, self._rng.pick(self._value(right)))
            return True
        if op not in (*MIRRORED, ast.NotEq):
            return False
        if op not in (ast.Eq, ast.NotEq) and self._swapped(left, right):
            return True
        ways = [(left, op, right), (right, MIRRORED.get(op, op), left)]
        ways.sort(key=lambda way: _reach(way[0]) + 1.2 * self._rng.roll())
        if op is ast.Eq and self._clause.shares_a_size and called(ways[1][0]) == "len" and self._rng.roll() < 0.9:
            ways.reverse()
        return any(self._moved(side, relation, self._value(other)) for side, relation, other in ways)

    def _swapped(self, left: ast.expr, right: ast.expr) -> bool:
        """The two ends of a range are put in order, which keeps both within their limits."""
        are_alike = type(left) is type(right) and all(isinstance(self._shape(side), Ints) for side in (left, right))
        if not are_alike or (one := self._value(left)) == (other := self._value(right)) or self._rng.roll() < 0.3:
            return False
        self._put(left, other)
        self._put(right, one)
        return True

    def _moved(self, side: ast.expr, op: type, limit: Any) -> bool:
        """Give one side of a comparison a value that passes. False if it is not a part of the input."""
        rng = self._rng
        if isinstance(side, ast.BinOp):
            return type(limit) in (int, float) and self._moved_operand(side, op, int(limit))
        measure = called(side)
        place = subject_of(side) if measure else side
        if (shape := self._shape(place)) is None:
            return False
        old = self._value(place)
        if not measure and not isinstance(shape, Ints):
            new = limit if op is ast.Eq and type(limit) is type(old) else shape.make(rng)
        elif not measure:
            new = _passing(op, limit, shape.span.low if isinstance(shape, Ints) else 0, rng)
        elif measure == "len":
            if not 0 <= (length := _passing(op, limit, limit - 1, rng)) <= _LONGEST_MADE:
                return False
            new = _resized(shape, old, length, rng)
        elif measure == "size_of" and old:
            place, old = ast.Call(ast.Name("values_of"), [place], []), values_of(old)
            new = [rng.pick(old) for _ in range(min(_passing(op, limit, limit - 1, rng), _LONGEST_MADE))]
        elif measure == "most_repeats":
            new = with_repeats(old, int(limit))
        elif measure == "sum":
            new = with_sum(shape, rng, old, _passing(op, limit, limit // 2, rng))
        elif measure == "count_in" and isinstance(side, ast.Call):
            new = with_count(shape, rng, old, self._value(side.args[1]), _passing(op, limit, limit - 1, rng))
        else:
            return False
        self._put(place, new)
        return True

    def _moved_operand(self, side: ast.BinOp, op: type, limit: int) -> bool:
        moved, kept = side.left, side.right
        if isinstance(side.op, ast.Add | ast.Mult) and _reach(kept) + self._rng.roll() < _reach(moved) + 0.5:
            moved, kept = kept, moved
        step = self._value(kept)
        if isinstance(side.op, ast.Mod):
            nearby = (self._value(moved) // step + self._rng.below(2)) * step
            return self._moved(moved, ast.Eq, nearby + limit + (op is ast.NotEq))
        undo = _UNDO.get(type(side.op))
        return undo is not None and type(step) is int and self._moved(moved, op, undo(limit, step))


@lru_cache(maxsize=256)
def _named_in(test: ast.expr) -> list[ast.expr]:
    inner = {node.value for node in ast.walk(test) if isinstance(node, ast.Subscript)}
    return [node for node in ast.walk(test) if isinstance(node, ast.Name | ast.Subscript) and node not in inner]


def _columns_of(table: ast.expr) -> list[ast.expr]:
    return table.args if isinstance(table, ast.Call) and called(table) == "rows_of" else []


def _reach(side: ast.expr) -> int:
    """How much else a change to it is likely to upset: an item least, and then a number, and then a length."""
    if isinstance(side, ast.BinOp):
        return min(_reach(side.left), _reach(side.right))
    return {ast.Subscript: 0, ast.Name: 1, ast.Call: 2}.get(type(side), 9)


def _resized(shape: Shape, value: Any, length: int, rng: SearchRandom) -> Any:
    """New items are mostly like the old, so that an input on a few values stays so."""
    if isinstance(shape, Collections) and (not value or shape.distinct or rng.roll() < 0.3):
        return shape.resized(value, length, rng)
    items = [*value[:length], *(rng.pick(value or shape.make(rng)) for _ in range(length - len(value)))]
    return (
        shape.built(items, rng) if isinstance(shape, Collections) else "".join(items) if type(value) is str else items
    )


def _passing(op: type, limit: float, least: float, rng: SearchRandom) -> int:
    """A whole number, often the last one that passes."""
    limit, least = int(limit), int(least)
    if op in (ast.Lt, ast.LtE):
        most = limit - (op is ast.Lt)
        return most if rng.roll() < 0.1 else most - rng.below(max(most - least, 0) + 1)
    if op is ast.NotEq:
        return least + rng.below(limit - least) if limit > least and rng.roll() < 0.6 else limit + 1
    return limit if op is ast.Eq else limit + (op is ast.Gt) + rng.below(3)
