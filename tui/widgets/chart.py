"""The charts: corpus and arcs over executions, cost over an argument, and rewards over completions."""

from __future__ import annotations

import asyncio
import importlib
import itertools
import math
import os
import time
from typing import TYPE_CHECKING, Generic, TypeVar

from textual import work
from textual.timer import Timer

from fuzzeval.engine.model.suite import Point
from fuzzeval.engine.triage.model import TimeoutDiagnosis
from fuzzeval.sessions.store.queries.rewards import RewardSums
from fuzzeval.tui.text.figures import input_text
from fuzzeval.tui.text.styled import Line, paragraph, spread, width_of
from fuzzeval.tui.widgets.lines import TextView

if TYPE_CHECKING:
    from fuzzeval.tui.widgets.plot import Plot

D = TypeVar("D")
# A drawing costs more than the rest of a frame. It waits for the frame that answers a key, and longer for live data.
KEY_GAP_S = 0.12
LIVE_GAP_S = 1.5


class Chart(TextView, Generic[D], can_focus=True):
    """A frame and a legend, with the plot laid over the rest."""

    LABEL_WIDTH = 3  # of the y axis

    def __init__(self, data: D, *, id: str, help: str) -> None:
        super().__init__(id=id, classes="pane", help=help)
        self._plot: Plot | None = None
        self._loading_plot = False
        self._data = data
        self._drawn: tuple[D, bool] | None = None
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

    def paint(self, plot: Plot, data: D) -> None:
        raise NotImplementedError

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
        plot = module.Plot(self.LABEL_WIDTH)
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
        if not self._plot.children:
            return  # Textual mounts none once the app is quitting, and the plot cannot draw without its legend.
        self._drawn, self._drawn_at = (self._data, self.app.current_theme.dark), time.monotonic()
        self.paint(self._plot, self._data)


_Growth = tuple[str, tuple[Point, ...], int | None]


class GrowthChart(Chart[_Growth]):
    """A chart of the corpus and the arcs over executions."""

    def __init__(self) -> None:
        super().__init__(
            ("", (), None),
            id="growth",
            help="How the search went. The solid curve is the corpus: the inputs that did something new, and were kept "
            "to make others from. The dotted one is the arcs reached: the moves from one line of the reference to "
            "another. Along the bottom are the executions, or calls of the reference, on a logarithmic scale. "
            "A long flat end means that fuzzing has stopped finding new behaviour.",
        )

    def show_growth(self, task_id: str, timeline: tuple[Point, ...], until: int | None = None, *, live: bool) -> None:
        """`live` data may wait for the chart to have rested. Pass False when the user has just chosen it."""
        self._data = (task_id, timeline, until)
        self._schedule(max(KEY_GAP_S, self._drawn_at + LIVE_GAP_S - time.monotonic() if live else 0))

    def paint(self, plot: Plot, data: _Growth) -> None:
        task_id, timeline, until = data
        plot.display = bool(timeline)
        plot.draw_growth(timeline, until)
        # The chart can lag behind the cursor, so it names its own task.
        series: Line = [("▄▄ corpus", "accent"), ("  ⠤⠤ arcs", "good"), (" over executions ", "muted")]
        series = series if timeline else [("no search to draw ", "muted")]
        title: Line = [(f" {task_id} ", "bold")]

        def legend(width: int) -> list[Line]:
            return [spread(title, series if width_of(title + series) <= width else series[:2], width)]

        self.show(legend)


def _boundary_lines(found: TimeoutDiagnosis | None, width: int) -> list[Line]:
    if found is None:
        return []
    if found.boundary is None:
        return paragraph("No one argument decides the cost, so there is nothing to plot.", "muted", width)
    good, bad = found.boundary
    return [
        spread(
            [(f" {mark} ", tone), (f"{found.driver} = {point.size}  ", "bold"), (input_text(*point[:2]), "muted")],
            [(f" {cost} ", tone)],
            width,
        )
        for mark, tone, point, cost in (
            ("●", "good", good, f"ends in {good.steps:,} steps"),
            ("✗", "bad", bad, "is cut off"),
        )
    ]


class CostChart(Chart[TimeoutDiagnosis | None]):
    """A chart of a call's cost over the size of an argument."""

    def __init__(self) -> None:
        super().__init__(
            None,
            id="cost",
            help="Steps against the argument that drives them, with the other arguments held still. Steps are on a "
            "logarithmic scale, so exponential growth is a straight line. Above the chart is the boundary: the "
            "nearest input that finishes (●) and the first that does not (✗). i shows both in full.",
        )

    def show_cost(self, found: TimeoutDiagnosis | None) -> None:
        if found is not self._data:
            self._data = found
            self.show(lambda width: _boundary_lines(found, width))
            growth = f", growing as {found.growth}" if found and found.growth else ""
            self.set_footnote(f"steps (log) over {found.driver}{growth}" if found and found.boundary else "")
            if self._plot:
                self._plot.display = False
        self._schedule(KEY_GAP_S)

    def paint(self, plot: Plot, data: TimeoutDiagnosis | None) -> None:
        plot.display = bool(data and data.boundary and plot.draw_cost(data))


class RewardChart(Chart[tuple[RewardSums, ...]]):
    """A chart of the mean reward and the share of false passes, over a training loop's completions."""

    def __init__(self) -> None:
        super().__init__(
            (),
            id="rewards",
            help="The solid curve is the mean reward, from the first completion to the latest. The dotted one is the "
            "share of completions that pass the base tests and fail FuzzEval's. If it rises, the model may be "
            "learning to fit the examples. Completions with no verdict count in neither.",
        )

    def show_rewards(self, points: tuple[RewardSums, ...], *, live: bool) -> None:
        self._data = points
        self._schedule(max(KEY_GAP_S, self._drawn_at + LIVE_GAP_S - time.monotonic() if live else 0))

    def paint(self, plot: Plot, data: tuple[RewardSums, ...]) -> None:
        plot.display = bool(data)
        ends = itertools.accumulate(point.completions for point in data)
        judged = [(end, point) for end, point in zip(ends, data, strict=True) if point.rewarded]
        plot.draw_shares(
            [(end, point.mean) for end, point in judged],
            [(end, point.false_passes / point.rewarded) for end, point in judged],
        )
        series: Line = [("▄▄ mean reward", "accent"), ("  ⠤⠤ false passes", "warn"), (" over completions ", "muted")]
        self.show(lambda width: [spread([], series, width)])
