"""Keeping flaky inputs out of a suite, and naming what made them vary.

Most references pass one trial in another interpreter with everything changed. Only on a difference are the factors
changed one at a time.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fuzzeval.engine.guest.python.ambient import NO_DRAWS, factors_of
from fuzzeval.engine.guest.python.set_order import makes_sets
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import NO_TOLERANCE, Tolerance
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, Parts, outcomes_agree, read_outcome
from fuzzeval.engine.model.suite import Comparison, Finding, FindingKind, OracleKind
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.targets.trials import Conditions, Output, Trials

_EVERYTHING_CHANGED = Conditions(hash_seed=1, random=1, clock=1, isolated=False, backwards=True)
_holds_a_set = re.compile(r"\{[^:]*\}(?<!\{\})").search
_FINDINGS_PER_CAUSE = 40
_MOST_TRIALS = 40


@dataclass(frozen=True, slots=True)
class _Factor:
    conditions: Callable[[int], Conditions]  # for trial 1, 2, ...
    quiet_trials: int  # stop after this many trials in a row show no new input to be flaky
    detail: str


# An input gets the first cause that it shows. Addresses differ between any two runs, so they are ruled out first.
FACTORS = {
    "address": _Factor(lambda _: Conditions(new_interpreter=True), 1, "differs between processes, all else pinned"),
    "state": _Factor(
        lambda trial: Conditions(isolated=False, backwards=trial % 2 == 0), 2, "depends on the calls made before it"
    ),
    "random": _Factor(lambda trial: Conditions(random=trial), 8, "changes with the random seed"),
    "clock": _Factor(lambda trial: Conditions(clock=trial), 8, "changes with the time"),
    "hash-order": _Factor(lambda trial: Conditions(hash_seed=trial), 3, "changes with the hash seed"),
}


def differ(first: Output, second: Output, parts: Parts = NO_PARTS) -> bool:
    """Unequal texts may still be equal values, as when a dict's order changes and does not count."""
    if first == second or first is None or second is None or parts.dict_order:
        return first != second
    try:
        one, other = ([line and decode(line) for line in text.split("\n")] for text in (first, second))
    except ValueError:
        return True
    return one != other


