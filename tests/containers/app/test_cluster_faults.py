"""The cluster of deploy/compose.yaml, with each fault that separate hosts have."""

import os
import shutil
import subprocess
import time

import pytest

from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from tests.containers.app.engine import ROOT, docker, mounted, rows, run, write_work
from tests.containers.conftest import unavailable

TASKS = 60
WAIT_S = 240


@pytest.fixture
def compose(app_image, prefix, tmp_path):
    is_plugin = subprocess.run(["docker", "compose", "version"], capture_output=True, check=False).returncode == 0
    if not is_plugin and not shutil.which("docker-compose"):
        unavailable("Docker Compose is not installed")
    run(ROOT / "deploy/make-certificates.sh", tmp_path / "certificates")
    env = os.environ | {"FUZZEVAL_APP_IMAGE": app_image, "FUZZEVAL_CERTIFICATES": str(tmp_path / "certificates")}
    command = ("docker", "compose") if is_plugin else ("docker-compose",)
    return lambda *words: run(*command, "-f", ROOT / "deploy/compose.yaml", "-p", prefix, *words, env=env)


class Watched:
    """A run on the cluster. It is held while containers start, so that work is left for every fault on any machine."""

    def __init__(self, session, overview):
        self._session, self._overview = session, overview

    def until(self, condition):
        deadline = time.monotonic() + WAIT_S
        while not ((seen := self._overview()) and condition(seen)):
            assert time.monotonic() < deadline, seen
            assert not (seen and seen.error), seen.error
            time.sleep(0.05)
        return seen

    def hold(self, held=True):
        with Store.open(self._session, again=True) as store:
            WorkQueue(store).set_paused(held)

    def release_to(self, *nodes):
        """Wait until these are the run's nodes. Then let it go on, until each of them has a job."""
        before = self.until(lambda seen: {one.node for one in seen.workers} == set(nodes))
        self.hold(False)
        return self.until(lambda seen: seen.finished > before.finished and busy(seen) == set(nodes))


def busy(seen):
    return {one.node for one in seen.workers if one.task_id}


def counts(session):
    with Store.open(session) as store:
        tables = ("suites", "programs", "grades", "samples", "findings")
        return {table: store.db.query(f"SELECT count(*) FROM {table}")[0][0] for table in tables}


def test_after_every_fault_the_results_are_those_of_one_machine(compose, prefix, folder, app, overview):
    def workers():
        return {container[:12] for container in compose("ps", "-q", "worker").split()}  # Each one's host name.

    grade = write_work(folder, TASKS)
    compose("up", "-d", "--scale", "worker=3")
    killed, paused, cut = first = sorted(workers())
    scheduler, network, command = compose("ps", "-q", "scheduler"), f"{prefix}_cluster", f"{prefix}-command"
    assert docker("network", "inspect", "--format={{.Internal}}", network) == "true"
    mounts = docker("inspect", "--format={{range .Mounts}}{{.Destination}} {{end}}", scheduler, *first).split()
    assert {os.path.dirname(mount) for mount in mounts} == {"/run/secrets"}

    far = ("--session=far", "--out=far.jsonl")
    compose("run", "-d", f"--name={command}", *mounted(folder), "fuzzeval", *grade, *far)
    watched = Watched(folder / "far", overview)
    watched.until(lambda seen: seen.workers)
    watched.hold()
    watched.release_to(*first)

    docker("kill", killed)
    watched.hold()  # Its loss is seen at once if its connections are closed, and else only after 30 s of silence.
    watched.release_to(paused, cut)

    docker("pause", paused)  # These two now hold jobs that they cannot finish.
    docker("network", "disconnect", network, cut)

    app(*grade, "--session=near", "--out=near.jsonl")  # The run takes 30 s to give up on the silent two.
    assert watched.until(lambda seen: not seen.workers).finished < TASKS
    log = (folder / "far/session.log").read_text()
    assert all(f"The worker '{node}' was lost" in log for node in first)

    watched.hold()
    docker("unpause", paused)
    docker("network", "connect", network, cut)
    watched.release_to(paused, cut)

    docker("kill", scheduler)
    watched.hold()
    assert watched.until(lambda seen: not seen.workers).finished < TASKS
    docker("start", scheduler)
    watched.until(lambda seen: len(seen.workers) == 2)  # They exit with the scheduler, and the engine restarts them.

    compose("up", "-d", "--no-recreate", "--scale", "worker=4")  # This also starts the killed one again.
    assert len(workers() - set(first)) == 1
    watched.release_to(*workers())

    assert docker("wait", command) == "0"
    assert rows(folder / "far.jsonl") == rows(folder / "near.jsonl")
    for session in ("far", "near"):
        app("export", session, f"--out={session}-suites.jsonl")
    assert rows(folder / "far-suites.jsonl") == rows(folder / "near-suites.jsonl")
    assert counts(folder / "far") == counts(folder / "near")
    assert counts(folder / "far")["grades"] == len(rows(folder / "far.jsonl")) == 3 * TASKS
