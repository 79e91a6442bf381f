"""How the app feels in tmux while it fuzzes HumanEval and MBPP, and grades 16,400 samples."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psutil
from results import Failed, Options, Row, Skipped
from terminal import Tmux, private_tmux

from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.work.control import Control

_SOURCES = ("humaneval", "mbpp")
_SAMPLES = "codegen16b-humaneval.jsonl.gz"
_BETWEEN_KEYS_S = 0.3
# Each key, with a text that is on the screen only once it has been answered.
_KEYS = (
    ("2", "show the Task tab", " timeline "),
    ("3", "show the inbox", "━ findings"),
    ("4", "show the decisions", "─ decision ─"),
    ("5", "show the samples", "━ samples"),
    ("6", "compare the models", "pass@1"),
    ("t", "compare on the strict score", "[strict]"),
    ("t", "compare on the base score", "[base]"),
    ("t", "compare on the fuzzed score", "[fuzzed]"),
    ("1", "show the Run tab", "─ budgets"),
    ("?", "open the help", "━ help"),
    ("Enter", "close the help", "r Sandbox"),
)


def _launch(tmux: Tmux, *arguments: str) -> float:
    """Seconds until the task table has its rows."""
    program = Path(sys.executable).with_name("fuzzeval-tui")
    return tmux.seconds_until("HumanEval/", "respawn-pane", "-k", str(program), *arguments)


def _session_with_samples(options: Options) -> Path:
    """With all of its work still to do."""
    if not (path := options.samples / _SAMPLES).exists():
        raise Skipped(f"there is no {path}. Name its folder with --samples.")
    with Store.create(options.scratch / "session") as store, closing(Control(store)) as control:
        store.add_tasks(load_tasks(_SOURCES).tasks, Settings())
        store.name_sources({task.key: name for name in _SOURCES for task in load_tasks([name]).tasks})
        control.add_samples(path)
        return store.folder


def run(options: Options) -> Iterator[Row]:
    session = _session_with_samples(options)
    launches, rounds, watch_s = (1, 1, 1) if options.smoke else (5, 5, 8)
    first_frames = []
    for number in range(launches):
        with private_tmux(options.scratch / str(number)) as tmux:
            first_frames.append(_launch(tmux, *_SOURCES))
    yield Row(f"first frame of a new run: median of {launches}, s", statistics.median(first_frames), target=("<=", 1))

    with private_tmux(options.scratch / "keys") as tmux:
        _launch(tmux, "open", str(session))
        tmux.seconds_until("● running", "send-keys", "p")
        time.sleep(watch_s)
        for number in range(launches):
            with private_tmux(options.scratch / f"second-{number}") as second:
                first_frames[number] = _launch(second, "open", str(session))
        what = f"first frame of a live run with samples: median of {launches}, s"
        yield Row(what, statistics.median(first_frames), target=("<=", 1))
        app = psutil.Process(int(tmux.ask("display-message", "-p", "#{pane_pid}")))
        app.cpu_percent()
        time.sleep(watch_s)
        cpu_percent = app.cpu_percent()
        answers_ms: dict[str, list[float]] = {purpose: [] for _, purpose, _ in _KEYS}
        for key, purpose, answer in _KEYS * rounds:
            answers_ms[purpose].append(1000 * tmux.seconds_until(answer, "send-keys", key))
            time.sleep(_BETWEEN_KEYS_S)
        if "● running" not in tmux.screen():
            raise Failed("The run ended before the measurements did.")
    yield Row("the app's share of a core, %", cpu_percent, target=("<", 15))
    for purpose, times_ms in answers_ms.items():
        yield Row(f"{purpose}: median of {rounds}, ms", statistics.median(times_ms), target=("<=", 100))
    yield Row("slowest key, ms", max(map(max, answers_ms.values())), target=("<=", 100))
