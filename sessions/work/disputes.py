"""Looking for disputes, as work for the coordinator: one job for each task, once its programs are graded."""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple

from fuzzeval.engine.disputes.model import DisputesFound, SecondReference, Voter
from fuzzeval.engine.jail.servers import Job, Servers
from fuzzeval.engine.model.suite import Phase
from fuzzeval.sessions.store.grade_digests import GradingBasis
from fuzzeval.sessions.store.queries import disputes
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.workers.assignment import Assignment, Lost


class PackedDisputeJob(NamedTuple):
    """A search for disputes, with the task and its tests still in the store's text."""

    grading_basis: GradingBasis
    second: SecondReference | None
    voters: tuple[Voter, ...]
    with_prompt: bool

    def run(self, servers: Servers) -> Generator[object, None, None]:
        from fuzzeval.engine.disputes.job import DisputeJob  # Only a worker needs it.

        yield from DisputeJob(*self.grading_basis.unpacked(), self.second, self.voters, self.with_prompt).run(servers)


class DisputeAssignment(Assignment):
    """The search of one task for tests whose expected output other programs contradict."""

    def __init__(self, store: Store, task_id: str, search: disputes.DueSearch, abandoned: list[str]) -> None:
        """The task's id is added to `abandoned` if it is not searched because its workers die."""
        self._store, self.label, self._search, self._abandoned = store, task_id, search, abandoned
        self._done = False

    @property
    def phase(self) -> tuple[str, str]:
        return Phase.DISPUTES, ""

    def job(self) -> Job:
        with self._store.transaction(write=False):
            return PackedDisputeJob(
                self._store.grading_basis(self.label), *disputes.other_answers(self._store, self._search)
            )

    def is_wanted(self) -> bool:
        return disputes.is_current(self._store, self._search)

    def record(self, event: object) -> None:
        with self._store.transaction():
            if self._done or not self.is_wanted():
                return
            if isinstance(event, DisputesFound):
                disputes.save(self._store, self._search, event)
                self._done = True
            elif isinstance(event, Lost):
                disputes.give_up(self._store, self._search, event.reason)
                self._abandoned.append(self.label)
