"""The decisions that one action on several findings comes to."""

from __future__ import annotations

from collections.abc import Iterable

from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.triage.model import Remedy
from fuzzeval.sessions.decisions.editor import Choice
from fuzzeval.sessions.findings.disputes import resolved
from fuzzeval.sessions.findings.inbox import KEEP, DisputeItem, GroupItem, Item
from fuzzeval.sessions.findings.wording import reason_for
from fuzzeval.sessions.store.queries import reviews
from fuzzeval.sessions.store.session import Store

Answer = tuple[Item, Remedy | str]  # a remedy, LEAVE_OUT, or for a dispute KEEP


def choices(store: Store, answers: Iterable[Answer]) -> dict[str, Choice]:
    """By task. A remedy is passed over if the task has changed since it was listed."""
    chosen: dict[str, Choice] = {}
    remedied = set()
    for item, action in answers:
        decision, reasons = chosen.get(item.task_id) or (store.decision(item.task_id), "")
        if isinstance(item, DisputeItem):
            decision = resolved(decision, item.dispute, "keep" if action == KEEP else "drop")
            reason = f"Disputed by the {item.dispute.origin}."
        elif isinstance(action, Remedy) and reviews.basis(store, item.task_id) != item.task.basis:
            continue
        else:
            if (item.task_id, item.kind) not in remedied:  # One remedy serves all of a task's groups of a kind.
                decision = _with(decision, item, action)
            remedied.add((item.task_id, item.kind))
            reason = reason_for(item.group, item.task.review.diagnosis(item.group.key))
        chosen[item.task_id] = Choice(decision, reasons if reason in reasons else f"{reasons} {reason}".strip())
    return chosen


def _with(decision: Decision, item: GroupItem, action: Remedy | str) -> Decision:
    if isinstance(action, Remedy):
        return decision.with_changes(item.task.decision, action.decision)
    return decision.dropping(item.kind.value)
