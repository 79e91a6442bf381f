"""All of a session's findings in one ranked list, and the decisions in force with their effects."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from fuzzeval.engine.model.decision import UNDECIDED
from fuzzeval.engine.model.suite import FindingKind
from fuzzeval.engine.triage.model import Remedy, excluded
from fuzzeval.sessions.findings.disputes import Dispute, disputes
from fuzzeval.sessions.findings.triage import FindingGroup, State, TaskFindings, findings_of
from fuzzeval.sessions.store.queries import reviews as stored
from fuzzeval.sessions.store.queries.reviews import Passes
from fuzzeval.sessions.store.session import Store

DISPUTE = "dispute"
KEEP, LEAVE_OUT = "keep", "leave out"  # the answers to a finding that are no remedy


@dataclass(frozen=True, slots=True)
class GroupItem:
    """Timeouts or flaky inputs, as the inbox lists them."""

    task: TaskFindings
    group: FindingGroup
    passing: int  # samples

    @property
    def task_id(self) -> str:
        return self.group.task_id

    @property
    def key(self) -> Hashable:
        return self.task_id, self.kind, self.group.line if self.kind is FindingKind.TIMEOUT else self.group.cause

    @property
    def kind(self) -> FindingKind:
        return self.group.kind

    @property
    def state(self) -> State:
        return self.group.state

    @property
    def count(self) -> int:
        return self.group.count

    @property
    def tests(self) -> int:
        """How many of its inputs would have been tests. None would, in a suite that is full without them."""
        row = self.task.row
        return max(0, min(self.count, excluded(row.tally, self.kind), row.settings.target - row.tally.tests))

    @property
    def verdicts(self) -> int:
        """A further test can only turn a pass into a fail."""
        return self.passing if self.tests else 0

    @property
    def recommended(self) -> Remedy | None:
        return self.task.review.recommended(self.kind) if self.group.open else None

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        return self.task.review.remedies.get(self.kind, ()) if self.group.open else ()

    @property
    def safe_remedy(self) -> Remedy | None:
        return next((remedy for remedy in self.remedies if remedy.safe), None) if self.recommended else None


@dataclass(frozen=True, slots=True)
class DisputeItem:
    """A dispute, as the inbox lists it. No trial can say which answer is right, so nothing is recommended."""

    dispute: Dispute
    passing_base: int  # samples
    kind: str = DISPUTE
    recommended: None = None

    @property
    def task_id(self) -> str:
        return self.dispute.task_id

    @property
    def key(self) -> Hashable:
        return self.task_id, self.kind, self.dispute.origin

    @property
    def state(self) -> State:
        return State.OPEN if self.dispute.open else State.SETTLED

    @property
    def count(self) -> int:
        return self.dispute.left or self.dispute.count

    @property
    def tests(self) -> int:
        return self.count

    @property
    def verdicts(self) -> int:
        """Another answer to a seed or core test can turn a pass into a fail, or a fail into a pass."""
        return self.passing_base if self.dispute.core_count else 0


Item = GroupItem | DisputeItem


@dataclass(frozen=True, slots=True)
class DecidedTask:
    """A task with a decision in force, and how its samples do now."""

    task: TaskFindings
    passes: Passes


@dataclass(frozen=True, slots=True)
class Inbox:
    """The findings, the open ones first and among them those on which most hangs; and the decided tasks."""

    items: list[Item]
    open_by_task: Mapping[str, Counter[str]]  # by kind
    decided: Mapping[str, DecidedTask]

    @property
    def open(self) -> int:
        return sum(counts.total() for counts in self.open_by_task.values())

    def to_review(self, *, retry: bool = True) -> list[TaskFindings]:
        """The tasks with a check still to make, and then the others that have findings, in the inbox's order."""
        listed = [item.task for item in self.items if isinstance(item, GroupItem)]
        tasks = {task.row.id: task for task in (*listed, *(one.task for one in self.decided.values()))}.values()
        due = [task for task in tasks if task.basis and not task.review.done and (retry or not task.review.error)]
        checking = [task for task in due if State.CHECKING in task.states.values()]
        return checking + [task for task in due if task.groups and State.CHECKING not in task.states.values()]


class InboxReader:
    """Reads again only the tasks that have changed."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[object, TaskFindings]] = {}

    def read(self, store: Store, reviewed: Mapping[str, TaskFindings] | None = None) -> Inbox:
        """`reviewed` holds tasks, by id, to take in place of what the session has."""
        with store.transaction(write=False):
            known, self._known = self._known, {}
            for task_id, version in stored.versions(store).items():
                if task_id in known and known[task_id][0] == version:
                    self._known[task_id] = known[task_id]
                else:
                    task = (reviewed or {}).get(task_id) or findings_of(store, task_id)
                    self._known[task_id] = (version, task)
            passes, disputed = defaultdict(Passes, stored.passes(store)), disputes(store)
        tasks = self._known.items()
        items: list[Item] = [DisputeItem(dispute, passes[dispute.task_id].base) for dispute in disputed]
        items += (GroupItem(task, group, passes[id_].fuzzed) for id_, (_, task) in tasks for group in task.groups)
        decided = {
            task_id: DecidedTask(task, passes[task_id]) for task_id, (_, task) in tasks if task.decision != UNDECIDED
        }
        return Inbox(_ranked(items), _open_by_task(items), decided)


def _ranked(items: Iterable[Item]) -> list[Item]:
    order = list(State)
    return sorted(items, key=lambda item: (order.index(item.state), -item.verdicts, -item.tests, -item.count))


def _open_by_task(items: Iterable[Item]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {}
    for item in items:
        if item.state is State.OPEN:
            counts.setdefault(item.task_id, Counter())[item.kind] += 1
    return counts
