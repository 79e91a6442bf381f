"""Measure FuzzEval beside its peers. Exits with 1 if a target is missed, and with 2 if a measurement fails."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import app
import bugs_caught
import certifying
import containers
import contests
import differences
import easy
import filtering
import floor
import fuzz_runs
import grading
import languages
import loop
import million
import psutil
import rewarding
import scale
import synthesis
import whole
from results import ROOT, Failed, Options, Result, Row, Skipped

from fuzzeval.engine.errors import InputError
from fuzzeval.sandbox.errors import SandboxError

# A benchmark is a module with a function that yields rows. Naming it here is all that it takes to add one.
BENCHMARKS: dict[str, Callable[[Options], Iterator[Row]]] = {
    "whole": whole.run,
    "fuzzing": fuzz_runs.beside_release,
    "easy": easy.run,
    "loop": loop.run,
    "app": app.run,
    "suites": grading.suites,
    "plus": grading.plus,
    "base": grading.base,
    "qwen": grading.qwen,
    "contests": contests.run,
    "certify": certifying.run,
    "reward": rewarding.scaling,
    "rewards": rewarding.long_run,
    "containers": containers.run,
    "languages": languages.run,
    "mutants": bugs_caught.mutants,
    "buggy": bugs_caught.buggy,
    "diff": differences.run,
    "compiled": synthesis.compiled,
    "stdin": synthesis.stdin,
    "filter": filtering.accuracy,
    "verify": filtering.speed,
    "tasks": scale.tasks,
    "target": scale.target,
    "samples": scale.samples,
    "stream": scale.stream,
    "million": million.run,
    "floor": floor.run,
    "jobs": scale.jobs,
    "ceiling": scale.ceiling,
}

_SHARED = ROOT.parent / "shared"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument(
        "--baseline",
        type=Path,
        default=os.environ.get("FUZZEVAL_BASELINE") or _SHARED / "checks" / "baseline.py",
        help="the baseline script (default: FUZZEVAL_BASELINE, or ../shared/checks/baseline.py)",
    )
    parser.add_argument(
        "--samples",
        type=Path,
        default=_SHARED / "data" / "samples",
        help="the folder of the sample files to grade (default: ../shared/data/samples)",
    )
    parser.add_argument("--all-tasks", action="store_true", help="use the whole of each workload, not a share of it")
    parser.add_argument("--smoke", action="store_true", help="try the benchmarks on tiny workloads, and judge nothing")
    parser.add_argument("--json", action="store_true", help="print one JSON document in place of the tables")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]!r}. Choose from {', '.join(BENCHMARKS)}.")
    return arguments


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Linux {platform.release()}, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start"
    )


def measure(name: str, arguments: argparse.Namespace) -> Result:
    result, smoke = Result(name), arguments.smoke
    with tempfile.TemporaryDirectory(prefix="fuzzeval-bench-") as scratch:
        options = Options(arguments.baseline.resolve(), arguments.samples, Path(scratch), smoke, arguments.all_tasks)
        try:
            for row in BENCHMARKS[name](options):
                result.rows.append(dataclasses.replace(row, target=None) if smoke else row)
        except Skipped as reason:
            result.skipped = str(reason)
        except (Failed, InputError, SandboxError) as reason:
            result.failed = str(reason)
    return result


def main() -> int:
    arguments = parse_arguments()
    if (data := _SHARED / "data" / "benchmarks").is_dir():
        os.environ.setdefault("FUZZEVAL_DATA", str(data))
    machine, results = hardware(), []
    if not arguments.json:
        print(machine, flush=True)
    for name in dict.fromkeys(arguments.names or BENCHMARKS):
        results.append(measure(name, arguments))
        if not arguments.json:
            print(f"\n{results[-1].table()}", flush=True)
    if arguments.json:
        benchmarks = [result.as_json() for result in results]
        print(json.dumps({"hardware": machine, "smoke": arguments.smoke, "benchmarks": benchmarks}, indent=2))
    if any(result.failed for result in results):
        return 2
    return int(any(row.met is False for result in results for row in result.rows))


if __name__ == "__main__":
    sys.exit(main())
