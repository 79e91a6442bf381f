"""What a session was made from, and with."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from fuzzeval import engine, sandbox, sessions
from fuzzeval.engine.files import protected
from fuzzeval.sessions.store.reader import StoreReader

SOFTWARE, SOURCE, SECOND_REFERENCE, SAMPLES = "software", "source", "second reference", "samples"
PYTHON, DIFF = "python", "diff"
FUZZED, GRADED, EVERY_TASK = "tasks fuzzed", "tasks graded", "*"  # Each name is a pattern of `--task`.
_FILE = "file"  # Unlike the other kinds, which are named as they were typed, this has an absolute path.
_MODEL = "model"  # The name is a JSON pair: the model that a file of samples stands for, and its absolute path.
_MADE_FROM = "{}, which the session was made from"


def installed_version() -> str:
    """From the name of the installer's record, since `importlib.metadata` takes long to load and to parse it."""
    records = (name for folder in sys.path for name in glob.glob("fuzzeval-*.dist-info", root_dir=folder))
    return next(records, "").removeprefix("fuzzeval-").removesuffix(".dist-info") or "(not installed as a package)"


@cache
def exact_version() -> str:
    """With a digest of the code that fuzzes and grades, since a clone's commits all have one version."""
    digest = hashlib.sha256()
    for package in (engine, sandbox, sessions):
        for path in sorted(Path(package.__file__ or "").parent.rglob("*.*")):
            if "__pycache__" not in path.parts and not path.name.startswith(".") and path.is_file():
                digest.update(path.read_bytes())
    return f"{installed_version()}+{digest.hexdigest()[:8]}"


def software() -> list[str]:
    return [f"FuzzEval {installed_version()}", f"Python {sys.version.split()[0]}"]


def record(store: StoreReader, kind: str, names: Iterable[str]) -> None:
    for name in names:
        store.db.execute("INSERT OR IGNORE INTO provenance VALUES (?, ?, ?)", kind, name, digest_of(name))


def record_patterns(store: StoreReader, kind: str, patterns: Sequence[str]) -> None:
    for pattern in patterns or [EVERY_TASK]:
        store.db.execute("INSERT OR IGNORE INTO provenance VALUES (?, ?, '')", kind, pattern)


def record_only(store: StoreReader, kind: str, name: str) -> None:
    """In the place of any other of its kind."""
    store.db.execute("DELETE FROM provenance WHERE kind = ?", kind)
    store.db.execute("INSERT INTO provenance VALUES (?, ?, '')", kind, name)


def record_model(store: StoreReader, model: str, path: Path) -> None:
    if os.path.isfile(real := os.path.realpath(path)) or os.path.isdir(real):
        row = (_MODEL, json.dumps([model, real]), digest_of(real))
        store.db.execute("INSERT OR IGNORE INTO provenance VALUES (?, ?, ?)", *row)


def named_files(store: StoreReader) -> list[tuple[str, str, str]]:
    """The model, path and digest of each file that `record_model` was given."""
    rows = store.db.query("SELECT name, digest FROM provenance WHERE kind = ?", _MODEL)
    return [(*json.loads(name), digest) for name, digest in rows]


def record_files_read(store: StoreReader) -> None:
    """Note the files that this command has read so far, so that no later command on the session replaces one."""
    with store.db.transaction():
        for path in protected.files_read():
            store.db.execute("INSERT OR IGNORE INTO provenance VALUES (?, ?, '')", _FILE, path)


def protect_inputs(store: StoreReader) -> None:
    """Protect each input at its recorded path and, in case it has moved, by its content and beside the session."""
    rows = store.db.query("SELECT kind, name, digest FROM provenance WHERE kind != ?", SOFTWARE)
    files = [name for kind, name, _ in rows if kind == _FILE and "\0" not in name]
    protected.protect_files(files, _MADE_FROM)
    has_moved = not files or not all(map(os.path.exists, files))
    for kind, name, digest in rows:
        if kind in (_FILE, _MODEL, PYTHON, DIFF, FUZZED, GRADED) or "\0" in name:
            continue
        if digest:
            protected.protect_content(name, digest, _MADE_FROM.format(name))
        if has_moved:
            _protect_beside(store.folder, name)


def _protect_beside(folder: Path, name: str) -> None:
    """A session usually lies in the folder where its commands are typed."""
    for written in (name, name.rpartition(":")[0] or name):
        path = folder.parent / os.path.expanduser(written)
        if os.path.isfile(path):
            protected.protect_files([os.path.realpath(path)], _MADE_FROM)
        elif os.path.isdir(path) and not folder.resolve().is_relative_to(path.resolve()):
            protected.protect_folder(path, _MADE_FROM.format(f"a file in {name}"))


def recorded(store: StoreReader) -> list[tuple[str, str, str]]:
    """Each kind, name and digest, in the order of arrival."""
    sql = "SELECT kind, name, digest FROM provenance WHERE kind NOT IN (?, ?) ORDER BY rowid"
    return [tuple(row) for row in store.db.query(sql, _FILE, _MODEL)]


def digest_of(name: str) -> str:
    path = os.path.expanduser(name)
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
