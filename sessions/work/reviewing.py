"""Triage as work for the pool: checking under a new seed, diagnosing, and trying every remedy. A task is one job."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import NamedTuple

from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Finding, FindingKind, Suite
from fuzzeval.sessions.findings.review import Check, Diagnosis, Review
from fuzzeval.sessions.findings.triage import FindingGroup, State, TaskFindings
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.queries import reviews as stored
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.sessions.workers.assignment import Assignment, Lost

_STILL_WORKING = ""  # A job can be cancelled only between two events.


class _ReviewJob(NamedTuple):
    detail: TaskDetail
    found: TaskFindings
    only_check: bool

    def run(self, servers: Servers) -> Generator[Review | str, None, None]:
        for review in _Reviewer(servers, self.detail, self.found).run(self.only_check):
            yield review or _STILL_WORKING


class _Reviewer:
    """Yields the review each time that it grows, and None in between. Only a worker imports what it uses."""

    def __init__(self, servers: Servers, detail: TaskDetail, found: TaskFindings) -> None:
        self._servers, self._task, self._settings = servers, detail.task, detail.row.settings
        self._suite, self._found = detail.suite, found
        self._review = Review()

    def run(self, only_check: bool) -> Iterator[Review | None]:
        from fuzzeval.engine.triage.trying import CHECK_SEED, fuzzed

        again = self._suite
        if self._found.needs_check:
            known = self._found.before.timeouts if self._found.before else ()
            again = yield from fuzzed(self._servers, self._task, self._settings, CHECK_SEED, known)
            self._review = replace(self._review, check=Check(again.tally, again.trail.findings))
            yield self._review
        if only_check:
            return
        found = replace(self._found, review=self._review)
        for kind, state in found.states.items():
            suite = again if found.came_back(kind) else self._suite
            for group in (group for group in found.groups if group.kind is kind):
                self._review = replace(self._review, diagnoses=(*self._review.diagnoses, self._diagnosis(group, suite)))
                yield self._review
            if state is State.OPEN:
                yield from self._try_remedies(kind, self._with_boundaries(suite))
        yield replace(self._review, done=True)

    def _with_boundaries(self, suite: Suite) -> Suite:
        """With the nearest input that each diagnosis found not to end, which a remedy must deal with too."""
        nearest = (one.timeout.boundary[1] for one in self._review.diagnoses if one.timeout and one.timeout.boundary)
        known = {(one.input, one.kwargs) for one in suite.trail.findings}
        more = [
            Finding(FindingKind.TIMEOUT, "steps", one.input, "it runs out of steps", one.kwargs)
            for one in nearest
            if (one.input, one.kwargs) not in known
        ]
        return replace(suite, trail=replace(suite.trail, findings=(*suite.trail.findings, *more)))

    def _diagnosis(self, group: FindingGroup, suite: Suite) -> Diagnosis:
        from fuzzeval.engine.triage.flaky import diagnose_flaky
        from fuzzeval.engine.triage.timeouts import diagnose_timeout

        asked = (self._servers, self._task, suite, group.findings[0])
        try:
            if group.kind is FindingKind.FLAKY:
                return Diagnosis(group.key, flaky=diagnose_flaky(*asked))
            # What only a debugger shows is long, and is found again when one is opened.
            return Diagnosis(group.key, replace(diagnose_timeout(*asked), stack=(), window=(), curve=()))
        except RemoteFault as fault:
            return Diagnosis(group.key, error=str(fault))

    def _try_remedies(self, kind: FindingKind, suite: Suite) -> Iterator[Review | None]:
        from fuzzeval.engine.triage.remedies import proposed, remedies
        from fuzzeval.engine.triage.trying import tried

        proofs = (one.flaky.proof for one in self._review.diagnoses if one.flaky)
        listed = remedies(self._task, suite, kind, [cause for proof in proofs for cause in proof if proof[cause]])

        def so_far() -> Review:
            proposal = self._review.proposal if kind is FindingKind.TIMEOUT else None
            first = [proposed(self._task.decision, proposal)] if proposal else []
            return replace(self._review, remedies=self._review.remedies | {kind: (*first, *listed)})

        yield so_far()
        for is_new in self._propose(suite) if kind is FindingKind.TIMEOUT else ():
            yield so_far() if is_new else None
        for place, remedy in enumerate(listed):
            listed[place] = yield from tried(self._servers, self._task, suite, self._settings, kind, remedy)
            yield so_far()
        self._review = replace(so_far(), tried=(*self._review.tried, kind))

    def _propose(self, suite: Suite) -> Iterator[bool]:
        """Yields whether the proposal has changed."""
        from fuzzeval.engine.triage.constraints import propose

        try:
            for proposal in propose(self._servers, self._task, suite, self._settings):
                self._review = replace(self._review, proposal=proposal or self._review.proposal)
                yield proposal is not None
        except RemoteFault:  # The diagnosis has met the same fault, and says what it is.
            return


class ReviewAssignment(Assignment):
    """The review of one task. `found` holds it as it grows, and a session that can be written keeps it too."""

    def __init__(self, store: Store, found: TaskFindings, *, only_check: bool = False) -> None:
        self._store, self.found, self.label, self._only_check = store, found, found.row.id, only_check
        self.has_ended = False

    def job(self) -> _ReviewJob:
        return _ReviewJob(self._store.detail(self.label), self.found, self._only_check)

    def is_wanted(self) -> bool:
        return stored.basis(self._store, self.label) == self.found.basis

    def record(self, event: object) -> None:
        review = replace(self.found.review, error=event.reason) if isinstance(event, Lost) else event
        if isinstance(review, Review) and self.is_wanted():
            self.found = replace(self.found, review=review)
            self.has_ended = review.done or self._only_check or bool(review.error)
            if self._store.writable:
                stored.save(self._store, self.label, self.found.basis, codec.dump(review))
