"""The app's link to a session: snapshots come from one thread, and commands leave on another."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.suite import Status
from fuzzeval.sessions.store.grades import Grades, GradingOverview
from fuzzeval.sessions.store.queries import reviews, rewards
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import DecisionNote, Event, Overview, RunState, TaskDetail, TaskRow
from fuzzeval.sessions.work.control import Control
from fuzzeval.tui.live_reviews import Reviews
from fuzzeval.tui.live_samples import SampleQuery, SampleReader, SampleView

if TYPE_CHECKING:
    from fuzzeval.sessions.findings.inbox import Inbox

T = TypeVar("T")
SESSION_ERRORS = (InputError, OSError, sqlite3.Error)
# Each frame of a busy run repaints most of the screen, so this sets the app's share of a core.
LIVE_INTERVAL_S = 0.4
# Often enough to notice a run that another terminal resumes.
IDLE_INTERVAL_S = 1.0
# A query may read every task or every sample.
QUERY_INTERVAL_S = 1.5
QUERIES_KEPT = 16
FEED_LENGTH = 200
_LIVE_STATES = (RunState.STARTING, RunState.RUNNING, RunState.TRAINING)


@dataclass(frozen=True, slots=True)
class Query(Generic[T]):
    """`read(store, *arguments)`, which is called off the app's thread, and again when the session has changed."""

    read: Callable[..., T]
    arguments: tuple[Hashable, ...] = ()


@dataclass(frozen=True, slots=True)
class Interest:
    """What the visible tab needs beyond the overview and the rows."""

    task_id: str = ""
    follow: bool = False  # whichever task is running, in place of `task_id`
    events: bool = False
    samples: SampleQuery | None = None
    queries: tuple[Query[Any], ...] = ()


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The state of a session at one moment. A part that did not change is the same object as in the last snapshot."""

    interest: Interest
    overview: Overview
    rows: Mapping[str, TaskRow]  # in source order
    detail: TaskDetail | None
    notes: tuple[DecisionNote, ...]  # on the decisions in force for that task
    events: tuple[Event, ...]  # newest first
    grading: GradingOverview
    samples: SampleView | None
    inbox: Inbox | None  # None in the first snapshot, which must be quick
    results: Mapping[Query[Any], object]  # of the interest's queries, and older ones of those before them
    has_rewards: bool = False

    def result(self, query: Query[T]) -> T | None:
        return cast("T | None", self.results.get(query))

    def findings_of(self, task_id: str) -> Mapping[str, int]:
        """How many of a task's findings are open, by kind."""
        return self.inbox.open_by_task.get(task_id, {}) if self.inbox else {}

    @property
    def open_findings(self) -> int:
        return self.inbox.open if self.inbox else 0

    def detail_of(self, task_id: str) -> TaskDetail | None:
        return self.detail if self.detail and self.detail.row.id == task_id else None


