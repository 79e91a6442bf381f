"""Telling a difference in the code from one that comes of random numbers, the clock, a set's order or an address."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fuzzeval.engine.diff.describing import aspects, stored
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.python.set_order import makes_sets
from fuzzeval.engine.guest.values.outcomes import RAISED, Outcome
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.targets.python.trials import PythonTrials
from fuzzeval.engine.targets.recheck import Recheck, agree
from fuzzeval.engine.targets.trials import Conditions, Output

_VARIANTS = 16  # of the random seed and the clock
_HASH_SEEDS = range(2, 10)


class Seen(NamedTuple):
    """An input with both sides' outcomes."""

    texts: Texts
    old: Outcome
    new: Outcome


class SteadyDifferences:
    """A difference counts if the old side never gives what the new side gave. The new side may vary as it likes."""

    def __init__(self, servers: Servers, old: Task, new: Task, comparison: Comparison) -> None:
        self._comparison, self._may_vary = comparison, bool(old.decision.pinned_factors)
        decision = replace(old.decision, pin_seed=False, pin_clock=False, isolate=True)
        self._old = replace(old, decision=decision)
        self._trials = [PythonTrials(servers, replace(task, decision=decision), comparison) for task in (old, new)]
        # The recheck reorders only the sets of the module itself.
        imported = (parse(text) for path, text in old.files if path.endswith(".py"))
        self._imports_sets = any(tree and makes_sets(tree) for tree in imported)
        self.causes: Counter[str] = Counter()  # of the differences that did not count, as for a flaky input

    def among(self, suspects: Sequence[Seen]) -> list[Texts]:
        """The inputs whose difference counts."""
        # A call that hangs would hold up each trial.
        counting = [seen.texts for seen in suspects if not all(map(stored, seen[1:]))]
        suspects = [seen for seen in suspects if seen.texts not in counting]
        tests = [Test(seen.texts[0], stored(seen.old), Tier.CORE, seen.texts[1]) for seen in suspects]
        if not tests:
            return counting
        recheck = Recheck(self._trials[0], self._old, self._comparison)
        kept = recheck.sift(tests)
        # A trial gives no output for an error that comes of a wrong type, or for a value that cannot be written.
        control = self._trials[0].run(tests, Conditions()) if None in kept else [test.output for test in tests]
        if self._imports_sets:
            for again in (self._trials[0].run(tests, Conditions(hash_seed=at)) for at in _HASH_SEEDS):
                kept = [test if test and test.output == said else None for test, said in zip(kept, again, strict=True)]
        steady = {at: kept[at] is not None or control[at] is None for at in range(len(tests))}
        pairs: dict[int, list[tuple[Output, Output]]] = {
            at: [] for at, seen in enumerate(suspects) if aspects(recheck.comparison, *seen)
        }
        for variant in range(1, _VARIANTS + 1) if self._may_vary else ():
            old, new = (side.run(tests, Conditions(random=variant, clock=variant)) for side in self._trials)
            for at, outputs in pairs.items():
                outputs.append((old[at], new[at]))
            if not any(self._holds(outputs, steady[at]) for at, outputs in pairs.items()):
                break
        for at, outputs in pairs.items():
            if self._holds(outputs, steady[at]):
                counting.append(suspects[at].texts)
            else:
                self.causes.update(list(recheck.flaky) or ["random" if steady[at] else "hash-order"])
        return counting

    def _holds(self, pairs: list[tuple[Output, Output]], is_steady: bool) -> bool:
        """`pairs` are the sides' outputs under other seeds and clocks. One side that always raises is enough."""
        how = self._comparison
        if is_steady:
            return not any(agree(how.oracle, old, new, how.tolerance, how.parts) for old, new in pairs)
        return {(_raises(old), _raises(new)) for old, new in pairs} in ({(True, False)}, {(False, True)})


def _raises(output: Output) -> bool:
    return output is None or output.startswith(RAISED)
