"""Fuzzing every Nth task of HumanEval and MBPP from the command line, by FuzzEval and by its peers."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peers
from meter import Cost, measure
from results import Failed, Options, Row, Skipped

from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import task_key
from fuzzeval.engine.tasks.sources import load_tasks

SMOKE_EVERY = 200
_SOURCES = ("humaneval", "mbpp")


@dataclass(frozen=True, slots=True)
class Run:
    """The cost and the results of one fuzzing command."""

    cost: Cost
    suites: dict[str, dict[str, Any]]  # the rows of `--out` by task, with `tests` and `core_tests` as counts

    def total(self, field: str) -> int:
        return sum(suite[field] for suite in self.suites.values())

    @property
    def full_suites(self) -> int:
        return sum(suite["tests"] >= Settings().target for suite in self.suites.values())


def run_ours(options: Options, every: int, program: Path = peers.OURS) -> Run:
    folder = options.scratch / f"{'ours' if program == peers.OURS else 'released'}-{every}"
    folder.mkdir()
    out = folder / "tests.jsonl"
    chosen = [f"--task={task.id}" for task in load_tasks(_SOURCES).tasks[::every]] if every > 1 else []
    command: list[str | Path] = [program, "run", *_SOURCES, *chosen, "--session", folder / "session", "--out", out]
    # A data folder of its own keeps the run out of the user's list of sessions.
    return Run(measure(command, {"XDG_DATA_HOME": str(folder / "data")}), _read_suites(out))


def beside_release(options: Options) -> Iterator[Row]:
    """The last release on every seventh task. Suites may differ from its own, but may not be weaker."""
    every = SMOKE_EVERY if options.smoke else 1 if options.all_tasks else 7
    theirs, ours = run_ours(options, every, peers.released()), run_ours(options, every)
    _require_same_tasks(ours, theirs)
    for task, suite in ours.suites.items():
        if any(suite[field] != theirs.suites[task][field] for field in ("arcs_total", "mutants")):
            raise Failed(f"the two runs count different arcs or mutants for {task}.")
    label, peer = f"{len(ours.suites)} tasks, 1 in {every}", peers.RELEASE
    yield Row(f"{label}: CPU s", ours.cost.cpu_s, peer, theirs.cost.cpu_s, ("<=", 1 / 2))
    yield Row(f"{label}: full suites", ours.full_suites, peer, theirs.full_suites, (">=", 1))
    for field, what in (
        ("tests", "tests"),
        ("core_tests", "seed and core tests"),
        ("arcs", f"arcs covered, of {ours.total('arcs_total'):,}"),
        ("killed", f"mutants killed, of {ours.total('mutants'):,}"),
    ):
        yield Row(f"{label}: {what}", ours.total(field), peer, theirs.total(field), (">=", 1))


def beside_baseline(options: Options, every: int, most_cpu_ratio: float | None) -> Iterator[Row]:
    if not options.baseline.is_file():
        raise Skipped(f"there is no baseline script at {options.baseline}. Name it with --baseline.")
    ours, out = run_ours(options, every), options.scratch / "baseline.jsonl"
    command: list[str | Path] = [sys.executable, options.baseline, f"--every={every}", "--out", out]
    theirs = Run(measure(command + (["--time-budget=2"] if options.smoke else [])), _read_suites(out))
    _require_same_tasks(ours, theirs)
    label = f"{len(ours.suites)} tasks, 1 in {every}"
    yield Row(
        f"{label}: CPU s",
        ours.cost.cpu_s,
        "baseline",
        theirs.cost.cpu_s,
        ("<=", most_cpu_ratio) if most_cpu_ratio else None,
    )
    yield Row(f"{label}: wall s", ours.cost.wall_s, "baseline", theirs.cost.wall_s)
    yield Row(f"{label}: tests", ours.total("tests"), "baseline", theirs.total("tests"))
    yield Row(f"{label}: full suites", ours.full_suites, "baseline", theirs.full_suites)


def _require_same_tasks(ours: Run, theirs: Run) -> None:
    if differing := ours.suites.keys() ^ theirs.suites.keys():
        raise Failed(f"the two runs fuzzed different tasks, such as {min(differing)}.")


def _read_suites(path: Path) -> dict[str, dict[str, Any]]:
    suites = {}
    with path.open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            core = sum(test.get("tier") in ("seed", "core") for test in row["tests"])
            suites[task_key(row["task_id"])] = row | {"tests": len(row["tests"]), "core_tests": core}
    return suites
