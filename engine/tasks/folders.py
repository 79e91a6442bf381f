"""A folder of Python modules and task files, with its subfolders."""

from __future__ import annotations

import os
from collections.abc import Iterator

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import BadRecord, read_records
from fuzzeval.engine.tasks import modules, rows
from fuzzeval.engine.tasks.entries import Entry

_DATA_SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet")
_TOOL_FOLDERS = ("__pycache__", "node_modules", "site-packages")
_TOOL_MODULES = ("conftest.py", "setup.py", "noxfile.py", "__main__.py")


def read_entries(folder: str) -> Iterator[Entry | BadRecord]:
    """A file that cannot be used is one problem, and the others still load."""
    unreadable: list[OSError] = []
    for parent, subfolders, names in os.walk(folder, onerror=unreadable.append):
        subfolders[:] = sorted(name for name in subfolders if not _belongs_to_a_tool(parent, name))
        for name in sorted(names):
            path = os.path.join(parent, name)
            if not name.startswith(".") and os.path.isfile(path):
                try:
                    yield from _read_file(path, folder)
                except InputError as error:
                    yield BadRecord(path, str(error).removeprefix(path).lstrip(",: ").removesuffix("."))
    for failure in unreadable:
        yield BadRecord(failure.filename, f"the folder cannot be read: {failure.strerror}. Check its rights")


def _belongs_to_a_tool(parent: str, name: str) -> bool:
    return name.startswith(".") or name in _TOOL_FOLDERS or os.path.exists(os.path.join(parent, name, "pyvenv.cfg"))


def _read_file(path: str, folder: str) -> list[Entry | BadRecord]:
    name = os.path.basename(path).lower()
    if name.endswith(".py"):
        if name in _TOOL_MODULES or name.startswith("test_") or name.endswith("_test.py"):
            return []
        return [*modules.read_entries(path, os.path.relpath(path, folder)[: -len(".py")])]
    if not name.removesuffix(".gz").endswith(_DATA_SUFFIXES):
        return []
    entries = list(rows.read_entries(read_records(path), path))
    # A samples or settings file earns one message, not one for each row.
    return entries if any(isinstance(entry, Entry) for entry in entries) else entries[:1]
