"""The same distinct programs, graded from FuzzEval's command line and by a peer's driver."""

from __future__ import annotations

import gzip
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peers
from meter import Cost, measure
from results import Failed, Options, Row, Skipped

from fuzzeval.engine.model.task import task_key
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.tasks.downloads import locate
from fuzzeval.engine.tasks.sources import load_tasks

_EVERY = 7
_SMOKE_EVERY, _SMOKE_PROGRAMS, _SMOKE_SAMPLES = 80, 12, 10
# A grader that fails every program at once would be the fastest, so speed counts only if the verdicts are alike.
_LEAST_AGREEMENT = 0.9


@dataclass(frozen=True, slots=True)
class Graded:
    """The cost and the verdicts of one grading command."""

    cost: Cost
    rows: list[dict[str, Any]]  # one for each program, in order


class Workload:
    """The programs for every Nth task of a samples file, in the only folder that a peer can write to."""

    def __init__(self, options: Options, samples_name: str, source: str) -> None:
        path = _samples_file(options, samples_name)
        every = _SMOKE_EVERY if options.smoke else 1 if options.all_tasks else _EVERY
        tasks = {task.key: task for task in load_tasks([source]).tasks[::every]}
        distinct: dict[tuple[str, str], None] = {}
        for row in _read(path):
            if task := tasks.get(task_key(row["task_id"])):
                is_completion = "solution" not in row
                program = extract(task, row["completion" if is_completion else "solution"], is_completion)
                distinct[task.id, program.source] = None
        programs = list(distinct)[:: max(1, len(distinct) // _SMOKE_PROGRAMS) if options.smoke else 1]
        self.count = len(programs)
        self.task_ids = list(dict.fromkeys(task_id for task_id, _ in programs))
        self.label = f"{self.count:,} programs, {len(self.task_ids)} tasks"
        self._scratch, self._work = options.scratch, options.scratch / "work"
        self._work.mkdir()
        _write(self._work / "programs.jsonl", ({"task_id": task_id, "solution": code} for task_id, code in programs))
        _write(self._work / "tasks.jsonl", (row for row in _read(locate(source)) if row["task_id"] in self.task_ids))
        # An installed package has its bytecode, as the peers do. A checkout gets it by being run once.
        _write(first := self._scratch / "first.jsonl", [{"task_id": programs[0][0], "solution": programs[0][1]}])
        self.fuzzeval("grade", first, "--tasks", self._work / "tasks.jsonl", "--no-fuzz", session="warm-up")

    def fuzzeval(self, *arguments: str | Path, session: str = "session") -> Cost:
        return _command(peers.OURS, self._scratch, session, *arguments)

    def grade(self, *arguments: str) -> Graded:
        out = self._scratch / "ours.jsonl"
        return self._graded(self.fuzzeval("grade", self._work / "programs.jsonl", *arguments, "--out", out), out)

    def drive(self, peer: peers.Peer, driver: str, *arguments: str) -> Cost:
        return measure([*peers.jailed_driver(peer, driver, self._work), *arguments])

    def grade_by(self, peer: peers.Peer, driver: str, *arguments: str) -> Graded:
        out = self._work / "verdicts.jsonl"
        out.unlink(missing_ok=True)
        return self._graded(self.drive(peer, driver, *arguments, str(len(os.sched_getaffinity(0)))), out)

    def _graded(self, cost: Cost, out: Path) -> Graded:
        rows = list(_read(out))
        if len(rows) != self.count:
            raise Failed(f"{out.name} has {len(rows)} verdicts for {self.count} programs.")
        return Graded(cost, rows)


def _samples_file(options: Options, name: str) -> Path:
    if not (path := options.samples / name).is_file():
        raise Skipped(f"there is no {path}. Name its folder with --samples.")
    return path


def _command(program: Path, scratch: Path, session: str, *arguments: str | Path) -> Cost:
    # A data folder of its own keeps the run out of the user's list of sessions.
    environment = {"XDG_DATA_HOME": str(scratch / "data"), "PYTHONDONTWRITEBYTECODE": ""}
    return measure([program, *arguments, "--session", scratch / session], environment)


def graded_whole(program: Path, options: Options, samples_name: str, *arguments: str) -> Graded:
    """A file's samples as they are, by one version of FuzzEval. A first run on one sample gives it its bytecode."""
    rows = list(_read(_samples_file(options, samples_name)))
    scratch = Path(tempfile.mkdtemp(dir=options.scratch))
    samples, out = scratch / "samples.jsonl", scratch / "grades.jsonl"
    for session, some in (("warm-up", rows[:1]), ("session", rows[:_SMOKE_SAMPLES] if options.smoke else rows)):
        _write(samples, some)
        out.unlink(missing_ok=True)
        cost = _command(program, scratch, session, "grade", samples, *arguments, "--out", out)
    return Graded(cost, list(_read(out)))


def agreement(ours: Graded, theirs: Graded, field: str) -> float:
    share = sum(bool(a[field] == b[field]) for a, b in zip(ours.rows, theirs.rows, strict=True)) / len(ours.rows)
    if share < _LEAST_AGREEMENT:
        raise Failed(f"only {share:.0%} of the verdicts agree on `{field}`, so the speeds cannot be compared.")
    return share


def side_by_side(work: Workload, ours: Graded, peer: str, theirs: Graded, field: str, times: float) -> Iterator[Row]:
    """The rates, with FuzzEval held to `times` the peer's, and what each side spent and decided."""
    agreed = agreement(ours, theirs, field)
    rate, their_rate = work.count / ours.cost.cpu_s, work.count / theirs.cost.cpu_s
    yield Row(f"{work.label}: samples per CPU s", rate, peer, their_rate, (">=", times))
    yield Row("CPU s", ours.cost.cpu_s, peer, theirs.cost.cpu_s)
    yield Row("wall s", ours.cost.wall_s, peer, theirs.cost.wall_s)
    yield Row("peak summed PSS, MB", ours.cost.pss_mb, peer, theirs.cost.pss_mb)
    yield Row("programs passed", _count(ours, "passed", True), peer, _count(theirs, "passed", True))
    yield Row(f"verdicts that agree on `{field}`, %", 100 * agreed)
    yield Row("programs that timed out", _count(ours, "verdict", "timeout"))


def _count(graded: Graded, field: str, value: object) -> int:
    return sum(row[field] == value for row in graded.rows)


def _read(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") if path.suffix == ".gz" else path.open(encoding="utf-8") as lines:
        yield from map(json.loads, filter(str.strip, lines))


def _write(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
