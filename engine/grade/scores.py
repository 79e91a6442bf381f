"""Unbiased pass@k, and how far a mean of it over tasks can be trusted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

_Z = 1.959963984540054  # The normal quantile for a two-sided 95% interval.


@dataclass(frozen=True, slots=True)
class Estimate:
    """A score with its confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Paired:
    """Two sets of scores on the same tasks."""

    difference: Estimate
    wins: int
    losses: int
    p_value: float  # of the two-sided sign test


def pass_at_k(n: int, c: int, k: int) -> float | None:
    """The chance that k of n samples, of which c pass, hold a pass. None if there are fewer than k."""
    if k < 1 or not 0 <= c <= n:
        raise ValueError(f"pass@{k} has no meaning for {c} passes in {n} samples")
    if k > n:
        return None
    draws = math.comb(n, k)
    return (draws - math.comb(n - c, k)) / draws


def estimate(counts: Sequence[tuple[int, int]], k: int) -> Estimate | None:
    """Mean pass@k over tasks, each given as (samples, passes). None without tasks, or if one has under k samples."""
    known = {pair: pass_at_k(*pair, k) for pair in set(counts)}  # Most tasks share their counts with many others.
    scores = [score for pair in counts if (score := known[pair]) is not None]
    return mean_share(scores) if scores and len(scores) == len(counts) else None


def mean_share(scores: Sequence[float]) -> Estimate:
    """`scores` has one from 0 to 1 for each task.

    The interval is Wilson's, which stays inside [0, 1] and keeps a width at both ends. Scores between 0 and 1 vary
    less than coin flips do, so the number of tasks is scaled up by the ratio of the two variances.
    """
    tasks, z2 = float(len(scores)), _Z * _Z
    mean = math.fsum(scores) / tasks
    coin = mean * (1 - mean)
    if coin > 0:
        # Counting z² further tasks as coin flips keeps a few tasks that happen to agree from looking certain.
        variance = (math.fsum((score - mean) ** 2 for score in scores) + z2 * coin) / (tasks + z2)
        tasks *= coin / variance
    centre = (tasks * mean + z2 / 2) / (tasks + z2)
    reach = _Z * math.sqrt(tasks * coin + z2 / 4) / (tasks + z2)
    return Estimate(mean, min(mean, max(0.0, centre - reach)), max(mean, min(1.0, centre + reach)))


def compare(differences: Sequence[float]) -> Paired:
    """`differences` has one from -1 to 1 for each task.

    The interval is Agresti and Min's: half a task won, half a task lost and one tied are added, so that a few tasks
    that happen to agree do not look certain.
    """
    tasks, total = len(differences) + 2, math.fsum(differences)
    centre, mean = total / tasks, total / len(differences)
    variance = (math.fsum(one * one for one in differences) + 1) / tasks - centre * centre
    reach = _Z * math.sqrt(variance / tasks)
    wins, losses = sum(one > 0 for one in differences), sum(one < 0 for one in differences)
    ways, tail = 1, 0
    for fewer in range(min(wins, losses) + 1):
        tail, ways = tail + ways, ways * (wins + losses - fewer) // (fewer + 1)
    interval = Estimate(mean, min(mean, max(-1.0, centre - reach)), max(mean, min(1.0, centre + reach)))
    return Paired(interval, wins, losses, min(1.0, 2 * tail / (1 << (wins + losses))))
