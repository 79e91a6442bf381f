"""Runs in a container, from sources that the host sent: it starts a local interpreter and passes requests on to it.

Each request on standard input is a marshalled (method, arguments). Each gets one line of JSON: [error, result].
The input ends when the host does, however that happens; then this process exits, and the container with it.
"""

import base64
import dataclasses
import json
import marshal
import os
import shutil
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fuzzeval.sandbox.backends.jails import NoJail
from fuzzeval.sandbox.backends.local import LocalInterpreter
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.guest import Guest
from fuzzeval.sandbox.inside import kernel
from fuzzeval.sandbox.limits import Limits


class Relay:
    """The container's end of the connection, which carries out the host's requests."""

    def __init__(self, sources: str) -> None:
        self._sources = sources
        self._has_own_tmp = not os.listdir("/tmp")
        self.interpreter: LocalInterpreter | None = None

    def start(self, package: str, preload: tuple[str, ...], hash_seed: int, limits: dict[str, Any]) -> None:
        libraries = tuple(Path(self._sources).glob("libraries/*"))
        guest = Guest(Path(self._sources, "guest", package), preload, hash_seed, libraries)
        try:
            self.interpreter = LocalInterpreter(NoJail(), guest, Limits(**limits))
        finally:
            # Children share this uid, so they could have rewritten the sources.
            sys.path.remove(self._sources)
            shutil.rmtree(self._sources)

    def spawn(self, entry: str) -> None:
        assert self.interpreter is not None
        self._process = self.interpreter.spawn(entry)

    def reusable(self) -> bool:
        """Whether the server lives, and no child has left a file outside the scratch folder for the next to find."""
        return (
            self.interpreter is not None
            and self.interpreter.usable()
            and len(os.listdir(os.path.dirname(self._sources))) == 1
            and not (self._has_own_tmp and os.listdir("/tmp"))
        )

    def method(self, name: str) -> Callable[..., object]:
        method: Callable[..., object] = getattr(self if hasattr(self, name) else self._process, name)
        return method


def _plain(value: Any) -> object:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else dataclasses.asdict(value)


def main(sources: str) -> None:
    # Closes this process's memory and streams to children. Process 1 gets only the signals that it handles.
    kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    relay = Relay(sources)
    try:
        while True:
            name, arguments = marshal.load(sys.stdin.buffer)
            try:
                reply = ["", relay.method(name)(*arguments)]
            except (SandboxError, OSError) as error:
                reply = [str(error), None]
            print(json.dumps(reply, default=_plain), flush=True)
    except (EOFError, BrokenPipeError):
        pass  # the host has gone
    finally:
        if relay.interpreter is not None:
            relay.interpreter.close()
