"""Questions about task code, answered without running it."""

from __future__ import annotations

import ast
import builtins
import re
import warnings
from collections import deque

_DEFINITION = re.compile(r"^def[ \t]+(\w+)", re.MULTILINE)


def parse(code: str) -> ast.Module | None:
    """The code's tree, or None if it does not compile. The engine is the one to report that."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Benchmarks are full of "\d" in plain strings.
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def defined_functions(code: str) -> list[str]:
    """Top-level function names. A pattern is much quicker than a parse, and works on code that does not compile."""
    return list(dict.fromkeys(_DEFINITION.findall(code)))


def names_in(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def called_name(node: ast.AST) -> str | None:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


def calls_in(tree: ast.AST) -> list[str]:
    """The plain names that are called, outermost first."""
    names, queue = [], deque([tree])
    while queue:
        node = queue.popleft()
        if name := called_name(node):
            names.append(name)
        queue.extend(ast.iter_child_nodes(node))
    return names


def tested_function(code: str, tests: str) -> str | None:
    """The function of `code` that `tests` call; the outermost, if they call several."""
    defined = defined_functions(code)
    mentioned = [name for name in defined if name in tests]
    if len(mentioned) == 1 and mentioned[0] + "(" in tests and len(mentioned[0]) > len("assert"):
        return mentioned[0]  # Too long to be there by chance, so the parse can be saved.
    tree = parse(tests)
    calls = calls_in(tree) if tree else re.findall(r"(\w+)\s*\(", tests)
    # A name may also be bound by an assignment, or be missing along with the rest of the solution.
    bound = re.findall(r"^(\w+)[ \t]*=", code, re.MULTILINE)
    unknown = [name for name in calls if not hasattr(builtins, name)] if not defined else []
    return next(iter([name for name in calls if name in defined] or [n for n in calls if n in bound] or unknown), None)
