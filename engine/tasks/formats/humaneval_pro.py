"""Rows of HumanEval Pro and MBPP Pro: a problem, and a second one whose solution calls the first's."""

from __future__ import annotations

from fuzzeval.engine.files import Record
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.outlines import outline, tested_entry_point
from fuzzeval.engine.source.python import defined_functions, tested_function
from fuzzeval.engine.tasks.formats.entries import BadRow, RowInfo, TaskFormat, join_code, stated_entry_point, text_field


def owns(row: Record) -> bool:
    return row.get("raw_problem") is not None and row.get("new_problem") is not None


def read_task(row: Record, info: RowInfo) -> Task:
    first, second, tests = (text_field(row, name) for name in ("raw_problem", "new_problem", "test_code"))
    solution = text_field(row, "new_solution")
    new_code = join_code(second, solution)
    reference = f"{join_code(first, text_field(row, 'raw_solution'))}\n\n{new_code}" if solution.strip() else ""
    entry_point = stated_entry_point(row) or tested_function(new_code, tests) or tested_entry_point(reference, tests)
    if not entry_point:
        raise BadRow("`test_code` calls no function of `new_problem`. Correct the name, or add `entry_point`")
    # A few problems stop short of the function that their tests call.
    missing = "" if entry_point in defined_functions(second) else outline(reference, [entry_point])
    return Task(
        id=info.task_id,
        dataset=info.dataset,
        entry_point=entry_point,
        prompt=f"{join_code(first)}\n\n{join_code(second, missing.removesuffix('...').rstrip())}",
        preamble=join_code(first),  # The benchmark puts a completion under the first problem.
        reference=reference,
        base_tests=join_code(tests),
        origin=row.place,
    )


FORMAT = TaskFormat(owns, read_task, python_only=True)
