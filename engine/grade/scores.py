"""Unbiased pass@k, and how far a mean of it over tasks can be trusted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

_Z = 1.959963984540054  # The normal quantile for a two-sided 95% interval.


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float


def pass_at_k(n: int, c: int, k: int) -> float | None:
    """The chance that k of n samples, of which c pass, hold a pass. None if there are fewer than k."""
    if k < 1 or not 0 <= c <= n:
        raise ValueError(f"pass@{k} has no meaning for {c} passes in {n} samples")
    if k > n:
        return None
    draws = math.comb(n, k)
    return (draws - math.comb(n - c, k)) / draws


def estimate(counts: Sequence[tuple[int, int]], k: int) -> Estimate | None:
    """Mean pass@k over tasks, each given as (samples, passes). None without tasks, or if one has under k samples.

    The interval is Wilson's, which stays inside [0, 1] and keeps a width at both ends. Scores between 0 and 1 vary
    less than coin flips do, so the number of tasks is scaled up by the ratio of the two variances.
    """
    scores = [score for n, c in counts if (score := pass_at_k(n, c, k)) is not None]
    if not scores or len(scores) < len(counts):
        return None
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
