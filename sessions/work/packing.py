"""Workers turn a suite's tests into the text that is stored and exported, so the coordinator never touches one.

Pickling each test across, and encoding it for the store and again for the export, cost several times as much.
"""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

from fuzzeval.engine.jail.servers import Job, Servers
from fuzzeval.engine.model.suite import Suite
from fuzzeval.sessions.store import codec


class PackedSuite(NamedTuple):
    """A suite whose tests are already the text that the store keeps."""

    suite: Suite  # without its tests
    tests_json: str


class PackingJob(NamedTuple):
    """Runs a fuzzing job, and reports its suite as a PackedSuite."""

    job: Job

    def run(self, servers: Servers) -> Generator[object, None, None]:
        with closing(self.job.run(servers)) as events:
            for event in events:
                if isinstance(event, Suite):
                    yield PackedSuite(event.with_tests(()), codec.dump_tests(event.all_tests))
                else:
                    yield event
