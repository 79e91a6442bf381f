"""A pool whose workers come and go with a cluster's."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Hashable
from pathlib import Path

from fuzzeval.engine.safe_text import one_line
from fuzzeval.sessions.store.views import WorkerRow
from fuzzeval.sessions.workers.assignment import Assignment
from fuzzeval.sessions.workers.cluster import Cluster, ClusterError
from fuzzeval.sessions.workers.cluster.link import SchedulerLink
from fuzzeval.sessions.workers.log import log
from fuzzeval.sessions.workers.pool import Pool, WorkerHandle

_SUSPECT_OUTAGES = 3  # Nodes come and go for their own reasons, but seldom this many under one job.


class ClusterPool(Pool):
    """A pool with one worker for each thread of a Dask cluster."""

    _reserve_s = (
        0.5  # A result and the job that replaces it each wait for a batch, and each pass through the scheduler.
    )

    def __init__(
        self, cluster: Cluster, most_slots: int | None, isolation: str, log_path: Path, builds: bool, python: str
    ) -> None:
        """With no `isolation`, each node takes the first of its jails that passes the self-test."""
        super().__init__(0, isolation, log_path)
        self._link = SchedulerLink(cluster, isolation or None, most_slots, builds=builds, python=python)
        self._jails: set[str] = set()
        self._refused: dict[str, str] = {}
        self._outages = Counter[Hashable]()

    @property
    def _capacity(self) -> int:
        return len(self._workers)

    def toolchain_version(self, language: str) -> str | None:
        return self._link.toolchain_version(language)

    def poll(self, timeout_s: float) -> None:
        """Raises ClusterError once the scheduler is lost, or if a node that was there at the start is refused."""
        if self._link.error:
            raise ClusterError(self._link.error)
        while not self._link.arrivals.empty():
            self._add_worker(slot := self._link.arrivals.get())
            self._jails.add(slot.isolation)
            self.isolation = ", ".join(sorted(self._jails))
            self.changes += 1
        known, self._refused = self._refused, self._link.refused.copy()
        for name, why in self._refused.items() - known.items():
            log(self._log_path, said := one_line(f"The worker {name} was refused: {why}."))
            logging.getLogger(__name__).warning("Warning: %s", said)  # With no handler set, it goes to stderr.
        super().poll(timeout_s)

    def rows(self) -> list[WorkerRow]:
        rows = super().rows()
        refused = enumerate(self._refused.items(), len(rows) + 1)
        return rows + [WorkerRow(number, "", 0.0, 0.0, name, why) for number, (name, why) in refused]

    def close(self) -> None:
        super().close()
        self._link.close()

    def _blame_for_outage(self, handle: WorkerHandle, running: Assignment | None) -> str:
        super()._blame_for_outage(handle, running)
        if running is None:
            return ""
        # Its result may have been lost with the node, and the next job be the cause. That must not happen to it twice.
        self._suspects.add(running)
        self._outages[running.step] += 1
        gone = self._outages[running.step]
        return f"{gone} nodes were lost while they ran it" if gone >= _SUSPECT_OUTAGES else ""
