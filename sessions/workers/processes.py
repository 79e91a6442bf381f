"""A worker process on this machine, as the pool or a cluster's node holds it."""

from __future__ import annotations

import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from fuzzeval.sandbox.monitor import TreeMonitor
from fuzzeval.sessions.workers.log import open_log

EXIT_TIMEOUT_S = 2.5  # A worker gives itself two seconds.


class WorkerProcess:
    """A worker that is a child of this process, with the socket that leads to it."""

    node = ""

    def __init__(self, isolation: str, python: str, log_path: Path) -> None:
        self.connection, theirs = socket.socketpair()
        with theirs, open_log(log_path) as log:
            self._process = subprocess.Popen(
                # -P keeps the user's folder, which may hold a `random.py`, off the import path.
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "fuzzeval.sessions.workers.worker",
                    str(theirs.fileno()),
                    isolation,
                    python,
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl+C is for the coordinator alone.
            )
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
            self._process.wait(max(0.0, deadline - time.monotonic()) if deadline else EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
        code = self._process.wait()
        return f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit status {code}"
