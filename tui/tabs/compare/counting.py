"""The background search for the inputs that fail the most samples: the selected task's first, then every task's."""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from fuzzeval.sessions.replay.failing_inputs import FailingInput, InputCounter, TaskInputs
from fuzzeval.sessions.samples.scoring import STANDARDS
from fuzzeval.sessions.store.queries.failures import failing_samples
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.jail_thread import JailThread, JobContext
from fuzzeval.tui.tabs.compare.board import Board

MOST_OVERALL = 10
_PAUSE_S = 0.15  # before any work, so that a held key starts none
_PROGRESS_INTERVAL_S = 0.1
_REST_S = 0.003  # between tasks, which leaves the interpreter to the app's thread


@dataclass(frozen=True, slots=True)
class Counts:
    """What has been counted under one standard."""

    standard: str = ""
    tasks: Mapping[str, TaskInputs] = field(default_factory=dict)
    overall: tuple[FailingInput, ...] = ()  # the first input of each of the leading tasks
    tasks_left: int | None = None  # that could still join those; None until that is known
    trouble: str = ""


class Counting:
    """Keeps `counts` up to date with the board and the selected task."""

    def __init__(self, store: Store, publish: Callable[[], object]) -> None:
        """`publish` is called, on another thread, whenever `counts` has been replaced."""
        self.counts = Counts()
        self._store, self._publish = store, publish
        self._jail, self._counter = JailThread(store, "failing inputs"), InputCounter(store)
        self._asked: tuple[str, Board] | None = None
        self._answered: tuple[str, Board] | None = None
        self._searched: Board | None = None  # the last whose overall list was finished

    def want(self, task_id: str, board: Board) -> None:
        """New grades wait for the count under way, which a live run would otherwise never let finish."""
        if asked := self._asked:
            is_same = (asked[0], asked[1].standard) == (task_id, board.standard)
            if is_same and (asked[1] is board or self._answered is not asked):
                return
        self._asked = asked = (task_id, board)
        self._jail.ask(partial(self._work, asked), partial(self._finish, asked))

    def stop(self) -> None:
        self._asked = None
        self._jail.cancel()

    def close(self) -> None:
        self._jail.close()

    def _set(self, counts: Counts) -> None:
        if counts != self.counts:
            self.counts = counts
            self._publish()

    def _finish(self, asked: tuple[str, Board], trouble: str = "") -> None:
        self.counts, self._answered = replace(self.counts, trouble=trouble), asked
        self._publish()

    def _work(self, asked: tuple[str, Board], context: JobContext) -> None:
        selected, board = asked
        if self.counts.standard != board.standard:
            self._set(Counts(board.standard))
            self._searched = None
        time.sleep(_PAUSE_S)
        if board is self._searched:
            if selected:
                self._count(selected, context, quick=True, show=True)
                self._count(selected, context, quick=False, show=True)
        else:
            self._search(selected, board, context)
        self._finish(asked)

    def _search(self, selected: str, board: Board, context: JobContext) -> None:
        # A recount shows nothing until it ends, so that the list holds still during a run.
        is_first = self.counts.tasks_left != 0
        tasks = sorted(((board.failing(row), row.task_id) for row in board.rows), key=lambda pair: -pair[0])
        best: dict[str, FailingInput] = {}
        finished: set[str] = set()
        next_shown = 0.0
        for quick in (True, False):
            if selected:
                self._count(selected, context, quick=quick, show=True)
            for at, (most, task_id) in enumerate(tasks):
                # No input fails more samples than its task has failing ones, so most tasks need not be run at all.
                bar = min(len(one.samples) for one in best.values()) if len(best) == MOST_OVERALL else 0
                if task_id in finished or (most <= bar and task_id not in best):
                    continue
                # A search that starts again for another selected task first catches up with what is shown.
                if is_first and time.monotonic() > next_shown and _total(best.values()) >= _total(self.counts.overall):
                    left = sum(name not in finished and (later > bar or name in best) for later, name in tasks[at:])
                    self._set(replace(self.counts, overall=tuple(best.values()), tasks_left=left))
                    next_shown = time.monotonic() + _PROGRESS_INTERVAL_S
                counted = self._count(task_id, context, quick=quick)
                if not counted.programs_left:
                    finished.add(task_id)
                if counted.inputs:
                    found = (best | {task_id: counted.inputs[0]}).items()
                    best = dict(heapq.nlargest(MOST_OVERALL, found, key=lambda pair: len(pair[1].samples)))
        self.counts = replace(self.counts, overall=tuple(best.values()), tasks_left=0)
        self._searched = board

    def _count(self, task_id: str, context: JobContext, *, quick: bool, show: bool = False) -> TaskInputs:
        from fuzzeval.engine.jail.remote import Cancelled  # Imported late, so that the app starts sooner.

        failing = failing_samples(self._store, task_id, 1 + STANDARDS.index(self.counts.standard))
        for found in self._counter.count(task_id, failing, context.benches, context.wanted, quick=quick):
            if not context.wanted():
                raise Cancelled
            self.counts = replace(self.counts, tasks={**self.counts.tasks, task_id: found})
            if show:
                self._publish()
            time.sleep(_REST_S)
        return found


def _total(inputs: Iterable[FailingInput]) -> int:
    return sum(len(one.samples) for one in inputs)
