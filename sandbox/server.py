"""Fresh jailed processes, forked from a warm interpreter."""

import threading
from typing import Self

from fuzzeval.sandbox.cell import Cell, Guest
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.forked import ForkedProcess
from fuzzeval.sandbox.jails import Jail, require_linux
from fuzzeval.sandbox.limits import Limits

__all__ = ["MAX_CHILDREN", "ForkServer", "Guest"]

MAX_CHILDREN = 3
_DEFAULT_LIMITS = Limits()


class ForkServer:
    """Starts its interpreter on first use, and again if it died. Any thread may spawn.

    Children that follow one another fork from the same interpreter, and so share its address layout. A child spawned
    while another lives gets a jail and an interpreter of its own, so siblings are as far apart as strangers.
    """

    def __init__(self, jail: Jail, guest: Guest, limits: Limits = _DEFAULT_LIMITS) -> None:
        self.jail, self.guest, self.limits = jail, guest, limits
        self._cells: list[Cell] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def spawn(self, entry: str) -> Child:
        """Fork a child that calls `entry`, "module:function" within the guest package, with its link."""
        with self._lock:
            try:
                return Child(ForkedProcess(self._idle_cell(), entry, self.limits), self.limits)
            except OSError as error:
                raise SandboxError(
                    f"The sandbox ({self.jail.name}) could not start a process: {error}. "
                    "Check that the machine has memory, processes and open files to spare."
                ) from error

    def close(self) -> None:
        with self._lock:
            while self._cells:
                self._cells.pop().close()

    def _idle_cell(self) -> Cell:
        for cell in list(self._cells):
            if cell.busy:
                continue
            if cell.usable():
                return cell
            cell.close()
            self._cells.remove(cell)
        if len(self._cells) >= MAX_CHILDREN:
            raise SandboxError(f"A server runs at most {MAX_CHILDREN} children at once. Close one first.")
        require_linux()
        self._cells.append(Cell(self.jail, self.guest, self.limits))
        return self._cells[-1]
