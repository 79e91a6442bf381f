import json

import pytest

START_A_WORKER = """
import fcntl, json, os, pathlib, threading, psutil
from fuzzeval.sessions.workers import forking
from fuzzeval.sessions.workers.processes import WorkerProcess
from fuzzeval.sessions.workers.wire import Verb, Wire

folder = pathlib.Path(sys.argv[1])
lock = open(folder / "lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
sys.stdout = open(1, "w", closefd=False)
print("unflushed")
{}
worker = WorkerProcess("none", "", folder / "log")
assert Wire(worker.connection).receive()[0][0] is Verb.READY
lock.close()
fcntl.flock(open(folder / "lock"), fcntl.LOCK_EX | fcntl.LOCK_NB)
[child] = psutil.Process().children()
is_copy, leads = child.cmdline() == psutil.Process().cmdline(), os.getsid(child.pid) == child.pid
print(json.dumps([is_copy, leads, worker.end()]), flush=True)
"""
A_THREAD = "threading.Thread(target=threading.Event().wait, daemon=True).start()"


@pytest.mark.parametrize(
    ("setting", "is_copy"),
    [("forking.allow()", True), ("", False), (f"forking.allow(); {A_THREAD}", False)],
    ids=["command", "library", "threads"],
)
def test_only_a_command_with_one_thread_forks_and_its_worker_keeps_nothing_of_it(spawn, tmp_path, setting, is_copy):
    printed, errors = spawn(tmp_path, code=START_A_WORKER.format(setting)).communicate()
    assert printed.splitlines() == ["unflushed", json.dumps([is_copy, True, "exit status 0"])], errors
    assert (tmp_path / "log").read_text() == ""
