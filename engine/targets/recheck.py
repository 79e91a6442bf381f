"""Keeping flaky inputs out of a suite, and naming what made them vary.

Most references pass one trial in another interpreter with everything changed. Only on a difference are the factors
changed one at a time.
"""

from __future__ import annotations

import math
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fuzzeval.engine.guest.python.ambient import NO_DRAWS, factors_of
from fuzzeval.engine.guest.python.set_order import makes_sets
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import NO_TOLERANCE, Tolerance
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, Parts, outcomes_agree, read_outcome
from fuzzeval.engine.model.suite import Comparison, Finding, FindingKind, OracleKind
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.targets.trials import Conditions, Output, Trials

_EVERYTHING_CHANGED = Conditions(hash_seed=1, random=1, clock=1, isolated=False, backwards=True, twice=True)
_holds_a_set = re.compile(r"\{[^:]*\}(?<!\{\})").search
_SEPARATORS = (", ", "; ", " | ", " - ", " / ", " -> ", " and ", *"\n\t,;|&/:+ -_.#")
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
    "process": _Factor(lambda _: Conditions(new_interpreter=True), 1, "changes with the id of its process or thread"),
    "threads": _Factor(lambda _: Conditions(), 6, "changes with the order in which its threads run"),
    "state": _Factor(
        lambda trial: Conditions(isolated=False, backwards=trial % 2 == 0, twice=trial > 2),
        3,
        "depends on the calls made before it",
    ),
    "random": _Factor(lambda trial: Conditions(random=trial), 8, "changes with the random seed"),
    "clock": _Factor(lambda trial: Conditions(clock=trial), 8, "changes with the time"),
    "hash-order": _Factor(lambda trial: Conditions(hash_seed=trial), 3, "changes with the hash seed"),
}


_UNPINNED = {  # No trial can hold these still, so the code says which of them to blame.
    "process": re.compile(r"\b(?:getp?pid|get_ident|get_native_id|current_process)\b").search,
    "threads": re.compile(r"\b(?:Thread|ThreadPool|ThreadPoolExecutor|start_new_thread)\b").search,
}


def factors_for(source: str) -> list[str]:
    """The causes to try for one reference, in order."""
    unpinned = next((cause for cause, is_named in _UNPINNED.items() if is_named(source)), "address")
    return [cause for cause in FACTORS if cause == unpinned or cause not in ("address", *_UNPINNED)]


def differ(first: Output, second: Output, parts: Parts = NO_PARTS) -> bool:
    """Unequal texts may still be equal values, as when a dict's order changes and does not count."""
    if first == second or first is None or second is None or parts.dict_order:
        return first != second
    try:
        one, other = ([line and decode(line) for line in text.split("\n")] for text in (first, second))
    except ValueError:
        return True
    return one != other


class OutOfTime(Exception):
    """Raised when a recheck is past its deadline. None of the inputs that it was judging may be kept."""


