"""One costly input's diagnosis, stack and recorded steps, as lines."""

from __future__ import annotations

from collections.abc import Mapping

from fuzzeval.engine.model.suite import Finding
from fuzzeval.engine.targets.failures import shown_text
from fuzzeval.engine.triage.model import Rerun, TimeoutDiagnosis
from fuzzeval.tui.tabs.triage.case import InputDiagnosis
from fuzzeval.tui.text.figures import bar, duration, input_of, short
from fuzzeval.tui.text.plain import plural
from fuzzeval.tui.text.styled import Line, labelled, paragraph, prose, spread, width_of, wrap
from fuzzeval.tui.text.verdicts import value_rows
from fuzzeval.tui.widgets.source import highlight

_INDENT = 8
_STEPS_AROUND = 3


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


def _variables(now: Mapping[str, str], before: Mapping[str, str], width: int) -> list[Line]:
    """As many to a row as fit, so that a small pane holds them all."""
    rows: list[Line] = []
    for name, value in now.items():
        line = [("  ", ""), (name, "name"), (" = ", "muted"), (value, ""), (" ", "")]
        if before.get(name) != value:
            was = f"  was {before[name]}" if name in before else "  new"
            line = [("* ", "new bold"), *line[1:3], (value, "new bold"), (was, "muted"), (" ", "")]
        if rows and width_of(rows[-1] + line) < width - 1:
            rows[-1] += line
        else:
            rows += value_rows(line, width - 2)
    return labelled("", rows, 1)


def stack_lines(found: TimeoutDiagnosis, width: int) -> list[Line]:
    lines: list[Line] = []
    for frame in reversed(found.stack):
        alike = f"  and {plural(frame.repeats - 1, 'frame')} like it" if frame.repeats > 1 else ""
        title: Line = [(f" {frame.function}", "bold"), (f" line {frame.line}", "muted")]
        held = _variables(frame.variables, frame.variables, width)
        # A recursion has many frames with a number or two in each.
        together = [*title, *(span for row in held for span in row), (alike, "warn")]
        lines += [together] if width_of(together) < width else [[*title, (alike, "warn")], *held]
    return lines or paragraph("No stack was read: the process was killed, or is not a Python function.", "muted", width)


def _code(source: str, line: int) -> Line:
    code = highlight(source)
    spans = code[line - 1] if 0 < line <= len(code) else []
    start = next((index for index, (text, _) in enumerate(spans) if text.strip()), 0)
    return spans[start:]


def step_lines(found: TimeoutDiagnosis, at: int | None, source: str, width: int) -> list[Line]:
    window = found.window
    if not window:
        return paragraph("No lines were recorded: the process was killed, or is not a Python function.", "muted", width)
    if at is None:
        text = f"{plural(len(window), 'line')} were recorded, each with its locals."
        return paragraph(f"{text}\n→ steps on from the first, and ← back from the cut-off.", "muted", width)
    step = window[at]
    # Locals are compared with the last step of the same call, as far as the recording has no gap.
    before, number = step.variables, step.number
    for earlier in reversed(window[:at]):
        number -= 1
        if earlier.number != number or earlier.depth < step.depth:
            break
        if earlier.depth == step.depth:
            before = earlier.variables
            break
    title: Line = [(f" {step.function}", "bold"), (f" before line {step.line}, at depth {step.depth}", "muted")]
    lines = [spread(title, [(f"{plural(step.number, 'line')} in ", "accent")], width)]
    lines += [*_variables(step.variables, before, width), []]
    for index in range(max(0, at - _STEPS_AROUND), min(len(window), at + _STEPS_AROUND + 1)):
        other = window[index]
        if index and (gap := other.number - window[index - 1].number - 1):
            lines.append([(f"   ⋮ {plural(gap, 'line')} not recorded", "muted")])
        place = f"{other.number:>{len(f'{window[-1].number:,}')},}  line {other.line:<3} "
        lines.append([(" ▶ " if index == at else "   ", "accent"), (place, "muted"), *_code(source, other.line)])
    return lines
