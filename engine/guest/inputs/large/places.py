"""What a statement's rules say of each place in an input.

A place is written as the rules write it: `n`, `a`, `a[i]`, `grid[i][j]`, or `edges[i][0]` for a column of a table.
Each whole number that has to be chosen is named after its place, or after its length, as `len(a[i])` is.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ...values.types import TAG, data_of, tag_of
from .bounds import Condition

NODE_KINDS = (f"{TAG}linked", f"{TAG}tree")
APART = "are_apart"  # a check on two lists together: no value is repeated, in one or across both
_ROW_CHECKS = (
    *("is_tree", "is_forest", "is_connected", "is_acyclic"),
    *("has_distinct_edges", "has_distinct_pairs", "is_distinct", "are_disjoint"),
)
_INDEXES = "ijk"
_WIDEST_TABLE = 8
_MOST_ITEMS = 640_000  # in one list, grid or text
_MOST_COMPARED = 1000  # items, if a rule compares each of them with all the others
_MOST_COUNTED = 4
_ON_LEAVES = ("is_made_of", "is_among")
_SEARCHES = ("count_in", "sum", "max", "min", "set", "sorted")


class Places:
    """The places of some named values, with their kinds as the examples show them and the rules about them."""

    def __init__(self, tests: Sequence[str], examples: Sequence[Mapping[str, Any]]) -> None:
        self.kinds: dict[str, Any] = {}  # int, str, list, tuple for a table's row, a tag of NODE_KINDS, or None
        self.parts: dict[str, list[str]] = {}  # the place of a list's items, or the columns of a row
        self.samples: dict[str, list[Any]] = {}
        self.conditions: list[Condition] = []
        self.caps: list[Condition] = []  # no rules of the task. They keep an input cheap to make and to check
        self.checks: dict[str, dict[str, list[ast.expr]]] = defaultdict(dict)  # by place: each call's other arguments
        self.joint: list[tuple[str, list[str], list[ast.expr]]] = []  # a check of rows, their columns and the rest
        self.rising: dict[str, int] = {}  # item `i` of the place is at most `i` plus this
        self.singles: dict[str, dict[int, Any]] = defaultdict(dict)  # the items that a rule fixes, by position
        self.counts: dict[str, dict[Any, int]] = defaultdict(dict)  # the letters that a rule counts
        self.differing: list[tuple[str, str]] = []  # strings that differ from each other at each position of a list
        self.summed: set[str] = set()  # the numbers and lengths that a rule adds up over a list
        self._text = " ".join(tests)
        for name in examples[0]:
            self._add(name, [example[name] for example in examples if name in example])
        for test in tests:
            self._read(_Plain().visit(ast.parse(test, mode="eval").body))
        for name in examples[0]:
            for factors in self._lengths(name):
                self.caps.append(_condition(f"{' * '.join('{}' for _ in factors)} <= {_MOST_ITEMS}", *factors))

    def _add(self, place: str, samples: list[Any]) -> None:
        samples = [one for one in samples if one is not None]
        kinds = {tag_of(one) or type(one) for one in samples}
        kind = kinds.pop() if len(kinds) == 1 else None
        if kind in NODE_KINDS:
            samples = [[item for item in data_of(one) if item is not None] for one in samples]
        elif kind not in (int, str, list) or (kind is list and place.count("[") == len(_INDEXES)):
            kind = None
        self.kinds[place], self.samples[place], parts = kind, samples, {}
        if kind is list and self._is_row(place, samples):
            self.kinds[place] = tuple
            parts = {f"{place}[{at}]": list(items) for at, items in enumerate(zip(*samples, strict=True))}
        elif kind is list or kind in NODE_KINDS:
            parts = {f"{place}[{_INDEXES[place.count('[')]}]": [item for one in samples for item in one]}
        self.parts[place] = list(parts)
        for part, values in parts.items():
            self._add(part, values)

    def _is_row(self, place: str, samples: list[Any]) -> bool:
        """A table's rows are short and of one length, which no rule lets grow."""
        widths = set(map(len, samples))
        if place.count("[") != 1 or len(widths) > 1 or not 0 < (width := widths.pop()) <= _WIDEST_TABLE:
            return False
        name = place.partition("[")[0]
        return f"{place}[0]" in self._text or not any(
            f"len({name}[{index}])" in self._text.replace(f"len({place}) == {width}", "").replace("range(len(", "")
            for index in "i0"
        )

    def below(self, place: str) -> Iterator[str]:
        """The place and all that it holds."""
        yield place
        for part in self.parts[place]:
            yield from self.below(part)

    def leaves(self, place: str) -> list[str]:
        return [one for one in self.below(place) if not self.parts[one]]

    def has_length(self, place: str) -> bool:
        return self.kinds[place] in (str, list, *NODE_KINDS)

    def _lengths(self, place: str) -> list[list[str]]:
        """For each leaf, the lengths whose product is the number of its items."""
        own = [f"len({place})"] * self.has_length(place)
        return [own + rest for part in self.parts[place] for rest in self._lengths(part)] or [own] * bool(own)

    def require(self, form: str, *numbers: str) -> None:
        self.conditions.append(_condition(form, *numbers))

    def _read(self, test: ast.expr) -> None:
        match test:
            case ast.BoolOp(ast.And(), parts):
                for part in parts:
                    self._read(part)
            case ast.Compare(left, [op, *ops], [right, *rest]) if rest:
                self._read(ast.Compare(left, [op], [right]))
                self._read(ast.Compare(right, ops, rest))
            case ast.Call(ast.Name("all"), [ast.GeneratorExp(body, loops)]):
                self._read_each(body, loops)
            case ast.Call(ast.Name("is_distinct"), [ast.BinOp(ast.Name(one), ast.Add(), ast.Name(other))]):
                self.joint.append((APART, [*self.parts[one], *self.parts[other]], []))
            case ast.Call(ast.Name(check), [subject, *rest]) if columns := self._columns(check, subject):
                self.joint.append((check, columns, rest))
            case ast.Call(ast.Name(check), [subject, *rest]) if (place := self.place_of(subject)) and (
                check in _ON_LEAVES or self.kinds[place] is not int
            ):
                for one in self.leaves(place) if check in _ON_LEAVES else [place]:
                    self.checks[one][check] = rest
            case ast.Compare(ast.Subscript(whole, ast.Constant() | ast.UnaryOp() as at), [ast.Eq()], [item]) if (
                place := self.place_of(whole)
            ) and self.has_length(place):
                with suppress(ValueError):
                    self.singles[place][ast.literal_eval(at)] = ast.literal_eval(item)
            case ast.Compare(left, [ast.Lt() | ast.LtE() as op], [right]) if (
                offset := _offset(right)
            ) is not None and (place := self.place_of(left)):
                if "[" in place:
                    self.rising[place] = offset - isinstance(op, ast.Lt)
                else:
                    self._read_numbers(test)
            case ast.Compare(
                ast.Call(ast.Name("count_in"), [whole, ast.Constant(str(letter))]), [_], [ast.Constant(int(count))]
            ) if (place := self.place_of(whole)) and count <= _MOST_COUNTED:
                self.counts[self.leaves(place)[0]][letter] = count
            case ast.Compare(left, [ast.NotEq()], [right]) if all(
                self.kinds.get(self.place_of(side)) is str for side in (left, right)
            ):
                self.differing.append((self.place_of(left), self.place_of(right)))
            case _:
                self._read_numbers(test)

    def _read_each(self, body: ast.expr, loops: list[ast.comprehension]) -> None:
        match loops:
            case [ast.comprehension(ast.Name(item), ast.Call(ast.Name("leaves_of"), [whole]))]:
                for leaf in self.leaves(place) if (place := self.place_of(whole)) else ():
                    self._read(ast.parse(ast.unparse(body).replace(item, leaf), mode="eval").body)
                return
        lists = [ast.unparse(loop.iter) for loop in loops]
        crossed = len(loops) > 1 and not any(f"[{index}]" in lists[1] for index in _INDEXES)
        for name in (name for name in self.kinds if "[" not in name and self.has_length(name)):
            searched = any(f"{how}({name}{end}" in ast.unparse(body) for how in _SEARCHES for end in ",)")
            if searched or ast.unparse(body).endswith(f" in {name}") or (crossed and f"({name})" in lists[1]):
                self.caps.append(_condition(f"{{}} <= {_MOST_COMPARED}", f"len({name})"))
        text = ast.unparse(body)
        row = next((one for one, kind in self.kinds.items() if kind is tuple and f"{one}[j]" in text), "")
        for variant in [text.replace(f"{row}[j]", column) for column in self.parts[row]] if row else [text]:
            self._read(ast.parse(variant, mode="eval").body)

    def _columns(self, check: str, subject: ast.expr) -> list[str]:
        """Of a table, or of lists side by side, that a check is about. Empty for any other check."""
        if check not in _ROW_CHECKS:
            return []
        match subject:
            case ast.Call(ast.Name("rows_of"), lists):
                return [part for one in lists for part in self.parts.get(self.place_of(one), ())]
        items = self.parts.get(self.place_of(subject), [])
        return self.parts[items[0]] if items and self.kinds[items[0]] is tuple else []

    def place_of(self, node: ast.expr, *, any_item: bool = False) -> str:
        """Empty if it is no place. `a[0]` is one item, and stands for them all only with `any_item`."""
        match node:
            case ast.Name(name) if name in self.kinds:
                return name
            case ast.ListComp(ast.Subscript(_, ast.Constant(int(at))), [ast.comprehension(_, ast.Name(name))]):
                return place if (place := f"{name}[i][{at}]") in self.kinds else ""
            case ast.Subscript(whole, index) if place := self.place_of(whole, any_item=any_item):
                if self.kinds[place] is tuple:
                    return column if (column := f"{place}[{ast.unparse(index)}]") in self.kinds else ""
                if any_item or (isinstance(index, ast.Name) and index.id not in self.kinds):
                    return self.parts[place][0] if self.parts[place] else place  # A letter has its string's rules.
        return ""

    def _read_numbers(self, test: ast.expr) -> None:
        """A rule about anything but numbers is left to the check of the input that has been built."""
        with suppress(LookupError):
            self.conditions.append(Condition(self.over_numbers(test)))

    def over_numbers(self, node: ast.expr) -> ast.expr:
        """The expression with the names of numbers for its places. Raises LookupError if it has other parts."""
        if self.kinds.get(place := self.place_of(node)) is int:
            return _name(place)
        match node:
            case ast.Constant(int() | float()):
                return node
            case ast.Call(ast.Name("len" | "magnitude_of"), [part]) if place := self.place_of(part, any_item=True):
                if self.kinds[place] is tuple:
                    return ast.Constant(len(self.parts[place]))
                if self.has_length(place):
                    return _name(f"len({place})")
            case ast.Call(ast.Name("sum"), [ast.Call(ast.Name("map"), [ast.Name("len"), part])]):
                place = self.place_of(part)
                return self._sum(place, f"len({self.parts[place][0]})")
            case ast.Call(ast.Name("sum"), [part]) if self.kinds.get(f"{(place := self.place_of(part))}[i]") is int:
                return self._sum(place, f"{place}[i]")
        match node:
            case ast.Call(ast.Name() as function, parts):
                return ast.Call(function, list(map(self.over_numbers, parts)), [])
            case ast.Compare(left, ops, others):
                return ast.Compare(self.over_numbers(left), ops, list(map(self.over_numbers, others)))
            case ast.BinOp(left, op, right):
                return ast.BinOp(self.over_numbers(left), op, self.over_numbers(right))
            case ast.UnaryOp(op, operand):
                return ast.UnaryOp(op, self.over_numbers(operand))
            case ast.BoolOp(op, parts):
                return ast.BoolOp(op, list(map(self.over_numbers, parts)))
        raise LookupError

    def _sum(self, place: str, number: str) -> ast.expr:
        self.summed.add(number)
        return ast.BinOp(_name(f"len({place})"), ast.Mult(), _name(number))


def _condition(form: str, *numbers: str) -> Condition:
    """Each `{}` in the form stands for a number."""
    test = ast.parse(form.format(*(f"_{at}" for at in range(len(numbers)))), mode="eval").body
    for node in ast.walk(test):
        if isinstance(node, ast.Name) and node.id.startswith("_"):
            node.id = numbers[int(node.id[1:])]
    return Condition(test)


def _name(number: str) -> ast.Name:
    return ast.Name(number, ast.Load())


def _offset(node: ast.expr) -> int | None:
    """`c`, for an expression `i + c`."""
    match node:
        case ast.Name("i"):
            return 0
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, ast.Constant(int(step))) if (
            before := _offset(left)
        ) is not None:
            return before + (step if isinstance(op, ast.Add) else -step)
    return None


class _Plain(ast.NodeTransformer):
    """Speaks of a linked list or a tree as of the list of its values."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("values_of"), [nodes]):
                return nodes
            case ast.Call(ast.Name("size_of"), parts):
                return ast.Call(_name("len"), parts, [])
        return node
