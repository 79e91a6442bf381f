"""From a command's arguments to a locked session whose tasks are registered and whose jail is tested."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.tasks.downloads import OnDownload
from fuzzeval.engine.tasks.sources import Loaded, load_tasks
from fuzzeval.sessions import catalog
from fuzzeval.sessions.agenda import Agenda
from fuzzeval.sessions.isolation import choose_isolation
from fuzzeval.sessions.lock import Lock
from fuzzeval.sessions.store import Store


@dataclass(frozen=True, slots=True)
class Request:
    sources: Sequence[str]  # none, to resume `session`
    session: Path | None
    patterns: Sequence[str]
    settings: Mapping[str, Any]  # the fields of Settings that were given; the rest keep the session's values
    isolation: str | None


@dataclass(frozen=True, slots=True)
class Launched:
    store: Store
    lock: Lock
    task_ids: Sequence[str]  # this command's tasks, in source order
    problems: Sequence[str]


@contextmanager
def launch(request: Request, on_download: OnDownload | None = None) -> Iterator[Launched]:
    """Sources are read before anything is made, so that a mistyped name leaves no folder behind."""
    loaded, isolation = None, None
    if request.sources:
        loaded = load_tasks(request.sources, patterns=request.patterns, on_download=on_download)
    elif request.session is None:
        raise InputError("Name a source, such as `demo` or `humaneval`, or a session to resume with --session.")
    if request.session is None or not os.path.exists(request.session):
        isolation = choose_isolation(request.isolation)
    folder = request.session or catalog.new_session_folder(request.sources)
    with Store.create(folder) if loaded else Store.open(folder) as store:
        store.db.require_writable()
        with Lock.acquire(store.folder) as lock:
            loaded = loaded or _stored_tasks(store, request.patterns)
            before, agenda = store.overview(), Agenda(store)
            store.add_tasks(loaded.tasks, dataclasses.replace(before.settings, **request.settings), loaded.problems)
            task_ids = [task.id for task in loaded.tasks]
            agenda.begin(task_ids)
            if agenda.upcoming(1):  # Otherwise the record stays with the jail that did the work.
                agenda.set_isolation(isolation or choose_isolation(request.isolation, before.isolation))
            catalog.remember(store.folder)
            problems, loaded = loaded.problems, None  # The store has the tasks, and a run need not hold them too.
            yield Launched(store, lock, task_ids, problems)


def _stored_tasks(store: Store, patterns: Sequence[str]) -> Loaded:
    task_ids, problems = store.select(patterns)
    return Loaded(tuple(map(store.task, task_ids)), tuple(problems))
