"""What a reference's own code shows about its inputs."""

from __future__ import annotations

import ast
import re
from typing import Any

CHARACTERS, ZEROS = "which characters a string holds", "whether an item is zero"
_BEYOND_ADDING = (ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.Subscript, ast.While, ast.BitAnd, ast.BitXor)
_NUMERIC_HELPERS = ("math", "range", "divmod", "pow", "filter", "all", "any", "bool", "operator", "numpy")
_reads_characters = re.compile(
    r"re|string|ord|int|float|eval|sort|sorted|min|max|is[a-z]{5,9}(?<!instance)"
    r"|lower|upper|title|capitalize|swapcase|casefold|[lr]?(split|strip)|splitlines|encode"
).fullmatch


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


def blind_spots(tree: ast.Module) -> frozenset[str]:
    """What the code never looks at, and so cannot have been written to rule out."""
    nodes = list(ast.walk(tree))
    hints = {part for node in nodes for name in ("annotation", "returns") for part in _parts(getattr(node, name, None))}
    fields = ("id", "attr", "module", "name")
    names = {getattr(node, field, None) for node in nodes if node not in hints for field in fields}
    reads_text = any(_reads_characters(str(name)) for name in names)
    reads_text = reads_text or any(isinstance(value, str | bytes) and value for value in constants_of(tree))
    computes = any(isinstance(node, _BEYOND_ADDING) for node in nodes if node not in hints)
    computes = computes or not names.isdisjoint(_NUMERIC_HELPERS)
    return frozenset(spot for spot, seen in ((CHARACTERS, reads_text), (ZEROS, computes)) if not seen)


def _parts(node: ast.AST | None) -> list[ast.AST]:
    return list(ast.walk(node)) if node else []
