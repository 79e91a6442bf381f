"""What base tests do with the results of calls, as far as their text shows."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from fuzzeval.engine.targets.python.changes import is_read, name_called

Parents = Mapping[ast.AST, ast.AST]
ORDER_BLIND = ("set", "frozenset", "sorted", "Counter", "assertCountEqual")
_SIZE_AND_TYPE = ("len", "isinstance", "type", "assertIsInstance", "print")


def uses_of(calls: Sequence[ast.AST], parents: Parents) -> list[ast.AST]:
    """Each call, or else each place where its variable is read. Looks at only its size or type are left out."""
    uses: list[ast.AST] = []
    for call in calls:
        parent = parents[call]
        if isinstance(parent, ast.Assign) and isinstance(target := parent.targets[0], ast.Name):
            uses += _reads_after(target, parents)
        elif not isinstance(parent, ast.Expr):
            uses.append(call)
    return [use for use in uses if name_called(parents[use]) not in _SIZE_AND_TYPE and not _is_in_message(use, parents)]


def _reads_after(target: ast.Name, parents: Parents) -> list[ast.AST]:
    """Up to where the variable is next set."""
    scope: ast.AST = target
    while not isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef | ast.Module):
        scope = parents[scope]
    names = [node for node in ast.walk(scope) if isinstance(node, ast.Name) and node.id == target.id]
    reads: list[ast.AST] = []
    for name in sorted(
        (one for one in names if one.lineno > target.lineno), key=lambda one: (one.lineno, not is_read(one))
    ):
        if not is_read(name):
            break
        reads.append(name)
    return reads


def _is_in_message(use: ast.AST, parents: Parents) -> bool:
    return isinstance(parents[use], ast.FormattedValue) or getattr(parents[use], "msg", None) is use


def is_order_blind(use: ast.AST, parents: Parents) -> bool:
    return name_called(parents[use]) in ORDER_BLIND


def is_truth_tested(use: ast.AST, parents: Parents) -> bool:
    parent = parents[use]
    if isinstance(parent, ast.UnaryOp):
        return isinstance(parent.op, ast.Not)
    return (isinstance(parent, ast.Assert) and parent.test is use) or name_called(parent) in (
        "assertTrue",
        "assertFalse",
    )
