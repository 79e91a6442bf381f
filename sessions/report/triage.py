"""The report's sections on findings and decisions, with the evidence that triage has for each."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from fuzzeval.engine.guest.values.readable import readable, readable_input
from fuzzeval.sessions.findings import wording
from fuzzeval.sessions.findings.disputes import Dispute
from fuzzeval.sessions.findings.inbox import DecidedTask, DisputeItem, GroupItem, Inbox
from fuzzeval.sessions.findings.review import load_review
from fuzzeval.sessions.findings.summary import RunSummary
from fuzzeval.sessions.report.document import Code, Fold, Heading, Paragraph, Part, ReportTable, shortened
from fuzzeval.sessions.store.session import Store

_EXAMPLES, _LONGEST = 3, 400


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _evidence(lines: Iterator[tuple[str, str]]) -> Code:
    return Code("\n".join(f"{label:<10}{_clipped(text)}" for label, text in lines))


def findings(inbox: Inbox) -> Iterator[Part]:
    if not inbox.items:
        return
    yield Heading("Findings")
    yield Paragraph(
        f"Open: {inbox.open:,} of {len(inbox.items):,}. Those on which the most verdicts and tests hang come first."
    )
    groups = [item for item in inbox.items if isinstance(item, GroupItem)]
    if bare := sum(item.task.review.diagnosis(item.group.key) is None for item in groups):
        advice = "`fuzzeval-tui triage`, or the app's inbox, diagnoses them and tries their remedies."
        yield Paragraph(f"Not diagnosed yet: {bare:,}. {advice}", aside=True)
    yield from shortened(
        [_dispute(one.dispute) if isinstance(one, DisputeItem) else _group(one) for one in inbox.items]
    )


def _group(item: GroupItem) -> Fold:
    parts: list[Part] = [_evidence(wording.evidence(item.group, item.task.review.diagnosis(item.group.key)))]
    if item.remedies:
        tally = item.task.tally_for(item.kind)
        rows = [(one.label, wording.effect_text(one, tally), wording.remarks(one, item)) for one in item.remedies]
        parts.append(ReportTable(("remedy", "under another seed", ""), rows))
    return Fold(f"{item.task_id}: {wording.heading(item.group)} ({item.state})", parts)


def _dispute(dispute: Dispute) -> Fold:
    rows = [
        tuple(map(_clipped, (readable_input(one.input, one.kwargs), readable(one.expected), readable(one.other))))
        for one in dispute.examples[:_EXAMPLES]
    ]
    state = "open" if dispute.open else "settled"
    return Fold(
        f"{dispute.task_id}: {wording.dispute_heading(dispute)} ({state})",
        [ReportTable(("input", "reference", "other answer"), rows)],
    )


def decisions(store: Store, summary: RunSummary, inbox: Inbox) -> Iterator[Part]:
    yield Heading("Decisions")
    if summary.decisions_error:
        yield Paragraph(f"Not applied: {summary.decisions_error}")
    yield Paragraph(f"Decisions are in force for {len(summary.decisions):,} of {summary.tasks:,} tasks.")
    folds = [_decision(store, id_, values, inbox.decided.get(id_)) for id_, values in summary.decisions.items()]
    yield from shortened(folds)


def _decision(store: Store, task_id: str, values: dict[str, Any], decided: DecidedTask | None) -> Fold:
    keys = {name: value for name, value in values.items() if name != "notes"}
    origins = dict.fromkeys(note["origin"] for note in values["notes"])
    parts: list[Part] = [Paragraph(note["reason"]) for note in values["notes"] if note["reason"]]
    settings = (
        f"{name}:\n{value}" if name == "reference" else f"{name} = {json.dumps(value)}" for name, value in keys.items()
    )
    parts.append(Code("\n".join(settings)))
    if decided and decided.task.before:
        parts += (
            _evidence(wording.evidence(None, one)) for one in load_review(store, decided.task.before.basis).diagnoses
        )
        parts.append(Paragraph(f"Its effect: {wording.decision_effect(decided) or 'not known yet'}."))
    if decided and (sentence := wording.standing(decided)[1]):
        parts.append(Paragraph(sentence))
    return Fold(f"{task_id}: {', '.join(keys)} ({', '.join(origins)})", parts)
