"""From a command's arguments to a locked session whose work is queued and whose jail is tested."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import protected, read_text
from fuzzeval.engine.model.task import task_key
from fuzzeval.engine.tasks.demo import demo_samples
from fuzzeval.engine.tasks.downloads import OnDownload
from fuzzeval.engine.tasks.sources import Loaded, load_tasks
from fuzzeval.engine.tasks.spool import Fetched
from fuzzeval.sessions.decisions.applying import apply, read_own
from fuzzeval.sessions.decisions.shipped import source_names
from fuzzeval.sessions.findings.disputes import add_second_references
from fuzzeval.sessions.store import catalog, graders, provenance, pythons
from fuzzeval.sessions.store.database import FILE_NAME, EmptySession
from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.workers.cluster import Cluster
from fuzzeval.sessions.workers.isolation import choose_isolation

if TYPE_CHECKING:
    from fuzzeval.sessions.samples.matching import AddedSamples

_Queue = Callable[[Sequence[str]], Sequence[str]]  # from task ids to the problems in the second references


@dataclass(frozen=True, slots=True)
class Request:
    """What a `run` or `grade` command asks for."""

    sources: Sequence[str]  # none, to take the tasks of `session`
    session: Path | None
    patterns: Sequence[str]
    settings: Mapping[str, Any]  # the fields of Settings that were given; the rest keep the session's values
    isolation: str | None
    fuzz: bool | None = True  # whether samples are held to a suite; None leaves each task as it was
    decisions: Path | None = None  # a file to merge into the session's
    shipped: bool | None = None  # whether the shipped decisions apply; None keeps the session's choice
    second_references: Sequence[str] = ()  # sources whose solutions may dispute tests
    checks: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # likewise the fields of Checks
    field: str = ""  # the one that holds each sample's program, where the usual names do not
    cluster: Cluster | None = None
    field_map: Mapping[str, str] | None = None  # where the sources' rows keep what a task needs
    checkers: Mapping[str, Path] = dataclasses.field(default_factory=dict)  # files to decide on, by task id


@dataclass(frozen=True, slots=True)
class Launched:
    """A locked session with a command's work queued."""

    store: Store
    lock: Lock
    task_ids: Sequence[str]  # this command's tasks, in source order
    problems: Sequence[str]


@contextmanager
def launch(request: Request, on_download: OnDownload | None = None, *, in_app: bool = False) -> Iterator[Launched]:
    """Sources are read before anything is made, so that a mistyped name leaves no folder behind."""
    loaded = tested = None
    if request.sources:
        with ThreadPoolExecutor(1) as aside:  # The self-test mostly waits for its jail.
            tested = aside.submit(_isolation_if_new, request)
            loaded = load_sources(request, on_download)
    elif request.session is None:
        raise InputError("Name a source, such as `demo` or `humaneval`, or a session to resume with --session.")
    with _locked(request, request.sources, tested.result() if tested else None, on_download) as (store, lock, queue):
        loaded = loaded or _stored_tasks(store, request.patterns)
        task_ids = list(loaded.ids.values())
        brought = samples_brought(request) if in_app and not store.overview().tasks else []
        with store.transaction():
            settings = dataclasses.replace(store.overview().settings, **request.settings)
            store.add_tasks(loaded.tasks, settings, loaded.problems)
            if request.sources:
                store.name_sources(source_names(request.sources, loaded.tasks))
                provenance.record_patterns(store, provenance.FUZZED, request.patterns)
            if request.fuzz:
                store.resume_fuzzing(task_ids)
        if store.has_outdated_programs():
            from fuzzeval.sessions.samples.intake import Intake  # Most runs start without the readers of samples.

            Intake(store).refresh()
        if brought:
            _add_brought(store, brought)
        problems = (*loaded.problems, *queue(task_ids))
        loaded = None  # The store has the tasks, and a run need not hold them too.
        yield Launched(store, lock, task_ids, problems)


@contextmanager
def launch_grading(
    request: Request,
    paths: Sequence[Path],
    on_download: OnDownload | None = None,
    on_chunk: Callable[[int, int], None] | None = None,
) -> Iterator[tuple[Launched, AddedSamples]]:
    """Like `launch`, for the tasks that some files' samples need. The files are read whole before anything is made."""
    from fuzzeval.sessions.samples.intake import SampleFiles
    from fuzzeval.sessions.samples.matching import AddedSamples, add_samples, match_samples

    with ExitStack() as stack:
        with existing_session(request) as before:
            files = stack.enter_context(SampleFiles(paths, request.field, before))
            match, tasks = match_samples(
                files, before, request.sources, request.patterns, on_download, request.field_map
            )
        new_for = [] if before else list(map(str, paths))
        tested = _isolation_if_new(request)
        with _locked(request, new_for, tested, on_download) as (store, lock, queue):
            ids = add_samples(
                store, files, match, tasks, settings=request.settings, fuzz=request.fuzz, on_chunk=on_chunk
            )
            del tasks
            provenance.record_patterns(store, provenance.GRADED, request.patterns)
            # A cluster's compilers are not known until a worker greets, which restores the grades that they gave.
            graders.use_current(
                store, match.task_ids, (lambda _: None) if request.cluster else None, tested or request.isolation
            )
            match = dataclasses.replace(match, problems=[*match.problems, *queue(match.task_ids)])
            yield Launched(store, lock, match.task_ids, match.problems), AddedSamples(files, match, ids)


