"""A real scheduler and real workers, all on loopback. Every address names a host, or Dask would look outside."""

import importlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import trustme

from fuzzeval import engine, sandbox, sessions
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import Task
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.work.coordinator import Workers, run_batch
from fuzzeval.sessions.workers.assignment import Assignment, Lost
from fuzzeval.sessions.workers.cluster import Cluster

QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
TASKS = 14


class Dask:
    def __init__(self, stack, folder, tls=False):
        self._stack, self._folder, self._tls = stack, folder, []
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.address = f"{'tls' if tls else 'tcp'}://127.0.0.1:{port}"
        if tls:
            authority = trustme.CA()
            authority.cert_pem.write_to_path(folder / "ca.pem")
            authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
            self._tls = [f"--tls-ca-file={folder}/ca.pem", f"--tls-cert={folder}/own.pem"]
        self.flags = [f"--scheduler={self.address}", *self._tls]
        self._port = port
        self.start_scheduler()

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", f"--port={self._port}", f"--protocol={self.address[:3]}")

    def _start(self, kind, *arguments, **env):
        command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{kind}", *arguments, *QUIET, *self._tls]
        log = self._stack.enter_context((self._folder / "dask.log").open("a"))
        process = self._stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | env))
        self._stack.callback(process.kill)
        return process

    def worker(self, name, threads=1, **env):
        own = (f"--name={name}", "--no-nanny", f"--nthreads={threads}", f"--local-directory={self._folder}")
        return self._start("worker", self.address, *own, **env)

    def wait_for(self, eventually, text):
        eventually(lambda: text in (self._folder / "dask.log").read_text())


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield lambda **options: Dask(stack, tmp_path, **options)


def rows(name):
    return [json.loads(line) | {"secs": 0} for line in Path(name).read_text().splitlines()]


def overview():
    if Path("S/coordinator.lock").exists():
        with Store.open("S") as store:
            return store.overview()
    return None


def at_work(eventually, node):
    return eventually(
        lambda: (seen := overview()) and any(one.node == node and one.task_id for one in seen.workers) and seen
    )


def test_results_are_the_local_ones_whoever_dies_or_joins(cli, spawn, source, samples, cluster, eventually, survivors):
    dask = cluster()
    first = dask.worker("w1")
    graded = samples(
        *((task, code) for task in range(TASKS) for code in ("items[1:]", f"[n for n in items if n > {task}]"))
    )
    command = ("grade", graded, f"--tasks={source(TASKS)}", "--target=150")

    coordinator = spawn(*command, "--session=S", *dask.flags)
    at_work(eventually, "w1")
    ours = psutil.Process(first.pid).children(recursive=True)
    coordinator.kill()
    eventually(lambda: not survivors(ours))

    coordinator = spawn(*command, "--session=S", "--out=far.jsonl", *dask.flags)
    at_work(eventually, "w1")
    first.kill()
    assert eventually(lambda: not (seen := overview()).workers and seen).finished < TASKS
    dask.worker("w2"), dask.worker("w3")
    assert coordinator.wait() == 0, coordinator.stderr.read()
    assert overview().isolation in ("bubblewrap", "landlock")

    assert cli(*command, "--session=L", "--out=near.jsonl").status == 0
    assert rows("far.jsonl") == rows("near.jsonl")
    for session in "SL":
        assert cli("export", session, f"--out={session}.jsonl").status == 0
    assert rows("S.jsonl") == rows("L.jsonl")


def test_verify_works_over_tls_and_a_lost_scheduler_leaves_a_session_that_resumes(
    cli, spawn, source, cluster, eventually
):
    dask = cluster(tls=True)
    dask.worker("w1")
    Path("rows.jsonl").write_text(json.dumps({"instruction": "f(2) == 4", "response": "def f(n): return n * n"}))
    assert json.loads(cli("verify", "rows.jsonl", "--kinds=example", "--json", *dask.flags).out)["kept"] == 1

    hasty = "from fuzzeval.sessions.workers.cluster import link; link._RETURN_S = 1"
    coordinator = spawn("run", source(TASKS), "--session=S", "--target=150", *dask.flags, before=hasty)
    at_work(eventually, "w1")
    dask.scheduler.kill()
    assert coordinator.wait() == 3
    said = coordinator.stderr.read()
    assert f"The scheduler at {dask.address} was lost" in said and "Resume with" in said and "Traceback" not in said
    assert json.loads(cli("run", "--session=S", "--json").out)["statuses"] == {"ok": TASKS}


def test_a_run_goes_on_when_its_scheduler_is_restarted(spawn, source, cluster, eventually):
    dask = cluster()
    dask.worker("w1")
    coordinator = spawn("run", source(TASKS), "--session=S", "--target=150", "--json", *dask.flags)
    at_work(eventually, "w1")
    dask.scheduler.kill()
    dask.scheduler.wait()
    dask.start_scheduler()
    dask.worker("w2")
    out, said = coordinator.communicate(timeout=120)
    assert coordinator.returncode == 0 and json.loads(out)["statuses"] == {"ok": TASKS}
    assert said.count("was lost") == 1 and "Traceback" not in said


