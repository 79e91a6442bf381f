"""A line of text to edit, which appears in place and shows there what is wrong with it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path

from textual import events
from textual.message import Message
from textual.widget import Widget

from fuzzeval.engine.errors import InputError
from fuzzeval.tui.text.styled import Line, chop, labelled, wrap
from fuzzeval.tui.widgets.lines import TextView

_ROWS = 4


def typed_path(text: str) -> Path:
    if not text.strip():
        raise InputError("Type a file's path. Tab completes it.")
    return Path(os.path.expanduser(text.strip())).absolute()


class TextLine(TextView, can_focus=True):
    """An editable line of text.

    Textual's Input would draw control characters raw, and keep only the first line of a paste.
    """

    class Edited(Message):
        """The user changed the text."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.text = self.error = ""
        self._cursor = 0

    def set_text(self, text: str) -> None:
        self.text, self._cursor, self.error = text, len(text), ""
        self.show(self._rows)

    def _rows(self, width: int) -> list[Line]:
        available, at = width - 2, self._cursor
        # Only the rows around the cursor, of what may be a very long input.
        start = max(0, at // available - _ROWS + 2) * available
        after = self.text[at + 1 : start + _ROWS * available - 1]
        line = [
            (("…" if start else "") + self.text[start:at], ""),
            (self.text[at : at + 1] or " ", "reverse"),
            (after, ""),
        ]
        return labelled(
            "", chop(line, available) + (wrap(f"✗ {self.error}", "bad", available) if self.error else []), 1
        )

    def _replace(self, start: int, end: int, text: str = "") -> None:
        start = max(0, start)
        self.text, self._cursor, self.error = self.text[:start] + text + self.text[end:], start + len(text), ""
        self.post_message(self.Edited())

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return character is not None and character.isprintable()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self.paste(event.text)

    def paste(self, text: str) -> None:
        self._replace(self._cursor, self._cursor, " ".join(re.split(r"[\r\n]+", text.strip("\r\n"))))
        self.show(self._rows)

    def refuse(self, why: str) -> None:
        self.error = why
        self.show(self._rows)

    def on_key(self, event: events.Key) -> None:
        if self.edit(event):
            event.stop()
            event.prevent_default()

    def edit(self, event: events.Key) -> bool:
        """Whether the key is one that edits."""
        at, end = self._cursor, len(self.text)
        word = len(re.sub(r"\w*\W*$", "", self.text[max(0, at - 200) : at])) + max(0, at - 200)
        moves = {"left": at - 1, "right": at + 1, "home": 0, "ctrl+a": 0, "end": end, "ctrl+e": end, "ctrl+left": word}
        cuts = {
            "backspace": (at - 1, at),
            "delete": (at, at + 1),
            "ctrl+w": (word, at),
            "ctrl+k": (at, end),
            "ctrl+u": (0, end),
        }
        if event.is_printable and event.character:
            self._replace(at, at, event.character)
        elif event.key in moves:
            self._cursor = max(0, min(moves[event.key], end))
        elif event.key in cuts:
            self._replace(*cuts[event.key])
        else:
            return False
        self.show(self._rows)
        return True


class Field(TextLine):
    """A prompt for one line of text. Bind the key that calls `ask` with priority, so that the next keys come here."""

    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self._accept: Callable[[str], object] = lambda text: None
        self._back: Widget | None = None

    def ask(self, title: str, text: str, accept: Callable[[str], object], *, paths: bool = False) -> None:
        """`accept` refuses the text by raising InputError. With `paths`, the file browser asks."""
        if paths:
            from fuzzeval.tui.screens.browser import FileBrowser  # It is built from this module's TextLine.

            self.app.push_screen(FileBrowser(title, accept, text))
            return
        self._accept, self._back = accept, self.screen.focused
        self.set_title([(title, "")])
        self.display = True
        self.set_text(text)
        self.screen.set_focus(self, scroll_visible=False)

    def _close(self) -> None:
        self.screen.set_focus(self._back, scroll_visible=False)
        self.display = False

    def on_blur(self) -> None:
        if self.screen.focused not in (self, None):
            self.display = False

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        if self.edit(event):
            return
        if event.key == "escape":
            self._close()
        elif event.key == "enter" and self.display:
            try:
                self._accept(self.text)
            except InputError as error:
                self.error = str(error)
            else:
                self._close()
        self.show(self._rows)
