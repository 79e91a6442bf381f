"""Warm interpreters and their children in containers. Nothing here needs Linux.

A container takes a second or so to start, so a process keeps a few and shares them among all its interpreters. Each
runs one child at a time, and starts its own copy of an interpreter when that is first wanted there.
"""

import base64
import contextlib
import dataclasses
import itertools
import math
import os
import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fuzzeval.sandbox.backends.connection import Connection, Files, package_files
from fuzzeval.sandbox.backends.container import IMAGE_VARIABLE, Container
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.guest import Guest
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.monitor import Usage
from fuzzeval.sandbox.watchdog import Reading

_LIBRARIES = ("coverage",)  # what guests may import beyond the standard library; it works without its C extension


@dataclasses.dataclass(eq=False)
class _Held:
    """A container, with what it has been sent."""

    kind: object  # all that it was started with
    connection: Connection
    is_busy: bool = True
    packages: set[Path] = dataclasses.field(default_factory=set)
    interpreters: set[int] = dataclasses.field(default_factory=set)


class _Containers:
    """Those of this process. They end when its last interpreter is closed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: list[_Held] = []
        self._numbers = itertools.count()
        self.open: set[int] = set()  # the interpreters

    def enter(self) -> int:
        with self._lock:
            self.open.add(number := next(self._numbers))
        return number

    def leave(self, number: int) -> None:
        with self._lock:
            self.open.discard(number)
            ended, self._held = ([], self._held) if self.open else (self._held, [])
        for held in ended:
            held.connection.hang_up()
        for held in ended:
            held.connection.close()

    def take(self, jail: Container, limits: Limits, mounted: tuple[str, ...], number: int) -> _Held:
        """An idle one, best of all one that has this interpreter already; or else a new one."""
        kind = (jail.engine(), jail.image, limits, mounted)
        with self._lock:
            idle = [held for held in self._held if held.kind == kind and not held.is_busy]
            for held in sorted(idle, key=lambda held: number not in held.interpreters):
                if held.connection.is_alive:
                    held.is_busy = True
                    return held
                self._held.remove(held)
                held.connection.close()
        held = _Held(kind, Connection(jail, limits, mounted))
        with self._lock:
            self._held.append(held)
        return held


@cache
def _containers(pid: int) -> _Containers:
    """A forked process must not use its parent's."""
    return _Containers()


class RemoteInterpreter:
    """A warm interpreter in whichever container is idle. It runs one child at a time."""

    def __init__(self, jail: Container, guest: Guest, limits: Limits) -> None:
        if guest.python:
            raise SandboxError(
                f"A container cannot use --python, since it sees no files of this machine. Set {IMAGE_VARIABLE} "
                "to an image that has the libraries."
            )
        self._jail, self._guest, self._limits = jail, guest, limits
        self._containers = _containers(os.getpid())
        self._number = self._containers.enter()
        self._process: RemoteProcess | None = None

    @property
    def busy(self) -> bool:
        return self._process is not None and self._process.is_running

    def spawn(self, entry: str) -> "RemoteProcess":
        guest, number = self._guest, self._number
        held = self._containers.take(self._jail, self._limits, guest.mounted, number)
        try:
            if guest.folder not in held.packages:
                held.connection.tell("put", _guest_files(guest.folder))
                held.packages.add(guest.folder)
            held.interpreters = (held.interpreters & self._containers.open) | {number}
            wanted = (guest.folder.name, tuple(guest.preload), guest.hash_seed, dataclasses.asdict(self._limits))
            # Starting an interpreter must not count against a child's time, so this waits for it.
            held.connection.ask(bool, "spawn", number, wanted, str(entry), sorted(held.interpreters))
        except BaseException:
            held.is_busy = False
            raise
        self._process = RemoteProcess(held)
        return self._process

    def usable(self) -> bool:
        """Always, since `spawn` replaces a container or a server that has died."""
        return True

    def close(self) -> None:
        if self._process:
            self._process.abandon()
        self._containers.leave(self._number)


class RemoteProcess:
    """A child in a container. It holds the container until it has ended."""

    def __init__(self, held: _Held) -> None:
        self._held, self._connection = held, held.connection
        self._ending: _Ending | None = None
        self._failure: SandboxError | None = None

    @property
    def is_running(self) -> bool:
        return self._ending is None

    def write(self, data: bytes) -> None:
        if self.is_running:
            with contextlib.suppress(SandboxError):  # The next read reports it.
                self._connection.tell("write", data)

    def read(self, timeout_s: float) -> bytes | None:
        if self._failure:
            raise self._failure
        if self._ending:
            return None
        try:
            data = self._connection.ask(
                lambda data: None if data is None else base64.b64decode(data), "read", timeout_s
            )
            if data is None:  # How it ended is its verdict, which must not be guessed if the container has gone.
                self._ending, self._held.is_busy = self._connection.ask(_Ending.of, "end"), False
        except SandboxError as error:
            self._failure = error
            self.kill()
            raise
        return data

    def exit_code(self) -> int:
        return self._ending.exit_code if self._ending else 0

    def reading(self) -> Reading:
        if self._failure:
            raise self._failure
        return Reading(0.0, 0, self._ending.usage) if self._ending else self._connection.ask(_reading, "reading")

    def usage(self) -> Usage:
        return self._state().usage

    def marker(self) -> bytes:
        return self._state().marker

    def output(self) -> bytes:
        return self._state().output

    def _state(self, method: str = "state") -> "_Ending":
        """Empty if the container has gone."""
        with contextlib.suppress(SandboxError):
            return self._ending or self._connection.ask(_Ending.of, method)
        return _Ending()

    def kill(self) -> None:
        if self.is_running:
            try:
                self._ending = self._state("end")
            finally:
                self._ending = self._ending or _Ending()
                self._held.is_busy = False

    close = kill

    def abandon(self) -> None:
        """End it with its container, since another thread may be waiting for its reply."""
        if self.is_running:
            self._failure, self._ending = (
                SandboxError("The sandbox was closed while a child was running in it."),
                _Ending(),
            )
            self._connection.close()
            self._held.is_busy = False


@dataclasses.dataclass(frozen=True)
class _Ending:
    """What is known of a child, at its end or so far."""

    exit_code: int = 0
    usage: Usage = dataclasses.field(default_factory=Usage)
    marker: bytes = b""
    output: bytes = b""

    @classmethod
    def of(cls, fields: Any) -> "_Ending":
        exit_code, usage, marker, output = fields
        return cls(int(exit_code), Usage(**_numbers(usage)), base64.b64decode(marker), base64.b64decode(output))


def _numbers(fields: Any) -> dict[str, Any]:
    if not isinstance(fields, dict) or not all(math.isfinite(value) for value in fields.values()):
        raise ValueError("not an object of numbers")
    return fields


def _reading(fields: Any) -> Reading:
    others = dict(fields)
    return Reading(usage=Usage(**_numbers(others.pop("usage"))), **_numbers(others))


@cache
def _guest_files(folder: Path) -> Files:
    files = package_files(folder, f"guest/{folder.name}")
    for name in _LIBRARIES:
        imported = any(f"import {name}".encode() in content for content, _ in files.values())
        if imported and (spec := find_spec(name)) and spec.origin:
            files = files | package_files(Path(spec.origin).parent, f"libraries/{name}")
    return files
