"""Where a module lies in its project, and what its imports lead to. Nothing is run."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property, lru_cache
from importlib.util import resolve_name
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text
from fuzzeval.engine.source.python import bound_names, parse

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", ".git")
_import_lines = re.compile(r"(?m)^[ \t]*(from +[\w.]+ +import +(?:\([^)]*\)|.*)|import +.*)").findall


class Module:
    """Python code under the name by which it is imported."""

    def __init__(self, root: Path, path: Path, source: str) -> None:
        """`root` is the folder that Python must search in order to find it."""
        self.root, self.path, self.source = root, path, source
        self.place = path.relative_to(root).as_posix()
        self.package = ".".join(path.relative_to(root).parts[:-1])
        self.name = self.package if path.stem == "__init__" else f"{self.package}.{path.stem}".lstrip(".")

    @cached_property
    def tree(self) -> ast.Module:
        """Only the imports, if this version of Python cannot parse it."""
        trees = filter(None, map(parse, _import_lines(self.source)))
        return parse(self.source) or ast.Module([node for tree in trees for node in tree.body], [])

    @cached_property
    def names(self) -> set[str]:
        return bound_names(*self.tree.body)

    @cached_property
    def imports(self) -> list[tuple[str, str]]:
        """Each name that an import binds, at any depth, with the dotted path that it leads to."""
        return [pair for node in ast.walk(self.tree) for pair in self.imports_of(node)]

    def imports_of(self, node: ast.AST) -> list[tuple[str, str]]:
        """`import a.b` gives both `a` and, under no name, `a.b`."""
        if isinstance(node, ast.ImportFrom):
            return [(one.asname or one.name, f"{self.origin_of(node)}.{one.name}") for one in node.names]
        names = node.names if isinstance(node, ast.Import) else []
        tops = [(top, top) for one in names if not one.asname for top in one.name.split(".")[:1]]
        return [*tops, *((one.asname or "", one.name) for one in names)]

    def origin_of(self, node: ast.ImportFrom) -> str:
        try:
            return resolve_name("." * node.level + (node.module or ""), self.package)
        except ImportError:
            return node.module or ""


def located(path: Path, source: str) -> Module:
    """A folder without an `__init__.py` counts as a package if the module's imports treat it as one."""
    depth = next((at for at, folder in enumerate(path.parents) if not (folder / "__init__.py").is_file()), 0)
    module = Module(path.parents[depth], path, source)
    levels = [node.level for node in ast.walk(module.tree) if isinstance(node, ast.ImportFrom)]
    for at, folder in enumerate(path.parents[: len(path.parents) - 1]):
        inside = (dotted.split(".")[1] for _, dotted in module.imports if dotted.startswith(f"{folder.name}."))
        is_beside = (folder / folder.name).is_dir() or (folder / f"{folder.name}.py").is_file()
        if at < max(levels, default=0) or (not is_beside and any(_file_of(folder, name) for name in inside)):
            depth = max(depth, at + 1)
    return module if module.root == path.parents[depth] else Module(path.parents[depth], path, source)


def _file_of(root: Path, name: str) -> Path | None:
    *folders, last = name.split(".")
    files = (root.joinpath(*folders, last, "__init__.py"), root.joinpath(*folders, f"{last}.py"))
    return next(filter(os.path.isfile, files), None) if last else None


def read_module(path: Path, root: Path | None = None) -> Module | None:
    """None if it cannot be read. The many modules of one package share the work on each file."""
    try:
        return _module(path, root, read_text(str(path)))
    except InputError:
        return None


@lru_cache(maxsize=512)
def _module(path: Path, root: Path | None, source: str) -> Module:
    return Module(root, path, source) if root else located(path, source)


class Project:
    """The folders in which the imports of one module and its tests are looked for."""

    def __init__(self, module: Module) -> None:
        self.module, root = module, module.root
        self.is_installed = root.name in ("site-packages", "dist-packages") or (root / "os.py").is_file()
        outer = () if self.is_installed else (folder for folder in (root, *root.parents) if folder != Path.home())
        marked = (folder for folder in outer if any(os.path.exists(folder / name) for name in _PROJECT_FILES))
        self.top = next(marked, root.parent if root.name in ("src", "lib") else root)
        self._found: dict[tuple[str, Path], Module | None] = {}

    def find(self, name: str, importer: Module) -> Module | None:
        """None for a library, and for a name that is no module."""
        if name == self.module.name:
            return self.module
        if (name, importer.path) not in self._found:
            files = ((_file_of(root, name), root) for root in self.roots(name, importer))
            self._found[name, importer.path] = next((read_module(file, root) for file, root in files if file), None)
        return self._found[name, importer.path]

    def roots(self, name: str, importer: Module) -> list[Path]:
        top, own = name.partition(".")[0], self.module
        if top == own.name.partition(".")[0]:
            return [own.root]
        if self.is_installed:
            return []
        if top in sys.stdlib_module_names:
            return [importer.root]
        return list(dict.fromkeys((importer.root, own.root, self.top, self.top / "src", importer.path.parent)))

    def own_name(self, dotted: str, importer: Module, seen: tuple[str, ...] = ()) -> str:
        """The module's top-level name that a dotted path ends at, through any re-exports. Empty if it is none."""
        parts = dotted.split(".")
        for cut in range(len(parts) - 1, 0, -1):
            if (holder := self.find(".".join(parts[:cut]), importer)) is None:
                continue
            name, *rest = parts[cut:]
            if holder.path == self.module.path:
                return name if name in self.module.names and not rest else ""
            if (step := f"{holder.name}.{name}") in seen:  # `from .a import a` makes the path longer each time.
                continue
            paths = (".".join((path, *rest)) for path in self._paths_to(name, holder))
            found = (self.own_name(path, holder, (*seen, step)) for path in paths)
            if own := next(filter(None, found), ""):
                return own
        return ""

    @staticmethod
    def _paths_to(name: str, holder: Module) -> Iterator[str]:
        for bound, path in holder.imports:
            if bound == name or (bound == "*" and name not in holder.names):
                yield path.replace("*", name)
