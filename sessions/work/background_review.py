"""Triage as the app starts it: a process of its own, which reviews each task that is due until none is left.

Each line of its standard input is the id, in JSON, of a task to take next. It stops when that input ends.
"""

from __future__ import annotations

import json
import os
import select
import signal
import sys
from collections.abc import Iterable

from fuzzeval.sessions.findings.inbox import InboxReader
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.work.coordinator import Work, Workers, coordinate
from fuzzeval.sessions.work.reviewing import ReviewAssignment
from fuzzeval.sessions.workers import forking
from fuzzeval.sessions.workers.assignment import Assignment
from fuzzeval.sessions.workers.garbage import collect_seldom
from fuzzeval.sessions.workers.isolation import choose_isolation


class _Reviews(Work):
    def __init__(self, store: Store, workers: Workers) -> None:
        self._store, self._reader, self.pool = store, InboxReader(), workers.open_pool(store)
        self._started: dict[str, ReviewAssignment] = {}  # by basis
        self._first, self._unread = "", b""

    def _due(self) -> list[ReviewAssignment]:
        """One that failed is tried again only by the next process."""
        due, held = [], self.pool.assignments
        for task in self._reader.read(self._store).to_review():
            earlier = self._started.get(task.basis)
            if earlier is None or not (earlier.has_ended or earlier in held):
                due.append(ReviewAssignment(self._store, task))
        return sorted(due, key=lambda assignment: assignment.label != self._first)

    def assignments(self, room: int) -> Iterable[Assignment]:
        # None waits behind a slow one, so that the check of a fresh decision is the next to start.
        idle = self.pool.idle_workers
        chosen = self._due()[:idle] if idle else []
        self._started |= {assignment.found.basis: assignment for assignment in chosen}
        return chosen

    def beat(self) -> None:
        while select.select([sys.stdin], [], [], 0)[0]:
            if not (data := os.read(sys.stdin.fileno(), 1 << 16)):
                raise SystemExit
            *lines, self._unread = (self._unread + data).split(b"\n")
            for line in lines[-1:]:
                self._take_next(json.loads(line))

    def _take_next(self, task_id: str) -> None:
        self._first = task_id
        if not self.pool.idle_workers and any(assignment.label == task_id for assignment in self._due()):
            self.pool.cancel(self.pool.assignments[-1])

    def finish(self) -> bool:
        return True


def main(folder: str) -> None:
    collect_seldom()
    forking.allow()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Store.open(folder) as store:
        isolation = choose_isolation(os.environ.get("FUZZEVAL_ISOLATION"), store.overview().isolation)
        work = _Reviews(store, Workers(isolation, int(os.environ.get("FUZZEVAL_JOBS") or 0)))
        work.beat()
        coordinate(work.pool, work, lambda: None)


if __name__ == "__main__":
    main(*sys.argv[1:])
