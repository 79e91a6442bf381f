"""Running one side of a pair."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import closing

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.outcomes import Outcome, Raised, Returned, Stopped
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Budget, Executor, RunMode, Unloadable
from fuzzeval.engine.targets.failures import is_endless
from fuzzeval.engine.targets.python.executor import PythonExecutor

# A call is costly if it passes either of these. A generated input takes its own side under a third of the steps.
COSTLY_STEPS, _COSTLY_S = 500_000, 0.4
# A hang is the smallest costly call that also passes this, which is about 200 times those steps. Code that is merely
# slow finishes that call, since its cost has only just crossed the lower limit.
HANG_S = 5.0
_MOST_RESTARTS = 3
_BATCH = 200
_NEIGHBOURS = 24
_large_number = re.compile(r"(?<![\w.\\])(?:\d{5,300}(?:\.\d+)?|\d(?:\.\d+)?e\+\d+)")
_DEEPER = "\n__import__('sys').setrecursionlimit(20_000)\n"


class Program:
    """One side's code, with the files that it imports."""

    def __init__(self, servers: Servers, task: Task, side: str, comparison: Comparison) -> None:
        self.task, self.side = task, side
        self._servers, self._comparison = servers, comparison

    def _start(self, mode: RunMode, more_source: str = "") -> closing[Executor]:
        source = self.task.reference + more_source
        return closing(PythonExecutor(self._servers, self.task, source, lambda: self._comparison, mode))

    def _run(self, executor: Executor, cases: Sequence[Case], budget: Budget | None) -> list[tuple[Case, Outcome]]:
        try:
            return list(executor.run(Batch(cases), whole=True, carry_on=True, budget=budget))
        except Unloadable as fault:
            raise Unloadable(fault.verdict, f"the {self.side} code {fault.detail}") from fault

    def outcomes(self, cases: Sequence[Case], steps: int = COSTLY_STEPS) -> Iterator[tuple[Case, Outcome]]:
        """In one process, where a costly call is cut off. After a few calls that end the process, the rest are left."""
        waiting, restarts = list(cases), 0
        with self._start(RunMode(counted=True, limit_s=_COSTLY_S * steps / COSTLY_STEPS)) as executor:
            while waiting and restarts < _MOST_RESTARTS:
                results = self._run(executor, waiting[:_BATCH], Budget(steps, steps))
                if len(results) < len(waiting[:_BATCH]):  # The outcomes before the last were lost with the process.
                    restarts += 1
                    at = waiting.index(results[-1][0]) if results else 0
                    results = [*(self._run(executor, waiting[:at], Budget(steps, steps)) if at else ()), *results]
                    waiting = waiting[at + 1 :]
                else:
                    waiting = waiting[_BATCH:]
                yield from results

    def alone(self, inputs: Sequence[Texts], *, patient: bool) -> Outcome:
        """The last input's outcome, from the unchanged code in a fresh process. Only a `patient` run shows a hang."""
        outcome = self._last(inputs, RunMode())
        if patient and isinstance(outcome, Stopped) and outcome.cause == "cpu" and not is_endless(outcome):
            outcome = self._last(inputs, RunMode(limit_s=HANG_S))
        return outcome

    def is_slow_on_smaller_numbers(self, texts: Texts) -> bool:
        """Whether its cost grows with the input's large numbers, which shrinking misses if only primes are costly."""
        digits = max((len(f"{float(one):.0f}") for one in _large_number.findall("".join(texts))), default=0)
        for power in range(3, min(digits - 1, 10)):
            numbers = map(str, range(10**power, 10**power + _NEIGHBOURS))
            inputs = [(_large_number.sub(one, texts[0]), _large_number.sub(one, texts[1])) for one in numbers]
            for case, outcome in self.outcomes([Case.of(one, "", Tier.CORE) for one in inputs]):
                if isinstance(outcome, Stopped):
                    return not isinstance(self.alone([case.texts], patient=True), Stopped)
        return False

    def finishes_given_depth(self, inputs: Sequence[Texts]) -> bool:
        """Whether a call that is too deep for Python's usual limit does come to an end."""
        return not is_costly(self._last(inputs, RunMode(limit_s=HANG_S), _DEEPER), deep=True)

    def _last(self, inputs: Sequence[Texts], mode: RunMode, more_source: str = "") -> Outcome:
        with self._start(mode, more_source) as executor:
            return self._run(executor, [Case.of(texts, "", Tier.CORE) for texts in inputs], None)[-1][1]


def is_costly(outcome: Outcome, *, deep: bool) -> bool:
    """Whether the call passed a limit on time or memory, or with `deep`, on recursion."""
    if isinstance(outcome, Raised):
        return outcome.name == "MemoryError" or (deep and outcome.name == "RecursionError")
    return not isinstance(outcome, Returned)
