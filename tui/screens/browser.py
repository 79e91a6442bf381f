"""The file browser, in which every path that the app asks for is chosen."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Callable, Mapping
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult

from fuzzeval.engine.errors import InputError
from fuzzeval.tui.keys import bind
from fuzzeval.tui.screens.dialogs import Chooser
from fuzzeval.tui.screens.listing import Entry, entries_in, narrowed, split
from fuzzeval.tui.text.plain import first_difference
from fuzzeval.tui.widgets.bars import KeyBar
from fuzzeval.tui.widgets.field import TextLine
from fuzzeval.tui.widgets.table import Column, Table

_AS_TYPED = "use this name"
_BEFORE_A_WHOLE_PATH = re.compile(
    r".*/(?=~?/)"
).match  # the folder that was offered, when a whole path is typed after it


class _PathLine(TextLine):
    """It leaves its keys to the browser, which takes them in order: Enter must wait for the list that is being read."""

    def on_key(self, event: events.Key) -> None:
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default()


class FileBrowser(Chooser[None], inherit_bindings=False):
    """A dialog with a path to type, above a list of what that path could become."""

    KEYS_TITLE = "The file browser"
    BINDINGS: ClassVar = [
        bind("enter", "choose", "Choose the selected file, or go into the selected folder", "Choose"),
        bind("down", "move(1)", "Move down", "Down"),
        bind("up", "move(-1)", "Move up", "Up"),
        bind("pagedown", "move(10)", "Move down ten rows"),
        bind("pageup", "move(-10)", "Move up ten rows"),
        bind("tab", "complete", "Complete the typed name", "Complete"),
        bind("escape", "cancel", "Close without choosing", "Cancel"),
    ]

    def __init__(
        self,
        title: str,
        accept: Callable[[str], object],
        text: str = "",
        *,
        names: Mapping[str, str] | None = None,
        folders: bool = False,
        new: bool = False,
    ) -> None:
        """`accept` is given the path, and refuses it by raising InputError.

        With `names` a source of tasks is chosen: one of those, a path, or a module's function. With `folders` a folder
        can be chosen. With `new` the path need not exist, so Enter takes it as typed.
        """
        super().__init__()
        self._accept, self._names, self._folders, self._new = accept, names or {}, folders, new
        self._place: str | None = None
        self._entries: list[Entry] = []
        self.line = _PathLine()
        self.line.set_title([(title, "")])
        self.line.set_footnote("type a path, or part of a name")
        self.line.set_text(text)
        columns: list[Column[Entry]] = [
            Column("name", 20, lambda row: [(row.name, _tone(row))], up_to=60),
            Column("", 10, lambda row: [(row.about, "muted")], grow=1),
        ]
        self.files = Table(columns, key=lambda row: row, text=lambda row: row.name, id="files")
        self.files.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self.line, self.files, KeyBar())

    async def on_mount(self) -> None:
        await self._list()

    def selection_changed(self) -> None:
        """For a browser that says more about the selected row."""

    async def _list(self) -> None:
        if before := _BEFORE_A_WHOLE_PATH(self.line.text):
            self.line.set_text(self.line.text[before.end() :])
        text, functions = self.line.text, bool(self._names)
        place, typed = split(text, functions=functions)
        if place != self._place:
            self._place, self.files.empty = place, "Nothing here has such a name. Ctrl+U erases the path."
            try:
                self._entries = await asyncio.to_thread(
                    entries_in, place, self._names, functions=functions, folders=self._folders
                )
                self.files.set_title([(os.path.abspath(os.path.expanduser(place)), "")])
            except (InputError, OSError) as error:
                self._entries, self.files.empty = [], str(error)
                self.files.set_title([(place, "")])
        rows = narrowed(self._entries, typed)
        if self._new and typed and not (rows and rows[0].name == typed):
            rows.insert(0, Entry(typed, text, _AS_TYPED))
        self.files.set_rows(rows, keep_cursor=False)
        if not typed and not self._new:  # A hasty Enter should neither take the whole folder nor leave it.
            self.files.select(next((row for row in rows if row.name not in ("./", "../")), None))
        self.selection_changed()

    async def _type(self, text: str) -> None:
        self.line.set_text(text)
        await self._list()

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        if not self.is_active:
            return
        active = self.active_bindings.get(event.key)
        before = self.line.text
        if active and active.node is self and not event.is_printable:
            await self.run_action(active.binding.action)
        elif self.line.edit(event) and self.line.text != before:
            await self._list()

    async def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self.line.paste(event.text)
        await self._list()

    @on(Table.Moved)
    def _moved(self) -> None:
        self.selection_changed()

    def action_move(self, rows: int) -> None:
        self.files.action_move(rows)

    def action_cancel(self) -> None:
        self.dismiss()

    async def action_complete(self) -> None:
        text = self.line.text
        longer = [row.text for row in self.files.rows if row.text.startswith(text) and row.about != _AS_TYPED]
        shared = longer[0][: first_difference(longer)] if longer else ""
        if len(shared) > len(text) and not self.files.cursor:
            await self._type(shared)
        elif row := self.files.selected:
            await self._type(row.text)

    @on(Table.Chosen)
    async def action_choose(self) -> None:
        row = self.files.selected or Entry("", self.line.text.strip())
        if row.opens or row.text == "~":
            await self._type("~/" if row.text == "~" else row.text)
            return
        # A file may have the name of a benchmark.
        text = f"./{row.text}" if row.name and not row.is_name and row.text.lower() in self._names else row.text
        try:
            if not text:
                raise InputError("Type a path.")
            self._accept(text)
        except InputError as error:
            self.line.refuse(str(error))
        else:
            self.dismiss()


def _tone(entry: Entry) -> str:
    return "new" if entry.is_name else "accent" if entry.opens else ""


def require_readable(text: str) -> None:
    """For a path that is read twice, once for its preview, which a pipe cannot be."""
    path = os.path.expanduser(text)
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    if not os.path.isfile(path) and not os.path.isdir(path):
        raise InputError(f"{path} is a pipe or a device. Save what it gives to a file, and choose that.")
