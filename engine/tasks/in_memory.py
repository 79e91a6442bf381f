"""Tasks that a Python program holds: dicts, or the rows of a dataset or a data frame."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import BadRecord, Record
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks import rows
from fuzzeval.engine.tasks.formats.entries import TaskEntry
from fuzzeval.engine.tasks.mapping import FieldMap


class Rows:
    """A source whose rows are read as those of a file are. A row may be a Task already."""

    name = "the given list"

    def __init__(self, given: object) -> None:
        if isinstance(given, Mapping) and given and all(hasattr(one, "column_names") for one in given.values()):
            splits = ", ".join(map(repr, given))
            raise InputError(f"The dataset has the splits {splits}. Choose one, as in dataset[{next(iter(given))!r}].")
        if isinstance(given, Mapping | Task):
            given = [given]
        elif hasattr(given, "iterrows") and hasattr(given, "to_dict"):  # A data frame iterates over its columns.
            given = given.to_dict("records")
        if not isinstance(given, Iterable) or isinstance(given, bytes):
            raise TypeError(f"A source must be a name, a path, or rows of tasks, and not {type(given).__name__}.")
        self._rows: Iterable[Any] = (
            list(given) if isinstance(given, Iterator | list) else given
        )  # It is read again later.

    def entries(self, fields: FieldMap) -> Iterator[TaskEntry | BadRecord]:
        for position, row in enumerate(self._rows):
            place = f"{self.name}, item {position}"
            if isinstance(row, Task):
                yield _entry_of(row, place)
            else:
                yield from rows.read_entries([_record(row, place)], "tasks", fields, first=position)


def _entry_of(task: Task, place: str) -> TaskEntry:
    return TaskEntry(task.id, place, lambda _: task)


def _record(row: object, place: str) -> Record | BadRecord:
    """With tuples and arrays as lists, and a frame's empty cells left out, as a file would have them."""
    if isinstance(row, Mapping):
        row = {name: cell for name, cell in row.items() if not isinstance(cell, float) or cell == cell}
    try:
        return Record(json.loads(json.dumps(row, default=plain)), place)
    except (TypeError, ValueError, RecursionError) as error:
        return BadRecord(place, f"it is not plain data ({error}). Give text, numbers, lists and dicts")


def plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
