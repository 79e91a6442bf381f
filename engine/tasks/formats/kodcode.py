"""Rows of KodCode: a question, a whole module that answers it, and tests for pytest."""

from __future__ import annotations

import ast
import re

from fuzzeval.engine.files import Record
from fuzzeval.engine.files.fields import field_of
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.source.outlines import outline, tested_entry_point
from fuzzeval.engine.tasks.formats import coded, contests
from fuzzeval.engine.tasks.formats.entries import (
    BadRow,
    RowInfo,
    TaskFormat,
    seconds_of,
    stated_entry_point,
    text_field,
    with_code,
)
from fuzzeval.engine.tasks.formats.humaneval import runnable_tests


def owns(row: Record) -> bool:
    has_fields = all(row.get(*names) is not None for names in (("question",), ("solution",), ("test", "test_code")))
    return has_fields and row.get("canonical_solution", "type", "starter_code", "input_output") is None


def read_task(row: Record, info: RowInfo) -> Task:
    given = row.get("test", "test_code")
    if isinstance(given, dict) or re.match(r"""\s*\{\s*['"]std(?:in|out)""", str(given)):
        return _stdin_task(row, info, given)
    reference, tests = text_field(row, "solution"), text_field(row, "test", "test_code")
    entry_point = stated_entry_point(row) or tested_entry_point(reference, tests)
    if not entry_point:
        raise BadRow("its tests call nothing that `solution` defines. Correct the name, or add `entry_point`")
    is_unit = coded.has_unit_tests(tests, "python")
    return Task(
        id=info.task_id,
        dataset=info.dataset,
        entry_point=entry_point,
        # A question seldom names what the tests call.
        prompt=with_code(text_field(row, "question"), outline(reference, {entry_point, *re.findall(r"\w+", tests)})),
        reference=reference,
        base_tests=tests if is_unit else runnable_tests(tests, entry_point),
        harness=Harness("python", Style.UNIT, seconds=seconds_of(row)) if is_unit else None,
        origin=row.place,
    )


def _stdin_task(row: Record, info: RowInfo, given: object) -> Task:
    """The style `online_judge` has the text of a dict, with the lists `stdin` and `stdout`."""
    try:
        cases = ast.literal_eval(given.strip()) if isinstance(given, str) else given
    except (ValueError, SyntaxError, MemoryError, TypeError) as error:
        raise BadRow("its `test` is not a dict of `stdin` and `stdout`. Save the row again") from error
    fields = {**row.value, "inputs": field_of(cases, "stdin"), "outputs": field_of(cases, "stdout")}
    return contests.read_task(Record(fields, row.place), info._replace(language="python"))


FORMAT = TaskFormat(owns, read_task, python_only=True)
