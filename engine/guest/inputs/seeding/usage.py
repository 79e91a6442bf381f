"""What a reference's code shows about one of its parameters."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...loading import Function

_CALLS_FOLLOWED = 3
_takes_format = re.compile(r"format|.*\bstr[fp]time").fullmatch
_Use = tuple[ast.AST, ast.AST, ast.AST]  # an expression, the node that holds it, and the function that it is in


class Usage:
    """The places where a function uses its parameters, and where the module's functions that it hands them to do."""

    def __init__(self, tree: ast.Module, function: Function) -> None:
        self._function = function
        self._functions = {node.name: node for node in tree.body if isinstance(node, Function)}
        self._tables = {
            ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value
            for node in (*tree.body, *ast.walk(function))
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        }
        self._parents: dict[ast.AST, ast.AST] = {}

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(node)

    def uses(self, name: str, function: Any = None, depth: int = 0) -> Iterator[_Use]:
        function = function or self._function
        nodes = list(ast.walk(function))
        self._parents |= {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        for node in nodes:
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
                yield node, self._parents[node], function
                if depth < _CALLS_FOLLOWED and (passed := self._passed_on(node)) and passed[1] is not function:
                    yield from self.uses(*passed, depth + 1)

    def _passed_on(self, node: ast.Name) -> tuple[str, Function] | None:
        """The parameter and the function that get the value, if it is an argument of one of the module's functions."""
        parent = self._parents[node]
        call = self._parents[parent] if isinstance(parent, ast.keyword) else parent
        if not isinstance(call, ast.Call) or not (callee := self._functions.get(ast.unparse(call.func))):
            return None
        names = [one.arg for one in (*callee.args.posonlyargs, *callee.args.args)]
        name = parent.arg if isinstance(parent, ast.keyword) else dict(zip(call.args, names, strict=False)).get(node)
        return (name, callee) if name else None

    def keywords(self, name: str) -> list[Any]:
        """The constants that it is tested for being equal to, or among which it is looked up."""
        found = []
        for node, parent, _ in self.uses(name):
            if isinstance(parent, ast.Attribute) and parent.attr in ("lower", "upper", "strip", "casefold"):
                node = self._parents[parent]
                parent = self._parents[node]
            match parent:
                case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()], [right]):
                    found += _literals([right if left is node else left])
                case ast.Compare(left, [ast.In() | ast.NotIn()], [table]) if left is node:
                    found += self._keys(table)
                case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]) if key is node:
                    found += self._keys(table) if isinstance(self._table(table), ast.Dict) else []
                case ast.Match(_, cases):
                    patterns = (one for case in cases for one in ast.walk(case.pattern))
                    found += _literals([one.value for one in patterns if isinstance(one, ast.MatchValue)])
        return list({repr(one): one for one in found}.values())

    def is_format(self, name: str) -> bool:
        """Whether it is handed to Python as a format, as in `name % x`, `name.format(x)` or `strftime(name)`."""
        for node, parent, _ in self.uses(name):
            match parent:
                case ast.BinOp(form, ast.Mod()) | ast.Attribute(form, "format" | "format_map") if form is node:
                    return True
                case ast.Call(callee, [*_, form]) if form is node and _takes_format(ast.unparse(callee)):
                    if ast.unparse(callee) != "format" or len(parent.args) == 2:
                        return True
        return False

    def _table(self, node: ast.expr) -> ast.expr:
        return self._tables.get(ast.unparse(node), node)

    def _keys(self, node: ast.expr) -> list[Any]:
        table = self._table(node)
        return _literals(table.keys if isinstance(table, ast.Dict) else getattr(table, "elts", []))

    def is_changed_by_recursion(self, name: str, *, is_filled: bool) -> bool:
        """Whether the function calls itself with another value for it. One that `is_filled` changes as it is passed."""
        function = self._function
        names = [one.arg for one in (*function.args.posonlyargs, *function.args.args)]
        for call in ast.walk(function):
            if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] == function.name:
                given = dict(zip(names, call.args, strict=False)) | {one.arg: one.value for one in call.keywords}
                if name in given and (is_filled or ast.unparse(given[name]) != name):
                    return True
        return False


def _literals(nodes: list[Any]) -> list[Any]:
    found = []
    for node in nodes:
        with suppress(ValueError, TypeError):
            found.append(ast.literal_eval(node))
    return [one for one in found if type(one) in (bool, int, float, str, bytes)]
