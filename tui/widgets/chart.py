"""The chart of corpus and arcs over executions."""

from __future__ import annotations

import asyncio
import importlib
import time
from typing import TYPE_CHECKING

from textual import work
from textual.app import ComposeResult
from textual.timer import Timer
from textual.widget import Widget

from fuzzeval.engine.fuzz.model import Point
from fuzzeval.tui.ink import Line, spread
from fuzzeval.tui.widgets.lines import Sheet

if TYPE_CHECKING:
    from fuzzeval.tui.widgets.plot import GrowthPlot

# A drawing costs as much as the rest of a frame. Live data waits longer than a key does.
LIVE_GAP_S = 1.2
KEY_GAP_S = 0.12


class GrowthChart(Widget, can_focus=True):
    help_text = (
        "How the corpus (solid) and the arcs reached (dotted) grew. Executions are on a logarithmic scale. "
        "A long flat end means that fuzzing has stopped finding new behaviour."
    )

    def __init__(self) -> None:
        super().__init__(id="growth", classes="pane")
        self._legend = Sheet()
        self._plot: GrowthPlot | None = None
        self._requested = False
        self._data: tuple[str, tuple[Point, ...], int | None] = ("", (), None)
        self._drawn_at = 0.0
        self._timer: Timer | None = None

    @property
    def settled(self) -> bool:
        """Whether it shows the data that it was last given."""
        return self._plot is not None and self._timer is None

    def compose(self) -> ComposeResult:
        yield self._legend

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._draw())

    def on_show(self) -> None:
        if not self._requested:
            self._requested = True
            self._load()
        self._draw()

    @work(group="chart")
    async def _load(self) -> None:
        module = await asyncio.to_thread(importlib.import_module, "fuzzeval.tui.widgets.plot")
        plot = module.GrowthPlot()
        await self.mount(plot)
        self._plot = plot
        self._draw()

    def show(self, task_id: str, timeline: tuple[Point, ...], until: int | None = None, *, live: bool) -> None:
        if (task_id, timeline, until) == self._data:
            return
        self._data = (task_id, timeline, until)
        wait_s = self._drawn_at + (LIVE_GAP_S if live else KEY_GAP_S) - time.monotonic()
        if wait_s <= 0:
            self._draw()
        else:
            self._stop_timer()
            self._timer = self.set_timer(wait_s, self._draw)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = None

    def _draw(self) -> None:
        self._stop_timer()
        if self._plot is None or not self.display:
            return
        self._drawn_at = time.monotonic()
        task_id, timeline, until = self._data
        self._plot.draw(timeline, until)
        # The chart can lag behind the cursor, so it names its own task.
        series: Line = [("▄▄ corpus", "accent"), ("  ⠤⠤ arcs", "good"), (" over executions ", "muted")]
        self._legend.show(lambda width: [spread([(f" {task_id}", "bold")], series, width)])
