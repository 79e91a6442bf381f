"""Line API panes that repaint only the rows that changed.

They draw their own frames and scroll thumbs. Textual's are styles and widgets: a change of focus or length restyles and
lays out the screen again, which made a change of tab several times slower.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.color import Color
from textual.containers import Container
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from fuzzeval.tui.keys import bind
from fuzzeval.tui.text.styled import Line, fit, to_strip, width_of

Row = tuple[Line, str]  # a line, and the tone of its background
_Framed = tuple[Line, str, Line, Line]  # a row, and what stands to its left and right
_WHEEL_ROWS = 3


class BlankContainer(Container, inherit_bindings=False):
    """A container that its children cover, so it has nothing to draw."""

    BLANK = True


def side_by_side(main: Sequence[Widget], side: Sequence[Widget]) -> BlankContainer:
    """Two stacks of panes, under the ids that the style sheet lays out."""
    return BlankContainer(BlankContainer(*main, id="main"), BlankContainer(*side, id="side"), id="panes")


class LineView(Widget):
    """A widget that draws its rows one by one. With the class `pane` it has a frame, which lies in its padding."""

    ALLOW_SELECT = False
    BACKGROUND = "on-page"

    def __init__(self, *, id: str | None = None, classes: str | None = None, help: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self.help_text = help
        self.top = 0  # the first row in view
        self._inset = int(self.has_class("pane"))
        self._length = 0
        self._title: Line = [(id or "", "")]
        self._footnote = ""
        self._painted: dict[int, tuple[_Framed, Strip]] = {}
        self._painted_for = (0, True)

    def row_at(self, y: int) -> Row:
        """What belongs `y` rows below the top of the visible area."""
        raise NotImplementedError

    @property
    def inner_size(self) -> Size:
        """The area to draw in. Unlike `size`, it needs no search of the layout and outlasts being hidden."""
        width, height = self.outer_size
        return Size(max(0, width - 2 * self._inset), max(0, height - 2 * self._inset))

    @property
    def painted_text(self) -> str:
        return " ".join(strip.text for _, strip in self._painted.values())

    def set_length(self, rows: int) -> None:
        if rows != self._length and self.styles.height and self.styles.height.is_auto:
            self.refresh(layout=True)
        self._length = rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._length

    def set_title(self, title: Line) -> None:
        self._title = title
        self._redraw([0])

    def set_footnote(self, footnote: str) -> None:
        self._footnote = footnote
        self._redraw([self.outer_size.height - 1])

    def move_to(self, top: int) -> None:
        """Scroll, as far as the rows allow. The caller redraws."""
        self.top = max(0, min(top, self._length - self.inner_size.height))

    def redraw(self) -> None:
        self._redraw(range(self.outer_size.height))

    def _redraw(self, rows: range | list[int]) -> None:
        width = self.outer_size.width
        stale = [y for y in rows if y in self._painted and self._painted[y][0] != self._framed(y)]
        if stale:
            self.refresh(*(Region(-self._inset, y - self._inset, width, 1) for y in stale))

    def _framed(self, y: int) -> _Framed:
        if not self._inset:
            return *self.row_at(y), [], []
        # Focus changes the frame's shape as well as its colour, so that it shows under NO_COLOR.
        corners, rule, side, tone = ("┏┓┗┛", "━", "┃", "accent") if self.has_focus else ("╭╮╰╯", "─", "│", "faint")
        width, height = self.inner_size
        if y == 0:
            title = [(text, own or ("accent bold" if self.has_focus else "muted")) for text, own in self._title]
            line = [(f"{rule} ", tone), *fit(title, min(width_of(title), width - 4)), (" ", "")]
            return [*line, (rule * (width - width_of(line)), tone)], "", [(corners[0], tone)], [(corners[1], tone)]
        if y > height:
            note: Line = [(f" {self._footnote} ", "" if self.has_focus else "muted")] if self._footnote else []
            line = [*fit(note, min(width_of(note), width - 2)), (rule, tone)]
            return [(rule * (width - width_of(line)), tone), *line], "", [(corners[2], tone)], [(corners[3], tone)]
        thumb = ("▐", "accent" if self.has_focus else "muted") if y - 1 in self._thumb(height) else (side, tone)
        return *self.row_at(y - 1), [(side, tone)], [thumb]

    def _thumb(self, height: int) -> range:
        if self._length <= height:
            return range(0)
        size = max(1, height * height // self._length)
        start = round((height - size) * self.top / (self._length - height))
        return range(start, start + size)

    def render_lines(self, crop: Region) -> list[Strip]:
        width, dark = self.outer_size.width, self.app.current_theme.dark
        if self._painted_for != (width, dark):
            self._painted_for, self._painted = (width, dark), {}
        self.move_to(self.top)
        strips = []
        for y in crop.line_range:
            framed = self._framed(y)
            if y not in self._painted or self._painted[y][0] != framed:
                line, background, left, right = framed
                strip = to_strip(line, self.inner_size.width, background or self.BACKGROUND, dark, (left, right))
                if self.app.no_color:
                    for line_filter in self.get_line_filters():
                        strip = strip.apply_filter(line_filter, Color.parse(str(self.app.current_theme.background)))
                self._painted[y] = (framed, strip)
            strips.append(self._painted[y][1].crop(crop.x, crop.right))
        return strips

    def watch_has_focus(self, _has_focus: bool) -> None:
        """No style depends on focus, so there is none to update."""

    def _scroll_with_mouse(self, top: int) -> None:
        self.move_to(top)
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self._scroll_with_mouse(self.top + _WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self._scroll_with_mouse(self.top - _WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        width, height = self.inner_size
        if self._inset and event.x > width and self._length > height > 1:
            self._scroll_with_mouse((self._length - height) * (event.y - 1) // (height - 1))


class TextView(LineView):
    """A widget that shows the lines which a function lays out for the current width."""

    def __init__(self, *, id: str | None = None, classes: str | None = None, help: str = "") -> None:
        super().__init__(id=id, classes=classes, help=help)
        self._lay_out: Callable[[int], list[Line]] = lambda width: []
        self._lines: list[Line] = []
        self._laid_out_for = 0

    def show(self, lay_out: Callable[[int], list[Line]]) -> None:
        self._lay_out = lay_out
        self._lines = lay_out(self._laid_out_for) if self._laid_out_for else []
        self.set_length(len(self._lines))
        self.redraw()

    def _fit_to(self, width: int) -> None:
        if width > 0 and width != self._laid_out_for:
            self._laid_out_for, self._lines = width, self._lay_out(width)
            self._length = len(self._lines)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._fit_to(width)
        return self._length

    def render_lines(self, crop: Region) -> list[Strip]:
        self._fit_to(self.inner_size.width)
        return super().render_lines(crop)

    def row_at(self, y: int) -> Row:
        return self._lines[self.top + y] if self.top + y < len(self._lines) else [], ""

    async def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        x = offset.x
        for text, tone in fit(self.row_at(offset.y)[0], self.inner_size.width):
            x -= cell_len(text)
            if x < 0:
                if action := tone.partition("@")[2]:
                    await self.run_action(action)
                return


class Document(TextView, can_focus=True):
    """A text view that takes the focus and scrolls."""

    KEYS_TITLE = "Text panes"
    BINDINGS: ClassVar = [
        bind("j,down", "by(1)", "Scroll down"),
        bind("k,up", "by(-1)", "Scroll up"),
        bind("pagedown", "pages(1)", "Scroll down a page"),
        bind("pageup", "pages(-1)", "Scroll up a page"),
        bind("g,home", "edge(-1)", "Go to the top"),
        bind("G,end", "edge(1)", "Go to the bottom"),
    ]

    def __init__(self, *, id: str | None = None, help: str = "") -> None:
        super().__init__(id=id, classes="pane", help=help)

    def action_by(self, rows: int) -> None:
        self.move_to(self.top + rows)
        self.redraw()

    def action_pages(self, pages: int) -> None:
        self.action_by(pages * self.inner_size.height)

    def action_edge(self, direction: int) -> None:
        self.action_by(direction * self._length)
