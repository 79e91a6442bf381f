"""The lock that makes a process the session's one coordinator. The kernel frees it however that process ends."""

from __future__ import annotations

import fcntl
import os
import shlex
import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.store import own_files


class SessionBusy(InputError):
    """Another coordinator is working on the session."""


class Lock(AbstractContextManager["Lock"]):
    """A hold on a session's lock file."""

    def __init__(self, descriptor: int) -> None:
        """Adopt a descriptor that holds the lock already, such as one inherited from the app."""
        self.descriptor = descriptor

    @classmethod
    def acquire(cls, folder: Path) -> Self:
        try:
            lock = cls(os.open(folder / own_files.LOCK, os.O_RDWR | os.O_CREAT, 0o666))
            try:
                # A watcher's `is_held` takes the lock for an instant, which must not pass for a coordinator.
                while not _try(lock.descriptor, fcntl.LOCK_EX):
                    if is_held(folder):
                        raise SessionBusy(
                            f"The session {folder} is being run by another process. "
                            f"Watch it with: fuzzeval-tui open {shlex.quote(str(folder))}"
                        )
                    time.sleep(0.001)
            except BaseException:
                lock.release()
                raise
        except OSError as error:
            raise InputError(f"Cannot lock the session {folder}: {error.strerror}. Choose another folder.") from error
        return lock

    @classmethod
    def join_rewards(cls, folder: Path) -> Self:
        """Show that this process gives rewards from the session, as any number may, beside a coordinator too."""
        try:
            lock = cls(os.open(folder / own_files.REWARD_LOCK, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666))
            fcntl.flock(lock.descriptor, fcntl.LOCK_SH)
        except OSError as error:
            raise InputError(f"Cannot lock the session {folder}: {error.strerror}. Choose another folder.") from error
        return lock

    def release(self) -> None:
        """Give up this process's hold. A child that inherited the descriptor keeps its own."""
        if self.descriptor >= 0:
            os.close(self.descriptor)
            self.descriptor = -1

    def __exit__(self, *_: object) -> None:
        self.release()


def is_held(folder: Path) -> bool:
    return _is_refused(folder / own_files.LOCK, fcntl.LOCK_SH)


def gives_rewards(folder: Path) -> bool:
    return _is_refused(folder / own_files.REWARD_LOCK, fcntl.LOCK_EX)


def _is_refused(path: Path, kind: int) -> bool:
    try:
        with open(path, "r+b" if kind == fcntl.LOCK_EX else "rb", buffering=0) as file:  # as NFS requires
            return not _try(file.fileno(), kind)
    except OSError:
        return False


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
