"""The sandbox pane's program and variables, which show what the selected failing input ran."""

from __future__ import annotations

from fuzzeval.engine.triage.traces import Trace
from fuzzeval.tui.tabs.pane.state import PaneState
from fuzzeval.tui.tabs.pane.tracing import TracedFailure
from fuzzeval.tui.tabs.trace_lines import stack_lines, step_lines
from fuzzeval.tui.text.marks import Cover, Mark, finding_marks
from fuzzeval.tui.text.styled import Line, paragraph
from fuzzeval.tui.widgets.lines import Document
from fuzzeval.tui.widgets.source import SourceView

_NOTE_CHARS = 60


def _trace_marks(trace: Trace) -> dict[int, Mark]:
    marks = dict.fromkeys(trace.blocks_missed or (), Mark(Cover.MISSING)) | dict.fromkeys(trace.heat, Mark(Cover.RAN))
    if trace.stack:
        value = trace.returned if len(trace.returned) <= _NOTE_CHARS else f"{trace.returned[:_NOTE_CHARS]}…"
        marks[trace.stack[-1].line] = Mark(Cover.NEXT, note=f"returns {value}" if value else trace.moment)
    if trace.cause and trace.line:
        marks[trace.line] = Mark(Cover.HOT)
    return marks


def _legend(trace: Trace) -> str:
    if trace.blocks_missed is not None:
        return f"{'times that each block ran' if trace.cause else '• block ran'}  ✗ block did not run"
    return "times that each line ran" if trace.cause else "• ran on this input"


class ProgramView(SourceView):
    """The pane's program, with its findings and the lines that the selected failure ran."""

    def __init__(self) -> None:
        super().__init__(
            id="program",
            help="The program that runs, as it was taken from the candidate's text. For a failing input, • marks each "
            "line that ran and ▶ the line whose variables are shown. After a timeout, the bars count how often each "
            "line ran, and ! marks the line to blame.",
        )

    def draw(self, state: PaneState, failure: TracedFailure | None) -> None:
        findings = [finding for seen in (state.grade, *state.attempts.values()) if seen for finding in seen.findings]
        marks, goal = finding_marks(findings)
        unreached = state.hunt.unreached if state.hunt and not state.hunt.found else ()
        footnote = "✗ no input has reached it" if unreached else state.program.note if state.program else ""
        trace = failure.trace if failure and failure.trace and failure.trace.heat and not unreached else None
        if failure and trace:
            marks, goal, footnote = _trace_marks(trace) | marks, trace.line or goal, _legend(trace)
            if failure.at is not None:
                goal = trace.window[failure.at].line
                ran = {line: Mark(Cover.RAN) for line, mark in marks.items() if mark.cover is Cover.NEXT}
                marks |= ran | {goal: Mark(Cover.NEXT)}
        task = state.detail.task if state.detail else None
        self.show_source(
            state.program.source if state.program else "",
            dict.fromkeys(unreached, Mark(Cover.MISSING)) | marks,
            goal or min(unreached, default=0),
            language=task.language if task else "",
            entry_point=task.entry_point if task else "",
            heat=trace.heat if trace and trace.cause else None,
            centred=trace is not None,
        )
        self.set_footnote(footnote)


class VariablesView(Document):
    """The variables at the end of the selected failure, or at the line that has been stepped to."""

    def __init__(self) -> None:
        super().__init__(
            id="variables",
            help="A failing input is run again, line by line. These are its variables where it returned, raised or "
            "was stopped, with the innermost call first. ← steps back through the last lines that ran, and → on "
            "from the first; * marks a variable that has just changed.",
        )
        self._drawn: tuple[Trace | None, int | None, bool] | None = None

    def draw(self, source: str, failure: TracedFailure | None) -> None:
        trace, at = (failure.trace, failure.at) if failure else (None, None)
        if self._drawn == (trace, at, failure is None):
            return
        self._drawn, self.top = (trace, at, failure is None), 0

        def lay_out(width: int) -> list[Line]:
            if failure is None:
                return paragraph(
                    "Select an input that fails, to see its variables and step through it.", "muted", width
                )
            if trace is None:
                return paragraph("▶ Running it again, line by line…", "accent", width)
            if at is not None:
                return step_lines(trace, at, source, width)
            return stack_lines(trace, width) if trace.stack else paragraph(trace.evidence[-1], "muted", width)

        self.show(lay_out)
        if trace and at is not None:
            self.set_footnote(f"step {at + 1} of {len(trace.window)}")
        else:
            self.set_footnote(trace.moment if trace and trace.stack else "")
