"""Dialogs that show text: a value in full, and the help."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from textual import on
from textual.app import App, ComposeResult
from textual.dom import DOMNode
from textual.screen import ModalScreen

from fuzzeval.engine.safe_text import plural
from fuzzeval.tui.keys import bind, key_rows
from fuzzeval.tui.text.styled import Line, chop, labelled, paragraph, printable, prose, wrap
from fuzzeval.tui.text.words import words_in
from fuzzeval.tui.widgets.bars import KeyBar
from fuzzeval.tui.widgets.lines import Document, LineView
from fuzzeval.tui.widgets.table import Table

T = TypeVar("T")
_INDENT = 12
_KEY_INDENT = 13


def tell(app: App[Any], message: str, *, error: bool = False, seconds: float = 2) -> None:
    """Show a brief notice. It may quote users' text."""
    app.notify(
        printable(message), severity="error" if error else "information", timeout=8 if error else seconds, markup=False
    )


def copy(app: App[Any], label: str, value: str) -> None:
    # The clipboard takes UTF-8, which cannot hold a lone surrogate.
    app.copy_to_clipboard(value.encode(errors="backslashreplace").decode())
    tell(app, f"Copied the {label}, {plural(len(value), 'character')}.")


class Chooser(ModalScreen[T | None], Generic[T], inherit_bindings=False):
    """A dialog that returns the user's choice, or None."""

    BINDINGS: ClassVar = [bind("escape,q", "dismiss", "Close without choosing", "Cancel")]


class TableChooser(Chooser[T]):
    """A dialog that returns a row of its table, or what `choice` makes of it."""

    _table: Table[Any]

    def compose(self) -> ComposeResult:
        yield from (self._table, KeyBar())

    def choice(self) -> T | None:
        return self._table.selected

    @on(Table.Chosen)
    def _chosen(self) -> None:
        self.dismiss(self.choice())


class Dialog(ModalScreen[None], inherit_bindings=False):
    """A dialog that shows scrollable text."""

    KEYS_TITLE = "Dialogs"
    BINDINGS: ClassVar = [bind("escape,q,enter,question_mark", "dismiss", "Close", "Close")]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.body = Document()
        self.body.set_title([(title, "")])

    def lay_out(self, width: int) -> list[Line]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self.body.show(self.lay_out)
        yield self.body
        yield KeyBar()


class ValueDialog(Dialog):
    """A dialog that shows `notes` as prose and `values` exactly.

    One value at a time is chosen, to be copied or saved.
    """

    KEYS_TITLE = "A value in full"
    BINDINGS: ClassVar = [
        bind("c", "copy", "Copy the chosen value", "Copy"),
        bind("w", "save", "Save the chosen value to a new file in the current folder", "Save to file"),
        bind("tab", "next", "Choose the next value", "Next value"),
    ]

    def __init__(
        self, title: str, values: Mapping[str, str] | None = None, notes: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(title)
        self._values = [(label, text) for label, text in (values or {}).items() if text]
        self._notes = [(label, text) for label, text in (notes or {}).items() if text]
        self._chosen = 0

    def lay_out(self, width: int) -> list[Line]:
        available = width - _INDENT - 1
        lines = [line for label, text in self._notes for line in prose(label, text, "", width, _INDENT)]
        for index, (label, text) in enumerate(self._values):
            parts = text.replace("\r\n", "\n").strip("\n").split("\n")
            rows = [row for part in parts for row in chop([(part.expandtabs(4), "")], available)]
            mark, tone = ("▌", "accent bold") if index == self._chosen else (" ", "muted")
            if lines:
                lines.append([])
            lines += labelled(mark + label, rows, _INDENT, tone)
        return lines

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return len(self._values) >= {"copy": 1, "save": 1, "next": 2}.get(action, 0)

    def action_next(self) -> None:
        self._chosen = (self._chosen + 1) % len(self._values)
        lines = self.lay_out(self.body.inner_size.width)
        self.body.show(self.lay_out)
        top = next(y for y, line in enumerate(lines) if line and line[0][0].startswith("▌"))
        self.body.action_by(top - self.body.top)

    def action_copy(self) -> None:
        copy(self.app, *self._values[self._chosen])

    def action_save(self) -> None:
        label, text = self._values[self._chosen]
        for number in itertools.count(1):
            path = Path(f"fuzzeval-{label.replace(' ', '-')}-{number}.txt")
            try:
                with path.open("x", encoding="utf-8", errors="backslashreplace") as file:
                    file.write(text + "\n")
            except FileExistsError:
                continue
            except OSError as error:
                tell(self.app, f"Cannot write {path} in the current folder: {error.strerror}.", error=True)
            else:
                tell(self.app, f"Saved {path} in the current folder.")
            return


class HelpDialog(Dialog):
    """A dialog that explains the focused pane, the keys from that pane outwards, and the words on the screen."""

    def __init__(self, focused: DOMNode) -> None:
        super().__init__("help")
        self.body.set_footnote("j or PgDn for more keys, and for the words on this screen")
        self._pane = focused.id or ""
        self._about: str = getattr(focused, "help_text", "")
        views = (view for view in focused.screen.query(LineView) if view.region)
        self._words = words_in(" ".join([self._about, *(view.painted_text for view in views)]))
        # A node's `offers` rules out the actions that never apply here, whose keys may mean something else.
        self._sections = [
            (vars(owner)["KEYS_TITLE"], key_rows(owner, getattr(node, "offers", None)))
            for node in focused.ancestors_with_self
            for owner in type(node).__mro__
            if "KEYS_TITLE" in vars(owner)
        ]
        self._sections.sort(
            key=lambda section: section[0] in (Table.KEYS_TITLE, Document.KEYS_TITLE)
        )  # Anyone can guess those.

    def lay_out(self, width: int) -> list[Line]:
        lines: list[Line] = []
        if self._about:
            lines += [[(f" The {self._pane} pane", "bold")], *paragraph(self._about, "", width), []]
        for title, rows in filter(all, (*self._sections, ("Words on this screen", self._words))):
            lines.append([(f" {title}", "bold")])
            for keys, meaning in rows:
                lines += labelled(f" {keys}", wrap(meaning, "", width - _KEY_INDENT - 1), _KEY_INDENT, "accent")
            lines.append([])
        return lines[:-1]
