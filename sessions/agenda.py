"""The work that is left, and the state of the run: where the app and the coordinator meet.

The app never messages the coordinator. It writes what it wants here, which holds whether a coordinator is alive or
not, and the coordinator looks a few times a second.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from fuzzeval.engine.fuzz.model import Status, Suite
from fuzzeval.engine.tasks.model import task_key
from fuzzeval.sessions import codec
from fuzzeval.sessions.store import Store
from fuzzeval.sessions.views import WorkerRow


class Ticket(NamedTuple):
    """One attempt at one task. Its results count only while it is the task's current attempt."""

    task_id: str
    attempt: int


class Wishes(NamedTuple):
    paused: bool
    steering: int  # changes when tickets are withdrawn or put first


class Agenda:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    # For whoever steers

    def set_paused(self, paused: bool) -> None:
        self._write("UPDATE session SET paused = ?", paused)

    def skip(self, task_id: str) -> None:
        """End an unfinished task without tests. The trail so far stays, since it shows why the task was stuck."""
        with self._db.transaction():
            suite = self._store.detail(task_id).suite
            if not suite.status.finished:
                tally = dataclasses.replace(suite.tally, tests=0)
                self._store.save_suite(
                    task_id, Suite(Status.SKIPPED, "skipped by the user", tally=tally, trail=suite.trail)
                )
                self._db.execute("UPDATE tasks SET attempt = attempt + 1 WHERE key = ?", task_key(task_id))
                self._db.execute("UPDATE session SET steering = steering + 1")

    def extend(self, task_id: str) -> None:
        """Give a task one more share of its budgets, and the first place in the queue."""
        with self._db.transaction():
            self._store.redo(task_id)
            self._db.execute("UPDATE session SET steering = steering + 1")
            self._db.execute(
                "UPDATE tasks SET shares = shares + 1, priority = (SELECT steering FROM session) WHERE key = ?",
                task_key(task_id),
            )

    # For the holder of the session's lock

    def begin(self, only: Iterable[str] | None = None) -> None:
        """Clear what the last run left, and queue the unfinished tasks among `only`, or all of them."""
        with self._db.transaction():
            self.end()
            self._db.execute("UPDATE tasks SET priority = ? WHERE NOT finished AND priority <= 0", -(only is not None))
            for task_id in only or ():
                self._db.execute("UPDATE tasks SET priority = 0 WHERE key = ? AND priority < 0", task_key(task_id))

    def end(self, error: str = "") -> None:
        with self._db.transaction():
            for (task_id,) in self._db.query("SELECT id FROM tasks WHERE NOT finished AND status = 'fuzzing'"):
                self._store.redo(task_id)
            self._db.execute(
                "UPDATE session SET started = 0, paused = 0, workers = '[]', execs_per_s = 0, error = ?", error
            )

    def set_isolation(self, name: str) -> None:
        self._write("UPDATE session SET isolation = ?", name)

    def wishes(self) -> Wishes:
        paused, steering = self._db.query("SELECT paused, steering FROM session")[0]
        return Wishes(bool(paused), steering)

    def upcoming(self, count: int, taken: Collection[Ticket] = ()) -> list[Ticket]:
        rows = self._db.query(
            "SELECT id, attempt FROM tasks WHERE NOT finished AND priority >= 0"
            " ORDER BY priority DESC, position LIMIT ?",
            count + len(taken),
        )
        return [ticket for row in rows if (ticket := Ticket(*row)) not in taken][:count]

    def left_out(self) -> int:
        """How many unfinished tasks are no part of the current run."""
        return int(self._db.query("SELECT count(*) FROM tasks WHERE NOT finished AND priority < 0")[0][0])

    def is_current(self, ticket: Ticket) -> bool:
        sql = "SELECT 1 FROM tasks WHERE key = ? AND attempt = ? AND NOT finished"
        return bool(self._db.query(sql, task_key(ticket.task_id), ticket.attempt))

    def mark_started(self, ticket: Ticket) -> None:
        sql = "UPDATE tasks SET status = 'fuzzing' WHERE key = ? AND attempt = ? AND status = 'pending'"
        with self._db.transaction():
            self._db.execute(sql, task_key(ticket.task_id), ticket.attempt)
            self._db.execute("UPDATE session SET started = 1")

    def give_up(self, task_id: str, reason: str) -> None:
        """End a task with an error that may be the machine's, so that the next run tries it again."""
        with self._db.transaction():
            self._store.save_suite(task_id, Suite(Status.ERROR, reason))
            self._db.execute("UPDATE tasks SET digest = '' WHERE key = ?", task_key(task_id))

    def beat(self, worked_s: float, execs_per_s: float, workers: Sequence[WorkerRow]) -> None:
        self._write(
            "UPDATE session SET started = 1, elapsed_s = elapsed_s + ?, execs_per_s = ?, workers = ?",
            *(worked_s, execs_per_s, codec.dump(workers)),
        )

    def _write(self, sql: str, *values: object) -> None:
        with self._db.transaction():
            self._db.execute(sql, *values)
