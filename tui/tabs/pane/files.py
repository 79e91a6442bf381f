"""The files that the sandbox pane reads and writes."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text

MOST_FILE_BYTES = 1 << 20


def read_code(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file. Name a file of code.")
        if path.stat().st_size > MOST_FILE_BYTES:
            raise InputError(f"{path} is over 1 MiB. Name a file that holds one program.")
        return read_text(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path}: {error}.") from error


def keep(folder: Path, name: str, suffix: str, text: str) -> Path:
    """Write a file in the session. One that is there may hold the user's edits, so it is never replaced."""
    stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:60]
    data = text.encode(errors="backslashreplace")
    parent = folder.absolute()
    paths = (parent / (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix) for n in itertools.count(1))
    try:
        parent.mkdir(exist_ok=True)
        path = next(path for path in paths if not path.exists() or path.read_bytes() == data)
        path.write_bytes(data)
    except OSError as error:
        raise InputError(f"Cannot write in {parent}: {error.strerror}. Make the session writable.") from error
    return path
