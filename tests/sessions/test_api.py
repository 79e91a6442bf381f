import gc
import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from fuzzeval.sessions.api import InputError, Sandbox, Verdict, load_session, load_tasks
from fuzzeval.tui.cli.main import execute

RIGHT, SLY = "def f(items):\n    return [n for n in items if n > 0]\n", "def f(items):\n    return items[1:]\n"


@pytest.fixture
def source(tmp_path):
    row = {"prompt": "def f(items):\n", "canonical_solution": RIGHT.partition("\n")[2], "entry_point": "f"}
    rows = [row | {"task_id": f"Own/{n}", "test": "assert f([-1, 100]) == [100]"} for n in range(6)]
    (tmp_path / "tasks.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return tmp_path / "tasks.jsonl"


def test_suites_and_grades_are_those_of_the_commands(source, tmp_path):
    texts = [RIGHT, f"Here it is:\n```python\n{SLY}```", "I cannot say.", "def f(items): raise KeyError"]
    samples, out = tmp_path / "samples.jsonl", tmp_path / "out.jsonl"
    samples.write_text("".join(json.dumps({"task_id": "Own/0", "solution": text}) + "\n" for text in texts))
    flags = [f"--tasks={source}", f"--session={tmp_path / 's'}", f"--out={out}", "--target=30", "--seed=3", "--jobs=1"]
    assert execute(["grade", str(samples), *flags]) == 0
    [(saved_task, saved)], [task] = load_session(tmp_path / "s", only="own/0"), load_tasks(source, only="own/0")
    with Sandbox() as sandbox:
        suite = sandbox.fuzz(task, target=30, seed=3)
        grades = [sandbox.grade(task, text, suite) for text in texts]
        assert sandbox.grade(saved_task, texts[1], saved) == grades[1]
        assert sandbox.grade(task, SLY, None).passed
        assert sandbox.grade(task, RIGHT.partition("\n")[2], suite, is_completion=True).passed
    assert suite.tests == saved.tests
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert (
        [one.verdict for one in grades] == [row["verdict"] for row in rows] == ["pass", "wrong", "no_code", "exception"]
    )


def test_it_serves_many_tasks_to_threads_that_come_and_go_and_leaves_no_process(source, survivors):
    before = set(psutil.Process().children(recursive=True))
    with Sandbox() as sandbox:
        for task in 2 * load_tasks(source):
            with ThreadPoolExecutor(2) as threads:
                asked = [threads.submit(sandbox.grade, task, text, None) for text in (RIGHT, "def f(x): return x")]
            assert [one.result().verdict for one in asked] == [Verdict.PASS, Verdict.WRONG]
        started = set(psutil.Process().children(recursive=True)) - before
    assert started
    assert not survivors(started)


def test_an_interrupted_call_stops_its_work(source):
    task = load_tasks(source)[0]
    with Sandbox() as sandbox:
        threading.Timer(0.5, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            sandbox.fuzz(task, target=10**9, max_execs=10**12, time_budget_s=10**6)
        assert sandbox.grade(task, RIGHT, None).passed


def test_mistakes_are_named(source, monkeypatch):
    source.write_text(source.read_text() + '{"task_id": "Own/9"}\n')
    with pytest.warns(UserWarning, match="line 7"):
        task = load_tasks(source)[0]
    sandbox = Sandbox()
    with pytest.raises(InputError, match="target is 0"):
        sandbox.fuzz(task, target=0)
    with pytest.raises(TypeError, match="`text` must be one str, and not list"):
        sandbox.grade(task, [RIGHT], None)
    monkeypatch.setattr(os, "getpid", lambda: 1)
    with pytest.raises(InputError, match="one in each process"):
        sandbox.grade(task, RIGHT, None)


def test_a_task_with_no_test_passes_nobody_and_a_dropped_sandbox_leaves_nothing(tmp_path, eventually, survivors):
    (tmp_path / "own.py").write_text("def inc(x: int) -> int:\n    return x + 1\n")
    before, sandbox = set(psutil.Process().children(recursive=True)), Sandbox()
    with pytest.raises(InputError, match="the task has no test"):
        sandbox.grade(load_tasks(tmp_path / "own.py")[0], "def inc(x): return 7", None)
    started = set(psutil.Process().children(recursive=True)) - before
    assert started
    del sandbox
    eventually(lambda: gc.collect() >= 0 and not survivors(started))


def test_two_modules_are_compared(tmp_path):
    (tmp_path / "old.py").write_text("def f(flag: bool): return flag\ndef g(): pass\n")
    (tmp_path / "new.py").write_text("def f(flag: bool): return True\ndef g(): pass\n")
    with Sandbox() as sandbox:
        changed, kept = sandbox.diff(tmp_path / "old.py", tmp_path / "new.py")
    assert (changed.state, changed.differences[0].call, kept.state) == ("differs", "f(False)", "unchanged")
