"""What a worker does for rewards: it makes a task's suite or finds it in the cache, and scores programs."""

from __future__ import annotations

import functools
import time
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

from fuzzeval.engine.grade.job import TaskGrader, check_before, check_grader
from fuzzeval.engine.grade.kills import Killed, despite_kills
from fuzzeval.engine.grade.share import Shares
from fuzzeval.engine.jail import cache
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Grade, Graded, Verdict
from fuzzeval.engine.model.suite import Settings, Status, Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.targets.base import Target
from fuzzeval.sessions.rewards.recent import Recent
from fuzzeval.sessions.store import codec, graders, provenance
from fuzzeval.sessions.store.grade_digests import GradingBasis

SLICE_S = 0.25  # A job begins no program after this long, so that the rest can go to other workers meanwhile.
_LOCK_DIGITS = 3  # of a suite's key, which bounds the number of lock files
# In characters of their text, which take about ten times as much memory once they are prepared.
_PREPARED_CHARS, _CHARS_OF_ANY_TASK = 6 << 20, 20_000


class SuiteJob(NamedTuple):
    """Yields a task's PackedSuite, or a Killed. Of all the processes that want the same suite, one makes it."""

    task_json: str
    decision_json: str | None
    settings_json: str
    shares: int = 1

    def run(self, servers: Servers) -> Generator[object, None, None]:
        task = codec.load_task(self.task_json).decided(codec.load_decision(self.decision_json))
        settings = codec.load_settings(self.settings_json, self.shares)
        key = cache.digest(codec.digest(task), settings, _software(servers, task))
        with cache.locked(f"suite-{key[:_LOCK_DIGITS]}"):
            try:
                found = cache.load("suites", key) or _made(servers, task, settings, key)
            except Killed as killed:
                check_grader(servers)
                found = killed
        yield found if isinstance(found, Killed) else codec.PackedSuite(*found)


def _software(servers: Servers, task: Task) -> list[object]:
    """All that a suite depends on besides its task and its budgets."""
    version_of = functools.partial(graders.local_toolchain, isolation=servers.isolation)
    tools = graders.versions([task.language or "python"], version_of, servers.python, servers.isolation)
    return [provenance.exact_version(), *tools]


def _made(servers: Servers, task: Task, settings: Settings, key: str) -> codec.PackedSuite:
    from fuzzeval.engine.fuzz.job import FuzzJob  # A worker whose suites are all made starts without it.

    def fuzzed() -> Suite:
        with closing(FuzzJob(task, settings).run(servers)) as events:
            return next(event for event in events if isinstance(event, Suite))

    suite = despite_kills(servers, fuzzed, task.reference)
    packed = codec.pack_suite(suite, (), lambda: task.reference)
    if suite.status is not Status.ERROR and suite.tests:  # A missing library or compiler may be installed later.
        cache.save("suites", key, tuple(packed))
    return packed


class Began:
    """A ScoreJob's first event, from which its slice of time counts."""


class Ended:
    """A ScoreJob's last event. The programs that it has not scored by then are left for another job."""


class _Scorer(TaskGrader):
    """A grader for rewards. Between two jobs it has no process."""

    def __init__(self, servers: Servers, basis: GradingBasis, shrinks: bool) -> None:
        self._shrinks = shrinks
        super().__init__(servers, *basis.unpacked(), basis.checks)

    def _adopt(self, target: Target) -> None:
        super()._adopt(target)
        target.shrinks = self._shrinks
        self._shares, self._failure_of_reference = Shares(target), functools.cache(self._try_reference)

    def scored(self, source: str, wants_share: bool) -> Graded:
        return self._settled(source, lambda: self._score(source, wants_share))

    def _score(self, source: str, wants_share: bool) -> Graded:
        check_before(self.target.servers, self.target.task)
        grade = self._grade(source)
        if self._fails_as_the_reference_does(grade):
            return Graded("", None, f"the task's reference fails in the same way: it {grade.detail}")
        return Graded("", grade, share=self._shares.of(source, grade) if wants_share else float(grade.passed))

    def _fails_as_the_reference_does(self, grade: Grade) -> bool:
        """The task or the set-up is then more likely at fault than the program."""
        if grade.base_passed or grade.verdict in (Verdict.NO_CODE, Verdict.COMPILE_ERROR):
            return False
        own = self._failure_of_reference()
        return own is not None and (own.detail, own.failure) == (grade.detail, grade.failure)

    def _try_reference(self) -> Grade | None:
        target, reference = self.target, self.target.task.reference
        fails = reference.strip() and target.reference_fault(may_build=True)
        return target.grade_on_base_tests(reference) if fails else None


_prepared = Recent[_Scorer](_PREPARED_CHARS)  # A worker has one `Servers`, which all of these use.


class ScoreJob(NamedTuple):
    """Yields a Graded for each program of one task, in order."""

    version: str  # changes when the basis does
    basis: GradingBasis
    programs: tuple[tuple[str, bool], ...]  # each a source, and whether its share of the tests is wanted
    shrinks: bool

    def run(self, servers: Servers) -> Generator[object, None, None]:
        yield Began()
        deadline = time.monotonic() + SLICE_S
        if (scorer := _prepared.get(self.version)) is None:
            _prepared.put(self.version, scorer := _Scorer(servers, self.basis, self.shrinks), size_of(self.basis))
        with closing(scorer):
            for source, wants_share in self.programs:
                yield scorer.scored(source, wants_share)
                if time.monotonic() > deadline:
                    break
        yield Ended()


def size_of(basis: GradingBasis) -> int:
    return len(basis.task_json) + len(basis.tests_json) + _CHARS_OF_ANY_TASK
