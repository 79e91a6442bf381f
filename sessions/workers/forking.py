"""Starting a worker as a copy of this process, which saves it from importing FuzzEval again."""

from __future__ import annotations

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_is_allowed = False


def allow() -> None:
    """For FuzzEval's own commands. A program that uses it as a library may be huge, or hold what no fork survives."""
    global _is_allowed
    _is_allowed = True


def is_safe() -> bool:
    """Another thread, even a library's, may hold a lock that nothing in the copy would release."""
    with suppress(OSError):
        return _is_allowed and sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    return False


def fork(work: Callable[[], object], kept: int, log: int) -> int:
    """The id of a child that runs `work` in a session of its own, with no open file of this one's but `kept`.

    The child never returns from this call, and collects none of the objects that it inherits. So it runs no clean-up of
    the parent's, such as closing a database.
    """
    # Until the child has handlers of its own, a signal would raise the parent's exception in it.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        if pid := os.fork():
            return pid
        _be_child(work, kept, log, mask)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _be_child(work: Callable[[], object], kept: int, log: int, mask: set[int | signal.Signals]) -> NoReturn:
    status = 1
    try:
        gc.freeze()
        os.setsid()
        _inherited = sys.stdout, sys.stderr  # Once dropped, they would write what the parent has yet to flush.
        _give_up_files(kept, log)
        sys.stdout = sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
        for number in signal.valid_signals():
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if not sys.flags.safe_path:
            del sys.path[0]  # The user's folder, whose modules would be taken for installed libraries.
        # How deep a value may be nested must not depend on where the parent was.
        sys.setrecursionlimit(sys.getrecursionlimit() + sum(1 for _ in traceback.walk_stack(None)))
        work()
        status = 0
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _give_up_files(kept: int, log: int) -> None:
    """Their numbers stay taken, so that an inherited object can never reach a file that the child opens later."""
    os.dup2(log, 1)
    os.dup2(log, 2)
    null = os.open(os.devnull, os.O_RDWR)
    for number in set(map(int, os.listdir("/proc/self/fd"))) - {1, 2, kept, null}:
        os.dup2(null, number, inheritable=number == 0)
    os.close(null)
