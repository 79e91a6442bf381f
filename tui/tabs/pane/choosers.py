"""Dialogs in which the sandbox pane's inputs and candidate are chosen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.model.task import Test
from fuzzeval.engine.safe_text import plural
from fuzzeval.engine.targets.failures import shown_text
from fuzzeval.sessions.store.grades import SampleRow
from fuzzeval.tui.keys import bind
from fuzzeval.tui.screens.dialogs import Chooser, TableChooser
from fuzzeval.tui.tabs.pane.state import Candidate
from fuzzeval.tui.text.figures import input_text
from fuzzeval.tui.text.styled import paragraph
from fuzzeval.tui.text.verdicts import sample_name, sample_verdict
from fuzzeval.tui.widgets.lines import Document
from fuzzeval.tui.widgets.table import Column, Table

REFERENCE, PASTE, FILE = "the reference", "pasted code…", "a file…"
_SOURCES = {REFERENCE: "the task's own solution", PASTE: "code or a model's reply", FILE: "rerun on every save"}


class TestChooser(TableChooser[list[Texts]]):
    """A dialog for choosing tests from the suite."""

    KEYS_TITLE = "Choosing tests"
    BINDINGS: ClassVar = [
        bind("space", "mark", "Mark or unmark the selected test; Enter then runs the marked ones", "Mark")
    ]

    def __init__(self, tests: Sequence[Test], inputs: Sequence[Texts]) -> None:
        super().__init__()
        self._marked = dict.fromkeys(inputs)
        self._touched = False
        columns: list[Column[Test]] = [
            Column("", 1, lambda test: [("●", "accent") if _texts(test) in self._marked else ("·", "faint")]),
            Column("tier", 5, lambda test: [(test.tier, "muted")], lambda test: test.tier),
            Column("input", 16, lambda test: [(input_text(*_texts(test)), "")], lambda test: len(test.input), grow=2),
            Column("output", 8, lambda test: [(shown_text(test.output), "string")], lambda test: test.output, grow=1),
        ]
        self._table = Table(columns, key=_texts, text=" ".join, id="tests", verb="Run")
        self._table.set_rows(tests)
        self._table.set_note("Space marks, Enter runs")

    def action_mark(self) -> None:
        if test := self._table.selected:
            self._touched = True
            if _texts(test) in self._marked:
                del self._marked[_texts(test)]
            else:
                self._marked[_texts(test)] = None
            self._table.set_note(f"{plural(len(self._marked), 'input')} to run")
            self._table.reformat()
            self._table.action_move(1)

    def choice(self) -> list[Texts]:
        if not self._touched:
            self._marked.update(dict.fromkeys([_texts(self._table.selected)] if self._table.selected else []))
        return list(self._marked)


def _texts(test: Test) -> Texts:
    return test.input, test.kwargs


class CandidateChooser(TableChooser[Candidate | str]):
    """A dialog that returns a candidate, or PASTE or FILE when there is more to ask."""

    def __init__(self, samples: Sequence[SampleRow], total: int) -> None:
        super().__init__()
        columns: list[Column[SampleRow | str]] = [
            Column("candidate", 14, lambda row: [(_name(row), "name" if isinstance(row, str) else "")], up_to=40),
            Column("verdict", 11, lambda row: [] if isinstance(row, str) else [sample_verdict(row)]),
            Column("", 10, lambda row: [(_about(row), "muted")], grow=1),
        ]
        self._table = Table(
            columns,
            key=lambda row: row if isinstance(row, str) else row.id,
            text=lambda row: row if isinstance(row, str) else f"{_name(row)} {sample_verdict(row)[0]}",
            id="candidates",
            verb="Choose",
        )
        self._table.set_rows([*_SOURCES, *samples])
        if total > len(samples):
            self._table.set_note(f"{len(samples):,} of {total:,} samples; the Samples tab has all")

    def choice(self) -> Candidate | str | None:
        row = self._table.selected
        return Candidate(row.id) if isinstance(row, SampleRow) else Candidate() if row == REFERENCE else row


def _name(row: SampleRow | str) -> str:
    return row if isinstance(row, str) else sample_name(row)


def _about(row: SampleRow | str) -> str:
    return _SOURCES[row] if isinstance(row, str) else row.grade.detail if row.grade else row.error


class PasteCatcher(Chooser[str]):
    """A dialog that receives a pasted program. It collects keys too, as some terminals send a paste as keys."""

    def __init__(self) -> None:
        super().__init__()
        self._typed = ""
        self._body = Document(
            id="paste",
        )

    def compose(self) -> ComposeResult:
        self._draw()
        yield self._body

    def _draw(self) -> None:
        advice = "Paste code or a model's reply. After typing it instead, press Ctrl+D. Esc cancels."
        typed = [[(f" {row}", "")] for row in f"{self._typed}█".expandtabs(4).split("\n")]
        self._body.show(lambda width: [*paragraph(advice, "muted", width), [], *typed])
        self._body.action_edge(1)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self.dismiss(self._typed + event.text)

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape":
            return
        event.stop()
        if event.key == "ctrl+d":
            self.dismiss(self._typed)
        elif event.key == "backspace":
            self._typed = self._typed[:-1]
        else:
            typed = event.character if event.is_printable else {"enter": "\n", "tab": "\t"}.get(event.key)
            self._typed += typed or ""
        self._draw()
