"""Making a failing input as simple as it can be."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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


def shrink(target: Target, executor: Executor, case: Case, outcome: Outcome) -> Failure:
    """The simplest input found on which the program fails as it does on this one."""
    smallest, outcome = shrunk(target, executor, case, outcome, target.simpler)
    return failure_from(case, smallest, outcome)


def failure_from(first: Case, smallest: Case, outcome: Outcome) -> Failure:
    is_shrunk = smallest.texts[0] != first.texts[0]
    return replace(failure_of(smallest, outcome), shrunk_from=first.texts[0] if is_shrunk else "")


def shrunk(target: Target, executor: Executor, case: Case, outcome: Outcome, simpler: Simpler) -> tuple[Case, Outcome]:
    verdict, tried = verdict_of(outcome), [case.texts]
    can_shrink = target.can_shrink and verdict in (Verdict.WRONG, Verdict.EXCEPTION)
    with suppress(Unloadable, RemoteFault):
        for _ in range(target.shrink_rounds if can_shrink else 0):
            if not (cases := simpler(case.texts, tried, case.tier)):
                break
            refused = target.oracle.first_failure(executor, [Batch(cases)])
            tried += [one.texts for one in (cases[: cases.index(refused[0]) + 1] if refused else cases)]
            if refused and verdict_of(refused[1]) is verdict:
                case, outcome = refused
            elif refused and verdict_of(refused[1]) in (Verdict.TIMEOUT, Verdict.CRASH):  # Each of these is slow.
                break
    return case, outcome
