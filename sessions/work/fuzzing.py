"""Fuzzing, as work for the coordinator: one job for each task."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

from fuzzeval.engine.jail.servers import Job
from fuzzeval.engine.libraries import module_not_found
from fuzzeval.engine.model.suite import Progress, Settings
from fuzzeval.engine.model.task import Task
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import QueuedTask, WorkQueue
from fuzzeval.sessions.work.packing import PackedSuite, PackingJob
from fuzzeval.sessions.workers.assignment import Assignment, Lost

MakeJob = Callable[[Task, Settings], Job]


class Fuzzing:
    """Makes the assignments that fuzz tasks, and counts their executions."""

    def __init__(self, store: Store, make_job: MakeJob) -> None:
        self.store, self.work_queue, self.make_job = store, WorkQueue(store), make_job
        self.execs = 0
        self.abandoned: list[str] = []  # tasks that ended as `error` because their workers died

    def assignments(self, task: QueuedTask, taken: Collection[Assignment]) -> Iterator[Assignment]:
        """`taken` holds the task's assignments that are in the pool already."""
        if not any(isinstance(other, _FuzzAssignment) and other.task == task for other in taken):
            yield _FuzzAssignment(self, task)


class _FuzzAssignment(Assignment):
    def __init__(self, work: Fuzzing, task: QueuedTask) -> None:
        self._work, self._store, self.task, self.label = work, work.store, task, task.task_id
        self._execs = 0

    def job(self) -> Job:
        store, task_id = self._store, self.task.task_id
        return PackingJob(self._work.make_job(store.task(task_id), store.row(task_id).settings))

    def start(self) -> None:
        self._work.work_queue.mark_started(self.task)

    def is_wanted(self) -> bool:
        return self._work.work_queue.is_current(self.task)

    def record(self, event: object) -> None:
        work, task_id = self._work, self.task.task_id
        with self._store.transaction():
            if not self.is_wanted():
                return
            if isinstance(event, Progress):
                self._count(event.tally.execs)
                self._store.save_progress(task_id, event)
            elif isinstance(event, PackedSuite):
                self._count(event.suite.tally.execs)
                if module_not_found(event.suite.reason):  # The user may install it before the next run.
                    work.work_queue.retry_next_run(task_id)
                self._store.save_suite(task_id, event.suite, event.tests_json)
            elif isinstance(event, Lost):
                work.work_queue.give_up(task_id, event.reason)
                work.abandoned.append(task_id)

    def _count(self, execs: int) -> None:
        self._work.execs += max(0, execs - self._execs)
        self._execs = execs
