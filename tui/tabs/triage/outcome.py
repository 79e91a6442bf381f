"""What came of a decision: the task's counts before it, and after being fuzzed again."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import FindingKind, Status
from fuzzeval.sessions.store.views import RunState, TaskRow
from fuzzeval.tui.text.figures import bar
from fuzzeval.tui.text.plain import plural
from fuzzeval.tui.text.styled import Line, Span, at_most, chop, labelled, wrap


@dataclass(frozen=True, slots=True)
class DecisionEffect:
    """A decision, with the task's counts from before it."""

    label: str
    before: TaskRow
    decision: Decision
    path: Path | None = None  # of a reference that is being edited
    advice: str = ""


def _left(row: TaskRow, kind: FindingKind) -> int:
    return row.tally.timeouts if kind is FindingKind.TIMEOUT else row.tally.dropped


def _verdict(outcome: DecisionEffect, row: TaskRow, kind: FindingKind) -> Span:
    if row.status is Status.SKIPPED:
        return "» Skipped: it is graded on its base tests.", "name"
    if not row.tally.tests:
        return "✗ No tests are left.", "bad"
    if row.tally.arcs_total - row.tally.arcs > outcome.before.tally.arcs_total - outcome.before.tally.arcs:
        return "! Arcs were lost.", "warn"
    if not _left(row, kind):
        return "✓ It worked.", "good"
    if kind in outcome.decision.drop:
        return "✓ Left excluded.", "good"
    return ("! Some are left.", "warn") if _left(row, kind) < _left(outcome.before, kind) else ("✗ No better.", "bad")


def _result(outcome: DecisionEffect, row: TaskRow, kind: FindingKind, width: int) -> list[Line]:
    text, tone = _verdict(outcome, row, kind)
    line: Line = [(text, f"{tone} bold")]
    if row.status is Status.SKIPPED:
        return [line]
    before = outcome.before
    for name, old, new in (
        ("timeouts" if kind is FindingKind.TIMEOUT else "dropped", _left(before, kind), _left(row, kind)),
        ("tests", before.tally.tests, row.tally.tests),
        ("arcs", before.tally.arcs, row.tally.arcs),
    ):
        line += [(f"   {name} ", "muted"), (f"{old:,} → ", ""), (f"{new:,}", "bold")]
    return chop(line, width) + (at_most(wrap(row.reason, "muted", width), 2, width) if row.reason else [])


def outcome_lines(outcome: DecisionEffect, row: TaskRow, kind: FindingKind, state: RunState, width: int) -> list[Line]:
    available, next_step = width - 2, "skip the task" if outcome.decision.skip else "fuzz the task again"
    lines = chop([("watching ", "muted"), (str(outcome.path), "")], available) if outcome.path else []
    if outcome.path and row.status.finished and replace(row.tally, secs=0) == replace(outcome.before.tally, secs=0):
        lines += wrap(
            f"{outcome.advice} No change so far; each save fuzzes the task again.".strip(), "muted", available
        )
    elif row.status.finished and row != outcome.before:
        lines += _result(outcome, row, kind, available)
    elif row.status is Status.FUZZING:
        tests, target = row.tally.tests, row.settings.target
        counts = f" {tests}/{target} tests, {plural(row.tally.timeouts, 'timeout')}"
        lines.append([("▶ Fuzzing again ", "accent bold"), *bar(tests, target, 20, "accent"), (counts, "")])
    elif state in (RunState.PAUSED, RunState.FAILED):
        lines.append([(f"· The run is {state}. Press p to {next_step}.", "warn")])
    else:
        lines.append([(f"· Waiting for a worker to {next_step}.", "muted")])
    return labelled("", lines, 1)
