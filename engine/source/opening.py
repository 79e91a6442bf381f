"""The line at which a reader wants a program to open: its function, past the imports and any long docstring."""

from __future__ import annotations

import ast
import re
from functools import lru_cache

from fuzzeval.engine.source.python import parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
_SHORT_HEAD = 3  # lines from a `def` to its first statement
_reads_stdin = re.compile(r"\binput\(|\bstdin\b|\bopen\(0").search
_is_preamble = re.compile(r"\s*($|#|//|\*|(using|use|import|from|package|typedef|extern)\b|\"[\w/]+\"$|\)$)").match


@lru_cache(maxsize=64)
def opening_line(source: str, entry_point: str = "") -> int:
    """Without an entry point, the function is the first that no other uses. Zero if nothing is found."""
    name = entry_point.rpartition(".")[2]
    if (tree := parse(source)) is None:
        return _by_text(source, name)
    definition = None if not name and _reads_stdin(source) else _definition(tree, name)
    if definition is None:
        body = tree.body[ast.get_docstring(tree) is not None :]
        return next((node.lineno for node in body if not isinstance(node, ast.Import | ast.ImportFrom)), 0)
    body = definition.body[ast.get_docstring(definition) is not None :]
    return body[0].lineno if body and body[0].lineno - definition.lineno > _SHORT_HEAD else definition.lineno


def _definition(tree: ast.Module, name: str) -> Function | ast.ClassDef | None:
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    methods = [node for owner in classes if name or owner.name == "Solution" for node in owner.body]
    functions = [node for node in (*methods, *tree.body) if isinstance(node, Function)]
    every: list[Function | ast.ClassDef] = [*functions, *classes]
    if named := [node for node in every if node.name == name]:
        return named[-1]  # A reply often repeats the prompt's empty definition before its own.
    used = {
        getattr(part, "id", None) or getattr(part, "attr", None)
        for node in functions
        for part in ast.walk(node)
        if node.name not in ("main", "check", getattr(part, "id", None), getattr(part, "attr", None))
    }
    first = next((node.name for node in every if node.name not in used), None)
    return next((node for node in reversed(every) if node.name == first), None)


def _by_text(source: str, name: str) -> int:
    """For another language, or Python that does not compile."""
    code = re.sub(r"/\*.*?\*/", lambda comment: "\n" * comment[0].count("\n"), source, flags=re.DOTALL)
    lines = [(number, line) for number, line in enumerate(code.split("\n"), 1) if not _is_preamble(line)]
    defines = re.compile(rf"\b{re.escape(name or 'main')}\s*[(<][^;]*($|\{{)").search
    return next((number for number, line in lines if defines(line)), lines[0][0] if lines else 0)
