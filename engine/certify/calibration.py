"""Finding the threshold by bisection. The allowed chance of error, delta, is split among the thresholds tried."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from fuzzeval.engine.certify.bounds import upper
from fuzzeval.engine.certify.model import RiskTarget

_MOST_TASKS = 1 << 24


class LabelledSample(NamedTuple):
    """One sample, standing for its task.

    Samples of a task are correlated, so pooling them would overstate the evidence.
    """

    score: float
    error: bool


class Probe(NamedTuple):
    """One threshold that was tried, with the bound on its error rate."""

    threshold: float
    accepted: int
    errors: int
    bound: float


@dataclass(frozen=True, slots=True)
class Calibration:
    """The result of the search for a threshold."""

    tasks: int
    probes: tuple[Probe, ...]
    best: Probe | None  # None when the target is not met, and then everything is abstained on

    @property
    def nearest(self) -> Probe | None:
        return min(self.probes, key=lambda probe: probe.bound, default=None)


def probes_for(tasks: int) -> int:
    return max(1, (tasks - 1).bit_length())


class Ranking:
    """The items in order of score, with counts of what each threshold would accept."""

    def __init__(self, items: Iterable[LabelledSample]) -> None:
        ranked = sorted(items)
        self.scores = [item.score for item in ranked]
        self._errors_below = [0, *accumulate(int(item.error) for item in ranked)]

    def probe(self, threshold: float, delta: float, label_error: float) -> Probe:
        below = bisect_left(self.scores, threshold)
        accepted, errors = len(self.scores) - below, self._errors_below[-1] - self._errors_below[below]
        bound = label_error + upper(errors, accepted, delta / probes_for(len(self.scores)))
        return Probe(threshold, accepted, errors, bound)


def calibrate(items: Iterable[LabelledSample], target: RiskTarget, *, exact_labels: bool = False) -> Calibration:
    """Search for the threshold. The bound is not monotone in it, but trying more would exceed `target.delta`."""
    ranking, probes, best = Ranking(items), [], None
    tasks = len(ranking.scores)
    low, high = 1, tasks
    for _ in range(probes_for(tasks) if tasks else 0):
        middle = math.ceil((low + high) / 2)
        probe = ranking.probe(ranking.scores[middle - 1], target.delta, 0.0 if exact_labels else target.label_error)
        probes.append(probe)
        if probe.bound <= target.fdr:
            best, high = probe, middle
        else:
            low = middle
    return Calibration(tasks, tuple(probes), best)


def lowest_target(items: Iterable[LabelledSample], target: RiskTarget) -> float | None:
    """The lowest whole percentage that these items meet."""
    items = list(items)
    wanted = (percent / 100 for percent in range(1, 100) if percent / 100 > target.label_error)
    return next((fdr for fdr in wanted if calibrate(items, replace(target, fdr=fdr)).best), None)


def tasks_needed(accepted_share: float, error_rate: float, target: RiskTarget) -> int | None:
    """How many tasks would meet the target at a probe that accepts that share with that rate of errors."""

    def is_enough(tasks: int) -> bool:
        accepted = int(tasks * accepted_share)
        errors = round(accepted * error_rate)
        return target.label_error + upper(errors, accepted, target.delta / probes_for(tasks)) <= target.fdr

    tasks = 2
    while tasks < _MOST_TASKS and not is_enough(tasks):
        tasks += 1 + tasks // 50
    return tasks if tasks < _MOST_TASKS else None


def fewest_tasks(target: RiskTarget) -> int:
    """The number of tasks below which even samples without one error cannot meet the target."""

    def is_enough(tasks: int) -> bool:
        first_probe = tasks - math.ceil((1 + tasks) / 2) + 1
        return target.label_error + upper(0, first_probe, target.delta / probes_for(tasks)) <= target.fdr

    tasks = 1
    while tasks < _MOST_TASKS and not is_enough(tasks):
        tasks += 1 + tasks // 1000
    return tasks
