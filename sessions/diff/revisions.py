"""Copying a project out of a git revision. Only commands that read are used, so no hook or filter runs."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.tasks.formats.modules.carried import MOST_DATA_BYTES
from fuzzeval.engine.tasks.formats.modules.entries import SUFFIXES

_LINK, _SUBMODULE = "120000", "160000"
_FILES_AT_ONCE = 200


class GitError(InputError):
    """git is missing, or refused a command. The message is a clause."""


class _Entry(NamedTuple):
    mode: str
    object: str
    size: int
    path: str


def _git(folder: Path, *words: str, given: bytes = b"") -> bytes:
    # A hook sets these for its own folder, where they may be relative.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    command = ["git", "--literal-pathspecs", "--no-optional-locks", "-C", str(folder), *words]
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=environment | {"LC_ALL": "C"})
    except OSError as error:
        raise GitError(f"git cannot be run to look for such a revision ({error.strerror}). Install git") from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: ").rstrip(".")
        if said.startswith("not a git repository"):
            raise GitError(f"{folder} is in no git repository. Name two files, or a file in a repository")
        raise GitError(f"git says: {said}")
    return done.stdout


def repository_of(folder: Path) -> Path:
    """The top of the working tree that holds the folder."""
    return Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def tree_of(repository: Path, revision: str) -> str:
    """The id of the revision's tree. Empty if there is no such revision."""
    found = os.fsencode(revision)
    for suffix in (b"", b"^{tree}"):  # Given on standard input, the text cannot pass for an option.
        answer = _git(repository, "cat-file", "--batch-check=%(objectname)", given=found + suffix + b"\n")
        if not (found := answer.strip()).isalnum():
            return ""
    return found.decode()


def copy_tree(repository: Path, tree: str, within: Path, target: Path) -> None:
    """Write the files that lie below `within`, a path from the repository's top, as they would lie below `target`."""
    entries = [entry for entry in _entries(repository, tree, within) if _may_be_needed(entry)]
    (target / ".git").mkdir(parents=True, exist_ok=True)  # It marks the top of a project.
    files = [entry for entry in entries if entry.mode not in (_LINK, _SUBMODULE)]
    for entry, data in _contents(repository, files):
        _place(target, entry.path).write_bytes(data)
    # A build writes files such as `_version.py`, which no revision has and without which a package cannot be imported.
    ignored = _git(repository, "ls-files", "-zoi", "--exclude-standard", "--directory", "--", str(within))
    for name in map(os.fsdecode, ignored.split(b"\0")):
        if name.endswith((".py", ".egg-info/")) and (target / name).parent.is_dir() and not (target / name).exists():
            (target / name).symlink_to(repository / name)
    for entry in entries:
        if entry.mode == _SUBMODULE and (repository / entry.path / ".git").exists():
            copy_tree(repository / entry.path, entry.object, Path(), target / entry.path)
    for entry, data in _contents(repository, [entry for entry in entries if entry.mode == _LINK]):
        _link(repository, target, entry.path, os.fsdecode(data))


def _entries(repository: Path, tree: str, within: Path) -> Iterator[_Entry]:
    for line in _git(repository, "ls-tree", "-rzl", tree, "--", str(within)).split(b"\0")[:-1]:
        facts, _, path = os.fsdecode(line).partition("\t")
        mode, _, name, size = facts.split()
        yield _Entry(mode, name, int(size) if size.isdecimal() else 0, path)


def _may_be_needed(entry: _Entry) -> bool:
    is_inside = {"", "..", ".git", "node_modules"}.isdisjoint(entry.path.split("/"))
    return is_inside and (entry.path.lower().endswith(SUFFIXES) or entry.size <= MOST_DATA_BYTES)


def _contents(repository: Path, entries: list[_Entry]) -> Iterator[tuple[_Entry, bytes]]:
    for start in range(0, len(entries), _FILES_AT_ONCE):
        some, end = entries[start : start + _FILES_AT_ONCE], 0
        data = _git(repository, "cat-file", "--batch", given="".join(f"{one.object}\n" for one in some).encode())
        for entry in some:
            begin = data.index(b"\n", end) + 1
            if data.endswith(b" missing\n", 0, begin):
                raise GitError(f"the repository lacks the content of {entry.path}. Fetch it")
            end = begin + entry.size + 1
            yield entry, data[begin : end - 1]


def _place(target: Path, name: str) -> Path:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    return target / name


def _link(repository: Path, target: Path, name: str, text: str) -> None:
    """A link that leaves the repository leads where it does from the working tree."""
    if (target / name).parent.resolve().is_relative_to(target.resolve()):
        place = Path(os.path.normpath((repository / name).parent / text))
        _place(target, name).symlink_to(
            target / place.relative_to(repository) if place.is_relative_to(repository) else place
        )
