"""The work that is left, and the state of the run: where the app and the coordinator meet.

The app never messages the coordinator. It writes what it wants here, which holds whether a coordinator is alive or
not, and the coordinator looks a few times a second.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fuzzeval.engine.model.suite import Status, Suite
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.time_left import Forecast
from fuzzeval.sessions.store.views import WorkerRow


class QueuedTask(NamedTuple):
    """A task with work left. A suite counts only while `attempt` is still the task's, a grade while the digest is."""

    task_id: str
    attempt: int
    grade_digest: str  # of all that a grade depends on; empty while the task is still to be fuzzed


class Controls(NamedTuple):
    """What the app has asked of the coordinator."""

    paused: bool
    reorderings: int  # rises when a task is skipped or put first


class WorkQueue:
    """The tasks that have work left, most urgent first, and the state of the run that works through them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db
        self._forecast = Forecast(self._work_left)

    # For the app and the commands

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
                self._db.execute("UPDATE session SET reorderings = reorderings + 1")

    def extend(self, task_id: str) -> None:
        """Give a task one more share of its budgets, and the first place in the queue."""
        with self._db.transaction():
            sql = "UPDATE tasks SET shares = shares + (NOT no_fuzz OR suite != ''), no_fuzz = 0 WHERE key = ?"
            self._db.execute(sql, task_key(task_id))
            self._store.redo(task_id)
            self.put_first(task_id)

    def include(self, task_ids: Iterable[str] | None = None) -> None:
        """Bring tasks, or all of them, into the run. Grading and disputes that ended in an error are retried."""
        chosen = "?1 IS NULL OR key IN (SELECT value FROM json_each(?1))"
        keys = None if task_ids is None else codec.dump(list(map(task_key, task_ids)))
        with self._db.transaction():
            self._db.execute(f"UPDATE tasks SET priority = 0 WHERE priority < 0 AND ({chosen})", keys)
            self._db.execute(
                "UPDATE programs SET due = 1 WHERE level < 0 AND position IN"
                f" (SELECT position FROM tallies JOIN tasks USING (position) WHERE errors AND ({chosen}))",
                keys,
            )
            self._db.execute(
                f"UPDATE tasks SET search_due = 1 WHERE dispute_digest != '' AND ({chosen})"
                " AND position IN (SELECT position FROM dispute_searches WHERE dispute_digest = '')",
                keys,
            )

    def put_first(self, task_id: str) -> None:
        self._db.execute("UPDATE session SET reorderings = reorderings + 1")
        self._db.execute(
            "UPDATE tasks SET priority = (SELECT reorderings FROM session) WHERE key = ?", task_key(task_id)
        )

    # For the holder of the session's lock

    def begin(self, only: Iterable[str] | None = None) -> None:
        """Clear what the last run left, and queue the work on the tasks in `only`, or on all of them."""
        with self._db.transaction():
            self.end()
            self._db.execute("UPDATE tasks SET priority = -1 WHERE finished OR priority = 0")
            self.include(only)

    def end(self, error: str = "") -> None:
        with self._db.transaction():
            for (task_id,) in self._db.query("SELECT id FROM tasks WHERE NOT finished AND status = 'fuzzing'"):
                self._store.redo(task_id)
            self._db.execute(
                "UPDATE session SET started = 0, paused = 0, workers = '[]', execs_per_s = 0, error = ?", error
            )

    def set_isolation(self, name: str) -> None:
        self._write("UPDATE session SET isolation = ?", name)
        self._store.chosen_isolation = name

    def controls(self) -> Controls:
        paused, reorderings = self._db.query("SELECT paused, reorderings FROM session")[0]
        return Controls(bool(paused), reorderings)

    def upcoming(self, count: int) -> list[QueuedTask]:
        """The first tasks with work left, whether or not it is under way. Those that samples wait for come first."""
        rows = self._db.query(
            "SELECT id, attempt, grade_digest FROM tasks WHERE (NOT finished OR due OR search_due) AND priority >= 0"
            " ORDER BY priority DESC, due = 0, position LIMIT ?",
            count,
        )
        return [QueuedTask(*row) for row in rows]

    def find(self, task_id: str) -> QueuedTask:
        return QueuedTask(
            *self._db.query("SELECT id, attempt, grade_digest FROM tasks WHERE key = ?", task_key(task_id))[0]
        )

    def has_work(self, task_id: str) -> bool:
        sql = "SELECT 1 FROM tasks WHERE key = ? AND (NOT finished OR due OR search_due)"
        return bool(self._db.query(sql, task_key(task_id)))

    def waiting_samples(self) -> int:
        """How many samples the current run has still to grade."""
        sql = "SELECT total(samples - graded - errors) FROM tasks JOIN tallies USING (position)"
        return int(self._db.value(f"{sql} WHERE (NOT finished OR due) AND priority >= 0"))

    def left_out(self) -> int:
        """How many unfinished tasks are no part of the current run."""
        return int(self._db.value("SELECT count(*) FROM tasks WHERE NOT finished AND priority < 0"))

    def position_if_current(self, task: QueuedTask) -> int | None:
        """None if the task has finished, or has been queued anew."""
        sql = "SELECT position FROM tasks WHERE key = ? AND attempt = ? AND NOT finished"
        position: int | None = self._db.value(sql, task_key(task.task_id), task.attempt)
        return position

    def fuzzing_basis(self, task_id: str) -> tuple[str, str | None, str, int]:
        """The stored text of a task, its decision and its settings, and its shares of those settings' budgets."""
        task, decision, settings, shares = self._db.query(
            "SELECT task, decision, settings, shares FROM tasks JOIN contents USING (position)"
            " LEFT JOIN decisions USING (position) WHERE key = ?",
            task_key(task_id),
        )[0]
        return task, decision, settings, shares

    def mark_started(self, *tasks: QueuedTask) -> None:
        sql = "UPDATE tasks SET status = 'fuzzing' WHERE key = ? AND attempt = ? AND status = 'pending'"
        with self._db.transaction():
            for task in tasks:
                self._db.execute(sql, task_key(task.task_id), task.attempt)
            self._db.execute("UPDATE session SET started = 1")

    def give_up(self, task_id: str, reason: str) -> None:
        """End a task with an error that may be the machine's, so that the next run tries it again."""
        with self._db.transaction():
            self.retry_next_run(task_id)
            self._store.save_suite(task_id, Suite(Status.ERROR, reason))

    def retry_next_run(self, task_id: str) -> None:
        self._db.execute("UPDATE tasks SET digest = '' WHERE key = ?", task_key(task_id))

    def beat(self, worked_s: float, execs_per_s: float, workers: Sequence[WorkerRow]) -> None:
        left_s = self._forecast.after(worked_s, workers)
        workers = [dataclasses.replace(worker, left_s=left_s) for worker in workers]
        self._write(
            "UPDATE session SET started = 1, elapsed_s = elapsed_s + ?, execs_per_s = ?, workers = ?",
            *(worked_s, execs_per_s, codec.dump(workers)),
        )

    def _work_left(self) -> tuple[int, int]:
        """The tasks that the current run has still to fuzz, and the programs that it has still to grade."""
        tasks, programs = self._db.query(
            "SELECT total(NOT finished), total(due) FROM tasks"
            " WHERE (NOT finished OR due OR search_due) AND priority >= 0"
        )[0]
        return int(tasks), int(programs)

    def _write(self, sql: str, *values: object) -> None:
        with self._db.transaction():
            self._db.execute(sql, *values)
