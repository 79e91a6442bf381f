"""Fresh jailed processes, forked from a warm interpreter."""

import threading
from contextlib import AbstractContextManager, suppress
from typing import Protocol

from fuzzeval.sandbox.backends.container import Container
from fuzzeval.sandbox.backends.jails import Jail, require_linux
from fuzzeval.sandbox.child import Child, Process
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.guest import Guest
from fuzzeval.sandbox.limits import Limits

__all__ = ["MAX_CHILDREN", "ForkServer", "Guest"]

MAX_CHILDREN = 3
_DEFAULT_LIMITS = Limits()


class Interpreter(Protocol):
    """One jail with a warm interpreter, which runs one child at a time."""

    @property
    def busy(self) -> bool: ...

    def spawn(self, entry: str) -> Process: ...
    def usable(self) -> bool: ...
    def close(self) -> None: ...


class ForkServer(AbstractContextManager["ForkServer"]):
    """A source of jailed processes, forked from a warm interpreter that it starts when needed. Any thread may spawn.

    Children that follow one another fork from the same interpreter, and so share its address layout. A child spawned
    while another lives gets a jail and an interpreter of its own, so the two are fully isolated from each other.
    """

    def __init__(self, jail: Jail, guest: Guest, limits: Limits = _DEFAULT_LIMITS) -> None:
        self.jail, self.guest, self.limits = jail, guest, limits
        self._interpreters: list[Interpreter] = []
        self._lock = threading.Lock()

    def __exit__(self, *_: object) -> None:
        self.close()

    def spawn(self, entry: str) -> Child:
        """Fork a child that calls `entry`, "module:function" within the guest package, with its link."""
        with self._lock:
            try:
                return Child(self._idle_interpreter().spawn(entry), self.limits)
            except OSError as error:
                raise SandboxError(
                    f"The sandbox ({self.jail.name}) could not start a process: {error}. "
                    "Check that the machine has memory, processes and open files to spare."
                ) from error

    def warm(self) -> None:
        """Start an interpreter before it is needed. If that fails, the next `spawn` says why."""
        with self._lock, suppress(OSError, SandboxError):
            self._idle_interpreter()

    def close(self) -> None:
        with self._lock:
            while self._interpreters:
                self._interpreters.pop().close()

    def _idle_interpreter(self) -> Interpreter:
        for interpreter in list(self._interpreters):
            if interpreter.busy:
                continue
            if interpreter.usable():
                return interpreter
            interpreter.close()
            self._interpreters.remove(interpreter)
        if len(self._interpreters) >= MAX_CHILDREN:
            raise SandboxError(f"A server runs at most {MAX_CHILDREN} children at once. Close one first.")
        self._interpreters.append(self._start_interpreter())
        return self._interpreters[-1]

    def _start_interpreter(self) -> Interpreter:
        if isinstance(self.jail, Container):
            from fuzzeval.sandbox.backends.remote import RemoteInterpreter

            return RemoteInterpreter(self.jail, self.guest, self.limits)
        require_linux()
        from fuzzeval.sandbox.backends.local import LocalInterpreter  # It binds Linux's calls as it loads.

        return LocalInterpreter(self.jail, self.guest, self.limits)
