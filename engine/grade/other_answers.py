"""Judging a program that differs from a listed answer, where the statement allows several and there is no checker."""

from __future__ import annotations

from contextlib import closing, suppress
from dataclasses import replace

from fuzzeval.engine.guest.values.outcomes import Returned
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import Grade, Verdict
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Batch
from fuzzeval.engine.targets.executor import Executor
from fuzzeval.engine.targets.failures import failed_on


def take_base_tests(target: Target, executor: Executor) -> tuple[Grade, str]:
    """The grade, and why a pass is no verdict, if it is none.

    A listed answer passes, and so does the reference's. Another fails only if it is wrong about what all right
    answers share. Raises RemoteFault if the task has a checker that cannot be believed.
    """
    if target.checker_fault:
        raise RemoteFault(target.checker_fault)
    found = target.take_base_tests(executor)
    if found.base_passed or found.verdict is not Verdict.WRONG or not target.any_answer:
        return found, ""
    if not (listed := target.listed_answers()):
        return found, ""
    doubt = ""
    with closing(executor.run(Batch(list(listed)))) as results:
        outcomes = list(results)
    for case, outcome in outcomes:
        if not isinstance(outcome, Returned):
            return failed_on(case, outcome), ""
        if any(target.is_same_answer(one, outcome) for one in listed[case]):
            continue
        if not any(target.may_both_be_right(one, outcome) for one in listed[case]):
            return replace(found, failure=failed_on(case, outcome).failure), ""
        with suppress(RemoteFault):
            if (own := target.reference_answer(case)) and target.is_same_answer(own, outcome):
                continue
        doubt = (
            f'it differs from an example, but the statement allows several answers ("{target.any_answer}"). '
            "Give the task a checker"
        )
    return Grade(Verdict.PASS, True, True, True, language=found.language), doubt
