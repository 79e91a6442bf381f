"""Workbenches for a session's tasks, in jails of this process's own."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from fuzzeval.engine.grade.workbench import Workbench
from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.model.suite import Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks.formats.modules.carried import files_beside
from fuzzeval.sessions.store import pythons
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.workers.isolation import choose_isolation
from fuzzeval.sessions.workers.sandbox import Sandbox


class Benches(Sandbox):
    """A Sandbox for a session's tasks. Use it from one long-lived thread, since a jail dies with its thread."""

    def __init__(self, store: Store, isolation: str | None = None) -> None:
        super().__init__(isolation)
        self._store = store

    def for_task(
        self, task_id: str, file: Path | None = None, *, for_reference: bool = False, may_hunt: bool = True
    ) -> Workbench:
        """It holds the tests that the task's samples are graded on. Ask again for each use, as those can change.

        If the program's `file` is the task's own module, programs get the files that it imports as they are now.
        Its grades include the hunt if the session's do, unless `may_hunt` is false.
        """

        def grading_basis() -> tuple[Task, Suite | None, Checks]:
            stored = self._store.grading_basis(task_id)
            return *stored.unpacked(), stored.checks

        bench = self.bench(self._store.row(task_id).id, self._store.grading_basis_version(task_id), grading_basis)
        task = bench.target.task
        edited = files_beside(file, task).files if file else ()
        bench.target.edited_files = () if for_reference else edited or task.edited_files
        checks = self._store.checks()
        bench.target.checks = replace(checks, hunt=checks.hunt and may_hunt)
        return bench

    def _choose_python(self) -> str:
        return pythons.checked(pythons.python_for(self._store))

    def _choose_isolation(self) -> str:
        return choose_isolation(self._asked, self._store.overview().isolation)
