"""Grading some programs for one task."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass

from fuzzeval.engine.fuzz.model import Suite
from fuzzeval.engine.grade.exam import Exam
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.grade.model import Grade, Graded, TaskNote, Verdict
from fuzzeval.engine.jobs import Servers
from fuzzeval.engine.remote import RemoteFault
from fuzzeval.engine.tasks.model import Task
from fuzzeval.sandbox.errors import SandboxError

# Raised whenever a change here could give another grade, so that saved grades are redone.
GRADER_VERSION = 1


@dataclass(frozen=True, slots=True)
class GradeJob:
    task: Task
    suite: Suite | None  # None grades on the tests that the source brings; its trail is not needed
    programs: tuple[tuple[str, str], ...]  # each a key, which comes back with its grade, and the source

    def run(self, servers: Servers) -> Generator[Graded | TaskNote, None, None]:
        with closing(Exam(servers, self.task, self.suite)) as exam:
            with suppress(RemoteFault):  # Each program below gets the same fault as its error.
                if not exam.listed_base.cases and exam.recording.fault:
                    yield TaskNote(exam.recording.fault)
            for key, source in self.programs:
                try:
                    yield Graded(key, grade(exam, source))
                except RemoteFault as fault:
                    yield Graded(key, None, str(fault))


def check_grader(servers: Servers) -> None:
    """Grade a right and a wrong program. Raises SandboxError if a score from this machine would mean nothing."""
    source = "import json, math\ndef double(n):\n    return {}\n"
    task = Task("check", "check", "double", reference=source.format("n * 2"), base_tests="assert double(4) == 8")
    with closing(Exam(servers, task, None)) as exam:
        for body, expected in (("n + n", Verdict.PASS), ("n + 2", Verdict.WRONG)):
            try:
                result = grade(exam, source.format(body))
            except RemoteFault as fault:
                result = Grade(Verdict.CRASH, detail=str(fault))
            if result.verdict is not expected:
                raise SandboxError(
                    f"A program known to be {'right' if expected is Verdict.PASS else 'wrong'} got the verdict "
                    f"{result.verdict} ({result.detail}), so nothing was graded. Run `fuzzeval-tui doctor`."
                )
