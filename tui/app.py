"""The terminal app: it wires the screens, the themes and the global keys."""

from __future__ import annotations

import gc
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import App
from textual.binding import Binding
from textual.screen import Screen

from fuzzeval.engine.files import protected
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.cli.exits import Exit
from fuzzeval.tui.keys import KeyCommands, bind
from fuzzeval.tui.live import SESSION_ERRORS, LiveSession
from fuzzeval.tui.screens.dialogs import HelpDialog, tell
from fuzzeval.tui.screens.page import Page
from fuzzeval.tui.screens.session import SessionScreen
from fuzzeval.tui.text.styled import printable
from fuzzeval.tui.themes import DARK, LIGHT, remember_theme, remembered_theme

GC_THRESHOLD = 20_000  # a frame allocates several times the default of 700


def _screen_for(folder: Path, *, start: bool) -> Screen[None]:
    with Store.open(folder, again=True) as store:
        holds_examples = store.holds_examples()
    if not holds_examples:
        return SessionScreen(LiveSession(folder), start=start)
    from fuzzeval.tui.screens.verify.screen import VerifyScreen

    return VerifyScreen(folder)


class FuzzEvalApp(App[None], inherit_bindings=False):
    """The app.

    It shows the session in `folder`, and runs it if `start` is set. Without one it shows the start screen.
    """

    TITLE = "FuzzEval"
    KEYS_TITLE = "Everywhere"
    CSS_PATH: ClassVar = sorted(Path(__file__).with_name("styles").glob("*.tcss"))
    COMMANDS: ClassVar = {KeyCommands}
    BINDINGS: ClassVar = [
        bind("question_mark", "help", "Explain the focused pane and list its keys", "Help"),
        bind("ctrl+n", "choose(False)", "Start a new session", "New session", show=False),
        bind("ctrl+o", "choose(True)", "Switch to another session", "Open session", show=False),
        bind("ctrl+e", "export", "Export the tests: pytest, JSON Lines, EvalPlus and more", "Export", show=False),
        bind("ctrl+r", "report", "Write the report, as HTML or Markdown", "Report", show=False),
        bind("t", "switch_theme", "Switch between the light and dark themes", "Theme", show=False),
        Binding("ctrl+p", "command_palette", tooltip="Search the commands that apply now", id="palette", show=False),
        bind("q", "quit", "Quit; finished tasks are saved, and the run can be resumed", "Quit"),
        Binding("ctrl+c", "interrupt", tooltip="Quit from anywhere, as safely", id="interrupt", priority=True),
    ]

    def __init__(self, folder: Path | None, *, start: bool, can_switch: bool = True) -> None:
        super().__init__()
        self._folder, self._start, self._can_switch = folder, start, can_switch
        self.opened: dict[Path, None] = {}  # the sessions that the start screen led to
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = self._styled_theme = remembered_theme().name
        self.stylesheet.set_variables(self.get_css_variables())

    def on_load(self) -> None:
        # A collection would hold up a key. Tests run many apps in one process.
        if not self.is_headless:
            gc.set_threshold(GC_THRESHOLD)

    def refresh_css(self, animate: bool = True) -> None:
        """Skip an unchanged theme, for which Textual would parse every style again before the first frame."""
        if self.theme != self._styled_theme:
            self._styled_theme = self.theme
            super().refresh_css(animate)

    def get_default_screen(self) -> Screen[None]:
        if self._folder is None:
            from fuzzeval.tui.screens.start.screen import StartScreen

            return StartScreen(self._open)
        try:
            return _screen_for(self._folder, start=self._start)
        except SESSION_ERRORS as error:
            self.call_later(self.exit, return_code=Exit.BAD_INPUT, message=Text(printable(str(error))))
        return Screen()

    def _open(self, folder: Path, start: bool) -> None:
        """Show this session and no other. Removing a session's screen ends its threads, its jails and its run."""
        try:
            protected.forget_all()  # Otherwise the new session would record the old one's files as its inputs.
            screen = _screen_for(folder, start=start)
        except SESSION_ERRORS as error:
            tell(self, str(error), error=True)
            return
        self._folder, self.opened[folder] = folder, None
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.screen._push_result_callback(self, None)  # Textual pops one, and gives the first screen none.
        self.switch_screen(screen)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("choose", "export", "report"):
            return True
        # The palette asks while it is itself the top screen.
        if self._folder is None or any(isinstance(screen, Page) for screen in self.screen_stack[1:]):
            return False
        return self._can_switch if action == "choose" else any(isinstance(s, SessionScreen) for s in self.screen_stack)

    def action_choose(self, recent: bool) -> None:
        from fuzzeval.tui.screens.start.screen import StartScreen

        self.push_screen(StartScreen(self._open, self._folder, recent=recent))

    def action_export(self) -> None:
        from fuzzeval.tui.screens.writing import ExportDialog

        assert self._folder
        self.push_screen(ExportDialog(self._folder))

    def action_report(self) -> None:
        from fuzzeval.tui.screens.writing import ReportDialog

        assert self._folder
        self.push_screen(ReportDialog(self._folder))

    def action_help(self) -> None:
        self.push_screen(HelpDialog(self.focused or self.screen))

    def action_switch_theme(self) -> None:
        theme = LIGHT if self.current_theme.dark else DARK
        self.theme = theme.name
        try:
            remember_theme(theme)
        except OSError as error:
            tell(self, f"The theme lasts until you quit, as it cannot be saved: {error}", error=True)

    def action_interrupt(self) -> None:
        self.exit(return_code=Exit.INTERRUPTED)
