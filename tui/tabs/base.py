"""What every tab offers the session screen."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar

from textual import events, on
from textual.message import Message
from textual.widget import Widget

from fuzzeval.tui.live import Interest, Snapshot
from fuzzeval.tui.text.styled import Line
from fuzzeval.tui.widgets.lines import BlankContainer, LineView
from fuzzeval.tui.widgets.table import Table


@dataclass(frozen=True, slots=True)
class Selection:
    """What the user is pointing at. The input and its `kwargs` are literals, and empty when there is none."""

    task_id: str = ""
    input: str = ""
    kwargs: str = ""
    sample_id: int | None = None
    finding: Hashable = None  # its key in the inbox
    model: str | None = None  # set only to ask the Samples tab for that model's samples


class Panes(BlankContainer):
    """A group of panes that the Tab key visits in turn."""

    PANES: ClassVar[tuple[str, ...]]  # their ids, which are their titles too, in the order of the Tab key
    FOLDING: ClassVar[tuple[str, ...]] = ()  # the panes that share one place in a small terminal
    # Below this width or this height, the FOLDING panes share one place.
    UNFOLDED_WIDTH: ClassVar = 124
    UNFOLDED_HEIGHT: ClassVar = 27

    def __init__(self, name: str | None) -> None:
        super().__init__(id=name, classes="tab")
        self._pane = self.PANES[0]

    def on_mount(self) -> None:
        if not all(self.query(f"#{pane}") for pane in self.PANES):
            return  # Textual mounts no children once the app is quitting.
        if self.FOLDING:
            self.unfold(self.FOLDING[0])
        # Deciding before the first layout saves drawing the tab twice.
        if isinstance(self.parent, Widget) and self.parent.size:
            self._fold_for(*self.parent.size)

    def on_resize(self, event: events.Resize) -> None:
        self._fold_for(*event.size)

    def _fold_for(self, width: int, height: int) -> None:
        compact = width < self.UNFOLDED_WIDTH or height < self.UNFOLDED_HEIGHT
        self.set_class(compact, "-compact")
        for pane in self.PANES:
            # A folded pane's title names those behind it, like a row of tabs.
            title: Line = [(pane.replace("-", " "), "")]
            if compact and pane in self.FOLDING:
                title = [(f"[{name}] ", "") if name == pane else (f"{name} ", "muted") for name in self.FOLDING]
                title.append(("(Tab)", "muted"))
            self.query_one(f"#{pane}", LineView).set_title(title)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget.id in self.PANES and event.widget is self.screen.focused:  # A later key may have moved on.
            self._pane = str(event.widget.id)
            self.unfold(self._pane)

    def focus_pane(self, step: int = 0) -> None:
        """Focus the pane `step` places on from the last one focused, unfolding it if need be."""
        self.show_pane(self.PANES[(self.PANES.index(self._pane) + step) % len(self.PANES)])

    def leaves(self, step: int) -> bool:
        """Whether that step would pass the last pane, or the first."""
        return not 0 <= self.PANES.index(self._pane) + step < len(self.PANES)

    def show_pane(self, pane: str) -> None:
        self._pane = pane
        self.unfold(self._pane)
        self.screen.set_focus(self.query_one(f"#{self._pane}"), scroll_visible=False)

    def unfold(self, pane: str) -> None:
        if pane in self.FOLDING:
            for other in self.FOLDING:
                self.query_one(f"#{other}").set_class(other != pane, "-folded")


class Tab(Panes):
    """One tab of the session screen."""

    UNDER: ClassVar = ""  # the tab from which it opens, if it has no place of its own in the row of tabs

    class Changed(Message):
        """The selection or the interest changed."""

    @dataclass
    class OpenTask(Message):
        selection: Selection
        tab: str = "task"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.snapshot: Snapshot | None = None

    @property
    def selection(self) -> Selection:
        raise NotImplementedError

    @property
    def interest(self) -> Interest:
        return Interest(self.selection.task_id)

    def enter(self, selection: Selection) -> None:
        """Called when the tab is opened, with what was selected on the tab before."""
        raise NotImplementedError

    def draw(self, snapshot: Snapshot) -> None:
        """Bring the panes up to date. Only the visible tab is drawn."""
        raise NotImplementedError

    def show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.draw(snapshot)

    def focus_pane(self, step: int = 0) -> None:
        if self.has_class("-empty"):  # Only the first pane is shown, and it says why.
            self.show_pane(self.PANES[0])
        else:
            super().focus_pane(step)

    @on(Table.Moved)
    def changed(self) -> None:
        """Redraw after the user did something, and let the screen fetch what is now needed."""
        if self.snapshot:
            self.draw(self.snapshot)
        self.post_message(self.Changed())
