"""Subscripts as Python has them, counted from 0, and the loops that bind their indexes."""

from __future__ import annotations

import ast
import re

from fuzzeval.engine.constraints.names import INDEXES, Names, parsed, variables_in

_LARGEST_POWER = 1000  # A larger exponent is cut to it, which only narrows a bound.


def _offset(index: ast.expr) -> tuple[str, int] | None:
    """`i + 1` as its name and its number."""
    found = re.fullmatch(r"([ijk])(?: ([-+] \d+))?", ast.unparse(index))
    return (found[1], int((found[2] or "0").replace(" ", ""))) if found else None


def _plus(term: str, number: int) -> str:
    return f"{term} {'+' if number > 0 else '-'} {abs(number)}" if number else term


def _step(node: ast.expr) -> int | None:
    """The whole number that is added last, if one is."""
    match node:
        case ast.BinOp(_, ast.Add() | ast.Sub() as sign, ast.Constant(int() as number)):
            return number if isinstance(sign, ast.Add) else -number
    return None


def _root(place: ast.expr) -> str:
    while isinstance(place, ast.Subscript):
        place = place.value
    return getattr(place, "id", "")


class Indexes(ast.NodeTransformer):
    """Renumbers the subscripts of one test, and finds the list that each index runs over."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.lists: dict[str, ast.expr] = {}
        self._firsts: dict[str, int] = {}
        self._offsets: dict[str, list[int]] = {}
        self._as_values: list[ast.Name] = []

    def shifted(self, tree: ast.expr) -> ast.expr:
        tree = self.visit(tree)
        for node in self._as_values:
            if first := self._firsts.get(node.id):
                node.id = f"({node.id} + {first})"
        self._as_values = []
        return parsed(ast.unparse(tree))

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in INDEXES:
            self._as_values.append(node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        node.value = self.visit(node.value)
        if isinstance(node.slice, ast.Slice):
            return node
        first = self._names.first_index(_root(node))
        if isinstance(node.value, ast.Subscript):
            first = min(first, 1)
        if (offset := _offset(node.slice)) and (offset[0] != "k" or "k" not in self._names):
            index, step = offset
            self.lists.setdefault(index, node.value)
            step += self._firsts.setdefault(index, first) - first
            self._offsets.setdefault(index, [0]).append(step)
            node.slice = parsed(_plus(index, step))
        else:
            node.slice = parsed(_plus(ast.unparse(self.visit(node.slice)), -first))
        return node

    def is_narrowed_by(self, condition: ast.expr) -> bool:
        """False if a condition says only that an index is in range, or is about one that the test lacks."""
        indexes = variables_in(condition) & {*INDEXES} - self._names.kinds.keys()
        if not isinstance(condition, ast.Compare) or not indexes or "[" in ast.unparse(condition):
            return True
        if not indexes <= self.lists.keys():
            return False
        low, high = ast.unparse(condition.left), ast.unparse(condition.comparators[0])
        if isinstance(condition.ops[0], ast.LtE) and high in indexes and low.isdigit():
            return int(low) > self._firsts[high] - min(self._offsets[high])
        if isinstance(condition.ops[0], ast.Lt | ast.LtE) and low in indexes and high not in indexes:
            is_short = "-" in high or (isinstance(condition.ops[0], ast.Lt) and self._firsts[low] > 0)
            last = f"{high}-1" if isinstance(condition.ops[0], ast.Lt) else high
            is_last = self._names.ends_at(_root(self.lists[low]), last) or max(self._offsets[low]) > 0
            return is_short and not is_last and self._firsts[low] > 0
        return True

    def loops(self) -> str:
        loops = ""
        for index, whole in self.lists.items():
            before, after = -min(self._offsets[index]), max(self._offsets[index])
            loops += (
                f" for {index} in range({f'{before}, ' * (before > 0)}{_plus(f'len({ast.unparse(whole)})', -after)})"
            )
        return loops


class Folded(ast.NodeTransformer):
    """Works out arithmetic on numbers, so that a bound is one literal."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("sum"), [ast.Call(ast.Name("list"), [inner])]):
                node.args = [inner]
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        """1e9 is a whole number."""
        return ast.Constant(int(node.value)) if type(node.value) is float and 1e3 <= node.value <= 1e22 else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if (outer := _step(node)) is not None and not isinstance(node.left, ast.Constant | ast.UnaryOp):
            inner = _step(node.left)
            base = node.left.left if inner is not None and isinstance(node.left, ast.BinOp) else node.left
            return parsed(_plus(ast.unparse(base), outer + (inner or 0)))
        try:
            left, right = abs(ast.literal_eval(node.left)), abs(ast.literal_eval(node.right))
        except (ValueError, TypeError):
            return node
        if isinstance(node.op, ast.Pow) and left > 100 and right > 9:
            raise ValueError("too large a power")
        if isinstance(node.op, ast.Pow) and right > _LARGEST_POWER:
            node.right = ast.Constant(_LARGEST_POWER)
        # Two numbers and one operator are all that is in it.
        return parsed(repr(eval(ast.unparse(node), {})))
