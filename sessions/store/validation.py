"""Checking a session that may be someone else's for pipes, devices and links that lead out of its folder."""

from __future__ import annotations

import os
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.store import own_files

_FILES = (*own_files.KEPT, "report.html", "report.md")
_FOLDERS = ("references", "report-figures")


def refuse_special_files(folder: Path) -> None:
    """Reading a pipe or a device might never end."""
    for path in (folder / name for name in _FILES):
        special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
        if special and (path.name != "session.log" or not os.path.islink(path)):
            raise InputError(f"{path} is a pipe or a device, where a session has a plain file. Delete it.")


def link_out(folder: Path) -> Path | None:
    """A symbolic link through which writing to the session would make or change a file elsewhere."""
    paths = [folder / name for name in (*_FILES, *_FOLDERS) if name != "session.log"]  # The log follows no link.
    if os.path.isdir(figures := folder / "report-figures") and os.access(figures, os.R_OK):
        paths += figures.iterdir()
    for path in filter(os.path.islink, paths):
        target = Path(os.path.realpath(path))
        # These two may be shared. Each is checked to be what it claims before it is written.
        shared = os.path.isfile(target) and (
            (path.name == own_files.DECISIONS and target.suffix == ".toml")
            or (path.name == own_files.DATABASE[0] and target.stat().st_size > 0)
        )
        if not shared and not target.is_relative_to(os.path.realpath(folder)):
            return path
    return None


def refuse_link(link: Path) -> InputError:
    return InputError(
        f"{link} is a symbolic link that leads out of the session, so nothing is written there. "
        "Delete the link, or put a copy in its place."
    )
