"""Line API widgets that repaint only the rows that changed."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from fuzzeval.tui.ink import Line, fit, sanitise, to_strip
from fuzzeval.tui.keys import bind

Row = tuple[Line, str]  # a line, and the tone of the ground beneath it


class LineView(ScrollView, can_focus=False, inherit_bindings=False):
    ALLOW_SELECT = False
    GROUND = "on-page"

    def __init__(self, *, id: str | None = None, classes: str | None = None, help: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self.help_text = help
        self._drawn: dict[int, Row] = {}
        self._captions = ("", "")

    def row_at(self, y: int) -> Row:
        """What belongs `y` rows below the top of the visible area."""
        raise NotImplementedError

    @property
    def room(self) -> Size:
        return self.scrollable_content_region.size

    def set_length(self, rows: int) -> None:
        self.virtual_size = Size(0, rows)

    def set_captions(self, title: str | None = None, subtitle: str | None = None) -> None:
        """Setting a border's text repaints the whole pane, so an unchanged one is left alone."""
        old_title, old_subtitle = self._captions
        self._captions = (old_title if title is None else title, old_subtitle if subtitle is None else subtitle)
        if self._captions[0] != old_title:
            self.border_title = sanitise(self._captions[0])
        if self._captions[1] != old_subtitle:
            self.border_subtitle = sanitise(self._captions[1]) if subtitle else None

    def redraw(self) -> None:
        width, height = self.room
        for y in range(height):
            if self._drawn.get(y) != self.row_at(y):
                self.refresh(Region(0, y, width, 1))

    def render_line(self, y: int) -> Strip:
        line, ground = self._drawn[y] = self.row_at(y)
        return to_strip(line, self.room.width, ground or self.GROUND, self.app.current_theme.dark)


class Sheet(LineView):
    """Shows the lines that a function lays out for the current width."""

    def __init__(self, *, id: str | None = None, classes: str | None = None, help: str = "") -> None:
        super().__init__(id=id, classes=classes, help=help)
        self._lay_out: Callable[[int], list[Line]] = lambda width: []
        self._lines: list[Line] = []
        self._laid_out_for = 0

    def show(self, lay_out: Callable[[int], list[Line]]) -> None:
        self._lay_out = lay_out
        self._laid_out_for = self.room.width
        self._lines = lay_out(self._laid_out_for) if self._laid_out_for else []
        self.set_length(len(self._lines))
        self.redraw()

    def on_resize(self) -> None:
        if self.room.width != self._laid_out_for:
            self.show(self._lay_out)

    def watch_show_vertical_scrollbar(self) -> None:
        self.call_later(self.on_resize)

    def row_at(self, y: int) -> Row:
        index = y + self.scroll_offset.y
        return self._lines[index] if index < len(self._lines) else [], ""

    async def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        x = offset.x
        for text, tone in fit(self.row_at(offset.y)[0], self.room.width):
            x -= cell_len(text)
            if x < 0:
                if action := tone.partition("@")[2]:
                    await self.run_action(action)
                return


class Document(Sheet, can_focus=True):
    """A sheet that takes the focus and scrolls."""

    KEYS_TITLE = "Text panes"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("j,down", "by(1)", "Scroll down"),
        bind("k,up", "by(-1)", "Scroll up"),
        bind("pagedown", "pages(1)", "Scroll down a page"),
        bind("pageup", "pages(-1)", "Scroll up a page"),
        bind("g,home", "edge(0)", "Go to the top"),
        bind("G,end", "edge(1)", "Go to the bottom"),
    ]

    def action_by(self, rows: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + rows, animate=False)

    def action_pages(self, pages: int) -> None:
        self.action_by(pages * self.room.height)

    def action_edge(self, end: int) -> None:
        self.scroll_to(y=end * self.max_scroll_y, animate=False)
