"""Reading the sources that a Python program names or holds, with the shipped decisions."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks.in_memory import Rows
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.sessions.decisions import shipped
from fuzzeval.sessions.decisions.applying import merged

Source = str | os.PathLike[str] | Task | Mapping[str, Any] | Iterable[Any]


def as_sources(given: Iterable[Source]) -> list[str | Rows]:
    sources: list[str | Rows] = []
    for one in given:
        if isinstance(one, str | os.PathLike):
            sources.append(os.fspath(one))
        elif isinstance(one, list | tuple) and one and all(isinstance(item, str | os.PathLike) for item in one):
            sources += as_sources(one)
        else:
            sources.append(Rows(one))
    return sources


def several(patterns: str | Sequence[str]) -> Sequence[str]:
    return [patterns] if isinstance(patterns, str) else list(map(str, patterns))


def warn_of(problems: Sequence[str]) -> None:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)


class GivenTasks:
    """The tasks of some sources, which are kept on disk. Any thread or fork may read them."""

    def __init__(self, sources: Sequence[str | Rows], only: Sequence[str], fields: Mapping[str, str] | None) -> None:
        loaded = load_tasks(sources, patterns=only, fields=fields, on_disk=True)
        self.problems, self.faults, self.clash, self._tasks = loaded.problems, loaded.faults, loaded.clash, loaded.tasks
        self.source_names = shipped.source_names([one for one in sources if isinstance(one, str)], self._tasks)
        self._positions = {key: at for at, key in enumerate(self.source_names)}

    def __contains__(self, key: str) -> bool:
        return key in self._positions

    def as_given(self, key: str) -> Task:
        return self._tasks[self._positions[key]]

    def decided(self, task: Task) -> Task:
        return task.decided(merged([shipped.entry_for(task.key, self.source_names[task.key])]))

    def all_decided(self) -> list[Task]:
        return list(map(self.decided, self._tasks))
