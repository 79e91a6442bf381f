"""The menu of a finding's remedies, each with what it did when it was tried."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.triage.model import Remedy
from fuzzeval.engine.triage.remedies import remedies
from fuzzeval.sessions.findings.inbox import GroupItem, Inbox
from fuzzeval.sessions.findings.wording import MEANINGS, effect_text, risk
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.screens.dialogs import TableChooser
from fuzzeval.tui.tabs.triage.item_lines import result, what
from fuzzeval.tui.text.styled import Line, paragraph
from fuzzeval.tui.widgets.bars import KeyBar
from fuzzeval.tui.widgets.lines import TextView
from fuzzeval.tui.widgets.table import Column, Table

EDIT, WRITE = "edit", "write"
_BY_HAND = {
    WRITE: "Type a Python expression that every generated input must satisfy, and see what it would exclude.",
    EDIT: "A copy opens in $VISUAL or $EDITOR, and is watched: each save fuzzes the task again.",
}
_LOOK_S = 0.3
_EFFECT_ROWS = 5  # always, so that the dialog holds still


class RemedyChooser(TableChooser[Remedy]):
    """A dialog for choosing a remedy. It follows the trials as they end."""

    def __init__(
        self, item: GroupItem, detail: TaskDetail, more: Sequence[Remedy], inbox: Callable[[], Inbox | None]
    ) -> None:
        super().__init__()
        self.item, self._inbox = item, inbox
        columns: list[Column[Remedy]] = [
            Column("remedy", 30, lambda remedy: [(remedy.label, "")], grow=1),
            Column("when tried", 10, lambda remedy: [result(remedy, self.item)]),
        ]
        self._table = Table(
            columns,
            key=lambda remedy: remedy.label,
            text=lambda remedy: remedy.label,
            id="remedies",
            verb="Apply",
            help="Each remedy is tried by fuzzing the task with it under another seed. ★ marks the best that risks "
            "no verdict. A risky one can fail a right program, or pass a wrong one.",
        )
        self._table.set_title([("remedies", ""), (f"  {item.task_id}  ", "text bold"), *what(item)])
        decision = detail.task.decision
        self._untried = remedies(detail.task, detail.suite, item.kind)
        self._more = [*more, *[Remedy(WRITE, "Write a constraint…", decision)] * (item.kind == "timeout")]
        self._more.append(Remedy(EDIT, "Edit the reference…", decision))
        self._effect = TextView(id="effect", classes="pane")
        self._list()
        # Once it is open the cursor holds still, so that Enter applies what was read.
        fitting = (one for one in self._table.rows if not (one.effect and not one.effect.works))
        self._table.select((item.recommended or next(fitting)).label)

    def compose(self) -> ComposeResult:
        yield from (self._table, self._effect, KeyBar())

    def on_mount(self) -> None:
        self.set_interval(_LOOK_S, self._follow)

    def _follow(self) -> None:
        items = inbox.items if (inbox := self._inbox()) else []
        item = next((item for item in items if item.key == self.item.key), None)
        if isinstance(item, GroupItem) and item.task is not self.item.task and item.task.basis == self.item.task.basis:
            self.item = item
            self._list()

    def _list(self) -> None:
        listed = [*(self.item.remedies or self._untried), *self._more]
        self._table.set_rows(list({remedy.label: remedy for remedy in reversed(listed)}.values())[::-1])
        self._table.reformat()
        is_trying = self.item.group.open and not (self.item.recommended or self.item.task.review.error)
        self._table.set_note("▶ trying each under another seed…" if is_trying else "")
        self._explain()

    def _effect_lines(self, width: int) -> list[Line]:
        lines: list[Line] = []
        if remedy := self._table.selected:
            measured = effect_text(remedy, self.item.task.tally_for(self.item.kind)) or "Not tried yet."
            lines += [] if remedy.name in _BY_HAND else paragraph(measured, "bold", width)
            if remedy.effect and not remedy.effect.works:
                lines += paragraph("It fails: too many of these inputs are left, or no test is.", "bad", width)
            elif risk(remedy):
                lines += paragraph(f"It {risk(remedy)}.", "warn", width)
            lines += paragraph((MEANINGS | _BY_HAND)[remedy.name], "", width)
        return lines + [[]] * (_EFFECT_ROWS - len(lines))

    @on(Table.Moved)
    def _explain(self) -> None:
        self._effect.show(self._effect_lines)
