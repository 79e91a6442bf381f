"""Process 1 of a container, run from sources that the host sent: it keeps warm interpreters, and passes requests on.

Each request on standard input is a marshalled (wants a reply, method, arguments). A reply is one line of JSON:
[error, result]. The input ends when the host does, however that happens; then this process exits, and the container
with it.
"""

import base64
import dataclasses
import json
import marshal
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fuzzeval.sandbox.backends import users
from fuzzeval.sandbox.backends.container import SCRATCH, SOURCES
from fuzzeval.sandbox.backends.forked import ForkedProcess
from fuzzeval.sandbox.backends.jails import JailPlan
from fuzzeval.sandbox.backends.local import LocalInterpreter
from fuzzeval.sandbox.backends.seccomp import bubblewrap_filter
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.guest import Guest
from fuzzeval.sandbox.inside import leftovers
from fuzzeval.sandbox.limits import Limits

_MOST_INTERPRETERS = 16  # Each holds up to some 40 MiB, and the container has room for no more.
_MOST_READ_BYTES = 4 << 20
_Wanted = tuple[str, tuple[str, ...], int, dict[str, Any]]  # a package, its modules to load, a hash seed, and limits


class _InContainer:
    """The jail within a container. Children are a user who can write only where the server clears up after them."""

    name = "container"
    remedy = ""

    def __init__(self) -> None:
        # RLIMIT_NPROC counts a uid's processes in all containers, so each draws its own.
        self._uid = users.spare_uid()
        self._tmp_mounts = tuple(os.listdir("/tmp"))  # It is new, so it holds only the host's folders.
        for mount in leftovers.read_proc("self/mounts").decode().splitlines():
            _, folder, kind, options, *_ = mount.split()
            # Others may write to an image's volume. runc gives a tmpfs the mode of the folder that it hides.
            with suppress(OSError):
                is_writable = "rw" in options.split(",") and os.path.isdir(folder)
                if is_writable and (kind == "tmpfs" or os.stat(folder).st_mode & 0o002):
                    os.chmod(folder, 0o755)

    def plan(self, readable: Sequence[str], limits: Limits) -> JailPlan:
        if self._uid is None:
            raise SandboxError("The container has no user to spare. Give a rootless engine its range in /etc/subuid.")
        calls = bubblewrap_filter(limits.native)
        return JailPlan(SCRATCH, False, self._uid, limits.processes, tmp_mounts=self._tmp_mounts, server_filter=calls)


class Relay:
    """The container's end of the connection, which carries out the host's requests."""

    _process: ForkedProcess

    def __init__(self, put: Callable[[Any], None]) -> None:
        self.put, self._jail = put, _InContainer()
        self._interpreters: dict[int, LocalInterpreter] = {}  # by the host's number; the last used comes last

    def spawn(self, number: int, wanted: _Wanted, entry: str, kept: list[int]) -> None:
        """Interpreters that are not among the `kept` have been closed by the host."""
        interpreter = self._interpreters.pop(number, None)
        for old in [old for old in self._interpreters if old not in kept] or [*self._interpreters][
            :-_MOST_INTERPRETERS
        ]:
            self._interpreters.pop(old).close()
        if interpreter is None or not interpreter.usable():
            if interpreter:
                interpreter.close()
            package, preload, hash_seed, limits = wanted
            guest = Guest(Path(SOURCES, "guest", package), preload, hash_seed, tuple(Path(SOURCES).glob("libraries/*")))
            interpreter = LocalInterpreter(self._jail, guest, Limits(**limits))
        self._interpreters[number] = interpreter
        self._process = interpreter.spawn(entry)

    def write(self, data: bytes) -> None:
        self._process.write(data)

    def read(self, timeout_s: float) -> bytes | None:
        """All that has come, since each request is a round trip through the engine."""
        deadline = time.monotonic() + timeout_s
        while (data := self._process.read(max(0.0, deadline - time.monotonic()))) == b"":
            if time.monotonic() >= deadline:
                return b""
        with suppress(SandboxError):  # The next read raises it again.
            while data and len(data) < _MOST_READ_BYTES and (more := self._process.read(0)):
                data += more
        return data

    def reading(self) -> object:
        return self._process.reading()

    def state(self) -> object:
        return self._process.exit_code(), self._process.usage(), self._process.marker(), self._process.output()

    def end(self) -> object:
        self._process.close()
        if not all(interpreter.usable() for interpreter in self._interpreters.values()):
            raise SystemExit("a server died, perhaps for lack of memory")  # Nobody has cleared up after its child.
        return self.state()


def _plain(value: Any) -> object:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else dataclasses.asdict(value)


def main(put: Callable[[Any], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Process 1 gets only the signals that it handles.
    relay, fault = Relay(put), ""
    with suppress(EOFError, BrokenPipeError):  # The host has gone, and the end of process 1 ends all the others.
        while True:
            wants_reply, name, arguments = marshal.load(sys.stdin.buffer)
            result = None
            try:
                result = getattr(relay, name)(*arguments)
            except (SandboxError, OSError) as error:
                fault = fault or str(error)
            if wants_reply:
                sys.stdout.write(json.dumps([fault, result], default=_plain) + "\n")
                sys.stdout.flush()
                fault = ""
    os._exit(0)
