"""Changing filled values so that they keep a rule about a whole word, list or graph."""

from __future__ import annotations

import ast
from contextlib import suppress
from typing import Any

from ...values.shape import SearchRandom
from ..stated.checks import joins
from ..stated.clause import FAULTS
from ..stated.repair import repair as repair_clause
from .fields import Fields
from .layout import Values
from .limits import names_of
from .rules import Rule


def repair(rule: Rule, fields: Fields, own: Values, known: Values, rng: SearchRandom) -> None:
    """Puts the changed values into `own`. They may still break the rule, or another."""
    with suppress(*FAULTS):
        changed = _Repair(rule, fields, known, rng).changed()
        own.update((name, value) for name, value in changed.items() if name in own)


class _Repair:
    """What a function's arguments would need is left to `stated.repair`. Here no list may change its length."""

    def __init__(self, rule: Rule, fields: Fields, known: Values, rng: SearchRandom) -> None:
        self._rule, self._fields, self._known, self._rng = rule, fields, known, rng
        self._values = [known[name] for name in rule.names]

    def _value(self, node: ast.expr) -> Any:
        return self._rule.clause.value_of(node, self._values, [])

    def changed(self) -> Values:
        match self._rule.claim:
            case ast.Call(ast.Name("is_tree" | "is_connected"), [ast.Call() as rows, first, *count]):
                start, end = names_of(rows, self._fields)[:2]
                nodes = self._value(count[0]) if count else len(self._known[start]) + 1
                return self._connected(start, end, range(self._value(first), self._value(first) + nodes))
            case ast.Call(ast.Name("has_each"), [ast.Name(name), *terms]):
                low, high, times = map(self._value, terms)
                return {name: self._with_each(self._known[name], [*range(low, high + 1)] * times)}
            case ast.Compare(ast.Constant(str(banned)), [ast.NotIn()], [ast.Name(name)]) if len(banned) > 1:
                others = self._fields[name].alphabet.replace(banned[-1], "")
                return {name: self._known[name].replace(banned, banned[:-1] + self._rng.pick(others))}
        match self._rule.clause.body:
            case ast.Call(
                ast.Name("is_made_of"),
                [ast.Subscript(ast.Subscript(ast.Name(name), row), column), ast.Constant(str(letters))],
            ) | ast.Compare(
                ast.Subscript(ast.Subscript(ast.Name(name), row), column), [ast.Eq()], [ast.Constant(str(letters))]
            ) if self._fields[name].depth == 1 and not isinstance(column, ast.Slice):
                return {name: self._with_cells(self._known[name], row, column, letters)}
        shapes = {name: self._fields[name].shape for name in self._rule.names}
        repair_clause(self._rule.clause, shapes, self._values, self._rng)
        return dict(zip(self._rule.names, self._values, strict=True))

    def _connected(self, start: str, end: str, nodes: range) -> Values:
        """Edges that close a cycle give way to ones that join the parts, in a path, a star or at random."""
        rng, groups, edges = self._rng, dict[int, int](), list(zip(self._known[start], self._known[end], strict=True))
        spare = [at for at, (a, b) in enumerate(edges) if not (a in nodes and b in nodes and joins(groups, a, b))]
        manner = rng.below(4)
        may_turn = any(map(int.__gt__, self._fields[start].samples, self._fields[end].samples))
        for node in nodes[1:]:
            other = (node - 1, nodes[0])[manner] if manner < 2 else nodes[rng.below(node - nodes[0])]
            if joins(groups, node, other):
                edges[spare.pop()] = (node, other) if may_turn and rng.roll() < 0.5 else (other, node)
        return {start: [a for a, _ in edges], end: [b for _, b in edges]}

    def _with_cells(self, grid: list[str], row: ast.expr, column: ast.expr, letters: str) -> list[str]:
        clause, cells = self._rule.clause, list(map(list, grid))
        for at in clause.failing_indexes(*self._values):
            y, x = (clause.value_of(index, self._values, at) for index in (row, column))
            cells[y][x] = self._rng.pick(letters)
        return list(map("".join, cells))

    def _with_each(self, items: list[int], wanted: list[int]) -> list[int]:
        """The wanted items, ranked as the given ones are."""
        order = sorted(range(len(items)), key=lambda at: (items[at], self._rng.roll()))
        return [item for _, item in sorted(zip(order, sorted(wanted), strict=True))]
