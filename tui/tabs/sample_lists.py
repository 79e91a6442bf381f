"""The Samples tab's lists, and the evidence for one sample."""

from __future__ import annotations

from collections.abc import Callable

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.model.grade import HUNT, Verdict
from fuzzeval.sessions.samples.safety import AUDIT_NAMES
from fuzzeval.sessions.store.grades import GradingOverview, RateRow, SampleRow
from fuzzeval.tui.text.figures import bar, input_of
from fuzzeval.tui.text.styled import Line, labelled, prose
from fuzzeval.tui.text.verdicts import (
    INDENT,
    comparison,
    fails_only_edge,
    finding_lines,
    sample_verdict,
    stages_line,
    tick,
    value_rows,
)
from fuzzeval.tui.widgets.paged import PagedTable
from fuzzeval.tui.widgets.table import Column, Table

_STAGES = {"base": "base_passed", "fuzzed": "passed", "strict": "strict_passed"}


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "–"


def summary_line(grading: GradingOverview, beyond_base: bool, width: int) -> Line:
    left_out = f"{grading.errors:,} left out " if grading.errors else ""
    line: Line = [(f" {grading.graded:,}/{grading.samples:,}", "bold"), (" graded ", "muted"), (left_out, "warn")]
    for name, field in _STAGES.items():
        if name != "base" and not beyond_base:
            return [*line, (" no tests beyond the base ones", "muted")]
        passed = getattr(grading, field)
        line += [(f" {name} ", "muted"), (f"{share(passed, grading.graded)} ", "bold")]
        line += [*bar(passed, grading.graded, max(0, min(16, (width - 68 - len(left_out)) // 3)), "good"), (" ", "")]
    return line


def _stage(title: str, field: str) -> Column[SampleRow]:
    return Column(title, len(title), lambda row: [tick(getattr(row.grade, field))] if row.grade else [])


def _why(row: SampleRow) -> Line:
    failure = row.grade.failure if row.grade else None
    if failure:
        return [("hunt " if failure.tier == HUNT else "", "accent"), (input_of(failure), "")]
    return [(row.error or (row.grade.detail or ", ".join(row.grade.unsafe) if row.grade else ""), "muted")]


def sample_table() -> PagedTable[SampleRow]:
    columns: list[Column[SampleRow]] = [
        Column("task", 10, lambda row: [(row.task_id, "")], up_to=24),
        Column("model", 6, lambda row: [(row.model, "muted")], up_to=18),
        Column("#", 1, lambda row: [(str(row.number), "muted")], right=True, up_to=6),
        Column("verdict", 11, lambda row: [sample_verdict(row)]),
        _stage("base", "base_passed"),
        Column("fails on", 10, _why, grow=1),
    ]
    return PagedTable(
        columns,
        key=lambda row: row.id,
        text=lambda row: "",
        id="samples",
        verb="Try",
        help="Each sample with its verdict on the base, seed and core tests. A ✓ under base beside a failing verdict "
        "is a wrong program that the benchmark lets through; F lists only those. An edge fail passes those "
        "and fails only an edge test, which counts in strict alone. Enter opens the failure in the sandbox pane, "
        "and h hunts there for an input that breaks a sample which passes.",
    )


def _rate(title: str, part: Callable[[RateRow], int]) -> Column[RateRow]:
    def cell(row: RateRow) -> Line:
        if title != "base" and not row.beyond_base:
            return [("–", "muted")]
        return [(share(part(row), row.graded), "warn" if part(row) < row.base_passed else "")]

    return Column(title, 7, cell, lambda row: part(row) / max(1, row.graded), right=True)


def rate_table(noun: str) -> Table[RateRow]:
    def graded(row: RateRow) -> Line:
        return [(f"{row.graded:,}" + (f"/{row.samples:,}" if row.graded < row.samples else ""), "muted")]

    columns: list[Column[RateRow]] = [
        Column(noun, 12, lambda row: [(row.name, "")], grow=1),
        Column("graded", 6, graded, right=True, up_to=13, spare=1),
        _rate("base", lambda row: row.base_passed),
        _rate("fuzzed", lambda row: row.passed),
        _rate("strict", lambda row: row.strict_passed),
    ]
    return Table(
        columns,
        key=lambda row: row.name,
        text=lambda row: row.name,
        id=f"{noun}s",
        verb="Its samples",
        help=f"The share of each {noun}'s graded samples that pass the benchmark's own tests (base), the seed and "
        f"core tests too (fuzzed), and the edge tests too (strict). Enter lists only that {noun}'s samples.",
    )


def evidence_lines(row: SampleRow, width: int) -> list[Line]:
    available, grade = width - INDENT - 1, row.grade
    text, tone = sample_verdict(row)
    lines = labelled(" verdict", [[(f"{text}   ", f"{tone} bold"), *(stages_line(grade) if grade else [])]], INDENT)
    if fails_only_edge(row):
        plainly = "It passes, but for an edge test: a large input, or one that the task may not allow."
        lines += prose("", plainly, "muted", width, INDENT)
    if grade and grade.is_caught_by_hunt:
        plainly = "It passes its suite. Pin this input to test every sample with it."
        lines += prose("", plainly, "muted", width, INDENT)
    if grade and (failure := grade.failure):
        lines += labelled(" input", value_rows([(input_of(failure), "bold")], available), INDENT)
        # The verdict of a sample that fails only an edge test is a pass.
        verdict = Verdict.WRONG if grade.verdict is Verdict.PASS else grade.verdict
        lines += comparison(failure.expected, failure.actual, verdict, width)
    lines += prose("why", row.error or (grade.detail if grade else ""), "", width, INDENT)
    for other in grade.other_failures if grade else ():
        lines += labelled(" also on", value_rows([(input_of(other), "bold")], available), INDENT)
    if grade and grade.failure and grade.failure.shrunk_from:
        lines += labelled(" found as", value_rows([(readable(grade.failure.shrunk_from), "muted")], available), INDENT)
    if grade:
        lines += finding_lines(grade.findings[grade.verdict is Verdict.COMPILE_ERROR :], width)
    if grade and grade.audit and not grade.unsafe:
        audit = f"none: {grade.audit_error}" if grade.audit_error else f"clean, by {AUDIT_NAMES[grade.audit]}"
        lines += prose("audit", audit, "warn" if grade.audit_error else "good", width, INDENT)
    if grade and grade.no_hunt:
        lines += prose("hunt", f"none, since {grade.no_hunt}", "warn", width, INDENT)
    if grade and grade.coverage is not None:
        lines += labelled(" coverage", [[(f"{grade.coverage:.0%} of its lines and branches", "")]], INDENT)
    if row.stale:
        lines += prose("note", "The task's tests have changed, so it is to be graded again.", "warn", width, INDENT)
    return lines
