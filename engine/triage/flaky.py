"""Diagnosing one flaky input: proving its cause, finding the line, and choosing remedies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from fuzzeval.engine.guest.inputs.shrink import simplicity, smaller_inputs
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import Tolerance
from fuzzeval.engine.guest.values.signature import Input
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Finding, OracleKind, Suite
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.recheck import FACTORS, agree, differ, factors_for, in_any_order
from fuzzeval.engine.targets.trials import Conditions, Output
from fuzzeval.engine.triage.model import FlakyDiagnosis, Remedy

RAISES = "(raises)"
_TRIALS = {"address": 2, "process": 2, "threads": 12, "state": 1, "random": 12, "clock": 12, "hash-order": 6}
_SHRINK_ROUNDS, _SMALLER_PER_ROUND = 16, 40
_WARM_UP_CALLS = 20
_TOLERANCES = (1e-9, 1e-6, 1e-4, 1e-2)


class _Pin(NamedTuple):
    name: str
    key: str  # of a decision
    what: str
    label: str


_PINS = {
    "random": _Pin("pin-seed", "pin_seed", "the random seed", "Pin the random seed before each call"),
    "clock": _Pin("pin-clock", "pin_clock", "the clock", "Pin the clock before each call"),
    "state": _Pin("isolate", "isolate", "the module's state", "Load the module afresh for each call"),
}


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
    fitting = tuple(one for one in remedies(task, suite, cause) if not one.name.startswith("pin"))
    return FlakyDiagnosis(cause, finding.input, "", finding.outputs, {}, line, clue, fitting)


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
    fitting = remedies(task, suite, cause, [factor for factor, is_shown in proof.items() if is_shown])
    return FlakyDiagnosis(cause, test.input, test.kwargs, distinct, proof, line, divergence, fitting)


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


def remedies(task: Task, suite: Suite, cause: str, proved: Sequence[str] = ()) -> tuple[Remedy, ...]:
    """The remedies that fit. `proved` are all the causes that a diagnosis has shown.

    No jail is needed, as the findings hold the outputs that a looser comparison must accept.
    """
    decision, fitting = task.decision, []
    pairs = [
        (f.outputs[0], other) for f in suite.trail.findings if f.cause == cause and f.outputs for other in f.outputs[1:]
    ]

    def is_within(width: float) -> bool:
        return all(agree(OracleKind.APPROX, *pair, Tolerance(width), suite.parts) for pair in pairs)

    may_widen = pairs and suite.oracle is not OracleKind.APPROX
    may_reorder = pairs and suite.oracle is not OracleKind.UNORDERED and not any(_is_a_dict(one) for one, _ in pairs)
    if may_widen and (tolerance := next(filter(is_within, _TOLERANCES), 0.0)):
        widened = replace(decision, oracle=OracleKind.APPROX.value, tolerance=tolerance * 10)
        fitting.append(Remedy("tolerance", f"Compare within {tolerance * 10:g}", widened, tolerance <= 1e-6))
    elif may_reorder and (free := in_any_order(pairs, suite.tolerance, suite.parts)):
        unordered = replace(decision, oracle=OracleKind.UNORDERED.value, separator=free.separator or "")
        label = f"Split at {free.separator!r}, and compare in any order" if free.separator else "Compare in any order"
        fitting.append(Remedy("unordered", label, unordered, cause == "hash-order"))
    fitting += _pins(decision, cause, {*proved, *suite.tally.flaky})
    dropped = replace(decision, drop=tuple(dict.fromkeys((*decision.drop, "flaky"))))
    drop = Remedy("drop", "Drop the flaky inputs", dropped, suite.status == "ok")
    skip = Remedy("skip", "Skip the task: grade it on its base tests", replace(decision, skip=True), False)
    return (*fitting, drop, skip) if suite.tests else (*fitting, skip)


def _pins(decision: Decision, cause: str, causes: set[str]) -> Iterator[Remedy]:
    """One for all the causes that can be held still, if there are several, and one for this cause.

    A pin makes the reference repeatable, but a right program may draw its numbers or read its clock in another way.
    """
    held = [one for one in _PINS if one in {cause, *causes} and one not in decision.pinned_factors]
    if cause in held and len(held) > 1:
        keys: dict[str, Any] = {_PINS[one].key: True for one in held}
        label = f"Hold still {' and '.join(_PINS[one].what for one in held)}"
        yield Remedy("pins", label, replace(decision, **keys), False)
    if pin := _PINS.get(cause):
        keys = {pin.key: True}
        yield Remedy(pin.name, pin.label, replace(decision, **keys), cause == "state")


def _is_a_dict(output: str) -> bool:
    return output.startswith("{") and type(decode(output.partition("\n")[0])) is dict
