"""The part of a module that a call of its entry point can lead to."""

from __future__ import annotations

import ast

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def reachable_part(tree: ast.Module, entry_point: str) -> ast.Module:
    """The whole module, if no top-level statement shows where the entry point is."""
    binds = {node: _bound_by(node) for node in tree.body}
    own = {name for names in binds.values() for name in names}
    needed = {entry_point.partition(".")[0], "Solution"} & own
    if not needed or sum(isinstance(node, _Definition) for node in tree.body) < 2:
        return tree
    uses = {node: _names_in(node) & own for node in tree.body}
    variables = {name for node, names in binds.items() if not isinstance(node, _Definition) for name in names}
    # A decorator or a call may put a function in a table, from which the entry point takes it without naming it.
    joins: dict[ast.stmt, set[str]] = {}
    for node in (node for node in tree.body if getattr(node, "decorator_list", not binds[node])):
        named = _names_in(*getattr(node, "decorator_list", [node])) & own
        tables = variables & {name for other in tree.body if binds[other] & named for name in uses[other]}
        joins[node] = tables | (named if not binds[node] else named & (variables | _owners(node)))
    reached: set[ast.stmt] = {node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)}
    while new := [
        node for node in tree.body if node not in reached and needed & binds[node].union(joins.get(node, ()))
    ]:
        reached.update(new)
        needed = needed.union(*(uses[node] for node in new))
    return ast.Module([node for node in tree.body if node in reached], [])


def unreachable_lines(tree: ast.Module, entry_point: str) -> set[int]:
    reached = set(reachable_part(tree, entry_point).body)
    idle = (node for node in tree.body if node not in reached)
    return {line for node in idle for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)}


def called_lines(tree: ast.Module, entry_point: str) -> set[int]:
    """Those that a call may run, as against those that run when the module is loaded, or never."""
    functions = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    called = (node for node in ast.walk(reachable_part(tree, entry_point)) if isinstance(node, functions))
    return {line for node in called for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)}


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _Definition):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return _names_in(*(one for one in targets if not isinstance(one, ast.Attribute | ast.Subscript)))
    if not isinstance(statement, ast.If | ast.Try | ast.With):
        return set()
    return {
        name
        for node in ast.walk(statement)
        if node is not statement and isinstance(node, ast.stmt)
        for name in _bound_by(node)
    }


def _owners(definition: ast.stmt) -> set[str]:
    """`f` for the decorator `f.register`."""
    parts = (part for one in vars(definition)["decorator_list"] for part in ast.walk(one))
    return _names_in(*(part for part in parts if isinstance(part, ast.Attribute)))


def _names_in(*nodes: ast.AST) -> set[str]:
    return {inner.id for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name)}
