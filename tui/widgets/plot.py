"""Curves drawn by textual-plot. This module loads NumPy, so `chart` imports it late and off the UI thread."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from textual.app import RenderResult
from textual_hires_canvas import Canvas
from textual_plot import HiResMode, NumericAxisFormatter, PlotWidget

from fuzzeval.engine.model.suite import Point
from fuzzeval.engine.triage.model import TimeoutDiagnosis
from fuzzeval.tui.text.figures import short
from fuzzeval.tui.text.styled import style_of

_Point = tuple[float, float]
_Curve = Sequence[_Point]
_LARGEST = 1e150  # an argument can be an int that no float holds


class _Axis(NamedTuple):
    low: float
    high: float
    ticks: Sequence[float]
    label: Callable[[float], str]


class _Labels(NumericAxisFormatter):
    def __init__(self, label: Callable[[float], str]) -> None:
        super().__init__()
        self._label = label

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return list(map(self._label, ticks))


def _power(exponent: float) -> str:
    return short(10**exponent)


def _size(value: float) -> str:
    if abs(value) >= 1e12 or (abs(value) < 1000 and value != int(value)):
        return f"{value:.3g}"
    return ("-" if value < 0 else "") + short(abs(value))


def _steps(samples: Sequence[tuple[int, int]]) -> _Curve:
    """A count holds until the execution that raises it, so its curve is a staircase."""
    corners: list[tuple[float, float]] = []
    for index, (execs, count) in enumerate(samples):
        x = math.log10(max(1, execs))
        if not corners:
            corners.append((x, count))
        elif count != corners[-1][1] or index == len(samples) - 1:
            corners += [(x, corners[-1][1]), (x, count)]
    return corners


class Plot(PlotWidget, can_focus=False, inherit_bindings=False):
    """The plotting area of a chart."""

    def __init__(self, label_width: int) -> None:
        super().__init__(allow_pan_and_zoom=False)
        self._label_width = label_width  # Fixed, since the library keeps its canvas's size when a margin changes.

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 0, 1, self._label_width + 1

    def render(self) -> RenderResult:
        # The library draws here, and unbatched its canvas asks for a repaint at every cell.
        with ExitStack() as batches:
            for canvas in self.query(Canvas):
                batches.enter_context(canvas.batch_refresh())
            return super().render()

    def _start(self, x: _Axis, y: _Axis) -> None:
        self.clear()
        self.set_x_formatter(_Labels(x.label))
        self.set_y_formatter(_Labels(y.label))
        self.set_xlimits(x.low, x.high)
        self.set_ylimits(y.low, y.high)
        self.set_xticks(x.ticks)
        self.set_yticks(y.ticks)

    def _curve(self, points: _Curve, tone: str, mode: HiResMode = HiResMode.BRAILLE) -> None:
        style = str(style_of(tone, self.app.current_theme.dark))
        self.plot([x for x, _ in points], [y for _, y in points], line_style=style, hires_mode=mode)

    def _point(self, x: float, y: float, marker: str, tone: str) -> None:
        self.scatter([x], [y], marker=marker, marker_style=str(style_of(tone, self.app.current_theme.dark)))

    def draw_growth(self, timeline: Sequence[Point], until: int | None) -> None:
        """The axes fit the whole timeline, so they hold still while it is replayed."""
        # Most finds come in the first few executions, which a linear axis would squeeze into one column.
        right = math.log10(max([10, *(point.execs for point in timeline)]))
        top = max([1, *(max(point.corpus, point.arcs) for point in timeline)])
        top += 2 - top % 2
        self._start(_Axis(0, right, range(int(right) + 1), _power), _Axis(0, top, [0, top // 2, top], _size))
        if points := [point for point in timeline if until is None or point.execs <= until]:
            self._curve(_steps([(point.execs, point.corpus) for point in points]), "accent", HiResMode.QUADRANT)
            self._curve(_steps([(point.execs, point.arcs) for point in points]), "good")

    def draw_risk(self, errors: _Curve, bounds: _Curve, target: float, chosen: _Point | None, top: float) -> None:
        share = "{:.0%}".format
        bottom = -top / 40  # A curve at zero would hide behind the axis.
        self._start(_Axis(0, 1.04, [0, 0.25, 0.5, 0.75, 1], share), _Axis(bottom, top, [0, top / 2, top], share))
        self._curve([(0.0, target), (1.0, target)], "muted")
        for points, tone, mode in ((bounds, "warn", HiResMode.BRAILLE), (errors, "accent", HiResMode.QUADRANT)):
            if points:
                self._curve(points if len(points) > 1 else [*points] * 2, tone, mode)
        if chosen:
            self._point(*chosen, "●", "good bold")

    def draw_shares(self, solid: _Curve, dotted: _Curve) -> None:
        """Two shares over a count. The first point of each holds from zero."""
        right = max([2, *(x for x, _ in solid)])
        x = _Axis(0, right * 1.04, [0, right // 2, right], _size)
        self._start(x, _Axis(-0.025, 1.025, [0, 0.5, 1], "{:g}".format))
        for points, tone, mode in ((dotted, "warn", HiResMode.BRAILLE), (solid, "accent", HiResMode.QUADRANT)):
            if points:
                self._curve([(0, points[0][1]), *points], tone, mode)

    def draw_cost(self, found: TimeoutDiagnosis) -> bool:
        """Whether there was anything to draw. Inputs far past the boundary would squeeze the curve, so stay out."""
        edge = found.boundary or ()
        points = [point for point in found.curve if (point.finished or point in edge) and abs(point.size) < _LARGEST]
        sizes = [float(point.size) for point in points]
        if len(set(sizes)) < 2:
            return False
        left, right, limit = min(sizes), max(sizes), math.log10(max(10, found.step_limit))
        margin, middle = (right - left) / 25, (left + right) / 2
        x = _Axis(left - margin, right + margin, [left, round(middle) if right - left > 1 else middle, right], _size)
        self._start(x, _Axis(0, limit * 1.05, [0, limit // 2, limit], _power))
        self._curve([(x.low, limit), (x.high, limit)], "faint")
        self._curve([(float(one.size), math.log10(max(1, one.steps))) for one in points if one.finished], "accent")
        for point, marker, tone in zip(edge, "●✗", ("good", "bad bold"), strict=False):
            if point in points:
                self._point(float(point.size), math.log10(max(1, point.steps)), marker, tone)
        return True
