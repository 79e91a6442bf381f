"""Dropping the generated inputs that the source's other solutions, or the task's checker, cast doubt on.

Right solutions agree on every input that a task allows. So one on which they differ breaks a promise that no rule
states, such as "exactly one answer exists", or else it shows a fault in one of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from fuzzeval.engine.guest.values.outcomes import Returned, Stopped
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import Checks, Verdict
from fuzzeval.engine.model.suite import Comparison, Fact, Phase, Status, Suite
from fuzzeval.engine.model.task import Test, Tier
from fuzzeval.engine.targets.answers import Answers
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Budget
from fuzzeval.engine.targets.failures import shown

_MOST_SOLUTIONS = 4  # Each costs as much as grading a right program.
_MOST_FAULTS = 4  # hangs and crashes of one solution, each of which costs a wait or a new process
# A solution that is slow on an input says nothing about it, so these limits decide only how many are asked.
_BUDGET, _RUN_LIMIT_S = Budget(2_000_000, 100_000), 2.0
_NEARLY_ALL = 0.9
_SHOWN_CHARS = 80


class _Objection(NamedTuple):
    case: Case
    said: str  # a clause, such as "solution 2 gives 7"


class TrustedSolutions:
    """The solutions that a task's source brings besides the reference, and that pass its base tests."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._solutions: dict[int, str] | None = None  # by their places in the source, where the reference is 1
        self._set_aside: list[int] = []
        self._objections: list[_Objection] = []

    @property
    def dropped(self) -> int:
        return len(self._objections)

    def sift(self, tests: Sequence[Test | None], comparison: Comparison) -> list[Test | None]:
        """With None for each input that is no test. Seeds are the source's own, and always stay."""
        task, given = self._target.task, tuple(test for test in tests if test)
        has_checker = bool(task.checker) and not task.is_called_in_python  # A Python function's search asks its own.
        if not (given and (task.solutions or has_checker)):
            return list(tests)
        self._target.servers.announce(Phase.COMPARING)
        if task.runs_as_process and not task.is_called_in_python:
            task = task.with_harness(seconds=min(task.run_limit_s, _RUN_LIMIT_S))
        how = (comparison.oracle, comparison.reason, comparison.tolerance, comparison.checker)
        suite = Suite(Status.OK, "", given, *how, parts=comparison.parts)
        with target_for(self._target.servers, task, suite, Checks("none", "none")) as target:
            cases = {test: target.case_of(test) for test in given if test.tier is not Tier.SEED}
            refused = _refused_by_checker(target, list(cases.values())) if has_checker else {}
            refused |= self._disputed(target, [case for case in cases.values() if case not in refused])
        self._objections += (_Objection(*pair) for pair in refused.items())
        return [None if test in cases and cases[test] in refused else test for test in tests]

    def _disputed(self, target: Target, cases: Sequence[Case]) -> dict[Case, str]:
        is_first = self._solutions is None
        if self._solutions is None:
            self._solutions = {}
            for number, source in enumerate(target.task.solutions, 2):
                if len(self._solutions) < _MOST_SOLUTIONS and _passes_base_tests(target, source):
                    self._solutions[number] = source
        objections = {number: _objections(target, source, cases) for number, source in self._solutions.items()}
        contrary = [number for number, found in objections.items() if len(found) > _NEARLY_ALL * len(cases)]
        # If all of several are against the reference, it is the reference that is in doubt.
        if is_first and (len(contrary) == 1 or len(contrary) < len(objections)):
            self._set_aside = contrary
            for number in contrary:
                del self._solutions[number], objections[number]
        return {
            case: f"solution {number} {said}" for number, found in objections.items() for case, said in found.items()
        }

    def remark(self) -> str:
        """The evidence, with the shortest input that was dropped. Empty if all agreed."""
        remarks = [f"solution {number} differs on nearly every input, and is not counted" for number in self._set_aside]
        if self._objections:
            case, said = min(self._objections, key=lambda one: len(one.case.texts[0]))
            doubters = "its checker or another solution" if self._target.task.checker else "another trusted solution"
            remarks.append(
                f"{doubters} disagrees on {self.dropped:,} of its inputs, which are no tests: on "
                f"{case.texts[0][:_SHOWN_CHARS]} the reference gives {shown(case.expected, _SHOWN_CHARS)}, and {said}"
            )
        return "; ".join(remarks)

    def facts(self) -> tuple[Fact, ...]:
        if not self._solutions:
            return ()
        holds = f"the reference and {len(self._solutions)} more of the source's solutions agree on it"
        return (Fact("input", "; ".join(filter(None, (holds, self.remark()))), "solutions"),)


def _passes_base_tests(target: Target, source: str) -> bool:
    """Where any answer will do, it need only be right in what all answers share."""
    with suppress(RemoteFault):
        found = target.grade_on_base_tests(source)
        if found.verdict is Verdict.WRONG and target.any_answer and (listed := target.listed_answers()):
            return not _objections(target, source, list(listed))
        return found.base_passed
    return False


def _objections(target: Target, source: str, cases: Sequence[Case]) -> dict[Case, str]:
    """What it does on each input where that is not what the reference does."""
    with suppress(RemoteFault), Answers(target, source, _MOST_FAULTS, counted=True) as answers:
        differing = {
            case: f"{'gives ' * isinstance(outcome, Returned)}{shown(outcome, _SHOWN_CHARS)}"
            for case, outcome in answers.refused(cases, _BUDGET)
            if not (isinstance(outcome, Stopped) and outcome.cause in ("steps", "skipped"))
        }
        return differing | answers.crashes
    return {}


def _refused_by_checker(target: Target, cases: Sequence[Case]) -> dict[Case, str]:
    refused = {}
    for case in cases:
        try:
            if isinstance(case.expected, Returned) and not target.checker_accepts(case, case.expected):
                refused[case] = "the checker refuses that"
        except RemoteFault as fault:
            refused[case] = str(fault)
    return refused
