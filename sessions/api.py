"""FuzzEval for notebooks and training loops. These names are public, and no others are. See docs/reference/api.md."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence

from fuzzeval.engine.diff.model import Compared, Difference
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.grade import Failure, Grade, Verdict
from fuzzeval.engine.model.suite import Status, Suite
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.tasks import sources as reading
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.decisions import shipped
from fuzzeval.sessions.decisions.applying import merged
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.workers.sandbox import Sandbox

__all__ = [
    "Compared",
    "Difference",
    "Failure",
    "Grade",
    "InputError",
    "Sandbox",
    "SandboxError",
    "Status",
    "Suite",
    "Task",
    "Test",
    "Tier",
    "Verdict",
    "load_session",
    "load_tasks",
]


def load_tasks(
    *sources: str | os.PathLike[str], only: str | Sequence[str] = (), map: Mapping[str, str] | None = None
) -> list[Task]:
    """The tasks of any sources that the commands take, with FuzzEval's own decisions applied. No task code is run.

    `only` holds ids or globs, like --task. `map` names fields, like --map: `{"reference": "solution.code"}`.
    A row that cannot be read is left out, with a warning.
    """
    names = [os.fspath(source) for source in sources]
    loaded = reading.load_tasks(names, patterns=_several(only), fields=map)
    _warn_of(loaded.problems)
    named = shipped.source_names(names, loaded.tasks)
    return [task.decided(merged([shipped.entry_for(task.key, named[task.key])])) for task in loaded.tasks]


def load_session(
    folder: str | os.PathLike[str], *, only: str | Sequence[str] = ()
) -> Iterator[tuple[Task, Suite | None]]:
    """A session's tasks, one at a time, with its decisions applied. The suite is None where a task has no tests."""
    with Store.open(os.fspath(folder)) as store:
        task_ids, problems = store.select(_several(only))
        _warn_of(problems)
        if waiting := [task_id for task_id in task_ids if not store.row(task_id).status.finished]:
            raise InputError(f"{waiting[0]} is not fuzzed yet. Finish it: fuzzeval-tui run --session {store.folder}")
        for task_id in task_ids:
            yield store.grading_basis(task_id).unpacked()


def _several(patterns: str | Sequence[str]) -> Sequence[str]:
    return [patterns] if isinstance(patterns, str) else list(map(str, patterns))


def _warn_of(problems: Sequence[str]) -> None:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
