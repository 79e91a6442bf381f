"""How the app feels in tmux while it fuzzes HumanEval and MBPP.

A time runs from the command or key being handed to tmux until tmux's own screen holds the answer.
"""

from __future__ import annotations

import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from results import Failed, Options, Row, Skipped

from fuzzeval.engine.tasks.sources import load_tasks

_SOURCES = ("humaneval", "mbpp")
_WIDTH, _HEIGHT = 140, 40
_LOOK_S = 0.004
_PATIENCE_S = 8
_BETWEEN_KEYS_S = 0.3
# Each key, with a text that is on the screen only once it has been answered.
_KEYS = (
    ("2", "show the Task tab", " timeline "),
    ("3", "show the Timeouts tab", "─ diagnosis"),
    ("1", "show the Run tab", "─ budgets"),
    ("?", "open the help", "━ help"),
    ("Enter", "close the help", "─ budgets"),
)


class _Tmux:
    """A control client of a private server. Starting a client for each look would take longer than a key."""

    def __init__(self, client: subprocess.Popen[str]) -> None:
        assert client.stdin and client.stdout
        self._commands, self._replies = client.stdin, client.stdout
        self._reply()

    def ask(self, *words: str) -> str:
        print(shlex.join(words), file=self._commands, flush=True)
        return self._reply()

    def _reply(self) -> str:
        lines: list[str] = []
        for line in self._replies:
            if line.startswith("%begin "):
                lines = []
            elif line.startswith("%end "):
                return "".join(lines)
            elif line.startswith("%error "):
                break
            else:
                lines.append(line)
        raise Failed(f"tmux failed: {''.join(lines)}")

    def screen(self) -> str:
        return self.ask("capture-pane", "-p")

    def seconds_until(self, text: str, *command: str) -> float:
        if text in self.screen():
            raise Failed(f"{text!r} was on the screen before `{shlex.join(command)}`.")
        started = time.monotonic()
        self.ask(*command)
        while text not in (screen := self.screen()):
            if time.monotonic() - started > _PATIENCE_S:
                raise Failed(f"{text!r} never came. The screen:\n{screen}")
            time.sleep(_LOOK_S)
        return time.monotonic() - started


@contextmanager
def _private_tmux(home: Path) -> Iterator[_Tmux]:
    home.mkdir()
    environment = os.environ | {"XDG_DATA_HOME": str(home), "XDG_CONFIG_HOME": str(home)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    server = ["tmux", "-u", "-f", os.devnull, "-S", str(home / "tmux")]
    command = [*server, "-C", "new-session", "cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8", env=environment, cwd=home) as client:
        started: list[psutil.Process] = []
        try:
            tmux = _Tmux(client)
            tmux.ask("refresh-client", "-f", "no-output", "-C", f"{_WIDTH}x{_HEIGHT}")
            tmux.ask("set-option", "remain-on-exit", "on")
            process = psutil.Process(int(tmux.ask("display-message", "-p", "#{pid}")))
            try:
                yield tmux
            finally:
                started = process.children(recursive=True)
        finally:
            subprocess.run([*server, "kill-server"], capture_output=True, check=False)
            for straggler in _outliving(started):
                with suppress(psutil.NoSuchProcess):
                    straggler.kill()


def _outliving(processes: list[psutil.Process]) -> list[psutil.Process]:
    def alive(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + 5
    while (processes := list(filter(alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return processes


def _launch(tmux: _Tmux) -> float:
    """Seconds until the task table has its rows."""
    program = Path(sys.executable).with_name("fuzzeval-tui")
    return tmux.seconds_until("HumanEval/", "respawn-pane", "-k", str(program), *_SOURCES)


def run(options: Options) -> Iterator[Row]:
    if shutil.which("tmux") is None:
        raise Skipped("tmux is not installed.")
    load_tasks(_SOURCES)  # A download is no part of a launch.
    launches, rounds, watch_s = (1, 1, 1) if options.smoke else (5, 5, 8)
    first_frames = []
    for number in range(launches):
        with _private_tmux(options.scratch / str(number)) as tmux:
            first_frames.append(_launch(tmux))
    yield Row(f"first frame: median of {launches}, s", statistics.median(first_frames), target=("<=", 1))

    with _private_tmux(options.scratch / "keys") as tmux:
        _launch(tmux)
        app = psutil.Process(int(tmux.ask("display-message", "-p", "#{pane_pid}")))
        time.sleep(3)  # The chart loads after the first frame.
        app.cpu_percent()
        time.sleep(watch_s)
        cpu_percent = app.cpu_percent()
        answers_ms: dict[str, list[float]] = {purpose: [] for _, purpose, _ in _KEYS}
        for key, purpose, answer in _KEYS * rounds:
            answers_ms[purpose].append(1000 * tmux.seconds_until(answer, "send-keys", key))
            time.sleep(_BETWEEN_KEYS_S)
        if "exec/s" not in tmux.screen():
            raise Failed("The run ended before the measurements did.")
    yield Row("the app's share of a core, %", cpu_percent, target=("<", 15))
    for purpose, times_ms in answers_ms.items():
        yield Row(f"{purpose}: median of {rounds}, ms", statistics.median(times_ms), target=("<=", 100))
    yield Row("slowest key, ms", max(map(max, answers_ms.values())), target=("<=", 100))
