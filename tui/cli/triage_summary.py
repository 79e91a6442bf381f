"""The summary that `triage` prints, as text or as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from fuzzeval.engine.disputes.model import DisputeOrigin
from fuzzeval.engine.guest.values.readable import readable, readable_input
from fuzzeval.engine.model.suite import FindingKind
from fuzzeval.engine.safe_text import one_line
from fuzzeval.engine.triage.model import FACTOR_NAMES, NO_PROOF, Proposal
from fuzzeval.sessions.decisions.keys import KEYS, differences
from fuzzeval.sessions.findings.disputes import Dispute
from fuzzeval.sessions.work.diagnoses import Advice
from fuzzeval.tui.cli.output import clipped, command_line, decision_lines
from fuzzeval.tui.text.plain import plural

_VALUE_CHARS = 100
_SENTENCE_CHARS = 300
_PROMPT_LINES, _EXAMPLES = 20, 3
_DIAGNOSIS = ("evidence", "line", "step_limit", "driver", "growth")


@dataclass(frozen=True, slots=True)
class TriageSummary:
    """The results of `triage`, ready to print."""

    session: str
    advices: list[Advice]
    disputes: list[tuple[Dispute, str]]  # each with its task's prompt
    accepted: list[str]  # the tasks that --accept-safe decided on
    unfinished: list[str]
    decisions: dict[str, dict[str, Any]]
    problems: list[str]

    @property
    def open(self) -> int:
        return sum(advice.group.open for advice in self.advices) + sum(one.open for one, _ in self.disputes)


def document(outcome: TriageSummary) -> dict[str, Any]:
    rest = {name: getattr(outcome, name) for name in ("open", "accepted", "unfinished", "decisions", "problems")}
    disputes = [
        asdict(dispute) | {"examples": [example._asdict() for example in dispute.examples], "prompt": prompt}
        for dispute, prompt in outcome.disputes
    ]
    return {"session": outcome.session, "findings": list(map(_fields, outcome.advices)), "disputes": disputes, **rest}


def _fields(advice: Advice) -> dict[str, Any]:
    fields, smallest = asdict(advice.group), advice.group.findings[0]
    del fields["findings"]
    fields |= {"input": smallest.input, "kwargs": smallest.kwargs, "detail": smallest.detail, "error": advice.error}
    fields["diagnosis"] = advice.timeout and {
        "ailment": advice.timeout.cause,
        **{name: getattr(advice.timeout, name) for name in _DIAGNOSIS},
    }
    fields["proposal"] = advice.proposal and asdict(advice.proposal)
    fields["remedies"] = []
    if found := advice.flaky:
        fields["diagnosis"] = {name: value for name, value in asdict(found).items() if name != "remedies"}
        for remedy in found.remedies:
            keys = {name: KEYS[name].write(value) for name, value in differences(remedy.decision).items()}
            fields["remedies"].append(asdict(remedy) | {"decision": keys})
    return fields


def describe(outcome: TriageSummary) -> Iterator[str]:
    for advice in outcome.advices:
        yield _heading(advice)
        yield from (f"  {label:<9} {clipped(words, _SENTENCE_CHARS)}" for label, words in _details(advice))
    for dispute, prompt in outcome.disputes:
        yield from _dispute(dispute, prompt)
    if findings := len(outcome.advices) + len(outcome.disputes):
        yield ""
    yield f"Findings   {findings:,}, of which {outcome.open:,} open"
    if outcome.accepted:
        yield f"Accepted   the safe decisions for {plural(len(outcome.accepted), 'task')}"
    elif any(map(_has_safe_fix, outcome.advices)):
        yield f"Safe fixes {one_line(command_line('triage', outcome.session, '--accept-safe'))}"
    yield from decision_lines(outcome.decisions)
    if outcome.unfinished:
        resume = one_line(command_line("run", "--session", outcome.session))
        yield f"Unfinished {plural(len(outcome.unfinished), 'task')}, which may hold more. Finish with: {resume}"
    if outcome.open:
        yield f"Decide     {one_line(command_line('open', outcome.session))}"


def _dispute(dispute: Dispute, prompt: str) -> Iterator[str]:
    by_samples = dispute.origin is DisputeOrigin.SAMPLES
    what = f"{plural(dispute.count, 'test')} disputed by the {dispute.origin}"
    state = "open   " if dispute.open else "settled"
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


def _heading(advice: Advice) -> str:
    group = advice.group
    if group.kind is FindingKind.TIMEOUT:
        what = f"{plural(group.count, 'timeout')} ({group.cause}){f' at line {group.line}' if group.line else ''}"
        cost = f"{group.share:.0%} of its steps, about {group.wasted_s:.2f} s"
    else:
        what, cost = f"{plural(group.count, 'flaky input')} ({group.cause})", f"{group.share:.0%} of those rechecked"
    return f"{'open   ' if group.open else 'settled'} {one_line(group.task_id)}: {what}, {cost}"


def _details(advice: Advice) -> Iterator[tuple[str, str]]:
    smallest = advice.flaky or advice.group.findings[0]
    yield "input", clipped(readable_input(smallest.input, smallest.kwargs), _VALUE_CHARS)
    if timeout := advice.timeout:
        yield "diagnosis", timeout.cause
        yield from (("", sentence) for sentence in timeout.evidence)
        if advice.proposal:
            yield from _proposal(advice.proposal)
        elif advice.group.open and not advice.error:
            yield "proposal", 'none: no simple bound helps. Write a constraint, or drop = ["timeout"]'
    if found := advice.flaky:
        yield from (("output", clipped(readable(output), _VALUE_CHARS)) for output in found.outputs)
        varied = [FACTOR_NAMES.get(factor, factor) for factor, changed in found.proof.items() if changed]
        unproved = "it did not vary again" if found.proof else NO_PROOF
        yield "proof", f"it changes with {', '.join(varied)} alone" if varied else unproved
        if found.divergence:
            yield "", found.divergence
        if advice.group.open:
            yield from (("remedy", remedy.label + (" (safe)" if remedy.safe else "")) for remedy in found.remedies)
    if advice.error:
        yield "error", advice.error


def _proposal(proposal: Proposal) -> Iterator[tuple[str, str]]:
    preview = proposal.preview
    parts = [preview.constraint, f"step_limit = {proposal.step_limit:_}" if proposal.step_limit else ""]
    yield "proposal", ", with ".join(filter(None, parts)) + (" (safe)" if proposal.safe else "")
    excluded = {"known timeouts": preview.timeouts, "tests": preview.tests, "seeds": preview.seeds}
    yield "", "It excludes " + ", ".join(f"{some:,} of {whole:,} {what}" for what, (some, whole) in excluded.items())
    if proposal.timeouts_left is not None:
        lost = plural(proposal.arcs_lost or 0, "arc")
        yield "", f"Under another seed: {plural(proposal.timeouts_left, 'timeout')} left, {lost} lost"


def _has_safe_fix(advice: Advice) -> bool:
    remedies = advice.flaky.remedies if advice.flaky else ()
    return bool(advice.group.open and ((advice.proposal and advice.proposal.safe) or any(one.safe for one in remedies)))
