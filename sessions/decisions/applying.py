"""Bringing the store into line with the layers of decisions, and redoing just the tasks that a change touches."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.decisions import FILE_NAME, shipped
from fuzzeval.sessions.decisions.keys import KEYS, differences
from fuzzeval.sessions.decisions.reading import OnRead, TaskTable, parse, text_of
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.own_files import PROPOSALS
from fuzzeval.sessions.store.queries import decisions as stored
from fuzzeval.sessions.store.queries import reviews
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import DecisionNote
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.watching import stamp

_SETTLE_S = 0.08  # An editor may empty or move a file in the course of saving it, which must not pass for a change.


def read_own(store: Store, on_read: OnRead = lambda _: None) -> dict[str, TaskTable]:
    on_read(path := store.folder / FILE_NAME)
    return parse(path, text_of(path), on_read=on_read)


def read_teachers(store: Store, on_read: OnRead = lambda _: None) -> dict[str, TaskTable]:
    """What a teacher proposed, and the examples bore out."""
    on_read(path := store.folder / PROPOSALS)
    return parse(path, text_of(path), on_read=on_read)


def protect_references(store: Store) -> None:
    """Reading the files that the decisions name keeps outputs off them. A mistake is left for `apply` to report."""
    with suppress(InputError):
        read_own(store)


def apply(store: Store, *, first: bool = False, on_read: OnRead = lambda _: None) -> list[str]:
    """Returns the keys of the tasks to be redone. A mistake is recorded and raised, and changes nothing else."""
    with store.transaction():  # The file is read inside it, so that an older version never follows a newer one.
        try:
            own, proposed = read_own(store, on_read), read_teachers(store, on_read)
        except InputError as error:
            stored.set_error(store, str(error))
            mistake = error
        else:
            stored.set_error(store, "")
            redone = _follow(store, own, proposed)
            for key in redone if first else ():
                WorkQueue(store).put_first(key)
            return redone
    raise mistake


def beneath(store: Store, task_id: str) -> Decision:
    """What would be in force without the session's file."""
    return merged([_shipped(store, task_key(task_id)), read_teachers(store).get(task_key(task_id))])


def _shipped(store: Store, key: str) -> TaskTable | None:
    return shipped.entry_for(key, stored.shipped_source(store, key))


def merged(layers: Iterable[TaskTable | None]) -> Decision:
    decision = Decision(**{k: v for entry in layers if entry for k, v in entry.values.items() if k in KEYS})
    implied = "approx" if decision.tolerance else "unordered" if decision.separator else ""
    return replace(decision, oracle=decision.oracle or implied)


def _notes(layers: dict[str, TaskTable | None]) -> list[DecisionNote]:
    notes: list[DecisionNote] = []
    overridden: set[str] = set()
    for origin, entry in reversed(layers.items()):
        if entry and entry.values:
            keys = tuple(name for name in KEYS if name in entry.values and name not in overridden)
            notes.insert(0, DecisionNote(origin, keys, entry.values.get("reason", ""), entry.values.get("witness", "")))
            overridden.update(keys)
    return notes


def _follow(store: Store, own: dict[str, TaskTable], proposed: dict[str, TaskTable]) -> list[str]:
    redone = []
    for old in stored.held(store, [*own, *proposed, *(shipped.entries() if stored.any_shipped_source(store) else ())]):
        layers = {"shipped": _shipped(store, old.key), "teacher": proposed.get(old.key), "session": own.get(old.key)}
        decision = merged(layers.values())
        digest = _digest(store, old.key, decision)
        if decision != codec.load_decision(old.decision_json):
            reviews.keep_baseline(store, old.key)
        stored.update(store, old, digest, decision, _notes(layers))
        if digest != old.digest:
            store.redo(old.key)
            redone.append(old.key)
    return redone


def _digest(store: Store, key: str, decision: Decision) -> str:
    """Of the part of a decision that can change a suite or a grade. Empty if no part can."""
    effective = {name: value for name, value in differences(decision).items() if KEYS[name].redoes}
    if decision.reference and decision.reference == store.given_task(key).reference:
        del effective["reference"]  # a copy that has not been edited yet
    return codec.digest_of(json.dumps(effective)) if effective else ""


def applied(store: Store, task_ids: Iterable[str]) -> dict[str, dict[str, Any]]:
    """For exports and reports: each decided task's keys as TOML has them, and the notes on where they come from."""
    decided = stored.decided_keys(store)
    return {task_id: described(store, task_id) for task_id in task_ids if task_key(task_id) in decided}


def described(store: Store, task_id: str) -> dict[str, Any]:
    values = {name: KEYS[name].write(value) for name, value in differences(store.decision(task_id)).items()}
    return values | {"notes": [codec.fields_of(note) for note in store.decision_notes(task_id)]}


class Follower:
    """Applies each save of the session's decisions, or of a reference file that they name."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[Path, object] = {store.folder / FILE_NAME: "never"}
        self._seen, self._seen_at = self._stamps(), -math.inf

    def _stamps(self) -> dict[Path, object]:
        return {path: stamp(path) for path in self._read}

    def look(self) -> bool:
        """Call it often: it costs a `stat` for each file. True if it has queued work. A mistake is only recorded."""
        if (stamps := self._stamps()) != self._seen:
            self._seen, self._seen_at = stamps, time.monotonic()
        if stamps == self._read or time.monotonic() - self._seen_at < _SETTLE_S:
            return False
        read: dict[Path, object] = {}
        try:
            return bool(apply(self._store, first=True, on_read=lambda path: read.update({path: stamp(path)})))
        except InputError:
            return False
        finally:
            self._read = read or self._read
