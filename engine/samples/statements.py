"""Text as a row of top-level statements, even where prose or cut-off code lies between them."""

from __future__ import annotations

import ast
import re
import symtable
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from fuzzeval.engine.source.python import bound_names, parse

_NEXT = r"\n(?=[^\s#)\]}])(?!(?:else|finally)\s*:|(?:elif|except)\b)"
_NEXT_STATEMENT = re.compile(_NEXT)
_TOKEN = re.compile(
    r'''"""(?:[^\\]|\\.)*?"""|\'\'\'(?:[^\\]|\\.)*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#[^\n]*|\\\n'''
    rf"|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])|(?P<decorator>^@)|(?P<header>^(?:def|class|async)\b)|(?P<next>{_NEXT})",
    re.DOTALL | re.MULTILINE,
)
_DEFINES = re.compile(r"^(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)[ \t]*(?:[(:\[]|$)", re.MULTILINE)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MOST_LONG_SCANS = 50  # An unclosed bracket is scanned to the end of the text, so many of them take quadratic time.


@dataclass(frozen=True, eq=False)
class Statement:
    """One top-level statement of a reply, or a stretch that is not Python."""

    text: str  # whole lines, with the blank lines and comments above them
    nodes: tuple[ast.stmt, ...]  # several if they share a line; none if the text is not Python

    @property
    def node(self) -> ast.stmt | None:
        return self.nodes[0] if self.nodes else None

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, _DEFINITIONS) if self.nodes else bool(self.binds)

    @property
    def is_import(self) -> bool:
        return bool(self.nodes) and all(isinstance(node, ast.Import | ast.ImportFrom) for node in self.nodes)

    @property
    def is_future(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.module == "__future__"

    @property
    def is_stub(self) -> bool:
        """A function with nothing but a docstring or a placeholder in it, or a class whose methods are all such."""
        nodes = self.node.body if isinstance(self.node, ast.ClassDef) else [self.node]
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name != "__init__"]
        return bool(functions) and all(_is_placeholder(one) for function in functions for one in function.body)

    @cached_property
    def binds(self) -> frozenset[str]:
        """The global names that it sets. A star import gives "*"."""
        if not self.nodes:
            return frozenset(_DEFINES.findall(self.text)[:1])
        return frozenset(bound_names(*self.nodes))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The global names that it reads, or that functions in it declare global, at any depth."""
        if not self.nodes or self.is_import:
            return frozenset()
        try:
            with warnings.catch_warnings(action="ignore"):
                tables = [symtable.symtable(self.text, "<sample>", "exec")]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return frozenset(re.findall(r"\w+", self.text))
        names = {symbol.get_name() for symbol in tables[0].get_symbols() if symbol.is_referenced()}
        while tables:
            for table in tables.pop().get_children():
                names.update(symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
                tables.append(table)
        return frozenset(names)


def names_bound(statements: Iterable[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.binds}


def _is_placeholder(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return getattr(getattr(node.exc, "func", node.exc), "id", "") == "NotImplementedError"
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def split(text: str) -> list[Statement]:
    """Every line belongs to one statement, except for comments and blank lines at the very end."""
    if tree := parse(text):
        return _sliced(text, tree)
    statements: list[Statement] = []
    at = failures = 0
    while at < len(text):
        nearest = found.end() if (found := _NEXT_STATEMENT.search(text, at)) else len(text)
        end = _statement_end(text, at) if failures < _MOST_LONG_SCANS else nearest
        if tree := parse(text[at:end]):
            # Comments after the last statement are left for the next one.
            sliced = _sliced(text[at:end], tree) or [Statement(text[at:end], ())]
            statements += sliced
            at += sum(len(statement.text) for statement in sliced)
            continue
        if end > nearest:
            failures += 1
        statements.append(Statement(text[at:nearest], ()))
        at = nearest
    return statements


def _statement_end(text: str, start: int) -> int:
    depth, decorating = 0, False
    for token in _TOKEN.finditer(text, start):
        kind = token.lastgroup
        if kind == "next" and depth <= 0 and not decorating and _has_code(text[start : token.start()]):
            return token.end()
        depth += 1 if kind == "opens" else -1 if kind == "closes" else 0
        decorating = kind == "decorator" or (decorating and kind != "header")
    return len(text)


def _has_code(text: str) -> bool:
    return re.search(r"(?m)^[ \t]*[^\s#]", text) is not None


def _sliced(text: str, tree: ast.Module) -> list[Statement]:
    lines = text.split("\n")
    statements: list[Statement] = []
    done = 0
    for node in tree.body:
        end = node.end_lineno or node.lineno
        piece = "".join(f"{line}\n" for line in lines[done:end])
        if node.lineno <= done:
            shared = statements.pop()
            statements.append(Statement(shared.text + piece, (*shared.nodes, node)))
        else:
            statements.append(Statement(piece, (node,)))
        done = end
    return statements
