"""The stack that contests give a program. Deep recursion is normal there, and the usual 8 MB would end it."""

from __future__ import annotations

import resource
import sys
from contextlib import suppress
from functools import cache

STACK_BYTES = 256 << 20
_RESERVED_BYTES = 1 << 20  # for the arguments and the environment, which lie above the first frame
_DEEP_THREADS = 2  # A thread's whole stack counts against the limit on address space, so a pool cannot have one each.


def deepen_stack() -> None:
    """For this process's main thread, and for a program that it goes on to execute."""
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES if hard < 0 else min(STACK_BYTES, hard), hard))


@cache
def deepen_python_stacks() -> None:
    """For a program that runs in this interpreter, whose size for new threads was fixed when it started."""
    import threading  # Once it is loaded, it does work after every fork.

    deepen_stack()
    _tell_the_interpreter()
    start = threading.Thread.start

    def start_deep(self: threading.Thread) -> None:
        chosen = threading.stack_size()  # Reading the size also resets it.
        threading.stack_size(max(chosen, STACK_BYTES) if threading.active_count() <= _DEEP_THREADS else chosen)
        try:
            start(self)
        finally:
            threading.stack_size(chosen)

    threading.Thread.start = start_deep  # type: ignore[method-assign]


def _tell_the_interpreter() -> None:
    """From 3.14, Python raises RecursionError where the stack ended when it started, unless it is told otherwise."""
    if sys.version_info < (3, 14):
        return
    import ctypes

    with suppress(AttributeError, ValueError):
        set_bounds, current = (
            ctypes.pythonapi.PyUnstable_ThreadState_SetStackProtection,
            ctypes.pythonapi.PyThreadState_Get,
        )
        set_bounds.argtypes, current.restype = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t), ctypes.c_void_p
        top = ctypes.c_size_t.in_dll(ctypes.pythonapi, "__libc_stack_end").value
        size = resource.getrlimit(resource.RLIMIT_STACK)[0] - _RESERVED_BYTES
        set_bounds(current(), top - size, size)
