"""One of a dispute's examples, as lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.task import Tier
from fuzzeval.tui.text.figures import TIER_TONES, bar, input_text
from fuzzeval.tui.text.styled import Line, chop, labelled
from fuzzeval.tui.text.verdicts import INDENT, contrast, value_rows

if TYPE_CHECKING:
    from fuzzeval.engine.disputes.model import DisputedTest
    from fuzzeval.sessions.findings.disputes import Dispute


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
