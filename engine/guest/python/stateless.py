"""Proving from a module's text that one call of its functions can leave nothing behind for the next."""

from __future__ import annotations

import ast

# No public function of these remembers anything that changes a result.
_MODULES = frozenset(
    (
        *("bisect", "cmath", "collections", "copy", "fractions", "functools", "hashlib", "heapq", "itertools", "math"),
        *("operator", "re", "statistics", "string", "typing"),
    )
)
# These reach an object's attributes, the module's names or the world outside without the syntax for it.
_BACK_DOORS = frozenset(
    (
        *("attrgetter", "methodcaller", "getattr", "setattr", "delattr", "globals", "locals", "vars", "dir"),
        *("eval", "exec", "compile", "open", "input", "id", "sys", "random"),
    )
)
_IMMUTABLE = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator, ast.Load)


def is_stateless(tree: ast.Module) -> bool:
    """True only if loading the module makes nothing that can change, and its code stores nothing outside a call."""
    return all(map(_makes_nothing_mutable, tree.body)) and not any(map(_may_reach_out, ast.walk(tree)))


def _makes_nothing_mutable(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef):
        defaults = filter(None, (*statement.args.defaults, *statement.args.kw_defaults))
        return not statement.decorator_list and all(map(_is_immutable, defaults))
    if isinstance(statement, ast.Assign | ast.Expr):
        return _is_immutable(statement.value)
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _is_immutable(value: ast.expr) -> bool:
    return all(isinstance(node, _IMMUTABLE) for node in ast.walk(value))


def _may_reach_out(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id in _BACK_DOORS or node.id.startswith("__")
    if isinstance(node, ast.Attribute):
        # `re.compile` is no back door.
        return not isinstance(node.ctx, ast.Load) or (node.attr != "compile" and _is_hidden(node.attr))
    if isinstance(node, ast.Import):
        return any(alias.name not in _MODULES for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        return bool(node.level) or node.module not in _MODULES or any(_is_hidden(alias.name) for alias in node.names)
    return isinstance(node, ast.Global)


def _is_hidden(name: str) -> bool:
    return name.startswith("_") or name in _BACK_DOORS
