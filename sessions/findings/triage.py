"""A task's timeouts and flaky inputs, grouped as a person deals with them. Nothing here needs a jail."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Finding, FindingKind, Tally
from fuzzeval.engine.triage.model import is_cleared, outlasts_watchdog
from fuzzeval.sessions.findings.review import GroupKey, Review, load_review
from fuzzeval.sessions.store.queries import reviews as stored
from fuzzeval.sessions.store.queries.reviews import Baseline
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import DecisionNote, TaskRow

# The keys of a decision that are meant to remove each kind of finding.
_REMEDY_KEYS = {
    FindingKind.TIMEOUT: ("constraint", "step_limit", "reference"),
    FindingKind.FLAKY: ("oracle", "tolerance", "separator", "ignore", "pin_seed", "pin_clock", "isolate", "reference"),
}


class State(StrEnum):
    """Where a finding stands."""

    OPEN = "open"  # it wants a decision
    CHECKING = "checking"  # it seems to be gone, and that is still to be checked under a new seed
    SETTLED = "settled"
    LEFT_OUT = "left out"  # a decision lets its inputs stay out of the suite


@dataclass(frozen=True, slots=True)
class FindingGroup:
    """A task's timeouts on one hot line, or its flaky inputs of one cause."""

    task_id: str
    kind: FindingKind
    cause: str  # for timeouts, the commonest
    line: int
    count: int  # a task keeps only some findings, so its timeouts are shared out among its lines in proportion
    findings: tuple[Finding, ...]  # smallest first
    wasted_steps: int
    wasted_s: float  # estimated from the tally
    share: float  # of the task's steps; for flaky inputs, of those that were rechecked
    state: State = State.OPEN
    came_back: bool = False  # these inputs are from the check under a new seed

    @property
    def open(self) -> bool:
        return self.state is State.OPEN

    @property
    def key(self) -> GroupKey:
        return self.kind, self.cause, self.line


@dataclass(frozen=True)
class TaskFindings:
    """A task's findings, with its decision and its review."""

    row: TaskRow
    decision: Decision
    notes: tuple[DecisionNote, ...]
    findings: tuple[Finding, ...]
    basis: str  # of its review; empty until it is fuzzed
    review: Review
    before: Baseline | None  # None if its decision has not changed since it was first fuzzed

    def _is_left_out(self, kind: FindingKind) -> bool:
        return self.decision.skip or kind in self.decision.drop

    def _seems_gone(self, kind: FindingKind) -> bool:
        """Whether a remedy, or the inferred oracle, has dealt with this kind under the session's own seed."""
        if self._is_left_out(kind) or not (self.basis and self._is_cleared(self.row.tally, self.findings, kind)):
            return False
        if any(finding.kind is kind for finding in self.findings):
            return kind is FindingKind.FLAKY or kind in self.remedied
        return self._has_own_remedy(kind)

    def _is_cleared(self, tally: Tally, findings: Sequence[Finding], kind: FindingKind) -> bool:
        return is_cleared(
            tally, findings, kind, self.before.tally if self.before and self._has_own_remedy(kind) else None
        )

    def _has_own_remedy(self, kind: FindingKind) -> bool:
        own = (key for note in self.notes if note.origin == "session" for key in note.keys)
        return any(key in _REMEDY_KEYS[kind] and getattr(self.decision, key) for key in own)

    @property
    def remedied(self) -> list[FindingKind]:
        """The kinds that the decision holds a remedy for."""
        return [kind for kind, keys in _REMEDY_KEYS.items() if any(getattr(self.decision, key) for key in keys)]

    @cached_property
    def states(self) -> dict[FindingKind, State]:
        """For each kind that the task has, or that a decision of this session is meant to remove."""
        states, check = {}, self.review.check
        for kind in FindingKind:
            if not self._seems_gone(kind):
                if any(finding.kind is kind for finding in self.findings):
                    states[kind] = State.LEFT_OUT if self._is_left_out(kind) else State.OPEN
            elif check is None:
                states[kind] = State.CHECKING
            else:
                is_gone = check.tally.tests and self._is_cleared(check.tally, check.findings, kind)
                states[kind] = State.SETTLED if is_gone else State.OPEN
        return states

    def came_back(self, kind: FindingKind) -> bool:
        return self.states.get(kind) is State.OPEN and self._seems_gone(kind)

    def tally_for(self, kind: FindingKind) -> Tally:
        """That of the fuzzing which shows the finding."""
        return self.review.check.tally if self.review.check and self.came_back(kind) else self.row.tally

    @cached_property
    def groups(self) -> tuple[FindingGroup, ...]:
        found: list[FindingGroup] = []
        for kind, state in self.states.items():
            check, came_back = self.review.check, self.came_back(kind)
            findings = [one for one in (check.findings if check and came_back else self.findings) if one.kind is kind]
            findings.sort(key=lambda one: simplicity(one.input + one.kwargs))
            grouped = (_timeouts if kind is FindingKind.TIMEOUT else _flaky)(
                self.row.id, findings, self.tally_for(kind)
            )
            found += (replace(group, state=state, came_back=came_back) for group in grouped)
        return tuple(found)

    @property
    def needs_check(self) -> bool:
        return any(map(self._seems_gone, FindingKind))


def findings_of(store: Store, task_id: str) -> TaskFindings:
    with store.transaction(write=False):
        row, basis = store.row(task_id), stored.basis(store, task_id)
        notes, findings = tuple(store.decision_notes(task_id)), tuple(stored.findings(store, row.position))
        review, before = load_review(store, basis), stored.baseline(store, task_id)
        return TaskFindings(row, store.decision(task_id), notes, findings, basis, review, before)


def _timeouts(task_id: str, findings: Sequence[Finding], tally: Tally) -> Iterator[FindingGroup]:
    by_line = defaultdict(list)
    for finding in findings:
        by_line[finding.line].append(finding)
    total, seen = max(tally.timeouts, len(findings)), 0
    for line, kept in by_line.items():
        count = total * (seen + len(kept)) // len(findings) - total * seen // len(findings)
        seen += len(kept)
        steps = tally.wasted_steps * count // total
        share = min(1.0, steps / max(tally.steps, 1))
        [(cause, _)] = Counter(finding.cause for finding in kept).most_common(1)
        wasted_s = tally.secs * max(share, sum(map(outlasts_watchdog, kept)) / len(findings))
        yield FindingGroup(task_id, FindingKind.TIMEOUT, cause, line, count, tuple(kept), steps, wasted_s, share)


def _flaky(task_id: str, findings: Sequence[Finding], tally: Tally) -> Iterator[FindingGroup]:
    for cause in dict.fromkeys(finding.cause for finding in findings):
        kept = tuple(finding for finding in findings if finding.cause == cause)
        count = tally.flaky.get(cause, len(kept))
        share = min(1.0, count / max(tally.rechecked, 1))
        yield FindingGroup(task_id, FindingKind.FLAKY, cause, kept[0].line, count, kept, 0, 0.0, share)
