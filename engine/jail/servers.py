"""A job is plain data in and plain events out, so that it can run in any process on any machine."""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import NamedTuple, Protocol, Self

from fuzzeval.engine import guest
from fuzzeval.engine.guest.protocols import Entry
from fuzzeval.engine.jail.machine import Machine, machine_for
from fuzzeval.sandbox.backends.jails import jail_named
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.server import ForkServer, Guest

_GUEST_FOLDER = Path(guest.__file__).resolve().parent


class JailSettings(NamedTuple):
    """What a jail needs beyond Python and the usual limits."""

    readable: tuple[str, ...] = ()
    limits: Limits = Limits()
    mounted: tuple[str, ...] = ()  # folders of the host that even a container must see


_BARE = JailSettings()


class Servers:
    """The warm jailed interpreters of one worker, started when first needed."""

    def __init__(self, isolation: str, python: str = "") -> None:
        """`python` is the interpreter of the environment that programs run in, if that is not FuzzEval's own."""
        self.isolation, self.python, self._jail = isolation, python, jail_named(isolation)
        self._warm: dict[tuple[str, int, JailSettings], ForkServer] = {}
        self._warming: list[Thread] = []
        self.closings = 0  # It may be used again after `close`, but what was started before then may not.
        # A job calls this with the phase that it enters. Unlike an event, it can come from any depth of a call.
        self.announce: Callable[[str], object] = lambda phase: None

    @cached_property
    def machine(self) -> Machine:
        """The one that programs run on."""
        return machine_for(self.isolation)

    def spawn(self, entry: Entry, *, hash_seed: int = 0, jail_settings: JailSettings = _BARE) -> Child:
        """Fork a process that runs a service from a warm interpreter."""
        if (entry, hash_seed, jail_settings) not in self._warm:
            self._warm[entry, hash_seed, jail_settings] = self.fresh(entry, hash_seed, jail_settings)
        return self._warm[entry, hash_seed, jail_settings].spawn(entry)

    def warm(self, *services: tuple[Entry, int]) -> None:
        """Start the interpreters for these entries and hash seeds side by side, for a job that will soon need all."""
        for entry, hash_seed in services:
            if (entry, hash_seed, _BARE) not in self._warm:
                server = self._warm[entry, hash_seed, _BARE] = self.fresh(entry, hash_seed)
                self._warming.append(Thread(target=server.warm))
                self._warming[-1].start()

    def fresh(self, entry: Entry, hash_seed: int, jail_settings: JailSettings = _BARE) -> ForkServer:
        """A new interpreter, with an address layout of its own. The caller closes it."""
        preload = (f".{entry.partition(':')[0]}",)
        # Compilers, linters and Hypothesis run no Python of a task's, and need FuzzEval's own libraries.
        python = "" if jail_settings != _BARE or entry is Entry.STRATEGIES else self.python
        guest = Guest(
            _GUEST_FOLDER,
            preload,
            hash_seed,
            readable=jail_settings.readable,
            mounted=jail_settings.mounted,
            python=python,
        )
        return ForkServer(self._jail, guest, jail_settings.limits)

    def close(self) -> None:
        self.closings += 1
        while self._warming:
            self._warming.pop().join()
        while self._warm:
            self._warm.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Job(Protocol):
    """A piece of work that a worker runs in its jails."""

    def run(self, servers: Servers) -> Generator[object, None, None]:
        """Yield events, of which the last is the result.

        Nothing runs between two events, so a caller pauses the job by waiting and cancels it by closing it.
        Raises SandboxError when the machine is at fault; a fault of the task is part of the result.
        """
