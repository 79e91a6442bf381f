"""A Jupyter notebook as a module: its definitions with what they need, and its asserts as test code."""

from __future__ import annotations

import ast
import builtins
import json
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text
from fuzzeval.engine.files.text import unix_lines
from fuzzeval.engine.guest.base_tests.names import Globals
from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.source.python import bound_names, first_line, names_in, parse
from fuzzeval.engine.tasks.formats.modules.definitions import Definition
from fuzzeval.engine.tasks.formats.modules.found_tests import one_name_each
from fuzzeval.engine.tasks.formats.modules.own_tests import is_assertion, is_test

_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun", "ipytest")
_magic = re.compile(r"([ \t]*)(?:(?:[\w, ]+= *)?[%!]|\?|[\w.]+\?+\s*$)").match


class Part(NamedTuple):
    """Some of a notebook's code as a module, and the tests for that."""

    source: str
    cells: list[int]  # for each line of the source
    test_code: list[ast.stmt]


class _Statement(NamedTuple):
    cell: int
    node: ast.stmt
    text: str
    binds: set[str]
    changes: set[str]  # variables whose items or attributes it may set
    uses: set[str]


class Notebook:
    """A name has its last definition, as it does after the notebook has been run from top to bottom."""

    def __init__(self, path: str) -> None:
        self._statements = [one for number, code in _cells(path) for one in _statements(number, code)]
        self._last = {one.node.name: at for at, one in enumerate(self._statements) if isinstance(one.node, Definition)}

    def definitions(self) -> Part:
        return self._part(set(self._last.values()), [])

    def part_for(self, name: str) -> Part:
        """Only what one definition needs, so that another's download or missing library does not stop it."""
        kept = _with_needs(self._statements, {self._last.get(name.partition(".")[0], self._last.get("Solution", 0))})
        return self._part(kept, list(self._tests(kept)))

    def _part(self, kept: set[int], tests: list[ast.stmt]) -> Part:
        lines, cells = list[str](), list[int]()
        for one in (self._statements[at] for at in sorted(kept)):
            is_apart = lines and (isinstance(one.node, Definition) or cells[-1] != one.cell)
            lines += (new := [*([""] if is_apart else []), *one.text.split("\n")])
            cells += [one.cell] * len(new)
        return Part("".join(f"{line}\n" for line in lines), cells, tests)

    def _tests(self, kept: set[int]) -> Iterator[ast.stmt]:
        """An assert becomes a function, with the variables that it had. One about an earlier definition is dropped."""
        statements = self._statements
        for at, one in enumerate(statements):
            if is_test(one.node, set()) and at in self._last.values():
                yield from (statements[place].node for place in sorted(_with_needs(statements, {at}) - kept))
            elif is_assertion(one.node) and all(self._last.get(name, -1) < at for name in one.uses):
                needed = [statements[place] for place in sorted(_with_needs(statements[: at + 1], {at}) - kept)]
                yield from (other.node for other in needed if "*" in other.binds)
                function = ast.parse(f"def test_cell_{one.cell}_line_{one.node.lineno}(): pass").body[0]
                vars(function)["body"] = [other.node for other in needed if "*" not in other.binds]
                yield function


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
    for node in (one for whole in (tree.body if tree else ()) for one in one_name_each(whole)):
        own = "\n".join(lines[first_line(node) - 1 : node.end_lineno])
        text = own if isinstance(node, Definition) else ast.unparse(node)
        uses = set(Globals.of(text).read) | (names_in(node) if isinstance(node, ast.AugAssign) else set())
        yield _Statement(cell, node, text, bound_names(node), _changed_by(node), uses)


def _refused_line(code: str) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"), suppress(ValueError, RecursionError, MemoryError):
            ast.parse(code)
    except SyntaxError as error:
        return min(error.lineno or 1, code.count("\n") + 1) - 1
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
        later = one.uses if isinstance(one.node, Definition) else set()
        reads = [(name, at) for name in one.uses - _only_in_bodies(one.node)] + [
            (name, len(statements)) for name in later
        ]
        new = {place for name, end in reads for place in _giving(statements, name, end)} - kept
        kept |= new
        waiting += new
    return kept


def _only_in_bodies(node: ast.stmt) -> set[str]:
    functions = [one for one in ast.walk(node) if isinstance(one, Function) and isinstance(node, Definition)]
    headers = (part for one in functions for part in (one.args, *one.decorator_list, one.returns) if part)
    return names_in(*(part for one in functions for part in one.body)) - names_in(*headers, *getattr(node, "bases", ()))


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
