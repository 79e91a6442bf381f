"""The screen on which a session is made or opened."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.widget import Widget

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.store import catalog
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.child import run_command
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import SESSION_ERRORS
from fuzzeval.tui.screens.browser import FileBrowser, require_readable
from fuzzeval.tui.screens.confirm import Confirm
from fuzzeval.tui.screens.dialogs import copy, tell
from fuzzeval.tui.screens.listing import shortest
from fuzzeval.tui.screens.page import Page
from fuzzeval.tui.screens.session import SessionScreen
from fuzzeval.tui.screens.start.plan import SAMPLES, SESSION, Plan, Setting
from fuzzeval.tui.screens.start.rows import PATHS, SOURCE_NAMES, form_rows, form_table, recent_table
from fuzzeval.tui.text.styled import paragraph
from fuzzeval.tui.widgets.bars import BRAND, Bar
from fuzzeval.tui.widgets.command import CommandPane
from fuzzeval.tui.widgets.field import Field, typed_path
from fuzzeval.tui.widgets.lines import BlankContainer, TextView
from fuzzeval.tui.widgets.preview import PreviewPane
from fuzzeval.tui.widgets.table import Table

_ABOUT_START = "Enter starts. To use other tasks or samples, move down with ↓ and press Enter."


class StartScreen(Page):
    """The screen that offers a new session and the recent ones. A session that is open goes on behind it."""

    KEYS_TITLE = "The start screen"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar = [
        bind("ctrl+s", "start", "Start the new session, from any row", "Start"),
        bind("x,delete", "remove", "Take the selected value away, or put its default back", "Remove"),
        bind("tab", "pane(1)", "Go to the next pane: the recent sessions, then the preview", "Pane"),
        bind("shift+tab", "pane(-1)", "Go to the pane before"),
        bind("o", "browse", "Open a session that is not listed, by its folder", "Open folder"),
        bind("c", "copy", "Copy the command that does the same", "Copy", show=False),
        bind("escape", "stop", "While the new session is being got ready: stop that", "Stop"),
        bind("escape", "back", "Otherwise go back to the session that is open", "Back"),
    ]

    def __init__(self, show: Callable[[Path, bool], None], current: Path | None = None, *, recent: bool = False):
        """`show` is given a session's folder, and whether to run it."""
        super().__init__()
        self._show, self._current, self._recent = show, current and current.resolve(), recent
        self._starting = False
        self._last_folder = ""
        self.plan = Plan()
        self.form, self.sessions = form_table(), recent_table(self._current)
        self.preview, self.command, self.field = PreviewPane(), CommandPane("c"), Field()
        self._about = TextView(id="about")

    def compose_page(self) -> ComposeResult:
        header = Bar(id="header")
        header.show(lambda width: [[*BRAND, ("Start a session, or open a recent one", "")]])
        yield header
        yield BlankContainer(self.form, self.preview, id="new")
        yield from (self.field, self._about, self.sessions, self.command)

    def on_mount(self) -> None:
        self.set_focus(self.sessions if self._recent else self.form)
        self.form.set_rows(form_rows(self.plan))
        self._draw()
        self.call_after_refresh(self._look)
        self.call_after_refresh(self._list_recent)

    @work(group="catalog")
    async def _list_recent(self) -> None:
        try:
            recent = await asyncio.to_thread(catalog.recent_sessions)
        except SESSION_ERRORS as error:
            recent = []
            tell(self.app, f"Cannot list the recent sessions: {error}", error=True)
        self.sessions.set_rows(recent)
        self.sessions.select(next((one.folder for one in recent if one.folder != self._current), None))
        self._draw()

    def _look(self) -> None:
        if not self._starting:
            self.preview.look_at(self.plan.app_words(for_preview=True))
        self._draw()

    @on(Table.Moved)
    @on(events.DescendantFocus)
    def _draw(self) -> None:
        row, session, on_recent = self.form.selected, self.sessions.selected, self.focused is self.sessions
        setting = row.setting if row else None
        about = f"{setting.about} ({setting.flag})" if setting else _ABOUT_START  # Errors name the flag.
        about = "Enter opens the selected session. Tab goes on to the other panes." if on_recent else about
        self._about.show(lambda width: paragraph(about, "muted", width))
        self.form.verb = "Change" if setting else "Start"
        self.set_class(on_recent, "-recent")
        self.command.show_command(["open", str(session.folder)] if on_recent and session else self.plan.shell_words())
        self.refresh_bindings()

    @on(Table.Chosen)
    def _chosen(self, message: Table.Chosen) -> None:
        if message.table is self.sessions and self.sessions.selected:
            self._open(self.sessions.selected.folder)
        elif self._starting or not (row := self.form.selected):
            return
        elif row.setting is None:
            self.action_start()
        elif row.setting.is_switch:
            self._put(row.setting, "" if row.value else "on", row.value)
        else:
            self._ask(row.setting, row.value)

    def _put(self, setting: Setting, text: str, old: str) -> None:
        self.plan.put(setting, text, old)
        rows, wanted = form_rows(self.plan), (setting, "" if setting.repeats and not old else text)
        self.form.set_rows(rows, keep_cursor=False)
        # Moving down from the top keeps Start in view where that is possible.
        self.form.action_move(next((at for at, row in enumerate(self.form.rows) if row[:2] == wanted), 0))
        self._look()

    def _ask(self, setting: Setting, old: str) -> None:
        if setting not in PATHS:
            title = f"{setting.label} (default: {setting.default})"
            self.field.ask(title, old, lambda text: self._put(setting, text.strip(), old))
            return
        names = {} if setting in (SAMPLES, SESSION) else SOURCE_NAMES

        def accept(text: str) -> None:
            # What does not exist may still be a source, such as mbpp:test. The preview will say.
            if setting is SAMPLES or (setting is not SESSION and os.path.exists(os.path.expanduser(text))):
                require_readable(text)
            self._put(setting, text if text in names else _as_argument(text), old)
            self._last_folder = text[: text.rstrip(os.sep).rfind(os.sep) + 1]

        # With no folder typed, the benchmarks are listed.
        text = self._last_folder if setting is SAMPLES else old if setting is SESSION else ""
        self.app.push_screen(
            FileBrowser(setting.label, accept, text, names=names, folders=True, new=setting is SESSION)
        )

    def _leaving(self, go: Callable[[], object]) -> None:
        behind = self.app.screen_stack[0]
        if self._current and isinstance(behind, SessionScreen) and behind.session.runs_it:
            question = (
                f"{self._current.name} is still running, and leaving it stops the run. Finished work is saved, and p "
                "resumes the rest when you open it again.\n\nLeave it?"
            )
            self.app.push_screen(Confirm("stop the run?", question, go))
        else:
            go()

    def _open(self, folder: Path) -> None:
        if folder.resolve() == self._current:
            self.action_back()
        else:
            self._leaving(lambda: self.app.call_later(self._show, folder, False))

    @work(group="starting", exclusive=True)
    async def _start(self) -> None:
        self._starting = True
        self.refresh_bindings()
        self.preview.say("Starting: reading the input and testing the sandbox…", "accent")
        try:
            words = ["--stop-after=prepare", *self.plan.app_words()]
            ended = await run_command(words, lambda line: self.preview.say(line, "accent"))
        finally:
            self._starting = False
        if ended.status:
            self.preview.say(f"✗ {ended.error}", "bad")
            self.refresh_bindings()
        else:
            self.app.call_later(self._show, Path(json.loads(ended.out)), True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self.form.selected
        match action:
            case "remove":
                return self.focused is self.form and bool(row and row.value) and not self._starting
            case "start" | "browse":
                return not self._starting
            case "stop":
                return self._starting
            case "back":
                return self._current is not None
        return True

    def action_start(self) -> None:
        self._leaving(self._start)

    def action_stop(self) -> None:
        self.workers.cancel_group(self, "starting")
        self._starting = False
        self._look()

    def action_back(self) -> None:
        self.app.pop_screen()

    def action_remove(self) -> None:
        if (row := self.form.selected) and row.setting:
            self._put(row.setting, "", row.value)

    def action_pane(self, step: int) -> None:
        panes: list[Widget] = [self.form, self.sessions, self.preview]
        at = next((at for at, pane in enumerate(panes) if pane is self.focused), 0)
        self.set_focus(panes[(at + step) % len(panes)])

    def action_browse(self) -> None:
        def accept(text: str) -> None:
            try:
                with Store.open(typed_path(text)) as store:
                    catalog.remember(store.folder)
            except SESSION_ERRORS as error:
                raise InputError(str(error)) from error
            self.call_later(self._open, store.folder)

        self.app.push_screen(FileBrowser("a session's folder", accept, folders=True))

    def action_copy(self) -> None:
        copy(self.app, "command", self.command.line)


def _as_argument(text: str) -> str:
    """A path as a command should name it, where a bare name could be taken for a benchmark's."""
    path = shortest(text) if text.startswith(("~", os.sep, "./")) else text.rstrip(os.sep)
    return f"./{path}" if path.lower() in SOURCE_NAMES or path.startswith(("-", "~")) else path
