"""The view of a task's timeouts: inputs that cost too much, why they do, and what to do about them."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.triage.model import BUDGET_FACTOR, Remedy, Rerun, TimeoutDiagnosis
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.jail_thread import JobContext
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LiveSession
from fuzzeval.tui.screens.dialogs import ValueDialog
from fuzzeval.tui.tabs.trace_lines import stack_lines, step_lines
from fuzzeval.tui.tabs.triage.base import SelectedInput, TriageTab
from fuzzeval.tui.tabs.triage.case import InputDiagnosis
from fuzzeval.tui.tabs.triage.timeout_lines import diagnosis_lines
from fuzzeval.tui.text.figures import input_of
from fuzzeval.tui.text.marks import Cover, Mark
from fuzzeval.tui.widgets.chart import CostChart
from fuzzeval.tui.widgets.lines import Document, side_by_side
from fuzzeval.tui.widgets.source import SourceView


class TimeoutsTab(TriageTab[TimeoutDiagnosis]):
    """The view in which timeouts are diagnosed."""

    KEYS_TITLE = "Timeouts"
    PANES = ("diagnosis", "cost", "stack", "steps", "reference")
    FOLDING = ("diagnosis", "cost", "stack", "steps")
    BINDINGS: ClassVar = [
        bind("a", "accept", "Apply the best remedy (★)", "Apply ★"),
        bind("enter,m", "decide", "Choose among all the remedies", "Remedies"),
        bind("x", "stop", "Stop the rerun", "Stop"),
        bind("b", "rerun", "Rerun the input with ten times the budget; again for ten times more", "Budget ×10"),
        bind("left,h", "step(-1)", "Step back through the recorded lines", "Back"),
        bind("right,l", "step(1)", "Step on through the recorded lines", "Step"),
        bind("escape", "cut_off", "Stop stepping, and return to the cut-off", "Cut-off"),
        bind("n", "example(1)", "Examine the group's next input", "Next"),
        bind("N", "example(-1)", "Examine the group's previous input", "Previous", show=False),
        bind("i", "whole", "Show the input and the boundary in full", "In full", show=False),
        bind("e", "edit", "Edit the reference in a watched file", "Edit", show=False),
    ]

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session, "timeouts")
        self.diagnosis = Document(
            id="diagnosis", help="Why the input costs so much, from running it again under a tracer."
        )
        self.stack = Document(
            id="stack", help="The calls under way at the cut-off, innermost first, with their locals."
        )
        self.steps = Document(
            id="steps",
            help="The first lines that ran and the last. ← and → step through them; * marks a local that has just "
            "changed, and ▶ the line that is about to run.",
        )
        self.reference = SourceView(
            id="reference",
            help="The task's solution. Beside each line is how often it ran, plus the steps priced on its "
            "costly operations. ! marks the line to blame.",
        )
        self.chart = CostChart()

    def compose(self) -> ComposeResult:
        yield self.about
        yield side_by_side([self.diagnosis, self.reference], [self.chart, self.stack, self.steps])

    def draw_input(self, selected: SelectedInput | None, detail: TaskDetail | None) -> None:
        case, group, finding = self.case, self.group, self.finding
        found, source = case.found, detail.task.reference if detail else self.reference.source
        waiting = "▶ Running it again under a tracer…" if selected else "It is examined when the task's fuzzing ends."
        self.diagnosis.show(
            lambda width: diagnosis_lines(finding, case, waiting if detail else "", width) if finding else []
        )
        kept = len(group.findings) if group else 0
        self.diagnosis.set_footnote(f"example {self.place % kept + 1} of {kept}" if kept else "")
        self.stack.show(lambda width: stack_lines(found, width) if found else [])
        self.stack.set_footnote("at the cut-off, innermost first" if found and found.stack else "")
        self.steps.show(lambda width: step_lines(found, case.at, source, width) if found else [])
        self.steps.set_footnote(f"{case.at + 1} of {len(found.window)}" if found and case.at is not None else "")
        self.chart.show_cost(found)
        if detail:
            line = found.line if found else finding.line if finding else 0
            marks = {line: Mark(Cover.HOT)}
            if found and case.at is not None:
                line = found.window[case.at].line
                marks[line] = Mark(Cover.NEXT)
            live = case.rerun.heat if case.rerun and case.running else {}
            heat = live or (found.heat if found else {})
            self.reference.show_source(source, marks, line, heat=heat)
            self.reference.set_footnote(
                f"steps per line, {'in the rerun' if live else 'to the cut-off'}" if heat else ""
            )

    def examine(self, selected: SelectedInput, context: JobContext) -> TimeoutDiagnosis:
        from fuzzeval.engine.triage.timeouts import diagnose_timeout

        task, suite = selected.detail.task, selected.detail.suite
        return diagnose_timeout(context.servers, task, suite, selected.finding, context.wanted)

    def _rerun(
        self, selected: SelectedInput, case: InputDiagnosis[TimeoutDiagnosis], limit: int, context: JobContext
    ) -> None:
        from fuzzeval.engine.triage.timeouts import rerun

        def record(state: Rerun) -> None:
            if context.wanted():
                case.rerun, case.running = state, not state.outcome

        def report(state: Rerun) -> None:
            self.from_thread(partial(record, state))

        detail, texts = selected.detail, (selected.finding.input, selected.finding.kwargs)
        report(rerun(context.servers, detail.task, detail.suite, texts, limit, report, context.wanted))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        case = self.case
        match action:
            case "step":
                return bool(case.found and case.found.window)
            case "cut_off":
                return case.at is not None
            case "example":
                return bool(self.group and len(self.group.findings) > 1)
        return super().check_action(action, parameters)

    def action_rerun(self) -> None:
        case = self.case
        if self.selected_input and case.found:
            limit = BUDGET_FACTOR * (case.rerun or case.found).step_limit
            case.rerun, self.diagnosis.top = Rerun(0, limit, {}, 0.0), 0
            self.start_rerun(partial(self._rerun, self.selected_input, case, limit))
            self.reveal_pane("diagnosis")

    def action_step(self, step: int) -> None:
        case = self.case
        if case.found:
            last = len(case.found.window) - 1
            case.at = (0 if step > 0 else last) if case.at is None else max(0, min(case.at + step, last))
            self.reveal_pane("steps")

    def action_cut_off(self) -> None:
        self.case.at = None
        self.reveal_pane("diagnosis")

    def action_whole(self) -> None:
        if selected := self.selected_input:
            found = self.case.found
            values = {"input": input_of(selected.finding)}
            for label, point in zip(("finishes", "does not"), (found and found.boundary) or (), strict=False):
                values[label] = input_of(point)
            values["output"] = readable(self.case.rerun.output) if self.case.rerun else ""
            notes = {"seen": selected.finding.detail, "why": "\n".join(found.evidence) if found else ""}
            self.app.push_screen(ValueDialog(selected.group.task_id, values, notes))

    def more_remedies(self, detail: TaskDetail) -> list[Remedy]:
        from fuzzeval.engine.triage.remedies import higher_budget

        rerun = self.case.rerun
        return [higher_budget(detail.task.decision, rerun.step_limit)] if rerun and rerun.output else []
