"""A folder that plain pytest runs. Its code is the same for every session: tasks and tests are data files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from fuzzeval.engine import guest
from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.exports import pytest_files
from fuzzeval.sessions.exports.output import Exported, FileNames, is_stream, write_text
from fuzzeval.sessions.exports.suites import line_of
from fuzzeval.sessions.store import Store

_INDEX = "suites.json"
_FIXED_FILES = {
    "conftest.py": (pytest_files, "options.py"),
    "test_suites.py": (pytest_files, "replay.py"),
    "README.txt": (pytest_files, "README.txt"),
    "support/ambient.py": (guest, "ambient.py"),
    "support/literals.py": (guest, "literals.py"),
    "support/oracles.py": (guest, "oracles.py"),
}


def write(store: Store, task_ids: Iterable[str], out: str) -> Exported:
    folder = _claim(out)
    for name, (package, source) in _FIXED_FILES.items():
        write_text(folder / name, resources.files(package).joinpath(source).read_text("utf-8"))
    exported, names, index = Exported([out]), FileNames(), []
    for detail in map(store.detail, task_ids):
        if not detail.suite.tests:
            exported.leave_out_task(
                detail.task.id, "with no Python function" if detail.task.harness else "without tests"
            )
            continue
        index.append(name := names.for_task(detail.task.id))
        write_text(folder / "suites" / f"{name}.json", line_of(store, detail.row))
        write_text(folder / "references" / f"{name}.py", detail.task.reference)
        exported.tasks += 1
        exported.tests += len(detail.suite.tests)
    write_text(folder / _INDEX, json.dumps(index, indent=0) + "\n")
    if index:
        exported.notes.append("Run pytest on the folder. Add --solutions=DIR to test other programs.")
    return exported


def _claim(out: str) -> Path:
    """Only an empty folder or an earlier export is written into, so that no one's conftest.py is replaced."""
    folder = Path(out)
    if not out or is_stream(out) or os.path.isfile(out):
        raise InputError(f"The pytest export is a folder, and --out {out!r} is not one. Name a new or empty folder.")
    if not os.path.isfile(folder / _INDEX):
        if os.path.isdir(folder) and (not os.access(folder, os.R_OK) or os.listdir(folder)):
            raise InputError(f"{out} holds other files, which the export might replace. Name a new or empty folder.")
        write_text(folder / _INDEX, "[]\n")
    return folder
