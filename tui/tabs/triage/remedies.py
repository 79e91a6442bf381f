"""The menu of remedies for a flaky reference."""

from __future__ import annotations

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.triage.flaky import remedies
from fuzzeval.engine.triage.model import Remedy
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.tui.screens.dialogs import TableChooser
from fuzzeval.tui.text.styled import Line, paragraph
from fuzzeval.tui.widgets.bars import KeyBar
from fuzzeval.tui.widgets.lines import TextView
from fuzzeval.tui.widgets.table import Column, Table

EDIT = "edit"
_PINNED = "for the reference and for candidates. A right program that {} in another way will fail."
_EFFECTS = {
    "unordered": "The outputs seen differ only in order. A program that gives the right items in any order passes.",
    "tolerance": "The outputs seen differ by less than this. A program that comes as close passes.",
    "pin-seed": "The seed is set " + _PINNED.format("draws its numbers"),
    "pin-clock": "The time is set " + _PINNED.format("reads the clock"),
    "pins": "It has several causes, and each is held still " + _PINNED.format("draws numbers or reads the clock"),
    "isolate": "No call sees what an earlier one left behind, in the reference or in a candidate.",
    "drop": "Only inputs whose output holds still become tests, so what the others would reach goes untested.",
    "skip": "The task gets no suite.",
    EDIT: "A copy opens in $VISUAL or $EDITOR, and is watched: each save fuzzes the task again.",
}


class RemedyChooser(TableChooser[Remedy]):
    """A dialog for choosing a remedy for a flaky reference."""

    def __init__(self, detail: TaskDetail, cause: str, proved: Sequence[str]) -> None:
        super().__init__()
        columns: list[Column[Remedy]] = [
            Column("most fitting first", 30, lambda remedy: [(remedy.label, "")], grow=1),
            Column("", 6, lambda remedy: [("✓ safe", "good")] if remedy.safe else []),
        ]
        self._table = Table(columns, key=lambda r: r.name, text=lambda r: r.label, id="remedies", verb="Apply")
        self._table.set_title([("remedies", ""), (f"  {detail.row.id}", "text bold"), (f"  ~ {cause}", "number")])
        editing = Remedy(EDIT, "Edit the reference", detail.task.decision, False)
        self._table.set_rows([*remedies(detail.task, detail.suite, cause, proved), editing])
        self._effect = TextView(id="effect", classes="pane")

    def compose(self) -> ComposeResult:
        self._explain()
        yield from (self._table, self._effect, KeyBar())

    def _effect_lines(self, width: int) -> list[Line]:
        remedy = self._table.selected
        return paragraph(_EFFECTS.get(remedy.name, ""), "", width) if remedy else []

    @on(Table.Moved)
    def _explain(self) -> None:
        self._effect.show(self._effect_lines)
