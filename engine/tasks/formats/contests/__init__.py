"""Rows whose tests are inputs and outputs: those of `layouts.py`, xCodeEval's, and your own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from fuzzeval.engine.files import Record
from fuzzeval.engine.files.fields import field_of
from fuzzeval.engine.files.text import unix_lines
from fuzzeval.engine.guest.values.checkers import SCORING
from fuzzeval.engine.guest.values.oracles import TEXT_COMPARISONS
from fuzzeval.engine.model.task import USUAL_TOLERANCE, Harness, Style, Task
from fuzzeval.engine.source.languages import TITLES, language_named, with_language
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.tasks.contests.calls import accepted_calls, tests_of, unquoted_calls
from fuzzeval.engine.tasks.contests.judges import PLAIN, Judge
from fuzzeval.engine.tasks.contests.wrapping import runnable_alone
from fuzzeval.engine.tasks.formats.contests import layouts
from fuzzeval.engine.tasks.formats.contests.layouts import Listed, as_stream, inputs_and_outputs, unpacked
from fuzzeval.engine.tasks.formats.entries import BadRow, RowInfo, TaskFormat, seconds_of, text_field
from fuzzeval.engine.tasks.leetcode.examples import example_tests
from fuzzeval.engine.tasks.precision import asks_for_a_drawing, stated_tolerance
from fuzzeval.engine.tasks.several_answers import allows_any_case, printed_order

_MOST_SOLUTIONS = 8  # A row may list thousands. Some of those that are kept will fail its tests.
_fenced = re.compile(r"(?s)\s*```[^\n`]*\n(.*?)```\s*").fullmatch


def owns(row: Record) -> bool:
    return layouts.has_layout(row) or row.get("sample_inputs", "inputs") is not None


def read_task(row: Record, info: RowInfo) -> Task:
    listed = layouts.listed_tests(row) if layouts.has_layout(row) else _plain_tests(row)
    prompt, judge = layouts.statement_of(row), listed.judge
    tolerance = _tolerance(row, prompt, [] if listed.function else [as_stream(output) for _, output in listed.pairs])
    task = Task(info.task_id, info.dataset, listed.function, prompt, prelude=judge.prelude, origin=row.place)
    if listed.function:
        return _with_calls(replace(task, tolerance=tolerance or 0.0), row, listed)  # A returned float is never exact.
    language = info.language or (language_named(listed.language) if listed.language else "")
    if language is None:
        raise BadRow(f"its language is {listed.language[:40]!r}. FuzzEval runs {', '.join(TITLES.values())}")
    cases = [*((as_stream(given), as_stream(output)) for given, output in listed.pairs), *_hidden_tests(row)]
    harness = stdin_harness(language, cases, judge, tolerance, prompt)
    comparison = text_field(row, "comparison").strip().lower() or harness.comparison
    if comparison not in TEXT_COMPARISONS:
        raise BadRow(f"its `comparison` is {comparison[:40]!r}. Choose from {', '.join(TEXT_COMPARISONS)}")
    reference, *others = _solutions(row, language)
    return replace(
        task,
        reference=runnable_alone(reference) if judge.allows_return else reference,
        solutions=tuple(others),
        checker=_checker(row),
        prelude=judge.prelude if language in ("", "python") else "",
        harness=replace(harness, comparison=comparison, seconds=seconds_of(row)),
    )


def _with_calls(task: Task, row: Record, listed: Listed) -> Task:
    name, starter = task.entry_point, text_field(row, "starter_code")
    reference, *others = _solutions(row, "python")
    task = replace(task, solutions=tuple(others))
    calls = accepted_calls(listed.pairs, listed.judge, starter)
    try:
        task = replace(task, reference=reference, base_tests=tests_of(name, calls, task.tolerance))
    except ValueError as error:
        raise BadRow(f"its tests hold {error}, which cannot be written as a literal. Leave them out") from error
    if "class Solution" not in reference:
        return task
    return replace(task, examples=unquoted_calls(name, calls) or example_tests(task.prompt, name, starter, reference))


def stdin_harness(
    language: str, cases: Iterable[tuple[str, ...]], judge: Judge, tolerance: float | None, statement: str = ""
) -> Harness:
    """`tolerance` is the one that the task states."""
    cases = tuple(dict.fromkeys(cases))
    outputs = [output for case in cases for output in case[1:]]
    # A judge that compares numbers exactly would fail right answers to a statement that allows an error.
    comparison = "tokens" if tolerance else judge.comparison
    if order := printed_order(statement, outputs):
        comparison = order
    elif not tolerance and asks_for_a_drawing(statement, outputs):
        comparison = "lines"
    return Harness(
        language,
        Style.STDIN,
        cases,
        comparison,
        USUAL_TOLERANCE if tolerance is None else tolerance,
        states_tolerance=tolerance == USUAL_TOLERANCE,
        allows_return=judge.allows_return,
        any_case=allows_any_case(statement),
    )


def _plain_tests(row: Record) -> Listed:
    given = {"inputs": unpacked(row, "inputs", "sample_inputs"), "outputs": unpacked(row, "outputs", "sample_outputs")}
    # A row that names no language is in Python if it has `solutions`, as in APPS, and otherwise in any.
    return Listed(inputs_and_outputs(given), PLAIN, language="" if row.get("solutions") is None else "python")


def _tolerance(row: Record, prompt: str, outputs: list[str]) -> float | None:
    tolerance = row.get("tolerance")
    if isinstance(tolerance, str):  # as a spreadsheet may write it, such as 0.0010
        with suppress(ValueError):
            tolerance = float(tolerance)
    if tolerance is not None and (type(tolerance) not in (int, float) or not 0 <= tolerance < 1e9):
        raise BadRow("its `tolerance` is not a number from 0. Make it one, such as 1e-6")
    return stated_tolerance(prompt, outputs) if tolerance is None else float(tolerance)


def _checker(row: Record) -> str:
    """open-r1's is marked, since it takes its files in another order than testlib's, and prints a score."""
    if generated := text_field(row, "generated_checker").strip():
        return f"{generated}\n# {SCORING}\n"
    checker = text_field(row, "checker")
    # Some rows only name the way in which outputs are compared.
    return checker if "(" in checker else ""


def _solutions(row: Record, language: str) -> list[str]:
    """The first few that can be run here, or else one that cannot. Datasets list Python 2 and Java among the others."""
    if isinstance(row.get("solutions"), dict):
        listed = layouts.codecontests_solutions(row)
        python = (text for name, text in listed if name == "Python" and language in ("", "python") and parse(text))
        cpp = (with_language(f"{text}\n", "cpp") for name, text in listed if name == "C++" and language in ("", "cpp"))
        return list(map(unix_lines, _first_few(python) or _first_few(cpp))) or [""]
    fields = ("solution", "canonical_solution", "reference", "gold_standard_solution")
    solutions = unpacked(row, "solutions") or [text_field(row, *fields)]
    if not isinstance(solutions, list) or not all(isinstance(one, str) for one in solutions):
        raise BadRow("`solutions` is not a list of programs. Make it one")
    solutions = [found[1] if (found := _fenced(one)) else one for one in solutions]
    return (
        _first_few(filter(parse, solutions) if language == "python" and solutions[1:] else solutions) or solutions[:1]
    )


def _first_few(solutions: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(islice(solutions, _MOST_SOLUTIONS)))


def _hidden_tests(row: Record) -> list[tuple[str, ...]]:
    """xCodeEval's, each of which lists the outputs that it accepts."""
    tests, cases = unpacked(row, "hidden_unit_tests", "unittests") or [], []
    for test in tests if isinstance(tests, list) else [None]:
        given, accepted = field_of(test, "input"), field_of(test, "output")
        if given is None or accepted is None:
            raise BadRow("each of its hidden tests must have an `input` and an `output`. Correct them")
        cases.append((as_stream(given), *map(as_stream, accepted if isinstance(accepted, list) else [accepted])))
    return cases


FORMAT = TaskFormat(owns, read_task, id_of=layouts.id_by_layout)
