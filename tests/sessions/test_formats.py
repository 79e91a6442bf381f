"""Each folder of `formats` holds a session as a release saved it, with what that release wrote of it.

`formats/make.sh` made them from `formats/inputs`: format 1 with commit 9d92c15, and format 2 with 81db48f.
"""

import gzip
import json
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.suite import FindingKind, Status
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.sessions.decisions.applying import apply
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.formats import SCHEMA_VERSION
from fuzzeval.sessions.store.grades import Grades, SampleFilter
from fuzzeval.sessions.store.queries.examples import ExampleStore
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.tui.cli.main import execute

pytestmark = pytest.mark.usefixtures("warm_workers")

FORMATS = Path(__file__).with_name("formats")
INPUTS = FORMATS / "inputs"
SCORES = ("base_passed", "passed", "strict_passed")
both_formats = pytest.mark.parametrize("version", [1, 2])


@pytest.fixture
def saved(tmp_path):
    def unpack(version, name="session"):
        shutil.copy(FORMATS / str(version) / "decisions.toml", tmp_path)
        (tmp_path / "session.db").write_bytes(gzip.decompress((FORMATS / f"{version}/{name}.db.gz").read_bytes()))
        return tmp_path

    return unpack


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def scores(graded):
    return [[row[name] for name in SCORES] for row in graded]


def assert_whole(session, version):
    assert execute(["export", str(session), f"--out={session}/suites.jsonl"]) == 0
    # The saved exports lack `task`, which a compiled or standard-input task now adds.
    exported = [{name: row[name] for name in row if name != "task"} for row in rows(session / "suites.jsonl")]
    assert exported == rows(FORMATS / f"{version}/suites.jsonl")
    with Store.open(session) as store:
        samples = Grades(store).page(SampleFilter(), 0, 99)
        assert not any(sample.stale for sample in samples)
        assert scores(codec.fields_of(one.grade) for one in samples) == scores(
            rows(FORMATS / f"{version}/graded.jsonl")
        )
        assert Grades(store).overview().graded == len(samples)
        assert store.task("own/fib").decision.constraint == "n < 15"
        assert store.detail("own/double").suite.trail.corpus
        for task_id, kind in (("own/halvings", FindingKind.TIMEOUT), ("own/pick", FindingKind.FLAKY)):
            assert kind in {finding.kind for finding in store.detail(task_id).suite.trail.findings}
        assert store.overview().disputes == 1


@both_formats
def test_a_session_that_is_only_read_is_whole_and_keeps_its_format(saved, version):
    session = saved(version)
    assert execute(["report", str(session), f"--out={session}/report.md"]) == 0
    assert "own/sign" in (session / "report.md").read_text()
    assert_whole(session, version)
    with Store.open(session) as store:
        apply(store)  # as the app does when it opens
        assert store.db.version == version


@both_formats
def test_the_first_write_migrates_a_session_under_its_other_readers(saved, version):
    with Store.open(saved(version)) as reader, Store.open(reader.folder) as writer:
        before = reader.task_rows(), reader.overview()
        with pytest.raises(KeyboardInterrupt), writer.transaction():
            WorkQueue(writer).set_paused(False)
            raise KeyboardInterrupt
        assert (writer.db.version, writer.task_rows(), writer.overview()) == (version, *before)
        WorkQueue(writer).set_paused(False)
        with reader.transaction(write=False):
            assert (reader.db.version, reader.task_rows(), reader.overview()) == (SCHEMA_VERSION, *before)
    assert_whole(reader.folder, version)


@both_formats
def test_a_read_only_session_is_whole(saved, version, monkeypatch):
    with Store.open(saved(version)) as store:
        before = store.task_rows(), store.overview()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # Root could write whatever the modes are.
    with Store.open(store.folder) as store:
        assert (store.writable, store.task_rows(), store.overview()) == (False, *before)


def test_a_users_broken_view_stops_a_migration_by_name(saved):
    with Store.open(saved(2)) as store:
        store.db.execute("CREATE VIEW mine AS SELECT * FROM gone")
        with pytest.raises(InputError, match="view mine"):
            store.db.migrate()
        assert store.db.version == 2 and store.overview().disputes == 1


def test_a_saved_run_of_verify_is_migrated_whole(saved):
    with Store.open(saved(2, "verify")) as store:
        before = list(ExampleStore(store).in_order())
        store.db.migrate()
    with Store.open(store.folder) as store:
        assert (store.db.version, list(ExampleStore(store).in_order())) == (SCHEMA_VERSION, before)


@both_formats
def test_migrating_and_giving_its_source_again_redoes_nothing(saved, version):
    session = saved(version)
    only_fuzzed = [f"--task={row['task_id']}" for row in rows(FORMATS / f"{version}/suites.jsonl") if row["tests"]]
    only_fuzzed = [one for one in only_fuzzed if one != "--task=own/echo"]  # It now follows the rules of APPS's judge.
    assert execute(["run", str(INPUTS / "tasks.jsonl"), f"--session={session}", *only_fuzzed]) == 0
    assert_whole(session, version)
    with Store.open(session) as store:
        assert store.db.version == SCHEMA_VERSION


@both_formats
def test_a_new_grade_command_redoes_the_grades_of_its_own_tasks(saved, version):
    session = saved(version)
    command = ["grade", str(INPUTS / "samples.jsonl"), f"--session={session}", f"--out={session}/graded.jsonl"]
    with Store.open(session) as store:
        (before,) = store.db.query("SELECT count(*) FROM grades")[0]
    assert execute([*command, "--task=own/double"]) == 0
    assert scores(rows(session / "graded.jsonl")) == scores(rows(FORMATS / f"{version}/graded.jsonl")[:3])
    assert_whole(session, version)
    with Store.open(session) as store:
        assert store.db.query("SELECT count(*) FROM grades")[0][0] == before + 3


def test_a_task_that_format_1_could_not_fuzz_now_is(saved):
    session = saved(1)
    command = ["grade", str(INPUTS / "samples.jsonl"), f"--session={session}", f"--out={session}/graded.jsonl"]
    assert execute([*command, "--task=own/echo"]) == 0
    assert [row["passed"] for row in rows(session / "graded.jsonl")] == [True, False]
    with Store.open(session) as store:
        assert store.row("own/echo").status is Status.OK


def test_a_saved_run_of_verify_opens_whole(saved):
    with Store.open(saved(2, "verify")) as store:
        assert store.holds_examples()
        assert [fate for fate, *_ in ExampleStore(store).in_order()] == ["kept", "rejected", "rejected"]
        assert [row[0] for row in store.db.query("SELECT name FROM examples")] == ["right", "wrong", "no code"]


def test_a_new_field_changes_a_task_s_digest_only_when_it_is_set():
    @dataclass(frozen=True, slots=True)
    class LaterHarness(Harness):
        added: int = 0

    @dataclass(frozen=True, slots=True)
    class LaterTask(Task):
        added: tuple[str, ...] = ()

    later = LaterTask("t", "own", "f", harness=LaterHarness("c", Style.MAIN))
    assert codec.digest(later) == codec.digest(Task("t", "own", "f", harness=Harness("c", Style.MAIN)))
    changed = [replace(later, added=("a",)), replace(later, harness=replace(later.harness, added=1))]
    assert len(set(map(codec.digest, [later, *changed]))) == 3
