"""Whether a function has changed, in its own code or in anything of the project's that it reaches. Nothing is run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from fuzzeval.engine.guest.inputs.reach import reachable_part
from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.python import bound_names, called_name, names_in, parse
from fuzzeval.engine.tasks.formats.modules.carried import imports_by_name
from fuzzeval.engine.tasks.formats.modules.found_tests import one_name_each
from fuzzeval.engine.tasks.formats.modules.project import Module

_ALL = "*"
_ROOT = Path("/")
_Import = ast.Import | ast.ImportFrom
_Definition = Function | ast.ClassDef
_finds_names_as_it_runs = re.compile(
    r"\b(?:globals|eval|exec)\(|\bvars\(\)|sys\.modules|__subclasses__|__init_subclass__|metaclass=(?!(?:abc\.)?ABCMeta)"
).search
_reads_docstrings = re.compile(r"__doc__|\bgetdoc\(").search
_for_each_statement = lru_cache(maxsize=1 << 15)  # All the functions of a package ask about the same ones.
_dump = _for_each_statement(ast.dump)


def has_changed(old: Task, new: Task) -> bool:
    """Comments, docstrings and layout do not count. Where it is unclear whether some code is reached, it counts."""
    return _reached_code(old) != _reached_code(new)


def _reached_code(task: Task) -> dict[str, list[str]]:
    """By file, the statements that a call can depend on, or a data file's text."""
    sources = {**dict(task.files), task.module_path: task.reference}
    modules = {one.name: one for one in (_module(*pair) for pair in sources.items() if pair[0].endswith(".py"))}
    own = _module(task.module_path, task.reference)
    wanted = {own: {task.entry_point.partition(".")[0], "Solution"}}
    waiting, reached = [own], dict[Module, list[ast.stmt]]()
    while waiting:
        module = waiting.pop()
        statements = reached[module] = _statements_for(module, frozenset(wanted[module]))
        for other, name in _imported(module, statements, wanted[module], modules):
            if name not in wanted.setdefault(other, set()):
                wanted[other].add(name)
                waiting += [other] * (other not in waiting)
    code = {module.place: list(map(_dump, statements)) for module, statements in reached.items() if statements}
    unread = {module.place: [module.source] for module in reached if not _can_be_parsed(module)}
    return code | unread | {path: [text] for path, text in task.files if not path.endswith(".py")}


@lru_cache(maxsize=512)
def _can_be_parsed(module: Module) -> bool:
    return parse(module.source) is not None


