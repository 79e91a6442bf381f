"""How the app feels on sessions of a million rows. A small real session's rows are repeated to make them."""

from __future__ import annotations

import sqlite3
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from packs import fuzzeval, write_rows
from results import Options, Row
from scale import example_rows, sample_file, task_file
from terminal import private_tmux

_REAL = 100
_COPIES = "WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies} - 1)"
_SAMPLES = f"""
{_COPIES} INSERT INTO samples
    SELECT id + n * {_REAL}, randomblob(16), position, model, number + n * 10, program, NULL, 1
    FROM copies CROSS JOIN samples;
{_COPIES} INSERT INTO texts
    SELECT sample + n * {_REAL}, text, is_completion, language, note, measures FROM copies CROSS JOIN texts;
"""
_EXAMPLES = f"""
{_COPIES} INSERT INTO examples SELECT number + n * {_REAL}, group_id, outcome, 'copy-' || n, reason
    FROM copies CROSS JOIN examples;
UPDATE example_groups SET examples = examples * {{copies}};
UPDATE verification SET total = total * {{copies}};
"""


def _grown(folder: Path, script: str, copies: int) -> Path:
    with closing(sqlite3.connect(folder / "session.db")) as db:
        db.executescript(f"BEGIN; {script.format(copies=copies)} COMMIT;")
    return folder


def _drive(label: str, folder: Path, first: str, steps: list[tuple[str, list[str], str]]) -> Iterator[Row]:
    """Each step is its purpose, its keys, and a text that is on the screen only once they have been answered."""
    program, times = str(Path(sys.executable).with_name("fuzzeval-tui")), []
    for number in range(3):
        with private_tmux(folder.with_name(f"{folder.name}-home-{number}")) as tmux:
            times.append([tmux.seconds_until(first, "respawn-pane", "-k", program, "open", str(folder))])
            for _, keys, answer in steps:
                time.sleep(0.5)
                times[-1].append(tmux.seconds_until(answer, "send-keys", *keys))
    opening, *answers = map(statistics.median, zip(*times, strict=True))
    yield Row(f"{label}: opens in, s", opening, target=("<=", 2))
    for (purpose, *_), secs in zip(steps, answers, strict=True):
        yield Row(f"  {purpose}, ms", 1000 * secs)


def run(options: Options) -> Iterator[Row]:
    copies, graded, verified = 20 if options.smoke else 10_000, options.scratch / "graded", options.scratch / "verified"
    total, samples = copies * _REAL, sample_file(options, _REAL, 10)
    fuzzeval("grade", samples, "--tasks", task_file(options, 10), "--target=20", "--session", graded)
    steps = [
        ("show the samples", ["5"], f"{total:,} samples"),
        ("go to the end", ["G"], f" {total // 10}  ✗"),
        ("keep the failures", ["F", "Enter"], f"{total // 2:,} samples"),
        ("filter by a task", ["/", "own/7", "Enter"], f" {total // 20:,} samples"),
    ]
    yield from _drive(f"{total:,} samples", _grown(graded, _SAMPLES, copies), "Own/0", steps)
    fuzzeval("verify", write_rows(options.scratch / "rows.jsonl", example_rows(_REAL)), "--session", verified)
    steps = [
        ("go to the end", ["G"], f"copy-{copies - 1}"),
        ("filter by a verdict", ["/", "rejected", "Enter"], f"{total // 2:,} of"),
        ("and by text", ["/", f" copy-{copies - 1}", "Enter"], f" {_REAL // 2} of"),
    ]
    yield from _drive(f"{total:,} examples", _grown(verified, _EXAMPLES, copies), "✗ rejected", steps)
