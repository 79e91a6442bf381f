"""What every reader shares: the entries that it yields, and checked access to a row's fields."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from fuzzeval.engine.files import Record
from fuzzeval.engine.files.text import unix_lines
from fuzzeval.engine.model.task import Task

_MOST_SECONDS, _TIMES_STATED = 30.0, 3


class BadRow(ValueError):
    """Raised when a row cannot become a task. The message gives the cause and the fix; the caller adds the place."""


class TaskEntry(NamedTuple):
    """A task known by its id alone, so that selecting a few does not pay for building them all."""

    id: str
    place: str
    build: Callable[[list[str]], Task]  # Raises BadRow. Faults that cost only part of the task go in the list.
    is_suite: bool = False


class RowInfo(NamedTuple):
    """What is worked out in the same way for a row of any format, before its reader is called."""

    task_id: str
    dataset: str
    language: str  # empty if the row does not say
    problems: list[str]  # A reader adds the faults that cost only part of the task.


class TaskFormat(NamedTuple):
    """One layout of rows: how to recognise a row, and how to make a task of it. `registry.py` lists them all."""

    owns: Callable[[Record], bool]
    read: Callable[[Record, RowInfo], Task]  # Raises BadRow.
    python_only: bool = False  # If so, a row that names another language is read by `coded.py`.
    is_suite: bool = False  # The row holds finished tests, which join the task of the same id.
    dataset: str = ""  # The dataset of a row whose id is a bare number.
    id_of: Callable[[Record, int], str | None] = lambda row, position: None  # It comes before the usual fields.


def is_sample(row: Record) -> bool:
    """Whether a row that has no tests holds a model's program."""
    return row.get("completion", "solution", "source_code", "code_list") is not None


def kind_of(value: Any) -> str:
    names = {dict: "an object", list: "a list", str: "text", bool: "true or false", type(None): "null"}
    return names.get(type(value), "a number" if isinstance(value, int | float) else type(value).__name__)


def text_field(row: Record, *names: str) -> str:
    """Code or prose, with `\\n` line ends; empty if the row has none."""
    value = row.get(*names)
    if value is None:
        return ""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        name = next(name for name in names if row.get(name) is not None)
        raise BadRow(f"`{name}` is {kind_of(value)}. Make it text, or name a field inside it with --map")
    if not value.isascii() and re.search("[\ud800-\udfff]", value):
        name = next(name for name in names if row.get(name) is not None)
        raise BadRow(f"`{name}` holds half of a surrogate pair, which Python source cannot. Remove or escape it")
    return unix_lines(value)


def stated_entry_point(row: Record) -> str:
    name = text_field(row, "entry_point", "entrypoint").strip()
    if name and not all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split(".", 1)):
        raise BadRow(f"`entry_point` is {name[:60]!r}. Make it the name of a top-level function, or Class.method")
    return name


def dataset_of(task_id: str, fallback: str) -> str:
    prefix, slash, _ = task_id.partition("/")
    return (prefix.strip() if slash and prefix else fallback).lower()


def join_code(*parts: str) -> str:
    return "".join(part.strip("\n") + "\n" for part in parts if part.strip())


def with_code(statement: str, code: str) -> str:
    """A statement, followed by the Python code that a program is to complete."""
    return f"{statement.strip()}\n\n```python\n{code}\n```\n" if code else statement


def seconds_of(row: Record) -> float:
    """The CPU time for one run: generously more than a contest's own limit, which is set for its faster machines."""
    limit = row.get("time_limit")
    if isinstance(limit, dict) and all(type(part) is int for part in limit.values()):  # as CodeContests writes it
        limit = limit.get("seconds", 0) + limit.get("nanos", 0) / 1e9
    stated = re.match(r"\s*(\d{1,3}(?:\.\d+)?)", str(limit or ""))
    return min(_MOST_SECONDS, max(1.0, _TIMES_STATED * float(stated[1]))) if stated else _MOST_SECONDS
