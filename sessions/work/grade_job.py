"""A grading job as the coordinator sends it: the task and its tests still in the store's text."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

from fuzzeval.engine.grade.job import GradeJob, check_before
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Graded
from fuzzeval.sessions.store.grade_digests import GradingBasis
from fuzzeval.sessions.workers.sandbox import NO_CODE


class PackedGradeJob(NamedTuple):
    """Grades some programs of one task, which the worker decodes."""

    grading_basis: GradingBasis
    programs: tuple[tuple[str, str], ...]

    def run(self, servers: Servers) -> Generator[object, None, None]:
        task, suite = self.grading_basis.unpacked()
        check_before(servers, task)
        yield from (Graded(key, NO_CODE) for key, source in self.programs if not source)
        if programs := tuple(program for program in self.programs if program[1]):
            with closing(GradeJob(task, suite, programs, self.grading_basis.checks).run(servers)) as events:
                yield from events
