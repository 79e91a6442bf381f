"""The view of a reference whose output varies, with the proof of why."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.triage.model import FlakyDiagnosis
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.jail_thread import JobContext
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LiveSession
from fuzzeval.tui.screens.dialogs import ValueDialog
from fuzzeval.tui.tabs.triage.base import SelectedInput, TriageTab
from fuzzeval.tui.tabs.triage.case import InputDiagnosis
from fuzzeval.tui.tabs.triage.flaky_lines import cause_lines, output_lines, tally_lines
from fuzzeval.tui.text.figures import input_of
from fuzzeval.tui.text.marks import Cover, Mark, first_step
from fuzzeval.tui.widgets.lines import Document, side_by_side
from fuzzeval.tui.widgets.source import SourceView

FIRST_RUNS, MOST_RUNS = 10, 80  # a run under another hash seed needs an interpreter of its own


class FlakyTab(TriageTab[FlakyDiagnosis]):
    """The view in which flaky references are diagnosed."""

    KEYS_TITLE = "Flaky inputs"
    PANES = ("cause", "outputs", "tally", "reference")
    FOLDING = ("cause", "outputs", "tally")
    BINDINGS: ClassVar = [
        bind("a", "accept", "Apply the best remedy (★)", "Apply ★"),
        bind("enter,m", "decide", "Choose among all the remedies", "Remedies"),
        bind("x", "stop", "Stop the reruns", "Stop"),
        bind("b", "rerun", "Rerun the input ten times and count the outcomes; again for twice as many", "Rerun"),
        bind("e", "edit", "Edit the reference in a watched file", "Edit"),
        bind("i", "whole", "Show the input and its outputs in full", "In full", show=False),
    ]

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session, "flaky")
        self.cause = Document(
            id="cause",
            help="The proof: the smallest input is run with one factor varied and all the others held still.",
        )
        self.outputs = Document(id="outputs", help="Two outputs for the same input. What differs is underlined.")
        self.tally = Document(
            id="tally", help="How often each output comes when the input is rerun with its cause varied."
        )
        self.reference = SourceView(
            id="reference", help="The task's solution. ~ marks the line at which two runs first differ."
        )

    def compose(self) -> ComposeResult:
        yield self.about
        yield side_by_side([self.cause, self.reference], [self.outputs, self.tally])

    def draw_input(self, selected: SelectedInput | None, detail: TaskDetail | None) -> None:
        case, group, finding = self.case, self.group, self.finding
        found = case.found
        waiting = "▶ Varying one factor at a time…" if selected else "It is examined when the task's fuzzing ends."
        affected = f"in {group.count:,} of the inputs rechecked ({group.share:.0%})" if group else ""
        self.cause.show(lambda width: cause_lines(finding, affected, case, waiting, width) if finding else [])
        self.outputs.show(
            lambda width: output_lines(tuple(map(readable, (found or finding).outputs)), width) if finding else []
        )
        self.tally.show(lambda width: tally_lines(case, FIRST_RUNS, width) if found else [])
        if detail:
            line = found.line if found else 0
            goal = line or first_step(detail.suite.trail.structure)
            self.reference.show_source(detail.task.reference, {line: Mark(Cover.VARIES)}, goal)

    def examine(self, selected: SelectedInput, context: JobContext) -> FlakyDiagnosis:
        from fuzzeval.engine.triage.flaky import diagnose_flaky

        return diagnose_flaky(context.servers, selected.detail.task, selected.detail.suite, selected.finding)

    def _count(self, detail: TaskDetail, case: InputDiagnosis[FlakyDiagnosis], runs: int, context: JobContext) -> None:
        from fuzzeval.engine.triage.flaky import tally

        def record(counts: Counter[str]) -> None:
            if context.wanted():
                case.counts, case.running = counts, counts.total() < runs

        assert case.found is not None
        for counts in tally(context.servers, detail.task, detail.suite, case.found, runs, context.wanted):
            self.from_thread(partial(record, counts))

    def action_rerun(self) -> None:
        case = self.case
        if self.selected_input and case.found:
            case.runs, case.counts = min(MOST_RUNS, 2 * case.runs or FIRST_RUNS), Counter()
            self.start_rerun(partial(self._count, self.selected_input.detail, case, case.runs))
            self.reveal_pane("tally")

    def action_whole(self) -> None:
        if selected := self.selected_input:
            shown = self.case.found or selected.finding
            outputs = {f"output {number}": readable(output) for number, output in enumerate(shown.outputs, 1)}
            values = {"input": input_of(shown), **outputs}
            self.app.push_screen(ValueDialog(selected.group.task_id, values, {"cause": selected.finding.detail}))
