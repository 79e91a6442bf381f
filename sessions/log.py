"""The session's log, where tracebacks go instead of the terminal."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

import platformdirs


def log(path: Path, text: str) -> None:
    """Append to the log. One that cannot be written must not hide the fault that is being logged."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text.rstrip()}\n")


def general_log_path() -> Path:
    """For faults of a command, which may have no session."""
    return platformdirs.user_data_path("fuzzeval") / "fuzzeval.log"
