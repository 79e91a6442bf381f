"""What a reference's own code gives away about its inputs."""

from __future__ import annotations

import ast
import re
from typing import Any


def constants_of(tree: ast.AST) -> list[Any]:
    """The numbers, strings and bytes written in the code, docstrings and returned constants aside."""
    prose: set[ast.AST] = set()
    found: dict[tuple[type, Any], None] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr | ast.Return) and node.value:
            prose.add(node.value)
        elif isinstance(node, ast.Constant) and node not in prose:
            found[type(node.value), node.value] = None
    return [value for kind, value in found if kind in (int, float, str, bytes)]


def string_groups(tree: ast.AST) -> tuple[list[str], ...]:
    """The strings that the code lists together, or compares one expression with: each may be a vocabulary."""
    groups: dict[object, list[str]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            owner, parts = ast.dump(node.left), list[Any](node.comparators)
        else:
            owner, parts = str(id(node)), node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", [])
        if parts and all(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in parts):
            groups.setdefault(owner, []).extend(part.value for part in parts)
    return tuple(list(dict.fromkeys(words)) for words in groups.values() if len(set(words)) > 2)


def zero_cases(tree: ast.Module) -> tuple[str, ...]:
    """The names that a function tests with `== 0` before it does anything else: it was written with zero in mind."""
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    openings = [node.test for function in functions for node in function.body[:3] if isinstance(node, ast.If)]
    return tuple(name for test in openings for name in re.findall(r"\b(\w+) == 0\b", ast.unparse(test)))


def unreachable_lines(tree: ast.Module, entry_point: str) -> set[int]:
    """The lines of top-level functions that neither the entry point nor the module's other code can lead to."""
    idle = [node for node in tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
    waiting: list[ast.AST] = [node for node in tree.body if node not in idle]
    named = {entry_point}
    while waiting := waiting + [node for node in idle if node.name in named]:
        idle = [node for node in idle if node.name not in named]
        named |= {node.id for root in waiting for node in ast.walk(root) if isinstance(node, ast.Name)}
        waiting = []
    return {line for node in idle for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)}
