"""Which tasks some samples are for, and putting both into a session."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.task import Task, task_key
from fuzzeval.engine.samples.benchmarks import sources_for
from fuzzeval.engine.tasks.downloads import OnDownload
from fuzzeval.engine.tasks.sources import Loaded, load_tasks
from fuzzeval.engine.tasks.spool import Fetched
from fuzzeval.sessions.decisions.shipped import source_names
from fuzzeval.sessions.samples.intake import Intake, SampleFiles
from fuzzeval.sessions.store import provenance
from fuzzeval.sessions.store.reader import matches
from fuzzeval.sessions.store.session import Store

_IDS_NAMED = 5


@dataclass(frozen=True, slots=True)
class SampleMatch:
    """Which task each sample is for. Samples in neither `keys` nor `unknown` were left out by --task."""

    sources: Sequence[str]  # as given, or as the samples show
    keys: dict[str, str]  # by id as the samples write it
    task_ids: list[str]  # the tasks that have samples, in source order
    missing: list[str]  # the tasks that have none
    unknown: dict[str, int]  # the ids that name no task, each with its number of samples
    problems: list[str]

    def summary(self, samples: int, new: int) -> str:
        strays, tasks = sum(self.unknown.values()), len(self.task_ids)
        parts = [f"Added {new:,} sample{'' if new == 1 else 's'} for {tasks:,} task{'' if tasks == 1 else 's'}"]
        if known := samples - strays - new:
            parts.append(f"the session had {known:,} already")
        if strays:
            parts.append(f"left out {strays:,} for unknown tasks such as {next(iter(self.unknown))}")
        return "; ".join(parts) + "."


@dataclass(frozen=True, slots=True)
class AddedSamples:
    """A command's samples, and where the session keeps them."""

    files: SampleFiles
    match: SampleMatch
    sample_ids: Sequence[int]  # in input order


def match_samples(
    files: SampleFiles,
    store: Store | None,
    sources: Sequence[str] = (),
    patterns: Sequence[str] = (),
    on_download: OnDownload | None = None,
    fields: Mapping[str, str] | None = None,
) -> tuple[SampleMatch, Sequence[Task]]:
    """Also returns the sources' tasks that have samples. The ids choose a source if nothing else knows any of them."""
    stored = {task_key(task_id): task_id for task_id in store.task_ids()} if store else {}
    if not sources and not files.match(stored):
        sources = sources_for(files.counts, files.samples, on_download)
    loaded = Loaded((), (), {})
    if sources:
        loaded = load_tasks(sources, on_download=on_download, on_disk=True, fields=fields, needed=files.possible_keys())
    offered = dict(loaded.ids)
    # The sources come first, so that a bare number is not made ambiguous by the session's other tasks.
    keys = files.match(stored) | files.match(offered)
    if not keys:
        raise InputError(_nothing_matches(files, [*offered.values(), *stored.values()]))
    unknown = {task_id: count for task_id, count in files.counts.items() if task_id not in keys}
    known = offered | {key: task_id for key, task_id in stored.items() if key not in offered}
    keys = {task_id: key for task_id, key in keys.items() if matches(key, patterns)}
    needed = set(keys.values())
    problems = [
        f"--task {pattern!r} matches no task that has samples. Give an id such as {next(iter(files.counts))}."
        for pattern in patterns
        if not any(matches(key, [pattern]) for key in needed)
    ]
    if not needed:
        raise InputError("\n".join(problems))
    missing = [task_id for key, task_id in (offered or stored).items() if key not in needed and matches(key, patterns)]
    task_ids = [task_id for key, task_id in known.items() if key in needed]
    match = SampleMatch(sources, keys, task_ids, missing, unknown, [*loaded.problems, *problems])
    return match, Fetched([at for at, task in enumerate(loaded.tasks) if task.key in needed], loaded.tasks.__getitem__)


def add_samples(
    store: Store,
    files: SampleFiles,
    match: SampleMatch,
    tasks: Sequence[Task],
    *,
    settings: Mapping[str, Any] | None = None,
    fuzz: bool | None = None,
    on_chunk: Callable[[int, int], None] | None = None,
) -> Sequence[int]:
    """Store what `match_samples` returned, and return each sample's id. `fuzz` is None to leave each task as it is."""
    with store.transaction():
        fresh = {task.key for task in tasks}
        # A stored task keeps its suite unless budgets are given, whatever budgets the session has had since.
        stored = [task_id for task_id in match.task_ids if task_key(task_id) not in fresh]
        again = (store.given_task(task_id) for task_id in stored if settings or store.was_given_up(task_id))
        store.add_tasks(
            chain(tasks, again), dataclasses.replace(store.overview().settings, **settings or {}), match.problems
        )
        store.name_sources(source_names(match.sources, tasks))
        provenance.record(store, provenance.SOURCE, match.sources)
        provenance.record(store, provenance.SAMPLES, map(str, files.paths))
        for model, path in zip(files.models, files.paths, strict=True):
            provenance.record_model(store, model, path)
        provenance.record_files_read(store)
        for task_id in match.task_ids if fuzz is not None else ():
            # An imported suite is among the tests that its source brings.
            store.set_fuzzing(task_id, bool(fuzz) or store.has_imported_suite(task_id))
    intake = Intake(store)
    intake.refresh()
    return intake.add(files, match.keys, on_chunk)


def _nothing_matches(files: SampleFiles, known: Sequence[str]) -> str:
    names = ", ".join(map(str, files.paths))
    ids = ", ".join(list(files.counts)[:_IDS_NAMED]) + (", …" if len(files.counts) > _IDS_NAMED else "")
    ours = f"the tasks have ids such as {known[0]}" if known else "no benchmark that FuzzEval knows has such ids"
    return f"No sample in {names} is for a known task: they name {ids}, and {ours}. Name their source with --tasks."
