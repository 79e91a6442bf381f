"""Jobs that do nothing. Workers import them."""

from __future__ import annotations

import time
from collections.abc import Generator
from typing import NamedTuple

from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Grade, Graded, Verdict
from fuzzeval.engine.model.suite import Phase, Settings, Status, Suite, Tally
from fuzzeval.engine.model.task import Task
from fuzzeval.sessions.store.grade_digests import GradingBasis


class IdleFuzzJob(NamedTuple):
    """A fuzz job that ends at once."""

    task: Task
    settings: Settings

    def run(self, servers: Servers) -> Generator[Suite, None, None]:
        yield Suite(Status.OK, tally=Tally())


class SleepingFuzzJob(NamedTuple):
    """A fuzz job that takes as long as `verify` does on a Python example, so that few of one worker's share a batch."""

    task: Task
    settings: Settings

    def run(self, servers: Servers) -> Generator[Suite, None, None]:
        for phase in list(Phase)[:4]:
            servers.announce(phase)
            time.sleep(0.1)
        yield Suite(Status.OK, tally=Tally())


class IdleGradeJob(NamedTuple):
    """A grading job that passes every program at once."""

    grading_basis: GradingBasis
    programs: tuple[tuple[str, str], ...]

    def run(self, servers: Servers) -> Generator[Graded, None, None]:
        yield from (Graded(key, Grade(Verdict.PASS, True, True, True)) for key, _ in self.programs)
