"""The coordinator's end of its link to a trainer. Each call has a socket of its own, which the first socket brings."""

from __future__ import annotations

import os
import socket
from contextlib import suppress
from functools import partial

from fuzzeval.sessions.rewards.messages import Request, Score
from fuzzeval.sessions.rewards.suites import Found
from fuzzeval.sessions.workers.pool import Pool
from fuzzeval.sessions.workers.wire import Verb, Wire


class Call:
    """A request, and what is known so far of its completions, by position."""

    def __init__(self, wire: Wire, request: Request) -> None:
        self.wire, self.request = wire, request
        self.found: dict[int, Found] = {}
        self.scores: dict[int, Score] = {}

    @property
    def is_open(self) -> bool:
        """False once the caller has stopped waiting."""
        return self.wire.connection.fileno() >= 0

    def in_order(self) -> tuple[list[Found | None], list[Score]]:
        places = range(len(self.request.completions))
        return [self.found.get(at) for at in places], [self.scores[at] for at in places]


class Calls:
    """The calls that the trainer's threads and forks have made. Raises SystemExit once the trainer has gone."""

    def __init__(self, control: socket.socket) -> None:
        self._control, self._trainer = control, os.getppid()
        self._pool: Pool | None = None
        self._new: list[Call] = []
        self._open: dict[Wire, bool] = {}  # whether its request has been read

    def listen(self, pool: Pool) -> None:
        self._pool = pool
        pool.watch(self._control, self._accept)

    def check_trainer(self) -> None:
        """Its forks may keep the socket open."""
        if os.getppid() != self._trainer:
            raise SystemExit

    def take_new(self) -> list[Call]:
        new, self._new = self._new, []
        return new

    def reply(self, call: Call, answer: list[Score] | Exception) -> None:
        if call.is_open:
            _send(call.wire, answer)
            self._close(call.wire)

    def fail(self, error: Exception) -> None:
        """Tell the callers why the coordinator must end. If there is none yet, it waits for one."""
        self._pool = None
        if not self._open:
            self._accept()
        for wire, is_read in self._open.items():
            with suppress(EOFError):
                while not is_read:
                    is_read = bool(wire.receive())
                _send(wire, error)

    def _accept(self) -> None:
        data, descriptors, _, _ = socket.recv_fds(self._control, 1, 1)
        if not data:
            raise SystemExit
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
            self._open[wire := Wire(socket.socket(fileno=descriptor))] = False
            wire.connection.setblocking(True)
            if self._pool:
                self._pool.watch(wire.connection, partial(self._receive, wire))

    def _receive(self, wire: Wire) -> None:
        try:
            for _, _, request in wire.receive():
                self._open[wire] = True
                self._new.append(Call(wire, request))
        except EOFError:
            self._close(wire)

    def _close(self, wire: Wire) -> None:
        if self._pool:
            self._pool.unwatch(wire.connection)
        del self._open[wire]
        wire.connection.close()


def _send(wire: Wire, answer: object) -> None:
    with suppress(ConnectionError):  # The caller has just given up.
        wire.send(Verb.EVENT, body=answer)
