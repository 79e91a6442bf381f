"""Fuzzing, as work for the coordinator: one job for each task."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from fuzzeval.engine.jail.servers import Job
from fuzzeval.engine.libraries import module_not_found
from fuzzeval.sessions.store.codec import PackedSuite
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import QueuedTask, WorkQueue
from fuzzeval.sessions.work.packing import MakeJob, PackingJob
from fuzzeval.sessions.workers.assignment import Assignment, Lost


class Fuzzing:
    """Makes the assignments that fuzz tasks, counts their executions, and holds their results until `save`."""

    def __init__(self, store: Store, make_job: MakeJob) -> None:
        self._store, self.work_queue, self.make_job = store, WorkQueue(store), make_job
        self.execs = 0
        self.abandoned: list[str] = []  # tasks that ended as `error` because their workers died
        self.started: list[QueuedTask] = []
        self.unsaved: list[tuple[QueuedTask, PackedSuite | Lost]] = []

    def assignments(self, task: QueuedTask, taken: Collection[Assignment]) -> Iterator[Assignment]:
        """`taken` holds the task's assignments that are in the pool already."""
        if not any(isinstance(other, _FuzzAssignment) and other.task == task for other in taken):
            yield _FuzzAssignment(self, task)

    def save(self) -> None:
        if not (self.started or self.unsaved):
            return
        with self._store.transaction():
            self.work_queue.mark_started(*self.started)
            for task, result in self.unsaved:
                if (position := self.work_queue.position_if_current(task)) is None:
                    continue
                if isinstance(result, Lost):
                    self.work_queue.give_up(task.task_id, result.reason)
                    self.abandoned.append(task.task_id)
                    continue
                if module_not_found(result.reason):  # The user may install it before the next run.
                    self.work_queue.retry_next_run(task.task_id)
                self._store.save_packed(task.task_id, position, result)
        self.started.clear()
        self.unsaved.clear()


class _FuzzAssignment(Assignment):
    def __init__(self, work: Fuzzing, task: QueuedTask) -> None:
        self._work, self.task, self.label = work, task, task.task_id
        self._execs = 0

    def job(self) -> Job:
        return PackingJob(self._work.make_job, *self._work.work_queue.fuzzing_basis(self.task.task_id))

    def start(self) -> None:
        self._work.started.append(self.task)

    def is_wanted(self) -> bool:
        return self._work.work_queue.position_if_current(self.task) is not None

    def record(self, event: object) -> None:
        if isinstance(event, PackedSuite):
            self._work.execs += max(0, event.execs - self._execs)
            self._execs = event.execs
        if isinstance(event, PackedSuite | Lost):
            self._work.unsaved.append((self.task, event))
