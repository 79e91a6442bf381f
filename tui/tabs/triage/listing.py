"""What the Timeouts, Flaky and Disputes tabs share: a list of what is open or settled, and a place in its examples."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, Protocol, TypeVar

from fuzzeval.tui.live import LiveSession
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.deciding import DecidingTab
from fuzzeval.tui.text.styled import Line
from fuzzeval.tui.widgets.table import Column, Table


class Listed(Protocol):
    """A group of findings, or a dispute."""

    @property
    def task_id(self) -> str: ...

    @property
    def open(self) -> bool: ...


R = TypeVar("R", bound=Listed)


def _state(row: Listed) -> Line:
    return [("● open", "warn") if row.open else ("✓ settled", "good")]


class ListingTab(DecidingTab, Generic[R]):
    """A tab whose first pane lists what wants a decision. Its other panes show one example of the selected row."""

    def __init__(
        self,
        session: LiveSession,
        title: str,
        columns: Sequence[Column[R]],
        *,
        key: Callable[[R], Hashable],
        cause: Callable[[R], str],
        help: str,
        verb: str = "Open",
        empty: str = "",
    ) -> None:
        super().__init__(session, title)
        self.groups: Table[R] = Table(
            [
                Column("task", 12, lambda row: [(row.task_id, "")], lambda row: row.task_id, up_to=26),
                Column("state", 9, _state, lambda row: not row.open),
                *columns,
            ],
            key=key,
            text=lambda row: f"{row.task_id} {cause(row)} {_state(row)[0][0]}",
            id=self.PANES[0],
            verb=verb,
            empty=empty,
            help=help,
        )
        self.place = 0  # of the example within the selected row
        self._key = key
        self._placed_in: Hashable = None
        self._rows: list[R] | None = None
        self._sought = Selection()

    def enter(self, selection: Selection) -> None:
        self._sought = selection

    def unfold(self, pane: str) -> None:
        super().unfold(pane)
        if pane in self.FOLDING:
            self.set_class(pane != self.FOLDING[0], "-aside")

    def show_rows(self, rows: list[R] | None, *, fresh: bool) -> None:
        """`fresh` says that the rows were read since the tab was opened."""
        if rows is not None and rows is not self._rows:
            self._rows = rows
            self.groups.set_rows(rows)
            self.groups.set_note(f"{sum(row.open for row in rows):,} of {len(rows):,} open" if rows else "")
        self.set_class(not rows, "-empty")
        if not rows and self.has_focus_within and not self.groups.has_focus:
            self.show_pane(self.PANES[0])
        if rows is not None and fresh:
            sought, self._sought = self._sought, Selection()
            self.seek(sought, [row for row in rows if row.task_id == sought.task_id])
        if (row := self.groups.selected) and self._key(row) != self._placed_in:
            self._placed_in, self.place = self._key(row), 0

    def seek(self, sought: Selection, own: list[R]) -> None:
        """Go to the task that the user came from, whose rows are `own`."""
        if own and sought.task_id != self.selection.task_id:
            self.groups.select(self._key(own[0]), unfilter=True)

    def action_example(self, step: int) -> None:
        self.place += step
        self.changed()
