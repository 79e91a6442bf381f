"""Noticing that a file has been saved."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from fuzzeval.engine.errors import InputError

_STEP_MS = 20  # A save is over when the folder has been quiet for this long.
_LONGEST_SAVE_MS = 50  # A folder that is never quiet, such as a session's, must not hold a save back.
_LOOK_MS = 200


def changes(path: Path, stop: threading.Event, imported: Callable[[], Iterable[Path]] = tuple) -> Iterator[None]:
    """Yield after each save made since this call, until `stop` is set. Nothing is yielded while the file is missing.

    `imported` gives further files whose saves count, and is asked again after each save.
    """
    path = Path(path).absolute()

    def stamps() -> dict[Path, tuple[int, ...] | None]:
        return {file: stamp(file) for file in (path, *imported())}

    def saves(seen: dict[Path, tuple[int, ...] | None]) -> Iterator[None]:
        for _ in possible_changes(path, stop):
            if stamp(path) and any(stamp(file) not in (before, None) for file, before in seen.items()):
                seen = stamps()
                yield

    return saves(stamps())


def possible_changes(path: Path, stop: threading.Event) -> Iterator[object]:
    """Yield whenever the file may have changed, and at least a few times a second."""
    import watchfiles

    # Many editors save by renaming a new file over the old one, which a watch on the file itself would not outlive.
    folders = {path.parent.resolve(), path.resolve().parent}
    try:
        # Timeouts yield too, for a save made before the watch was set, and for file systems that send no events.
        yield from watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=_LONGEST_SAVE_MS,
            step=_STEP_MS,
            stop_event=stop,
            rust_timeout=_LOOK_MS,
            yield_on_timeout=True,
            recursive=False,
        )
    except OSError as error:
        raise InputError(f"Cannot watch {path}: {error}. Check that its folder exists and can be read.") from error


def stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
