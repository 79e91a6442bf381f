"""The parts of a test whose meaning depends on the types of the inputs."""

from __future__ import annotations

import ast
import re

from fuzzeval.engine.constraints.indexes import Folded, Indexes
from fuzzeval.engine.constraints.names import INDEXES, Kind, Names, parsed, variables_in

_OF_LISTS = ("is_distinct", "is_sorted", "is_permutation", "is_tree", "is_connected", "has_distinct_edges")
_is_family = re.compile(r"\[(\w+)\d(?:, \1\d)*\]").fullmatch  # [a_1, a_2]
_OF_ITEMS = ("is_prime", "is_power_of_two", "decimals_of", "is_time", "is_date", "is_balanced")


class Typed(ast.NodeTransformer):
    """Settles what depends on the inputs' types, such as whether `|s|` is a length."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        left, right = node.left, node.comparators[0]
        kinds = self._names.kind_of(left), self._names.kind_of(right)
        if isinstance(node.ops[0], ast.In | ast.NotIn):
            node.left = self._item(left)
        elif isinstance(node.ops[0], ast.Eq | ast.NotEq) and (kinds[0].is_text or kinds[1].is_text):
            if isinstance(right, ast.Constant):
                node.comparators = [ast.Constant(str(right.value))]
            elif isinstance(right, ast.Name) and right.id not in self._names:
                node.comparators = [ast.Constant(right.id)]
        elif not (kinds[0].is_text and kinds[1].is_text) and "'" not in ast.unparse(left)[:1] + ast.unparse(right)[:1]:
            node.left, node.comparators = self._number(left), [self._number(right)]
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        """A slice of a list of strings is one of each string."""
        self.generic_visit(node)
        if isinstance(node.slice, ast.Slice) and self._names.kind_of(node.value).is_text:
            node.value = self._item(node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        node.left, node.right = self._number(self.visit(node.left)), self._number(self.visit(node.right))
        return node

    def _item(self, node: ast.expr) -> ast.expr:
        """A list that is compared stands for each of its items."""
        if isinstance(node, ast.List) and not _is_family(ast.unparse(node)):
            return node
        free = [index for index in INDEXES if index not in variables_in(node) and index not in self._names]
        for index in free[: self._names.kind_of(node).depth]:
            node = ast.Subscript(node, ast.Name(index))
        return node

    def _number(self, node: ast.expr) -> ast.expr:
        node = self._item(node)
        is_digits = self._names.kind_of(node) in (Kind(0, "str"), Kind(0, "char"))
        return parsed(f"int({ast.unparse(node)})") if is_digits else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = getattr(node.func, "id", "")
        if function == "every":
            return self._every(node.args[0])
        match node:  # It is a row that is sorted, and not the rows.
            case ast.Call(ast.Name("is_sorted"), [ast.Call(ast.Name("every"), [row]), _]) if self._is_row(row):
                node.args[0] = row
        self.generic_visit(node)
        if not node.args:
            return node
        kind, inner = self._names.kind_of(first := node.args[0]), ast.unparse(first)
        if function == "whole":
            return first
        if function == "size" and inner.startswith("len("):
            return first
        if function == "size":  # of each string, where a list has strings
            return parsed(f"len({ast.unparse(self._item(first)) if kind.is_text else inner})")
        if function == "len" and kind == Kind(0, "int"):
            return parsed(f"len(str({inner}))")
        if function == "abs" and kind.is_text:
            return parsed(f"len({ast.unparse(self._item(first))})")
        if function == "abs" and isinstance(first, ast.Name | ast.Subscript):
            return parsed(f"abs({ast.unparse(self._item(first))})" if kind.is_number else f"magnitude_of({inner})")
        if function == "sum" and not isinstance(first, ast.ListComp) and kind in (Kind(0, "int"), Kind(0, "float")):
            return first  # over test cases
        if function in _OF_LISTS and kind.is_number and not kind.depth and "calls" not in self._names:
            raise ValueError("a check of a list on a number")
        if function == "is_among" and kind.is_text and isinstance(choices := node.args[1], ast.List):
            choices.elts = [ast.Constant(str(getattr(one, "value", ast.unparse(one)))) for one in choices.elts]
        if function == "count_in" and kind == Kind(0, "int"):
            node.args[0], kind = parsed(f"str({inner})"), Kind(0, "str")
        if function == "count_in" and kind.is_text and isinstance(node.args[1], ast.Constant):
            node.args[1] = ast.Constant(str(node.args[1].value))
        if function in _OF_ITEMS:
            node.args[0] = self._item(first)
        return node

    def _is_row(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Subscript) and self._names.kind_of(node).depth > 0

    def _every(self, node: ast.expr) -> ast.expr:
        is_whole = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "whole"
        node = self.visit(node)
        if isinstance(node, ast.List) and all(self._names.kind_of(one).depth == 1 for one in node.elts):
            node.elts = list(map(self._item, node.elts))
        text = ast.unparse(node)
        if is_whole or not variables_in(node) & {*INDEXES} - self._names.kinds.keys():
            return node
        if found := re.fullmatch(r"(\w+|\[[\w, ]+\])\[[ijk]\]", text):
            return parsed(found[1])
        if found := re.fullmatch(r"len\((\w+)\[[ijk]\]\)", text):
            return parsed(f"list(map(len, {found[1]}))")
        if re.fullmatch(r"\[\w+\[i\](?:, \w+\[i\])+\]", text):
            return parsed(f"rows_of({text[1:-1].replace('[i]', '')})")
        indexes = Indexes(self._names)
        text = ast.unparse(Folded().visit(indexes.shifted(node)))
        if found := re.fullmatch(r"(\w+)\[i\](\[\d\])", text):
            return parsed(f"[_x{found[2]} for _x in {found[1]}]")
        return parsed(f"[{text}{indexes.loops()}]")
