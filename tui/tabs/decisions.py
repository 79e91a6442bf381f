"""The Decisions tab: what is in force for each task, why, and what it did."""

from __future__ import annotations

from typing import ClassVar

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.decisions import FILE_NAME
from fuzzeval.sessions.findings.inbox import DecidedTask
from fuzzeval.sessions.findings.wording import decision_effect, settings_text, standing
from fuzzeval.sessions.work.control import Control
from fuzzeval.tui.editor import edit
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LiveSession, Snapshot
from fuzzeval.tui.screens.dialogs import tell
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.deciding import DecidingTab
from fuzzeval.tui.tabs.triage.item_lines import STANDINGS
from fuzzeval.tui.text.styled import Line, labelled, prose, wrap
from fuzzeval.tui.widgets.lines import Document, side_by_side
from fuzzeval.tui.widgets.table import Column, Table

_INDENT = 10
_ORIGINS = {"session": "you", "shipped": "shipped", "teacher": "teacher"}


def _by(decided: DecidedTask) -> str:
    return _ORIGINS[decided.task.notes[-1].origin] if decided.task.notes else ""


def _says(decided: DecidedTask) -> str:
    return "; ".join(settings_text(decided.task.decision))


def _lines(decided: DecidedTask, width: int) -> list[Line]:
    word, sentence = standing(decided)
    lines = prose("decision", _says(decided), "bold", width, _INDENT)
    for note in decided.task.notes:
        origin = "" if note.origin == "session" else f" ({note.origin})"
        lines += prose("reason", (note.reason or "None was given.") + origin, "", width, _INDENT)
        lines += prose("shown by", note.witness, "string", width, _INDENT)
    lines += prose("effect" if decided.task.before else "now", decision_effect(decided), "", width, _INDENT)
    state = [[STANDINGS[word]], *(wrap(sentence, "", width - _INDENT - 1) if sentence else ())]
    lines += labelled(" state", state, _INDENT)
    unknown = "" if decided.task.before else "It has held since the first run, so there are no figures from before it."
    return lines + prose("", unknown, "muted", width, _INDENT)


class DecisionsTab(DecidingTab):
    """The tab that lists the decisions in force."""

    KEYS_TITLE = "Decisions tab"
    PANES = ("tasks", "decision")
    BINDINGS: ClassVar = [
        bind("d", "withdraw", "Remove your decision on the task, or turn a shipped one off", "Remove"),
        bind("e", "edit", f"Edit {FILE_NAME}, the file that holds your decisions", "Edit file"),
    ]

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session, "decisions")
        columns: list[Column[DecidedTask]] = [
            Column("task", 9, lambda one: [(one.task.row.id, "")], lambda one: one.task.row.position, up_to=24),
            Column("by", 7, lambda one: [(_by(one), "muted")], _by),
            Column("state", 13, lambda one: [STANDINGS[standing(one)[0]]], lambda one: standing(one)[0]),
            Column("decision", 20, lambda one: [(_says(one), "")], grow=1),
        ]
        self.tasks: Table[DecidedTask] = Table(
            columns,
            key=lambda one: one.task.row.id,
            text=lambda one: f"{one.task.row.id} {_by(one)} {standing(one)[0]} {_says(one)}",
            id="tasks",
            verb="Task",
            empty="No decision is in force. Press 3 for the findings that may need one.",
            help="Each task with a decision in force, yours first. FuzzEval ships some for HumanEval and MBPP. One "
            "is settled once the task has been fuzzed with it again under a new seed, and the problem stayed away.",
        )
        self.decision = Document(
            id="decision", help="Why the decision was made, and the task's figures before it and now."
        )
        self._listed: object = None
        self._sought = ""

    def compose(self) -> ComposeResult:
        yield side_by_side([self.tasks], [self.decision])

    @property
    def selection(self) -> Selection:
        return Selection(self.tasks.selected.task.row.id if self.tasks.selected else "")

    def enter(self, selection: Selection) -> None:
        self._sought = selection.task_id
        self._session.reviews.wanted = True

    def draw(self, snapshot: Snapshot) -> None:
        if (inbox := snapshot.inbox) is None:
            return
        if inbox.decided is not self._listed:
            self._listed = inbox.decided
            self.tasks.set_rows(sorted(inbox.decided.values(), key=lambda one: _by(one) != "you"))
            self.tasks.set_note(f"{len(inbox.decided):,} in force" if inbox.decided else "")
        sought, self._sought = self._sought, ""
        self.tasks.select(sought)
        self.set_class(not inbox.decided, "-empty")
        selected = self.tasks.selected
        self.decision.show(lambda width: _lines(selected, width) if selected else [])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "withdraw" or self.tasks.selected is not None

    @on(Table.Chosen)
    def _chosen(self) -> None:
        self.post_message(self.OpenTask(self.selection))

    def action_withdraw(self) -> None:
        app, task_id = self.app, self.selection.task_id

        def withdraw(control: Control) -> None:
            control.withdraw([task_id])
            tell(app, f"Removed the decision on {task_id}. Press u to undo.", seconds=4)

        self._send(withdraw)

    def action_edit(self) -> None:
        path = self._session.store.folder / FILE_NAME
        try:
            edit(self.app, path)
        except InputError as error:
            self.refused(f"The decisions are in {path}. {error}")