def load_sources(request: Request, on_download: OnDownload | None) -> Loaded:
    return load_tasks(
        request.sources, patterns=request.patterns, on_download=on_download, on_disk=True, fields=request.field_map
    )


@contextmanager
def existing_session(request: Request) -> Iterator[Store | None]:
    with ExitStack() as stack:
        store, folder = None, request.session
        if folder and any(map(os.path.isfile, (folder, folder / FILE_NAME))):
            with suppress(EmptySession):
                store = stack.enter_context(Store.open(folder))
        yield store


def samples_brought(request: Request) -> list[Path]:
    """In the app, a new session of the demo alone has samples too, so that every tab has something to show."""
    return [demo_samples()] if [source.strip().lower() for source in request.sources] == ["demo"] else []


def _add_brought(store: Store, paths: Sequence[Path]) -> None:
    from fuzzeval.sessions.samples.intake import SampleFiles
    from fuzzeval.sessions.samples.matching import add_samples, match_samples

    with SampleFiles(paths) as files:
        if files.match(set(map(task_key, store.task_ids()))):  # --task may leave none that has a sample.
            match, tasks = match_samples(files, store)
            add_samples(store, files, match, tasks)
            graders.use_current(store, match.task_ids)


def _isolation_if_new(request: Request) -> str | None:
    """No session is made without a jail to run it in."""
    is_new = not (request.session and os.path.exists(request.session))
    return choose_isolation(request.isolation, on_cluster=bool(request.cluster)) if is_new else None


@contextmanager
def _locked(
    request: Request, new_for: Sequence[str], isolation: str | None, on_download: OnDownload | None
) -> Iterator[tuple[Store, Lock, _Queue]]:
    """The session, and a function that queues some of its tasks. It is made only if `new_for` names its input."""
    team_file = None
    if request.decisions:
        from fuzzeval.sessions.decisions.editor import TeamFile  # Most runs start without tomlkit.

        team_file = TeamFile(request.decisions)
    checkers = {task_id: read_text(path) for task_id, path in request.checkers.items()}
    others = request.second_references
    references = load_tasks(others, on_download=on_download, on_disk=True) if others else None
    protected.check_planned()
    folder = request.session or catalog.new_session_folder(new_for)
    with Store.create(folder) if new_for else Store.open(folder) as store:
        store.require_writable()
        if store.holds_examples():
            raise InputError(f"The session {store.folder} is one of `verify`. Name another folder with --session.")
        work_queue = WorkQueue(store)

        def queue(task_ids: Sequence[str]) -> Sequence[str]:
            nonlocal references
            problems = references.problems if references else ()
            if references:
                add_second_references(store, references.tasks)
                references = None  # The store has them, and a run need not hold them too.
            provenance.record(store, provenance.SOURCE, request.sources)
            provenance.record(store, provenance.SECOND_REFERENCE, request.second_references)
            provenance.record_files_read(store)
            if request.shipped is not None:
                store.use_shipped_decisions(request.shipped)
            store.use_checks(request.checks)
            _decide_on_checkers(store, checkers)
            apply(store)
            work_queue.begin(task_ids)
            if work_queue.upcoming(1):  # Otherwise the record stays with the jail that did the work.
                work_queue.set_isolation(
                    isolation
                    or choose_isolation(request.isolation, store.overview().isolation, on_cluster=bool(request.cluster))
                )
            catalog.remember(store.folder)
            return problems

        with Lock.acquire(store.folder) as lock:
            protected.check_planned()
            if team_file:
                team_file.merge_into(store)
            read_own(store)  # A mistake must stop the command before it has changed anything.
            protected.check_planned()  # The decisions may name further files.
            pythons.remember(store)
            yield store, lock, queue


def _decide_on_checkers(store: Store, checkers: Mapping[str, str]) -> None:
    for task_id, source in checkers.items():
        from fuzzeval.sessions.decisions.editor import DecisionEditor  # Most runs start without tomlkit.

        if not source.strip():
            raise InputError(f"--checker {task_id}: its file is empty. Write the checker there.")
        DecisionEditor(store).use_checker(task_id, source)


def _stored_tasks(store: Store, patterns: Sequence[str]) -> Loaded:
    task_ids, problems = store.select(patterns)
    return Loaded(Fetched(task_ids, store.given_task), tuple(problems), {task_key(one): one for one in task_ids})
