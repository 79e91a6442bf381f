"""Rows that hold a statement, a whole program under `reference`, and test code. `--map` gives rows this layout."""

from __future__ import annotations

import re
from dataclasses import replace

from fuzzeval.engine.files import Record
from fuzzeval.engine.guest.base_tests.names import Globals
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.source.outlines import definitions_in, outline, solution_methods, tested_entry_point
from fuzzeval.engine.source.python import tested_function
from fuzzeval.engine.tasks.formats import coded, humaneval
from fuzzeval.engine.tasks.formats.entries import (
    BadRow,
    RowInfo,
    TaskFormat,
    join_code,
    seconds_of,
    stated_entry_point,
    text_field,
    with_code,
)
from fuzzeval.engine.tasks.leetcode.examples import example_tests
from fuzzeval.engine.tasks.leetcode.prelude import prelude_with
from fuzzeval.engine.tasks.leetcode.statements import without_html


def owns(row: Record) -> bool:
    return isinstance(row.get("reference"), str) and row.get("canonical_solution") is None and not row.get("tests")


def read_task(row: Record, info: RowInfo) -> Task:
    statement, reference = text_field(row, "prompt", "question", "description"), text_field(row, "reference")
    tests, prelude = text_field(row, "test", "test_code"), text_field(row, "prelude")
    opened = definitions_in(statement)  # The statement may be code, for a program to complete.
    entry_point = stated_entry_point(row) or _entry_point(reference if definitions_in(reference) else statement, tests)
    if entry_point in opened and entry_point not in definitions_in(reference):
        fields = {**row.value, "prompt": statement, "canonical_solution": reference, "entry_point": entry_point}
        return replace(humaneval.read_task(Record(fields, row.place), info), prelude=prelude)
    if opened and Globals.of(reference).free & Globals.of(statement).bound:
        reference = join_code(statement, reference)
    is_unit = coded.has_unit_tests(tests, "python")
    examples = example_tests(statement := statement if opened else without_html(statement), entry_point, reference)
    signatures = outline(reference, {entry_point, *re.findall(r"\w+", tests)})  # A statement seldom names them.
    return Task(
        id=info.task_id,
        dataset=info.dataset,
        entry_point=entry_point,
        prompt=statement if opened else with_code(statement, signatures),
        preamble=join_code(statement) if opened else "",
        reference=reference,
        base_tests=join_code(tests if is_unit else humaneval.runnable_tests(tests, entry_point)) or examples,
        examples=examples,
        prelude=prelude_with(prelude) if _counts_on_leetcode(reference, examples) else prelude,
        harness=Harness("python", Style.UNIT, seconds=seconds_of(row)) if is_unit else None,
        origin=row.place,
    )


def _entry_point(code: str, tests: str) -> str:
    """The one that the tests call, or else the only one that there is."""
    public = [name for name in solution_methods(code) or definitions_in(code) if not name.startswith("_")]
    if name := tested_entry_point(code, tests) or (public[0] if len(public) == 1 else tested_function(code, tests)):
        return name
    raise BadRow("no test shows which function or class of its solution to test. Add `entry_point`")


def _counts_on_leetcode(reference: str, examples: str) -> bool:
    return bool(solution_methods(reference) or re.search(r"\b(?:list|tree)_node\(", examples))


FORMAT = TaskFormat(owns, read_task, python_only=True)
