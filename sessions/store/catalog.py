"""Where sessions are kept, and which ones were used lately."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.store.database import FILE_NAME
from fuzzeval.sessions.store.session import Store

_LISTED = 30  # Each one listed is opened, and the start screen must come up at once.


@dataclass(frozen=True, slots=True)
class RecentSession:
    """A session as the start screen lists it."""

    folder: Path
    name: str
    modified: float  # seconds since the epoch
    tasks: int
    finished: int
    tests: int


def recent_sessions() -> list[RecentSession]:
    """The newest sessions that can be opened and hold a task or an example, newest first."""
    home = data_folder()
    folders = {Path(os.path.realpath(entry)) for entry in (*home.glob("sessions/*"), *home.glob("elsewhere/*"))}
    recent = []
    for modified, folder in sorted(((_modified(folder), folder) for folder in folders), reverse=True):
        with suppress(InputError, OSError), Store.open(folder) as store:
            seen = store.overview()
            if seen.tasks:
                recent.append(RecentSession(folder, seen.name, modified, seen.tasks, seen.finished, seen.tests))
            elif store.holds_examples():
                total, done = store.db.query(
                    "SELECT total, (SELECT total(examples) FROM example_groups) FROM verification"
                )[0]
                recent.append(RecentSession(folder, seen.name, modified, total, int(done), 0))
        if len(recent) == _LISTED:
            break
    return recent


def remember(folder: Path) -> None:
    """Have a session of any folder listed among the recent ones. A home that cannot be written stops no run."""
    real = folder.resolve()
    # One link per session needs no lock between commands that run at the same time.
    link = data_folder() / "elsewhere" / hashlib.sha256(os.fsencode(real)).hexdigest()[:16]
    with suppress(OSError):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(real)
        for other in link.parent.iterdir():
            if not other.exists():
                other.unlink()


def new_session_folder(sources: Sequence[str]) -> Path:
    """Make an empty folder in the user's data folder, named after the sources and the time."""
    first = data_folder() / "sessions" / f"{_label(sources)}-{time.strftime('%Y%m%d-%H%M%S')}"
    folder, numbers = first, itertools.count(2)
    try:
        first.parent.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
            folder = first.with_name(f"{first.name}-{next(numbers)}")
    except OSError as error:
        raise InputError(
            f"Cannot make a session in {first.parent}: {error.strerror}. Name another folder with --session."
        ) from error


def diff_folders(paths: Sequence[str]) -> Iterator[Path]:
    """The folders for a diff of these paths, in the order in which to try them. They are the same each time."""
    digest = hashlib.sha256(os.fsencode("\0".join(paths))).hexdigest()[:6]
    yield (first := data_folder() / "sessions" / f"diff-{_label(paths[-1:])}-{digest}")
    yield from (first.with_name(f"{first.name}-{number}") for number in itertools.count(2))


def _label(sources: Sequence[str]) -> str:
    words = "-".join(Path(source).name.partition(".")[0] for source in sources)
    return re.sub(r"[^\w+]+", "-", words)[:40].strip("-") or "session"


def data_folder() -> Path:
    return platformdirs.user_data_path("fuzzeval")


def _modified(folder: Path) -> float:
    times = [0.0]
    for name in (FILE_NAME, f"{FILE_NAME}-wal"):
        with suppress(OSError):
            status = (folder / name).stat()
            if status.st_size:  # A mere reader makes an empty log.
                times.append(status.st_mtime)
    return max(times)
