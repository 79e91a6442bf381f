"""One costly input's diagnosis, as lines."""

from __future__ import annotations

from fuzzeval.engine.model.suite import Finding
from fuzzeval.engine.targets.failures import shown_text
from fuzzeval.engine.triage.model import Rerun, TimeoutDiagnosis
from fuzzeval.tui.tabs.triage.case import InputDiagnosis
from fuzzeval.tui.text.figures import bar, duration, input_of, short
from fuzzeval.tui.text.styled import Line, labelled, prose, wrap
from fuzzeval.tui.text.verdicts import value_rows

_INDENT = 8


def _rerun_lines(rerun: Rerun, running: bool, available: int) -> list[Line]:
    figures = f" {short(rerun.steps)} of {short(rerun.step_limit)} steps  {duration(rerun.secs)}"
    gauge = bar(rerun.steps, rerun.step_limit, max(4, min(30, available - len(figures) - 2)), "accent")
    lines: list[Line] = [[("▶ " if running else "", "accent"), *gauge, (figures, "")]]
    if not running:
        lines += wrap(rerun.outcome or "■ Stopped.", "good" if rerun.output else "warn", available)
    if rerun.output:
        lines += value_rows([("It returns ", "muted"), (shown_text(rerun.output), "string")], available)
    return lines


def diagnosis_lines(finding: Finding, case: InputDiagnosis[TimeoutDiagnosis], waiting: str, width: int) -> list[Line]:
    available, found = width - _INDENT - 1, case.found
    given = [
        (input_of(finding), "bold"),
        ("  from the base tests" if finding.seed else "", "warn"),
    ]
    lines = labelled(" input", value_rows(given, available)[:2], _INDENT)
    if case.rerun:
        lines += labelled(" rerun", _rerun_lines(case.rerun, case.running, available), _INDENT)
    if case.trouble:
        lines += prose("", f"✗ {case.trouble}", "bad", width, _INDENT)
    if found is None:
        lines += labelled(" seen", wrap(finding.detail, "", available), _INDENT)
        return lines if case.trouble else lines + labelled("", wrap(waiting, "accent", available), _INDENT)
    limit = f"  the budget is {found.step_limit:,} steps"
    lines += labelled(" cause", [[(f"! {found.cause}", "bad bold"), (limit, "muted")]], _INDENT)
    evidence = [row for sentence in found.evidence for row in labelled("·", wrap(sentence, "", available - 2), 2)]
    return lines + labelled(" why", evidence, _INDENT)
