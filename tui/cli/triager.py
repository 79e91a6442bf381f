"""Carrying out `triage`: diagnosing the findings, making the safe decisions, and judging what is left."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fuzzeval.sessions.decisions.applying import applied, apply, read_own
from fuzzeval.sessions.decisions.editor import DecisionEditor
from fuzzeval.sessions.findings.choices import choices
from fuzzeval.sessions.findings.disputes import disputes
from fuzzeval.sessions.findings.inbox import GroupItem, InboxReader
from fuzzeval.sessions.findings.triage import State
from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.coordinator import Workers, run_batch
from fuzzeval.sessions.work.launch import Launched
from fuzzeval.sessions.work.reviewing import ReviewAssignment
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
        if asked.accept_safe:
            triage.accept_safe(chosen, task_ids)
        items = triage.reviewed(chosen, only_check=asked.check and not asked.accept_safe)
        unfinished = list(filter(WorkQueue(store).has_work, task_ids))
        disputed = [(one, store.task(one.task_id).prompt) for one in disputes(store) if one.task_id in chosen]
        decisions = applied(store, task_ids)
        outcome = TriageSummary(str(store.folder), items, disputed, triage.accepted, unfinished, decisions, problems)
    tell_problems(problems)
    if asked.as_json:
        show_json(document(outcome))
    else:
        show("\n".join(describe(outcome)))
    if triage.abandoned or triage.lost:
        return Exit.FAULT
    # An unfinished task may hold findings that nobody has seen.
    failed = asked.check and (outcome.open or unfinished)
    return Exit.BAD_INPUT if problems else Exit.CHECK_FAILED if failed else Exit.OK


class _Triage:
    def __init__(self, store: Store, asked: TriageOptions) -> None:
        self._store, self._asked = store, asked
        self.accepted: list[str] = []
        self.abandoned: list[str] = []
        self.lost = False  # a review's worker died

    @cached_property
    def _isolation(self) -> str:
        return choose_isolation(self._asked.isolation, self._store.overview().isolation)

    def reviewed(self, task_ids: Collection[str], *, only_check: bool = False) -> list[GroupItem]:
        """The tasks' timeouts and flaky inputs, once the reviews that are due have been made."""
        inbox = InboxReader().read(self._store)
        due = [
            ReviewAssignment(self._store, task, only_check=only_check)
            for task in inbox.to_review()
            if task.row.id in task_ids and (State.CHECKING in task.states.values() or not only_check)
        ]
        if due:
            with ProgressDisplay() as display:
                show_count = display.counter("Checking" if only_check else "Trying remedies", "tasks")
                workers = Workers(self._isolation, self._asked.jobs)
                run_batch(self._store, workers, due, lambda: show_count(sum(one.has_ended for one in due), len(due)))
        self.lost |= any(one.found.review.error for one in due)
        # A read-only session has not kept the reviews.
        inbox = InboxReader().read(self._store, {one.label: one.found for one in due})
        return [item for item in inbox.items if isinstance(item, GroupItem) and item.task_id in task_ids]

    def accept_safe(self, chosen: Collection[str], task_ids: Sequence[str]) -> None:
        store, work_queue = self._store, WorkQueue(self._store)
        store.require_writable()
        with Lock.acquire(store.folder) as lock:
            answers = [(item, remedy) for item in self.reviewed(chosen) if (remedy := item.safe_remedy)]
            DecisionEditor(store).decide(accepted := choices(store, answers))
            self.accepted = list(accepted)
            # An earlier command may have been stopped between a decision and its fuzzing.
            left = [task_id for task_id in task_ids if (row := store.row(task_id)).decided and not row.status.finished]
            redone = list(dict.fromkeys([*self.accepted, *left]))
            if any(map(work_queue.has_work, redone)):
                work_queue.begin(redone)
                work_queue.set_isolation(self._isolation)
                self.abandoned = coordinate(Launched(store, lock, redone, ()), self._asked.jobs)
