"""What every tab offers the session screen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.message import Message
from textual.widget import Widget

from fuzzeval.sessions.views import Overview
from fuzzeval.tui.ink import Line
from fuzzeval.tui.live import Interest, Snapshot
from fuzzeval.tui.widgets.lines import Group, LineView

# Below either of these, secondary panes take turns in one place.
ROOMY_WIDTH, ROOMY_HEIGHT = 124, 27


@dataclass(frozen=True, slots=True)
class Selection:
    """What the user is pointing at. The input and its `kwargs` are literals, and empty when there is none."""

    task_id: str = ""
    input: str = ""
    kwargs: str = ""


class Tab(Group):
    PANES: ClassVar[tuple[str, ...]]  # their ids, which are their titles too, in the order of the Tab key
    FOLDING: ClassVar[tuple[str, ...]] = ()  # those that share a place when there is little room

    class Changed(Message):
        """The selection or the interest changed."""

    @dataclass
    class OpenTask(Message):
        selection: Selection

    def __init__(self, name: str, title: str) -> None:
        super().__init__(id=name, classes="tab")
        self.title = title
        self.snapshot: Snapshot | None = None
        self._pane = self.PANES[0]

    @property
    def selection(self) -> Selection:
        raise NotImplementedError

    @property
    def interest(self) -> Interest:
        return Interest(self.selection.task_id)

    def count(self, overview: Overview) -> int | None:
        """The number beside the tab's title."""
        return None

    def enter(self, selection: Selection) -> None:
        """The user arrives, with what was selected on the tab before."""
        raise NotImplementedError

    def draw(self, snapshot: Snapshot) -> None:
        """Bring the panes up to date. Only the visible tab is drawn."""
        raise NotImplementedError

    def show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.draw(snapshot)

    def changed(self) -> None:
        """Redraw after the user did something, and let the screen fetch what is now needed."""
        if self.snapshot:
            self.draw(self.snapshot)
        self.post_message(self.Changed())

    def on_mount(self) -> None:
        if self.FOLDING:
            self._unfold(self.FOLDING[0])
        # Deciding before the first layout saves drawing the tab twice.
        if isinstance(self.parent, Widget) and self.parent.size:
            self._fold_for(*self.parent.size)

    def on_resize(self, event: events.Resize) -> None:
        self._fold_for(*event.size)

    def _fold_for(self, width: int, height: int) -> None:
        compact = width < ROOMY_WIDTH or height < ROOMY_HEIGHT
        self.set_class(compact, "-compact")
        for pane in self.PANES:
            # A folded pane's title names those behind it, like a row of tabs.
            title: Line = [(pane, "")]
            if compact and pane in self.FOLDING:
                title = [(f"[{name}] ", "") if name == pane else (f"{name} ", "muted") for name in self.FOLDING]
                title.append(("(Tab)", "muted"))
            self.query_one(f"#{pane}", LineView).set_title(title)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget.id in self.PANES:
            self._pane = str(event.widget.id)
            self._unfold(self._pane)

    def focus_pane(self, step: int = 0) -> None:
        """Focus the pane `step` places on from the last one focused, unfolding it if need be."""
        self._pane = self.PANES[(self.PANES.index(self._pane) + step) % len(self.PANES)]
        self._unfold(self._pane)
        self.screen.set_focus(self.query_one(f"#{self._pane}"), scroll_visible=False)

    def _unfold(self, pane: str) -> None:
        if pane in self.FOLDING:
            for other in self.FOLDING:
                self.query_one(f"#{other}").set_class(other != pane, "-folded")
