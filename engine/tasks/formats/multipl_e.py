"""Rows of MultiPL-E: HumanEval's shape, with the test code under `tests` and no reference."""

from __future__ import annotations

from fuzzeval.engine.files import Record
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.python import defined_functions
from fuzzeval.engine.tasks.formats import coded, humaneval
from fuzzeval.engine.tasks.formats.entries import RowInfo, TaskFormat, text_field


def owns(row: Record) -> bool:
    has_code = isinstance(row.get("tests"), str) and not row.get("tests").lstrip().startswith("[")
    return has_code and row.get("prompt") is not None and row.get("test") is None


def read_task(row: Record, info: RowInfo) -> Task:
    fields = {**row.value, "test": row.get("tests")}
    if info.language not in ("", "python"):
        return coded.read_task(Record(fields, row.place), info)
    last = defined_functions(text_field(row, "prompt"))[-1:]
    return humaneval.read_task(Record({"entry_point": "".join(last)} | fields, row.place), info)


FORMAT = TaskFormat(owns, read_task)
