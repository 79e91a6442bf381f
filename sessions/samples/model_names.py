"""The model's name for samples whose rows give none: their file's name, made distinct where files share it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from fuzzeval.engine.samples.reader import default_model
from fuzzeval.sessions.store import provenance
from fuzzeval.sessions.store.reader import StoreReader


def model_names(paths: Sequence[Path], store: StoreReader | None) -> list[str]:
    """`a/samples.jsonl` and `b/samples.jsonl` give `a/samples` and `b/samples`.

    A file that the session knows keeps its name, even if it has grown or has moved.
    """
    known = provenance.named_files(store) if store else []
    names = {path: _known_name(path, known) for path in paths}
    taken = {name for name, _, _ in known}
    for path in paths:
        if names[path]:
            continue
        others = [other for other in paths if os.path.realpath(other) != os.path.realpath(path)]
        shared = taken.union(*map(_candidates, others))
        names[path] = next((name for name in _candidates(path) if name not in shared), _candidates(path)[-1])
    return [names[path] for path in paths]


def _known_name(path: Path, known: Sequence[tuple[str, str, str]]) -> str:
    real, own = os.path.realpath(path), default_model(path)
    if name := next((name for name, place, _ in known if place == real), ""):
        return name
    alike = {digest: name for name, _, digest in known if digest and name.rpartition("/")[2] == own}
    return alike.get(provenance.digest_of(real), "") if alike else ""


def _candidates(path: Path) -> list[str]:
    """Shortest first. A pipe has no place of its own to be told apart by."""
    name = default_model(path)
    if not (path.is_file() or path.is_dir()):
        return [name]
    folders = (path.resolve() if path.is_dir() else Path(os.path.abspath(path))).parent.parts[1:]
    longer = ("/".join([*folders[-count:], name]) for count in range(1, len(folders) + 1))
    return [name, *longer, os.path.abspath(path)]
