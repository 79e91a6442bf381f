"""A trainer's end of its link to a coordinator. It has no thread of its own, so the trainer may fork at any time."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import threading
import weakref
from contextlib import suppress

from fuzzeval.engine.errors import InputError
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.rewards.messages import Options, Request, Score
from fuzzeval.sessions.workers.log import general_log_path, open_log
from fuzzeval.sessions.workers.wire import Verb, Wire

_TRIES = 5
_EXIT_S = 10.0  # Its workers give themselves two seconds, and it may be saving.


class _Coordinator:
    """A coordinator's process, and the socket on which calls reach it. Forks of its parent may use it too."""

    def __init__(self, options: Options) -> None:
        self._parent = os.getpid()
        with suppress(OSError):
            general_log_path().parent.mkdir(parents=True, exist_ok=True)
        self.control, theirs = _socket_pair()
        with theirs, open_log(general_log_path()) as log:
            # -P keeps the user's folder, which may hold a `random.py`, off the import path.
            module = "fuzzeval.sessions.rewards.coordinator"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), json.dumps(options)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl+C stops a call, and not the process that later calls need.
            )

    def end(self) -> None:
        """In a fork it only lets go."""
        with self.control:
            if os.getpid() != self._parent:
                self._process.returncode = 0  # It is not this process's child, so there is none to wait for.
                return
            with suppress(OSError):
                self.control.shutdown(socket.SHUT_RDWR)  # Closing would not reach it while a fork holds a copy.
        try:
            self._process.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


class Stop:
    """Lets another thread end a call."""

    def __init__(self) -> None:
        self.is_set = False
        self.connection: socket.socket | None = None

    def set(self) -> None:
        self.is_set = True
        if self.connection:
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)


class Link:
    """Any thread or fork may ask. The coordinator starts at the first call, and again if it dies."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.lock = threading.Lock()
        self._running: tuple[_Coordinator, weakref.finalize[[], Link]] | None = None
        self._closings = 0
        _links.add(self)

    def __reduce__(self) -> tuple[type[Link], tuple[Options]]:
        return Link, (self.options,)

    def ask(self, request: Request, stop: Stop | None = None) -> list[Score]:
        """Raises InputError and SandboxError."""
        cause, closings, stop = "", self._closings, stop or Stop()
        for _ in range(_TRIES):
            coordinator = None
            try:
                ours, theirs = _socket_pair()
                with ours, theirs:
                    stop.connection = ours
                    with self.lock:
                        if stop.is_set or closings != self._closings:
                            raise InputError("The reward was closed, or the call cancelled, before it had an answer.")
                        coordinator = self._started()
                        socket.send_fds(coordinator.control, [b"."], [theirs.fileno()])
                    theirs.close()
                    answer = _exchange(Wire(ours), request)
            except (OSError, EOFError) as error:
                cause = f" ({error})" if str(error) else ""
                if isinstance(error, ConnectionError | EOFError) and not stop.is_set:
                    self._end(coordinator)
                continue
            if isinstance(answer, Exception):
                raise answer
            return answer
        raise SandboxError(f"The process that grades failed {_TRIES} times in a row{cause}. See {general_log_path()}.")

    def close(self) -> None:
        """The calls that other threads have under way raise InputError."""
        with self.lock:
            self._closings += 1
            coordinator = self._running and self._running[0]
        self._end(coordinator)

    def _started(self) -> _Coordinator:
        if self._running is None:
            coordinator = _Coordinator(self.options)
            self._running = coordinator, weakref.finalize(self, coordinator.end)
        return self._running[0]

    def _end(self, coordinator: _Coordinator | None) -> None:
        """Unless another thread has replaced it."""
        with self.lock:
            if self._running and self._running[0] is coordinator:
                self._running[1]()
                self._running = None


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    """They block, whatever default timeout the trainer has set."""
    pair = socket.socketpair()
    for end in pair:
        end.setblocking(True)
    return pair


def _exchange(wire: Wire, request: Request) -> list[Score] | Exception:
    wire.send(Verb.RUN, body=request)
    while not (messages := wire.receive()):
        pass
    answer: list[Score] | Exception = messages[0][2]
    return answer


def _renew_locks() -> None:
    """A thread that held one does not exist in the fork."""
    for link in _links:
        link.lock = threading.Lock()


_links: weakref.WeakSet[Link] = weakref.WeakSet()
os.register_at_fork(after_in_child=_renew_locks)
