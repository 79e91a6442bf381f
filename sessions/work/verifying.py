"""Verifying a dataset, as work for the coordinator: one job for each example. Only the examples under way are held."""

from __future__ import annotations

import hashlib
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import protected
from fuzzeval.engine.llm.errors import RequestFailed
from fuzzeval.engine.llm.teacher import Teacher
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.synth.teacher import RESPONSE_FORMAT, request_for
from fuzzeval.engine.verify.job import VERIFIER_VERSION, VerifyJob
from fuzzeval.engine.verify.model import ExampleVerdict, Origin, Outcome, Policy, Stage
from fuzzeval.sessions.store import catalog, codec, graders, provenance, pythons
from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.queries.examples import ExampleStore, SavedOutcome
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.verify.rows import Dataset, Row
from fuzzeval.sessions.work.coordinator import LOOK_S, RateMeter, Work, Workers, coordinate
from fuzzeval.sessions.workers.assignment import Assignment, Lost
from fuzzeval.sessions.workers.cluster import Cluster
from fuzzeval.sessions.workers.isolation import choose_isolation

_RATE_BEATS = 20
_MOST_FAILED_REQUESTS = 20  # in a row, after which the teacher is at fault and not the tasks


@contextmanager
def open_for_examples(
    folder: Path | None, dataset: Dataset, isolation: str | None, cluster: Cluster | None = None
) -> Iterator[Store]:
    """No session is made without a jail to run it in."""
    protected.check_planned()
    tested = None if cluster or (folder and os.path.exists(folder)) else choose_isolation(isolation)
    with Store.create(folder or catalog.new_session_folder([dataset.name])) as store, Lock.acquire(store.folder):
        overview = store.overview()
        if overview.tasks:
            raise InputError(
                f"The session {store.folder} holds tasks. Give `verify` a folder of its own with --session."
            )
        protected.check_planned()
        with store.transaction():
            provenance.record_files_read(store)
            pythons.remember(store)
            WorkQueue(store).set_isolation(
                tested or choose_isolation(isolation, overview.isolation, on_cluster=bool(cluster))
            )
            ExampleStore(store).begin(dataset.name, dataset.total)
        catalog.remember(store.folder)
        yield store


