"""Rows in MBPP's format, sanitized or full: a request in words, a solution, and a list of asserts."""

from __future__ import annotations

import re

from fuzzeval.engine.files import Record
from fuzzeval.engine.tasks.entries import BadRow, join_code, stated_entry_point, text_field
from fuzzeval.engine.tasks.model import Task
from fuzzeval.engine.tasks.syntax import tested_function

SPLITS = {"prompt": range(1, 11), "test": range(11, 511), "validation": range(511, 601), "train": range(601, 975)}


def number_of(task_id: str) -> int | None:
    match = re.fullmatch(r"mbpp/([0-9]{1,9})", task_id, re.IGNORECASE)
    return int(match[1]) if match else None


def read_task(row: Record, task_id: str, dataset: str) -> Task:
    code = text_field(row, "code")
    asserts = text_field(row, "test_list")
    if asserts.lstrip().startswith("["):
        raise BadRow("`test_list` is a list written as text. Make it a list of assert statements")
    entry_point = stated_entry_point(row) or tested_function(code, asserts)
    if not entry_point:
        raise BadRow("`test_list` calls no function that `code` defines. Correct the name, or add `entry_point`")
    imports = join_code(text_field(row, "test_imports"))
    return Task(
        id=task_id,
        dataset=dataset,
        entry_point=entry_point,
        prompt=text_field(row, "prompt", "text"),
        preamble=imports,
        reference=imports + code.removesuffix("\n") + "\n" if code.strip() else "",
        base_tests=join_code(text_field(row, "test_setup_code"), asserts),
        origin=row.place,
    )
