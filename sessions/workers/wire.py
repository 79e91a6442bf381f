"""Messages between the pool and a worker. Both ends are FuzzEval's own processes, so they may use pickle."""

from __future__ import annotations

import pickle
import socket
import struct
from enum import Enum, auto
from typing import Any

_LENGTH = struct.Struct("<Q")
_READ_BYTES = 1 << 18


class Verb(Enum):
    """The kind of a message."""

    # To the worker
    RUN = auto()  # with a job
    CANCEL = auto()
    PAUSE = auto()  # with True or False
    # From the worker
    READY = auto()
    EVENT = auto()  # with what the job yielded
    ENDED = auto()  # sent once for each job, in order, even for a cancelled one
    CRASHED = auto()  # with the exception in words; the worker exits
    SANDBOX_FAILED = auto()  # with the message; the worker exits
    PHASE = auto()  # with the phase that the running job has entered


Message = tuple[Verb, int, Any]  # the number is the job's
_VERBS = {verb.value: verb for verb in Verb}  # An enum costs more to pickle than the rest of a small message.


def _framed(verb: Verb, number: int, body: object) -> bytes:
    data = pickle.dumps((verb.value, number, body), pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


class Wire:
    """A socket that carries whole messages."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._received, self._unsent = bytearray(), bytearray()

    def send(self, verb: Verb, number: int = 0, body: object = None) -> None:
        self.connection.sendall(_framed(verb, number, body))

    def send_later(self, verb: Verb, number: int = 0, body: object = None) -> None:
        """It goes with the next `flush`, so that many messages cost one write."""
        self._unsent += _framed(verb, number, body)

    def flush(self) -> None:
        if self._unsent:
            unsent, self._unsent = self._unsent, bytearray()
            self.connection.sendall(unsent)

    def receive(self) -> list[Message]:
        """Read once, and return the messages that this completes. Raises EOFError when the other end has gone."""
        try:
            data = self.connection.recv(_READ_BYTES)
        except ConnectionError:
            data = b""
        if not data:
            raise EOFError
        self._received += data
        messages = []
        while len(self._received) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                break
            verb, number, body = pickle.loads(self._received[_LENGTH.size : end])
            messages.append((_VERBS[verb], number, body))
            del self._received[:end]
        return messages
