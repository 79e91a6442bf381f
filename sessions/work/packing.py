"""Workers decode a task and encode its suite, so the coordinator only passes the store's text along.

There is one coordinator for any number of workers, and doing this there cost several times all else that it does.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple

from fuzzeval.engine.jail.servers import Job, Servers
from fuzzeval.engine.model.suite import Progress, Settings, Status, Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.sessions.store import codec

MakeJob = Callable[[Task, Settings], Job]


class PackingJob(NamedTuple):
    """Runs a fuzzing job, and reports its progress and its suite as PackedSuites."""

    make_job: MakeJob
    task_json: str
    decision_json: str | None
    settings_json: str
    shares: int

    def run(self, servers: Servers) -> Generator[codec.PackedSuite, None, None]:
        task = codec.load_task(self.task_json).decided(codec.load_decision(self.decision_json))
        job = self.make_job(task, codec.load_settings(self.settings_json, self.shares))
        reported: set[tuple[str, str]] = set()
        with closing(job.run(servers)) as events:
            for event in events:
                suite = (
                    Suite(Status.FUZZING, tally=event.tally, trail=event.trail)
                    if isinstance(event, Progress)
                    else event
                )
                if isinstance(suite, Suite):
                    packed = codec.pack_suite(suite, reported, lambda: task.reference)
                    reported.update(row[:2] for row in packed.events)
                    yield packed
