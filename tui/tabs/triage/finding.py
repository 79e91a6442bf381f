"""What the views of timeouts, flaky inputs and a dispute share: one finding, and a place in its examples."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LiveSession, Snapshot
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.triage.answering import AnsweringTab
from fuzzeval.tui.tabs.triage.item_lines import VIEWS, title_lines
from fuzzeval.tui.widgets.lines import TextView

if TYPE_CHECKING:
    from fuzzeval.sessions.findings.inbox import Item


class FindingView(AnsweringTab):
    """The evidence for one finding. It opens from the inbox, and returns there when the finding is gone."""

    KEYS_TITLE = "A finding"
    UNDER = "inbox"
    BINDINGS: ClassVar = [
        bind("right_square_bracket", "neighbour(1)", "Go to the inbox's next finding", "Next finding", show=False),
        bind("left_square_bracket", "neighbour(-1)", "Go to the finding before", "Previous finding", show=False),
    ]

    def __init__(self, session: LiveSession, name: str) -> None:
        super().__init__(session, name)
        self.about = TextView(id="about")
        self.item: Item | None = None
        self.place = 0  # of the example within the finding
        self._sought = Selection()

    def enter(self, selection: Selection) -> None:
        self._sought, self.item, self.place = selection, None, 0

    def unfold(self, pane: str) -> None:
        super().unfold(pane)
        if pane in self.FOLDING:
            self.set_class(pane != self.FOLDING[0], "-aside")

    def place_of(self, item: Item, given: str) -> int | None:
        """Where the finding has this input among its examples."""
        return None

    def follow(self, snapshot: Snapshot) -> None:
        """Bring `item` up to date."""
        if snapshot.inbox is None:
            return
        sought, items = self._sought, snapshot.inbox.items
        own = [item for item in items if item.task_id == sought.task_id and VIEWS[item.kind] == self.id]
        if key := self.item.key if self.item else sought.finding:
            own = [item for item in own if item.key == key]
        elif holding := [item for item in own if self.place_of(item, sought.input) is not None]:
            own, self.place = holding, self.place_of(holding[0], sought.input) or 0
        if not own:
            self.post_message(self.OpenTask(Selection(sought.task_id), self.UNDER))
            return
        if self.item is None:
            self._session.reviews.ask_for(own[0].task_id)
        self.item = item = own[0]
        place, note = (items.index(item) + 1, len(items)), self._session.reviews.note
        self.about.show(lambda width: title_lines(item, place, note, width))

    def targets(self) -> list[Item]:
        return [self.item] if self.item else []

    def action_example(self, step: int) -> None:
        self.place += step
        self.changed()

    def action_neighbour(self, step: int) -> None:
        items = self.snapshot.inbox.items if self.snapshot and self.snapshot.inbox else []
        if self.item in items:
            self.open_finding(items[(items.index(self.item) + step) % len(items)])
