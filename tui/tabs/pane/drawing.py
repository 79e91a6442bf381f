"""The sandbox pane's state, as lines."""

from __future__ import annotations

from collections.abc import Iterable

from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.model.grade import Attempt, Hunted, Verdict
from fuzzeval.engine.safe_text import plural
from fuzzeval.tui.tabs.pane.state import PaneState
from fuzzeval.tui.tabs.pane.tracing import TracedFailure
from fuzzeval.tui.text.figures import bar, input_text
from fuzzeval.tui.text.plain import hunt_result
from fuzzeval.tui.text.styled import Line, Span, at_most, chop, labelled, prose, spread, width_of, wrap
from fuzzeval.tui.text.verdicts import INDENT, comparison, finding_lines, stages_line, value_rows, verdict_span

_OUTPUT_ROWS = 200
_NOTICE_ROWS = 3
_HUNT_FIGURES_CELLS = 38  # kept for the figures beside the gauge, so that it holds still as they grow


def cpu_time(seconds: float) -> str:
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def outcome(attempt: Attempt | None, running: bool) -> Span:
    if attempt is None:
        return ("▶ running", "accent") if running else ("· not run", "muted")
    if attempt.verdict is Verdict.PASS and attempt.is_unsafe:
        return "◐ unsafe", "warn"
    return verdict_span(attempt.verdict) if attempt.verdict else ("? unjudged", "warn")


def _status(state: PaneState) -> Line:
    if state.doing:
        return [(f"▶ {state.doing} ", "accent bold")]
    inputs = state.inputs or ()
    if failing := len(state.failing):
        return [(f"✗ {failing} of {len(inputs)} failed ", "bad bold")]
    passing = sum(texts in state.attempts and state.attempts[texts].verdict is Verdict.PASS for texts in inputs)
    if passing and any(attempt.is_unsafe for attempt in state.attempts.values()):
        return [(f"◐ {passing} of {len(inputs)} passed, but unsafe ", "warn bold")]
    if passing and passing == len(inputs):
        return [(f"✓ {passing} of {passing} passed ", "good bold")]
    return [(f"{passing} of {len(inputs)} passed ", "muted")] if passing else []


def _activity(state: PaneState, width: int) -> list[Line]:
    if usage := state.usage:
        figures = (
            ("CPU", f"{state.cpu_percent:3.0f}% {usage.cpu_s:4.1f} s"),
            ("memory", f"{usage.memory_mib:.0f} MiB"),
            ("processes", str(usage.processes)),
        )
        return [[span for name, figure in figures for span in ((f" {name} ", "muted"), (f"{figure}  ", ""))]]
    if state.notice.text:
        rows = at_most(wrap(state.notice.text, state.notice.tone, width - 2), _NOTICE_ROWS, width - 2)
        return labelled("", rows, 1)
    return []


def _hunt_lines(state: PaneState, hunted: Hunted, width: int) -> list[Line]:
    if state.is_hunting:
        blocks: Line = [("  blocks ", "muted"), (f"{hunted.reached}/{hunted.blocks}", "bold")] if hunted.blocks else []
        figures: Line = [(f" {hunted.share:4.0%}", ""), ("  inputs ", "muted"), (f"{hunted.tried:,}", "bold"), *blocks]
        gauge = bar(hunted.share, 1, max(8, min(30, width - INDENT - _HUNT_FIGURES_CELLS)), "accent")
        latest = (input_text(*hunted.latest), "new") if hunted.latest[0] else ("none yet", "muted")
        return labelled(" hunt", [[*gauge, *figures]], INDENT) + labelled(" new path", [[latest]], INDENT)
    if not state.has_hunt_ended:
        return prose(
            "hunt", f"■ stopped after {plural(hunted.tried, 'input')}. Press h to start again.", "warn", width, INDENT
        )
    if hunted.found:
        return prose("hunt", f"✗ {hunt_result(hunted)}", "bad bold", width, INDENT)
    return prose("hunt", hunt_result(hunted), "warn" if hunted.skipped else "", width, INDENT)


def heading_lines(state: PaneState, width: int) -> list[Line]:
    name = state.program.name if state.program else ""
    badge = (" ! NO SANDBOX ", "bad reverse bold") if state.isolation == "none" else (" Sandbox ", "new reverse bold")
    title: Line = [badge, (f" {state.task_id}  ", "bold"), (name, "name")]
    lines = [spread(title, [(" ", ""), *_status(state)], width)]
    if path := state.candidate.path:
        lines += labelled(" watching", chop([(str(path), "")], width - INDENT), INDENT)
    if grade := state.grade:
        lines += labelled(" suite", [[*stages_line(grade), (grade.detail, "muted")]], INDENT)
    elif state.is_hunting:
        lines += labelled(" suite", [[("▶ running, ahead of the hunt", "accent")]], INDENT)
    if state.hunt:
        lines += _hunt_lines(state, state.hunt, width)
    lines += _activity(state, width)
    # A row is kept free, so that the panes below hold still when a run starts.
    return lines if len(lines) > 1 else [*lines, []]


def _block(label: str, text: str, tone: str, available: int) -> list[Line]:
    parts = text[: _OUTPUT_ROWS * available].rstrip("\n").split("\n") if text else []
    rows = [row for part in parts for row in chop([(part.expandtabs(4), tone)], available)]
    if len(rows) > _OUTPUT_ROWS or len(text) > _OUTPUT_ROWS * available:
        rows = [*rows[:_OUTPUT_ROWS], [("… Enter shows the rest", "muted")]]
    return labelled(label, rows, INDENT)


def _trace_lines(failure: TracedFailure, width: int) -> list[Line]:
    if (trace := failure.trace) is None:
        return prose("why", "▶ Running it again, line by line…", "accent", width, INDENT)
    lines = prose("cause", trace.cause and f"! {trace.cause}", "bad bold", width, INDENT)
    lines += prose("why", " ".join(trace.evidence), "" if trace.heat else "muted", width, INDENT)
    return lines + prose(
        "", "← shows the lines that ran, and the variables." * bool(trace.window), "muted", width, INDENT
    )


def result_lines(
    label: str, attempt: Attempt | None, running: bool, failure: TracedFailure | None, width: int
) -> list[Line]:
    available = width - INDENT - 1
    text, tone = outcome(attempt, running)
    spent = f"  in {cpu_time(attempt.cpu_s)} of CPU time" if attempt and attempt.cpu_s else ""
    lines = labelled(" verdict", [[(text, f"{tone} bold"), (spent, "muted")]], INDENT)
    lines += labelled(" recipe" if is_recipe(label) else " input", value_rows([(label, "bold")], available), INDENT)
    if is_recipe(label):
        lines += prose("", "This is a large test, whose input is built from that recipe.", "muted", width, INDENT)
    if attempt:
        lines += comparison(attempt.expected, attempt.actual, attempt.verdict, width)
        lines += _trace_lines(failure, width) if failure else []
        lines += finding_lines(attempt.findings[attempt.verdict is Verdict.COMPILE_ERROR :], width)
        lines += prose("note", attempt.note, "warn", width, INDENT)
        lines += _block(" printed", attempt.printed, "string", available)
        lines += _block(" traceback", attempt.traceback, "", available)
    return lines


def key_lines(hints: Iterable[Line], width: int) -> list[Line]:
    lines: list[Line] = [[]]
    for hint in hints:
        if width_of(lines[-1] + hint) > width:
            lines.append([])
        lines[-1] += hint
    return lines
