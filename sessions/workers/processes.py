"""A worker process on this machine, as the pool or a cluster's node holds it."""

from __future__ import annotations

import math
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from fuzzeval.sandbox.monitor import TreeMonitor
from fuzzeval.sessions.workers import forking
from fuzzeval.sessions.workers.log import open_log

EXIT_TIMEOUT_S = 2.5  # A worker gives itself two seconds.
_EXIT_LOOK_S = 0.005


def _fresh(descriptor: int, isolation: str, python: str, log: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps the user's folder, which may hold a `random.py`, off the import path.
        [sys.executable, "-P", "-m", "fuzzeval.sessions.workers.worker", str(descriptor), isolation, python],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        pass_fds=[descriptor],
        start_new_session=True,  # Ctrl+C is for the coordinator alone.
    )


class _Forked:
    """A worker that is a copy of this process, with as much of `Popen`'s interface as is needed to end it."""

    def __init__(self, descriptor: int, isolation: str, python: str, log: int) -> None:
        import fuzzeval.engine.targets.python.target  # noqa: F401 - Most workers need it, and each would load it.
        from fuzzeval.sessions.workers.worker import main

        self.pid = forking.fork(lambda: main(str(descriptor), isolation, python), descriptor, log)
        self._code: int | None = None

    def wait(self, timeout: float = math.inf) -> int:
        deadline = time.monotonic() + timeout
        while self._code is None:
            try:
                ended, status = os.waitpid(self.pid, os.WNOHANG)
            except ChildProcessError:  # The command was started with SIGCHLD ignored.
                ended, status = self.pid, 0
            if ended:
                self._code = os.waitstatus_to_exitcode(status)
            elif time.monotonic() >= deadline:
                raise subprocess.TimeoutExpired("worker", timeout)
            else:
                time.sleep(_EXIT_LOOK_S)
        return self._code

    def kill(self) -> None:
        if self._code is None:
            os.kill(self.pid, signal.SIGKILL)


class WorkerProcess:
    """A worker that is a child of this process, with the socket that leads to it."""

    node = ""

    def __init__(self, isolation: str, python: str, log_path: Path) -> None:
        self.connection, theirs = socket.socketpair()
        with theirs, open_log(log_path) as log:
            start = _Forked if forking.is_safe() else _fresh
            self._process = start(theirs.fileno(), isolation, python, log.fileno())
        self._monitor = TreeMonitor(self._process.pid)

    def receive(self, most_bytes: int) -> bytes:
        """Empty once it has gone."""
        with suppress(ConnectionError):
            return self.connection.recv(most_bytes)
        return b""

    def load(self) -> tuple[float, float]:
        """The CPU percentage and the MiB of it and its jails."""
        sample = self._monitor.sample()
        return sample.cpu_percent, sample.memory_mib

    def hang_up(self) -> None:
        """Close its connection, which makes it exit."""
        self.connection.close()

    def end(self, deadline: float = 0.0) -> str:
        """Wait for the process, and say how it ended."""
        self.hang_up()
        try:
            code = self._process.wait(max(0.0, deadline - time.monotonic()) if deadline else EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            code = self._process.wait()
        return f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit status {code}"
