"""The stack and the recorded steps of a traced call, a reference's or a candidate's, as lines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from fuzzeval.engine.safe_text import plural
from fuzzeval.engine.triage.model import Step, TimeoutDiagnosis
from fuzzeval.tui.text.styled import Line, labelled, paragraph, spread, width_of
from fuzzeval.tui.text.verdicts import value_rows
from fuzzeval.tui.widgets.source import highlight

if TYPE_CHECKING:
    from fuzzeval.engine.triage.traces import Trace

_STEPS_AROUND = 3


def _name(function: str) -> str:
    return "top level" if function == "<module>" else function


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


def stack_lines(found: TimeoutDiagnosis | Trace, width: int) -> list[Line]:
    lines: list[Line] = []
    for frame in reversed(found.stack):
        alike = f"  and {plural(frame.repeats - 1, 'frame')} like it" if frame.repeats > 1 else ""
        title: Line = [(f" {_name(frame.function)}", "bold"), (f" line {frame.line}", "muted")]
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


def _step_variables(window: Sequence[Step], at: int, width: int) -> list[Line]:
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
    title: Line = [(f" {_name(step.function)}", "bold"), (f" before line {step.line}, at depth {step.depth}", "muted")]
    count: Line = [(f"after {plural(step.number, 'line')} ", "accent")]
    return [spread(title, count, width), *_variables(step.variables, before, width)]


def step_lines(found: TimeoutDiagnosis | Trace, at: int | None, source: str, width: int) -> list[Line]:
    window = found.window
    if not window:
        return paragraph("No lines were recorded: the process was killed, or is not a Python function.", "muted", width)
    if at is None:
        text = f"{plural(len(window), 'line')} were recorded, each with its locals."
        return paragraph(f"{text}\n→ steps on from the first, and ← back from the cut-off.", "muted", width)
    lines = [*_step_variables(window, at, width), []]
    for index in range(max(0, at - _STEPS_AROUND), min(len(window), at + _STEPS_AROUND + 1)):
        other = window[index]
        if index and (gap := other.number - window[index - 1].number - 1):
            lines.append([(f"   ⋮ {plural(gap, 'line')} not recorded", "muted")])
        place = f"{other.number:>{len(f'{window[-1].number:,}')},}  line {other.line:<3} "
        lines.append([(" ▶ " if index == at else "   ", "accent"), (place, "muted"), *_code(source, other.line)])
    return lines
