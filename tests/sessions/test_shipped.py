import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.workbench import parse_input
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Comparison, Settings, Suite
from fuzzeval.engine.model.task import Test as Case
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets.python.trials import PythonTrials
from fuzzeval.engine.targets.trials import Conditions
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.engine.triage.constraints import preview
from fuzzeval.sessions.decisions import shipped
from fuzzeval.sessions.decisions.keys import KEYS


@pytest.fixture(scope="module")
def tasks(shared_data):
    files = [str(shared_data / "benchmarks" / name) for name in ("HumanEval.jsonl.gz", "sanitized-mbpp.json")]
    return {task.key: task for task in load_tasks(files).tasks}


@pytest.mark.parametrize("key", shipped.entries())
def test_each_shipped_decision_fits_its_task_and_its_witness_shows_why(servers, tasks, key):
    values = shipped.entries()[key].values
    task = tasks[key].decided(Decision(**{name: value for name, value in values.items() if name in KEYS}))
    *_, suite = FuzzJob(task, Settings(target=20)).run(servers)
    assert suite.tests, suite.reason
    witness = Case(parse_input(values["witness"])[0], "", Tier.CORE)
    if "reference" in values:
        before, after = (
            PythonTrials(servers, one, Comparison()).run([witness], Conditions()) for one in (tasks[key], task)
        )
        assert before != after != [None]
    else:
        assert preview(servers, task, Suite(suite.status, tests=(witness,)), values["constraint"]).tests == (1, 1)
