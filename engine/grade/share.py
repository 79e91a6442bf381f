"""Partial credit: the share of a task's tests that a program passes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned, Stopped
from fuzzeval.engine.model.grade import Grade, Verdict
from fuzzeval.engine.targets.base import WHOLE_TESTS, Target
from fuzzeval.engine.targets.cases import BASE, Batch, Case
from fuzzeval.engine.targets.executor import Executor, Unloadable
from fuzzeval.engine.targets.failures import is_endless, verdict_of

# A test that passes a limit costs the whole of it. After this many, or this many ends of its process of any kind,
# the tests that a program has not taken count as failed.
_MOST_OVERRUNS, _MOST_ENDS = 3, 50
_COSTLY = (Verdict.TIMEOUT, Verdict.MEMORY)


class Shares:
    """Counts the tests that programs pass, of those that `Grade.passed` rests on. Each input counts once."""

    def __init__(self, target: Target) -> None:
        self._target = target

    @cached_property
    def _listed(self) -> dict[Texts, tuple[Case, list[Returned]]]:
        return {case.texts: (case, answers) for case, answers in self._target.listed_answers().items()}

    @cached_property
    def _cases(self) -> list[Case]:
        """Empty where the base tests are code that shows no single input, and there are no others."""
        target = self._target
        base = [case for case, _ in self._listed.values()]
        if not (base or target.tests) and target.task.reference.strip():
            base = target.answered([texts for texts in target.base_inputs() if texts != WHOLE_TESTS], BASE)
        further = (case for batch in target.core for case in batch.cases)
        return list({case.texts: case for case in (*base, *further)}.values())

    def of(self, source: str, grade: Grade) -> float:
        """It is 1 only for a program that passes. Raises RemoteFault."""
        if grade.passed or grade.verdict in (Verdict.NO_CODE, Verdict.COMPILE_ERROR):
            return float(grade.passed)
        cases, passed = self._cases, 0
        # The test on which it is known to overrun is not waited for again.
        overran = (grade.failure.input, grade.failure.kwargs) if grade.failure and grade.verdict in _COSTLY else None
        with closing(self._target.start(source)) as executor, suppress(Unloadable):
            taken = [case for case in cases if case.texts != overran]
            for case, outcome in _outcomes(executor, taken, overruns=overran is not None):
                passed += self._passes(case, outcome, executor)
        # It may have failed a large test or a check in the base tests' code, which then counts as one more test.
        return passed / max(len(cases), passed + 1)

    def _passes(self, case: Case, outcome: Outcome, executor: Executor) -> bool:
        if isinstance(outcome, Stopped):
            return False
        _, answers = self._listed.get(case.texts, (case, []))
        oracle = self._target.oracle
        return not oracle.first_refused([(case, outcome)], executor) or any(
            oracle.agree(answer, outcome) for answer in answers
        )


def _outcomes(executor: Executor, cases: list[Case], overruns: int) -> Iterator[tuple[Case, Outcome]]:
    """The outcome of each case, though some may end the program's process."""
    for _ in range(_MOST_ENDS):
        if not cases or overruns >= _MOST_OVERRUNS:
            return
        with closing(executor.run(Batch(cases), carry_on=True)) as running:
            results = []
            for case, outcome in running:
                results.append((case, outcome))
                overruns += isinstance(outcome, Stopped) and verdict_of(outcome) in _COSTLY and not is_endless(outcome)
                if overruns >= _MOST_OVERRUNS:
                    break
        if not results:
            return
        yield from results
        done = {case.texts for case, _ in results}
        cases = [case for case in cases if case.texts not in done]
