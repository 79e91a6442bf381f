"""One-sided Clopper-Pearson bounds on a chance, from k events in n trials. Each fails with chance at most `risk`."""

from __future__ import annotations

from bisect import bisect_left
from functools import lru_cache

from fuzzeval.engine.errors import needs_extra


@lru_cache(maxsize=1 << 14)
def _beta_quantile(q: float, a: int, b: int) -> float:
    with needs_extra("certify", "Certifying"):
        from scipy.special import betaincinv

    return float(betaincinv(a, b, q))


def lower(k: int, n: int, risk: float) -> float:
    return _beta_quantile(risk, k, n - k + 1) if k else 0.0


def upper(k: int, n: int, risk: float) -> float:
    return _beta_quantile(1 - risk, k + 1, n - k) if k < n else 1.0


def passes_needed(n: int, alpha: float, risk: float) -> int:
    """The fewest passes in n tests that earn the label "entailed". It is n + 1 if none can."""
    return bisect_left(range(n + 1), True, key=lambda k: lower(k, n, risk) >= 1 - alpha)
