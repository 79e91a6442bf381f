"""Rows of ClassEval: the skeleton of a class, the whole class, and tests for unittest."""

from __future__ import annotations

import re

from fuzzeval.engine.files import Record
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.source.outlines import tested_entry_point
from fuzzeval.engine.tasks.formats.entries import BadRow, RowInfo, TaskFormat, join_code, seconds_of, text_field


def owns(row: Record) -> bool:
    return row.get("skeleton", "solution_code") is not None and row.get("test") is not None


def read_task(row: Record, info: RowInfo) -> Task:
    reference, tests = text_field(row, "solution_code"), text_field(row, "test")
    # A few skeletons were published inside the quotes of a string.
    skeleton = join_code(re.sub(r"(?s)\A\s*'''\n(.*)\n'''\s*\Z", r"\1", text_field(row, "skeleton")))
    name = text_field(row, "class_name").strip() or tested_entry_point(reference or skeleton, tests)
    if not name.isidentifier():
        raise BadRow("it has no usable `class_name`. Add the name of the class to test")
    return Task(
        id=info.task_id,
        dataset="classeval" if info.task_id.lower().startswith("classeval") else info.dataset,
        entry_point=name,
        prompt=skeleton,
        preamble=skeleton,
        reference=reference,
        base_tests=tests,
        prelude=join_code(text_field(row, "import_statement")),  # ClassEval puts these above every sample.
        harness=Harness("python", Style.UNIT, seconds=seconds_of(row)),
        origin=row.place,
    )


FORMAT = TaskFormat(owns, read_task, python_only=True)
