"""Grading some programs for one task."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache

from fuzzeval.engine.grade.grader import grade, grade_with_libraries
from fuzzeval.engine.grade.kills import Killed, despite_kills
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import NO_REFERENCE, Checks, Grade, Graded, TaskNote, Verdict
from fuzzeval.engine.model.suite import Suite
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.large import LargeTests
from fuzzeval.sandbox.errors import SandboxError

# Raised whenever a change here could give another grade, so that saved grades are redone.
GRADER_VERSION = 7


class TaskGrader:
    """Grades one task's programs, and grades one again if the machine ended a process meanwhile.

    It may be used again after `close`, and keeps what it has worked out about the tests.
    """

    def __init__(self, servers: Servers, task: Task, suite: Suite | None, checks: Checks) -> None:
        self._servers, self._basis = servers, (task, suite, checks)
        self._target: Target | None = None
        self._is_spoilt = False

    @property
    def target(self) -> Target:
        """Making it may run the task's code, so that waits until a program is graded."""
        if self._target is None or self._is_spoilt:
            target = target_for(self._servers, *self._basis)
            if spoilt := self._target:
                target.checks, target.edited_files, target.watch = spoilt.checks, spoilt.edited_files, spoilt.watch
            self._adopt(target)
            return target
        return self._target

    def _adopt(self, target: Target) -> None:
        self._target, self._is_spoilt, self._large = target, False, LargeTests(target)

    def close(self) -> None:
        if self._target:
            self._target.close()

    def graded(self, source: str) -> Graded:
        """With no key. Raises SandboxError if no program can be graded here."""
        return self._settled(source, lambda: Graded("", self._grade(source)))

    def _grade(self, source: str) -> Grade:
        return grade_with_libraries(self.target, source, self._large)

    def _settled(self, source: str, work: Callable[[], Graded]) -> Graded:
        def tried() -> Graded:
            try:
                return work()
            except RemoteFault as fault:
                return Graded("", None, str(fault))

        try:
            return despite_kills(self._servers, tried, source, self._start_afresh)
        except Killed as killed:
            check_grader(self._servers)
            return Graded("", None, str(killed))

    def _start_afresh(self) -> None:
        self.close()
        self._is_spoilt = True


@dataclass(frozen=True, slots=True)
class GradeJob:
    """A job that grades some programs on one task."""

    task: Task
    suite: Suite | None  # None grades on the tests that the source brings; its trail is not needed
    programs: tuple[tuple[str, str], ...]  # each a key, which comes back with its grade, and the source
    checks: Checks = Checks()  # noqa: RUF009 - it is frozen

    def run(self, servers: Servers) -> Generator[Graded | TaskNote, None, None]:
        with closing(TaskGrader(servers, self.task, self.suite, self.checks)) as grader:
            some_program_passes = False
            for at, (key, source) in enumerate(self.programs, 1):
                graded = replace(grader.graded(source), key=key)
                some_program_passes = some_program_passes or bool(graded.grade and graded.grade.base_passed)
                if at == len(self.programs):
                    yield from self._note(grader.target, some_program_passes)
                yield graded

    def _note(self, target: Target, some_program_passes: bool) -> list[TaskNote]:
        """A build is costly, so a reference is built only when no program has shown that the tests can be passed."""
        if not self.task.reference.strip():
            return [] if self.task.runs_as_process else [TaskNote(NO_REFERENCE)]
        try:
            fault = target.reference_fault(may_build=not some_program_passes)
        except RemoteFault:
            return []
        return [] if fault is None else [TaskNote(fault)]


def check_grader(servers: Servers) -> None:
    """Grade a right and a wrong program. Raises SandboxError if a score from this machine would mean nothing."""
    source = "import json, math\ndef double(n):\n    return {}\n"
    task = Task("check", "check", "double", reference=source.format("n * 2"), base_tests="assert double(4) == 8")
    with target_for(servers, task) as target:
        for body, expected in (("n + n", Verdict.PASS), ("n + 2", Verdict.WRONG)):
            try:
                result = grade(target, source.format(body))
            except RemoteFault as fault:
                result = Grade(Verdict.CRASH, detail=str(fault))
            if result.verdict is not expected:
                raise SandboxError(
                    f"A program known to be {'right' if expected is Verdict.PASS else 'wrong'} got the verdict "
                    f"{result.verdict} ({result.detail}), so nothing was graded. Run `fuzzeval-tui doctor`."
                )


_check_once = cache(check_grader)


def check_before(servers: Servers, task: Task | None = None) -> None:
    """Each worker proves its own jail before its first grade, so no grade is ever saved ahead of the check."""
    if task is None or task.style is not Style.STDIN:  # Those run in other jails, which their toolchain checks.
        _check_once(servers)
