"""Worker processes. They run any job, retry one whose worker dies, and know nothing of the store."""

from __future__ import annotations

import heapq
import itertools
import selectors
import socket
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Protocol

from fuzzeval.engine.model.suite import Phase
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.store.graders import local_toolchain
from fuzzeval.sessions.store.views import WorkerRow
from fuzzeval.sessions.workers.assignment import Assignment, Lost
from fuzzeval.sessions.workers.isolation import choose_isolation
from fuzzeval.sessions.workers.log import log
from fuzzeval.sessions.workers.processes import EXIT_TIMEOUT_S, WorkerProcess
from fuzzeval.sessions.workers.wire import Message, Verb, Wire

_LEAST_DEPTH = 2  # One job running and one waiting, so that a worker never idles while its last result is stored.
_MOST_DEPTH = 1024  # It bounds memory, and how much goes out again when a worker dies.
_FAILED_STARTS = 3  # After this many in a row, the installation is at fault and not some task.


class WorkerHandle(Protocol):
    """A worker process, wherever it is."""

    connection: socket.socket
    node: str

    def load(self) -> tuple[float, float]: ...
    def hang_up(self) -> None: ...
    def end(self, deadline: float = 0.0) -> str:
        """Why it ended. Empty if its whole machine went."""


class _Worker:
    def __init__(self, handle: WorkerHandle) -> None:
        self.handle, self.wire = handle, Wire(handle.connection)
        self.jobs: dict[int, Assignment | None] = {}  # By number. The first is running, and None was cancelled.
        self.ready = False
        self.crash = ""  # the exception that it reported before it died
        self.depth = _LEAST_DEPTH  # how many jobs it may hold
        self._ends = deque[float](maxlen=_MOST_DEPTH - _LEAST_DEPTH)  # when its latest jobs ended
        self.begin_job()

    def end_job(self, number: int, reserve_s: float) -> None:
        """From now on it may hold as many more jobs as it has ended in the last `reserve_s`."""
        self.begin_job()
        if self.jobs.pop(number) is not None:
            while self._ends and self._ends[0] < self.job_began - reserve_s:
                self._ends.popleft()
            self.depth = _LEAST_DEPTH + len(self._ends)
            self._ends.append(self.job_began)

    def begin_job(self) -> None:
        self.phase = Phase.LOADING.value
        self.job_began = self.phase_began = time.monotonic()

    def row(self, number: int, now: float) -> WorkerRow:
        load = (*self.handle.load(), self.handle.node)
        if (running := self.running) is None:
            return WorkerRow(number, "", *load)
        phase, count = running.phase or (self.phase, "")
        job_s, phase_s = (round(max(0.0, now - began), 1) for began in (self.job_began, self.phase_began))
        return WorkerRow(number, running.label, *load, phase=phase, count=count, phase_s=phase_s, job_s=job_s)

    @property
    def assignments(self) -> list[Assignment]:
        return [assignment for assignment in self.jobs.values() if assignment is not None]

    @property
    def running(self) -> Assignment | None:
        return next(iter(self.jobs.values()), None) if self.ready else None

    def flush(self) -> None:
        try:
            self.wire.flush()
        except ConnectionError:  # The next poll finds it dead.
            return


