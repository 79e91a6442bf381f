"""The invariants of an input, and how to check them. Learning them is the job of `learn`."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...values.shape import SEEDS
from .layout import Cell, Cells, Index, Layout, Place, Term, is_int, lines_of, parse
from .statement import Formula

is_decimal = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,12})?").fullmatch


@dataclass
class Graph:
    """A rule that a field and the next one are the edges of a graph, whose vertices are numbered from 1."""

    vertices: Term
    connected: bool
    simple: bool
    ascending: bool  # whether new edges run from the smaller vertex to the larger


@dataclass
class FieldRules:
    """The rules for one field of an input.

    Ranges and comparisons apply to a word's length, or to a number without its decimal point.

    A column is the instances of the field in one row, or in one run of its innermost block.
    """

    number: int
    place: Place
    is_word: bool = False
    decimals: int = 0
    name: str = ""
    samples: list[Any] = field(default_factory=list)
    low: int = 0
    high: int = 0
    origin: str = SEEDS
    is_size: bool = False
    total: float = math.inf  # the most that all instances may add up to
    floors: list[Term] = field(default_factory=list)
    ceilings: list[Term] = field(default_factory=list)
    unlike: list[Term] = field(default_factory=list)
    among: list[Term] = field(default_factory=list)
    past_index: int | None = None  # how far it may exceed its own index, as in an array of parents
    choices: list[Any] = field(default_factory=list)
    parity: int | None = None
    prime: bool = False
    repeats: int = 0  # how often each value is in its column, if that is fixed
    order: int = 0  # 1 if columns rise, -1 if they fall
    unique_lines: bool = False
    graph: Graph | None = None
    alphabet: str = ""
    once: str = ""  # the characters that each column has exactly one of
    no_leading_zero: bool = False
    balanced: bool = False
    formulas: list[Formula] = field(default_factory=list)  # those of which this field is the last to be read

    def value(self, token: str) -> Any:
        """None if the token is of another kind."""
        if self.is_word:
            return token
        if not self.decimals:
            return int(token) if is_int(token) else None
        whole, _, part = token.partition(".")
        return int(whole + part.ljust(self.decimals, "0")) if is_decimal(token) and len(part) <= self.decimals else None

    def token(self, value: Any) -> str:
        if not self.decimals:
            return str(value)
        whole, part = divmod(abs(value), 10**self.decimals)
        return f"{'-' if value < 0 else ''}{whole}.{part:0{self.decimals}}"


def measure(value: Any) -> int:
    return len(value) if type(value) is str else int(value)


def is_prime(number: int) -> bool:
    """Fermat's test, which errs too seldom to matter here."""
    return number > 1 and all(number == base or pow(base, number - 1, number) == 1 for base in (2, 3, 5, 7, 11, 13))


def is_balanced(word: str) -> bool:
    depth = 0
    return all((depth := depth + (1 if char == "(" else -1)) >= 0 for char in word) and not depth


class Components:
    """A graph's connected components, as a union-find structure."""

    def __init__(self, vertices: int) -> None:
        self.count = vertices
        self._parents: dict[int, int] = {}

    def root(self, vertex: int) -> int:
        parents = self._parents
        while vertex in parents:
            parents[vertex] = above = parents.get(parents[vertex], parents[vertex])
            vertex = above
        return vertex

    def join(self, first: int, second: int) -> None:
        first, second = self.root(first), self.root(second)
        if first != second:
            self._parents[first] = second
            self.count -= 1


def is_connected(vertices: int, edges: Sequence[tuple[int, int]]) -> bool:
    components = Components(vertices)
    for edge in edges:
        components.join(*edge)
    return components.count == 1


def is_simple(edges: Sequence[tuple[int, int]]) -> bool:
    return len({frozenset(edge) for edge in edges}) == len(edges)


@dataclass
class InputModel:
    """The layout and the rules of a task's standard input."""

    layout: Layout
    fields: list[FieldRules]
    cases: bool  # whether the input is a number of independent test cases

    def values(self, text: str) -> Cells | None:
        """The values of a well-formed input."""
        tokens = parse(self.layout, lines_of(text))
        cells = {cell: self.fields[cell[0]].value(token) for cell, token in (tokens or {}).items()}
        return cells if cells and None not in cells.values() else None

    def admits(self, text: str) -> bool:
        cells, so_far = self.values(text), PartialInput(self)
        for (number, index), value in (cells or {}).items():
            if not so_far.fits(self.fields[number], index, value):
                return False
            so_far.put(number, index, value)
        return cells is not None and so_far.is_sound()


