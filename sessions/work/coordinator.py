"""The one loop that feeds a pool, whatever the kind of work."""

from __future__ import annotations

import os
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from fuzzeval.sessions.store.pythons import checked, python_for
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.workers.assignment import Assignment
from fuzzeval.sessions.workers.cluster import Cluster
from fuzzeval.sessions.workers.cores import usable_cores
from fuzzeval.sessions.workers.pool import Pool
from fuzzeval.sessions.workers.priority import SessionRanker

LOOK_S = 0.1  # The longest that a pause or a skip goes unnoticed, or a grade unsaved.
_BEAT_S = 0.25


@dataclass(frozen=True, slots=True)
class Workers:
    """Where jobs are to run: in which jail, how many at once, and on this machine or on a cluster."""

    isolation: str
    jobs: int | None = None
    cluster: Cluster | None = None

    def open_pool(self, store: Store, *, builds: bool = True) -> Pool:
        """If the work `builds` programs, a cluster's nodes must all have the same compilers."""
        python, log_path = python_for(store), store.log_path if store.writable else Path(os.devnull)
        if self.cluster is None:
            return Pool(self.jobs or usable_cores(), self.isolation, log_path, checked(python))
        from fuzzeval.sessions.workers.cluster.pool import ClusterPool  # It needs the `cluster` extra.

        return ClusterPool(self.cluster, self.jobs, self.isolation, log_path, builds, python)


class Work(ABC):
    """A source of assignments for `coordinate`. Each assignment takes its own results."""

    wait_s = LOOK_S  # how long the coordinator may wait for a job to end before it asks for assignments again

    @abstractmethod
    def assignments(self, room: int) -> Iterable[Assignment]:
        """Up to `room` that the pool does not hold yet."""

    @abstractmethod
    def finish(self) -> bool:
        """Called whenever the pool is empty. Says whether the work is over, and if so ends it."""

    def after_events(self) -> None:
        """Called after each wait for events, even one that raised."""
        return

    def beat(self) -> None:
        """Called four times a second."""
        return


def coordinate(pool: Pool, work: Work, on_beat: Callable[[], None]) -> None:
    """Do all of the work, and close the pool. `on_beat` is called four times a second, and may raise to stop."""
    ranker, beat_at, under_way = SessionRanker(), time.monotonic(), set[Assignment]()
    with closing(pool):
        while True:
            pool.submit(work.assignments(max(0, pool.room)))
            before, under_way = under_way, pool.under_way
            for assignment in under_way - before:
                assignment.start()
            if not pool.assignments and work.finish():
                return
            try:
                _take_events(pool, work.wait_s)
            finally:
                work.after_events()
            is_beat = time.monotonic() - beat_at >= _BEAT_S
            for assignment in pool.assignments if is_beat else pool.under_way:  # Thousands may be waiting.
                if not assignment.is_wanted():
                    pool.cancel(assignment)
            if is_beat:
                beat_at = time.monotonic()
                work.beat()
                ranker.rank_new_sessions()
                on_beat()


def _take_events(pool: Pool, wait_s: float) -> None:
    """Until a worker runs low on jobs, or the time is up."""
    deadline, changes = time.monotonic() + wait_s, pool.changes
    pool.poll(wait_s)
    while pool.changes == changes and (left_s := deadline - time.monotonic()) > 0:
        pool.poll(left_s)


class RateMeter:
    """How fast a count has risen over its last few readings."""

    def __init__(self, readings: int) -> None:
        self._readings = deque([(time.monotonic(), 0)], maxlen=readings)

    def read(self, count: int) -> tuple[float, float]:
        """The seconds since the last reading, and the rise per second."""
        now, (first_at, first), (last_at, _) = time.monotonic(), self._readings[0], self._readings[-1]
        self._readings.append((now, count))
        return now - last_at, (count - first) / (now - first_at)


class _Batch(Work):
    def __init__(self, assignments: Iterable[Assignment]) -> None:
        self._left = deque(assignments)

    def assignments(self, room: int) -> Iterable[Assignment]:
        return [self._left.popleft() for _ in range(min(room, len(self._left)))]

    def finish(self) -> bool:
        return not self._left


def run_batch(store: Store, workers: Workers, assignments: Iterable[Assignment], on_beat: Callable[[], None]) -> None:
    """`on_beat` is called four times a second and at the end, and may raise to stop the jobs."""
    coordinate(workers.open_pool(store), _Batch(assignments), on_beat)
    on_beat()
