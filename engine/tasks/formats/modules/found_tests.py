"""Choosing the tests that use one function or class, each with the imports, fixtures and helpers that it needs."""

from __future__ import annotations

import ast
import builtins
import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.model.task import FoundTest
from fuzzeval.engine.source.python import bound_names, names_in
from fuzzeval.engine.tasks.formats.modules.carried import is_test_file
from fuzzeval.engine.tasks.formats.modules.own_tests import is_assertion, is_fixture, is_test, needs_arguments
from fuzzeval.engine.tasks.formats.modules.project import Module, Project, read_module

_ALWAYS_RUN = frozenset(("pytestmark", "setUpModule", "tearDownModule", "setup_module", "setup_function"))


def test_files(project: Project) -> list[Path]:
    """Those in the module's folder and in each one above it in the project, and under their `tests` folders."""
    above = project.module.path.parents
    folders = above[: above.index(project.top) + (not project.is_installed)]
    files = [file for folder in folders for file in sorted(folder.glob("*.py")) if is_test_file(file.name)]
    below = (file for folder in folders for name in ("tests", "test") for file in sorted((folder / name).rglob("*.py")))
    files += [file for file in below if is_test_file(file.name)]
    return [file for file in dict.fromkeys(files) if file.name != "conftest.py" and file != project.module.path]


def with_conftests(project: Project, file: Module) -> list[tuple[Module, ast.stmt]]:
    """A test file's statements, after those of each `conftest.py` that applies to it."""
    return [(module, node) for module in (*_conftests(project, file.path.parent), file) for node in module.tree.body]


def _conftests(project: Project, start: Path) -> Iterator[Module]:
    folders = [folder for folder in (*reversed(start.parents), start) if folder.is_relative_to(project.top)]
    return filter(None, (read_module(one / "conftest.py") for one in folders if (one / "conftest.py").is_file()))


def fixture_words(project: Project, folder: Path) -> dict[str, set[str]]:
    """The words in each fixture that a folder's tests get from `conftest.py`, and in the others that it asks for."""
    nodes = (node for module in _conftests(project, folder) for node in module.tree.body if isinstance(node, Function))
    words = {node.name: names_in(node) | _attributes(node) | _parameters(node) for node in nodes}
    for through, more in words.items():
        for own in words.values():
            own |= more if through in own else set()
    return words


class _Piece(NamedTuple):
    """A top-level statement of test code, or a test method as a class of its own."""

    node: ast.stmt
    module: Module
    binds: set[str]
    uses: set[str]
    test: str = ""  # its name, if it is a test


