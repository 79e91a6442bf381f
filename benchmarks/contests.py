"""Right Python programs from Codeforces, graded on the same listed tests by FuzzEval, its last release and verl."""

from __future__ import annotations

import ast
import gzip
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import peers
from grade_runs import Graded
from meter import Cost, measure
from results import Failed, Options, Row, Skipped

_TESTS = 100
_EVERY, _SMOKE_EVERY = 7, 70
_LEAST_AGREEMENT, _MOST_FAILED_ALONE = 0.75, 0.02


def run(options: Options) -> Iterator[Row]:
    """The tests are made before the clock starts, and each grader is timed as a whole command."""
    work = options.scratch / "work"
    work.mkdir()
    tasks, programs = _workload(options)
    _write(work / "tasks.jsonl", tasks)
    _write(work / "programs.jsonl", programs)
    _write(work / "first.jsonl", programs[:1])

    ours, released = _grade(options, peers.OURS, "ours"), _grade(options, peers.released(), "released")
    command = [*peers.jailed_driver(peers.VERL, "prime_code_grade.py", work), str(len(os.sched_getaffinity(0)))]
    verl = Graded(measure(command), _read(work / "verdicts.jsonl"))

    label, rate = f"{len(programs):,} programs, {len(tasks)} tasks", len(programs) / ours.cost.cpu_s
    for name, theirs, times in ((peers.RELEASE, released, 5), ("verl", verl, 3)):
        yield Row(f"{label}: programs per CPU s", rate, name, len(programs) / theirs.cost.cpu_s, (">=", times))
        yield Row("CPU s", ours.cost.cpu_s, name, theirs.cost.cpu_s)
        yield Row("programs passed", _passed(ours), name, _passed(theirs))
        yield Row(f"verdicts that agree with {name}'s, %", 100 * _agreement(ours, theirs))
    yield Row("tests for each task", sum(len(json.loads(one["input_output"])["inputs"]) for one in tasks) / len(tasks))


def _workload(options: Options) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Rows in APPS's shape that list generated tests, and the distinct right programs for them."""
    folder = options.samples.parent / "judged"
    if not (source := folder / "codeforces.jsonl.gz").is_file():
        raise Skipped(f"there is no {source}. Name the folder `samples` beside its own with --samples.")
    rows = _read(source)[:: _SMOKE_EVERY if options.smoke else 1 if options.all_tasks else _EVERY]
    _write(chosen := options.scratch / "chosen.jsonl", rows)
    suites = options.scratch / "suites.jsonl"
    _fuzzeval(options, peers.OURS, "fuzzing", "run", chosen, "--target", str(_TESTS), "--out", suites)
    # An edge test may break the statement's rules, so a right program need not pass it.
    tests = {one["task_id"]: [test for test in one["tests"] if test["tier"] != "edge"] for one in _read(suites)}
    tasks = {
        row["problem_id"]: row | {"input_output": _listed(tests[row["problem_id"]])}
        for row in rows
        if tests.get(row["problem_id"])
    }
    samples = _read(folder / "codeforces-samples.jsonl.gz")
    right = {(one["task_id"], one["solution"]): None for one in samples if one["label"] == "right"}
    programs = [{"task_id": task_id, "solution": code} for task_id, code in right if task_id in tasks]
    return [tasks[task_id] for task_id in dict.fromkeys(one["task_id"] for one in programs)], programs


def _listed(tests: list[dict[str, Any]]) -> str:
    inputs = [ast.literal_eval(test["input"])[0] for test in tests]
    return json.dumps({"inputs": inputs, "outputs": [ast.literal_eval(test["output"]) for test in tests]})


def _grade(options: Options, program: Path, name: str) -> Graded:
    work, out = options.scratch / "work", options.scratch / f"{name}.jsonl"
    flags: list[str | Path] = ["--tasks", work / "tasks.jsonl", "--no-fuzz"]
    # An installed package has its bytecode, as verl does. A checkout gets it by being run once.
    _fuzzeval(options, program, f"{name}-warm-up", "grade", work / "first.jsonl", *flags)
    return Graded(_fuzzeval(options, program, name, "grade", work / "programs.jsonl", *flags, "--out", out), _read(out))


def _fuzzeval(options: Options, program: Path, session: str, *arguments: str | Path) -> Cost:
    # A data folder of its own keeps the run out of the user's list of sessions.
    environment = {"XDG_DATA_HOME": str(options.scratch / "data"), "PYTHONDONTWRITEBYTECODE": ""}
    return measure([program, *arguments, "--session", options.scratch / session], environment)


def _agreement(ours: Graded, theirs: Graded) -> float:
    """A grader saves time by failing a program, so we must pass nearly all that the peer does.

    verl fails some right programs, such as those that call `exit`, which only makes it look quicker.
    """
    pairs = [(a["passed"] is True, b["passed"] is True) for a, b in zip(ours.rows, theirs.rows, strict=True)]
    share = sum(a == b for a, b in pairs) / len(pairs)
    if share < _LEAST_AGREEMENT or pairs.count((False, True)) > _MOST_FAILED_ALONE * len(pairs):
        raise Failed(f"only {share:.0%} of the verdicts agree, so the speeds cannot be compared.")
    return share


def _passed(graded: Graded) -> int:
    return sum(row["passed"] is True for row in graded.rows)


def _read(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") if path.suffix == ".gz" else path.open(encoding="utf-8") as lines:
        return list(map(json.loads, filter(str.strip, lines)))


def _write(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
