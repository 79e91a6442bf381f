"""Fresh jailed processes, forked from a warm interpreter."""

import threading
from typing import Protocol, Self

from fuzzeval.sandbox.child import Child, Process
from fuzzeval.sandbox.container import Container
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.guest import Guest
from fuzzeval.sandbox.jails import Jail, require_linux
from fuzzeval.sandbox.limits import Limits

__all__ = ["MAX_CHILDREN", "ForkServer", "Guest"]

MAX_CHILDREN = 3
_DEFAULT_LIMITS = Limits()


class WarmCell(Protocol):
    """One jail with a warm interpreter, which runs one child at a time."""

    busy: bool

    def spawn(self, entry: str) -> Process: ...
    def usable(self) -> bool: ...
    def close(self) -> None: ...


class ForkServer:
    """Starts its interpreter on first use, and again if it died. Any thread may spawn.

    Children that follow one another fork from the same interpreter, and so share its address layout. A child spawned
    while another lives gets a jail and an interpreter of its own, so siblings are as far apart as strangers.
    """

    def __init__(self, jail: Jail, guest: Guest, limits: Limits = _DEFAULT_LIMITS) -> None:
        self.jail, self.guest, self.limits = jail, guest, limits
        self._cells: list[WarmCell] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def spawn(self, entry: str) -> Child:
        """Fork a child that calls `entry`, "module:function" within the guest package, with its link."""
        with self._lock:
            try:
                return Child(self._idle_cell().spawn(entry), self.limits)
            except OSError as error:
                raise SandboxError(
                    f"The sandbox ({self.jail.name}) could not start a process: {error}. "
                    "Check that the machine has memory, processes and open files to spare."
                ) from error

    def close(self) -> None:
        with self._lock:
            while self._cells:
                self._cells.pop().close()

    def _idle_cell(self) -> WarmCell:
        for cell in list(self._cells):
            if cell.busy:
                continue
            if cell.usable():
                return cell
            cell.close()
            self._cells.remove(cell)
        if len(self._cells) >= MAX_CHILDREN:
            raise SandboxError(f"A server runs at most {MAX_CHILDREN} children at once. Close one first.")
        self._cells.append(self._start_cell())
        return self._cells[-1]

    def _start_cell(self) -> WarmCell:
        if isinstance(self.jail, Container):
            from fuzzeval.sandbox.remote import RemoteCell

            return RemoteCell(self.jail, self.guest, self.limits)
        require_linux()
        from fuzzeval.sandbox.cell import Cell  # It binds Linux's calls as it loads.

        return Cell(self.jail, self.guest, self.limits)
