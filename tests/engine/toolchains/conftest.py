from dataclasses import replace

import pytest

from fuzzeval.engine.files import Record
from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.tasks.rows import read_entries
from fuzzeval.engine.toolchains import base
from fuzzeval.engine.toolchains.base import language_for


@pytest.fixture(autouse=True)
def less_memory(monkeypatch):
    """Filling 2 GB takes seconds."""
    monkeypatch.setattr(base, "_PROGRAM_LIMITS", replace(base._PROGRAM_LIMITS, memory_mib=700))


@pytest.fixture(scope="session")
def task_of():
    def read(**row):
        (entry,) = read_entries([Record({"task_id": "T/1", **row}, "a row")], "tasks.jsonl")
        return entry.build([])

    return read


@pytest.fixture
def graded(servers, task_of, need):
    """A sample's grade, on the task that a row gives."""

    def grade(row, text, *parts, audit="auto", lint="none", on=servers):
        task = task_of(**row)
        source = extract(task, text, False).source
        need(language_for(task, source).name, *parts)
        with target_for(on, task, None, Checks(audit, lint)) as target:
            return target.grade_on_base_tests(source)

    return grade
