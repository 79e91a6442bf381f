"""How verdicts, grades and differing outputs are written on screen."""

from __future__ import annotations

from collections.abc import Sequence

from fuzzeval.engine.model.grade import FAILURE, LINT, Diagnostic, Grade, Verdict
from fuzzeval.sessions.store.grades import SampleRow
from fuzzeval.tui.text.marks import finding_text, without_repeats
from fuzzeval.tui.text.plain import differing_part
from fuzzeval.tui.text.styled import Line, Span, at_most, chop, labelled, printable, prose, width_of

INDENT = 11
_VALUE_ROWS = 3
_VERDICTS = {
    Verdict.PASS: ("✓ pass", "good"),
    Verdict.WRONG: ("✗ wrong", "bad"),
    Verdict.EXCEPTION: ("✗ exception", "bad"),
    Verdict.TIMEOUT: ("! timeout", "warn"),
    Verdict.MEMORY: ("! memory", "warn"),
    Verdict.CRASH: ("✗ crash", "bad"),
    Verdict.NO_CODE: ("○ no code", "warn"),
    Verdict.COMPILE_ERROR: ("✗ compile", "bad"),
    Verdict.LINT: ("✗ lint", "warn"),
}


def verdict_span(verdict: Verdict) -> Span:
    return _VERDICTS[verdict]


def fails_only_edge(row: SampleRow) -> bool:
    return bool(row.grade and row.grade.passed and not row.grade.strict_passed)


def sample_verdict(row: SampleRow) -> Span:
    if row.error:
        return "? no verdict", "warn"
    if row.stale:
        return "↻ stale", "warn"
    if row.grade and row.grade.passed and row.grade.unsafe:
        return "◐ unsafe", "warn"
    if fails_only_edge(row):
        return "◐ edge fail", "warn"
    return verdict_span(row.grade.verdict) if row.grade else ("· waiting", "muted")


def sample_name(row: SampleRow) -> str:
    return f"{row.model} #{row.number}"


def tick(passed: bool) -> Span:
    return ("✓", "good") if passed else ("✗", "bad")


def stages_line(grade: Grade) -> Line:
    stages = (("base", grade.base_passed), ("fuzzed", grade.passed), ("strict", grade.strict_passed))
    return [span for name, passed in stages for span in (tick(passed), (f" {name}  ", ""))]


def finding_lines(findings: Sequence[Diagnostic], width: int) -> list[Line]:
    """Each under the name of its tool, with lints last. A failed run's own mark is left to its verdict."""
    lines: list[Line] = []
    for finding in without_repeats(findings):
        if finding.kind != FAILURE:
            text = (f"line {finding.line}: " if finding.line else "") + finding_text(finding)
            tone = "muted" if finding.kind == LINT else "bad"
            lines += prose(finding.tool, text, tone, width, INDENT)
    return lines


def value_rows(line: Line, available: int) -> list[Line]:
    """The start of a value that may be megabytes long."""
    return at_most(
        chop([(text[: available * (_VALUE_ROWS + 1)], tone) for text, tone in line], available), _VALUE_ROWS, available
    )


def comparison(expected: str, actual: str, verdict: Verdict | None, width: int) -> list[Line]:
    """The two outputs. A wrong one stands right under the expected one, with carets under what differs."""
    available = width - INDENT - 1
    if verdict is not Verdict.WRONG or not expected or expected == actual:
        tone = "" if verdict in (None, Verdict.PASS) else "bad"
        lines = labelled(" expected", value_rows([(expected, "")], available), INDENT) if expected else []
        return lines + labelled(" actual", value_rows([(actual, tone)], available), INDENT)
    return contrast((" expected", expected, "good"), (" actual", actual, "bad"), width)


def contrast(first: tuple[str, str, str], second: tuple[str, str, str], width: int) -> list[Line]:
    """Two values, each between its label and the tone for its differing part, and carets under that part."""
    available, expected = width - INDENT - 1, first[1]
    texts = (expected, second[1])
    at, tail = differing_part(texts)
    longest = max(map(len, texts))
    start = max(0, min(at - available // 2, longest - available + 1))
    while width_of([(expected[start:at], "")]) > available - 4 and start < at:  # wide or spelt-out characters
        start += 1
    before = ("…" if start else "") + expected[start:at]
    lines, marked = [], 1
    for label, text, tone in (first, second):
        end = len(text) - tail
        differing = text[at:end][:available]
        marked = max(marked, width_of([(differing, "")]))
        lines += labelled(label, [[(before, ""), (differing, f"{tone} bold"), (text[end:][:available], "")]], INDENT)
    offset = width_of([(printable(before), "")])
    carets: Line = [(" " * offset, ""), ("^" * max(1, min(marked, available - offset)), second[2])]
    lines += labelled("", [carets], INDENT)
    if longest > available:
        lines += labelled("", [[(f"they part at character {at + 1:,} of {len(expected):,}", "muted")]], INDENT)
    return lines
