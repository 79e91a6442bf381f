import importlib
import os
from pathlib import Path

import pytest

from fuzzeval.engine.model.suite import Settings, Status, Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.views import RunState
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.control import Control
from fuzzeval.sessions.work.coordinator import Workers, run_batch
from fuzzeval.sessions.work.tasks import TaskWork
from fuzzeval.sessions.workers.assignment import Assignment, Lost


@pytest.fixture
def coordinate(store, tmp_path, monkeypatch):
    """Run scripted jobs on real workers. `script` is a generator that takes one step at each heartbeat."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    job = importlib.import_module("scripted_jobs").ScriptedJob

    def run(*ids, jobs=1, script=(), only=None):
        steps, beats = iter(script), iter(range(200))

        def on_beat():
            assert next(beats, None) is not None, "the run never ended"
            next(steps, None)

        store.add_tasks([Task(name, "own", "f", prompt=str(tmp_path)) for name in ids], Settings(target=5))
        with Lock.acquire(store.folder) as lock:
            WorkQueue(store).begin(only)
            WorkQueue(store).set_isolation("none")
            TaskWork(store, lock, jobs=jobs, make_job=job).run(on_beat)
        return (tmp_path / "order").read_text().split()

    return run


def test_a_job_whose_worker_dies_is_retried_once(store, coordinate):
    # With a second worker, a waiting job may be moved there just as it starts, and so start once more.
    order = coordinate("dies-once", "dies", "raises", "fine")
    assert sorted(order) == ["dies", "dies", "dies-once", "dies-once", "fine", "raises", "raises"]
    assert [row.status for row in store.task_rows()[1]] == ["ok", "error", "error", "ok"]
    assert "exit status 9" in store.row("dies").reason
    assert "KeyError" in store.row("raises").reason
    assert "Traceback" in store.log_path.read_text()
    store.add_tasks([store.task("dies")], Settings(target=5))
    assert store.row("dies").status is Status.PENDING


def test_among_quick_jobs_that_go_out_in_batches_only_the_one_that_kills_its_worker_is_blamed(store, coordinate):
    quick = [f"quick-{number}" for number in range(300)]
    order = coordinate(*quick[:200], "dies", *quick[200:])
    assert sorted(order) == sorted([*quick, "dies", "dies"])
    assert [row.id for row in store.task_rows()[1] if row.status is not Status.OK] == ["dies"]


def test_a_sandbox_failure_stops_the_run_and_is_no_result(store, coordinate):
    with pytest.raises(SandboxError, match="the jail broke"):
        coordinate("no-jail")
    assert store.row("no-jail").status is Status.PENDING
    assert (store.overview().state, store.overview().error) == (RunState.FAILED, "the jail broke")


def test_no_task_waits_behind_a_slow_one_while_a_worker_is_free(store, coordinate, tmp_path):
    def script():
        while store.overview().finished < 4:
            yield
        (tmp_path / "go").touch()

    assert sorted(coordinate("slow", *"abcd", jobs=2, script=script())) == [*"abcd", "slow"]


def test_tasks_outside_the_command_are_left_for_later(store, coordinate):
    assert coordinate("a", "b", only=["B"]) == ["b"]
    assert store.overview().state is RunState.STOPPED


def test_pause_skip_and_keep_fuzzing_steer_a_live_run(store, coordinate):
    control = Control(store)

    def script():
        while not store.row("slow").tally.execs or not store.overview().workers[0].task_id:
            yield
        assert store.overview().workers[0].memory_mib > 1
        control.pause()
        execs = None
        while execs != (execs := store.row("slow").tally.execs):  # Unpaused, it rises for ever.
            yield
        assert store.overview().state is RunState.PAUSED
        control.skip("a")
        control.skip("slow")
        control.keep_fuzzing("c")
        control.resume()

    assert coordinate("slow", "a", "b", "c", script=script()) == ["slow", "c", "b"]
    rows = store.task_rows()[1]
    assert [(row.status, row.tally.tests) for row in rows] == [("skipped", 0), ("skipped", 0), ("ok", 5), ("ok", 10)]


def test_a_task_is_fuzzing_before_its_first_result(store, coordinate, monkeypatch):
    seen, save = {}, store.save_packed

    def save_packed(task_id, *rest):
        seen[task_id] = store.row(task_id).status
        save(task_id, *rest)

    monkeypatch.setattr(store, "save_packed", save_packed)
    coordinate("a", "b", jobs=2)
    assert seen == {"a": Status.FUZZING, "b": Status.FUZZING}


def test_a_batch_retries_a_job_whose_worker_dies_and_keeps_those_behind_it(store, coordinate, tmp_path):
    scripted, events = importlib.import_module("scripted_jobs"), []

    class Scripted(Assignment):
        def __init__(self, name):
            self.label = name

        def job(self):
            return scripted.ScriptedJob(Task(self.label, "own", "f", prompt=str(tmp_path)), Settings())

        def record(self, event):
            events.append((self.label, type(event)))

    run_batch(store, Workers("none", 1), map(Scripted, ["dies-once", "dies", "fine"]), lambda: None)
    assert events == [("dies-once", Suite), ("dies", Lost), ("fine", Suite)]


def test_a_coordinator_that_cannot_be_imported_says_why(store, task, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['fuzzeval.sessions.work.tasks'] = None\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    store.add_tasks([task], Settings())
    control = Control(store)
    control.start()
    control._started[0].wait()
    control.close()
    assert store.overview().state is RunState.FAILED
    assert "could not load its own code: ModuleNotFoundError" in store.overview().error
