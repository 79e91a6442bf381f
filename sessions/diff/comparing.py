"""Comparing pairs on the workers, and saving what comes of it."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from fuzzeval.engine.diff.job import DiffJob, without_running
from fuzzeval.engine.diff.model import Compared, State
from fuzzeval.engine.jail.servers import Job
from fuzzeval.engine.model.suite import Progress, Settings, Suite
from fuzzeval.engine.source.python import names_in, parse
from fuzzeval.sessions.diff import saving
from fuzzeval.sessions.diff.versions import Paired, Versions
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.coordinator import RateMeter, Work, Workers, coordinate
from fuzzeval.sessions.work.tasks import recording_failure
from fuzzeval.sessions.workers.assignment import Assignment, Lost

_RATE_BEATS = 8


class DiffWork(Work):
    """The pairs of one `diff`. Its process must hold the session's lock."""

    def __init__(self, store: Store, versions: Versions, settings: Settings) -> None:
        self.store, self.versions, self.settings = store, versions, settings
        self.abandoned = False  # some pair's workers died
        self._settled = [without_running(one.pair) for one in versions.pairs]
        self.assigned = [_Comparison(self, at) for at, result in enumerate(self._settled) if result is None]
        self._left, self._meter = deque(self.assigned), RateMeter(_RATE_BEATS)

    @property
    def results(self) -> list[tuple[Paired, Compared]]:
        """Those that are known so far, in the order of the files."""
        return [(one, result) for one, result in zip(self.versions.pairs, self._settled, strict=True) if result]

    @property
    def done(self) -> int:
        return len(self.assigned) - self._settled.count(None)

    def run(self, workers: Workers, words: list[str], on_beat: Callable[[], None]) -> None:
        """`words` are the command's arguments, for the session's record."""
        saving.begin(self.store, words, [one.sides for one in self.assigned], self.settings)
        WorkQueue(self.store).set_isolation(workers.isolation)
        self._pool = workers.open_pool(self.store)
        with recording_failure(self.store):
            coordinate(self._pool, self, on_beat)

    def assignments(self, room: int) -> Iterator[Assignment]:
        return (self._left.popleft() for _ in range(min(room, len(self._left))))

    def finish(self) -> bool:
        if not self._left:
            self.beat()
            WorkQueue(self.store).end()
        return not self._left

    def beat(self) -> None:
        work_queue = WorkQueue(self.store)
        self._pool.set_paused(paused := work_queue.controls().paused)
        passed_s, execs_per_s = self._meter.read(sum(one.execs for one in self.assigned))
        work_queue.beat(0.0 if paused else passed_s, execs_per_s, self._pool.rows())

    def settle(self, at: int, task_id: str, compared: Compared) -> None:
        saving.save_result(self.store, task_id, compared)
        self._settled[at] = compared


class _Comparison(Assignment):
    def __init__(self, work: DiffWork, at: int) -> None:
        self._work, self._at, self._pair = work, at, work.versions.pairs[at].pair
        assert self._pair.old and self._pair.new
        self.sides = self._pair.old, self._pair.new
        self.label, self.execs = self._pair.old.id, 0

    def job(self) -> Job:
        """The session's decisions, such as a constraint on the inputs, hold for both sides."""
        old = self._work.store.task(self.label)
        pair = replace(self._pair, old=old, new=replace(self.sides[1], decision=old.decision))
        return DiffJob(pair, self._work.settings)

    def start(self) -> None:
        work_queue = WorkQueue(self._work.store)
        work_queue.mark_started(work_queue.find(self.label))

    def record(self, event: object) -> None:
        work = self._work
        if isinstance(event, Progress):
            self.execs = event.tally.execs
            work.store.save_progress(self.label, event)
        elif isinstance(event, Suite):
            work.store.save_suite(self.label, event)
        elif isinstance(event, Compared):
            work.settle(self._at, self.label, event)
        elif isinstance(event, Lost):
            work.abandoned = True
            work.settle(self._at, self.label, Compared(self._pair.name, State.NOT_COMPARED, event.reason))


def is_unchecked(paired: Paired, compared: Compared) -> bool:
    """Whether it has changed and was not compared. A removed helper is compared through the code that called it."""
    if compared.state is not State.ONLY_OLD or not (task := paired.pair.old):
        return compared.state is State.NOT_COMPARED
    name, tree = task.entry_point.partition(".")[0], parse(task.reference) or ast.Module([], [])
    return name not in names_in(*(node for node in tree.body if getattr(node, "name", "") != name))
