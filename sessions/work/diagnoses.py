"""Diagnosing many findings at once, as jobs on the pool, and the decisions that are safe to make from the results."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import FindingKind
from fuzzeval.engine.triage.constraints import propose
from fuzzeval.engine.triage.flaky import diagnose_flaky
from fuzzeval.engine.triage.model import FlakyDiagnosis, Proposal, TimeoutDiagnosis
from fuzzeval.engine.triage.timeouts import diagnose_timeout
from fuzzeval.sessions.decisions.keys import differences
from fuzzeval.sessions.findings.triage import FindingGroup
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.sessions.work.coordinator import Workers, run_batch
from fuzzeval.sessions.workers.assignment import Assignment, Lost


@dataclass(frozen=True, slots=True)
class Advice:
    """The diagnosis of a group of findings, and what could be decided about it."""

    group: FindingGroup
    timeout: TimeoutDiagnosis | None = None  # of the smallest input
    proposal: Proposal | None = None  # for all of the task's timeouts, if they are open
    flaky: FlakyDiagnosis | None = None
    error: str = ""  # why the task's code could not be examined
    lost: bool = False  # its worker died, which is FuzzEval's fault


class _AdviceJob(NamedTuple):
    detail: TaskDetail
    groups: dict[int, FindingGroup]  # of one task, by place in the list

    def run(self, servers: Servers) -> Generator[tuple[int, Advice], None, None]:
        task, suite = self.detail.task, self.detail.suite
        proposals: list[Proposal | None] = []
        for place, group in self.groups.items():
            advice = Advice(group)
            try:
                if group.kind is FindingKind.FLAKY:
                    advice = replace(advice, flaky=diagnose_flaky(servers, task, suite, group.findings[0]))
                else:
                    advice = replace(advice, timeout=diagnose_timeout(servers, task, suite, group.findings[0]))
                    if group.open:
                        proposals = proposals or [None, *propose(servers, task, suite, self.detail.row.settings)]
                        advice = replace(advice, proposal=proposals[-1])
            except RemoteFault as fault:
                advice = replace(advice, error=str(fault))
            yield place, advice


class _AdviceAssignment(Assignment):
    def __init__(self, store: Store, task_id: str, groups: dict[int, FindingGroup], found: dict[int, Advice]) -> None:
        self._store, self.label, self._groups, self._found = store, task_id, groups, found

    def job(self) -> _AdviceJob:
        return _AdviceJob(self._store.detail(self.label), self._groups)

    def record(self, event: object) -> None:
        if isinstance(event, tuple):
            self._found[event[0]] = event[1]
        elif isinstance(event, Lost):
            for place, group in self._groups.items():
                self._found.setdefault(place, Advice(group, error=event.reason, lost=True))


def advise(
    store: Store, groups: Sequence[FindingGroup], workers: Workers, on_progress: Callable[[int, int], None]
) -> list[Advice]:
    """One for each group, in the same sequence. Each task is one job."""
    by_task: defaultdict[str, dict[int, FindingGroup]] = defaultdict(dict)
    for place, group in enumerate(groups):
        by_task[group.task_id][place] = group
    found: dict[int, Advice] = {}
    assignments = (_AdviceAssignment(store, task_id, own, found) for task_id, own in by_task.items())
    run_batch(store, workers, assignments, lambda: on_progress(len(found), len(groups)))
    return [found[place] for place in range(len(groups))]


def safe_decision(decision: Decision, advices: Sequence[Advice]) -> tuple[Decision, str]:
    """One task's decision with its safe proposal and each open cause's first safe remedy added, and the reason."""
    safe, reasons = decision, []
    for one in advices:
        if one.timeout and one.proposal and one.proposal.safe:
            safe = one.proposal.applied_to(decision)
            reasons.append(f"Timeouts: {one.timeout.cause}, at line {one.timeout.line}.")
    for found in (one.flaky for one in advices if one.group.open):
        if found and (remedy := next((remedy for remedy in found.remedies if remedy.safe), None)):
            safe = replace(safe, **differences(remedy.decision, decision))
            reasons.append(f"Flaky: {found.cause}.")
    return safe, " ".join(reasons)
