"""The summary that `triage` prints, as text or as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from fuzzeval.engine.disputes.model import DisputeOrigin
from fuzzeval.engine.guest.values.readable import readable_input
from fuzzeval.engine.model.suite import FindingKind
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.engine.triage.model import Proposal
from fuzzeval.sessions.decisions.keys import KEYS, differences
from fuzzeval.sessions.findings.disputes import Dispute
from fuzzeval.sessions.findings.inbox import GroupItem
from fuzzeval.sessions.findings.review import Diagnosis
from fuzzeval.sessions.findings.triage import State
from fuzzeval.sessions.findings.wording import dispute_heading, effect_text, evidence, heading, remarks
from fuzzeval.tui.cli.output import clipped, command_line, decision_lines

_VALUE_CHARS = 100
_SENTENCE_CHARS = 300
_PROMPT_LINES, _EXAMPLES = 20, 3
_DIAGNOSIS = ("evidence", "line", "step_limit", "driver", "growth")


@dataclass(frozen=True, slots=True)
class TriageSummary:
    """The results of `triage`, ready to print."""

    session: str
    items: list[GroupItem]
    disputes: list[tuple[Dispute, str]]  # each with its task's prompt
    accepted: list[str]  # the tasks that --accept-safe decided on
    unfinished: list[str]
    decisions: dict[str, dict[str, Any]]
    problems: list[str]

    @property
    def open(self) -> int:
        return sum(item.state in (State.OPEN, State.CHECKING) for item in self.items) + sum(
            one.open for one, _ in self.disputes
        )


def document(outcome: TriageSummary) -> dict[str, Any]:
    rest = {name: getattr(outcome, name) for name in ("open", "accepted", "unfinished", "decisions", "problems")}
    disputes = [
        asdict(dispute) | {"examples": [example._asdict() for example in dispute.examples], "prompt": prompt}
        for dispute, prompt in outcome.disputes
    ]
    return {"session": outcome.session, "findings": list(map(_fields, outcome.items)), "disputes": disputes, **rest}


def _fields(item: GroupItem) -> dict[str, Any]:
    fields, smallest, review = asdict(item.group), item.group.findings[0], item.task.review
    diagnosis = review.diagnosis(item.group.key) or Diagnosis(item.group.key)
    del fields["findings"]
    fields |= {"open": item.group.open, "verdicts": item.verdicts, "tests": item.tests}
    fields |= {"input": smallest.input, "kwargs": smallest.kwargs, "detail": smallest.detail}
    fields |= {"error": diagnosis.error or review.error, "diagnosis": diagnosis.flaky and asdict(diagnosis.flaky)}
    if timeout := diagnosis.timeout:
        fields["diagnosis"] = {"ailment": timeout.cause, **{name: getattr(timeout, name) for name in _DIAGNOSIS}}
    fields["proposal"] = None
    if proposal := _proposal_for(item):
        left, lost = (proposal.effect.tally.timeouts, proposal.effect.arcs_lost) if proposal.effect else (None, None)
        fields["proposal"] = asdict(proposal) | {"timeouts_left": left, "arcs_lost": lost}
    fields["remedies"] = [
        asdict(remedy)
        | {"decision": {name: KEYS[name].write(value) for name, value in differences(remedy.decision).items()}}
        | {"recommended": remedy is item.recommended}
        for remedy in item.remedies
    ]
    return fields


def _proposal_for(item: GroupItem) -> Proposal | None:
    return item.task.review.proposal if item.kind is FindingKind.TIMEOUT and item.group.open else None


def describe(outcome: TriageSummary) -> Iterator[str]:
    for item in outcome.items:
        yield f"{item.state:<8} {one_line(item.task_id)}: {heading(item.group)}"
        for label, words in _details(item):
            yield f"  {label:<9} {clipped(words, _VALUE_CHARS if label in ('input', 'output') else _SENTENCE_CHARS)}"
    for dispute, prompt in outcome.disputes:
        yield from _dispute(dispute, prompt)
    if findings := len(outcome.items) + len(outcome.disputes):
        yield ""
    yield f"Findings   {findings:,}, of which {outcome.open:,} open"
    if outcome.accepted:
        yield f"Accepted   the safe decisions for {plural(len(outcome.accepted), 'task')}"
    elif any(item.safe_remedy for item in outcome.items):
        yield f"Safe fixes {one_line(command_line('triage', outcome.session, '--accept-safe'))}"
    yield from decision_lines(outcome.decisions)
    if outcome.unfinished:
        resume = one_line(command_line("run", "--session", outcome.session))
        yield f"Unfinished {plural(len(outcome.unfinished), 'task')}, which may hold more. Finish with: {resume}"
    if outcome.open:
        yield f"Decide     {one_line(command_line('open', outcome.session))}"


def _dispute(dispute: Dispute, prompt: str) -> Iterator[str]:
    by_samples = dispute.origin is DisputeOrigin.SAMPLES
    what = dispute_heading(dispute)
    state = "open    " if dispute.open else "settled "
    yield f"{state} {one_line(dispute.task_id)}: {what}, {dispute.core_count:,} of them seed or core"
    if not dispute.open:
        return
    lines = [line for line in prompt.splitlines() if line.strip()]
    for at, line in enumerate(lines[:_PROMPT_LINES] + (["…"] if len(lines) > _PROMPT_LINES else [])):
        yield f"  {'' if at else 'prompt':<9} {clipped(line, _SENTENCE_CHARS)}"
    for one in dispute.examples[:_EXAMPLES]:
        yield f"  input     {clipped(readable_input(one.input, one.kwargs), _VALUE_CHARS)}  ({one.tier})"
        yield f"  expected  {clipped(one.expected, _VALUE_CHARS)}"
        yield (
            f"  other     {clipped(one.other, _VALUE_CHARS)}"
            + (f"  ({one.votes} of {one.voters} programs)" if by_samples else "")
        )


def _details(item: GroupItem) -> Iterator[tuple[str, str]]:
    review = item.task.review
    yield from evidence(item.group, review.diagnosis(item.group.key))
    for remedy in item.remedies:
        said = remarks(remedy, item)
        yield "remedy", remedy.label + (f" ({said})" if said else "")
        if effect := effect_text(remedy, item.task.tally_for(item.kind)):
            yield "", f"  {effect}"
    if review.error:
        yield "error", review.error
