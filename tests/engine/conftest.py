import textwrap

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import Task


@pytest.fixture(scope="module")
def make_task():
    def make(reference, base_tests="", **fields):
        return Task(
            "T/1", "t", "f", reference=textwrap.dedent(reference), base_tests=textwrap.dedent(base_tests), **fields
        )

    return make


@pytest.fixture(scope="module")
def fuzz(servers, make_task):
    """The suite of a reference whose entry point is `f`."""

    def run(reference, base_tests="", *, target=120, seed=0, max_execs=60_000, time_budget_s=90.0, **fields):
        settings = Settings(target, max_execs, time_budget_s, seed)
        *_, suite = FuzzJob(make_task(reference, base_tests, **fields), settings).run(servers)
        return suite

    return run
