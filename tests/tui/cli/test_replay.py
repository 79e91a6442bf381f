import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fuzzeval.tui.cli.evidence import marked

REPLAY = ("replay", "s", "--task", "own/0")
SLY = "def f(items):\n    print('hello')\n    return items[1:]\n"


@pytest.fixture
def session(cli, source):
    cli("run", source(1), "--session", "s", "--target", "20", "--jobs", "1")
    Path("mine.py").write_text(SLY)


def test_a_failure_is_shrunk_reproduced_and_pinned(cli, session):
    assert cli(*REPLAY).status == 0
    flags = ("--input", "([7001, 7002, 7003],)", "--shrink", "--reproduction", "again.py", "--json")
    done = cli(*REPLAY, "--file", "mine.py", *flags)
    simpler, given = json.loads(done.out)["attempts"]
    assert (done.status, given["actual"], given["printed"]) == (1, "[7002, 7003]", "hello\n")
    assert len(simpler["input"]) < len(given["input"])
    assert subprocess.run([sys.executable, "again.py"], capture_output=True).returncode == 1
    assert cli(*REPLAY, "--input", "[7001]", "--pin").status == 0
    tests = json.loads(cli("export", "s", "--out", "-").out)["tests"]
    assert {"input": "([7001],)", "output": "[7001]", "seed": False, "tier": "core"} in tests
    for flags in (
        ("--input", "(1,)", "--pin"),
        ("--input", "f()"),
        ("--sample", "1"),
        ("--file", "no.py"),
        ("--watch",),
    ):
        assert cli(*REPLAY, *flags).status == 2
    assert "--file for a program" in cli(*REPLAY, "mine.py").err


def test_a_raw_reply_comes_from_standard_input(spawn, session):
    process = spawn(*REPLAY, "-", "--suite", "--show-program", stdin=subprocess.PIPE)
    out, _ = process.communicate(f"Sure!\n```python\n{SLY}```\n")
    assert (process.returncode, "✓ base  ✗ fuzzed" in out, "Sure" in out) == (1, True, False)


def test_watching_reruns_after_a_rename_on_save(spawn, session):
    process = spawn(*REPLAY, "--file", "mine.py", "--input", "[5]", "--watch", "--json")
    assert not json.loads(process.stdout.readline())["passed"]
    Path("new").write_text("def f(items):\n    return items\n")
    Path("new").replace("mine.py")
    assert json.loads(process.stdout.readline())["passed"]
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130


@pytest.mark.parametrize("padding", ["", "0, " * 500])
def test_the_marks_stand_under_the_difference(padding):
    _, actual, marks = marked(f"[{padding}1, {padding}2]", f"[{padding}77, {padding}2]")
    assert actual[marks.index("^") : len(marks)] == "77"


def test_a_sample_that_fails_only_a_base_assert_never_just_passes(cli, samples):
    row = {"task_id": "Own/0", "prompt": "def f(n):\n", "canonical_solution": "    return n\n", "entry_point": "f"}
    Path("t.jsonl").write_text(json.dumps(row | {"test": "assert isinstance(f(3), int)"}))
    cli("grade", samples((0, "float(n)")), "--tasks=t.jsonl", "--session=s", "--target=3", "--jobs=1")
    failed, given = cli(*REPLAY, "--sample=1"), cli(*REPLAY, "--sample=1", "--input=(4,)")
    assert failed.status == 1 and "fails the base test" in failed.out
    assert given.status == 0 and "Graded: wrong" in given.out


def test_a_trace_is_printed_on_request(cli, session):
    given = (*REPLAY, "--file", "mine.py", "--input", "[7]")
    out = cli(*given, "--trace").out
    assert "3 ▶     return items[1:]" in out and "items = [7]" in out
    assert json.loads(cli(*given, "--json").out)["trace"] is None