class TestFile:
    """The test code of one file."""

    def __init__(self, project: Project, label: str, statements: Sequence[tuple[Module, ast.stmt]]) -> None:
        self._project, self._label = project, label
        pieces, classes = list[_Piece](), set[str]()
        for module, node in statements:
            if isinstance(node, ast.ClassDef) and is_test(node, classes):
                classes.add(node.name)
                pieces += _class_pieces(module, node)
            else:
                pieces += _pieces(module, node)
        self._tests = [piece for piece in pieces if piece.test]
        self._support = [piece for piece in pieces if not piece.test]
        self._stars = [path for one in self._support if "*" in one.binds for _, path in one.module.imports_of(one.node)]
        self._bound = {name for piece in self._support for name in piece.binds}
        self._wanted_for = [(piece, _wanted_for(piece)) for piece in self._support]
        self._needs: dict[ast.stmt, list[_Piece]] = {}
        self._spellings: dict[ast.stmt, dict[str, str]] = {}

    def tests_of(self, entry_point: str, taken: dict[str, str]) -> Iterator[FoundTest]:
        """`taken` has the code of each name that the task's earlier tests bind, and gains those of these."""
        name, _, method = entry_point.partition(".")
        for test in self._tests:
            pieces = [*self._needed_by(test), test]
            spellings = {text for piece in pieces for text, own in self._own_names(piece).items() if own == name}
            if not spellings or (method and not any(method in _attributes(piece.node) for piece in pieces)):
                continue
            nodes = self._rewritten(pieces, spellings, name)
            *support, code = _with_names_apart(nodes, taken, name)
            words = names_in(*nodes) | {getattr(node, "module", "") for node in nodes}
            needs_pytest = "pytest" in words or _needs_pytest(test.node, nodes)
            yield FoundTest(f"{self._label}{test.test}", tuple(support), code, needs_pytest)

    def _needed_by(self, test: _Piece) -> list[_Piece]:
        names = test.uses | _ALWAYS_RUN
        while test.node not in self._needs:
            chosen = [piece for piece, wanted in self._wanted_for if not wanted.isdisjoint(names)]
            if (more := names.union(*(piece.uses for piece in chosen))) == names:
                self._needs[test.node] = chosen
            names = more
        return self._needs[test.node]

    def _own_names(self, piece: _Piece) -> dict[str, str]:
        """The module's name that each name or dotted name in the statement stands for."""
        if piece.node not in self._spellings:
            project, imports = self._project, {name: path for name, path in piece.module.imports if name}
            imports |= {name: path for node in ast.walk(piece.node) for name, path in piece.module.imports_of(node)}
            stars = [f"{project.module.name}.*"] if piece.module.path == project.module.path else self._stars
            found = self._spellings[piece.node] = {}
            for text in set(filter(None, map(_dotted, ast.walk(piece.node)))):
                first, dot, rest = text.partition(".")
                paths = [] if first in self._bound else [star.replace("*", text) for star in stars]
                for path in [imports[first] + dot + rest] if first in imports else paths:
                    found[text] = found.get(text) or project.own_name(path, piece.module)
        return self._spellings[piece.node]

    def _rewritten(self, pieces: list[_Piece], spellings: set[str], name: str) -> list[ast.stmt]:
        """With the entry point under its plain name, by which its calls are recorded, and with no unused import."""
        code = [node for piece in pieces for node in ast.walk(piece.node)]
        local = {node.id for node in code if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
        local |= {node.arg for node in code if isinstance(node, ast.arg)}
        local |= {node.name for node in code if isinstance(node, Function | ast.ClassDef)}
        plain = set() if name in local or (name in self._bound and name not in spellings) else spellings
        nodes = [_Plain(plain, name, piece.module).visit(copy.deepcopy(piece.node)) for piece in pieces]
        used = names_in(*nodes).union(*map(_parameters, nodes))
        kept = []
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                kept += self._starred(node, used - local - self._bound - {name}, pieces[-1].module)
            elif not isinstance(node, ast.Import | ast.ImportFrom | ast.Pass) or bound_names(node) & used:
                kept.append(node)
        return kept

    def _starred(self, node: ast.ImportFrom, free: set[str], importer: Module) -> list[ast.stmt]:
        """A `*` from the project would put the function itself in the place of what records its calls."""
        if (origin := self._project.find(node.module or "", importer)) is None:
            return [node]
        names = [
            name
            for name in sorted(free - vars(builtins).keys())
            if name in origin.names or self._project.own_name(f"{origin.name}.{name}", importer)
        ]
        is_own = origin.path == self._project.module.path  # The tests see the program's names anyway.
        return [] if is_own else [ast.ImportFrom(node.module, [ast.alias(name)], 0) for name in names]


class _Plain(ast.NodeTransformer):
    """Writes a name in place of its other spellings, and makes relative imports absolute."""

    def __init__(self, spellings: set[str], name: str, module: Module) -> None:
        self._spellings, self._name, self._module = spellings, name, module

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        is_ours = isinstance(node.ctx, ast.Load) and _dotted(node) in self._spellings
        return ast.Name(self._name, ast.Load()) if is_ours else self.generic_visit(node)

    visit_Attribute = visit_Name

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        names = [one for one in node.names if (one.asname or one.name) not in self._spellings]
        return ast.ImportFrom(self._module.origin_of(node), names, 0) if names else ast.Pass()


def one_name_each(node: ast.stmt) -> list[ast.stmt]:
    """An import of several names as an import of each, so that a missing library stops only what uses it."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return [node]
    return [type(node)(**{**vars(node), "names": [alias]}) for alias in node.names]


def _pieces(module: Module, node: ast.stmt) -> list[_Piece]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        singles = [] if getattr(node, "module", "") == "__future__" else one_name_each(node)
        return [_Piece(single, module, bound_names(single), set()) for single in singles]
    if isinstance(node, Function) and node.name.startswith("test") and not is_fixture(node):
        return [_piece(module, node, f"::{node.name}")]
    return [_piece(module, node, f", line {node.lineno}" if is_assertion(node) else "")]


def _piece(module: Module, node: ast.stmt, test: str = "") -> _Piece:
    return _Piece(node, module, bound_names(node), names_in(node) | _parameters(node), test)


def _class_pieces(module: Module, node: ast.ClassDef) -> Iterator[_Piece]:
    """The class without its tests, and a subclass for each, so that one can be left out without the others."""
    tests = [one for one in node.body if isinstance(one, Function) and one.name.startswith("test")]
    base = copy.copy(node)
    base.body, base.decorator_list = [one for one in node.body if one not in tests] or [ast.Pass()], []
    yield _piece(module, base)
    for test in tests:
        single = copy.copy(node)
        single.name, single.body, single.keywords = f"{node.name}_{test.name}", [test], []
        single.bases = [ast.Name(node.name, ast.Load())]
        yield _piece(module, single, f"::{node.name}::{test.name}")


def _wanted_for(piece: _Piece) -> set[str]:
    """The names whose use makes a test need this statement."""
    node = piece.node
    if "*" in piece.binds or (
        is_fixture(node) and "autouse=True" in "".join(map(ast.unparse, vars(node)["decorator_list"]))
    ):
        return set(_ALWAYS_RUN)
    # A statement such as `CASES.append(1)` or `TABLE["a"] = 1` fills a variable.
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(getattr(node, "value", None), "func", None)]
    changed = {getattr(getattr(target, "value", None), "id", "") for target in targets}
    return piece.binds or changed - {name for name, _ in piece.module.imports}


def _needs_pytest(test: ast.stmt, nodes: list[ast.stmt]) -> bool:
    if isinstance(test, ast.ClassDef):
        bases = (base for node in nodes if isinstance(node, ast.ClassDef) for base in node.bases)
        return not any(ast.unparse(base).endswith("TestCase") for base in bases)
    return isinstance(test, Function) and needs_arguments(test) and not test.decorator_list


def _with_names_apart(nodes: list[ast.stmt], taken: dict[str, str], entry_point: str) -> list[str]:
    """The statements' code. What another file binds to something else is renamed, since the tests share one module."""
    while True:
        codes = [ast.unparse(node) for node in nodes]
        own: dict[str, str] = {}
        for node, code in zip(nodes, codes, strict=True):
            is_variable = isinstance(node, ast.Assign | ast.AnnAssign | Function | ast.ClassDef | ast.ImportFrom)
            for name in bound_names(node) - _ALWAYS_RUN - {entry_point, "*"} if is_variable else ():
                own[name] = own.get(name, "") + code
        if not (clashes := {name for name, code in own.items() if taken.get(name, code) != code}):
            taken |= own
            return codes
        for inner in (inner for node in nodes for inner in ast.walk(node)):
            if isinstance(inner, ast.alias):
                name = inner.asname or inner.name
                inner.asname = f"{name}_" if name in clashes else inner.asname
            elif isinstance(inner, ast.Name | ast.arg) or inner in nodes:
                vars(inner).update(
                    {key: f"{held}_" for key in ("id", "arg", "name") if (held := vars(inner).get(key)) in clashes}
                )


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{owner}.{node.attr}" if (owner := _dotted(node.value)) else ""
    return node.id if isinstance(node, ast.Name) else ""


def _attributes(node: ast.stmt) -> set[str]:
    return {inner.attr for inner in ast.walk(node) if isinstance(inner, ast.Attribute)}


def _parameters(node: ast.stmt) -> set[str]:
    """A parameter may ask for the fixture of its name."""
    return {inner.arg for inner in ast.walk(node) if isinstance(inner, ast.arg)}
