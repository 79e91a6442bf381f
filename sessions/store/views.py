"""A session's tasks and its run, as immutable values for the screens and the progress bar."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from fuzzeval.engine.model.suite import Settings, Status, Suite, Tally
from fuzzeval.engine.model.task import Task

_SLOW_PHASE_S = 2.0


class RunState(StrEnum):
    """Whether a session is being worked on, and if not, why."""

    STARTING = "starting"
    RUNNING = "running"
    PAUSED = "paused"
    TRAINING = "training"  # no run is under way, and a training loop takes its rewards from the session
    FINISHED = "finished"
    STOPPED = "stopped"  # work is left and no coordinator is alive
    FAILED = "failed"  # FuzzEval or its sandbox failed; `Overview.error` says how


@dataclass(frozen=True, slots=True)
class TaskRow:
    """A task as a table shows it."""

    id: str
    position: int
    dataset: str
    entry_point: str
    status: Status
    reason: str
    oracle: str
    settings: Settings  # this task's own budgets
    tally: Tally
    growth: tuple[int, ...]  # corpus size at a few evenly spaced executions, for a sparkline
    decided: bool = False
    seed_kills: int = 0  # of `tally.killed`, those that the seeds alone kill


@dataclass(frozen=True, slots=True)
class DecisionNote:
    """What one layer of decisions says of a task."""

    origin: str  # "shipped" or "session"
    keys: tuple[str, ...]  # the fields of Decision that are in force from this layer
    reason: str = ""
    witness: str = ""


@dataclass(frozen=True, slots=True)
class TaskDetail:
    """A task with its whole suite."""

    task: Task
    row: TaskRow
    suite: Suite  # while the task is being fuzzed: its tally and trail so far, and no tests


class EventKind(StrEnum):
    """What a line of the feed is about."""

    ARC = "arc"
    TIMEOUT = "timeout"
    FLAKY = "flaky"
    STATUS = "status"  # a task ended short or with a fault
    PROBLEM = "problem"  # a row of a source could not be read


@dataclass(frozen=True, slots=True)
class Event:
    """A line of the feed."""

    kind: EventKind
    task_id: str
    text: str  # a line of the reference, a cause and its line, or a message
    input: str = ""
    id: int = 0


@dataclass(frozen=True, slots=True)
class WorkerRow:
    """A worker: what it is running, and what it uses."""

    number: int
    task_id: str  # empty when idle
    cpu_percent: float
    memory_mib: float
    node: str = ""  # of a cluster
    refusal: str = ""  # why the node gets no work
    phase: str = ""  # a `Phase`
    count: str = ""  # how far the phase is, such as "3 of 100", if that is known
    phase_s: float = 0.0
    job_s: float = 0.0
    left_s: float | None = None  # until the run's work is done, once that can be estimated

    @property
    def doing(self) -> str:
        """The phase, with its seconds once it is slow, so that it is seen to go on."""
        seconds = f"{self.phase_s:.0f} s" if self.phase_s >= _SLOW_PHASE_S else ""
        return ", ".join(filter(None, (f"{self.phase} {self.count}".strip(), seconds)))


@dataclass(frozen=True, slots=True)
class Overview:
    """The state and the totals of a whole session."""

    name: str
    state: RunState
    isolation: str
    settings: Settings
    elapsed_s: float  # over all of the session's runs, pauses left out
    execs_per_s: float
    tasks: int
    finished: int
    tests: int
    timeouts: int
    flaky: int
    workers: tuple[WorkerRow, ...]
    error: str = ""
    decided: int = 0  # tasks with a decision in force
    decisions_error: str = ""  # a mistake, with its file and line; the last good version stays in force
    disputes: int = 0  # those that are open

    @property
    def left_s(self) -> float | None:
        """An estimate of the time that the run still needs."""
        return self.workers[0].left_s if self.workers and self.state is RunState.RUNNING else None

    def worker_on(self, task_id: str) -> WorkerRow | None:
        return next((worker for worker in self.workers if worker.task_id == task_id), None)
