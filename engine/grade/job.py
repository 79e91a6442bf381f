"""Grading some programs for one task."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from functools import cache

from fuzzeval.engine.grade.grader import grade, grade_with_libraries
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import NO_REFERENCE, Checks, Grade, Graded, TaskNote, Verdict
from fuzzeval.engine.model.suite import Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.large import LargeTests
from fuzzeval.sandbox.errors import SandboxError

# Raised whenever a change here could give another grade, so that saved grades are redone.
GRADER_VERSION = 7


@dataclass(frozen=True, slots=True)
class GradeJob:
    """A job that grades some programs on one task."""

    task: Task
    suite: Suite | None  # None grades on the tests that the source brings; its trail is not needed
    programs: tuple[tuple[str, str], ...]  # each a key, which comes back with its grade, and the source
    checks: Checks = Checks()  # noqa: RUF009 - it is frozen

    def run(self, servers: Servers) -> Generator[Graded | TaskNote, None, None]:
        with target_for(servers, self.task, self.suite, self.checks) as target:
            some_program_passes, large = False, LargeTests(target)
            for at, (key, source) in enumerate(self.programs, 1):
                try:
                    graded = Graded(key, grade_with_libraries(target, source, large))
                except RemoteFault as fault:
                    graded = Graded(key, None, str(fault))
                some_program_passes = some_program_passes or bool(graded.grade and graded.grade.base_passed)
                if at == len(self.programs):
                    yield from self._note(target, some_program_passes)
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


# Each worker proves its own jail before its first grade, so no grade is ever saved ahead of the check.
check_once = cache(check_grader)