class Verification(Work):
    """Gives each row an outcome, from the store if it has one. Its process must hold the session's lock."""

    def __init__(
        self,
        store: Store,
        dataset: Dataset,
        policy: Policy,
        teacher: Teacher | None,
        workers: Workers,
        *,
        keep_unverified: bool = False,
    ) -> None:
        self._store, self._example_store, self._pool = store, ExampleStore(store), workers.open_pool(store)
        self._rows, self._total = iter(dataset), dataset.total
        self.policy, self._keep_unverified = policy, keep_unverified
        self._teacher = teacher if Origin.TEACHER in policy.kinds else None
        # A check that is off is left out, so that outcomes which were saved before it existed still count.
        checks = {name: value for name, value in codec.fields_of(policy.checks).items() if value}
        self._rules = codec.dump((VERIFIER_VERSION, codec.fields_of(policy) | {"checks": checks})).encode()
        self._software: dict[str, bytes] = {}  # the versions of what runs each language; empty until known
        self._ready: deque[_VerifyAssignment] = deque()
        self._asking: dict[bytes, tuple[Future[str], list[_VerifyAssignment]]] = {}  # by the request's digest
        self._unsaved: list[tuple[_VerifyAssignment, SavedOutcome | tuple[Outcome, float]]] = []
        self._failed_requests = self._done = 0
        self._meter, self._started = RateMeter(_RATE_BEATS), time.monotonic()

    def run(self, on_progress: Callable[[int, int], None]) -> None:
        """`on_progress` is given the rows done and in all, and may raise to stop the run."""
        coordinate(self._pool, self, lambda: on_progress(self._done, self._total))
        on_progress(self._done, self._total)

    def assignments(self, room: int) -> list[Assignment]:
        self._take_replies()
        deadline, self.wait_s = time.monotonic() + LOOK_S, LOOK_S
        while self._knows_software() and self._wants_rows(room) and (row := next(self._rows, None)):
            self._admit(row)
            if time.monotonic() > deadline:  # Rows that need no job never fill the pool, so break off for a heartbeat.
                self.wait_s = 0.0
                break
        return [self._ready.popleft() for _ in range(min(room, len(self._ready)))]

    def conclude(self, assignment: _VerifyAssignment, result: SavedOutcome | tuple[Outcome, float]) -> None:
        """`result` is an outcome that the store has, or a new one with the time that it took."""
        self._unsaved.append((assignment, result))
        self._done += 1

    def beat(self) -> None:
        """Outcomes are saved here, so a kill loses a quarter of a second's at most."""
        with self._store.transaction():
            for one, result in self._unsaved:
                if not isinstance(result, SavedOutcome):
                    digest = one.digest and self._saved_as(one.digest, result[0].language)
                    result = self._example_store.save(digest, *result)
                self._example_store.enter(one.number, one.name, result, keep_unverified=self._keep_unverified)
            self._unsaved.clear()
            WorkQueue(self._store).set_isolation(self._pool.isolation)
            _, per_s = self._meter.read(self._done)
            self._example_store.beat(time.monotonic() - self._started, per_s, self._pool.rows())

    def finish(self) -> bool:
        if self._done < self._total:
            return False
        self.beat()
        return True

    def _knows_software(self) -> bool:
        """A cluster's compilers are not known until a worker has greeted."""
        version_of = self._pool.toolchain_version
        if not self._software and all(version_of(name) for name in TITLES.keys() - {"python"}):
            self._software = {
                name: codec.dump(
                    graders.versions([name], version_of, pythons.python_for(self._store), self._pool.isolation)
                ).encode()
                for name in TITLES
            }
        return bool(self._software)

    def _saved_as(self, digest: bytes, language: str) -> bytes:
        """An outcome is kept for the versions of Python and of its own language's compiler."""
        return hashlib.sha256(digest + self._software.get(language, self._software["python"])).digest()[:16]

    def _wants_rows(self, room: int) -> bool:
        waiting = sum(len(assignments) for _, assignments in self._asking.values())
        return len(self._ready) <= room and (not self._teacher or waiting < 4 * self._teacher.concurrency)

    def _admit(self, row: Row) -> None:
        assignment, teacher = _VerifyAssignment(self, row), self._teacher
        if row.example is None:
            self.conclude(assignment, (Outcome(ExampleVerdict.SKIPPED, Stage.EXTRACT, row.fault), 0.0))
            return
        if teacher and (asked := f"{row.example.history}\n\n{row.example.instruction}".strip()):
            digest = teacher.digest(request_for(asked), RESPONSE_FORMAT)
            assignment.reply = self._example_store.reply(digest)
            if assignment.reply is None:
                if digest not in self._asking:
                    self._asking[digest] = (teacher.ask(request_for(asked), RESPONSE_FORMAT), [])
                self._asking[digest][1].append(assignment)
                return
        self._queue(assignment)

    def _queue(self, assignment: _VerifyAssignment) -> None:
        content = codec.dump((assignment.example, assignment.reply)).encode()
        digest = assignment.digest = hashlib.sha256(self._rules + content).digest()
        # An example's language is not known until it is verified, so look under each.
        if saved := self._example_store.saved(*(self._saved_as(digest, language) for language in TITLES)):
            self.conclude(assignment, saved)
        else:
            self._ready.append(assignment)

    def _take_replies(self) -> None:
        """Raises EndpointError if the next request to the teacher would fail too."""
        for digest in [digest for digest, (reply, _) in self._asking.items() if reply.done()]:
            reply, assignments = self._asking.pop(digest)
            try:
                self._example_store.save_reply(digest, reply.result())
                self._failed_requests = 0
            except RequestFailed as error:
                self._failed_requests += 1
                if self._failed_requests >= _MOST_FAILED_REQUESTS:
                    raise
                for one in assignments:
                    self.conclude(
                        one, (Outcome(ExampleVerdict.ERROR, Stage.GENERATE, f"the teacher failed: {error}"), 0.0)
                    )
                continue
            for one in assignments:
                one.reply = reply.result()
                self._queue(one)


class _VerifyAssignment(Assignment):
    def __init__(self, work: Verification, row: Row) -> None:
        self._work, self.number, self.name, self.example = work, row.number, row.name, row.example
        self.label = row.name or f"row {row.number}"
        self.reply: str | None = None  # the teacher's
        self.digest: bytes | None = None
        self._done = False

    def job(self) -> VerifyJob:
        assert self.example is not None
        return VerifyJob(self.example, self._work.policy, self.reply)

    def is_wanted(self) -> bool:
        return not self._done

    def record(self, event: object) -> None:
        if isinstance(event, Lost):
            event = (Outcome(ExampleVerdict.ERROR, Stage.RUN, event.reason), 0.0)
        if isinstance(event, tuple) and not self._done:
            self._done = True
            self._work.conclude(self, event)
