"""The one process that hands out a session's tasks and stores their results."""

from __future__ import annotations

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.fuzz.model import Progress, Settings
from fuzzeval.engine.jobs import Job
from fuzzeval.engine.tasks.model import Task
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.agenda import Agenda, Ticket
from fuzzeval.sessions.lock import Lock
from fuzzeval.sessions.log import log
from fuzzeval.sessions.packing import PackedSuite, PackingJob
from fuzzeval.sessions.pool import Lost, Pool, usable_cores
from fuzzeval.sessions.priority import SessionRanker
from fuzzeval.sessions.store import Store
from fuzzeval.sessions.views import WorkerRow

_BEAT_S = 0.25
_LOOK_S = 0.1  # The longest that a pause or a skip goes unnoticed.
_RATE_BEATS = 8  # Executions arrive in lumps, so their rate is taken over two seconds.


class Coordinator:
    """Works through what `Agenda.begin` queued. Its process must hold the session's lock."""

    def __init__(
        self,
        store: Store,
        lock: Lock,
        *,
        jobs: int | None = None,
        make_job: Callable[[Task, Settings], Job] = FuzzJob,
    ) -> None:
        self._store, self._lock, self._make_job = store, lock, make_job
        self._agenda = Agenda(store)
        self._pool = Pool[Ticket](jobs or usable_cores(), store.overview().isolation, store.log_path)
        self._wishes = self._agenda.wishes()
        self._ranker = SessionRanker()
        self._under_way: set[Ticket] = set()
        self._lost_once: set[Ticket] = set()
        self._execs_seen: dict[Ticket, int] = {}
        self._execs = 0
        self._beats = deque([(time.monotonic(), 0)], maxlen=_RATE_BEATS)
        self.abandoned: list[str] = []  # tasks that ended as `error` because their workers died

    def run(self, on_beat: Callable[[], None] = lambda: None) -> None:
        """Return when no work is left, with the lock released. `on_beat` may raise to stop the run."""
        with recording_failure(self._store), self._pool:
            while self._hand_out() or not self._finish():
                for ticket, event in self._pool.poll(_LOOK_S):
                    self._record(ticket, event)
                self._obey()
                if time.monotonic() - self._beats[-1][0] >= _BEAT_S:
                    self._beat()
                    self._ranker.rank_new_sessions()
                    on_beat()

    def _hand_out(self) -> bool:
        """Keep the workers fed. False when they have nothing."""
        pool = self._pool
        tickets = self._agenda.upcoming(pool.room, pool.keys) if pool.room else []
        # Near the end, a task must not wait behind a slow one while another worker is free.
        if not tickets and pool.has_idle_worker and (tickets := pool.waiting[:1]):
            pool.cancel(tickets[0])
        for ticket in tickets:
            task, row = self._store.task(ticket.task_id), self._store.row(ticket.task_id)
            pool.submit(ticket, PackingJob(self._make_job(task, row.settings)))
        before, self._under_way = self._under_way, pool.under_way
        for ticket in self._under_way - before:
            self._agenda.mark_started(ticket)
        return bool(pool.keys)

    def _finish(self) -> bool:
        # Freeing the lock inside the transaction means that work added later finds no coordinator, and starts one.
        with self._store.db.transaction():
            if self._agenda.upcoming(1):
                return False
            self._beat()
            self._agenda.end()
            self._lock.release()
        return True

    def _obey(self) -> None:
        before, self._wishes = self._wishes, self._agenda.wishes()
        self._pool.set_paused(self._wishes.paused)
        if self._wishes.steering != before.steering:
            withdrawn = [ticket for ticket in self._pool.keys if not self._agenda.is_current(ticket)]
            for ticket in (*self._pool.waiting, *withdrawn):  # Those that wait are handed out again in the new order.
                self._pool.cancel(ticket)

    def _record(self, ticket: Ticket, event: object) -> None:
        with self._store.db.transaction():
            if not self._agenda.is_current(ticket):
                return
            if isinstance(event, Progress):
                self._count(ticket, event.tally.execs)
                self._store.save_progress(ticket.task_id, event)
            elif isinstance(event, PackedSuite):
                self._count(ticket, event.suite.tally.execs)
                del self._execs_seen[ticket]
                self._store.save_suite(ticket.task_id, event.suite, event.tests_json)
            elif isinstance(event, Lost):
                self._retry_or_abandon(ticket, event.cause)

    def _retry_or_abandon(self, ticket: Ticket, cause: str) -> None:
        log(self._store.log_path, f"The worker on {ticket.task_id!r} died: {cause!r}")
        self._execs_seen.pop(ticket, None)
        if ticket in self._lost_once:
            self._agenda.give_up(ticket.task_id, f"its worker died twice ({cause}); see the session's log")
            self.abandoned.append(ticket.task_id)
        self._lost_once.add(ticket)

    def _count(self, ticket: Ticket, execs: int) -> None:
        self._execs += max(0, execs - self._execs_seen.get(ticket, 0))
        self._execs_seen[ticket] = execs

    def _beat(self) -> None:
        now, (then, execs_then) = time.monotonic(), self._beats[0]
        workers = [
            WorkerRow(number, ticket.task_id if ticket else "", cpu_percent, memory_mib)
            for number, (ticket, cpu_percent, memory_mib) in enumerate(self._pool.loads(), 1)
        ]
        worked_s = 0.0 if self._wishes.paused else now - self._beats[-1][0]
        self._agenda.beat(worked_s, (self._execs - execs_then) / (now - then), workers)
        self._beats.append((now, self._execs))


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
            Agenda(store).end(message)
        raise
