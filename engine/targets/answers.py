"""Putting many tests to one program, and carrying on past those that it fails."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from fuzzeval.engine.guest.values.outcomes import Outcome, Returned, Stopped
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Budget, RunMode, Unloadable

_CHUNK = 150  # A hang or a crash can lose the outcomes of its chunk, and the rest of the chunk is then sent again.
_ENDS_THE_PROCESS = ("cpu", "memory", "crash")


class Answers:
    """One program's outcomes on many inputs, for certification, disputes and trusted solutions."""

    def __init__(
        self, target: Target, source: str, most_faults: int, *, counted: bool = False, slow: bool = False
    ) -> None:
        """After `most_faults` hangs or crashes, each of which is slow, the program is asked nothing more.

        A `Budget` has an effect only if `counted` is set. `slow` is as in `RunMode`.
        """
        self._oracle, self._most_faults = target.oracle, most_faults
        self._executor = target.start(source, RunMode(counted=counted, slow=slow))
        self._unloadable = "" if source else "there is no program"
        self.faults: list[str] = []
        self.crashes: dict[Case, str] = {}  # those of the faults that passed no limit, by their cases
        self.unanswered = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.close()

    @property
    def were_slow(self) -> bool:
        return self._executor.evidence().slow

    def to(
        self, cases: Sequence[Case], *, comparison: Comparison | None = None, budget: Budget | None = None
    ) -> Iterator[tuple[Case, Outcome]]:
        """A case on which the program hangs or crashes is left out."""
        left = list(cases)
        if self._unloadable and not self.faults:
            self.faults.append(self._unloadable)
        while left and len(self.faults) < self._most_faults and not self._unloadable:
            chunk = left[:_CHUNK]
            answered, to_send_again = self._run(chunk, comparison, budget)
            self.unanswered += len(chunk) - len(answered) - len(to_send_again)
            left[:_CHUNK] = to_send_again
            yield from answered
        self.unanswered += len(left)

    def _run(
        self, chunk: list[Case], comparison: Comparison | None, budget: Budget | None
    ) -> tuple[list[tuple[Case, Outcome]], list[Case]]:
        answered: list[tuple[Case, Outcome]] = []
        results = self._executor.run(Batch(chunk), carry_on=True, budget=budget, comparison=comparison)
        try:
            for case, outcome in results:
                if isinstance(outcome, Stopped) and outcome.cause in _ENDS_THE_PROCESS:
                    self.faults.append(outcome.detail)
                    if outcome.cause == "crash":
                        self.crashes[case] = outcome.detail
                    done = {case, *(one for one, _ in answered)}
                    return answered, [one for one in chunk if one not in done]
                answered.append((case, outcome))
        except Unloadable as fault:
            self._unloadable = fault.detail
            self.faults.append(fault.detail)
        finally:
            results.close()
        # An uncaught exception ends a compiled program, so the cases after it have not been run.
        ended_early = answered and not isinstance(answered[-1][1], Returned)
        return answered, chunk[chunk.index(answered[-1][0]) + 1 :] if ended_early else []

    def is_wrong(self, case: Case, outcome: Outcome) -> bool | None:
        """Whether the task's oracle refuses the outcome. None if that cannot be told."""
        try:
            return outcome != case.expected and not self._oracle.accepts(case, outcome, self._executor)
        except (Unloadable, RemoteFault):
            return None

    def refused(self, cases: Sequence[Case], budget: Budget | None = None) -> Iterator[tuple[Case, Outcome]]:
        """The outcomes that the task's oracle refuses."""
        return ((case, outcome) for case, outcome in self.to(cases, budget=budget) if self.is_wrong(case, outcome))
