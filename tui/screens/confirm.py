"""The dialog that asks before something is stopped or replaced."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult

from fuzzeval.tui.keys import bind
from fuzzeval.tui.screens.dialogs import Chooser
from fuzzeval.tui.text.styled import paragraph
from fuzzeval.tui.widgets.bars import KeyBar, hint
from fuzzeval.tui.widgets.lines import Document


class Confirm(Chooser[None]):
    """A dialog that calls `go` if the answer is yes. Enter is no answer, since a second press of it may be a slip."""

    KEYS_TITLE = "Questions"
    BINDINGS: ClassVar = [
        bind("y", "yes", "Answer yes", "Yes"),
        bind("n", "dismiss(None)", "Answer no", "No"),
    ]

    def __init__(self, title: str, question: str, go: Callable[[], object]) -> None:
        super().__init__()
        self._go = go
        self._body = Document()
        self._body.set_title([(title, "")])
        self._body.show(lambda width: [*paragraph(question, "", width), [], [*hint("y", "Yes"), *hint("n", "No")]])

    def compose(self) -> ComposeResult:
        yield from (self._body, KeyBar())

    def action_yes(self) -> None:
        self.dismiss()
        self._go()
