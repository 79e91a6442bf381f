"""The first of two traced runs of a call. It finds where the call ends, so that the second describes only that part."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from types import FrameType
from typing import Any, NoReturn

from ..protocols import Ending, LineCount
from ..python.limits import NO_LIMIT
from ..values.outcomes import describe

SPARE_FRAMES = 60  # Describing a nested value takes some depth of its own.
_SHALLOW_CALLS, _CALLS_PER_LOOK = 20, 8  # How much stack is left is looked at only in deeper calls than ever.


def _has_room(frames: int) -> bool:
    try:
        return not frames or _has_room(frames - 1)
    except RecursionError:
        return False


class LineCounter:
    """A tracer that counts and times the lines of one file.

    The marker holds the running line and the count so far, for when the watchdog has to step in.
    """

    def __init__(
        self,
        filename: str,
        mark: Callable[[bytes], None],
        stop: Callable[[], NoReturn],
        most_lines: int = NO_LIMIT,
        most_s: float = NO_LIMIT,
    ) -> None:
        """`stop` is called at either limit, and when the stack is nearly full."""
        self._filename, self._mark, self._stop = filename, mark, stop
        self._most_lines, self._most_s = most_lines, most_s
        self._lines = self._line = self._depth = 0
        self._deepest = _SHALLOW_CALLS
        self._secs: defaultdict[int, float] = defaultdict(float)
        self._started = self._since = perf_counter()
        self._error: BaseException | None = None  # the latest
        self._raised_at = 0
        self._cut: Ending | None = None

    def __call__(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if frame.f_code.co_filename != self._filename:
            return None
        if not self._lines:
            self._started = self._since = perf_counter()
        self._depth += 1
        if self._depth > self._deepest:
            self._deepest, before = self._depth + _CALLS_PER_LOOK, perf_counter()
            if not _has_room(SPARE_FRAMES):  # Python would drop a tracer that ran out of stack.
                self._cut_off(Ending.TOO_DEEP)
            self._since += perf_counter() - before  # That took longer than the line which it would be charged to.
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            now = perf_counter()
            self._secs[self._line] += now - self._since
            self._since, self._line = now, frame.f_lineno
            self._lines = lines = self._lines + 1
            self._mark(b"%d %d" % (self._line, lines))
            if now - self._started > self._most_s or lines >= self._most_lines:
                self._cut_off(Ending.LIMIT)
        elif event == "return":
            self._depth -= 1
            if frame.f_back and frame.f_back.f_code.co_filename == self._filename:
                now = perf_counter()  # The rest of the caller's line is about to run.
                self._secs[self._line] += now - self._since
                self._since, self._line = now, frame.f_back.f_lineno
        elif event == "exception" and argument[1] is not self._error:
            self._error, self._raised_at = argument[1], self._lines
        return self._on_event

    def _cut_off(self, ending: Ending) -> NoReturn:
        self._cut = ending
        self._stop()

    def result(self, error: BaseException | None = None) -> LineCount:
        """`error` is what the call raised."""
        self._secs[self._line] += perf_counter() - self._since
        ending, detail, last = self._cut or Ending.RETURNED, "", self._lines
        if not self._cut and error is not None and error is self._error:
            ending, detail, last = Ending.RAISED, describe(error), self._raised_at
        return {"ending": ending, "detail": detail, "last": last, "secs": list(self._secs.items())}
