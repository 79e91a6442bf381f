"""From the two arguments of `diff` to the pairs of functions and classes that they name."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from fuzzeval.engine.diff.model import Pair, Side
from fuzzeval.engine.diff.pairing import pairs
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text
from fuzzeval.engine.tasks.folders import modules_in
from fuzzeval.engine.tasks.formats.modules.entries import SUFFIXES, label_of, read_entries
from fuzzeval.engine.tasks.formats.modules.project import Project, located
from fuzzeval.sessions.diff.revisions import GitError, copy_tree, repository_of, tree_of

_OnModule = Callable[[int, int], None]
_with_name = re.compile(r"(?is)(.*\.(?:py|ipynb)):([^:/]*)").fullmatch


@dataclass(frozen=True, slots=True)
class Version:
    """A module or a folder, as it is now or as it was in a git revision."""

    path: str  # in the working tree
    name: str = ""  # the one function or class that is wanted
    revision: str = ""

    def __str__(self) -> str:
        return f"{self.revision}:{self.path}" if self.revision else self.path

    def below(self, module: str) -> Version:
        return replace(self, path=os.path.normpath(os.path.join(self.path, module)))


@dataclass(frozen=True, slots=True)
class Paired:
    """A pair, with the files that its sides are in."""

    pair: Pair
    old: Version
    new: Version
    label: str  # its name, after that of its module if there are several


@dataclass(frozen=True, slots=True)
class Versions:
    """All that two versions hold. It needs nothing more from the disk."""

    old: Version
    new: Version
    pairs: tuple[Paired, ...]
    problems: tuple[str, ...] = ()  # about the modules of a folder that could not be read


def versions_named(old: str, new: str | None) -> tuple[Version, Version]:
    """Each is a path, `file.py:name` or `REVISION:path`. If `old` is only a revision, `new` may be left out."""
    if "" in (old, new):
        raise InputError("An argument is empty. Name two files, or a git revision and a file.")
    after = _version(new or ".")
    before = _version(old, after)
    if new is None and not before.revision:
        raise InputError(f"Name the new version too, as in `diff {old} new.py`.")
    if before.revision and new is None:
        return before, replace(before, revision="")
    return before, after


def _version(text: str, other: Version | None = None) -> Version:
    """A text that is only a revision stands for the path of `other` in it."""
    whole = os.path.expanduser(text)
    named = None if os.path.exists(whole) else _with_name(whole)
    path, name = (named[1], named[2].strip()) if named else (whole, "")
    may_be_revision = other is not None and not named
    if other and os.path.isdir(path) and os.path.isfile(other.path):  # A branch often has the name of a folder.
        try:
            return _in_revision(text, replace(other, revision=text))
        except InputError:
            return Version(path)
    if os.path.exists(path):
        return Version(path, name)
    revision, _, inner = path.rpartition(":")
    if revision and not inner.startswith("//"):
        # As for git, the path is from the repository's top unless it starts with a dot and a slash.
        top = "." if inner.partition("/")[0] in (".", "..") else _repository(text, ".")
        return _in_revision(text, Version(os.path.relpath(os.path.join(top, inner)), name, revision))
    if other and may_be_revision and not path.lower().endswith(SUFFIXES):
        return _in_revision(text, replace(other, revision=text))
    raise InputError(f"{path} does not exist. Check the path.")


def _repository(text: str, path: str) -> Path:
    real = Path(os.path.realpath(path))
    try:
        return repository_of(next(folder for folder in (real, *real.parents) if os.path.isdir(folder)))
    except GitError as error:
        raise InputError(f"{text!r} is not a file or a folder, and {error}.") from error


def _in_revision(text: str, version: Version) -> Version:
    try:
        tree = tree_of(repository := _repository(text, version.path), version.revision)
    except GitError as error:
        raise InputError(f"{version.revision!r} is not a file, a folder or a revision: {error}.") from error
    if not tree:
        fix = "`git log --oneline` lists its commits."
        if ends := re.fullmatch(r"(.+?)\.\.\.?(.+)", version.revision):
            fix = f"To compare two revisions, give {ends[1]}:./{version.path} {ends[2]}:./{version.path}"
        raise InputError(f"{version.revision!r} is not a file, a folder or a revision of {repository}. {fix}")
    return version


def read_versions(old: Version, new: Version, on_module: _OnModule = lambda done, total: None) -> Versions:
    """No code is run. `on_module` is told how many of a folder's have been read. Raises InputError."""
    with tempfile.TemporaryDirectory(prefix="fuzzeval-diff-") as folder:
        places = _on_disk(old, Path(folder, "old")), _on_disk(new, Path(folder, "new"))
        if os.path.isdir(places[0]) != os.path.isdir(places[1]):
            raise InputError(f"Only one of {old} and {new} is a folder. Name two files or two folders.")
        if os.path.isdir(places[0]):
            return _read_folders(old, new, *places, on_module)
        found = pairs(Side(places[0], old.name, str(old)), Side(places[1], new.name, str(new)))
        if not found:
            raise InputError(
                f"Neither {old} nor {new} has a public function or class. Name a private one as {new}:_name."
            )
        label = label_of(new.path, os.path.dirname(new.path))
        return Versions(old, new, tuple(Paired(_under(label, pair), old, new, pair.name) for pair in found))


