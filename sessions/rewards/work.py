"""Scoring completions, as work for the coordinator. Each distinct program is graded once."""

from __future__ import annotations

import hashlib
import time
from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.grade.kills import Killed
from fuzzeval.engine.jail.servers import Job
from fuzzeval.engine.model.grade import Graded
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.samples.extract import extract
from fuzzeval.sessions.rewards.calls import Call, Calls
from fuzzeval.sessions.rewards.jobs import SLICE_S, Began, Ended, ScoreJob, SuiteJob
from fuzzeval.sessions.rewards.messages import Completion, Score
from fuzzeval.sessions.rewards.recent import Recent
from fuzzeval.sessions.rewards.suites import Found, Ready, Suites, TaskRef
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.work.coordinator import LOOK_S, Work
from fuzzeval.sessions.workers.assignment import Assignment, Lost
from fuzzeval.sessions.workers.sandbox import NO_CODE

_KEPT_SCORES = 20_000  # about 5 MB
_MOST_PER_JOB = 64
_TRIES_AFTER_LOSS = 2  # The pool has tried twice already each time.
_IDLE_S = 1.0
_Place = tuple[Call, int]  # of a completion


@dataclass(eq=False, slots=True)
class _Program:
    """A distinct program that is still to be scored, and the completions that hold it."""

    key: bytes
    source: str
    wants_share: bool
    places: list[_Place] = field(default_factory=list)
    losses: int = 0


@dataclass(slots=True)
class _Programs:
    """Some programs of one task."""

    task: TaskRef
    ready: Ready
    left: deque[_Program]