class PartialInput:
    """The values of one input so far, against which the next value is checked."""

    def __init__(self, model: InputModel) -> None:
        self._fields = model.fields
        self._named = {each.name: each for each in model.fields if each.name}
        self.measures: dict[Cell, int] = {}
        self.columns: dict[Cell, list[Any]] = {}
        self._counts: Counter[tuple[int, Index, Any]] = Counter()

    def put(self, number: int, index: Index, value: Any) -> None:
        self.measures[number, index] = measure(value)
        self.columns.setdefault((number, index[:-1]), []).append(value)
        self._counts[number, index[:-1], value] += 1

    def column(self, field: FieldRules, index: Index) -> list[Any]:
        return self.columns.get((field.number, index[:-1]), [])

    def window(self, field: FieldRules, index: Index) -> tuple[int, int]:
        low, high = field.low, field.high
        for term in field.floors:
            low = max(low, term.at(self.measures, index))
        for term in field.ceilings:
            high = min(high, term.at(self.measures, index))
        if field.past_index is not None:
            high = min(high, index[-1] + field.past_index)
        if field.order and (column := self.column(field, index)):
            low, high = (max(low, column[-1]), high) if field.order > 0 else (low, min(high, column[-1]))
        return low, high

    def fits(self, field: FieldRules, index: Index, value: Any) -> bool:
        (low, high), size = self.window(field, index), measure(value)
        if not low <= size <= high or (field.choices and value not in field.choices):
            return False
        if field.repeats and self._counts[field.number, index[:-1], value] >= field.repeats:
            return False
        if field.parity not in (None, size % 2) or (field.prime and not is_prime(size)):
            return False
        if any(term.at(self.measures, index) == size for term in field.unlike):
            return False
        if field.among and all(term.at(self.measures, index) != size for term in field.among):
            return False
        if field.is_word and (value.strip(field.alphabet) or (field.balanced and not is_balanced(value))):
            return False
        if field.no_leading_zero and size > 1 and value[0] == "0":
            return False
        return all(self.keeps(formula, field, index, size) for formula in field.formulas)

    def keeps(self, formula: Formula, field: FieldRules, index: Index, size: int) -> bool:
        others = (self._named[name] for name in formula.names - {field.name})
        values = {each.name: self.measures[each.number, index[: len(each.place.sizes)]] for each in others}
        return formula.holds({**values, field.name: size})

    def is_sound(self) -> bool:
        """Whether the invariants hold that only a finished input can show."""
        totals: Counter[int] = Counter()
        for (number, outer), column in self.columns.items():
            field = self._fields[number]
            totals[number] += sum(map(measure, column))
            if totals[number] > field.total or (field.repeats and len(set(column)) * field.repeats != len(column)):
                return False
            if any("".join(column).count(char) != 1 for char in field.once):
                return False
            if field.unique_lines:
                line = (self.columns[number + offset, outer] for offset in range(field.place.line.scalars))
                if len(set(zip(*line, strict=True))) < len(column):
                    return False
            if graph := field.graph:
                edges = list(zip(column, self.columns[number + 1, outer], strict=True))
                if graph.simple and not is_simple(edges):
                    return False
        return all(self._is_connected(field, field.graph) for field in self._fields if field.graph)

    def _is_connected(self, field: FieldRules, graph: Graph) -> bool:
        # A run of no edges has no column, so the runs are found from the vertex count where that is beside them.
        depth = len(field.place.sizes) - 1
        anchor = graph.vertices.field if graph.vertices.depth == depth else field.number
        for outer in {index[:depth] for number, index in self.measures if number == anchor} if graph.connected else ():
            starts, ends = (self.columns.get((field.number + offset, outer), []) for offset in (0, 1))
            if not is_connected(graph.vertices.at(self.measures, outer), list(zip(starts, ends, strict=True))):
                return False
        return True
