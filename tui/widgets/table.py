"""The table behind every list. It formats only the visible rows, so its cost barely grows with their number."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.message import Message

from fuzzeval.tui.keys import bind
from fuzzeval.tui.text.styled import Line, fit, width_of, wrap
from fuzzeval.tui.widgets.lines import LineView, Row

R = TypeVar("R")
_GAP = 2
# Rows that a column's width is measured on, spread over the whole list.
_SAMPLE = 64


@dataclass(frozen=True, slots=True)
class Column(Generic[R]):
    """One column of a table: its title, width, content and sort order."""

    title: str
    width: int  # the least that is useful
    cell: Callable[[R], Line]
    order: Callable[[R], Any] | None = None  # the sort key; what is most worth seeing comes first
    right: bool = False
    up_to: int = 0  # widen to fit the cells, this far at most
    grow: int = 0  # its share of the width left over
    spare: int = 0  # when there is no room, the column with the highest number goes first; 0 always stays


def arrange(columns: Sequence[Column[R]], wanted: dict[str, int], width: int) -> list[tuple[Column[R], int]]:
    """Choose the columns that fit in `width`, and the width of each."""
    sized = [(column, wanted.get(column.title, column.width)) for column in columns]
    while True:
        left = width - sum(size + _GAP for _, size in sized) + _GAP
        dropped = max(sized, key=lambda pair: pair[0].spare)
        if left >= 0 or not dropped[0].spare:
            break
        sized.remove(dropped)
    shares = sum(column.grow for column, _ in sized)
    arranged = []
    for column, size in sized:
        change = max(left, column.width - size) if left < 0 else left * column.grow // max(1, shares)
        left, shares = left - change, shares - column.grow
        arranged.append((column, size + change))
    return arranged


class Table(LineView, Generic[R], can_focus=True):
    """A list of rows that can be sorted and filtered."""

    KEYS_TITLE = "Lists"
    BINDINGS: ClassVar = [
        bind("j,down", "move(1)", "Move down"),
        bind("k,up", "move(-1)", "Move up"),
        bind("pagedown", "page(1)", "Move down a page"),
        bind("pageup", "page(-1)", "Move up a page"),
        bind("g,home", "edge(0)", "Go to the first row"),
        bind("G,end", "edge(1)", "Go to the last row"),
        bind("enter", "choose", "Open the selected row", "Open"),
        bind("slash", "filter", "Filter the list: every word must match", "Filter"),
        bind("escape", "clear_filter", "Clear the filter", "Clear filter"),
        bind("s", "sort", "Sort by the next column", "Sort", show=False),
        bind("S", "reverse", "Reverse the order", "Reverse", show=False),
    ]

    @dataclass
    class Notice(Message):
        table: Table[Any]

        @property
        def control(self) -> Table[Any]:
            return self.table

    class Moved(Notice):
        """The user moved the cursor, filtered or sorted. New rows never cause this."""

    class Chosen(Notice):
        """The user opened the selected row."""

    def __init__(
        self,
        columns: Sequence[Column[R]],
        *,
        key: Callable[[R], Hashable],
        text: Callable[[R], str],
        id: str,
        empty: str = "",
        help: str = "",
        verb: str = "Open",
    ) -> None:
        """`key` identifies a row across updates, `text` is what the filter searches, and `verb` what Enter does."""
        super().__init__(id=id, classes="pane", help=help)
        self.empty, self.verb = empty, verb
        self.rows: Sequence[R] = ()  # filtered and sorted
        self.cursor = 0
        self.filter = ""
        self.typing = False
        self._columns, self._key, self._text = columns, key, text
        self._all: Sequence[R] = ()
        self._filled = False  # until rows are set, being empty means nothing
        self._note = ""
        self._sort: Column[R] | None = None
        self._reversed = False
        self._wanted: dict[str, int] = {}
        self._arranged: tuple[int, list[tuple[Column[R], int]]] = (-1, [])
        self._formatted: dict[Hashable, tuple[R, Line]] = {}

    @property
    def selected(self) -> R | None:
        return self.rows[self.cursor] if self.rows else None

    def set_rows(self, rows: Sequence[R], *, keep_cursor: bool = True) -> None:
        """Replace the rows. The cursor stays on its row, and that row stays where it is on screen."""
        if len(rows) != len(self._all) or not keep_cursor:
            self._measure(rows)
        self._all, self._filled = rows, True
        self._rebuild(keep_cursor)

    def reformat(self) -> None:
        """Draw the same rows afresh, for a column that depends on something else."""
        self._formatted.clear()
        self.redraw()

    def set_note(self, note: str) -> None:
        """A few words for the bottom border."""
        self._note = note
        self._caption()

    def select(self, key: Hashable, *, unfilter: bool = False) -> None:
        """Put the cursor on a row, if it is listed."""
        if unfilter and self.filter and self._find(key) is None:
            self.filter = ""
            self._rebuild()
        if (index := self._find(key)) is not None and index != self.cursor:
            self.cursor = index
            self._reveal(centre=True)
            self.redraw()

    def _find(self, key: Hashable) -> int | None:
        if self.cursor < len(self.rows) and self._key(self.rows[self.cursor]) == key:
            return self.cursor
        return next((index for index, row in enumerate(self.rows) if self._key(row) == key), None)

    def _measure(self, rows: Sequence[R]) -> None:
        sample = [*rows[:: len(rows) // _SAMPLE + 1], *rows[-1:]]
        wanted = {
            column.title: min(column.up_to, max([column.width, *(width_of(column.cell(row)) for row in sample)]))
            for column in self._columns
            if column.up_to
        }
        if wanted != self._wanted:
            self._wanted, self._arranged = wanted, (-1, [])

    def _rebuild(self, keep_cursor: bool = True) -> None:
        before, was_at = self.selected, self.cursor
        rows = self._all
        for word in self.filter.casefold().split():
            rows = [row for row in rows if word in self._text(row).casefold()]
        if self._sort and self._sort.order:
            rows = sorted(rows, key=self._sort.order)
        self.rows = rows[::-1] if self._reversed else rows
        self.set_length(len(rows) + 1)
        if keep_cursor and before is not None:
            found = self._find(self._key(before))
            self.cursor = max(0, min(was_at, len(rows) - 1)) if found is None else found
            self.move_to(self.top + self.cursor - was_at)
        else:
            self.cursor = 0
            self.move_to(0)
        self._caption()
        self.redraw()

    def _caption(self) -> None:
        parts = [self._note] if self._note else []
        if self.filter or self.typing:
            parts = [f"/{self.filter}{'█' if self.typing else ''}{self._matches()}", *parts]
        self.set_footnote(" · ".join(parts))

    def _matches(self) -> str:
        return f"  {len(self.rows):,} of {len(self._all):,}"

    def _reveal(self, *, centre: bool = False) -> None:
        top, height = self.top, self.inner_size.height - 1
        if height > 0 and not top <= self.cursor < top + height:
            nearest = self.cursor if self.cursor < top else self.cursor - height + 1
            self.move_to(self.cursor - height // 3 if centre else nearest)

    def _layout(self) -> list[tuple[Column[R], int]]:
        width = self.inner_size.width - 2
        if self._arranged[0] != width:
            self._arranged = (width, arrange(self._columns, self._wanted, width))
            self._formatted.clear()
        return self._arranged[1]

    def _join(self, cell: Callable[[Column[R]], Line]) -> Line:
        line: Line = []
        for column, size in self._layout():
            line += [*fit(cell(column), size, right=column.right), (" " * _GAP, "")]
        return line[:-1]

    def _heading(self, column: Column[R]) -> Line:
        if column is self._sort:
            return [(("▴" if self._reversed else "▾") + column.title, "accent bold")]
        return [(column.title, "muted")]

    def row_at(self, y: int) -> Row:
        if not self.rows:
            message = "Nothing matches. Press Esc to clear the filter." if self._all else self.empty
            lines = wrap(message if self._filled else "Loading…", "muted", self.inner_size.width - 4)
            y -= max(0, (self.inner_size.height - len(lines)) // 2)
            if not 0 <= y < len(lines):
                return [], ""
            return [(" " * ((self.inner_size.width - width_of(lines[y])) // 2), ""), *lines[y]], ""
        if y == 0:
            return [(" ", ""), *self._join(self._heading)], ""
        index = self.top + y - 1
        if index >= len(self.rows):
            return [], ""
        line = self._format(self.rows[index])
        if index != self.cursor:
            return [(" ", ""), *line], ""
        if self.has_focus:
            return [("▌", "accent"), *line], "on-cursor bold"
        return [("▏", "muted"), *line], "on-bar"

    def _format(self, row: R) -> Line:
        self._layout()
        key = self._key(row)
        known = self._formatted.get(key)
        if known is None or known[0] is not row:
            if len(self._formatted) > 8 * self.inner_size.height:
                self._formatted.clear()
            known = self._formatted[key] = (row, self._join(lambda column: column.cell(row)))
        return known[1]

    def on_resize(self) -> None:
        self._reveal(centre=True)
        self.redraw()

    def on_blur(self) -> None:
        self._set_typing(False)

    def _go(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.rows) - 1))
        self._reveal()
        self.redraw()
        self.post_message(self.Moved(self))

    def _set_typing(self, typing: bool) -> None:
        if typing != self.typing:
            self.typing = typing
            self._caption()
            self.refresh_bindings()

    def _set_filter(self, text: str) -> None:
        self.filter = text
        self._rebuild()
        self._go(self.cursor)

    def _set_order(self, column: Column[R] | None, reverse: bool) -> None:
        self._sort, self._reversed = column, reverse
        self._rebuild(keep_cursor=False)
        self._go(0)

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return self.typing and character is not None and character.isprintable()

    def on_key(self, event: events.Key) -> None:
        # Bindings run only after a key has bubbled up to the app, by when the letters typed after "/" would
        # already have been taken for commands. So the filter reads its keys here.
        if not self.typing:
            if event.key != "slash":
                return
            self.action_filter()
        elif event.is_printable and event.character:
            self._set_filter(self.filter + event.character)
        elif event.key in ("backspace", "ctrl+u"):
            self._set_filter(self.filter[:-1] if event.key == "backspace" else "")
        elif event.key == "enter":
            self._set_typing(False)
        elif event.key == "escape":
            self.action_clear_filter()
        else:
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        if self.typing:
            event.stop()
            self._set_filter(self.filter + " ".join(event.text.split()))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None or not self.rows:
            return
        if offset.y == 0:
            x = offset.x - 1
            for column, size in self._layout():
                if 0 <= x < size and column.order:
                    self._set_order(column, column is self._sort and not self._reversed)
                x -= size + _GAP
        elif (index := self.top + offset.y - 1) < len(self.rows):
            self._go(index)
            if event.chain == 2:
                self.action_choose()

    def offers(self, action: str) -> bool:
        return action != "sort" or any(column.order for column in self._columns)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear_filter":
            return bool(self.filter)
        if action == "sort":
            return bool(self.rows) and self.offers(action)
        return bool(self.rows) if action in ("choose", "reverse") else True

    def action_move(self, rows: int) -> None:
        self._go(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self._go(self.cursor + pages * max(1, self.inner_size.height - 2))

    def action_edge(self, end: int) -> None:
        self._go(end * len(self.rows))

    def action_choose(self) -> None:
        self.post_message(self.Chosen(self))

    def action_filter(self) -> None:
        self._set_typing(True)

    def action_clear_filter(self) -> None:
        self._set_typing(False)
        self._set_filter("")
        self.refresh_bindings()

    def action_sort(self) -> None:
        choices = [None, *(column for column, _ in self._layout() if column.order)]
        at = choices.index(self._sort) if self._sort in choices else 0
        self._set_order(choices[(at + 1) % len(choices)], False)

    def action_reverse(self) -> None:
        self._set_order(self._sort, not self._reversed)