class RewardWork(Work):
    """It never ends by itself. `Calls` raises SystemExit when the trainer has gone."""

    def __init__(self, calls: Calls, suites: Suites, workers: int) -> None:
        self._calls, self.suites, self._workers = calls, suites, workers
        self._unread: dict[TaskRef, list[_Place]] = {}  # Their programs are found only when a worker has room.
        self._fuzzing: dict[TaskRef, list[_Place]] = {}
        self._queue: deque[_Programs] = deque()
        self._unscored: dict[bytes, _Program] = {}
        self._scores = Recent[Score](_KEPT_SCORES)
        self._unsaved: list[tuple[TaskRef, str, str, Graded]] = []
        self._complete: list[Call] = []
        self.running: set[_ScoreAssignment] = set()

    @property
    def wait_s(self) -> float:  # type: ignore[override]
        return 0.0 if self._complete else LOOK_S if self._unscored or self._fuzzing else _IDLE_S

    def assignments(self, room: int) -> list[Assignment]:
        return list(islice(self._unassigned(), room))

    def _unassigned(self) -> Iterator[Assignment]:
        waiting = sum(map(len, self._unread.values())) + sum(len(one.left) for one in self._queue)
        while self._queue or self._unread:
            if self._queue:
                # Jobs get smaller towards the end of a batch, so that the workers finish together.
                first, most = self._queue[0], min(_MOST_PER_JOB, 1 + waiting // (2 * self._workers))
                taken = [first.left.popleft() for _ in range(min(most, len(first.left)))]
                waiting -= len(taken)
                if not first.left:
                    self._queue.popleft()
                if taken := list(filter(self._is_wanted, taken)):
                    yield _ScoreAssignment(self, _Programs(first.task, first.ready, deque(taken)))
                continue
            task = next(iter(self._unread))
            if not (places := [place for place in self._unread.pop(task) if place[0].is_open]):
                continue
            if task in self._fuzzing:
                self._fuzzing[task] += places
            elif not isinstance(found := self.suites.find(task), SuiteJob):
                self._read(task, found, places)
            else:
                self._fuzzing[task] = places
                yield _SuiteAssignment(self, task, found)

    def _is_wanted(self, program: _Program) -> bool:
        """One whose callers have all given up is forgotten."""
        if not (is_wanted := any(call.is_open for call, _ in program.places)):
            del self._unscored[program.key]
        return is_wanted

    def _read(self, task: TaskRef, ready: Ready | str, places: list[_Place]) -> None:
        """Find each completion's program, and queue those that are neither scored nor queued.

        Text in place of a task that is ready says why there is no verdict.
        """
        if isinstance(ready, str):
            for place in places:
                self._answer(place, Score(error=ready))
            return
        given, new = codec.load_task(ready.basis.task_json), deque[_Program]()
        found: dict[Completion, Found] = {}
        for call, at in places:
            if (completion := call.request.completions[at]) not in found:
                continues = _continues(given, completion)
                found[completion] = Found(task, continues, extract(given, completion.text, continues))
            call.found[at] = found[completion]
            source, wants_share = found[completion].program.source, call.request.wants_share
            key = hashlib.sha256(codec.dump_text(f"{ready.version} {wants_share} {source}")).digest()[:16]
            if score := self._scores.get(key):
                self._answer((call, at), score)
                continue
            if key not in self._unscored:
                self._unscored[key] = _Program(key, source, wants_share)
                new.append(self._unscored[key])
            self._unscored[key].places.append((call, at))
        programs = _Programs(task, ready, deque(program for program in new if program.source))
        for program in new:
            if not program.source:
                self.take_score(programs, program, Graded("", NO_CODE))
        self.put_first(programs)

    def put_first(self, programs: _Programs) -> None:
        if programs.left:
            self._queue.appendleft(programs)

    def take_suite(self, task: TaskRef, job: SuiteJob, result: codec.PackedSuite | str) -> None:
        """Text says why the fuzzing did not end. The base tests alone would reward what the suite may refuse."""
        places = self._fuzzing.pop(task)
        if not isinstance(result, str):
            self.suites.add_suite(task, job, result)
        found = f"its task could not be fuzzed: {result}" if isinstance(result, str) else self.suites.find(task)
        if isinstance(found, SuiteJob):
            self._unread.setdefault(task, []).extend(places)
        else:  # It is read now, before other suites can displace it.
            self._read(task, found, places)

    def take_score(self, programs: _Programs, program: _Program, scored: Graded) -> None:
        grade = scored.grade
        score = Score(bool(grade and grade.base_passed), bool(grade and grade.passed), scored.share, scored.error)
        score = score._replace(no_suite=programs.ready.no_suite)
        if grade:  # What kept a program from a verdict may pass.
            self._scores.put(program.key, score)
        self._unsaved.append((programs.task, programs.ready.version, program.source, scored))
        for place in self._unscored.pop(program.key).places:
            self._answer(place, score)

    def _answer(self, place: _Place, score: Score) -> None:
        call, at = place
        call.scores[at] = score
        if len(call.scores) == len(call.request.completions):
            self._complete.append(call)

    def after_events(self) -> None:
        for call in self._calls.take_new():
            try:
                tasks = self.suites.tasks_of(call.request)
            except InputError as error:
                self._calls.reply(call, error)
                continue
            for at, task in enumerate(tasks):
                self._unread.setdefault(task, []).append((call, at))
            self._complete += [] if tasks else [call]
        for assignment in self.running:
            assignment.give_back_if_slow()
        unsaved, complete, self._unsaved, self._complete = self._unsaved, self._complete, [], []
        self.suites.save(unsaved, [(call.request, *call.in_order()) for call in complete])
        for call in complete:
            self._calls.reply(call, call.in_order()[1])

    def beat(self) -> None:
        self.suites.beat()

    def finish(self) -> bool:
        return False


def _continues(task: Task, completion: Completion) -> bool:
    """Whether the model was given the task's own code to go on with, and no instruction after it."""
    opening = task.preamble.strip()
    return bool(opening) and completion.prompt.rstrip().endswith(opening)


def _label(task: TaskRef) -> str:
    return task if isinstance(task, str) else task.id


class _SuiteAssignment(Assignment):
    def __init__(self, work: RewardWork, task: TaskRef, job: SuiteJob) -> None:
        self._work, self._task, self._job, self.label = work, task, job, _label(task)
        self._is_done = False  # A worker may die between the suite and the end of the job, which is then run again.

    def job(self) -> Job:
        return self._job

    def record(self, event: object) -> None:
        if not self._is_done and isinstance(event, codec.PackedSuite | Killed | Lost):
            self._is_done = True
            why = event.reason if isinstance(event, Lost) else str(event) if isinstance(event, Killed) else event
            self._work.take_suite(self._task, self._job, why)


class _ScoreAssignment(Assignment):
    def __init__(self, work: RewardWork, programs: _Programs) -> None:
        self._work, self._programs, self.label = work, programs, _label(programs.task)
        self._began_at = 0.0

    @property
    def step(self) -> Hashable:
        first = next(iter(self._programs.left), None)
        return (id(first), first.key, first.losses) if first else self

    def job(self) -> Job:
        self._work.running.discard(self)
        sources = tuple((program.source, program.wants_share) for program in self._programs.left)
        return ScoreJob(*self._programs.ready[:2], sources, self._work.suites.keeps_failures)

    def record(self, event: object) -> None:
        work, left = self._work, self._programs.left
        if isinstance(event, Began):
            self._began_at = time.monotonic()
            work.running.add(self)
        elif isinstance(event, Graded) and left:
            work.take_score(self._programs, left.popleft(), event)
        elif isinstance(event, Ended | Lost):
            if isinstance(event, Lost) and left:
                left[0].losses += 1
                if left[0].losses > _TRIES_AFTER_LOSS:
                    work.take_score(self._programs, left.popleft(), Graded("", None, event.reason))
            work.running.discard(self)
            self._give_back(keep=0)

    def give_back_if_slow(self) -> None:
        """The job is known to stop after the program that it is on, so the others need not wait for that."""
        if time.monotonic() - self._began_at > SLICE_S + LOOK_S:
            self._give_back(keep=1)

    def _give_back(self, keep: int) -> None:
        programs = self._programs
        rest = deque(programs.left.pop() for _ in range(len(programs.left) - keep))
        self._work.put_first(_Programs(programs.task, programs.ready, rest))