def test_a_task_under_which_node_after_node_goes_is_given_up(spawn, source, cluster, eventually):
    dask, hasty = cluster(), "from fuzzeval.sessions.workers.cluster import pool; pool._SUSPECT_OUTAGES = 1"
    endless = ("--target=1000000", "--max-execs=1000000000", "--time-budget=3600")
    coordinator = spawn("run", source(1), "--session=S", *endless, *dask.flags, before=hasty)
    for name in ("w1", "w2"):
        worker = dask.worker(name)
        at_work(eventually, name)
        worker.kill()
    said, _ = coordinator.communicate(timeout=120)
    assert coordinator.returncode == 3 and "2 nodes were lost while they ran it" in said


def test_the_slots_of_a_node_share_its_batches_and_each_death_is_counted_against_its_own_job(
    cluster, tmp_path, monkeypatch
):
    scripts = Path(__file__).parents[2] / "sessions"
    monkeypatch.syspath_prepend(scripts)
    job, events = importlib.import_module("scripted_jobs").ScriptedJob, []

    class Scripted(Assignment):
        def __init__(self, name):
            self.label = name

        def job(self):
            return job(Task(self.label, "own", "f", prompt=str(tmp_path)), Settings())

        def record(self, event):
            events.append((self.label, isinstance(event, Lost)))

    dask, names = cluster(), [f"quick-{number}" for number in range(300)]
    names[100], names[200] = "dies", "dies-once"
    dask.worker("w1", threads=2, PYTHONPATH=str(scripts))
    with Store.create("S") as store:
        run_batch(store, Workers("none", cluster=Cluster(dask.address)), map(Scripted, names), lambda: None)
    assert sorted(events) == sorted((name, name == "dies") for name in names)


def test_a_worker_with_another_version_is_refused(cli, source, cluster, eventually, tmp_path):
    for package in (engine, sandbox, sessions):
        shutil.copytree(Path(package.__file__).parent, tmp_path / "other" / package.__name__.replace(".", "/"))
    (tmp_path / "other/fuzzeval/__init__.py").touch()
    (tmp_path / "other/fuzzeval/engine/newer.py").write_text("# A later commit.\n")
    dask = cluster()
    dask.worker("odd", PYTHONPATH=str(tmp_path / "other"))
    dask.wait_for(eventually, "Registered to")
    done = cli("run", source(1), *dask.flags)
    assert done.status == 3
    assert "The worker odd was refused: it has FuzzEval" in done.err


def test_a_frozen_worker_is_given_up_and_one_that_lacks_a_compiler_is_refused_only_for_building(
    cli, spawn, source, cluster, eventually, need, tmp_path
):
    need("c")
    dask, hasty = cluster(), "from fuzzeval.sessions.workers.cluster import link; link._SILENCE_S = 5"
    frozen = dask.worker("w1")
    coordinator = spawn("run", source(TASKS), "--session=S", "--target=150", "--jobs=1", *dask.flags, before=hasty)
    at_work(eventually, "w1")
    frozen.send_signal(signal.SIGSTOP)
    dask.worker("bare", PATH=str(tmp_path))
    assert coordinator.wait() == 0, coordinator.stderr.read()
    assert "The worker 'w1' was lost" in Path("S/session.log").read_text()

    frozen.send_signal(signal.SIGCONT)
    Path("rows.jsonl").write_text("".join(f'{{"instruction": "", "response": "x = {n}"}}\n' for n in range(10_000)))
    done = cli("verify", "rows.jsonl", *dask.flags)
    assert done.status == 3 and "was refused: it has the C toolchain" in done.err and "missing" in done.err


@pytest.mark.parametrize(
    "address", ["8786", "tcp://0.0.0.0:8786", "inproc://x/1", "tcp://127.0.0.1", "tls://127.0.0.1:1"]
)
def test_a_bad_address_is_refused_before_anything_is_made(cli, source, address):
    assert cli("run", source(1), "--session=S", f"--scheduler={address}").status == 2
    assert not Path("S").exists()


def test_a_grade_is_kept_for_the_workers_compiler_and_not_the_coordinator_s(cli, cluster, need, monkeypatch):
    need("c")
    dask = cluster()
    dask.worker("w1")
    monkeypatch.setattr("fuzzeval.sessions.store.graders.local_toolchain", lambda *_: "missing")
    monkeypatch.setattr("fuzzeval.sessions.workers.pool.local_toolchain", lambda *_: "missing")
    inputs = Path(__file__).parents[2] / "sessions" / "formats" / "inputs"
    command = ("grade", f"{inputs}/samples.jsonl", f"--tasks={inputs}/tasks.jsonl", "--task=own/larger", "--no-fuzz")
    for _ in range(2):
        assert cli(*command, "--audit=none", "--session=S", *dask.flags).status == 0
        with Store.open("S") as store:
            assert [tuple(row) for row in store.db.query("SELECT grade, due FROM programs")] == [(1, 0), (2, 0)]
            assert "c: gcc" in store.db.query("SELECT grader FROM graders")[0][0]
