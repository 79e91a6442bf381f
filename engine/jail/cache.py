"""What is kept between builds.

Warm entries, such as precompiled headers and libraries, are built in a jail that holds no program's code, and are
copied here by the host. Every jail sees them read-only, so no program can spoil another's build. Built programs, what
an image says of itself, and the suites of rewards are kept by content in folders that no jail sees.
"""

from __future__ import annotations

import fcntl
import hashlib
import marshal
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from fuzzeval.sandbox.errors import SandboxError

_MOST_BYTES = {"warm": 4 << 30, "builds": 512 << 20, "suites": 4 << 30}
_IN_USE_S = 3600  # Another run may be reading a warm entry that was used this lately.
_PRUNE_ONE_IN = 64


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:24]


def folder(kind: str) -> Path:
    root = os.environ.get("FUZZEVAL_BUILD_CACHE") or platformdirs.user_cache_path("fuzzeval") / "toolchains"
    path = Path(os.path.realpath(root), kind)
    if not path.is_dir():
        with _explained(path):
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(0o755)  # Under root, a jail runs as another user.
    return path


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxError(
            f"The build cache {path} cannot be written: {error.strerror}. Set FUZZEVAL_BUILD_CACHE to another folder."
        ) from error


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Workers wait for one of them to make an entry."""
    with _explained(folder("locks")):
        lock = (folder("locks") / name).open("w")
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def add_files(into: Path, files: Mapping[str, bytes]) -> None:
    """Each appears whole."""
    with _explained(into):
        for name, data in files.items():
            path = into / name
            for parent in reversed([parent for parent in path.parents if not parent.exists()]):
                parent.mkdir(exist_ok=True)
                parent.chmod(0o755)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(data)
                os.fchmod(file.fileno(), 0o755)
            os.replace(file.name, path)


def warm(label: str, key: object, make: Callable[[], Mapping[str, bytes]]) -> Path:
    """The folder of an entry, which is made first if there is none."""
    path = folder("warm") / f"{label}-{digest(key)}"
    if not (path / "whole").exists():
        with locked(path.name):
            if not (path / "whole").exists():
                add_files(path, {**make(), "whole": b""})
                _prune("warm", _IN_USE_S)
    with suppress(OSError):
        os.utime(path)
    return path


def seen_before(key: object) -> bool:
    """For entries that repay their making only if they are wanted again."""
    mark = folder("locks") / f"seen-{digest(key)}"
    seen = mark.exists()
    with suppress(OSError):
        mark.touch()
    return seen


def built(key: str, build: Callable[[], Any]) -> Any:
    """`build` returns plain data other than None."""
    if (found := load("builds", key)) is None:
        save("builds", key, found := build())
    return found


def load(kind: str, key: str) -> Any:
    """What `save` was given, or None."""
    path = folder(kind) / key
    with suppress(OSError, ValueError, EOFError, TypeError):
        found = marshal.loads(path.read_bytes())
        os.utime(path)
        return found
    return None


def save(kind: str, key: str, data: Any) -> None:
    """`key` is a `digest`, and `data` is plain."""
    add_files(folder(kind), {key: marshal.dumps(data)})
    if int(key, 16) % _PRUNE_ONE_IN == 0:
        _prune(kind, 0)


def _prune(kind: str, spare_s: float) -> None:
    """Remove the entries that were used longest ago, down to the folder's limit."""
    with suppress(OSError):
        entries = sorted(((path.stat().st_mtime, path) for path in folder(kind).iterdir()), reverse=True)
        held = 0
        for used_at, path in entries:
            held += sum(file.stat().st_size for file in (path, *(path.rglob("*") if path.is_dir() else ())))
            if held > _MOST_BYTES[kind] and time.time() - used_at > spare_s:
                (path / "whole" if path.is_dir() else path).unlink(missing_ok=True)
                shutil.rmtree(path, ignore_errors=True)
