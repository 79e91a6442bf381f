"""What a plain command does not pay for."""

import json
import tomllib
from pathlib import Path

from fuzzeval.sessions.store.provenance import installed_version

SLOW_TO_LOAD = {
    *("textual", "rich", "lark", "numpy", "pyarrow", "tomlkit", "coverage", "asyncio", "importlib.metadata"),
    *("fuzzeval.engine.constraints.reader", "fuzzeval.engine.layouts", "fuzzeval.engine.toolchains.base"),
    *("fuzzeval.engine.targets.process", "fuzzeval.engine.llm", "fuzzeval.engine.verify", "fuzzeval.engine.triage"),
}
# Forked workers inherit the hook, and print to the session's log.
NAME_IMPORTS = "sys.addaudithook(lambda event, about: event == 'import' and print('import', about[0], file=sys.stderr))"


def test_fuzzing_and_grading_a_python_function_loads_nothing_that_is_for_other_work(spawn, source, samples):
    arguments = ("grade", samples((0, "items")), "--tasks", source(1), "--session", "s", "--target", "5")
    command = spawn(*arguments, before=NAME_IMPORTS)
    by_command, by_workers = command.communicate()[1].split(), Path("s/session.log").read_text().split()
    assert command.returncode == 0
    assert not SLOW_TO_LOAD & {*by_command, *by_workers}
    assert "fuzzeval.engine.model.task" in set(by_command) - set(by_workers)


def test_only_the_id_is_read_of_a_task_without_samples(cli, source, samples):
    tasks = source(1, json.dumps({"task_id": "Own/bad", "prompt": 3, "test": "assert True"}))
    arguments = ("--tasks", tasks, "--no-fuzz", "--json")
    result = cli("grade", samples((0, "items")), *arguments)
    assert (result.status, json.loads(result.out)["missing"]) == (0, ["Own/bad"])
    result = cli("grade", samples((0, "items"), ("own_bad", "items")), *arguments)
    assert result.status == 2
    assert "`prompt` is a number" in result.err


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    assert installed_version() == project["version"]
