"""Where the coordinator finds what a task's programs are graded on: in the cache, or in a session."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from fuzzeval.engine.model.grade import NO_REFERENCE, Checks, Graded
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.samples.extract import Extracted
from fuzzeval.sessions.rewards.jobs import SuiteJob, size_of
from fuzzeval.sessions.rewards.messages import GivenTask, Options, Request, Score
from fuzzeval.sessions.rewards.recent import Recent
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.grade_digests import GradingBasis

_KEPT_CHARS = 16 << 20  # A suite that is dropped is read from the disk again.
_NO_CHECKS = Checks("none", "none")  # Neither an audit nor a lint changes a reward.

TaskRef = GivenTask | str  # or else the id of a task in the session


class Ready(NamedTuple):
    """A task whose programs can be graded."""

    version: str  # changes when the basis does
    basis: GradingBasis
    no_suite: str = ""  # why its programs are held to the base tests alone, unless that was asked for


class Found(NamedTuple):
    """What is known of a completion besides its score."""

    task: TaskRef
    is_completion: bool
    program: Extracted


class Suites(Protocol):
    """The suites of a coordinator's tasks, and whatever it keeps of their results."""

    keeps_failures: bool

    def tasks_of(self, request: Request) -> list[TaskRef]:
        """The task of each completion. Raises InputError."""

    def find(self, task: TaskRef) -> Ready | SuiteJob | str:
        """A job's suite goes to `add_suite`. Text is a clause that says why the task gives no verdict."""

    def add_suite(self, task: TaskRef, job: SuiteJob, suite: codec.PackedSuite) -> None: ...

    def save(
        self,
        grades: Sequence[tuple[TaskRef, str, str, Graded]],
        calls: Sequence[tuple[Request, Sequence[Found | None], Sequence[Score]]],
    ) -> None:
        """Each grade comes with its task's version and its program. The calls are those that are now complete."""

    def beat(self) -> None: ...


class CachedSuites:
    """For rewards without a session. Every request brings its tasks, and no result is kept."""

    keeps_failures = False

    def __init__(self, options: Options) -> None:
        self._fuzz, self._settings = options.fuzz, codec.dump(dataclasses.replace(Settings(), **dict(options.settings)))
        self._ready = Recent[Ready](_KEPT_CHARS)

    def tasks_of(self, request: Request) -> list[TaskRef]:
        return [request.tasks[completion.task_id] for completion in request.completions]

    def find(self, task: TaskRef) -> Ready | SuiteJob:
        assert isinstance(task, GivenTask)
        if not (task.has_suite_to_make and (self._fuzz or codec.load_task(task.task_json).imported)):
            return _ready(task, None)._replace(no_suite=NO_REFERENCE if self._fuzz else "")
        return self._ready.get(_version(task)) or SuiteJob(task.task_json, task.decision_json, self._settings)

    def add_suite(self, task: TaskRef, job: SuiteJob, suite: codec.PackedSuite) -> None:
        assert isinstance(task, GivenTask)
        ready = _ready(task, suite)
        ready = ready if ready.basis.suite else ready._replace(no_suite=suite.reason)
        self._ready.put(ready.version, ready, size_of(ready.basis))

    def save(self, grades: object, calls: object) -> None:
        return

    def beat(self) -> None:
        return


def _version(task: GivenTask) -> str:
    return codec.digest_of(task.digest, task.decision_json)


def _ready(task: GivenTask, suite: codec.PackedSuite | None) -> Ready:
    tests = codec.for_grading(suite) if suite else (None, "")
    return Ready(
        _version(task), GradingBasis(task.task_json, *tests, codec.load_decision(task.decision_json), _NO_CHECKS)
    )
