"""Reading and checking one file of decisions."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text
from fuzzeval.engine.tasks.model import task_key
from fuzzeval.sessions.decisions.keys import TABLE_KEYS, Key
from fuzzeval.sessions.decisions.statements import line_of

OnRead = Callable[[Path], None]  # told of each file just before it is read, even if it is missing
_EXAMPLE = '[tasks."HumanEval/0"]'


class Entry(NamedTuple):
    """One task's table."""

    name: str  # the task's id, as the file writes it
    values: dict[str, Any]  # `reference` holds the text of any `reference_file`


class _Mistake(Exception):
    def __init__(self, message: str, *path: str) -> None:
        super().__init__(message)
        self.path = path


def text_of(path: Path) -> str:
    """A missing file is an empty one."""
    try:
        return path.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. It must be a file that you can read.") from error


def reference_path(path: Path, written: str) -> Path:
    return path.parent / os.path.expanduser(written)


def parse(
    path: Path, text: str, keys: Mapping[str, Key] = TABLE_KEYS, on_read: OnRead = lambda _: None
) -> dict[str, Entry]:
    """By task key. Raises InputError with the line of the first mistake."""
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause, _, place = str(error).partition(" (at ")
        line = found[1] if (found := re.match(r"line (\d+)", place)) else text.rstrip().count("\n") + 1
        raise InputError(f"{path}, line {line}: this is not valid TOML: {cause}.") from error
    try:
        return _entries(path, document, keys, on_read)
    except _Mistake as mistake:
        raise InputError(f"{path}, line {line_of(text, mistake.path)}: {mistake}") from mistake


def _entries(path: Path, document: dict[str, Any], keys: Mapping[str, Key], on_read: OnRead) -> dict[str, Entry]:
    for name, value in document.items():
        if name != "tasks" or not isinstance(value, dict):
            raise _Mistake(f"`{name}` cannot stand here. Give each task a table, such as {_EXAMPLE}.", name)
    entries: dict[str, Entry] = {}
    for name, table in document.get("tasks", {}).items():
        if not isinstance(table, dict):
            raise _Mistake(f"`{name}` is not a table. Give each task one, such as {_EXAMPLE}.", "tasks", name)
        if task_key(name) in entries:
            raise _Mistake(f"{name} has another table, in other letters. Merge the two.", "tasks", name)
        values: dict[str, Any] = {}
        for key, value in table.items():
            try:
                if key not in keys:
                    near = difflib.get_close_matches(key.lower(), keys, n=1)
                    hint = f"Did you mean `{near[0]}`?" if near else f"A task's table can hold {', '.join(keys)}."
                    raise InputError(f"is not a decision. {hint}")
                values[key] = keys[key].read(value)
                if key == "reference_file":
                    if "reference" in table:
                        raise InputError("stands beside `reference`. Keep one of the two.")
                    values["reference"] = _reference(reference_path(path, value), on_read)
            except InputError as error:
                raise _Mistake(f"`{key}` {error}", "tasks", name, key) from error
        entries[task_key(name)] = Entry(name, values)
    return entries


def _reference(file: Path, on_read: OnRead) -> str:
    on_read(file)
    if not os.path.isfile(file):
        raise InputError(f"names {file}, which is not a file. Give a path from this file's folder.")
    try:
        return read_text(file)
    except InputError as error:
        raise InputError(f"cannot be read. {error}") from error
