"""Questions about task code, answered without running it."""

from __future__ import annotations

import ast
import builtins
import re
import warnings

_DEFINITION = re.compile(r"^def[ \t]+(\w+)", re.MULTILINE)
_OPENING_CALL = re.compile(r"assert\s+(\w+)\(")


def parse(code: str) -> ast.Module | None:
    """The code's tree, or None if it does not compile. The engine is the one to report that."""
    with warnings.catch_warnings(action="ignore"):  # Benchmarks are full of "\d" in plain strings.
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def defined_functions(code: str) -> list[str]:
    """Top-level function names. A pattern is much quicker than a parse, and works on code that does not compile."""
    return list(dict.fromkeys(_DEFINITION.findall(code)))


def names_in(*nodes: ast.AST) -> set[str]:
    return {child.id for node in nodes for child in ast.walk(node) if isinstance(child, ast.Name)}


def bound_names(*statements: ast.AST) -> set[str]:
    """The names that statements set in their own scope. A star import gives "*"."""
    names, nodes = set(), list(statements)
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                names.add(node.id)
        elif isinstance(node, ast.Assign):
            nodes.extend(node.targets)
        elif not isinstance(node, ast.Expr | ast.Assert | ast.comprehension):
            nodes.extend(ast.iter_child_nodes(node))
    return names


def first_line(node: ast.stmt) -> int:
    """Decorators count."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def called_name(node: ast.AST) -> str | None:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


def calls_in(tree: ast.AST) -> list[str]:
    """The plain names that are called, outermost first."""
    return [name for node in ast.walk(tree) if (name := called_name(node))]


def tested_function(code: str, tests: str) -> str | None:
    """The function of `code` that `tests` call; the outermost, if they call several."""
    defined = defined_functions(code)
    opening = _OPENING_CALL.match(tests)
    if opening and opening[1] in defined:
        return opening[1]  # Nothing is further out than this call. It spares nine in ten MBPP tasks a parse.
    tree = parse(tests)
    calls = calls_in(tree) if tree else re.findall(r"(\w+)\s*\(", tests)
    assigned = re.findall(r"^(\w+)[ \t]*=", code, re.MULTILINE)
    # With no solution to consult, whatever Python does not provide must be the function that is asked for.
    asked_for = [] if defined else [name for name in calls if not hasattr(builtins, name)]
    return next((name for known in (defined, assigned, asked_for) for name in calls if name in known), None)


def syntax_fault(constraint: str) -> str:
    """Why this is not one Python expression, or nothing. It is only parsed."""
    try:
        ast.parse(constraint.strip(), mode="eval")
    except (RecursionError, MemoryError):
        return "nested too deeply for Python's parser"
    except (SyntaxError, ValueError) as error:
        return f"not a Python expression: {getattr(error, 'msg', error)}"
    return ""


def with_prelude(prelude: str, source: str) -> str:
    """The two as one file, for a tool that runs no prelude. An import from `__future__` has to stay first."""
    if not prelude:
        return source
    futures = re.compile(r"(?m)^from __future__ import [\w, ]+$")
    return "\n".join([*futures.findall(source), prelude, futures.sub("", source)])
