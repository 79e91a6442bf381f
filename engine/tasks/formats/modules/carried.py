"""The files that a task carries, so that it runs without the user's disk."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fuzzeval.engine.guest.packages import alias_of
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks.formats.entries import BadRow
from fuzzeval.engine.tasks.formats.modules.project import Module, Project, read_module

_MOST_CODE_BYTES, MOST_DATA_BYTES = 2 << 20, 1 << 20  # Each task holds its own copy, and sends it to each program.
_for_each_module = lru_cache(maxsize=512)  # All the tasks of a package ask about the same ones.
imports_by_name = _for_each_module(re.compile(r"\b(?:import_module|__import__|iter_modules|walk_packages)\(").search)
_reads_files = _for_each_module(re.compile(r"__file__|\b(?:open|Path|get_data|resources|read_\w+|load\w*)\b").search)
_reads_version = _for_each_module(
    re.compile(r"\bimportlib[._]metadata\b|\bimportlib import metadata\b|\bpkg_resources\b").search
)
_may_name_a_file = re.compile(r"\w[\w./ -]{0,200}|\*?\.\w{1,8}").fullmatch


class Carried(NamedTuple):
    """Files that go with a program."""

    files: tuple[tuple[str, str], ...] = ()  # each one's path in the task, and its text
    on_disk: tuple[Path, ...] = ()


def files_beside(path: Path, task: Task) -> Carried:
    """If the file is the task's module as the user has since edited it, what it imports now. Otherwise nothing."""
    module = read_module(Path(os.path.abspath(path))) if task.module_path else None
    with suppress(BadRow):
        return carried_files(Project(module), (), []) if module and module.place == task.module_path else Carried()
    return Carried()


def carried_files(project: Project, tests: Sequence[Module], problems: list[str]) -> Carried:
    """What the module and its tests can import or read. Its own file is left out. Raises BadRow."""
    own = project.module
    modules = _reached(project, [own, *tests], with_packages=True)
    if modules is None and project.is_installed:
        return Carried()  # The jail imports the installed package.
    modules = modules or _reached(project, [own, *tests], with_packages=False)
    if modules is None:
        raise BadRow(
            f"it imports over {_MOST_CODE_BYTES >> 20} MiB of the project's code. Install the package, "
            "and name the module's file in site-packages"
        )
    files = {one.place: one.source for one in modules if one.place != own.place and one not in tests}
    # The module may be imported under a second name, which must give the program too.
    files |= {one.place: alias_of(own.place) for one in modules if one.path == own.path and one.place in files}
    # A folder is a package only with this file, which is empty where the real one was left out.
    folders = {(one.root, folder) for one in modules if one not in tests for folder in Path(one.place).parents[:-1]}
    for root, folder in folders:
        if (root / folder / "__init__.py").is_file() and f"{folder}/__init__.py" != own.place:
            files.setdefault(f"{folder}/__init__.py", "")
    files |= {name: text for one in modules if one not in tests for name, text in _versions_for(project, one)}
    data = {pair for one in modules if one not in tests for pair in _data_of(one)}
    on_disk = (*(one.path for one in modules), *sorted(file for file, _ in data))
    return Carried(tuple(sorted((files | _within_limit(data, problems)).items())), on_disk)


def _reached(project: Project, start: Sequence[Module], *, with_packages: bool) -> list[Module] | None:
    """None if they are too large. Without `with_packages`, an `__init__.py` counts only if a name comes from it."""
    modules, seen, size = list(start), {one.place for one in start}, 0
    for importer in modules:
        for found in _imported(project, importer, with_packages):
            if found.place not in seen:
                seen.add(found.place)
                modules.append(found)
                if (size := size + len(found.source)) > _MOST_CODE_BYTES:
                    return None
    return modules


def _imported(project: Project, importer: Module, with_packages: bool) -> Iterator[Module]:
    paths = [path for _, path in importer.imports] + ([importer.package] if with_packages else [])
    for parts in (path.split(".") for path in paths):
        chain = (project.find(".".join(parts[:cut]), importer) for cut in range(len(parts), 0, -1))
        yield from list(filter(None, chain))[: None if with_packages else 1]
    if imports_by_name(importer.source):  # Which module it asks for shows only when it runs.
        yield from filter(None, (project.find(text, importer) for text in _strings_of(importer) if "/" not in text))
        files = sorted(importer.path.parent.rglob("*.py")) if importer.package and with_packages else []
        others = (file for file in files if not is_test_file(file.name) and file.name != "__main__.py")
        yield from filter(None, (read_module(file, importer.root) for file in others))


def is_test_file(name: str) -> bool:
    return bool(re.fullmatch(r"(?:test_.*|.*_test|tests|conftest)\.py", name.lower()))


@lru_cache(maxsize=512)
def _strings_of(module: Module) -> list[str]:
    values = {node.value for node in ast.walk(module.tree) if isinstance(node, ast.Constant)}
    texts = (value.removeprefix("./").strip("/") for value in values if isinstance(value, str))
    return sorted(text for text in texts if _may_name_a_file(text) and ".." not in text)


def _data_of(module: Module) -> Iterator[tuple[Path, Path]]:
    """Each file, with its root, that a string in the code names by its path, its folder or its extension."""
    folders = module.path.parents[: len(Path(module.place).parts)]
    for text in _strings_of(module) if _reads_files(module.source) else ():
        if text[0] in "*.":
            files = list(folders[0].glob(f"*{text.lstrip('*')}")) if module.package else []
        else:
            named = [folder / text for folder in folders[: -1 if module.package else None]]
            files = [*named, *(file for path in named if _is_data_folder(path) for file in path.rglob("*"))]
        for file in filter(os.path.isfile, files):
            is_hidden = any(part[0] == "." for part in file.relative_to(module.root).parts)
            if file.suffix not in (".py", ".pyc", ".pyi", ".ipynb") and not is_hidden:
                yield file, module.root


def _versions_for(project: Project, module: Module) -> Iterator[tuple[str, str]]:
    """A package may ask for its own version as it is imported. An unpacked release has that in a file beside it."""
    if project.is_installed or not _reads_version(module.source):
        return
    patterns = ("*.dist-info/METADATA", "*.egg-info/PKG-INFO", "PKG-INFO")
    for file in (
        file for folder in (project.top, module.root) for one in patterns for file in sorted(folder.glob(one))
    ):
        with suppress(OSError):
            fields = dict(re.findall(r"(?m)^(Name|Version): (\S+)", file.read_text("utf-8", "replace"))[:2])
            if len(fields) == 2:
                name = re.sub(r"[\W_]+", "_", fields["Name"]).lower()
                yield f"{name}.dist-info/METADATA", f"Name: {fields['Name']}\nVersion: {fields['Version']}\n"


def _is_data_folder(path: Path) -> bool:
    return os.path.isdir(path) and not any(os.path.exists(path / name) for name in ("pyvenv.cfg", "session.db"))


def _within_limit(data: set[tuple[Path, Path]], problems: list[str]) -> dict[str, str]:
    files, room = {}, MOST_DATA_BYTES
    for size, file, root in sorted((file.stat().st_size, file, root) for file, root in data):
        if (room := room - size) < 0:
            problems.append(
                f"{file} is left out, since a task carries at most {MOST_DATA_BYTES >> 20} MiB of data files. "
                "If the code needs it, use a smaller file"
            )
            break
        with suppress(OSError):
            files[file.relative_to(root).as_posix()] = file.read_bytes().decode("utf-8", "surrogateescape")
    return files
