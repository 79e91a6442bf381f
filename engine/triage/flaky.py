"""Diagnosing one flaky input: proving its cause, and finding the line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice, zip_longest

from fuzzeval.engine.guest.inputs.shrink import simplicity, smaller_inputs
from fuzzeval.engine.guest.values.signature import Input
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Finding, Suite
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.recheck import FACTORS, differ, factors_for
from fuzzeval.engine.targets.trials import Conditions, Output
from fuzzeval.engine.triage.model import FlakyDiagnosis

RAISES = "(raises)"
_TRIALS = {"address": 2, "process": 2, "threads": 12, "state": 1, "random": 12, "clock": 12, "hash-order": 6}
_SHRINK_ROUNDS, _SMALLER_PER_ROUND = 16, 40
_WARM_UP_CALLS = 20


def _test(text: str, kwargs: str) -> Test:
    return Test(text, "", Tier.CORE, kwargs)


class _Experiments:
    def __init__(self, servers: Servers, task: Task, suite: Suite) -> None:
        self._target = target_for(servers, task, suite)
        self.trials, self.is_instrumented = self._target.trials(suite.comparison), self._target.is_instrumented
        self._factors = [cause for cause in factors_for(task.reference) if cause not in task.decision.pinned_factors]
        # State may be set by other inputs than the one that shows it.
        flaky = [_test(finding.input, finding.kwargs) for finding in suite.trail.findings if finding.cause == "state"]
        self._earlier = [*flaky[:_WARM_UP_CALLS], *suite.tests[:_WARM_UP_CALLS]]

    def close(self) -> None:
        self._target.close()

    def past(self, cause: str, tests: Sequence[Test]) -> list[Test]:
        return [*self._earlier, *tests] if cause == "state" else []

    def varied(self, cause: str, tests: Sequence[Test], trial: int) -> list[Output]:
        conditions = replace(FACTORS[cause].conditions(trial), backwards=False)
        return self.trials.run([*self.past(cause, tests), *tests], conditions)[-len(tests) :]

    def first_to_vary(self, cause: str, tests: Sequence[Test], trials: int) -> tuple[int, int] | None:
        """The position of the earliest test that varies for this cause, and the trial that showed it."""
        control, found = self.trials.run(tests, Conditions()), []
        for trial in range(1, trials + 1) if cause in self._factors else ():
            outputs = zip(control, self.varied(cause, tests, trial), strict=True)
            found += [(at, trial) for at, pair in enumerate(outputs) if pair[0] is not None and differ(*pair)]
            if found:
                break
        return min(found, default=None)

    def shrunk(self, cause: str, test: Test) -> Test:
        for _ in range(_SHRINK_ROUNDS):
            given = Input.read(test.input, test.kwargs)
            smaller = {Input(values, given.keywords).texts() for values in islice(smaller_inputs(given.values), 200)}
            ranked = sorted(smaller, key=lambda texts: simplicity("".join(texts)))
            options = [_test(*t) for t in ranked if simplicity("".join(t)) < simplicity(test.input + test.kwargs)]
            options = options[:_SMALLER_PER_ROUND]
            found = self.first_to_vary(cause, options, 2) if options else None
            if found is None:
                break
            test = options[found[0]]
        return test


def diagnose_flaky(servers: Servers, task: Task, suite: Suite, finding: Finding) -> FlakyDiagnosis:
    with closing(_Experiments(servers, task, suite)) as experiments:
        return (_diagnose_python if experiments.is_instrumented else _diagnose_process)(
            experiments, task, suite, finding
        )


def _diagnose_process(experiments: _Experiments, task: Task, suite: Suite, finding: Finding) -> FlakyDiagnosis:
    """No factor of a compiled program can be changed alone, so its cause is the one that the recheck named."""
    from fuzzeval.engine.targets.process.clues import factor_lines
    from fuzzeval.engine.toolchains.base import language_for

    cause = finding.cause
    line = factor_lines(task.reference, language_for(task, task.reference).name).get(cause, 0)
    clue = f"Line {line} is the first that can reach this cause; runs are not traced." if line else ""
    return FlakyDiagnosis(cause, finding.input, "", finding.outputs, {}, line, clue)


def _diagnose_python(experiments: _Experiments, task: Task, suite: Suite, finding: Finding) -> FlakyDiagnosis:
    cause = finding.cause
    test = experiments.shrunk(cause, _test(finding.input, finding.kwargs))
    factors = factors_for(task.reference)
    shown = {factor: experiments.first_to_vary(factor, [test], _TRIALS[factor]) for factor in factors}
    if shown[factors[0]]:  # Then any two runs may differ, so a difference proves nothing about the other factors.
        shown = {factor: found if factor == factors[0] else None for factor, found in shown.items()}
    trial = (shown.get(cause) or (0, 1))[1]
    outputs = [*experiments.trials.run([test], Conditions()), *experiments.varied(cause, [test], trial)]
    conditions = replace(FACTORS[cause].conditions(trial), backwards=False)
    line, divergence = _divergence(
        experiments.trials.trace([test], Conditions()),
        experiments.trials.trace([*experiments.past(cause, [test]), test], conditions),
    )
    distinct = tuple(dict.fromkeys(RAISES if output is None else output for output in outputs))
    proof = {factor: found is not None for factor, found in shown.items()}
    return FlakyDiagnosis(cause, test.input, test.kwargs, distinct, proof, line, divergence)


def _divergence(first: list[tuple[int, dict[str, str]]], second: list[tuple[int, dict[str, str]]]) -> tuple[int, str]:
    """Each trace holds a line that has just run, with the variables after it."""
    line = 0
    for one, other in zip_longest(first, second):
        if one is None or other is None or one[0] != other[0]:
            return line, f"{f'After line {line}' if line else 'From the start,'} the two runs go different ways."
        line = one[0]
        for name, value in one[1].items():
            if other[1].get(name) != value:
                what = "returns" if name == "return" else f"makes {name}"
                theirs = other[1].get(name, "nothing")
                return line, f"Line {line} {what} {value[:80]} in one run, and {theirs[:80]} in the other."
    return 0, ""


def tally(
    servers: Servers,
    task: Task,
    suite: Suite,
    found: FlakyDiagnosis,
    runs: int,
    go_on: Callable[[], bool] = lambda: True,
) -> Iterator[Counter[str]]:
    """Run the input again and again with its cause varied, giving the count of each outcome so far."""
    with closing(_Experiments(servers, task, suite)) as experiments:
        test = _test(found.input, found.kwargs)
        if found.cause == "state":
            outputs: Iterator[Output] = iter(experiments.trials.run([test] * runs, Conditions(isolated=False)))
        else:
            outputs = (experiments.varied(found.cause, [test], trial)[0] for trial in range(runs))
        counts: Counter[str] = Counter()
        for output in outputs:
            counts[RAISES if output is None else output] += 1
            yield counts.copy()
            if not go_on():
                return
