"""Judging a program's outcomes against the reference's, outside the program's process."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from typing import Any

from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import floats_in, scaled
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned, outcomes_agree, plain_value
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Executor

_ROUNDING_NOISE = 1e-12  # A smaller output is taken for a zero that was rounded, unless the task has tiny quantities.
_small_numbers = re.compile(r"(?<![\w.])(?:\d+\.?\d*[eE]-\d+|0\.0{6}\d+)").findall
_has_float = re.compile(r"\d(?:\.\d|e-\d)").search


class Oracle:
    """Which parts of an outcome count for one task, and how they are compared."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison

    def value_of(self, outcome: Outcome) -> Any:
        """The data that is compared. Raises ValueError if the outcome holds none."""
        if not isinstance(outcome, Returned):
            raise ValueError("nothing was returned")
        return plain_value(outcome, self.comparison.parts)

    def agree(self, one: Outcome, other: Outcome) -> bool:
        """Whether two outcomes are the same answer. Neither need be the reference's."""
        how = self.comparison
        return outcomes_agree(how.oracle, one, other, how.tolerance, how.parts)

    def accepts(self, case: Case, actual: Outcome, executor: Executor) -> bool:
        """`executor` ran the call, and may be asked for a value that came as a digest. Raises RemoteFault."""
        return case.expected is not None and self.agree(case.expected, actual)

    def first_refused(self, results: Iterable[tuple[Case, Outcome]], executor: Executor) -> tuple[Case, Outcome] | None:
        for case, actual in results:
            if actual != case.expected and not self.accepts(case, actual, executor):
                return case, actual
        return None

    def first_failure(self, executor: Executor, batches: Iterable[Batch]) -> tuple[Case, Outcome] | None:
        """Run the batches until an outcome is refused."""
        for batch in batches:
            with closing(executor.run(batch)) as results:
                if refused := self.first_refused(results, executor):
                    return refused
        return None


def with_scaled_tolerance(comparison: Comparison, task: Task, tests: Iterable[Test]) -> Comparison:
    """With a tolerance that is small enough for the floats that the seeds give, unless the task states one."""
    lines = (line for test in tests if test.tier is Tier.SEED for line in test.output.split("\n"))
    outputs = [number for line in lines if _has_float(line) for number in floats_in(decode(line))]
    written = [float(number) for number in _small_numbers(f"{task.prompt} {task.base_tests} {task.reference}")]
    # A power of ten is more often a tolerance than a quantity.
    has_tiny_quantities = any(0 < number < 1e-9 and not f"{number:e}".startswith("1.000000") for number in written)
    if not has_tiny_quantities:
        outputs = [number for number in outputs if abs(number) > _ROUNDING_NOISE or abs(number) in written]
    tolerance = scaled(comparison.tolerance, outputs)
    if tolerance == comparison.tolerance:
        return comparison
    reason = f"its outputs are small, so floats near zero may differ by only {tolerance.absolute:g}"
    return replace(comparison, tolerance=tolerance, reason="; ".join(filter(None, (comparison.reason, reason))))
