"""Estimating the time that a run still needs, from its pace so far."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fuzzeval.engine.model.suite import Phase
from fuzzeval.sessions.store.views import WorkerRow

_LOOK_EVERY_S = 1.0  # Counting the work that is left reads every unfinished task.
# A few tasks cost far more than the rest, so a pace says little until it rests on this much.
_LEAST_S, _LEAST_DONE = 5.0, 10
_LEAST_SHARE, _AMPLE_S = 0.1, 60.0  # of the work, or else this long a run


@dataclass(slots=True)
class _Pace:
    """Of one kind of work."""

    spent_s: float = 0.0
    done: int = 0
    left: int = 0

    def count(self, left: int) -> None:
        self.done += max(0, self.left - left)  # It rises when the user adds work.
        self.left = left

    def is_known(self, run_s: float) -> bool:
        is_enough = self.done >= _LEAST_SHARE * (self.done + self.left) or run_s >= _AMPLE_S
        return self.done >= _LEAST_DONE and is_enough


class Forecast:
    """Fuzzing and grading share the workers, so each has a pace of its own."""

    def __init__(self, work_left: Callable[[], tuple[int, int]]) -> None:
        """`work_left` gives the tasks to fuzz and the programs to grade."""
        self._work_left = work_left
        self._fuzzing, self._grading = _Pace(), _Pace()
        self._looked_at_s = -_LOOK_EVERY_S
        self._left_s: float | None = None

    def after(self, worked_s: float, workers: Sequence[WorkerRow]) -> float | None:
        """The seconds left, given those since the last call and what the workers are doing. None while unknown."""
        busy = [worker for worker in workers if worker.task_id]
        for worker in busy:
            pace = self._grading if worker.phase in (Phase.GRADING, Phase.DISPUTES) else self._fuzzing
            pace.spent_s += worked_s / len(busy)
        run_s = self._fuzzing.spent_s + self._grading.spent_s
        if run_s - self._looked_at_s >= _LOOK_EVERY_S:
            self._looked_at_s = run_s
            for pace, left in zip((self._fuzzing, self._grading), self._work_left(), strict=True):
                pace.count(left)
            self._left_s = self._estimate(run_s, busy)
        return self._left_s

    def _estimate(self, run_s: float, busy: Sequence[WorkerRow]) -> float | None:
        paces = [pace for pace in (self._fuzzing, self._grading) if pace.left]
        if run_s < _LEAST_S or not (paces and all(pace.is_known(run_s) for pace in paces)):
            return None
        left_s = sum(pace.left * pace.spent_s / pace.done for pace in paces)
        # The pace of the others says nothing of a job that has already taken longer than all that should be left.
        return None if any(worker.job_s > left_s for worker in busy) else round(left_s, 1)
