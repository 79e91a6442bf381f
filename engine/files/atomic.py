"""Writing a file whole or not at all."""

from __future__ import annotations

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, Any, BinaryIO, Literal, TextIO, overload

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files.text import StrPath

_STANDARD_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@overload
def write_atomically(path: StrPath, *, binary: Literal[False] = False) -> AbstractContextManager[TextIO]: ...
@overload
def write_atomically(path: StrPath, *, binary: Literal[True]) -> AbstractContextManager[BinaryIO]: ...
def write_atomically(path: StrPath, *, binary: bool = False) -> AbstractContextManager[IO[Any]]:
    """Open a UTF-8 (or binary) file that takes the place of `path` only if the block ends without an exception.

    Missing folders are made. `-`, `/dev/stdout`, pipes and devices cannot be replaced, and are written directly.
    """
    return _writing(os.fspath(path), binary)


@contextmanager
def _writing(name: str, binary: bool) -> Iterator[IO[Any]]:
    temporary = None
    target = os.path.realpath(name)  # A symbolic link keeps pointing at the new file.
    try:
        with _explained(name):
            descriptor = _open_directly(name)
            if descriptor is None:
                descriptor, temporary = _open_beside(target)
        with _explained(name, _OUT_OF_ROOM), _as_file(descriptor, binary) as file:
            yield file
            if temporary and not file.closed:
                file.flush()
                os.fsync(descriptor)
        if temporary:
            with _explained(name):
                os.replace(temporary, target)
    finally:
        if temporary:
            with suppress(OSError):
                os.unlink(temporary)


def _as_file(descriptor: int, binary: bool) -> IO[Any]:
    if binary:
        return open(descriptor, "wb")
    # A lone surrogate becomes `\udXXX`, which JSON and Python string literals both read back.
    return open(descriptor, "w", encoding="utf-8", errors="backslashreplace", newline="\n")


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


def _open_beside(target: str) -> tuple[int, str]:
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".fuzzeval-{os.urandom(6).hex()}.part")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(os.stat(target).st_mode))
    return descriptor, temporary


@contextmanager
def _explained(name: str, only: tuple[int, ...] = ()) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if only and error.errno not in only:
            raise
        if error.errno in _OUT_OF_ROOM:
            fix = "Free some space or choose another place"
        elif error.errno == errno.EISDIR:
            fix = "Name a file inside it"
        else:
            fix = "Choose a folder that you can write to"
        raise InputError(f"{name} cannot be written: {error.strerror or error}. {fix}.") from error
