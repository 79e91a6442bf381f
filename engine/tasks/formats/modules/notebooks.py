"""A Jupyter notebook as a module: its definitions with what they need, and its asserts as test code."""

from __future__ import annotations

import ast
import builtins
import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text
from fuzzeval.engine.files.text import unix_lines
from fuzzeval.engine.guest.base_tests.names import Globals
from fuzzeval.engine.source.python import bound_names, first_line, names_in, parse
from fuzzeval.engine.tasks.formats.modules.definitions import Definition
from fuzzeval.engine.tasks.formats.modules.own_tests import is_assertion, is_test

_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun", "ipytest")
_magic = re.compile(r"([ \t]*)(?:(?:[\w, ]+= *)?[%!]|\?|[\w.]+\?+\s*$)").match


class Notebook(NamedTuple):
    """The Python in a notebook."""

    source: str
    cells: list[int]  # for each line of the source
    test_code: list[ast.stmt]

    def place_of(self, line: int) -> str:
        return f"cell {self.cells[line - 1]}"


class _Statement(NamedTuple):
    cell: int
    node: ast.stmt
    text: str
    binds: set[str]
    changes: set[str]  # variables whose items or attributes it may set
    uses: set[str]


def read(path: str) -> Notebook:
    """A name has its last definition, as it does after the notebook has been run from top to bottom."""
    statements = [one for number, code in _cells(path) for one in _statements(number, code)]
    last = {one.node.name: at for at, one in enumerate(statements) if isinstance(one.node, Definition)}
    kept = _with_needs(statements, set(last.values()))
    lines, cells = list[str](), list[int]()
    for one in (statements[at] for at in sorted(kept)):
        is_apart = lines and (isinstance(one.node, Definition) or cells[-1] != one.cell)
        lines += (new := [*([""] if is_apart else []), *one.text.split("\n")])
        cells += [one.cell] * len(new)
    return Notebook("".join(f"{line}\n" for line in lines), cells, list(_tests(statements, last, kept)))


def _cells(path: str) -> Iterator[tuple[int, str]]:
    try:
        notebook: Any = json.loads(read_text(path))
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        language = str(notebook.get("metadata", {}).get("kernelspec", {}).get("language") or "python")
        if not language.lower().startswith("python"):
            raise InputError(f"{path} is a notebook in {language[:40]}. Give one in Python.")
        for number, cell in enumerate(cells, 1):
            if cell["cell_type"] == "code":
                yield number, unix_lines("".join(cell.get("source") or cell.get("input") or ""))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not JSON. Save the notebook again.") from None
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path} has no list of `cells` as Jupyter writes it. Save the notebook again.") from None


def _statements(cell: int, code: str) -> Iterator[_Statement]:
    """A cell that is not Python, even without its magics and shell lines, has none."""
    if (magic := re.match(r"\s*%%(\w+)", code)) and magic[1] not in _PYTHON_CELL_MAGICS:
        return
    lines = textwrap.dedent(code).split("\n")
    for _ in lines:  # Only a line that Python refuses is a magic: one that starts with `%` may continue an expression.
        if (at := _refused_line("\n".join(lines))) is None or not (magic := _magic(lines[at])):
            break
        timed = re.match(r"\s*%time +(.*)", lines[at])
        while lines[at].endswith("\\") and at + 1 < len(lines):
            lines[at] = lines.pop(at + 1)
        lines[at] = magic[1] + (timed[1] if timed else "pass")
    tree = parse("\n".join(lines))
    for node in tree.body if tree else ():
        own = "\n".join(lines[first_line(node) - 1 : node.end_lineno])
        text = own if isinstance(node, Definition) else ast.unparse(node)
        uses = set(Globals.of(text).read) | (names_in(node) if isinstance(node, ast.AugAssign) else set())
        yield _Statement(cell, node, text, bound_names(node), _changed_by(node), uses)


def _refused_line(code: str) -> int | None:
    try:
        return None if parse(code) else ast.parse(code) and None
    except SyntaxError as error:
        return min(error.lineno or 1, code.count("\n") + 1) - 1
    except (ValueError, RecursionError, MemoryError):
        return None


def _changed_by(node: ast.stmt) -> set[str]:
    parts = [] if isinstance(node, Definition) or is_assertion(node) else list(ast.walk(node))
    targets = [
        one for one in parts if isinstance(one, ast.Subscript | ast.Attribute) and isinstance(one.ctx, ast.Store)
    ]
    calls = [one.value.func for one in parts if isinstance(one, ast.Expr) and isinstance(one.value, ast.Call)]
    return names_in(*(one.value for one in (*targets, *calls) if isinstance(one, ast.Subscript | ast.Attribute)))


def _with_needs(statements: list[_Statement], wanted: set[int]) -> set[int]:
    """With the statements that give their names the values that they read. Plots, prints and downloads stay out."""
    kept, waiting = set(wanted), list(wanted)
    kept |= {at for at, one in enumerate(statements) if getattr(one.node, "module", "") == "__future__"}
    for at in waiting:
        one = statements[at]
        # A function's body reads its names when it is called, which is after the last cell.
        ends = {at, len(statements)} if isinstance(one.node, Definition) else {at}
        if isinstance(one.node, Definition) and not one.uses & _read_at_once(one.node):
            ends = {len(statements)}
        new = {place for name in one.uses for end in ends for place in _giving(statements, name, end)} - kept
        kept |= new
        waiting += new
    return kept


def _read_at_once(node: Definition) -> set[str]:
    inner = {part for one in ast.walk(node) if isinstance(one, ast.FunctionDef) for part in one.body}
    return names_in(node) - names_in(*inner) | names_in(*node.decorator_list)


def _giving(statements: list[_Statement], name: str, end: int) -> Iterator[int]:
    """The last statement before `end` that binds the name, and those after it that change its value."""
    places = [at for at in range(end) if name in statements[at].binds]
    if not places:
        yield from () if hasattr(builtins, name) else (at for at in range(end) if "*" in statements[at].binds)
        return
    yield places[-1]
    if isinstance(statements[places[-1]].node, ast.Import | ast.ImportFrom):
        yield from (at for at in places if isinstance(statements[at].node, ast.Import))
    else:
        yield from (at for at in range(places[-1], end) if name in statements[at].changes)


def _tests(statements: list[_Statement], last: dict[str, int], kept: set[int]) -> Iterator[ast.stmt]:
    """Each assert as a function, with the variables that it had. One about an earlier definition is left out."""
    for at, one in enumerate(statements):
        if is_assertion(one.node) and all(last.get(name, -1) < at for name in one.uses):
            needed = [statements[place] for place in sorted(_with_needs(statements[: at + 1], {at}))]
            own = [other.node for other in needed if not _is_in_module(other, statements, kept)]
            function = ast.parse(f"def test_cell_{one.cell}_line_{one.node.lineno}(): pass").body[0]
            vars(function)["body"] = own
            yield function


def _is_in_module(one: _Statement, statements: list[_Statement], kept: set[int]) -> bool:
    is_shared = isinstance(one.node, Definition) or "*" in one.binds
    return (is_shared and not is_test(one.node, set())) or any(statements[at] is one for at in kept)
