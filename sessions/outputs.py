"""What the exports share: their report, safe file names, and a check of the destination."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import protected, write_atomically
from fuzzeval.engine.files.atomic import is_part
from fuzzeval.engine.files.names import with_label
from fuzzeval.engine.files.writing import check_name
from fuzzeval.sessions.store import own_files, validation
from fuzzeval.sessions.store.database import FILE_NAME

_NAME_CHARS = 100


@dataclass(slots=True)
class Exported:
    """What an export wrote, and what it left out."""

    paths: list[str]
    tasks: int = 0
    tests: int = 0
    tasks_left_out: dict[str, list[str]] = field(default_factory=dict)  # ids, by reason
    tests_left_out: dict[str, int] = field(default_factory=dict)  # counts, by reason
    notes: list[str] = field(default_factory=list)
    decisions: dict[str, dict[str, Any]] = field(default_factory=dict)  # those applied, by task

    def leave_out_task(self, task_id: str, reason: str) -> None:
        self.tasks_left_out.setdefault(reason, []).append(task_id)

    def leave_out_test(self, reason: str) -> None:
        self.tests_left_out[reason] = self.tests_left_out.get(reason, 0) + 1


class FileNames:
    """A distinct plain name for each task, whatever its id holds: `HumanEval/0` becomes `HumanEval_0`."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def for_task(self, task_id: str) -> str:
        name = stem = re.sub(r"[^A-Za-z0-9]+", "_", task_id).strip("_")[:_NAME_CHARS] or "task"
        number = 1
        while name.lower() in self._taken:
            number += 1
            name = f"{stem}__{number}"
        self._taken.add(name.lower())
        return name


def write_text(path: Path, text: str, updates: Path | None = None) -> None:
    with write_atomically(path, updates=updates) as file:
        file.write(text.encode(errors="backslashreplace"))


def claim_folder(out: str, format_name: str, index: str) -> Path:
    """Only an empty folder or an earlier export is written into, so that no one's own files are replaced."""
    folder = Path(out)
    if not out or is_stream(out) or os.path.isfile(out):
        raise InputError(
            f"The {format_name} export is a folder, and --out {out!r} is not one. Name a new or empty folder."
        )
    if not os.path.isfile(folder / index):
        if os.path.isdir(folder) and (not os.access(folder, os.R_OK) or not all(map(is_part, os.listdir(folder)))):
            raise InputError(f"{out} holds other files, which the export might replace. Name a new or empty folder.")
        with write_atomically(folder / index, at_once=True) as file:  # A failed export can then be tried again.
            file.write(b"[]\n")
    return folder


def written_beside(format_name: str, out: str) -> list[str]:
    """The further files and folders that an export or a report may write beside `out`."""
    if format_name == "evalplus":
        return [with_label(out, loader) for loader in ("humaneval", "mbpp")]
    ending = {"lcov": "sources", "markdown": "figures"}.get(format_name)
    return [str(Path(out).with_name(f"{Path(out).stem}-{ending}"))] if ending else []


def is_stream(out: str) -> bool:
    """Standard output, a pipe or a device: nothing can be written beside it."""
    return out in ("-", "/dev/stdout") or (os.path.exists(out) and not os.path.isfile(out) and not os.path.isdir(out))


class _Rehearsal(Exception):
    pass


def check_writable(out: str, flag: str = "--out", updates: Path | None = None) -> None:
    """Raise now the InputError that writing `out` would raise after the work."""
    folder = Path(os.path.abspath(out)).parent
    if os.path.isfile(folder / FILE_NAME):  # It may be another command's session.
        own_files.protect(folder)
        if link := validation.link_out(folder):
            raise validation.refuse_link(link)
    protected.plan_output("/dev/stdout" if out == "-" else out, flag, updates)
    check_name(out)
    if not is_stream(out):
        with suppress(_Rehearsal), write_atomically(out, updates=updates):
            raise _Rehearsal