class Pool:
    """Runs assignments on worker processes, which start when there is work. One whose worker dies gets a second try."""

    # A worker holds enough quick jobs to last this long, so that they are sent, and their results stored, in batches.
    _reserve_s = 0.05

    def __init__(self, size: int, isolation: str, log_path: Path, python: str = "") -> None:
        self._size, self.isolation, self._log_path, self._python = size, isolation, log_path, python
        self._workers: list[_Worker] = []
        self._unplaced: deque[Assignment] = deque()  # those that no worker holds
        self._selector = selectors.DefaultSelector()
        self._numbers = itertools.count(1)
        self._paused, self._paused_at = False, 0.0
        self._failed_starts = 0
        self._fatal_steps: set[Hashable] = set()  # those on which a worker has died
        self._suspects: set[Assignment] = set()  # No job is put behind one of these.
        self.changes = 0  # rises whenever a worker runs low on jobs, dies or joins, or a watched socket is read

    @property
    def _capacity(self) -> int:
        return self._size

    def toolchain_version(self, language: str) -> str | None:
        """The version of the compiler that the workers use. None until that is known."""
        return local_toolchain(language, self.isolation)

    @property
    def assignments(self) -> list[Assignment]:
        """All that are running or waiting."""
        return [*(one for worker in self._workers for one in worker.assignments), *self._unplaced]

    @property
    def under_way(self) -> set[Assignment]:
        """The one that each worker is running, or is about to."""
        return {one for worker in self._workers if (one := next(filter(None, worker.jobs.values()), None))}

    @property
    def waiting(self) -> list[Assignment]:
        return [*(one for worker in self._workers for one in worker.assignments[1:]), *self._unplaced]

    @property
    def room(self) -> int:
        """How many more assignments the workers can hold."""
        unstarted = self._capacity - len(self._workers)
        return unstarted * _LEAST_DEPTH + sum(map(self._room_in, self._workers)) - len(self._unplaced)

    @property
    def idle_workers(self) -> int:
        return max(0, self._capacity - len(self.assignments))

    def submit(self, assignments: Iterable[Assignment]) -> None:
        """Call it after each `poll`, even with none: it also sends out the retries, and finds work for idle workers."""
        self._unplaced += assignments
        while self._unplaced and (worker := self._idle_worker()):
            self._send(self._unplaced.popleft(), worker)
        self._top_up()
        # Near the end, no work must wait behind a slow job, or inside one, while another worker is free.
        for assignment in self.waiting if self._has_idle_worker() else ():
            if not (worker := self._idle_worker()):
                break
            self.cancel(assignment)
            self._send(assignment, worker)
        for assignment in self.under_way if self._has_idle_worker() else ():
            if self._has_idle_worker() and (share := assignment.share()) and (worker := self._idle_worker()):
                self._send(share, worker)
        self._flush()

    def cancel(self, assignment: Assignment) -> None:
        """No further event of its job is reported."""
        if assignment in self._unplaced:
            self._unplaced.remove(assignment)
        for worker in self._workers:
            for number in [number for number, other in worker.jobs.items() if other is assignment]:
                worker.jobs[number] = None
                worker.wire.send_later(Verb.CANCEL, number)
                worker.flush()

    def set_paused(self, paused: bool) -> None:
        if paused != self._paused:
            now, paused_at = time.monotonic(), self._paused_at
            self._paused, self._paused_at = paused, now
            for worker in self._workers:
                if not paused:  # A pause is no part of a job's time.
                    worker.job_began = min(now, worker.job_began + now - paused_at)
                    worker.phase_began = min(now, worker.phase_began + now - paused_at)
                worker.wire.send_later(Verb.PAUSE, body=paused)
            self._flush()

    def poll(self, timeout_s: float) -> None:
        """Wait for events, and have each recorded by its assignment."""
        for ready, _ in self._selector.select(timeout_s):
            if not isinstance(ready.data, _Worker):
                self.changes += 1
                ready.data()
                continue
            try:
                messages = ready.data.wire.receive()
            except EOFError:
                self._remove_dead(ready.data)
            else:
                self._take(ready.data, messages)

    def watch(self, connection: socket.socket, on_data: Callable[[], None]) -> None:
        """Until `unwatch`, have `poll` call `on_data` whenever a socket of the caller's can be read."""
        self._selector.register(connection, selectors.EVENT_READ, on_data)

    def unwatch(self, connection: socket.socket) -> None:
        self._selector.unregister(connection)

    def rows(self) -> list[WorkerRow]:
        now = self._paused_at if self._paused else time.monotonic()
        return [worker.row(number, now) for number, worker in enumerate(self._workers, 1)]

    def close(self) -> None:
        self._selector.close()
        for worker in self._workers:
            worker.handle.hang_up()
        deadline = time.monotonic() + EXIT_TIMEOUT_S
        while self._workers:
            self._workers.pop().handle.end(deadline)

    def _has_idle_worker(self) -> bool:
        return len(self._workers) < self._capacity or any(not worker.jobs for worker in self._workers)

    def _idle_worker(self) -> _Worker | None:
        """One is started if need be."""
        if len(self._workers) < self._capacity and all(worker.jobs for worker in self._workers):
            self._start_worker()
        return next((worker for worker in self._workers if not worker.jobs), None)

    def _room_in(self, worker: _Worker) -> int:
        held = worker.assignments
        return max(0, worker.depth - len(held)) if self._suspects.isdisjoint(held) else 0

    def _top_up(self) -> None:
        """Give each assignment to the worker that holds the fewest, of those with room."""
        places = (
            (held, len(worker.jobs), at)
            for at, worker in enumerate(self._workers if self._unplaced else ())
            for held in range(worker.depth - self._room_in(worker), worker.depth)
        )
        closed = set()
        for *_, at in heapq.nsmallest(len(self._unplaced), places):
            if at not in closed:
                self._send(assignment := self._unplaced.popleft(), self._workers[at])
                if assignment in self._suspects:
                    closed.add(at)

    def _flush(self) -> None:
        for worker in self._workers:
            worker.flush()

    def _send(self, assignment: Assignment, worker: _Worker) -> None:
        number = next(self._numbers)
        if not worker.jobs:
            worker.begin_job()
        worker.jobs[number] = assignment
        worker.wire.send_later(Verb.RUN, number, assignment.job())

    def _start_worker(self) -> None:
        self.isolation = self.isolation or choose_isolation(None)  # A run that began with no work chose no jail.
        try:
            self._add_worker(WorkerProcess(self.isolation, self._python, self._log_path))
        except OSError as error:
            raise SandboxError(f"A worker could not be started: {error}. Try a lower --jobs.") from error

    def _add_worker(self, handle: WorkerHandle) -> None:
        self._workers.append(worker := _Worker(handle))
        self._selector.register(worker.wire.connection, selectors.EVENT_READ, worker)
        worker.wire.send_later(Verb.PAUSE, body=self._paused)

    def _take(self, worker: _Worker, messages: list[Message]) -> None:
        for verb, number, body in messages:
            if verb is Verb.EVENT and (assignment := worker.jobs[number]) is not None:
                assignment.record(body)
            elif verb is Verb.ENDED:
                worker.end_job(number, self._reserve_s)
                self.changes += 2 * len(worker.jobs) <= worker.depth
            elif verb is Verb.PHASE:
                worker.phase, worker.phase_began = body, time.monotonic()
            elif verb is Verb.READY:
                worker.ready, self._failed_starts = True, 0
            elif verb is Verb.CRASHED:
                worker.crash = body
            elif verb is Verb.SANDBOX_FAILED:
                raise SandboxError(f"On the worker {worker.handle.node}: {body}" if worker.handle.node else body)

    def _remove_dead(self, worker: _Worker) -> None:
        """Its assignments go out again, but for one whose current step has now killed two workers."""
        self._workers.remove(worker)
        self.changes += 1
        self._selector.unregister(worker.wire.connection)
        self._unplaced += worker.assignments
        running = worker.running
        if not (cause := worker.handle.end() or self._blame_for_outage(worker.handle, running)):
            return
        cause = worker.crash or cause
        if not worker.ready:
            self._failed_starts += 1
        if self._failed_starts >= _FAILED_STARTS + self._capacity:
            raise SandboxError(f"Workers die as they start ({cause}). See {self._log_path}.")
        if running is None:
            return
        log(self._log_path, f"The worker on {running.label!r} died: {cause!r}")
        if running.step in self._fatal_steps:
            self.cancel(running)
            running.record(Lost(cause))
        else:
            self._fatal_steps.add(running.step)

    def _blame_for_outage(self, handle: WorkerHandle, running: Assignment | None) -> str:
        """A whole machine has gone. Returns why the job that it was running is to blame, if it is."""
        log(self._log_path, f"The worker {handle.node!r} was lost, and its jobs go to the others.")
        return ""
