"""Rows of LeetCodeDataset: a statement, a class to write, and the code that the judge runs before it."""

from __future__ import annotations

import re

from fuzzeval.engine.files import Record
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.outlines import definitions_in, outline, solution_methods
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.tasks.formats.entries import BadRow, RowInfo, TaskFormat, text_field, with_code
from fuzzeval.engine.tasks.formats.humaneval import runnable_tests
from fuzzeval.engine.tasks.leetcode.examples import example_tests
from fuzzeval.engine.tasks.leetcode.prelude import prelude_with
from fuzzeval.engine.tasks.leetcode.statements import without_html

_REFERENCE_FIELDS = ("reference", "completion", "canonical_solution", "solution")
_ENTRY_POINT = re.compile(r"(?:Solution(?:\(\))?\.)?([^\W\d]\w*)")


def owns(row: Record) -> bool:
    if str(row.get("entry_point")).strip().startswith("Solution()."):
        return row.get("problem_description", "meta", "prompt", "test") is not None
    return row.get("problem_description") is not None and row.get("entry_point", "starter_code") is not None


def read_task(row: Record, info: RowInfo) -> Task:
    meta = Record(row.get("meta"), row.place)  # where releases before v0.3.1 keep the statement
    statement = text_field(row, "problem_description", "question") or text_field(meta, "question_title")
    own = text_field(row, "prelude", "prompt")
    if not statement and not parse(prompt := text_field(row, "prompt")):
        statement, own = prompt, text_field(row, "prelude")
    statement = without_html(statement)
    reference = text_field(row, *_REFERENCE_FIELDS)
    starter = text_field(row, "starter_code") or text_field(meta, "lang_code")
    entry_point = _entry_point(row, starter, reference)
    if not parse(own):
        raise BadRow("its `prompt` is not Python. Make it the imports and classes that come before a program")
    examples = example_tests(statement, entry_point, starter, reference)
    tests = runnable_tests(text_field(row, "test"), entry_point).replace(
        f"(Solution().{entry_point})", f"({entry_point})"
    )
    if not tests.strip() and not examples:
        info.problems.append("it has no `test`, and no example could be read from its statement. Add either")
    return Task(
        id=info.task_id,
        dataset=info.dataset,
        entry_point=entry_point,
        prompt=with_code(
            statement, starter.rstrip() or outline(reference, {entry_point, *re.findall(r'(?<=")\w+(?=")', statement)})
        ),
        preamble=f"{starter.rstrip()}\n" if starter.strip() else "",
        reference=reference if reference.strip() else "",
        base_tests=tests if tests.strip() else examples,
        examples=examples,
        prelude=prelude_with(own),
        origin=row.place,
    )


def _entry_point(row: Record, starter: str, reference: str) -> str:
    """A method of `Solution` goes by its own name, and a class to be designed by the class's."""
    stated = text_field(row, "entry_point").strip()
    if not stated:
        code = starter or reference
        stated = next(iter(solution_methods(code)), "") or next(reversed(definitions_in(code)), "")
    if not (found := _ENTRY_POINT.fullmatch(stated)):
        raise BadRow(f"`entry_point` is {stated[:60]!r}. Make it a name such as Solution().twoSum or LRUCache")
    return found[1]


FORMAT = TaskFormat(owns, read_task, python_only=True)
