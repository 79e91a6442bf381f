"""Grading one program: the base tests, then the seed and core tests, then the edge and large tests, then a hunt."""

from __future__ import annotations

from collections import deque
from contextlib import closing
from dataclasses import replace

from fuzzeval.engine import libraries
from fuzzeval.engine.grade.hunt import hunt
from fuzzeval.engine.grade.other_answers import take_base_tests
from fuzzeval.engine.grade.shrinking import shrink
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import Grade, Verdict
from fuzzeval.engine.model.task import Style
from fuzzeval.engine.source.checks import idle_programs
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Batch
from fuzzeval.engine.targets.executor import Executor, Uncallable, Unloadable
from fuzzeval.engine.targets.failures import failed_on
from fuzzeval.engine.targets.large import LargeTests
from fuzzeval.engine.tasks.equalities import only_lists_answers


def grade(target: Target, source: str, large: LargeTests | None = None) -> Grade:
    """Raises RemoteFault if the task is at fault, as it is if its tests cannot fail.

    A caller with many programs passes the same `large` for each, so that its inputs are built once.
    """
    with closing(target.start(source)) as executor:
        found, doubt = take_base_tests(target, executor)
        found = _take_further_tests(target, executor, found)
    if found.passed and (failed := (large or LargeTests(target)).first_failure(source)):
        found = replace(_with_failure(found, failed), verdict=failed.verdict, passed=False)
    if doubt and found.passed:
        raise RemoteFault(doubt)
    if found.base_passed and not (target.has_base_tests or target.core):
        if target.edge:
            raise RemoteFault("the types of its arguments are only guessed. Give it an example or type hints")
        raise RemoteFault("the task has no test, so any program would pass. Give it examples, or a reference to fuzz")
    if found.verdict is Verdict.WRONG and not found.base_passed:
        _require_one_answer(target)
    if weakness := why_tests_cannot_fail(target, source if found.base_passed else ""):
        raise RemoteFault(f"{weakness}, so they show nothing. Add a test that checks a result")
    if not (found.passed and target.checks.hunt and target.suite):
        return found
    hunted = deque(hunt(target, source), maxlen=1)[0]
    if failed := hunted.found:
        return replace(_with_failure(found, failed), verdict=failed.verdict, passed=False)
    return replace(found, no_hunt=hunted.skipped)


def _require_one_answer(target: Target) -> None:
    """An example shows one right answer, and a program that gives another is wrong only if there is no other."""
    task = target.task
    if target.any_answer and target.listed_answers():  # They have been judged one by one.
        return
    if target.any_answer and (task.is_tested_by_examples or only_lists_answers(task)):
        why = f'the statement allows several answers ("{target.any_answer}")'
    elif task.is_tested_by_examples and task.reference and target.reference_fault(may_build=False):
        why = "so does the reference"
    else:
        return
    raise RemoteFault(f"it differs from an example in the statement, but {why}. Give the task tests of its own")


def why_tests_cannot_fail(target: Target, passing: str, *, may_repeat: bool = False) -> str:
    """Empty if they can. `passing` is a program that passes the base tests, if one is at hand.

    The programs that are tried are the reference with its function emptied, or else that program, or else the prompt.
    """
    task = target.task
    model = task.reference if task.reference.strip() else passing or task.preamble
    if not (target.has_base_tests or target.core) or target.tests_surely_can_fail(passing or model):
        return ""
    kind = "prompt" if model is task.preamble else "program"
    if kind not in target.weakness:
        idle = (
            [("does nothing", "")]
            if task.style is Style.STDIN
            else idle_programs(model, task.language or "python", task.entry_point, may_repeat=may_repeat)
        )
        passed = (
            what for what, program in idle if _take_tests(target, program).verdict in (Verdict.PASS, Verdict.LINT)
        )
        target.weakness[kind] = next((f"a program that {what} passes the task's tests" for what in passed), "")
    return target.weakness[kind]


def _take_tests(target: Target, source: str) -> Grade:
    with closing(target.start(source)) as executor:
        return _take_further_tests(target, executor, target.take_base_tests(executor))


def _take_further_tests(target: Target, executor: Executor, found: Grade) -> Grade:
    """`found` is the grade on the base tests."""
    if found.base_passed and not target.has_base_tests:
        found = _first_failure(target, executor, target.in_place_of_base_tests) or found
    if not found.base_passed:
        return found
    try:
        if failed := _first_failure(target, executor, target.core):
            return replace(_with_failure(found, failed), verdict=failed.verdict, passed=False)
        if found.passed and (failed := _first_failure(target, executor, target.edge)):
            return _with_failure(found, failed)
    except Uncallable as why:
        return replace(found, detail=found.detail or f"took only the base tests, since {why}")
    if left_out := executor.evidence().left_out:
        return replace(found, detail=found.detail or f"is costly on every input, so {left_out:,} tests were left out")
    return found


def grade_with_libraries(target: Target, source: str, large: LargeTests | None = None) -> Grade:
    """As `grade`, but a library that this machine lacks raises RemoteFault, and fails no program."""
    libraries.require_for_task(target.reference_fault(may_build=False) or "", target.servers)
    return libraries.require_for_program(target.task, source, grade(target, source, large), target.servers)


def _first_failure(target: Target, executor: Executor, batches: list[Batch]) -> Grade | None:
    try:
        refused = target.oracle.first_failure(executor, batches) if batches else None
    except Uncallable:
        raise
    except Unloadable as fault:  # It was started again, to have its steps counted, and did not come up.
        return Grade(fault.verdict, detail=fault.detail)
    return refused and replace(failed_on(*refused), failure=shrink(target, executor, *refused))


def _with_failure(found: Grade, failed: Grade) -> Grade:
    return replace(found, strict_passed=False, failure=failed.failure, detail=failed.detail)
