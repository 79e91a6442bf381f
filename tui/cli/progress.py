"""Progress on stderr: a bar on a terminal, and an occasional plain line anywhere else."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.sessions.store.views import Overview, RunState
from fuzzeval.tui.cli.output import tell
from fuzzeval.tui.text.plain import clock, time_left

if TYPE_CHECKING:
    from rich.progress import Progress

_LINE_EVERY_S = 10
_DRAW_EVERY_S = 0.1
_SLOW_JOB_S = 2.0


class ProgressDisplay(AbstractContextManager["ProgressDisplay"]):
    """A progress display for one activity at a time, which leaves nothing behind on a terminal."""

    def __init__(self, quiet_s: float = 0.0) -> None:
        """Nothing is shown for the first `quiet_s`."""
        self._quiet_until = time.monotonic() + quiet_s
        self._on_terminal = sys.stderr.isatty()
        self._bar: Progress | None = None
        self._label = ""
        self._shown_at = 0.0

    def downloading(self, name: str, done: int, total: int | None) -> None:
        size = f"{done / 1e6:.1f} of {total / 1e6:.1f} MB" if total else f"{done / 1e6:.1f} MB"
        self._show(f"Downloading {one_line(name)}", done, total, size)

    def fuzzing(self, overview: Overview, left_out: int = 0) -> None:
        """`left_out` is the number of the session's unfinished tasks that this run will not touch."""
        total = overview.tasks - left_out
        pace = "paused from the app" if overview.state is RunState.PAUSED else f"{overview.execs_per_s:,.0f} exec/s"
        words = f"{overview.finished:,}/{total:,} tasks  {plural(overview.tests, 'test')}  {pace}  {_clock(overview)}"
        self._show("Fuzzing", overview.finished, total, words, _slowest(overview))

    def reading(self, done: int, total: int) -> None:
        if done < total or self._bar:
            self._show("Extracting programs", done, total, f"{done:,}/{total:,} samples")

    def counter(self, label: str, nouns: str) -> Callable[[int, int], None]:
        """A function that shows how many are done, out of how many."""
        return lambda done, total: self._show(label, done, total, f"{done:,}/{total:,} {nouns}")

    def grading(self, overview: Overview, waiting: int, total: int) -> None:
        done = max(0, total - waiting)  # The app may add samples to the run.
        paused = "  paused from the app" if overview.state is RunState.PAUSED else ""
        self._show(
            "Grading", done, total, f"{done:,}/{total:,} samples{paused}  {_clock(overview)}", _slowest(overview)
        )

    def _show(self, label: str, done: int, total: int | None, words: str, aside: str = "") -> None:
        """On a terminal, `aside` has a line of its own."""
        if (now := time.monotonic()) < self._quiet_until:
            return
        if label == self._label and now - self._shown_at < (_DRAW_EVERY_S if self._on_terminal else _LINE_EVERY_S):
            return
        if label != self._label:
            self.close()
        self._label, self._shown_at = label, now
        if not self._on_terminal:
            tell(f"{label}: {words}" + (f"  ({aside})" if aside else ""))
            return
        if self._bar is None:
            self._bar = _new_bar()
            self._bar.add_task(label, total=total, words=words, aside=aside)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, words=words, aside=aside, refresh=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def __exit__(self, *_: object) -> None:
        self.close()


def _clock(overview: Overview) -> str:
    return f"{clock(overview.elapsed_s)}  {time_left(overview.left_s)}".rstrip()


def _slowest(overview: Overview) -> str:
    """What is being done for the task that has taken longest, if that is long enough to wonder about."""
    worker = max(overview.workers, key=lambda worker: worker.job_s, default=None)
    return f"{one_line(worker.task_id)}: {worker.doing}" if worker and worker.job_s >= _SLOW_JOB_S else ""


def _new_bar() -> Progress:
    from rich.console import Console, RenderableType
    from rich.progress import BarColumn, Progress, TextColumn
    from rich.text import Text

    class WithAside(Progress):
        def get_renderables(self) -> Iterator[RenderableType]:
            yield from super().get_renderables()
            asides = filter(None, (task.fields["aside"] for task in self.tasks))
            yield from (Text(aside, "dim", no_wrap=True, overflow="ellipsis") for aside in asides)

    return WithAside(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=None),
        TextColumn("{task.fields[words]}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
