"""A replay as plain text: each input with expected against actual, and the difference marked."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import indent

from rich.cells import cell_len

from fuzzeval.engine.guest.values.readable import readable, readable_input
from fuzzeval.engine.model.grade import Attempt, Diagnostic, Grade, Verdict
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.engine.samples.extract import Extracted
from fuzzeval.engine.triage.traces import Trace
from fuzzeval.sessions.replay.replaying import Replay
from fuzzeval.tui.cli.output import clipped
from fuzzeval.tui.text.plain import differing_part, hunt_result

_WIDTH = 66  # With its label, a value fits 80 columns, so the marks stay under it.
_CONTEXT = 20
_INPUT_CHARS = 2000


def describe(heading: str, program: Extracted | None, result: Replay, graded: Grade | None = None) -> Iterator[str]:
    """`graded` is a saved grade that fails the candidate, which is shown unless this run has said the same."""
    yield one_line(heading)
    if program:
        yield f"\nThe program{f' ({one_line(program.note)})' if program.note else ''}:"
        yield indent(program.source.rstrip(), "    ")
    if result.shrunk:
        yield f"\nShrunk from {clipped(readable(result.shrunk.shrunk_from), _INPUT_CHARS)}"
    for attempt in result.attempts:
        yield ""
        yield from _attempt(attempt)
    yield ""
    if judged := [attempt.verdict for attempt in result.attempts if attempt.verdict is not None]:
        yield f"Passes {judged.count(Verdict.PASS):,} of {plural(len(judged), 'input')}."
    if unjudged := len(result.attempts) - len(judged):
        yield f"No output is expected for {plural(unjudged, 'input')}, so there is no verdict."
    if result.grade:
        yield _grade("Suite", result.grade)
    if result.hunt:
        yield f"Hunt: {one_line(hunt_result(result.hunt))}"
    if graded and (not result.grade or (graded.verdict, graded.detail) != (result.grade.verdict, result.grade.detail)):
        yield _grade("Graded", graded)


def describe_trace(source: str, trace: Trace) -> Iterator[str]:
    """Only the lines that ran are listed, each with how often it did."""
    yield f"\nTrace of the first failing input{f': {trace.cause}' if trace.cause else ''}"
    yield from (f"  {one_line(sentence)}" for sentence in trace.evidence)
    if trace.heat:
        yield f"\n{'runs':>11}  line"
    for number, text in enumerate(source.split("\n"), 1):
        if runs := trace.heat.get(number):
            yield f"{runs:>11,}  {number:>4} {'▶' if number == trace.line else ' '} {one_line(text.expandtabs(4))}"
    if trace.stack:
        yield f"\nVariables {trace.moment}, innermost call first:"
    for frame in reversed(trace.stack):
        alike = f", and {plural(frame.repeats - 1, 'call')} like it" if frame.repeats > 1 else ""
        yield one_line(f"  {frame.function}, line {frame.line}{alike}")
        yield from (one_line(f"    {name} = {value}") for name, value in frame.variables.items())


def _grade(label: str, grade: Grade) -> str:
    stages = (("base", grade.base_passed), ("fuzzed", grade.passed), ("strict", grade.strict_passed))
    marks = "  ".join(f"{'✓' if passed else '✗'} {name}" for name, passed in stages)
    return f"{label}: {grade.verdict}  {marks}  {one_line(grade.detail)}".rstrip()


def _attempt(attempt: Attempt) -> Iterator[str]:
    mark = {None: "? returned", Verdict.PASS: "✓ pass"}.get(attempt.verdict, f"✗ {attempt.verdict}")
    call = clipped(readable_input(attempt.input, attempt.kwargs), _INPUT_CHARS)
    yield f"{mark}  {call}  ({attempt.cpu_s * 1000:,.2f} ms)"
    expected, actual, marks = clipped(attempt.expected, _INPUT_CHARS), clipped(attempt.actual, _INPUT_CHARS), ""
    if attempt.verdict is Verdict.WRONG:
        expected, actual, marks = marked(one_line(attempt.expected), one_line(attempt.actual))
    fields = (
        ("expected", expected),
        ("actual", actual),
        ("", marks),
        ("note", one_line(attempt.note)),
        ("findings", "\n".join(map(_finding, attempt.findings))),
        ("printed", attempt.printed.rstrip("\n")),
        ("traceback", attempt.traceback.rstrip("\n")),
    )
    for label, text in fields:
        if text:
            yield f"  {label:<10}" + text.replace("\n", "\n" + " " * 12)


def _finding(finding: Diagnostic) -> str:
    return one_line(
        f"{f'line {finding.line}: ' if finding.line else ''}{finding.kind}: {finding.message} ({finding.tool})"
    )


def marked(expected: str, actual: str) -> tuple[str, str, str]:
    """The two values around their first difference, and carets to go under the part of `actual` that differs."""
    same, tail = differing_part((expected, actual))
    end = len(actual) - tail
    start = same - _CONTEXT if same > _CONTEXT and max(len(expected), len(actual)) > _WIDTH else 0
    lead, stop = "…" if start else "", start + _WIDTH
    expected, shown = (lead + text[start:stop] + ("…" if len(text) > stop else "") for text in (expected, actual))
    carets = "^" * max(1, cell_len(actual[same : min(end, stop)]))
    return expected, shown, " " * cell_len(lead + actual[start:same]) + carets
