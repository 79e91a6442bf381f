"""Reading and checking one file of decisions."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text
from fuzzeval.engine.files.fields import plain_key
from fuzzeval.engine.files.toml import toml_in
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.decisions.keys import SOURCE_FILES, TABLE_KEYS, Key
from fuzzeval.sessions.decisions.statements import line_of

OnRead = Callable[[Path], None]  # told of each file just before it is read, even if it is missing
_EXAMPLE = '[tasks."HumanEval/0"]'


class TaskTable(NamedTuple):
    """One task's table."""

    name: str  # the task's id, as the file writes it
    values: dict[str, Any]  # `reference` and `checker` hold the text of any file that is named for them


class _Mistake(Exception):
    def __init__(self, message: str, *path: str) -> None:
        super().__init__(message)
        self.path = path


def text_of(path: Path) -> str:
    """A missing file is an empty one."""
    try:
        return read_text(path)
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            return ""
        raise


def source_path(path: Path, written: str) -> Path:
    return path.parent / os.path.expanduser(written)


def parse(
    path: Path, text: str, keys: Mapping[str, Key] = TABLE_KEYS, on_read: OnRead = lambda _: None
) -> dict[str, TaskTable]:
    """By task key. Raises InputError with the line of the first mistake."""
    document = toml_in(text, str(path))
    try:
        return _entries(path, document, keys, on_read)
    except _Mistake as mistake:
        raise InputError(f"{path}, line {line_of(text, mistake.path)}: {mistake}") from mistake


def _entries(path: Path, document: dict[str, Any], keys: Mapping[str, Key], on_read: OnRead) -> dict[str, TaskTable]:
    entries: dict[str, TaskTable] = {}
    for top, tables in document.items():
        if plain_key(top) != "tasks" or not isinstance(tables, dict):
            raise _Mistake(f"`{top}` cannot stand here. Give each task a table, such as {_EXAMPLE}.", top)
        for name, table in tables.items():
            if not isinstance(table, dict):
                raise _Mistake(f"`{name}` is not a table. Give each task one, such as {_EXAMPLE}.", top, name)
            if task_key(name) in entries:
                raise _Mistake(f"{name} has another table, in other letters. Merge the two.", top, name)
            entries[task_key(name)] = TaskTable(name, _values(path, (top, name), table, keys, on_read))
    return entries


def _values(
    path: Path, header: tuple[str, str], table: dict[str, Any], keys: Mapping[str, Key], on_read: OnRead
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = plain_key(written)
        try:
            if key not in keys:
                near = difflib.get_close_matches(key, keys, n=1)
                hint = f"Did you mean `{near[0]}`?" if near else f"A task's table can hold {', '.join(keys)}."
                raise InputError(f"is not a decision. {hint}")
            if key in values:
                raise InputError("is given twice, in other letters. Keep one of the two.")
            values[key] = keys[key].read(value)
            for source in (source for source, file_key in SOURCE_FILES.items() if key == file_key):
                if source in map(plain_key, table):
                    raise InputError(f"stands beside `{source}`. Keep one of the two.")
                values[source] = _source(source_path(path, value), on_read)
        except InputError as error:
            raise _Mistake(f"`{written}` {error}", *header, written) from error
    return values


def _source(file: Path, on_read: OnRead) -> str:
    on_read(file)
    if not os.path.isfile(file):
        raise InputError(f"names {file}, which is not a file. Give a path from this file's folder.")
    try:
        return read_text(file)
    except InputError as error:
        raise InputError(f"cannot be read. {error}") from error
