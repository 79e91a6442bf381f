"""Making a failing input as simple as it can be."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.outcomes import Outcome
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import Failure, Verdict
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Executor, Unloadable
from fuzzeval.engine.targets.failures import failure_of, verdict_of

Simpler = Callable[[Texts, Sequence[Texts], str], list[Case]]  # as `Target.simpler`


class SimplerInputs:
    """Offers inputs that are simpler than the simplest known to fail, each of them once."""

    def __init__(self, failing: Case, simpler: Simpler) -> None:
        self.simplest, self._simpler, self._tried = failing, simpler, [failing.texts]
        self.is_exhausted = False

    def rounds(self, most: int) -> Iterator[list[Case]]:
        for _ in range(most):
            if not (cases := self._simpler(self.simplest.texts, self._tried, self.simplest.tier)):
                self.is_exhausted = True
                return
            yield cases

    def note(self, cases: list[Case], last: Case | None, *, fails_alike: bool) -> None:
        """A round's cases were tried up to `last`, or else all of them."""
        self._tried += [one.texts for one in (cases[: cases.index(last) + 1] if last else cases)]
        self.simplest = last if last and fails_alike else self.simplest


def shrink(target: Target, executor: Executor, case: Case, outcome: Outcome) -> Failure:
    """The simplest input found on which the program fails as it does on this one."""
    smallest, outcome = shrunk(target, executor, case, outcome, target.simpler)
    return failure_from(case, smallest, outcome)


def failure_from(first: Case, smallest: Case, outcome: Outcome) -> Failure:
    is_shrunk = smallest.texts[0] != first.texts[0]
    return replace(failure_of(smallest, outcome), shrunk_from=first.texts[0] if is_shrunk else "")


def shrunk(target: Target, executor: Executor, case: Case, outcome: Outcome, simpler: Simpler) -> tuple[Case, Outcome]:
    verdict, inputs = verdict_of(outcome), SimplerInputs(case, simpler)
    can_shrink = target.can_shrink and verdict in (Verdict.WRONG, Verdict.EXCEPTION)
    with suppress(Unloadable, RemoteFault):
        for cases in inputs.rounds(target.shrink_rounds if can_shrink else 0):
            refused = target.oracle.first_failure(executor, [Batch(cases)])
            given = refused and verdict_of(refused[1])
            inputs.note(cases, refused and refused[0], fails_alike=given is verdict)
            if refused and given is verdict:
                outcome = refused[1]
            elif given in (Verdict.TIMEOUT, Verdict.CRASH):  # Each of these is slow.
                break
    return inputs.simplest, outcome
