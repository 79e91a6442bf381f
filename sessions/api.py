"""FuzzEval for notebooks and training loops. These names are public, and no others are. See docs/reference/api.md."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from fuzzeval.engine.diff.model import Compared, Difference
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.grade import Failure, Grade, Verdict
from fuzzeval.engine.model.suite import Status, Suite
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.rewards.given import GivenTasks, Source, as_sources, several, warn_of
from fuzzeval.sessions.rewards.reward import Reward
from fuzzeval.sessions.rewards.scores import close_scores, compute_score, compute_score_batch
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.workers.sandbox import Sandbox

__all__ = [
    "Compared",
    "Difference",
    "Failure",
    "Grade",
    "InputError",
    "Reward",
    "Sandbox",
    "SandboxError",
    "Status",
    "Suite",
    "Task",
    "Test",
    "Tier",
    "Verdict",
    "close_scores",
    "compute_score",
    "compute_score_batch",
    "load_session",
    "load_tasks",
]


def load_tasks(*sources: Source, only: str | Sequence[str] = (), map: Mapping[str, str] | None = None) -> list[Task]:
    """The tasks of any sources that the commands take, with FuzzEval's own decisions applied. No task code is run.

    A source may also be rows in memory: dicts, a Hugging Face dataset or a data frame.
    `only` holds ids or globs, like --task. `map` names fields, like --map: `{"reference": "solution.code"}`.
    A row that cannot be read is left out, with a warning.
    """
    tasks = GivenTasks(as_sources(sources), several(only), map)
    warn_of(tasks.problems)
    return tasks.all_decided()


def load_session(
    folder: str | os.PathLike[str], *, only: str | Sequence[str] = ()
) -> Iterator[tuple[Task, Suite | None]]:
    """A session's tasks, one at a time, with its decisions applied. The suite is None where a task has no tests."""
    with Store.open(os.fspath(folder)) as store:
        task_ids, problems = store.select(several(only))
        warn_of(problems)
        if waiting := [task_id for task_id in task_ids if not store.row(task_id).status.finished]:
            raise InputError(f"{waiting[0]} is not fuzzed yet. Finish it: fuzzeval-tui run --session {store.folder}")
        for task_id in task_ids:
            yield store.grading_basis(task_id).unpacked()
