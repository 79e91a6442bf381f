"""Programs that count on a judge running them as the body of a function."""

from __future__ import annotations

import ast
import re
import warnings

from fuzzeval.engine.source.python import parse


def runnable_alone(source: str) -> str:
    """The program inside a function, if a top-level `return` or `nonlocal` needs that. Otherwise it is unchanged."""
    if not re.search(r"\b(?:return|nonlocal)\b", source) or _compiles(source) or not (tree := parse(source)):
        return source
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    function, call = ast.parse("def _program(): pass\n_program()").body
    assert isinstance(function, ast.FunctionDef)
    function.body = [node for node in tree.body if node not in imports]
    wrapped = ast.unparse(ast.Module([*imports, function, call], [])) + "\n"
    return wrapped if _compiles(wrapped) else source


def _compiles(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<program>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
