"""The Inbox tab: every finding in one list, with the best remedy for each."""

from __future__ import annotations

from collections.abc import Hashable
from typing import ClassVar

from textual import on
from textual.app import ComposeResult

from fuzzeval.sessions.findings.inbox import KEEP, LEAVE_OUT, GroupItem, Item
from fuzzeval.sessions.findings.wording import settings_text
from fuzzeval.sessions.store.views import RunState
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LiveSession, Snapshot
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.triage.answering import AnsweringTab
from fuzzeval.tui.tabs.triage.item_lines import item_lines, next_step, outcome_lines, what
from fuzzeval.tui.text.styled import Line
from fuzzeval.tui.widgets.lines import Document, TextView, side_by_side
from fuzzeval.tui.widgets.table import Column, Table

_ABOUT = """
A finding is a problem with a task: inputs on which its reference
takes too long or varies, or tests that other programs dispute."""
_EMPTY = f"Nothing needs a decision. 4 lists those that were made.\n{_ABOUT}"
_EMPTY_SO_FAR = f"Nothing needs a decision so far. The run is not over.\n{_ABOUT}"


def _figure(count: int) -> Line:
    return [(f"{count:,}", "")] if count else [("·", "faint")]


class InboxTab(AnsweringTab):
    """The tab that lists the findings."""

    KEYS_TITLE = "Inbox tab"
    PANES = ("findings", "finding")
    BINDINGS: ClassVar = [
        bind("a", "accept", "Apply the best remedy (★) to the marked findings, or to the selected one", "Apply ★"),
        bind("m", "remedies", "Choose among all the remedies for the selected finding", "Remedies"),
        bind("y", "keep", "Keep the disputed tests: the reference is right", "Keep"),
        bind("d", "leave_out", "Leave the inputs out of the suite, or drop the disputed tests", "Drop"),
        bind("space", "mark", "Mark the finding, so that a, y or d acts on several", "Mark"),
        bind("A", "mark_all", "Mark all the open findings that are listed, or none", "Mark all"),
    ]

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session, "inbox")
        self.marked: set[Hashable] = set()
        columns: list[Column[Item]] = [
            Column("", 1, lambda item: [("●", "accent")] if item.key in self.marked else []),
            Column("task", 9, lambda item: [(item.task_id, "")], lambda item: item.task_id, up_to=24),
            Column("finding", 12, what, lambda item: (item.kind, -item.count), up_to=17),
            Column("verdicts", 8, lambda item: _figure(item.verdicts), lambda item: -item.verdicts, right=True),
            Column("tests", 5, lambda item: _figure(item.tests), lambda item: -item.tests, right=True),
            Column("remedy", 18, lambda item: [next_step(item, session.reviews.note)], grow=1),
        ]
        self.findings: Table[Item] = Table(
            columns,
            key=lambda item: item.key,
            text=lambda item: f"{item.task_id} {what(item)[0][0]} {item.state} {next_step(item, '')[0]}",
            id="findings",
            verb="Evidence",
            help="Every problem found with a task, the weightiest first. verdicts counts the samples whose grade could "
            "change, and tests those that are missing or disputed. Every remedy is tried in the background, and ★ is "
            "the best that risks no verdict. A and then a applies it to all that have one. Only you can judge a "
            "dispute: Enter shows it, y keeps its tests and d drops them. u undoes any of these.",
        )
        self.finding = Document(
            id="finding",
            help="The selected finding, and what each remedy did when the task was fuzzed with it under another seed. "
            "A risky one can fail a right program, or pass a wrong one.",
        )
        self.outcome = TextView(id="outcome", classes="pane")
        self.outcome.display = False
        self.latest: AnsweringTab.Decided | None = None
        self._items: list[Item] | None = None
        self._sought = Selection()

    def compose(self) -> ComposeResult:
        yield self.outcome
        yield side_by_side([self.findings], [self.finding])

    @property
    def selection(self) -> Selection:
        item = self.findings.selected
        if item is None:
            return Selection()
        example = item.group.findings[0] if isinstance(item, GroupItem) else item.dispute.examples[0]
        return Selection(item.task_id, example.input, example.kwargs, finding=item.key)

    def enter(self, selection: Selection) -> None:
        self._sought = selection
        self._session.reviews.wanted = True

    def draw(self, snapshot: Snapshot) -> None:
        if (inbox := snapshot.inbox) is None:
            return
        self.findings.empty = _EMPTY if snapshot.overview.state is RunState.FINISHED else _EMPTY_SO_FAR
        if inbox.items is not self._items:
            self._list(inbox.items)
        sought, self._sought = self._sought, Selection()
        own = [item for item in inbox.items if item.task_id == sought.task_id]
        if own := [item for item in own if item.key == sought.finding] or [one for one in own if one.state == "open"]:
            self.findings.select(own[0].key, unfilter=True)
        unfuzzed = snapshot.overview.tasks - snapshot.overview.finished
        counts = {
            "open": inbox.open,
            "tasks still to fuzz": unfuzzed,
            "to examine": len(inbox.to_review(retry=False)),
            "marked": len(self.marked),
        }
        self.findings.set_note(" · ".join(f"{count:,} {word}" for word, count in counts.items() if count))
        self.set_class(not inbox.items, "-empty")
        item = self.findings.selected
        self.finding.show(lambda width: item_lines(item, width) if item else [])
        self._draw_outcome(snapshot)

    def _list(self, items: list[Item]) -> None:
        """When the selected finding is answered, the cursor goes to the open one that takes its place."""
        selected, place = self.findings.selected, self.findings.cursor
        still_open = {item.key for item in items if item.state == "open"}
        self._items = items
        self.marked &= still_open
        self.findings.set_rows(items)
        if selected and selected.state == "open" and selected.key not in still_open:
            rows = self.findings.rows
            if other := next((one for one in (*rows[place:], *rows[::-1]) if one.state == "open"), None):
                self.findings.select(other.key)

    def _draw_outcome(self, snapshot: Snapshot) -> None:
        latest, held = self.latest, snapshot.inbox.decided if snapshot.inbox else {}
        decided = [held[task_id] for task_id in latest.task_ids if task_id in held] if latest else []
        self.outcome.display = bool(decided)
        if latest and decided:
            title: Line = [(f"decisions on {len(decided):,} tasks", "text bold")]
            if len(decided) == 1:
                task = decided[0].task
                title = [(task.row.id, "text bold"), (f"  {'; '.join(settings_text(task.decision))}", "name")]
            self.outcome.set_title(title)
            self.outcome.set_footnote("u Undo · 4 Decisions")
            self.outcome.show(lambda width: outcome_lines(decided, latest.note, width))

    def targets(self) -> list[Item]:
        marked = [item for item in self.findings.rows if item.key in self.marked]
        return marked or [item for item in [self.findings.selected] if item and item.state == "open"]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        selected = self.findings.selected
        match action:
            case "accept":
                return bool(self.marked) or any(item.kind != "dispute" for item in self.targets())
            case "keep":
                return any(item.kind == "dispute" for item in self.targets())
            case "leave_out":
                return bool(self.targets())
            case "remedies":
                return isinstance(selected, GroupItem) and not self.marked
            case "mark":
                return selected is not None and selected.state == "open"
            case "mark_all":
                return any(item.state == "open" for item in self.findings.rows)
        return True

    @on(Table.Moved)
    def _moved(self) -> None:
        self.finding.top = 0

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if item := self.findings.selected:
            self.open_finding(item)

    def _set_marks(self, keys: set[Hashable]) -> None:
        self.marked = keys
        self.findings.reformat()
        self.changed()

    def action_mark(self) -> None:
        if item := self.findings.selected:
            self._set_marks(self.marked ^ {item.key})
            self.findings.action_move(1)

    def action_mark_all(self) -> None:
        listed = {item.key for item in self.findings.rows if item.state == "open"}
        self._set_marks(set() if listed <= self.marked else listed)

    def action_accept(self) -> None:
        super().action_accept()
        self._set_marks(set())  # Those that are passed over must not take the next key, which is meant for the cursor.

    def action_keep(self) -> None:
        self.answer([(item, KEEP) for item in self.targets() if item.kind == "dispute"])

    def action_leave_out(self) -> None:
        self.answer([(item, LEAVE_OUT) for item in self.targets()])

    def action_remedies(self) -> None:
        if isinstance(item := self.findings.selected, GroupItem):
            detail = self.snapshot.detail_of(item.task_id) if self.snapshot else None
            self.choose_remedy(item, detail or self._session.store.detail(item.task_id))
