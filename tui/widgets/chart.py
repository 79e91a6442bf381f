"""The chart of corpus and arcs over executions."""

from __future__ import annotations

import asyncio
import importlib
import math
import os
import time
from typing import TYPE_CHECKING

from textual import work
from textual.timer import Timer

from fuzzeval.engine.fuzz.model import Point
from fuzzeval.tui.ink import Line, spread
from fuzzeval.tui.widgets.lines import Sheet

if TYPE_CHECKING:
    from fuzzeval.tui.widgets.plot import GrowthPlot

_Data = tuple[str, tuple[Point, ...], int | None]
# A drawing costs more than the rest of a frame. It waits for the frame that answers a key, and longer for live data.
KEY_GAP_S = 0.12
LIVE_GAP_S = 1.5


class GrowthChart(Sheet, can_focus=True):
    """A frame and a legend, with the plot laid over the rest."""

    def __init__(self) -> None:
        super().__init__(
            id="growth",
            classes="pane",
            help="How the corpus (solid) and the arcs reached (dotted) grew. Executions are on a logarithmic scale. "
            "A long flat end means that fuzzing has stopped finding new behaviour.",
        )
        self._plot: GrowthPlot | None = None
        self._loading_plot = False
        self._data: _Data = ("", (), None)
        self._drawn: tuple[_Data, bool] | None = None
        self._drawn_at = 0.0
        self._due = math.inf
        self._timer: Timer | None = None

    @property
    def settled(self) -> bool:
        """Whether it shows the data that it was last given."""
        return self._drawn == (self._data, self.app.current_theme.dark)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._schedule(KEY_GAP_S))

    def on_show(self) -> None:
        self._schedule(KEY_GAP_S)

    def show_growth(self, task_id: str, timeline: tuple[Point, ...], until: int | None = None, *, live: bool) -> None:
        if live and not timeline:
            return
        self._data = (task_id, timeline, until)
        self._schedule(max(KEY_GAP_S, self._drawn_at + LIVE_GAP_S - time.monotonic() if live else 0))

    def _schedule(self, wait_s: float) -> None:
        due = time.monotonic() + wait_s
        if due < self._due and self.display and not self.settled:
            if self._timer:
                self._timer.stop()
            self._due, self._timer = due, self.set_timer(wait_s, self._draw)

    @work(group="chart")
    async def _load(self) -> None:
        # NumPy would start a spinning thread per core for linear algebra that is never used.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        module = await asyncio.to_thread(importlib.import_module, "fuzzeval.tui.widgets.plot")
        plot = module.GrowthPlot()
        await self.mount(plot)
        self._plot = plot
        self._draw()

    def _draw(self) -> None:
        self._due = math.inf
        if self._plot is None:
            if not self._loading_plot:
                self._loading_plot = True
                self.call_after_refresh(self._load)  # The import would slow a frame that is still to be drawn.
            return
        self._drawn, self._drawn_at = (self._data, self.app.current_theme.dark), time.monotonic()
        task_id, timeline, until = self._data
        self._plot.draw(timeline, until)
        # The chart can lag behind the cursor, so it names its own task.
        series: Line = [("▄▄ corpus", "accent"), ("  ⠤⠤ arcs", "good"), (" over executions ", "muted")]
        self.show(lambda width: [spread([(f" {task_id}", "bold")], series, width)])
