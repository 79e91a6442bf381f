"""What a session was made from, and with."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fuzzeval.sessions.store import Store

SOFTWARE, SOURCE, SECOND_REFERENCE, SAMPLES = "software", "source", "second reference", "samples"


def installed_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("fuzzeval")
    except metadata.PackageNotFoundError:
        return "(not installed as a package)"


def software() -> list[str]:
    return [f"FuzzEval {installed_version()}", f"Python {sys.version.split()[0]}"]


def record(store: Store, kind: str, names: Iterable[str]) -> None:
    for name in names:
        store.db.execute("INSERT OR IGNORE INTO provenance VALUES (?, ?, ?)", kind, name, _digest(name))


def recorded(store: Store) -> list[tuple[str, str, str]]:
    """Each kind, name and digest, in the order of arrival."""
    return [tuple(row) for row in store.db.query("SELECT kind, name, digest FROM provenance ORDER BY rowid")]


def _digest(name: str) -> str:
    path = os.path.expanduser(name)
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
