"""What the Timeouts and Flaky tabs share: groups of findings, work in a jail, and what came of a decision."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple

from textual import on

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Finding, FindingKind
from fuzzeval.sessions.findings.triage import groups
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.sessions.work.control import Control
from fuzzeval.tui.editor import edit
from fuzzeval.tui.jail_thread import JobContext
from fuzzeval.tui.live import Interest, LiveSession, Query, Snapshot
from fuzzeval.tui.screens.dialogs import tell
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.triage.case import F, InputDiagnosis
from fuzzeval.tui.tabs.triage.listing import ListingTab
from fuzzeval.tui.tabs.triage.outcome import DecisionEffect, outcome_lines
from fuzzeval.tui.widgets.lines import TextView
from fuzzeval.tui.widgets.table import Column, Table

if TYPE_CHECKING:
    from fuzzeval.sessions.findings.triage import FindingGroup

CASES_KEPT = 64


class SelectedInput(NamedTuple):
    """The selected input, with its task as it was last fuzzed."""

    group: FindingGroup
    finding: Finding
    detail: TaskDetail

    @property
    def key(self) -> Hashable:
        """A cache key: a diagnosis of the input holds for as long as this is the same."""
        task, finding = self.detail.task, self.finding
        return task.id, task.reference, task.decision, finding.cause, finding.input, finding.kwargs


def _key(group: FindingGroup) -> tuple[str, str, int]:
    return group.task_id, group.cause, group.line


class TriageTab(ListingTab["FindingGroup"], Generic[F]):
    """A tab that lists findings beside the reference.

    Its first folding pane is above the reference, and the others beside it.
    """

    KIND: ClassVar[FindingKind]

    def __init__(self, session: LiveSession, title: str, columns: Sequence[Column[FindingGroup]], **words: str) -> None:
        """`words` are the list's `verb`, `empty` and `help`."""
        cause: Column[FindingGroup] = Column("cause", 6, lambda row: [(row.cause, "")], lambda row: row.cause, up_to=10)
        super().__init__(session, title, [cause, *columns], key=_key, cause=lambda row: row.cause, **words)
        self.report = TextView(id="outcome", classes="pane")
        self.report.display = False
        self.outcome: DecisionEffect | None = None
        self.selected_input: SelectedInput | None = None
        self.case: InputDiagnosis[F] = InputDiagnosis()
        self._cases: dict[Hashable, InputDiagnosis[F]] = {}  # the last used comes last

    @property
    def finding(self) -> Finding | None:
        group = self.groups.selected
        return group.findings[self.place % len(group.findings)] if group and group.findings else None

    @property
    def selection(self) -> Selection:
        group, finding = self.groups.selected, self.finding
        if group and finding:
            return Selection(group.task_id, finding.input, finding.kwargs)
        return Selection(self.outcome.before.id if self.outcome else "")

    @property
    def interest(self) -> Interest:
        return Interest(self.selection.task_id, queries=(Query(groups, (self.KIND,)),))

    def reveal_pane(self, pane: str) -> None:
        """Unfold a pane, and move the focus to it if the focused pane is now hidden."""
        if self._pane in self.FOLDING:
            self.show_pane(pane)
        self.unfold(pane)
        self.changed()

    def draw(self, snapshot: Snapshot) -> None:
        query = Query(groups, (self.KIND,))
        self.show_rows(snapshot.result(query), fresh=query in snapshot.interest.queries)
        self._report(snapshot)
        group, finding = self.groups.selected, self.finding
        detail = snapshot.detail_of(group.task_id) if group else None
        # The list can be older than the task, which may have lost the finding to a decision.
        if group and finding and detail and detail.row.status.finished and finding in detail.suite.trail.findings:
            self.selected_input = SelectedInput(group, finding, detail)
        else:
            self.selected_input = None
        self._take_up(self.selected_input)
        self.draw_input(self.selected_input, detail)

    def _take_up(self, selected: SelectedInput | None) -> None:
        case: InputDiagnosis[F] = InputDiagnosis()
        if selected:
            case = self._cases[selected.key] = self._cases.pop(selected.key, case)
            if len(self._cases) > CASES_KEPT:
                del self._cases[next(iter(self._cases))]
        if case is not self.case:
            self.jail.cancel()
            self.case.running, self.case = False, case
            if selected and case.found is None:
                self._ask(partial(self._examine, selected, case))

    def examine(self, selected: SelectedInput, context: JobContext) -> F:
        """Diagnose the input. This runs on the jail's thread."""
        raise NotImplementedError

    def _examine(self, selected: SelectedInput, case: InputDiagnosis[F], context: JobContext) -> None:
        found = self.examine(selected, context)
        self.from_thread(lambda: setattr(case, "found", found))

    def _ask(self, job: Callable[[JobContext], object]) -> None:
        case = self.case

        def failed(trouble: str) -> None:
            case.trouble, case.running = trouble, False

        case.trouble = ""
        self.jail.ask(job, lambda trouble: self.from_thread(partial(failed, trouble)))

    def start_rerun(self, job: Callable[[JobContext], object]) -> None:
        self.case.running = True
        self._ask(job)

    def action_stop(self) -> None:
        self.jail.cancel()
        self.case.running = False
        self.changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("stop", "rerun"):
            return self.case.running if action == "stop" else self.case.found is not None
        return self.selected_input is not None if action in ("decide", "edit", "whole") else True

    def draw_input(self, selected: SelectedInput | None, detail: TaskDetail | None) -> None:
        """Draw the selected input. It is None until its task has been read and has finished fuzzing."""
        raise NotImplementedError

    def action_decide(self) -> None:
        raise NotImplementedError

    def seek(self, sought: Selection, own: list[FindingGroup]) -> None:
        """Go to the very input that the user came from, if it is listed."""
        for group in own:
            for place, finding in enumerate(group.findings):
                if readable(finding.input) == readable(sought.input):
                    self.groups.select(_key(group), unfilter=True)
                    self._placed_in, self.place = _key(group), place
                    return
        super().seek(sought, own)

    def _report(self, snapshot: Snapshot) -> None:
        outcome = self.outcome
        self.report.display = outcome is not None
        if outcome:
            row, state = snapshot.rows[outcome.before.id], snapshot.overview.state
            self.report.set_title([(row.id, "text bold"), (f"  {outcome.label}", "name")])
            self.report.set_footnote("u Undo")
            self.report.show(lambda width: outcome_lines(outcome, row, self.KIND, state, width))

    def refused(self, trouble: str) -> None:
        self.outcome = None
        super().refused(trouble)

    def decide(self, detail: TaskDetail, label: str, decision: Decision, reason: str) -> None:
        if decision == detail.task.decision:
            tell(self.app, "That is in force already.")
            return
        self.outcome = DecisionEffect(label, detail.row, decision)
        self._send(lambda control: control.decide(detail.row.id, decision, reason))
        self.reveal_pane(self.FOLDING[0])

    def edit_reference(self, detail: TaskDetail) -> None:
        def open_editor(path: Path) -> None:
            self.outcome = outcome = DecisionEffect("Edit the reference", detail.row, detail.task.decision, path)
            try:
                edit(self.app, path)
            except InputError as error:
                self.outcome = replace(outcome, advice=str(error))

        def prepare(control: Control) -> None:
            path = control.edit_reference(detail.row.id)
            self.from_thread(lambda: open_editor(path))

        self._send(prepare)

    def action_edit(self) -> None:
        if self.selected_input:
            self.edit_reference(self.selected_input.detail)

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if self.selected_input:
            self.action_decide()
        else:
            tell(self.app, "This task is not ready. Press Enter again when its fuzzing has ended.")
