"""The Samples tab's lists, and the evidence for one sample."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.model.grade import HUNT, Verdict
from fuzzeval.engine.percentages import percent
from fuzzeval.sessions.samples.safety import AUDIT_NAMES
from fuzzeval.sessions.samples.scoring import STANDARDS, Scores
from fuzzeval.sessions.store.grades import GradingOverview, RateRow, SampleRow
from fuzzeval.tui.text.figures import bar, input_of
from fuzzeval.tui.text.styled import Line, labelled, prose, width_of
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
from fuzzeval.tui.widgets.lines import Document
from fuzzeval.tui.widgets.paged import PagedTable
from fuzzeval.tui.widgets.table import Column, Table

MODEL_CELLS = 20


def _pass_at_1(scores: Scores, standard: str) -> float | None:
    return scores.pass_at_k[standard].get("1")


def _share_text(share: float | None) -> str:
    return "–" if share is None else f"{percent(share)}%"


def summary_line(grading: GradingOverview, overall: Scores | None, width: int) -> Line:
    errors = f"{grading.errors:,} no verdict " if grading.errors else ""
    line: Line = [(f" {grading.graded:,}/{grading.samples:,}", "bold"), (" graded ", "muted"), (errors, "warn")]
    bar_width = min(16, (width - width_of(line) - 48) // 3)
    for standard in STANDARDS:
        share = _pass_at_1(overall, standard) if overall else None
        if share is None and overall and overall.samples:
            return [*line, (" no tests beyond the base ones", "muted")]
        line += [(f" {standard} ", "muted"), (f"{_share_text(share)} ", "bold")]
        line += [*bar(share or 0, 1, bar_width, "good"), (" ", "")] if bar_width > 2 else []
    return line


def _stage(title: str, field: str) -> Column[SampleRow]:
    return Column(title, len(title), lambda row: [tick(getattr(row.grade, field))] if row.grade else [])


def fails_on(row: SampleRow) -> Line:
    failure = row.grade.failure if row.grade else None
    if failure:
        return [("hunt " if failure.tier == HUNT else "", "accent"), (input_of(failure), "")]
    return [(row.error or (row.grade.detail or ", ".join(row.grade.unsafe) if row.grade else ""), "muted")]


def sample_table(name_of_model: Callable[[str], str]) -> PagedTable[SampleRow]:
    columns: list[Column[SampleRow]] = [
        Column("task", 10, lambda row: [(row.task_id, "")], up_to=24),
        Column("model", 6, lambda row: [(name_of_model(row.model), "muted")], up_to=MODEL_CELLS),
        Column("#", 1, lambda row: [(str(row.number), "muted")], right=True, up_to=6),
        Column("verdict", 12, lambda row: [sample_verdict(row)]),
        _stage("base", "base_passed"),
        Column("fails on", 8, fails_on, grow=1, spare=1),
    ]
    return PagedTable(
        columns,
        key=lambda row: row.id,
        text=lambda row: "",
        id="samples",
        verb="Debug",
        help="Each sample with its verdict on the base, seed and core tests. A ✓ under base beside a failing verdict "
        "is a wrong program that the benchmark lets through; F lists those, or any one verdict. An edge fail passes "
        "those tests and fails only an edge test, which counts in strict alone. Enter opens the failure in the "
        "sandbox pane, and h hunts there for an input that breaks a sample which passes.",
    )


@dataclass(frozen=True, slots=True)
class Rates:
    """pass@1 for one model or one task, by standard. It is None where there is no such score."""

    name: str
    samples: int
    graded: int
    shares: dict[str, float | None]

    @classmethod
    def of_model(cls, name: str, scores: Scores) -> Rates:
        shares = {standard: _pass_at_1(scores, standard) for standard in STANDARDS}
        return cls(name, scores.samples + scores.ungraded, scores.samples, shares)

    @classmethod
    def of_task(cls, row: RateRow) -> Rates:
        passing = zip(STANDARDS, (row.base_passed, row.passed, row.strict_passed), strict=True)
        shares = {
            standard: count / row.graded if row.graded and (row.beyond_base or standard == "base") else None
            for standard, count in passing
        }
        return cls(row.name, row.samples, row.graded, shares)


def _rate(standard: str) -> Column[Rates]:
    def cell(row: Rates) -> Line:
        share = row.shares[standard]
        return [(_share_text(share), "muted" if share is None else "warn" if share != row.shares["base"] else "")]

    return Column(standard, 7, cell, lambda row: row.shares[standard] or 0, right=True)


def rate_table(noun: str) -> Table[Rates]:
    def graded(row: Rates) -> Line:
        return [(f"{row.graded:,}" + (f"/{row.samples:,}" if row.graded < row.samples else ""), "muted")]

    columns: list[Column[Rates]] = [
        Column(noun, 12, lambda row: [(row.name, "")], grow=1, up_to=24),
        Column("graded", 6, graded, right=True, up_to=13, spare=1),
        *map(_rate, STANDARDS),
    ]
    averaged = ", averaged over its tasks (pass@1)" if noun == "model" else ""
    return Table(
        columns,
        key=lambda row: row.name,
        text=lambda row: row.name,
        id=f"{noun}s",
        verb="Its samples",
        help=f"The share of each {noun}'s graded samples that pass{averaged}: on the benchmark's own tests (base), on "
        "the generated ones too (fuzzed), and on large or doubtful inputs too (strict). Enter lists only that "
        f"{noun}'s samples. The Compare tab has pass@k, with intervals.",
    )


class SampleEvidence(Document):
    """Why one sample got its verdict."""

    _shown: SampleRow | None = None

    def show_sample(self, row: SampleRow | None) -> None:
        if row != self._shown:
            self._shown, self.top = row, 0
            self.show(lambda width: _evidence_lines(row, width) if row else [])


def _evidence_lines(row: SampleRow, width: int) -> list[Line]:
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
        lines += labelled(
            " recipe" if is_recipe(failure.input) else " input",
            value_rows([(input_of(failure), "bold")], available),
            INDENT,
        )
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
        lines += labelled(" coverage", [[(f"{percent(grade.coverage)}% of its lines and branches", "")]], INDENT)
    if row.stale:
        lines += prose("note", "The task's tests have changed, so it is to be graded again.", "warn", width, INDENT)
    return lines
