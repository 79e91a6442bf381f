"""A finding of the inbox, its remedies and a decision's outcome, as lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fuzzeval.engine.safe_text import plural
from fuzzeval.engine.triage.model import Remedy
from fuzzeval.sessions.findings import wording
from fuzzeval.sessions.findings.inbox import DecidedTask, DisputeItem, GroupItem
from fuzzeval.tui.text.figures import input_of
from fuzzeval.tui.text.styled import Line, Span, at_most, chop, labelled, prose, spread, wrap

if TYPE_CHECKING:
    from fuzzeval.sessions.findings.inbox import Item

VIEWS = {"timeout": "timeouts", "flaky": "flaky", "dispute": "disputes"}  # the view that shows each kind
STANDINGS = {
    "queued": ("· queued", "muted"),
    "fuzzing": ("▶ fuzzing", "accent"),
    "checking": ("▶ checking", "accent"),
    "settled": ("✓ settled", "good"),
    "in force": ("✓ in force", "good"),
    "left out": ("» left out", "muted"),
    "not settled": ("✗ not settled", "bad"),
    "no tests": ("✗ no tests", "bad"),
}
_INDENT = 11
_VALUE_ROWS = 3


def what(item: Item) -> Line:
    if item.kind == "timeout":
        return [(f"! {plural(item.count, 'timeout')}", "warn")]
    return [(f"~ {item.count:,} flaky", "number") if item.kind == "flaky" else (f"≠ {item.count:,} disputed", "name")]


def next_step(item: Item, untried: str) -> Span:
    """`untried` is what to say while the remedies have not been tried."""
    if item.state != "open":
        return ("✓ kept", "good") if isinstance(item, DisputeItem) else STANDINGS[item.state]
    if isinstance(item, DisputeItem):
        return "Enter to judge it", "muted"
    if item.recommended:
        return f"★ {item.recommended.label}", "good"
    if item.task.review.error:
        return "✗ the trials failed", "bad"
    if trials := [remedy for remedy in item.remedies if remedy.name not in ("drop", "skip")]:
        return f"▶ tried {sum(bool(remedy.effect) for remedy in trials)} of {len(trials)}", "accent"
    return untried, "muted"


def _heading(item: Item) -> str:
    return wording.heading(item.group) if isinstance(item, GroupItem) else wording.dispute_heading(item.dispute)


def title_lines(item: Item, place: tuple[int, int], untried: str, width: int) -> list[Line]:
    """The two lines above a finding's evidence."""
    title: Line = [(f" {item.task_id}  ", "bold"), (_heading(item), "")]
    text, tone = next_step(item, untried)
    if item.state == "open" and isinstance(item, DisputeItem):
        text = "Read the prompt: y keeps the test if the reference is right, d drops it."
    step: Line = [(f" {text}", tone), ("  a applies it" if item.recommended else "", "muted")]
    return [spread(title, [], width), spread(step, [(f" {place[0]} of {place[1]} ", "muted")], width)]


def result(remedy: Remedy, item: GroupItem) -> Span:
    """Whether the remedy works, in a word or two."""
    if remedy.label == (item.recommended and item.recommended.label):
        return "★ best", "good bold"
    if remedy.effect and not remedy.effect.works:
        return "✗ fails", "bad"
    if remedy.may_fail_right_programs or remedy.may_pass_wrong_programs:
        return "! risky", "warn"
    return ("✓ works", "good") if remedy.effect else ("", "")


def _at_stake(item: Item) -> str:
    if isinstance(item, DisputeItem):
        if item.verdicts:
            return f"The verdicts of {plural(item.verdicts, 'sample')} could change either way."
        return (
            "No sample passes the base tests yet."
            if item.dispute.core_count
            else "No main score. These are edge tests, whose inputs the task may not allow."
        )
    if not item.tests:
        return "No test: the suite is full without these inputs."
    passing = f", and {plural(item.verdicts, 'sample')} pass without them" if item.verdicts else ""
    return f"The suite is short. Up to {item.tests:,} of these inputs would be tests{passing}."


def _remedy_lines(remedy: Remedy, item: GroupItem, width: int) -> list[Line]:
    available, (mark, tone) = width - _INDENT - 1, result(remedy, item)
    effect = wording.effect_text(remedy, item.task.tally_for(item.kind)) or "not tried yet"
    effect += f"; {risk}" if (risk := wording.risk(remedy)) else ""
    rows = [
        *wrap(remedy.label, "bold" if remedy is item.recommended else "", available),
        *wrap(effect, "muted", available),
    ]
    return labelled(f" {mark or '·'}", rows, _INDENT, tone or "muted")


def item_lines(item: Item, width: int) -> list[Line]:
    """What it is, the best remedy and the evidence; then the other remedies."""
    available, lines = width - _INDENT - 1, prose("finding", _heading(item), "", width, _INDENT)
    if isinstance(item, DisputeItem):
        evidence = [
            pair
            for one in item.dispute.examples[:1]
            for pair in (("input", input_of(one)), ("reference", one.expected), ("other", one.other))
        ]
        others: Sequence[Line] = []
    else:
        review = item.task.review
        lines += _remedy_lines(item.recommended, item, width) if item.recommended else []
        evidence = [*wording.evidence(item.group, review.diagnosis(item.group.key)), ("error", review.error)]
        rest = (remedy for remedy in item.remedies if remedy is not item.recommended)
        others = [line for remedy in rest for line in _remedy_lines(remedy, item, width)]
    for label, text in evidence:
        if label in ("input", "output", "reference", "other"):
            rows = at_most(chop([(text[: available * (_VALUE_ROWS + 1)], "string")], available), _VALUE_ROWS, available)
            lines += labelled(f" {label}", rows, _INDENT)
        else:
            lines += prose(label, text, "", width, _INDENT)
    lines += prose("at stake", _at_stake(item) if item.state == "open" else "", "", width, _INDENT)
    return [*lines, [], [(" Other remedies (m)", "bold")], *others] if others else lines


def outcome_lines(decided: Sequence[DecidedTask], note: str, width: int) -> list[Line]:
    """What has come of the latest decisions."""
    available = width - 2
    if len(decided) == 1:
        word, sentence = wording.standing(decided[0])
        lines = chop([STANDINGS[word], (f"  {sentence}", "")], available)
        lines = [*at_most(lines, 2, available), *wrap(wording.decision_effect(decided[0]), "", available)[:2]]
    else:
        counts = Counter(wording.standing(one)[0] for one in decided)
        lines = [[(f"{STANDINGS[word][0]} {count:,}   ", STANDINGS[word][1]) for word, count in counts.items()]]
    return labelled("", [*filter(None, lines), *(wrap(note, "muted", available) if note else ())], 1)
