"""Grading, as work for the coordinator: a task's programs go out together, and their grades are saved in batches."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator

from fuzzeval.engine.jail.servers import Job
from fuzzeval.engine.model.grade import Graded, TaskNote
from fuzzeval.engine.model.suite import Phase
from fuzzeval.sessions.store import graders
from fuzzeval.sessions.store.grade_digests import GradingBasis
from fuzzeval.sessions.store.queries import programs
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import QueuedTask, WorkQueue
from fuzzeval.sessions.workers.assignment import Assignment, Lost

MakeJob = Callable[[GradingBasis, tuple[tuple[str, str], ...]], Job]

_PROGRAMS_PER_JOB = 2000  # Several seconds of grading, beside which preparing the task is small. It bounds memory too.
_SHARE_AFTER_S = 0.25  # Whoever takes a share prepares the task again, which a short job does not repay.
_LOST_IN_A_ROW = 3  # With no grade between them, the task is at fault and not each of its programs in turn.


class Grading:
    """Makes the assignments that grade programs, and holds their grades until `save`."""

    def __init__(self, store: Store, make_job: MakeJob) -> None:
        self.store, self.make_job = store, make_job
        self.unsaved: list[tuple[QueuedTask, Graded | TaskNote]] = []
        self.lost_in_a_row: Counter[QueuedTask] = Counter()
        self.abandoned: list[str] = []  # tasks with a program that has no grade because its workers died
        self._checked: set[QueuedTask] = set()  # those whose grade digest names the grader that is running

    def under_current_grader(self, task: QueuedTask, version_of: graders.VersionOf) -> QueuedTask:
        """If the task has programs to grade, make those due that other software graded, and return it as it then is."""
        if not task.grade_digest or task in self._checked or not programs.count_due(self.store, task.task_id):
            return task
        with self.store.transaction():
            graders.use_current(self.store, [task.task_id], version_of)
            task = WorkQueue(self.store).find(task.task_id)
        self._checked.add(task)
        return task

    def assignments(self, task: QueuedTask, taken: Collection[Assignment]) -> Iterator[Assignment]:
        """For the programs that `taken` lacks. Call `save` first, or those that were just graded go out again."""
        out = {
            one for other in taken if isinstance(other, _GradeAssignment) and other.task == task for one in other.left
        }
        while len(out) < programs.count_due(self.store, task.task_id):
            due = programs.due(self.store, task.task_id, len(out) + _PROGRAMS_PER_JOB)
            if not (free := [program for program in due if program not in out]):
                return
            out.update(free)
            yield _GradeAssignment(self, task, free)

    def save(self) -> None:
        if self.unsaved:
            programs.save_grades(self.store, self.unsaved)
            self.unsaved.clear()


class _GradeAssignment(Assignment):
    """Some of one task's programs."""

    def __init__(self, work: Grading, task: QueuedTask, program_ids: Iterable[int]) -> None:
        self._work, self.task, self.label = work, task, task.task_id
        self.left = dict.fromkeys(program_ids)  # as they are to be graded, first to last
        self._since: float | None = None
        self._shared = False
        self._graded = 0

    @property
    def phase(self) -> tuple[str, str]:
        total = self._graded + len(self.left)
        return Phase.GRADING, f"{min(self._graded + 1, total):,} of {total:,}"

    @property
    def step(self) -> Hashable:
        return self.task, next(iter(self.left), None)

    def job(self) -> Job:
        store = self._work.store
        with store.transaction(write=False):
            basis, sources = store.grading_basis(self.task.task_id), programs.sources(store, self.left)
        self.left = dict.fromkeys(int(program) for program, _ in sources)
        return self._work.make_job(basis, sources)

    def start(self) -> None:
        self._since = time.monotonic()

    def is_wanted(self) -> bool:
        # After sharing, the job still holds the programs that were given up, and is stopped when it reaches them.
        return bool(self.left or not self._shared) and programs.is_current(self._work.store, self.task)

    def share(self) -> Assignment | None:
        if len(self.left) < 2 or self._since is None or time.monotonic() - self._since < _SHARE_AFTER_S:
            return None
        left = list(self.left)
        half = (len(left) + 1) // 2
        self.left, self._shared = dict.fromkeys(left[:half]), True
        return _GradeAssignment(self._work, self.task, left[half:])

    def record(self, event: object) -> None:
        work = self._work
        if isinstance(event, Graded) and int(event.key) in self.left:
            del self.left[int(event.key)]
            self._graded += 1
            del work.lost_in_a_row[self.task]
            work.unsaved.append((self.task, event))
        elif isinstance(event, TaskNote):
            work.unsaved.append((self.task, event))
        elif isinstance(event, Lost) and self.left:
            work.lost_in_a_row[self.task] += 1
            failed, error = list(self.left), f"workers keep dying on its task ({event.cause}); see the session's log"
            if work.lost_in_a_row[self.task] < _LOST_IN_A_ROW:  # The others stay due, and go out again.
                failed, error = failed[:1], event.reason
            work.unsaved += [(self.task, Graded(str(program), None, error)) for program in failed]
            work.abandoned.append(self.task.task_id)
