"""A folder of Python modules and task files, with its subfolders."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import BadRecord, limits
from fuzzeval.engine.files.names import TEXT_TABLES, file_name
from fuzzeval.engine.files.shards import is_saved_dataset
from fuzzeval.engine.tasks import rows
from fuzzeval.engine.tasks.formats.entries import TaskEntry
from fuzzeval.engine.tasks.formats.modules import entries as modules
from fuzzeval.engine.tasks.formats.modules.carried import is_test_file
from fuzzeval.engine.tasks.mapping import FieldMap

_TOOL_FOLDERS = ("__pycache__", "node_modules", "site-packages")
_TOOL_MODULES = ("setup.py", "noxfile.py", "__main__.py")


def read_entries(folder: str, fields: FieldMap) -> Iterator[TaskEntry | BadRecord]:
    """A file that cannot be used is one problem, and the others still load."""
    unreadable: list[OSError] = []
    for parent, subfolders, names in os.walk(folder, onerror=unreadable.append):
        if is_saved_dataset(Path(parent)):
            subfolders.clear()
            yield from rows.read_file(parent, parent, fields)
            continue
        subfolders[:] = sorted(name for name in subfolders if not _belongs_to_a_tool(parent, name))
        for name in sorted(names):
            path = os.path.join(parent, name)
            if not name.startswith(".") and os.path.isfile(path):
                try:
                    yield from _read_file(path, folder, fields)
                except InputError as error:
                    yield BadRecord(path, str(error).removeprefix(path).lstrip(",: ").removesuffix("."))
    for failure in unreadable:
        yield BadRecord(failure.filename, f"the folder cannot be read: {failure.strerror}. Check its rights")


def modules_in(folder: str) -> Iterator[str]:
    """The paths within the folder of the modules and notebooks that `read_entries` reads."""
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not _belongs_to_a_tool(parent, name)]
        for path in (os.path.join(parent, name) for name in names if not name.startswith(".")):
            if path.lower().endswith(modules.SUFFIXES) and os.path.isfile(path) and _is_own_code(path, folder):
                yield os.path.relpath(path, folder)


def _is_own_code(path: str, folder: str) -> bool:
    *within, name = Path(os.path.relpath(path, folder).lower()).parts
    return name not in _TOOL_MODULES and not is_test_file(name) and {"tests", "test"}.isdisjoint(within)


def _belongs_to_a_tool(parent: str, name: str) -> bool:
    return name.startswith(".") or name in _TOOL_FOLDERS or os.path.exists(os.path.join(parent, name, "pyvenv.cfg"))


def _read_file(path: str, folder: str, fields: FieldMap) -> list[TaskEntry | BadRecord]:
    *within, name = Path(os.path.relpath(path, folder).lower()).parts
    if name.endswith(modules.SUFFIXES):
        return [*modules.read_entries(path, modules.label_of(path, folder))] if _is_own_code(path, folder) else []
    kind = file_name(path).format
    if kind is None:
        return []
    entries: list[TaskEntry | BadRecord] = []
    try:
        for entry in rows.read_file(path, path, fields):
            entries.append(entry)
            if len(entries) == limits.MAX_BAD_ROWS and not _has_a_task(entries):
                break
    except InputError:
        if kind not in TEXT_TABLES or _has_a_task(entries):
            raise
    if _has_a_task(entries):
        return entries
    # A samples or settings file gets one message, not one for each row. A CSV or package file is a program's data.
    above = Path(path).parents[: len(within) + 1]
    is_in_package = "tests" in within or any((one / "__init__.py").is_file() for one in above)
    return [] if kind in TEXT_TABLES or is_in_package else entries[:1]


def _has_a_task(entries: list[TaskEntry | BadRecord]) -> bool:
    return any(isinstance(entry, TaskEntry) for entry in entries)