@lru_cache(maxsize=512)
def _module(place: str, source: str) -> Module:
    """Its tree has no docstrings, and an import for each name."""
    module = Module(_ROOT, _ROOT / place, source)
    for node in () if _reads_docstrings(source) else ast.walk(module.tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [one for one in body if not _does_nothing(one)]
    module.tree.body = [one for node in module.tree.body for one in one_name_each(node)]
    return module


def _does_nothing(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


@lru_cache(maxsize=4096)
def _statements_for(module: Module, names: frozenset[str]) -> list[ast.stmt]:
    """The top-level statements that give these names their meaning, and those that run for their effect."""
    body = module.tree.body
    if _ALL in names or _finds_names_as_it_runs(module.source):
        return body
    binds = {node: bound_names(node) for node in body}
    changes = _changed_on_import(module)
    own = bound_names(*(node for node in body if not isinstance(node, _Import)))
    chosen = {node for node in body if _has_effects(node, binds[node])}
    chosen |= {node for name in names & own for node in _registered_for(module, name)}
    while True:
        needed = {_ALL, *names}.union(*map(_words_in, chosen))
        if not (more := {node for node in body if node not in chosen and (binds[node] | changes[node]) & needed}):
            break
        chosen |= more
    imports = [node for node in body if node in chosen and isinstance(node, _Import)]
    bound = [name for node in chosen for name in binds[node]]
    if _ALL in bound or any(bound.count(name) > 1 for node in imports for name in binds[node]):
        return [node for node in body if node in chosen]  # One import may hide another, so their order counts.
    return [*sorted(imports, key=ast.dump), *(node for node in body if node in chosen and node not in imports)]


@lru_cache(maxsize=512)
def _changed_on_import(module: Module) -> dict[ast.stmt, set[str]]:
    """For each top-level statement, the variables that it may change without binding them, as `done = fill()` may."""
    body = module.tree.body
    definitions = {node.name: node for node in body if isinstance(node, _Definition)}
    assigned = (node for node in body if not isinstance(node, _Import | _Definition))
    variables = bound_names(*(node for node in assigned if not isinstance(vars(node).get("value"), ast.Constant)))
    variables.update(*(node.names for node in ast.walk(module.tree) if isinstance(node, ast.Global)))

    def changed_by(statement: ast.stmt) -> set[str]:
        parts = statement.body if isinstance(statement, ast.ClassDef) else [statement]
        run = [node for node in parts if not isinstance(node, Function)]
        names, followed = names_in(*run), set[str]()
        calls = any(isinstance(node, ast.Call) for part in run for node in ast.walk(part))
        while calls and (more := (names & definitions.keys()) - followed):
            followed |= more
            names = names.union(*(_words_in(definitions[name]) for name in more))
        return names & variables

    return {node: changed_by(node) for node in body}


@lru_cache(maxsize=4096)
def _registered_for(module: Module, name: str) -> list[ast.stmt]:
    """What a decorator may have put in a table that the definition reads."""
    part = reachable_part(module.tree, name)
    return [node for node in part.body if getattr(node, "decorator_list", None)]


def _has_effects(node: ast.stmt, binds: set[str]) -> bool:
    if isinstance(node, ast.Expr):
        return called_name(node.value) != "print"
    if isinstance(node, ast.ImportFrom):
        return node.module == "__future__" and node.names[0].name != "annotations"
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return not binds or any(isinstance(one, ast.Attribute | ast.Subscript) for one in targets)
    return not isinstance(node, ast.Import | _Definition)


@_for_each_statement
def _words_in(node: ast.stmt) -> set[str]:
    """Its names, and those that its annotations hold as text."""
    hints = (getattr(one, key, None) for one in ast.walk(node) for key in ("annotation", "returns"))
    return names_in(node).union(*(re.findall(r"\w+", ast.unparse(hint)) for hint in hints if hint))


def _imported(
    module: Module, statements: list[ast.stmt], wanted: set[str], modules: dict[str, Module]
) -> Iterator[tuple[Module, str]]:
    """Each module of the project that the statements take something from, with the name that they take."""
    if imports_by_name(module.source):
        yield from ((other, _ALL) for other in modules.values())
    yield from ((modules[path], _ALL) for path in _imported_unused(module) if path in modules)
    for bound, path in (pair for node in statements for pair in _imports_in(module, node)):
        holder, _, name = path.rpartition(".")
        if path in modules:
            inside = (other for dotted, other in modules.items() if f"{dotted}.".startswith(f"{path}."))
            yield from ((other, _ALL) for other in inside)
        elif bound and path == bound:  # It may be a package without an `__init__.py`.
            yield from ((other, _ALL) for dotted, other in modules.items() if dotted.startswith(f"{path}."))
        if holder in modules:
            taken = wanted.union(*map(_words_in, statements)) if name == _ALL else [name]
            yield from ((modules[holder], one) for one in taken)


@lru_cache(maxsize=512)
def _imported_unused(module: Module) -> list[str]:
    """What it imports and never names, which it may want for an effect. A package does so to offer the names."""
    if module.path.name == "__init__.py":
        return []
    used = set[str]().union(*map(_words_in, module.tree.body))
    imports = (pair for node in module.tree.body for pair in _imports_in(module, node))
    return [path for bound, path in imports if (bound or path.partition(".")[0]) not in used]


@_for_each_statement
def _imports_in(module: Module, statement: ast.stmt) -> list[tuple[str, str]]:
    return [pair for node in ast.walk(statement) for pair in module.imports_of(node)]
