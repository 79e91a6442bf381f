"""The file browser as it adds samples to an open session."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult

from fuzzeval.tui.keys import bind
from fuzzeval.tui.screens.browser import FileBrowser, require_readable
from fuzzeval.tui.screens.dialogs import copy
from fuzzeval.tui.widgets.bars import KeyBar
from fuzzeval.tui.widgets.command import CommandPane
from fuzzeval.tui.widgets.field import typed_path
from fuzzeval.tui.widgets.preview import PreviewPane


class SamplesBrowser(FileBrowser):
    """A browser that previews the selected file's samples against a session's tasks."""

    KEYS_TITLE = "Adding samples"
    BINDINGS: ClassVar = [bind("ctrl+y", "copy", "Copy the command that does the same", "Copy command")]
    _last_folder = ""  # A second model's file is usually beside the first.

    def __init__(self, session: Path, add: Callable[[Path], object]) -> None:
        def accept(text: str) -> None:
            require_readable(text)
            SamplesBrowser._last_folder = text[: text.rstrip(os.sep).rfind(os.sep) + 1]
            add(typed_path(text))

        super().__init__("samples to grade: a file or a folder", accept, self._last_folder, folders=True)
        self._session = str(session.absolute())
        self.preview, self.command = PreviewPane(), CommandPane("Ctrl+Y")
        self.preview.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self.line, self.files, self.preview, self.command, KeyBar())

    def selection_changed(self) -> None:
        row = self.files.selected
        path = typed_path(row.text) if row and not row.opens and row.text.strip() else None
        if path and (os.path.isfile(path) or os.path.isdir(path)):
            words = ["grade", str(path), "--session", self._session]

            def show_command() -> None:
                # Adding samples leaves each task as it is, while `grade` fuzzes unless it is told not to.
                self.command.show_command(
                    words + ["--no-fuzz"] * bool(self.preview.seen and self.preview.seen.unfuzzed)
                )

            self.preview.look_at(["--samples", *words[1:]], then=show_command)
            show_command()
        else:
            self.preview.say("Select a file, such as samples.jsonl, to see its models and how many samples match.")
            self.command.show_command([])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "copy" or bool(self.command.line)

    def action_copy(self) -> None:
        copy(self.app, "command", self.command.line)