class SnapshotReader:
    """Builds snapshots, reading only what changed since the last one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._grades = Grades(store)
        self._samples = SampleReader(self._grades)
        self._hurried_at = 0.0
        self._revision = 0
        self._rows: dict[str, TaskRow] = {}
        self._followed = ""
        self._detail: TaskDetail | None = None
        self._notes: tuple[DecisionNote, ...] = ()
        self._detail_row: TaskRow | None = None
        self._events: tuple[Event, ...] = ()
        self._results: dict[Query[Any], object] = {}  # the last read comes last
        self._last_read: dict[Query[Any], tuple[object, float]] = {}  # the revision and the time

    @cached_property
    def _inbox(self) -> Query[Inbox]:
        from fuzzeval.sessions.findings.inbox import InboxReader  # The first frame does without it.

        return Query(InboxReader().read)

    def read(self, interest: Interest, *, with_queries: bool = True) -> Snapshot:
        overview = self._store.overview()
        self._read_rows()
        self._read_detail(self._followed if interest.follow else interest.task_id)
        if interest.events:
            self._read_events()
        running = overview.state in (RunState.RUNNING, RunState.TRAINING)
        grading = self._grades.overview()
        samples = self._samples.read(interest.samples, grading, running) if interest.samples else None
        revision = (self._revision, grading.revision, overview.disputes, overview.state, reviews.revision(self._store))
        for query in (*interest.queries, self._inbox) if with_queries else ():
            self._read_query(query, revision, running)
        inbox = cast("Inbox | None", self._results.get(self._inbox)) if with_queries else None
        parts = (self._rows, self._detail, self._notes, self._events, grading, samples, inbox, self._results)
        return Snapshot(interest, overview, *parts, has_rewards(self._store, overview))

    def hurry(self) -> None:
        """Have the next snapshot show a change at once, even during a run. Any thread may call it."""
        self._hurried_at = time.monotonic()

    def _read_rows(self) -> None:
        self._revision, changed = self._store.task_rows(self._revision)
        if not changed:
            return
        first = not self._rows
        self._rows = self._rows | {row.id: row for row in changed}
        if first or self._rows[self._followed].status is not Status.FUZZING:
            running = [row for row in self._rows.values() if row.status is Status.FUZZING]
            ended = [] if first else [row for row in changed if row.status.finished]
            self._followed = (running or ended)[-1].id if running or ended else self._followed or changed[0].id

    def _read_detail(self, task_id: str) -> None:
        row = self._rows.get(task_id)
        if row is not self._detail_row:
            self._detail = self._store.detail(task_id) if row else None
            self._notes = tuple(self._store.decision_notes(task_id)) if row and row.decided else ()
            self._detail_row = row

    def _read_events(self) -> None:
        if fresh := self._store.events(self._events[0].id if self._events else 0, FEED_LENGTH):
            self._events = (*reversed(fresh), *self._events)[:FEED_LENGTH]

    def _read_query(self, query: Query[Any], revision: object, running: bool) -> None:
        known, when = self._last_read.get(query, (None, -QUERY_INTERVAL_S))
        if known == revision or (running and when > max(self._hurried_at, time.monotonic() - QUERY_INTERVAL_S)):
            return
        started = time.monotonic()
        others = [pair for pair in self._results.items() if pair[0] != query][1 - QUERIES_KEPT :]
        self._results = {**dict(others), query: query.read(self._store, *query.arguments)}
        self._last_read[query] = (revision, started)
        self._last_read = {kept: self._last_read[kept] for kept in self._results}


class LiveSession:
    """An open session. The callbacks run on its threads."""

    def __init__(self, folder: Path) -> None:
        self.store = Store.open(folder, again=True)
        self._control = Control(self.store)
        self._reader = SnapshotReader(self.store)
        self._interest = Interest()
        self._wake = threading.Event()
        self._closing = False
        self._watcher: threading.Thread | None = None
        # One thread keeps commands in order, so that closing cannot overtake a start.
        self._commands = ThreadPoolExecutor(1, "commands")
        self.reviews = Reviews(self.store, self._review)
        self.on_review_error: Callable[[str], object] = lambda trouble: None

    def _review(self, first: str) -> None:
        def run() -> None:
            try:
                self._control.review(first)
            except SESSION_ERRORS as error:
                self.reviews.give_up()
                self.on_review_error(str(error))

        if not self._closing:
            self._commands.submit(run)

    def first_snapshot(self) -> Snapshot | None:
        """Read on this thread, before `watch`, so that the first frame is whole. `watch` reports any trouble."""
        with suppress(Exception):
            return self._reader.read(self._interest, with_queries=False)
        return None

    def has_rewards(self) -> bool:
        """`watch` reports any trouble."""
        with suppress(*SESSION_ERRORS):
            return has_rewards(self.store, self.store.overview())
        return False

    def watch(self, publish: Callable[[Snapshot], object], on_error: Callable[[str], object]) -> None:
        if self._closing:
            return
        self._watcher = threading.Thread(target=self._poll, args=(publish, on_error), name="snapshots", daemon=True)
        # After the commands sent so far, so that a run which is being started never shows as stopped.
        self._commands.submit(self._watcher.start)

    @property
    def runs_it(self) -> bool:
        return self._control.runs_it

    def want(self, interest: Interest) -> None:
        if interest != self._interest:
            self._interest = interest
            self._wake.set()

    def send(self, command: Callable[[Control], object], on_error: Callable[[str], object]) -> None:
        def run() -> None:
            try:
                command(self._control)
            except Exception as error:  # left in the future, it would be a key that silently does nothing
                on_error(describe(error))
            self._reader.hurry()
            self._wake.set()

        self._commands.submit(run)

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._commands.shutdown()
        if self._watcher:
            self._watcher.join()
        self._control.close()
        self.store.close()

    def _poll(self, publish: Callable[[Snapshot], object], on_error: Callable[[str], object]) -> None:
        last: Snapshot | None = None
        trouble = ""
        while True:
            self._wake.clear()
            if self._closing:
                return
            try:
                snapshot = self._reader.read(self._interest)
            except Exception as error:  # were this thread to end, the screen would freeze and still say "running"
                if trouble != (trouble := describe(error)):
                    on_error(trouble)
                last = None
            else:
                if snapshot != last:
                    publish(snapshot)
                last, trouble = snapshot, ""
            live = last is not None and last.overview.state in _LIVE_STATES
            live |= last is not None and self.reviews.look(last.inbox)
            self._wake.wait(LIVE_INTERVAL_S if live else IDLE_INTERVAL_S)


def has_rewards(store: Store, overview: Overview) -> bool:
    """Whether a training loop uses the session, or has."""
    return overview.state is RunState.TRAINING or rewards.has_any(store)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, SESSION_ERRORS) else f"{type(error).__name__}: {error}"
