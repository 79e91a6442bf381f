"""The Compare tab: how the models differ."""

from __future__ import annotations

from textual.app import ComposeResult

from fuzzeval.tui.live import Snapshot
from fuzzeval.tui.tabs.base import Selection, Tab
from fuzzeval.tui.widgets.lines import Document


class CompareTab(Tab):
    """The tab that compares models."""

    PANES = ("grid",)

    def __init__(self, session: object) -> None:
        super().__init__("compare", "Compare")

    def compose(self) -> ComposeResult:
        yield Document(id="grid")

    @property
    def selection(self) -> Selection:
        return Selection()

    def enter(self, selection: Selection) -> None:
        return

    def draw(self, snapshot: Snapshot) -> None:
        return
