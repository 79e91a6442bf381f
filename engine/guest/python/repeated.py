"""Running a Python program on many standard inputs, each as if its process were new.

What programs often change, such as the streams and the recursion limit, is put back after each run. Any other change to
a library ends the process. A program that could make a change that cannot be seen gets a fork for each input.
"""

from __future__ import annotations

import decimal
import gc
import os
import random
import sys
import threading
from collections.abc import Callable

from .preludes import STREAMS
from .scripts import free_globals
from .stack import deepen_python_stacks
from .usage import Usage


def write_stdin(data: bytes) -> None:
    """Write the file `stdin`. It is cut to length afterwards, since emptying it first would free its memory."""
    file, written = os.open("stdin", os.O_WRONLY | os.O_CREAT, 0o644), 0
    try:
        while written < len(data):
            written += os.write(file, data[written:])
        os.ftruncate(file, written)
    finally:
        os.close(file)


class ReusedProcess:
    """This process, which runs one program again and again on the file `stdin`."""

    def __init__(self, usage: Usage) -> None:
        self._forks, self._may_seed = usage.may_leave_unseen_state, usage.may_seed
        self.stdout, self.stderr = os.dup(1), os.dup(2)
        self._limits = sys.getrecursionlimit(), sys.get_int_max_str_digits(), threading.stack_size()
        self._collection_thresholds = gc.get_threshold()
        self._streams = {name: getattr(sys, name) for name in STREAMS}
        self._main = sys.modules["__main__"]
        deepen_python_stacks()
        usage.import_libraries()
        self.prelude = usage.needed_prelude()
        self._state = [] if self._forks else usage.state()
        self._copies = [state.copy() for state in self._state]
        self._reset_settings()
        gc.freeze()  # so that a collection looks only at what a run has made

    def run(self, program: Callable[[], int]) -> int:
        """Its exit status, or minus the signal. The last run may have closed the standard descriptors."""
        os.dup2(self.stdout, 1)
        os.dup2(self.stderr, 2)
        if (opened := os.open("stdin", os.O_RDONLY)) != 0:
            os.dup2(opened, 0)
            os.close(opened)
        if not self._forks:
            return program()
        if pid := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        try:
            os._exit(program())
        finally:
            os._exit(1)

    def restore(self) -> bool:
        """False if the run has changed something that is not put back."""
        if self._forks:
            return True
        if threading.active_count() > 1:
            return False
        # A file that the run opened may write or close a descriptor when it is freed, so that must happen now.
        if sys.modules["__main__"] is not self._main:
            free_globals()
        vars(sys).update(self._streams)
        sys.modules["__main__"] = self._main
        gc.collect()
        self._reset_settings()
        return self._state == self._copies and not (sys.__stderr__ and sys.__stderr__.closed)

    def _reset_settings(self) -> None:
        depth, digits, stack_bytes = self._limits
        sys.setrecursionlimit(depth)
        sys.set_int_max_str_digits(digits)
        threading.stack_size(stack_bytes)
        gc.enable()
        gc.set_threshold(*self._collection_thresholds)
        decimal.setcontext(decimal.Context())
        if self._may_seed:
            random.seed(os.urandom(8))
