"""Writing a file whole or not at all."""

from __future__ import annotations

import errno
import hashlib
import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, BinaryIO

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import protected
from fuzzeval.engine.files.names import StrPath

_STANDARD_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_BUFFER_BYTES = 1 << 16
_DESCRIPTORS = "/proc/self/fd"
_PART = re.compile(r"\.fuzzeval-[0-9a-f]{12}\.part")
_waiting: ContextVar[dict[str, tuple[str, str]] | None] = ContextVar("waiting", default=None)  # part: target, name


@contextmanager
def write_atomically(path: StrPath, *, at_once: bool = False, updates: StrPath | None = None) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without an exception.

    Missing folders are made. `-`, `/dev/stdout`, pipes and devices cannot be replaced, and are written directly.
    With `at_once`, the file does not wait for the end of `together`.
    Raises InputError for a file that the command or its session reads, unless it is the one named by `updates`.
    """
    name, target = os.fspath(path), os.path.realpath(path)  # A symbolic link keeps pointing at the new file.
    protected.check("/dev/stdout" if name == "-" else name, updates=updates)
    part, waiting = _part_beside(target, os.urandom(6)), None if at_once else _waiting.get()
    with ExitStack() as cleanup:
        cleanup.callback(_remove, part)
        with _explained(name):
            direct = _open_directly(name)
            descriptor = _open_part(part, target) if direct is None else direct
        cleanup.callback(os.close, descriptor)
        with _explained(name, _OUT_OF_SPACE), io.BufferedWriter(_Output(descriptor, name), _BUFFER_BYTES) as file:
            yield file
        if direct is None:
            # The waiting file's name depends only on the target, so repeated kills leave at most one such file.
            place = target if waiting is None else _part_beside(target, hashlib.sha256(os.fsencode(target)).digest())
            with _explained(name):
                os.fsync(descriptor)
                _give_name(descriptor, part)
                os.replace(part, place)
            if waiting is not None:
                waiting[place] = (target, name)


@contextmanager
def together() -> Iterator[None]:
    """No file that the block writes takes its place until all are whole. An inner block joins the outer."""
    if _waiting.get() is not None:
        yield
        return
    waiting: dict[str, tuple[str, str]] = {}
    token = _waiting.set(waiting)
    try:
        yield
        for part, (target, name) in waiting.items():
            with _explained(name):
                os.replace(part, target)
    finally:
        _waiting.reset(token)
        for part in waiting:
            _remove(part)


def is_part(name: str) -> bool:
    """Whether a file is one that a killed writer left."""
    return bool(_PART.fullmatch(name))


def _remove(part: str) -> None:
    with suppress(OSError):
        os.unlink(part)


class _Output(io.FileIO):
    """A raw file whose "disk full" errors name it, since several outputs may be open at once."""

    def __init__(self, descriptor: int, shown: str) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self.shown = shown

    def write(self, data: Any) -> int:
        with suppress(BrokenPipeError), _explained(self.shown, _OUT_OF_SPACE):
            return super().write(data)
        return len(data)  # A closed pipe, as after `head`, must not stop the other outputs or change the exit status.


def _open_directly(name: str) -> int | None:
    # Opening /dev/stdout afresh would overwrite a file that the shell is appending to.
    if name in _STANDARD_STREAMS:
        return os.dup(_STANDARD_STREAMS[name])
    if numbered := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", name):
        return os.dup(int(numbered[1]))
    if name.endswith("/") or not name:
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    try:
        return None if stat.S_ISREG(os.stat(name).st_mode) else os.open(name, os.O_WRONLY)
    except FileNotFoundError:
        return None


def _part_beside(target: str, identity: bytes) -> str:
    return os.path.join(os.path.dirname(target), f".fuzzeval-{identity[:6].hex()}.part")


def _open_part(part: str, target: str) -> int:
    """Where the system allows it, the file has no name yet, so that a kill leaves nothing."""
    folder, descriptor = os.path.dirname(part), None
    os.makedirs(folder, exist_ok=True)
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_DESCRIPTORS):
        with suppress(OSError):
            descriptor = os.open(folder, os.O_WRONLY | os.O_TMPFILE, 0o666)
    if descriptor is None:
        descriptor = os.open(part, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(os.stat(target).st_mode))
    return descriptor


def _give_name(descriptor: int, part: str) -> None:
    if not os.path.lexists(part):
        # Only when given a folder's descriptor, which an absolute path overrides, does `link` follow the link.
        os.link(f"{_DESCRIPTORS}/{descriptor}", part, src_dir_fd=descriptor)


@contextmanager
def _explained(name: str, only: tuple[int, ...] = ()) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if only and error.errno not in only:
            raise
        if error.errno in _OUT_OF_SPACE:
            fix = "Free some space or choose another place"
        elif error.errno == errno.EISDIR:
            fix = "Name a file inside it"
        else:
            fix = "Choose a folder that you can write to"
        raise InputError(f"{name} cannot be written: {error.strerror or error}. {fix}.") from error
