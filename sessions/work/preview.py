"""What `launch` or `launch_grading` would load, found without making or changing a session."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fuzzeval.engine.model.task import Style, Task, task_key
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.tasks.downloads import OnDownload
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.sessions.samples.intake import SampleFiles
from fuzzeval.sessions.samples.matching import match_samples
from fuzzeval.sessions.work.launch import Request, existing_session, load_sources, samples_brought
from fuzzeval.sessions.work.previewed import Preview

_IDS_NAMED, _PROBLEMS_NAMED = 3, 20
_STYLES = {
    Style.FUNCTION: "called directly",
    Style.CALLS: "called directly",
    Style.MAIN: "tested by a main function",
    Style.UNIT: "with unit tests",
    Style.STDIN: "reading standard input",
}


def preview(request: Request, paths: Sequence[Path], on_download: OnDownload | None = None) -> Preview:
    """Raises the InputError that launching would raise on reading."""
    seen = Preview(sources=list(request.sources))
    with existing_session(request) as store:
        if paths:
            with SampleFiles(paths, request.field, store) as files:
                match, tasks = match_samples(
                    files, store, request.sources, request.patterns, on_download, request.field_map
                )
                _count_samples(seen, files, set(match.keys))
            task_ids, problems = match.task_ids, match.problems
            seen.sources, seen.without_samples = list(match.sources), len(match.missing)
            seen.unknown_id = next(iter(match.unknown), "")
        elif store and not request.sources:
            tasks, (task_ids, problems) = (), store.select(request.patterns)
        else:
            loaded = load_sources(request, on_download)
            tasks, task_ids, problems = loaded.tasks, list(loaded.ids.values()), list(loaded.problems)
            if not store and (brought := samples_brought(request)):
                with SampleFiles(brought) as files:
                    _count_samples(seen, files, set(files.match(set(map(task_key, task_ids)))))
        if store:
            seen.session_tasks = store.overview().tasks
            seen.unfuzzed = not tasks and len(store.unfuzzed(task_ids)) == len(task_ids)
    if request.second_references:
        others = load_tasks(request.second_references, on_download=on_download, on_disk=True)
        seen.second_references = len({task.key for task in others.tasks} & set(map(task_key, task_ids)))
        problems = [*problems, *others.problems]
    kinds = Counter[str]()
    for task in tasks:
        kinds[_kind(task)] += 1
        seen.without_reference += not task.reference
    seen.tasks, seen.ids, seen.kinds = len(task_ids), task_ids[:_IDS_NAMED], dict(kinds.most_common())
    seen.problems, seen.problem_count = problems[:_PROBLEMS_NAMED], len(problems)
    return seen


def _kind(task: Task) -> str:
    return f"in {TITLES.get(task.language, task.language or 'any language')}, {_STYLES[task.style]}"


def _count_samples(seen: Preview, files: SampleFiles, matching: set[str]) -> None:
    for sample in files.samples():
        counts = seen.models.setdefault(sample.model, [0, 0])
        counts[0] += sample.task_id in matching
        counts[1] += 1
