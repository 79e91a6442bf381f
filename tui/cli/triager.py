"""Carrying out `triage`: diagnosing the findings, making the safe decisions, and judging what is left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fuzzeval.engine.model.suite import FindingKind
from fuzzeval.sessions.decisions.applying import applied, apply, read_own
from fuzzeval.sessions.decisions.editor import DecisionEditor
from fuzzeval.sessions.findings.disputes import disputes
from fuzzeval.sessions.findings.triage import FindingGroup, groups
from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.coordinator import Workers
from fuzzeval.sessions.work.diagnoses import Advice, advise, safe_decision
from fuzzeval.sessions.work.launch import Launched
from fuzzeval.sessions.workers.isolation import choose_isolation
from fuzzeval.tui.cli.coordinating import coordinate
from fuzzeval.tui.cli.exits import Exit
from fuzzeval.tui.cli.output import show, show_json, tell_problems
from fuzzeval.tui.cli.progress import ProgressDisplay
from fuzzeval.tui.cli.triage_summary import TriageSummary, describe, document


@dataclass(frozen=True, slots=True)
class TriageOptions:
    """The options that `triage` was given."""

    patterns: Sequence[str]
    accept_safe: bool
    check: bool
    jobs: int | None
    isolation: str | None
    as_json: bool


def run(session: Path, asked: TriageOptions) -> Exit:
    with Store.open(session) as store:
        task_ids, problems = store.select(asked.patterns)
        (apply if store.writable else read_own)(store)
        triage = _Triage(store, asked)
        chosen = set(task_ids)
        found = triage.groups(chosen)
        if asked.accept_safe:
            advices = triage.accept_safe(found, task_ids)
        else:
            advices = list(map(Advice, found)) if asked.check else triage.advise(found)
        unfinished = list(filter(WorkQueue(store).has_work, task_ids))
        disputed = [(one, store.task(one.task_id).prompt) for one in disputes(store) if one.task_id in chosen]
        decisions = applied(store, task_ids)
        outcome = TriageSummary(str(store.folder), advices, disputed, triage.accepted, unfinished, decisions, problems)
    tell_problems(problems)
    if asked.as_json:
        show_json(document(outcome))
    else:
        show("\n".join(describe(outcome)))
    if triage.abandoned or any(advice.lost for advice in advices):
        return Exit.FAULT
    # An unfinished task may hold findings that nobody has seen.
    failed = asked.check and (outcome.open or unfinished)
    return Exit.BAD_INPUT if problems else Exit.CHECK_FAILED if failed else Exit.OK


class _Triage:
    def __init__(self, store: Store, asked: TriageOptions) -> None:
        self._store, self._asked = store, asked
        self.accepted: list[str] = []
        self.abandoned: list[str] = []

    @cached_property
    def _isolation(self) -> str:
        return choose_isolation(self._asked.isolation, self._store.overview().isolation)

    def groups(self, task_ids: Collection[str]) -> list[FindingGroup]:
        return [group for kind in FindingKind for group in groups(self._store, kind) if group.task_id in task_ids]

    def advise(self, found: Sequence[FindingGroup]) -> list[Advice]:
        if not found:
            return []
        with ProgressDisplay() as display:
            return advise(
                self._store,
                found,
                Workers(self._isolation, self._asked.jobs),
                display.counter("Diagnosing", "findings"),
            )

    def accept_safe(self, found: Sequence[FindingGroup], task_ids: Sequence[str]) -> list[Advice]:
        """Returns what is left. Only open findings are diagnosed."""
        store, work_queue = self._store, WorkQueue(self._store)
        store.require_writable()
        with Lock.acquire(store.folder) as lock:
            before = {group.task_id: store.decision(group.task_id) for group in found}
            advices, by_task = self._advise_open(found), defaultdict(list)
            for advice in advices:
                by_task[advice.group.task_id].append(advice)
            for task_id, own in by_task.items():
                decision, reason = safe_decision(before[task_id], own)
                # Advice does not hold for a task that the user has decided on meanwhile.
                if decision != before[task_id] == store.decision(task_id):
                    DecisionEditor(store).decide(task_id, decision, reason)
                    self.accepted.append(task_id)
            # An earlier command may have been stopped between a decision and its fuzzing.
            left = [task_id for task_id in task_ids if (row := store.row(task_id)).decided and not row.status.finished]
            redone = list(dict.fromkeys([*self.accepted, *left]))
            if any(map(work_queue.has_work, redone)):
                work_queue.begin(redone)
                work_queue.set_isolation(self._isolation)
                self.abandoned = coordinate(Launched(store, lock, redone, ()), self._asked.jobs)
        untouched = [advice for advice in advices if advice.group.task_id not in redone]
        return untouched + self._advise_open(self.groups(redone))

    def _advise_open(self, found: Sequence[FindingGroup]) -> list[Advice]:
        return self.advise([group for group in found if group.open]) + [Advice(g) for g in found if not g.open]
