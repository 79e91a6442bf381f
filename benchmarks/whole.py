"""All of HumanEval and MBPP, then a representative seventh beside the baseline, which needs 40 minutes for all."""

from __future__ import annotations

from collections.abc import Iterator

from fuzz_runs import SMOKE_EVERY, beside_baseline, run_ours
from results import Options, Row

_MOST_MB = 500


def run(options: Options) -> Iterator[Row]:
    full = run_ours(options, SMOKE_EVERY // 2 if options.smoke else 1)
    label = f"{len(full.suites)} tasks"
    yield Row(f"{label}: wall s", full.cost.wall_s)
    yield Row(f"{label}: CPU s", full.cost.cpu_s)
    yield Row(f"{label}: tests", full.total("tests"))
    yield Row(f"{label}: full suites", full.full_suites)
    yield Row(f"{label}: peak summed RSS, MB", full.cost.rss_mb, target=("<", _MOST_MB))
    yield Row(f"{label}: peak summed PSS, MB", full.cost.pss_mb, target=("<", _MOST_MB))
    yield from beside_baseline(options, SMOKE_EVERY if options.smoke else 7, 1 / 10)
