"""What the views of timeouts and of flaky inputs share: an input that is examined in a jail, and its remedies."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, NamedTuple

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.model.suite import Finding
from fuzzeval.engine.triage.model import Remedy
from fuzzeval.sessions.findings.inbox import GroupItem, Item
from fuzzeval.sessions.findings.triage import FindingGroup
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.jail_thread import JobContext
from fuzzeval.tui.live import LiveSession, Snapshot
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.triage.case import F, InputDiagnosis
from fuzzeval.tui.tabs.triage.finding import FindingView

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


class TriageTab(FindingView, Generic[F]):
    """A view that shows the diagnosis of an input beside the reference.

    Its first folding pane is above the reference, and the others beside it.
    """

    def __init__(self, session: LiveSession, name: str) -> None:
        super().__init__(session, name)
        self.selected_input: SelectedInput | None = None
        self.case: InputDiagnosis[F] = InputDiagnosis()
        self._cases: dict[Hashable, InputDiagnosis[F]] = {}  # the last used comes last

    @property
    def group(self) -> FindingGroup | None:
        return self.item.group if isinstance(self.item, GroupItem) else None

    @property
    def finding(self) -> Finding | None:
        return self.group.findings[self.place % len(self.group.findings)] if self.group else None

    @property
    def selection(self) -> Selection:
        if self.item and (finding := self.finding):
            return Selection(self.item.task_id, finding.input, finding.kwargs, finding=self.item.key)
        return self._sought

    def place_of(self, item: Item, given: str) -> int | None:
        inputs = [readable(one.input) for one in item.group.findings] if isinstance(item, GroupItem) else []
        return inputs.index(readable(given)) if readable(given) in inputs else None

    def reveal_pane(self, pane: str) -> None:
        """Unfold a pane, and move the focus to it if the focused pane is now hidden."""
        if self._pane in self.FOLDING:
            self.show_pane(pane)
        self.unfold(pane)
        self.changed()

    def draw(self, snapshot: Snapshot) -> None:
        self.follow(snapshot)
        item, group, finding = self.item, self.group, self.finding
        detail = snapshot.detail_of(group.task_id) if group else None
        # The inbox can be older than the task, which may have lost the finding to a decision.
        is_current = isinstance(item, GroupItem) and detail and item.task.basis and item.task.row == detail.row
        if group and finding and detail and is_current:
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
        if action == "accept":
            return bool(self.item and self.item.recommended)
        return self.selected_input is not None if action in ("decide", "edit", "whole") else True

    def draw_input(self, selected: SelectedInput | None, detail: TaskDetail | None) -> None:
        """Draw the selected input. It is None until its task has been read and has finished fuzzing."""
        raise NotImplementedError

    def more_remedies(self, detail: TaskDetail) -> list[Remedy]:
        """Those that the user's own experiments suggest."""
        return []

    def action_decide(self) -> None:
        if self.selected_input and isinstance(self.item, GroupItem):
            detail = self.selected_input.detail
            self.choose_remedy(self.item, detail, self.more_remedies(detail))

    def action_edit(self) -> None:
        if self.item:
            self.edit_reference(self.item.task_id)
