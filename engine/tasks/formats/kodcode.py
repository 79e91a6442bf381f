"""Rows of KodCode: a question, a whole module that answers it, and tests for pytest."""

from __future__ import annotations

import ast
import re

from fuzzeval.engine.files import Record
from fuzzeval.engine.files.fields import field_of
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks.formats import contests, plain
from fuzzeval.engine.tasks.formats.entries import (
    BadRow,
    RowInfo,
    TaskFormat,
    text_field,
)


def owns(row: Record) -> bool:
    has_fields = all(row.get(*names) is not None for names in (("question",), ("solution",), ("test", "test_code")))
    return has_fields and row.get("canonical_solution", "type", "starter_code", "input_output") is None


def read_task(row: Record, info: RowInfo) -> Task:
    given = row.get("test", "test_code")
    if isinstance(given, dict) or re.match(r"""\s*\{\s*['"]std(?:in|out)""", str(given)):
        return _stdin_task(row, info, given)
    return plain.read_task(Record({**row.value, "reference": text_field(row, "solution")}, row.place), info)


def _stdin_task(row: Record, info: RowInfo, given: object) -> Task:
    """The style `online_judge` has the text of a dict, with the lists `stdin` and `stdout`."""
    try:
        cases = ast.literal_eval(given.strip()) if isinstance(given, str) else given
    except (ValueError, SyntaxError, MemoryError, TypeError) as error:
        raise BadRow("its `test` is not a dict of `stdin` and `stdout`. Save the row again") from error
    fields = {**row.value, "inputs": field_of(cases, "stdin"), "outputs": field_of(cases, "stdout")}
    return contests.read_task(Record(fields, row.place), info._replace(language="python"))


FORMAT = TaskFormat(owns, read_task, python_only=True)
