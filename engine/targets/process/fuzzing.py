"""The tracer and the recheck of a reference that is driven as a process of its own."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from fuzzeval.engine.guest.coverage.probes import UNHURRIED_STEPS
from fuzzeval.engine.guest.protocols import DrivenCalls
from fuzzeval.engine.guest.values.outcomes import Returned
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.suite import CorpusEntry, OracleKind, Structure
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.targets.process.clues import factor_lines
from fuzzeval.engine.targets.process.driven import Driven
from fuzzeval.engine.targets.recheck import Recheck, differ, in_any_order
from fuzzeval.engine.targets.trials import Conditions, Output

_LIMIT_S = 20.0
# Go starts a small map's walk at one of eight places, so one trial in eight shows an order that hangs on it.
# One such input hides from 24 trials 4 times in 100, and from 96 trials 3 times in a million.
_QUIET_TRIALS, _QUIET_TRIALS_IF_FLAKY, _MOST_TRIALS = 24, 96, 200
_ISOLATED_TRIALS, _INPUTS_ISOLATED = 12, 6
_SAMPLED = 75


class LineTracer:
    """The compilers' probes count blocks, and know no arcs. So an arc here leads from a line to itself."""

    def __init__(self, driven: Driven) -> None:
        self._driven = driven
        self._reached: set[int] = set()
        self.structure = Structure()
        with suppress(RemoteFault, ValueError):
            lines = tuple(driven.remote.ask(DrivenCalls.lines, _LIMIT_S))
            self.structure = Structure(lines, tuple((line, line) for line in lines))

    def close(self) -> None:
        self._driven.close()

    def with_new_arcs(self, entries: Sequence[CorpusEntry], wanted: Sequence[bool]) -> list[CorpusEntry]:
        traced, left = list(entries), set(self.structure.statements) - self._reached
        with suppress(RemoteFault, ValueError):
            fresh = [at for at, entry in enumerate(entries) if left and entry.reason in ("seed", "new branch")]
            reached = self._driven.remote.ask(DrivenCalls.reached, _LIMIT_S, [entries[at].input for at in fresh])
            for at, lines in zip(fresh, reached, strict=True):
                new = sorted(left.intersection(lines) - self._reached)
                self._reached.update(new)
                traced[at] = replace(entries[at], arcs=tuple((line, line) for line in new))
        return traced


class DrivenTrials:
    """Nothing is pinned in a compiled program, so every trial is simply a new process."""

    def __init__(self, driven: Driven) -> None:
        self._driven = driven

    def run(self, tests: Sequence[Test], conditions: Conditions) -> list[Output]:
        step = -1 if conditions.backwards else 1
        calls = [(test.input, test.output) for test in tests][::step]
        variant = conditions.hash_seed + conditions.random + conditions.clock + conditions.new_interpreter
        try:
            results = self._driven.calls(calls, UNHURRIED_STEPS, isolated=conditions.isolated, variant=variant)
        except RemoteFault:
            return [None] * len(tests)
        return [result.value if isinstance(result, Returned) else None for result in results][::step]

    def trace(self, tests: Sequence[Test], conditions: Conditions) -> list[tuple[int, dict[str, str]]]:
        return []


class DrivenRecheck(Recheck):
    """The recheck of a reference that runs as a process of its own."""

    def __init__(self, driven: Driven, task: Task) -> None:
        super().__init__(DrivenTrials(driven), task, driven.comparison)
        self._clues = factor_lines(task.reference, driven.language)
        self._is_a_function = driven.executable.interface is not None
        # Unlike compiled code, Python cannot read memory that was never written.
        self._is_likely_steady = driven.language == "python" and not self._clues

    def _repeats(self, tests: Sequence[Test]) -> bool:
        conditions = Conditions(isolated=False, backwards=True)
        return not self.flaky and self._run(tests, conditions) == [test.output for test in tests]

    def sift(self, tests: Sequence[Test]) -> list[Test | None]:
        if self._is_likely_steady and self._repeats(tests[:: max(1, len(tests) // _SAMPLED)]):
            return list(tests)
        recorded: list[Output] = [test.output for test in tests]
        others: dict[int, list[Output]] = {}
        quiet = 0
        for trial in range(1, _MOST_TRIALS):
            known = len(others)
            outputs = self._run(tests, Conditions(hash_seed=trial, isolated=False, backwards=trial % 2 == 1))
            for at, output in enumerate(outputs):
                if differ(recorded[at], output):
                    others.setdefault(at, []).append(output)
            quiet = quiet + 1 if len(others) == known else 0
            if quiet >= self._quiet_trials(bool(others)) or len(others) == len(tests):
                break
        if others:
            cause = self._cause([tests[at] for at in others][:_INPUTS_ISOLATED])
            self._record(tests, recorded, {at: (cause, outputs) for at, outputs in others.items()})
            self._notice_order(tests, others, cause)
        kept = [
            all(self._absorbed(test.output, other) for other in others.get(at, ())) for at, test in enumerate(tests)
        ]
        self.dropped += kept.count(False)
        return [test if is_kept else None for test, is_kept in zip(tests, kept, strict=True)]

    def _quiet_trials(self, batch_is_flaky: bool) -> int:
        """How many trials in a row must show nothing new."""
        if not self._is_a_function:  # A whole program is a process for each input, too slow to repeat so often.
            return 2 if batch_is_flaky else 1
        if batch_is_flaky or self.flaky:
            return _QUIET_TRIALS_IF_FLAKY
        return _QUIET_TRIALS if self._clues else 1

    def _cause(self, flaky: list[Test]) -> str:
        first, *rest = (self._run(flaky, Conditions(hash_seed=trial)) for trial in range(_ISOLATED_TRIALS))
        if all(outputs == first for outputs in rest) and "clock" not in self._clues:
            return "random" if "random" in self._clues else "state"  # C's rand starts alike in every process.
        return next(iter(self._clues), "address")

    def _notice_order(self, tests: Sequence[Test], others: dict[int, list[Output]], cause: str) -> None:
        is_open = cause == "hash-order" and self.comparison.oracle is OracleKind.EXACT and not self._decision.oracle
        pairs = [(tests[at].output, other) for at in others for other in others[at]]
        tolerance = in_any_order(pairs, self.comparison.tolerance) if is_open and self._is_a_function else None
        if tolerance and any(tests[at].tier is Tier.SEED for at in others):
            reason = "the output's order comes from a hash table"
            self.comparison = replace(self.comparison, oracle=OracleKind.UNORDERED, reason=reason, tolerance=tolerance)