class Recheck:
    """Judges a task's tests, batch by batch. It may turn the comparison to `unordered` at the first batch."""

    def __init__(self, trials: Trials, task: Task, comparison: Comparison) -> None:
        self._trials, self._source, self._decision = trials, task.reference, task.decision
        self.comparison = comparison
        self.flaky: Counter[str] = Counter()
        self.findings: list[Finding] = []
        self.dropped = 0  # for being flaky
        self.unrepeatable = 0  # dropped with no cause to name, mostly for hanging on the order of a set of ints
        self._first, self._deadline = True, math.inf
        self._is_left_to_chance = False

    def sift_until(self, deadline: float, tests: Sequence[Test]) -> list[Test | None]:
        """As `sift`, but raises OutOfTime in place of starting a trial after that reading of `time.monotonic`."""
        self._deadline = deadline
        try:
            return self.sift(tests)
        finally:
            self._deadline = math.inf

    def _run(self, tests: Sequence[Test], conditions: Conditions) -> list[Output]:
        if time.monotonic() > self._deadline:
            raise OutOfTime
        return self._trials.run(tests, conditions)

    def sift(self, tests: Sequence[Test]) -> list[Test | None]:
        """Each test as the unchanged reference gives it, or None if it may not be kept."""
        recorded: list[Output] = [test.output for test in tests]
        held = self._decision.pinned_factors
        factors = factors_for(self._source)
        ambient = [
            factor for factor in (*factors_of(self._source), "threads") if factor in factors and factor not in held
        ]
        reordered = []
        if self._makes_sets() or any(
            _holds_a_set(test.input + test.kwargs) for test in tests if "{" in test.input or test.kwargs
        ):
            # Their hash seed hardly matters, and with this one they need no further interpreter.
            hash_seed = _EVERYTHING_CHANGED.hash_seed
            reordered = [self._run(tests, Conditions(hash_seed, set_order=variant)) for variant in (1, 2)]
        changed = self._run(tests, _EVERYTHING_CHANGED)
        first, self._first = self._first, False
        # One trial can agree with a coin toss by luck, so a reference that can reach chance gets them all.
        is_repeatable = not ambient and not self._any_differ(recorded, changed)
        if is_repeatable and not any(self._any_differ(recorded, outputs) for outputs in reordered):
            return list(tests)

        # Where only the order of sets has changed an output, there is no other cause to look for.
        control = recorded if is_repeatable else self._run(tests, Conditions())
        causes: dict[int, tuple[str, list[Output]]] = {}
        for cause in () if is_repeatable else factors:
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
        undrawn = self._run(tests, Conditions(random=NO_DRAWS)) if self._is_left_to_chance else control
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
            control, *reordered = (self._run(seeds, Conditions(set_order=variant)) for variant in (0, 1, 2))
            self._infer_unordered(seeds, control, reordered, {})
        return self.comparison

    def _makes_sets(self) -> bool:
        tree = parse(self._source) if any(sign in self._source for sign in ("{", "set", "keys", "items")) else None
        return tree is not None and makes_sets(tree)

    def _vary(
        self, cause: str, tests: Sequence[Test], control: list[Output], causes: dict[int, tuple[str, list[Output]]]
    ) -> None:
        factor, quiet, warm = FACTORS[cause], 0, dict[int, Output]()
        has_threads = "threads" in factors_for(self._source)
        # Each further hash seed takes a new interpreter. Where everything counts, a difference is checked by itself.
        is_brief = cause == "hash-order" and self.comparison.parts.everything
        for trial in range(1, 2 if is_brief else _MOST_TRIALS):
            if quiet == factor.quiet_trials or len(causes) == len(tests):
                return
            known, conditions = len(causes), factor.conditions(trial)
            outputs = self._run(tests, conditions)
            # A rare race may first show in another factor's trial. Unlike that factor's effect, it is not repeated.
            is_doubted = cause != "threads" and has_threads and self._any_differ(control, outputs)
            again = self._run(tests, conditions) if is_doubted else outputs
            for at, output in enumerate(outputs):
                # A cache may let a call finish that is too deep alone. Only a second value shows more than that.
                is_remembered = (
                    cause == "state" and control[at] is None and warm.setdefault(at, output) in (output, None)
                )
                if self._differ(control[at], output) and not is_remembered:
                    blamed = "threads" if self._differ(output, again[at]) else cause
                    causes.setdefault(at, (blamed, []))[1].append(output)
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
        pairs = [(control[at], outputs[at]) for at in moved for outputs in reordered]
        tolerance = in_any_order(pairs, self.comparison.tolerance)
        # If no seed shows it, then order matters in the task's own examples, and the user has to decide.
        if tolerance and any(tests[at].tier is Tier.SEED for at in moved):
            reason = "; ".join(filter(None, ("the output's order comes from iterating a set", self.comparison.reason)))
            self.comparison = replace(self.comparison, oracle=OracleKind.UNORDERED, reason=reason, tolerance=tolerance)

    def _free_set_order(self, ascending: list[Output], descending: list[Output]) -> None:
        """Where everything counts, an order that comes from a set does not: a dict's, or else that of any items."""
        how = self.comparison
        pairs = [pair for pair in zip(ascending, descending, strict=True) if all(pair) and self._differ(*pair)]
        reason = f"{how.reason}, except an order that comes from iterating a set"
        freer = replace(how, reason=reason, parts=how.parts._replace(dict_order=False))
        if pairs and all(agree(how.oracle, *pair, how.tolerance, freer.parts) for pair in pairs):
            self.comparison = freer
        elif pairs and not how.parts.steps and (tolerance := in_any_order(pairs, how.tolerance, freer.parts)):
            self.comparison = replace(freer, oracle=OracleKind.UNORDERED, tolerance=tolerance)

    def _differ(self, first: Output, second: Output) -> bool:
        return differ(first, second, self.comparison.parts)

    def _any_differ(self, first: list[Output], second: list[Output]) -> bool:
        return first != second and any(map(self._differ, first, second))

    def _absorbed(self, output: str, other: Output) -> bool:
        oracle = self.comparison.oracle
        if not self._differ(output, other):
            return True
        is_loose = oracle in (OracleKind.UNORDERED, OracleKind.APPROX) or self.comparison.parts.everything
        is_loose |= bool(self.comparison.tolerance.ignored)
        return is_loose and agree(oracle, output, other, self.comparison.tolerance, self.comparison.parts)


def in_any_order(
    pairs: Sequence[tuple[Output, Output]], tolerance: Tolerance, parts: Parts = NO_PARTS
) -> Tolerance | None:
    """The tolerance under which each pair differs only in its order, if there is one.

    A string is split at a separator. Its letters are its items only if none of them is ever repeated, since otherwise
    any nonsense of the same letters would pass.
    """
    texts = [decode(output.partition("\n")[0]) for pair in pairs for output in pair if output and is_text(output)]
    separators: list[str | None] = [None]
    if texts:
        separators = [*(one for one in _SEPARATORS if any(one in text for text in texts))]
        separators += [""] if all(len(set(text)) == len(text) for text in texts) else []
    options = (tolerance._replace(separator=separator) for separator in separators)
    return next((one for one in options if all(agree(OracleKind.UNORDERED, *pair, one, parts) for pair in pairs)), None)


def is_text(output: str) -> bool:
    return output.startswith(("'", '"'))


def agree(
    oracle: OracleKind, first: Output, second: Output, tolerance: Tolerance = NO_TOLERANCE, parts: Parts = NO_PARTS
) -> bool:
    if first is None or second is None:
        return False
    return outcomes_agree(oracle, read_outcome(first), read_outcome(second), tolerance, parts)
