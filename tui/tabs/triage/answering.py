"""Answering findings, from the inbox or from the view of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from textual.message import Message

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.safe_text import plural
from fuzzeval.engine.triage.model import Remedy
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.sessions.work.control import Control
from fuzzeval.tui.editor import edit
from fuzzeval.tui.screens.dialogs import tell
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.deciding import DecidingTab
from fuzzeval.tui.tabs.triage.item_lines import VIEWS

if TYPE_CHECKING:
    from fuzzeval.sessions.findings.inbox import GroupItem, Item


class AnsweringTab(DecidingTab):
    """A tab whose keys decide on the findings that `targets` gives."""

    @dataclass
    class Decided(Message):
        """The inbox is to show what comes of these tasks' decisions."""

        task_ids: Sequence[str]
        note: str = ""

    def targets(self) -> list[Item]:
        raise NotImplementedError

    def open_finding(self, item: Item) -> None:
        self.post_message(self.OpenTask(Selection(item.task_id, finding=item.key), VIEWS[item.kind]))

    def answer(self, answers: Sequence[tuple[Item, Remedy | str]]) -> None:
        """Record them as one step, which `u` undoes."""
        app, store = self.app, self._session.store

        def decide(control: Control) -> None:
            from fuzzeval.sessions.findings.choices import choices

            if chosen := choices(store, answers):
                control.decide(chosen)
                self.post_message(self.Decided(list(chosen)))
            else:
                tell(app, "The task has changed meanwhile, so nothing was decided.", seconds=4)

        self._send(decide)

    def action_accept(self) -> None:
        waiting = [item for item in self.targets() if item.state == "open"]
        answers = [(item, item.recommended) for item in waiting if item.recommended]
        disputes = sum(item.kind == "dispute" for item in waiting)
        untried = len(waiting) - len(answers) - disputes
        left = [f"{plural(untried, 'finding')} whose remedies are still being tried"] * bool(untried)
        left += [f"{plural(disputes, 'dispute')}, which only you can judge"] * bool(disputes)
        note = f"Still open: {'; '.join(left)}." if left else ""
        if answers:
            self.answer(answers)
        if note:
            tell(self.app, note, seconds=5)

    def choose_remedy(self, item: GroupItem, detail: TaskDetail, more: Sequence[Remedy] = ()) -> None:
        from fuzzeval.tui.tabs.triage.constraint import ConstraintDialog
        from fuzzeval.tui.tabs.triage.remedies import EDIT, WRITE, RemedyChooser

        def chosen(remedy: Remedy | None) -> None:
            if remedy and remedy.name == EDIT:
                self.edit_reference(item.task_id)
            elif remedy and remedy.name == WRITE:
                self.app.push_screen(
                    ConstraintDialog(detail, chooser.item.task.review.proposal, self.previewing), chosen
                )
            elif remedy:
                self.answer([(chooser.item, remedy)])

        self._session.reviews.ask_for(item.task_id, insist=True)
        chooser = RemedyChooser(item, detail, more, lambda: self.snapshot.inbox if self.snapshot else None)
        self.app.push_screen(chooser, chosen)

    def edit_reference(self, task_id: str) -> None:
        def open_editor(path: Path) -> None:
            advice = ""
            try:
                edit(self.app, path)
            except InputError as error:
                advice = f" {error}"
            self.post_message(self.Decided([task_id], f"Each save of {path} fuzzes the task again.{advice}"))

        def prepare(control: Control) -> None:
            path = control.edit_reference(task_id)
            self.from_thread(lambda: open_editor(path))

        self._send(prepare)