def _on_disk(version: Version, spare_folder: Path) -> str:
    if not version.revision:
        return version.path
    repository, real = _repository(version.revision, version.path), Path(os.path.realpath(version.path))
    target = spare_folder / repository.name  # The top folder may itself be a package.
    try:
        copy_tree(repository, tree_of(repository, version.revision), _part_with(real, repository), target)
    except GitError as error:
        raise InputError(f"{version.revision} cannot be read: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot copy {version.revision} to {target}: {error.strerror}. Set TMPDIR.") from error
    if not os.path.exists(place := target / real.relative_to(repository)):
        raise InputError(
            f"{version.path} is not in {version.revision}. "
            f"If it had another name there, give that as {version.revision}:./old_name.py"
        )
    return str(place)


def project_at(path: Path) -> Project:
    """That of a module or a folder in the working tree, which may no longer exist."""
    source = read_text(path) if os.path.isfile(path) else ""
    return Project(located(path / "__init__.py" if os.path.isdir(path) else path, source))


def _part_with(path: Path, repository: Path) -> Path:
    """The part of the repository in which a module's imports and tests are looked for."""
    top = project_at(path).top
    return top.relative_to(repository) if top.is_relative_to(repository) else Path()


def _read_folders(old: Version, new: Version, old_folder: str, new_folder: str, on_module: _OnModule) -> Versions:
    found, problems = list[Paired](), list[str]()
    in_old, in_new = set(modules_in(old_folder)), set(modules_in(new_folder))
    for done, module in enumerate(modules := sorted(in_old | in_new)):
        on_module(done, len(modules))
        before, after = old.below(module), new.below(module)
        paths, label = (
            (os.path.join(old_folder, module), os.path.join(new_folder, module)),
            label_of(after.path, new.path),
        )
        try:
            if module in in_old and module in in_new:
                some = pairs(Side(paths[0], shown=str(before)), Side(paths[1], shown=str(after)))
            else:
                tasks = [entry.build([]) for entry in read_entries(paths[module in in_new], label)]
                some = [Pair(task.entry_point, *((None, task) if module in in_new else (task, None))) for task in tasks]
        except InputError as error:
            problems.append(str(error).replace(paths[0], str(before)))
        else:
            found += [Paired(_under(label, pair), before, after, f"{module}:{pair.name}") for pair in some]
    if not found and not problems:
        raise InputError(f"Neither {old} nor {new} holds a module with a public function or class. Check the paths.")
    return Versions(old, new, tuple(found), tuple(problems))


def _under(label: str, pair: Pair) -> Pair:
    """With the id that the new module's task would have, so that those of several modules differ."""
    if not pair.old:
        return pair
    return replace(pair, old=replace(pair.old, id=f"{label}/{pair.old.id.rpartition('/')[2]}"))
