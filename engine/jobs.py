"""A job is plain data in and plain events out, so that it can run in any process on any machine."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import Protocol, Self

from fuzzeval.engine import guest
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.jails import jail_named
from fuzzeval.sandbox.server import ForkServer, Guest

_GUEST_FOLDER = Path(guest.__file__).resolve().parent


class Servers:
    """The warm jailed interpreters of one worker, started when first needed."""

    def __init__(self, isolation: str) -> None:
        self._jail = jail_named(isolation)
        self._warm: dict[tuple[str, int], ForkServer] = {}

    def spawn(self, entry: str, *, hash_seed: int = 0) -> Child:
        """Fork a process that runs `entry`, "module:function" in the guest package, from a warm interpreter."""
        if (entry, hash_seed) not in self._warm:
            self._warm[entry, hash_seed] = self.fresh(entry, hash_seed)
        return self._warm[entry, hash_seed].spawn(entry)

    def fresh(self, entry: str, hash_seed: int) -> ForkServer:
        """A new interpreter, with an address layout of its own. The caller closes it."""
        return ForkServer(self._jail, Guest(_GUEST_FOLDER, (f".{entry.partition(':')[0]}",), hash_seed))

    def close(self) -> None:
        while self._warm:
            self._warm.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Job(Protocol):
    def run(self, servers: Servers) -> Generator[object, None, None]:
        """Yield events, of which the last is the result.

        Nothing runs between two events, so a caller pauses the job by waiting and cancels it by closing it.
        Raises SandboxError when the machine is at fault; a fault of the task is part of the result.
        """