class Recheck:
    """Judges a task's tests, batch by batch. It may turn the comparison to `unordered` at the first batch."""

    def __init__(self, trials: Trials, task: Task, comparison: Comparison) -> None:
        self._trials, self._source, self._decision = trials, task.reference, task.decision
        self.comparison = comparison
        self.flaky: Counter[str] = Counter()
        self.findings: list[Finding] = []
        self.dropped = 0  # for being flaky
        self.unrepeatable = 0  # dropped with no cause to name, mostly for hanging on the order of a set of ints
        self._first = True
        self._is_left_to_chance = False

    def sift(self, tests: Sequence[Test]) -> list[Test | None]:
        """Each test as the unchanged reference gives it, or None if it may not be kept."""
        recorded: list[Output] = [test.output for test in tests]
        held = self._decision.pinned_factors
        ambient = [factor for factor in factors_of(self._source) if factor not in held]
        reordered = []
        if self._makes_sets() or any(_holds_a_set(test.input + test.kwargs) for test in tests):
            reordered = [self._trials.run(tests, Conditions(set_order=variant)) for variant in (1, 2)]
        changed = self._trials.run(tests, _EVERYTHING_CHANGED)
        first, self._first = self._first, False
        # One trial can agree with a coin toss by luck, so a reference that can reach chance gets them all.
        if not ambient and not any(any(map(self._differ, recorded, outputs)) for outputs in (changed, *reordered)):
            return list(tests)

        control = self._trials.run(tests, Conditions())
        causes: dict[int, tuple[str, list[Output]]] = {}
        for cause in FACTORS:
            if cause in ambient or cause not in ("random", "clock", *held):
                self._vary(cause, tests, control, causes)
        self._record(tests, control, causes)
        self._is_left_to_chance |= any(
            cause == "random" and control[at] and not all(self._absorbed(control[at] or "", one) for one in outputs)
            for at, (cause, outputs) in causes.items()
        )
        if first and reordered and self.comparison.parts.everything:
            self._free_set_order(*reordered)
        elif first and reordered:
            self._infer_unordered(tests, control, reordered, causes)

        # Once chance is known to decide some outputs, any call that draws may have repeated itself by luck.
        undrawn = self._trials.run(tests, Conditions(random=NO_DRAWS)) if self._is_left_to_chance else control
        kept: list[Test | None] = []
        for at, test in enumerate(tests):
            others = [changed[at], undrawn[at], *(outputs[at] for outputs in reordered), *causes.get(at, ("", []))[1]]
            output = control[at]
            if output is not None and all(self._absorbed(output, other) for other in others):
                # A chosen order is the same on every machine, where a set's own may hang on an address.
                chosen = reordered[0][at] if reordered and self._differ(reordered[0][at], reordered[1][at]) else None
                kept.append(test._replace(output=chosen or output))
            else:
                draws = at not in causes and output is not None and undrawn[at] is None
                self.flaky.update(["random"] if draws else [])
                if draws or at in causes:
                    self.dropped += 1
                else:
                    self.unrepeatable += 1
                kept.append(None)
        return kept

    def with_set_order(self, seeds: Sequence[Test]) -> Comparison:
        """The comparison that `sift` would settle on, for seeds whose outputs are not known."""
        if self._makes_sets():
            control, *reordered = (self._trials.run(seeds, Conditions(set_order=variant)) for variant in (0, 1, 2))
            self._infer_unordered(seeds, control, reordered, {})
        return self.comparison

    def _makes_sets(self) -> bool:
        with warnings.catch_warnings(action="ignore"), suppress(SyntaxError, ValueError, RecursionError):
            return makes_sets(ast.parse(self._source))
        return False

    def _vary(
        self, cause: str, tests: Sequence[Test], control: list[Output], causes: dict[int, tuple[str, list[Output]]]
    ) -> None:
        factor, quiet = FACTORS[cause], 0
        # Each further hash seed takes a new interpreter. Where everything counts, a difference is checked by itself.
        is_brief = cause == "hash-order" and self.comparison.parts.everything
        for trial in range(1, 2 if is_brief else _MOST_TRIALS):
            if quiet == factor.quiet_trials or len(causes) == len(tests):
                return
            known = len(causes)
            for at, output in enumerate(self._trials.run(tests, factor.conditions(trial))):
                if self._differ(control[at], output):
                    causes.setdefault(at, (cause, []))[1].append(output)
            quiet = quiet + 1 if len(causes) == known else 0

    def _record(
        self, tests: Sequence[Test], control: list[Output], causes: dict[int, tuple[str, list[Output]]]
    ) -> None:
        for at in sorted(causes, key=lambda at: (len(tests[at].input), at)):
            cause, outputs = causes[at]
            self.flaky[cause] += 1
            if self.flaky[cause] <= _FINDINGS_PER_CAUSE:
                shown = tuple(output or "(raises)" for output in dict.fromkeys([control[at], *outputs]))[:4]
                detail = f"the output {FACTORS[cause].detail}"
                test = tests[at]
                self.findings.append(
                    Finding(
                        FindingKind.FLAKY,
                        cause,
                        test.input,
                        detail,
                        test.kwargs,
                        seed=test.tier is Tier.SEED,
                        outputs=shown,
                    )
                )

    def _infer_unordered(
        self,
        tests: Sequence[Test],
        control: list[Output],
        reordered: list[list[Output]],
        causes: dict[int, tuple[str, list[Output]]],
    ) -> None:
        """An order that only comes from iterating a set is no requirement, even where the base tests assert it."""
        if self.comparison.oracle is not OracleKind.EXACT or self._decision.oracle or self.comparison.parts.dict_order:
            return
        if self.comparison.parts.steps:  # The results of steps are never in a free order.
            return
        moved = [
            at
            for at, (ascending, descending) in enumerate(zip(*reordered, strict=True))
            if self._differ(ascending, descending) and causes.get(at, ("hash-order",))[0] == "hash-order"
        ]
        if not all(agree(OracleKind.UNORDERED, control[at], outputs[at]) for at in moved for outputs in reordered):
            return
        # If no seed shows it, then order matters in the task's own examples, and the user has to decide.
        if any(tests[at].tier is Tier.SEED for at in moved):
            reason = "the output's order comes from iterating a set"
            reason = "; ".join(filter(None, (reason, self.comparison.reason)))
            self.comparison = replace(self.comparison, oracle=OracleKind.UNORDERED, reason=reason)

    def _free_set_order(self, ascending: list[Output], descending: list[Output]) -> None:
        """Where everything counts, an order that comes from a set does not: a dict's, or else that of any items."""
        how = self.comparison
        pairs = [pair for pair in zip(ascending, descending, strict=True) if all(pair) and self._differ(*pair)]
        parts = how.parts._replace(dict_order=False)
        for oracle in (how.oracle, OracleKind.UNORDERED)[: 1 if parts.steps else 2] if pairs else ():
            if all(agree(oracle, *pair, how.tolerance, parts) for pair in pairs):
                reason = f"{how.reason}, except an order that comes from iterating a set"
                self.comparison = replace(how, oracle=oracle, reason=reason, parts=parts)
                return

    def _differ(self, first: Output, second: Output) -> bool:
        return differ(first, second, self.comparison.parts)

    def _absorbed(self, output: str, other: Output) -> bool:
        oracle = self.comparison.oracle
        if not self._differ(output, other):
            return True
        is_loose = oracle in (OracleKind.UNORDERED, OracleKind.APPROX) or self.comparison.parts.everything
        return is_loose and agree(oracle, output, other, self.comparison.tolerance, self.comparison.parts)


def agree(
    oracle: OracleKind, first: Output, second: Output, tolerance: Tolerance = NO_TOLERANCE, parts: Parts = NO_PARTS
) -> bool:
    if first is None or second is None:
        return False
    return outcomes_agree(oracle, read_outcome(first), read_outcome(second), tolerance, parts)
