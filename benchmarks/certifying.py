"""`certify --score agreement` on CodeGen's samples, beside the last release."""

from __future__ import annotations

import gzip
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import peers
from meter import measure
from results import Failed, Options, Row, Skipped

_SAMPLES = "codegen16b-humaneval.jsonl.gz"
_EVERY, _SMOKE_EVERY, _SMOKE_SAMPLES = 7, 80, 5
# The two sides draw other tests, which moves each score a little, and the label of a sample near the threshold.
_LEAST_SAME_LABELS, _LEAST_SAME_SCORES = 0.95, 0.95
_SCORE_GAP, _RESULT_GAP = 0.05, 0.03


class _Side(NamedTuple):
    """What one version spent and found."""

    grade_s: float
    certify_s: float
    labels: list[dict[str, Any]]
    selector: dict[str, Any]

    def mean(self, field: str) -> float:
        return float(sum(row[field] for row in self.labels) / len(self.labels))


def run(options: Options) -> Iterator[Row]:
    """Given a file, `certify` first grades it. The two parts are timed apart, each as a whole command."""
    rows, peer = _samples(options), peers.RELEASE
    ours, theirs = _certified(peers.OURS, rows, options.scratch), _certified(peers.released(), rows, options.scratch)
    pairs = list(zip(ours.labels, theirs.labels, strict=True))
    same_labels = sum(a["entailed"] == b["entailed"] for a, b in pairs) / len(pairs)
    same_scores = sum(abs((a["score"] or 0) - (b["score"] or 0)) <= _SCORE_GAP for a, b in pairs) / len(pairs)
    if same_labels < _LEAST_SAME_LABELS or same_scores < _LEAST_SAME_SCORES:
        raise Failed(f"only {same_labels:.0%} of the labels and {same_scores:.0%} of the scores agree.")
    for field in ("entailed", "pass_rate"):
        if not options.smoke and abs(ours.mean(field) - theirs.mean(field)) > _RESULT_GAP:
            raise Failed(f"the mean of `{field}` is {ours.mean(field):.3f}, and {theirs.mean(field):.3f} at {peer}.")

    count = len(rows)
    yield Row(f"{count:,} graded samples: per CPU s", count / ours.certify_s, peer, count / theirs.certify_s, (">=", 5))
    our_sum_s, their_sum_s = ours.grade_s + ours.certify_s, theirs.grade_s + theirs.certify_s
    yield Row("with fuzzing and grading: per CPU s", count / our_sum_s, peer, count / their_sum_s)
    yield Row("certify: CPU s", ours.certify_s, peer, theirs.certify_s)
    yield Row("fuzzing and grading: CPU s", ours.grade_s, peer, theirs.grade_s)
    yield Row("labels that agree, %", 100 * same_labels)
    yield Row(f"scores within {_SCORE_GAP:g}, %", 100 * same_scores)
    for what, field in (("FuzzEval score", "entailed"), ("mean pass rate", "pass_rate"), ("accepted", "accepted")):
        yield Row(f"{what}, %", 100 * ours.mean(field), peer, 100 * theirs.mean(field))
    yield Row(
        "bound, % (0 if not met)", 100 * (ours.selector["bound"] or 0), peer, 100 * (theirs.selector["bound"] or 0)
    )


def _samples(options: Options) -> list[str]:
    path = options.samples / _SAMPLES
    if not path.is_file():
        raise Skipped(f"there is no {path}. Name its folder with --samples.")
    tasks: dict[int, list[str]] = {}
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            tasks.setdefault(int(json.loads(line)["task_id"].rpartition("/")[2]), []).append(line)
    every = _SMOKE_EVERY if options.smoke else 1 if options.all_tasks else _EVERY
    most = _SMOKE_SAMPLES if options.smoke else None
    return [line for number in sorted(tasks)[::every] for line in tasks[number][:most]]


def _certified(program: Path, rows: list[str], scratch: Path) -> _Side:
    folder = scratch / "work"
    folder.mkdir()

    def cpu_s(*arguments: str | Path) -> float:
        # A data folder of its own keeps the run out of the user's list of sessions.
        environment = {"XDG_DATA_HOME": str(folder / "data"), "PYTHONDONTWRITEBYTECODE": ""}
        return measure([program, *arguments], environment).cpu_s

    samples, session, labels = folder / "samples.jsonl", folder / "session", folder / "labels.jsonl"
    # An installed package has its bytecode. A checkout gets it by being run once.
    samples.write_text("".join(rows[:2]), encoding="utf-8")
    cpu_s("certify", samples, "--tasks=humaneval", "--score=agreement", "--session", folder / "warm-up")
    samples.write_text("".join(rows), encoding="utf-8")
    side = _Side(
        cpu_s("grade", samples, "--tasks=humaneval", "--session", session),
        cpu_s("certify", "--session", session, "--score=agreement", "--labels", labels),
        [json.loads(line) for line in labels.read_text(encoding="utf-8").splitlines()],
        json.loads((session / "selector.json").read_text(encoding="utf-8")),
    )
    shutil.rmtree(folder)
    return side
