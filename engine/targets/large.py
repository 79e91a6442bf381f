"""Putting a suite's large tests to a program, and judging whether it is too slow.

Counted steps do not show the time inside `x in items` or a slice, so these tests are limited in CPU time. The limit is
a multiple of what the reference takes in the same job, and is never under a floor, which grows on a slow machine.
"""

from __future__ import annotations

from contextlib import closing, suppress
from typing import NamedTuple

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.python import limits
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned, Stopped, abridged, is_abridged, outcome_text
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import Grade
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Executor, RunMode, Unloadable
from fuzzeval.engine.targets.failures import failed_on

_REFERENCE_LIMIT_S = 30.0
_CLEARLY_SLOWER = 1.5  # The machine must have slowed by this much for a program to be run again.


class _Answer(NamedTuple):
    outcome: Outcome | None
    cpu_s: float


class LargeTests:
    """The large tests of one target. Each input is built once, and the reference is run only if it is needed."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._outputs = {(test.input, ""): test.output for test in target.large_tests}
        self._cases: dict[Texts, Case] = {}
        self._answers: dict[Texts, _Answer] = {}
        self._first_limit_s = 0.0  # the floor, which spares most jobs a run of the reference

    def case(self, texts: Texts) -> Case:
        """Raises RemoteFault if the recipe is miswritten."""
        if texts not in self._cases:
            try:
                self._cases[texts] = Case.of(texts, self._outputs.get(texts, ""), Tier.LARGE.value)
            except ValueError as error:
                raise RemoteFault(f"the input of a large test is {error}. Correct or remove that test") from error
        return self._cases[texts]

    def whole(self) -> list[Case]:
        """All the tests, each with its output in place of any digest."""
        return [case for texts in self._outputs if (case := self.with_whole_output(self.case(texts))).expected]

    def first_failure(self, source: str) -> Grade | None:
        if not self._outputs:
            return None
        first_s = self._first_limit_s = self._first_limit_s or limits.large_limit_s(0.0)
        with closing(self._target.start(source, RunMode(limit_s=first_s))) as executor:
            for case in map(self.case, self._outputs):
                if failed := self._failure(executor, case):
                    return failed
        return None

    def _failure(self, executor: Executor, case: Case) -> Grade | None:
        try:
            outcome = _outcome(executor, case)
            if _is_late(outcome) and (limit_s := self._second_limit_s(case)):
                with closing(self._target.start(executor.source, RunMode(limit_s=limit_s))) as patient:
                    outcome = _outcome(patient, case)
        except Unloadable as fault:
            return Grade(fault.verdict, detail=fault.detail)
        if outcome is None or (isinstance(outcome, Returned) and abridged(outcome_text(outcome)) == case.expected_text):
            return None
        if _is_late(outcome):
            return failed_on(case, Stopped("cpu", limits.TOO_SLOW))
        if (case := self.with_whole_output(case)).expected is None:
            return None
        refused = self._target.oracle.first_refused([(case, outcome)], executor)
        return refused and failed_on(*refused)

    def _second_limit_s(self, case: Case) -> float:
        """Zero if the first run has settled the matter."""
        limit_s, first_s = self.limit_s(case), self._first_limit_s
        is_costly = limits.LARGE_TIMES_REFERENCE * self._reference(case).cpu_s > first_s
        return limit_s if is_costly or limit_s > _CLEARLY_SLOWER * first_s else 0.0

    def limit_s(self, case: Case) -> float:
        """As the machine is now."""
        return limits.large_limit_s(self._reference(case).cpu_s)

    def with_whole_output(self, case: Case) -> Case:
        """Its expected outcome is None if only the reference could give it, and does not."""
        if case.expected_text and not is_abridged(case.expected_text):
            return case
        outcome = self._reference(case).outcome
        return case.expecting(outcome_text(outcome) if isinstance(outcome, Returned) else "")

    def _reference(self, case: Case) -> _Answer:
        if case.texts not in self._answers:
            self._answers[case.texts] = _Answer(None, 0.0)
            if (reference := self._target.task.reference).strip():
                executor = self._target.start(reference, RunMode(limit_s=_REFERENCE_LIMIT_S))
                with closing(executor), suppress(Unloadable):
                    self._answers[case.texts] = _Answer(_outcome(executor, case), executor.evidence().cpu_s)
        return self._answers[case.texts]


def _is_late(outcome: Outcome | None) -> bool:
    return isinstance(outcome, Stopped) and outcome.cause == "cpu"


def _outcome(executor: Executor, case: Case) -> Outcome | None:
    with closing(executor.run(Batch([case]), whole=True)) as results:
        return next((outcome for _, outcome in results), None)
