"""A dispute's row, and one of its examples as lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.task import Tier
from fuzzeval.tui.text.figures import TIER_TONES, bar, input_of, input_text
from fuzzeval.tui.text.styled import Line, chop, labelled
from fuzzeval.tui.text.verdicts import INDENT, contrast, value_rows
from fuzzeval.tui.widgets.table import Column

if TYPE_CHECKING:
    from fuzzeval.engine.disputes.model import DisputedTest
    from fuzzeval.sessions.findings.disputes import Dispute

_ABOUT = """
A test is disputed when another program gives another answer for it:
a second reference, given with --second-reference, or most of the samples
that pass the base tests, once several are graded (5, then +).
So is an example in the prompt that the reference contradicts.

A dispute changes no score until you decide it."""
EMPTY = f"No disputes.\n{_ABOUT}"
SEARCHING = f"No disputes yet. A task's are found after it is fuzzed and graded.\n{_ABOUT}"


def dispute_columns() -> list[Column[Dispute]]:
    def first(dispute: Dispute) -> Line:
        return [(input_of(example), "muted") for example in dispute.examples[:1]]

    return [
        Column("raised by", 9, lambda row: [(row.origin, "")], lambda row: row.origin, up_to=16),
        Column("tests", 5, lambda row: [(f"{row.count:,}", "")], lambda row: -row.count, right=True),
        Column("core", 5, lambda row: [(f"{row.core_count:,}", "")], lambda row: -row.core_count, right=True),
        Column("such as", 10, first, grow=1, spare=1),
    ]


def who(dispute: Dispute, example: DisputedTest) -> str:
    if dispute.origin == "samples":
        return f"{example.votes:,} of {example.voters:,} samples that pass the base tests"
    return f"the {dispute.origin}"


def example_lines(dispute: Dispute, example: DisputedTest, decision: Decision, width: int) -> list[Line]:
    available, texts = width - INDENT - 1, (example.input, example.kwargs)
    given: Line = [(input_text(*texts), "bold"), (f"  {example.tier} test", TIER_TONES[Tier(example.tier)])]
    for word, settled in (("kept", decision.kept_tests), ("dropped", decision.dropped_tests)):
        if texts in settled:
            given.append((f"  ✓ {word}", "good"))
    votes = [*bar(example.votes, example.voters, 10, "number"), (" ", "")] if dispute.origin == "samples" else []
    return [
        *labelled(" input", value_rows(given, available), INDENT),
        *contrast((" reference", example.expected, "name"), (" other", example.other, "number"), width),
        *labelled(" said by", chop([*votes, (who(dispute, example), "")], available), INDENT),
    ]
