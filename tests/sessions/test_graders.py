"""A grade counts only for the software that gave it."""

import platform
from pathlib import Path

import pytest

from fuzzeval.sessions.store import graders
from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.cli.main import execute

pytestmark = pytest.mark.usefixtures("warm_workers")

INPUTS = Path(__file__).with_name("formats") / "inputs"


def count(session, table):
    with Store.open(session) as store:
        return store.db.query(f"SELECT count(*) FROM {table}")[0][0]


def grade_command(session, *task_ids):
    files = [str(INPUTS / "samples.jsonl"), f"--tasks={INPUTS / 'tasks.jsonl'}", f"--session={session}"]
    return ["grade", *files, "--no-fuzz", "--audit=none", "--jobs=1", *(f"--task={one}" for one in task_ids)]


def test_another_python_redoes_grades_only_for_a_grade_command(tmp_path, monkeypatch):
    command = grade_command(tmp_path / "s", "own/double")
    assert execute(command) == execute(command) == 0
    assert count(tmp_path / "s", "grades") == 3
    monkeypatch.setattr(platform, "python_version", lambda: "3.99.0")
    assert execute(["report", str(tmp_path / "s"), f"--out={tmp_path}/report.md"]) == 0
    with Store.open(tmp_path / "s") as store:
        assert Grades(store).overview().graded == 3
    assert execute(command) == 0
    assert count(tmp_path / "s", "grades") == 6


def test_a_resumed_run_does_not_mix_two_pythons_in_one_task(tmp_path, monkeypatch):
    fuzzing = [word for word in grade_command(tmp_path / "s", "own/double") if word != "--no-fuzz"]
    assert execute([*fuzzing, "--target=5", "--max-execs=200"]) == 0
    monkeypatch.setattr(platform, "python_version", lambda: "3.99.0")
    resume = ["run", f"--session={tmp_path}/s", "--jobs=1"]
    assert (execute(resume), count(tmp_path / "s", "grades")) == (0, 3)
    with Store.open(tmp_path / "s") as store:
        store.db.execute("UPDATE programs SET due = 1 WHERE id = 1")  # as a kill would have left it
    assert (execute(resume), count(tmp_path / "s", "grades")) == (0, 6)


def test_another_compiler_redoes_only_the_tasks_that_it_builds(tmp_path, need):
    need("c")
    assert execute(grade_command(tmp_path / "s", "own/double", "own/larger")) == 0
    with Store.open(tmp_path / "s") as store:
        for version_of, graded in ((lambda _: "gcc 99", 3), (graders.local_toolchain, 5)):
            graders.use_current(store, ["own/double", "own/larger"], version_of)
            assert Grades(store).overview().graded == graded


def test_verify_keeps_an_outcome_only_for_the_python_that_gave_it(tmp_path, monkeypatch):
    command = ["verify", str(INPUTS / "examples.jsonl"), f"--session={tmp_path}/s", "--jobs=1"]
    assert execute(command) == 0
    monkeypatch.setattr("fuzzeval.sessions.workers.pool.local_toolchain", lambda *_: "a compiler that no example uses")
    assert execute(command) == 0
    assert count(tmp_path / "s", "outcomes") == 3
    monkeypatch.setattr(platform, "python_version", lambda: "3.99.0")
    assert execute(command) == 0
    assert count(tmp_path / "s", "outcomes") == 6
