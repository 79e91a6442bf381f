"""What the file browser offers for a typed text: a folder's contents, or a module's functions."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from fuzzeval.engine.errors import InputError


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of the browser."""

    name: str
    text: str  # what would be typed to name it
    about: str = ""
    opens: bool = False  # Choosing it lists what it holds.
    is_name: bool = False  # It is a benchmark, and no path.


def split(text: str, *, functions: bool) -> tuple[str, str]:
    """The part of the text that says what to list, and the part that narrows the list."""
    module, colon, name = text.rpartition(":")
    if functions and module.endswith(".py") and os.sep not in name:
        return module + colon, name
    at = text.rfind(os.sep) + 1
    return text[:at], text[at:]


def entries_in(place: str, names: Mapping[str, str], *, functions: bool, folders: bool) -> list[Entry]:
    """`place` is as `split` gives it. With `folders` it can be chosen itself. Raises InputError if unreadable."""
    if place.endswith(":"):
        return _functions_in(place)
    folder = os.path.expanduser(place) or os.curdir
    try:
        with os.scandir(folder) as found:
            listed = [_entry(place, one, functions) for one in found]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {folder}: {getattr(error, 'strerror', error)}.") from error
    listed.sort(key=lambda entry: (not entry.name.endswith(os.sep), entry.name.casefold()))
    above = os.path.dirname(os.path.abspath(folder))
    return [
        *(Entry(name, name, about, is_name=True) for name, about in names.items() if not place),
        *([Entry("./", place or "./", "choose this folder")] if folders else []),
        Entry("../", "" if above == os.getcwd() else os.path.join(shortest(above), ""), "go up", opens=True),
        *listed,
    ]


def _entry(place: str, found: os.DirEntry[str], functions: bool) -> Entry:
    text, about = (place or ("./" if found.name.startswith("~") else "")) + found.name, ""
    with suppress(OSError):
        if found.is_dir():
            return Entry(found.name + os.sep, text + os.sep, opens=True)
        about = _size(found.stat().st_size)
    if functions and found.name.endswith(".py"):
        return Entry(found.name, f"{text}:", about, opens=True)
    return Entry(found.name, text, about)


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB" if size >= 1e3 else f"{size} bytes"


def _functions_in(place: str) -> list[Entry]:
    from fuzzeval.engine.source.python import parse
    from fuzzeval.engine.tasks.formats.modules.definitions import entry_points

    path, tree = os.path.expanduser(place[:-1]), None
    with suppress(OSError, ValueError):  # The preview says what is wrong with the file.
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                tree = parse(file.read())
    found = entry_points(tree)[0] if tree else {}
    return [
        Entry("the whole module", place[:-1], "every public function and class"),
        *(Entry(name, place + name, f"line {node.lineno}") for name, node in found.items()),
    ]


def narrowed(entries: list[Entry], typed: str) -> list[Entry]:
    """Those whose names hold the text: an equal one, then those that start with it. A dot shows hidden files."""
    if not typed:
        return [entry for entry in entries if not entry.name.startswith(".") or entry.name in ("./", "../")]
    wanted = typed.casefold()
    return sorted(
        (entry for entry in entries if wanted in entry.name.casefold()),
        key=lambda entry: (entry.name.rstrip(os.sep) != typed, not entry.name.casefold().startswith(wanted)),
    )


def shortest(path: str | os.PathLike[str]) -> str:
    """The path from the current folder if it lies below it, and else from the root."""
    whole = os.path.abspath(os.path.expanduser(path))
    with suppress(OSError):  # The current folder may have been deleted.
        if os.path.commonpath([whole, here := os.getcwd()]) == here:
            return os.path.relpath(whole)
    return whole
