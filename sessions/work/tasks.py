"""The work on a session's tasks. Each is fuzzed, then its programs are graded, and then disputes are looked for."""

from __future__ import annotations

import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.decisions.applying import Follower
from fuzzeval.sessions.store import broken_setup, provenance
from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.queries.disputes import due_search
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work import fuzzing, grading, packing
from fuzzeval.sessions.work.coordinator import RateMeter, Work, Workers, coordinate
from fuzzeval.sessions.work.disputes import DisputeAssignment
from fuzzeval.sessions.work.grade_job import PackedGradeJob
from fuzzeval.sessions.workers.assignment import Assignment
from fuzzeval.sessions.workers.cluster import Cluster
from fuzzeval.sessions.workers.log import log

_RATE_BEATS = 8  # Executions arrive in lumps, so their rate is taken over two seconds.


class TaskWork(Work):
    """All that `WorkQueue.begin` queued. Its process must hold the session's lock."""

    def __init__(
        self,
        store: Store,
        lock: Lock,
        *,
        jobs: int | None = None,
        make_job: packing.MakeJob = FuzzJob,
        make_grade_job: grading.MakeJob = PackedGradeJob,
        cluster: Cluster | None = None,
    ) -> None:
        self._store, self._lock = store, lock
        self._work_queue = WorkQueue(store)
        self._fuzzing, self._grading = fuzzing.Fuzzing(store, make_job), grading.Grading(store, make_grade_job)
        self._unsearched: list[str] = []
        builds = bool(cluster and store.process_task_ids())
        self._pool = Workers(store.chosen_isolation, jobs, cluster).open_pool(store, builds=builds)
        self._controls = self._work_queue.controls()
        self._decisions = Follower(store)
        self._meter = RateMeter(_RATE_BEATS)

    @property
    def abandoned(self) -> list[str]:
        """The tasks on which some work ended in an error because its workers died."""
        return list(dict.fromkeys(self._fuzzing.abandoned + self._grading.abandoned + self._unsearched))

    def run(self, on_beat: Callable[[], None] = lambda: None) -> None:
        """Return when no work is left, with the lock released. `on_beat` may raise to stop the run."""
        with recording_failure(self._store):
            provenance.record(self._store, provenance.SOFTWARE, provenance.software())
            self._decisions.look()
            coordinate(self._pool, self, on_beat)

    def assignments(self, room: int) -> list[Assignment]:
        return list(islice(self._unassigned(room), room))

    def _unassigned(self, room: int) -> Iterator[Assignment]:
        taken = defaultdict[str, list[Assignment]](list)
        for assignment in self._pool.assignments:
            taken[assignment.label].append(assignment)
        for task in self._work_queue.upcoming(room + len(taken)):
            task = self._grading.under_current_grader(task, self._pool.toolchain_version)
            if task.grade_digest:
                yield from self._grading.assignments(task, taken[task.task_id])
                is_searching = any(isinstance(other, DisputeAssignment) for other in taken[task.task_id])
                if not is_searching and (search := due_search(self._store, task.task_id)):
                    yield DisputeAssignment(self._store, task.task_id, search, self._unsearched)
            else:
                yield from self._fuzzing.assignments(task, taken[task.task_id])

    def after_events(self) -> None:
        self._fuzzing.save()
        self._grading.save()
        before, self._controls = self._controls, self._work_queue.controls()
        self._pool.set_paused(self._controls.paused)
        if self._controls.reorderings != before.reorderings:
            for assignment in self._pool.waiting:  # They are handed out again, as the queue now ranks them.
                self._pool.cancel(assignment)

    def beat(self) -> None:
        self._save_heartbeat()
        self._decisions.look()

    def finish(self) -> bool:
        # Freeing the lock inside the transaction means that work added later finds no coordinator, and starts one.
        with self._store.transaction():
            if self._work_queue.upcoming(1):
                return False
            broken_setup.withdraw_grades(self._store)
            self._save_heartbeat()
            self._work_queue.end()
            self._lock.release()
        return True

    def _save_heartbeat(self) -> None:
        if self._pool.isolation != self._store.chosen_isolation:  # A cluster's nodes each say which jail they have.
            self._work_queue.set_isolation(self._pool.isolation)
        passed_s, execs_per_s = self._meter.read(self._fuzzing.execs)
        self._work_queue.beat(0.0 if self._controls.paused else passed_s, execs_per_s, self._pool.rows())


@contextmanager
def recording_failure(store: Store) -> Iterator[None]:
    """When the block is cut short, put its tasks back in the queue, and leave the cause for the app to show."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, SandboxError | InputError):
            message = str(error)
        elif isinstance(error, Exception):
            message = f"FuzzEval failed: {type(error).__name__}: {error}. The traceback is in {store.log_path}."
        else:
            message = ""
        if message:
            log(store.log_path, "".join(traceback.format_exception(error)))
        with suppress(InputError):  # A full disk may be the very cause.
            WorkQueue(store).end(message)
        raise
