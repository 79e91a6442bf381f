"""Worker processes. They run any job, retry one whose worker dies, and know nothing of the store."""

from __future__ import annotations

import itertools
import math
import os
import selectors
import socket
import time
from collections import deque
from collections.abc import Hashable, Iterable
from contextlib import suppress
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

_DEPTH = 2  # One job running and one waiting, so that a worker never idles while its last result is stored.
_FAILED_STARTS = 3  # After this many in a row, the installation is at fault and not some task.


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A container sees every core of its host, whatever its quota.
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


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
        self.begin_job()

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

    def tell(self, verb: Verb, number: int = 0, body: object = None) -> None:
        with suppress(ConnectionError):  # The next poll finds it dead.
            self.wire.send(verb, number, body)


class Pool:
    """Runs assignments on worker processes, which start when there is work. One whose worker dies gets a second try."""

    def __init__(self, size: int, isolation: str, log_path: Path, python: str = "") -> None:
        self._size, self.isolation, self._log_path, self._python = size, isolation, log_path, python
        self._workers: list[_Worker] = []
        self._unplaced: deque[Assignment] = deque()  # those that no worker holds
        self._selector = selectors.DefaultSelector()
        self._numbers = itertools.count(1)
        self._paused, self._paused_at = False, 0.0
        self._failed_starts = 0
        self._fatal_steps: set[Hashable] = set()  # those on which a worker has died
        self.changes = 0  # rises whenever a job ends, or a worker dies or joins

    @property
    def _capacity(self) -> int:
        return self._size

    def toolchain_version(self, language: str) -> str | None:
        """The version of the compiler that the workers use. None until that is known."""
        return local_toolchain(language)

    @property
    def assignments(self) -> list[Assignment]:
        """All that are running or waiting."""
        return [*(one for worker in self._workers for one in worker.assignments), *self._unplaced]

    @property
    def under_way(self) -> set[Assignment]:
        """The one that each worker is running, or is about to."""
        return {one for worker in self._workers for one in worker.assignments[:1]}

    @property
    def waiting(self) -> list[Assignment]:
        return [*(one for worker in self._workers for one in worker.assignments[1:]), *self._unplaced]

    @property
    def room(self) -> int:
        """How many more assignments the workers can hold."""
        return self._capacity * _DEPTH - len(self.assignments)

    @property
    def idle_workers(self) -> int:
        return max(0, self._capacity - len(self.assignments))

    def submit(self, assignments: Iterable[Assignment]) -> None:
        """Call it after each `poll`, even with none: it also sends out the retries, and finds work for idle workers."""
        self._unplaced += assignments
        room = self.room + len(self._unplaced)
        for _ in range(min(room, len(self._unplaced))):
            self._send(self._unplaced.popleft())
        if not self._has_idle_worker():
            return
        # Near the end, no work must wait behind a slow job, or inside one, while another worker is free.
        for assignment in self.waiting:
            if self._has_idle_worker():
                self.cancel(assignment)
                self._send(assignment)
        for assignment in self.under_way:
            if self._has_idle_worker() and (share := assignment.share()):
                self._send(share)

    def cancel(self, assignment: Assignment) -> None:
        """No further event of its job is reported."""
        if assignment in self._unplaced:
            self._unplaced.remove(assignment)
        for worker in self._workers:
            for number in [number for number, other in worker.jobs.items() if other is assignment]:
                worker.jobs[number] = None
                worker.tell(Verb.CANCEL, number)

    def set_paused(self, paused: bool) -> None:
        if paused != self._paused:
            now, paused_at = time.monotonic(), self._paused_at
            self._paused, self._paused_at = paused, now
            for worker in self._workers:
                if not paused:  # A pause is no part of a job's time.
                    worker.job_began = min(now, worker.job_began + now - paused_at)
                    worker.phase_began = min(now, worker.phase_began + now - paused_at)
                worker.tell(Verb.PAUSE, body=paused)

    def poll(self, timeout_s: float) -> None:
        """Wait for events, and have each recorded by its assignment."""
        for ready, _ in self._selector.select(timeout_s):
            try:
                messages = ready.data.wire.receive()
            except EOFError:
                self._remove_dead(ready.data)
            else:
                self._take(ready.data, messages)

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

    def _send(self, assignment: Assignment) -> None:
        if len(self._workers) < self._capacity and all(worker.jobs for worker in self._workers):
            self._start_worker()
        worker = min(self._workers, key=lambda worker: (len(worker.assignments), len(worker.jobs)))
        number = next(self._numbers)
        if not worker.jobs:
            worker.begin_job()
        worker.jobs[number] = assignment
        worker.tell(Verb.RUN, number, assignment.job())

    def _start_worker(self) -> None:
        self.isolation = self.isolation or choose_isolation(None)  # A run that began with no work chose no jail.
        try:
            self._add_worker(WorkerProcess(self.isolation, self._python, self._log_path))
        except OSError as error:
            raise SandboxError(f"A worker could not be started: {error}. Try a lower --jobs.") from error

    def _add_worker(self, handle: WorkerHandle) -> None:
        self._workers.append(worker := _Worker(handle))
        self._selector.register(worker.wire.connection, selectors.EVENT_READ, worker)
        worker.tell(Verb.PAUSE, body=self._paused)

    def _take(self, worker: _Worker, messages: list[Message]) -> None:
        for verb, number, body in messages:
            if verb is Verb.EVENT and (assignment := worker.jobs[number]) is not None:
                assignment.record(body)
            elif verb is Verb.ENDED:
                del worker.jobs[number]
                worker.begin_job()
                self.changes += 1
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
