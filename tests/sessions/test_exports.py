import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.values.outcomes import Parts
from fuzzeval.engine.model import task as model
from fuzzeval.engine.model.suite import OracleKind, Settings, Status, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.tasks.formats import evalplus_inputs
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.sessions.exports import export
from fuzzeval.sessions.store.session import Store

AWKWARD = '../"""\\N{\n\x1b'


def add(store, task, *tests, **fields):
    store.add_tasks([task], Settings())
    store.save_suite(task.id, Suite(Status.OK, tests=tuple(model.Test(*test) for test in tests), **fields))


def write(store, format_name, out):
    return export(store, list(store.task_ids()), format_name, str(out))


def rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture
def filled(store, task, suite):
    store.add_tasks([task, replace(task, id="unfinished")], Settings())
    store.save_suite(task.id, suite)
    return store


def test_the_fuzzeval_format_accounts_for_every_task_and_can_be_imported(filled, suite, tmp_path):
    write(filled, "fuzzeval", out := tmp_path / "t.jsonl")
    done, unfinished = rows(out)
    assert done.pop("tests")[0] == {"input": "(3,)", "output": "1", "seed": True, "tier": "seed"}
    assert list(done.pop("task")) == ["prompt", "preamble", "base_tests"]
    assert done == {
        "task_id": "Own/Sign",
        "dataset": "own",
        "entry_point": "sign",
        "arcs": 5,
        "arcs_total": 0,
        "mutants": 0,
        "killed": 0,
        "killed_by_seeds": 0,
        "n_execs": 7,
        "n_seeds": 1,
        "secs": 0,
        "status": "exhausted",
        "reason": "no new input",
        "oracle": "exact",
        "timeouts": 4,
        "flaky": {"clock": 1},
    }
    assert (unfinished["status"], unfinished["tests"]) == ("skipped", [])
    assert load_tasks([str(out)]).tasks[0].imported.tests == suite.tests


def test_lcov_marks_the_line_and_the_branch_that_were_missed(filled, task, tmp_path):
    write(filled, "lcov", out := tmp_path / "c.info")
    _, source, *lines = out.read_text().splitlines()
    assert Path(source.removeprefix("SF:")).read_text() == task.reference
    assert [line for line in lines if line.endswith(",0")] == ["DA:5,0", "BRDA:4,0,0,0"]
    assert {"LF:6", "LH:5", "BRF:4", "BRH:3"} <= set(lines)


def test_evalplus_gets_a_file_per_benchmark_and_only_inputs_that_survive_its_loader(filled, tmp_path):
    task = Task("MBPP/2", "mbpp", "f", prompt=AWKWARD, reference="def f(a):\n    return len(a)\n")
    add(filled, task, ("((1, 2),)", "2", "seed"), ("([1],)", "1", "core"), ("((),)", "0", "core"))
    exported = write(filled, "evalplus", tmp_path / "e.jsonl")
    (row,) = rows(tmp_path / "e.mbpp.jsonl")
    assert (row["task_id"], row["base_input"], row["plus_input"]) == ("Mbpp/2", [[[1, 2]]], [[[]]])
    exec(row["prompt"] + row["canonical_solution"], space := {})
    assert (space["__doc__"].strip(), space["f"]("abc")) == (AWKWARD, 3)
    assert list(exported.tests_left_out.values()) == [1]
    assert [row["task_id"] for row in rows(tmp_path / "e.humaneval.jsonl")] == ["Own/Sign"]


@pytest.mark.parametrize("text", ["((1,),)", "({1},)", "({1: 2},)", "(b'a',)", "(1e999,)", "((1+2j),)"])
def test_inputs_that_json_would_change_are_not_carried(text):
    assert evalplus_inputs.as_json("HumanEval/2", text) is None


def run_pytest(*arguments):
    code = "import sys, pytest; sys.modules['fuzzeval'] = None; pytest.main(['-q', '--tb=line', '-rA', *sys.argv[1:]])"
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, env=env, cwd=arguments[0]
    ).stdout


def test_the_pytest_folder_passes_the_references_and_judges_other_programs(filled, tmp_path):
    root = Task("root", "own", "f", reference="def square(x): return x * x\ndef f(n): return n ** 0.5\n")
    checker = "def accepts(x, n): return square(x) == n"
    add(filled, root, ("(4,)", "2.0", Tier.SEED), oracle=OracleKind.CUSTOM, checker=checker)
    keyed = Task(AWKWARD, "own", "f", reference="def f(a, *, k): return [k, *a]\n")
    add(filled, keyed, ("({1},)", "[1, 2]", Tier.SEED, "{'k': 2}"), oracle=OracleKind.UNORDERED)
    write(filled, "pytest", folder := tmp_path / "suite")
    assert "\n3 passed in" in run_pytest(folder)

    (others := tmp_path / "others").mkdir()
    (others / "root.py").write_text("def f(n): return -n ** 0.5")
    (others / "Own_Sign.py").write_text("class sign(int):\n    def __eq__(self, other): return True")
    report = run_pytest(folder, f"--solutions={others}")
    assert "PASSED" in next(line for line in report.splitlines() if "[root]" in line)
    assert "fails the base test" in report
    assert "\n2 failed, 1 passed in" in report


@pytest.fixture(scope="module")
def sorting(tmp_path_factory):
    """The pytest folder of a function that sorts its argument."""
    task = Task("t", "own", "f", reference="def f(a): a.sort()\n", base_tests="a = [2, 1]\nf(a)\nassert a == [1, 2]\n")
    folder = tmp_path_factory.mktemp("sorting")
    with Store.create(folder / "session") as store:
        add(store, task, ("([1, 3],)", "None\n{0: [1, 3]}", Tier.CORE), parts=Parts(arguments=(0,)))
        write(store, "pytest", folder / "suite")
    return folder / "suite"


@pytest.mark.parametrize(
    ("program", "result"),
    [
        ("def f(a):\n    print(a)\n    a.sort()", "1 passed"),
        ("import os\ndef f(a): os._exit(0)", "exits without answering"),
        ("def f(a): pass", "fails the base test `assert a == [1, 2]`"),
        ("def f(a): a.reverse()", "1 of 1 tests fail"),
        ("def f(a):\n    while True: pass", "never ends"),
        ("import time\ndef f(a): time.sleep(99)", "takes over 3 s"),
    ],
)
def test_the_pytest_folder_runs_the_base_tests_and_compares_outside_the_program(sorting, tmp_path, program, result):
    (tmp_path / "t.py").write_text(program)
    assert result in run_pytest(sorting, f"--solutions={tmp_path}", f"--task-timeout={3 if 'sleep' in program else 60}")


def test_the_pytest_folder_runs_tests_that_share_files_and_skips_those_that_cannot_fail(store, tmp_path):
    saves = "def f(path):\n    open(path, 'w').close()\n"
    add(store, Task("files", "own", "f", reference=saves, base_tests="import os\nf('a')\nassert os.path.exists('a')"))
    add(store, Task("weak", "own", "f", reference=saves, base_tests="f('a')"))
    write(store, "pytest", folder := tmp_path / "suite")
    assert "\n1 passed, 1 skipped in" in run_pytest(folder)


@pytest.mark.parametrize("damage", ["import missing", "def serve(link):\n    link.receive()\n    1 / 0"])
def test_a_fault_of_the_pytest_folder_is_an_error_and_no_failure(filled, tmp_path, damage):
    write(filled, "pytest", folder := tmp_path / "suite")
    (folder / "fuzzeval_support/services/candidate.py").write_text(damage)
    assert "\n1 error in" in run_pytest(folder)


def test_the_pytest_export_replaces_no_file_of_the_users(filled, tmp_path):
    (tmp_path / "conftest.py").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        write(filled, "pytest", tmp_path)
    assert (tmp_path / "conftest.py").read_text() == "mine"


def test_a_tolerance_and_a_checker_are_imported_too(servers, store, task, tmp_path):
    from fuzzeval.engine.fuzz.job import FuzzJob
    from fuzzeval.engine.guest.values.oracles import Tolerance

    stated = {
        "oracle": OracleKind.CUSTOM,
        "tolerance": Tolerance(0.5),
        "checker": "def accepts(output, n): return True",
    }
    add(store, task, ("(1,)", "1", Tier.SEED), **stated)
    write(store, "fuzzeval", out := tmp_path / "t.csv")
    (again,) = load_tasks([str(out)]).tasks
    (suite,) = FuzzJob(again, Settings()).run(servers)
    assert ({name: getattr(suite, name) for name in stated}, again.reference) == (stated, task.reference)


def test_large_tests_are_exported_apart_and_run_by_pytest(store, task, tmp_path):
    total = replace(
        task, entry_point="f", reference="def f(a):\n    return sum(a)\n", base_tests="assert f([1]) == 1\n"
    )
    add(
        store, total, ("([1],)", "1", Tier.SEED), large=(large := (model.Test("large([2] * 900)", "1800", Tier.LARGE),))
    )
    write(store, "fuzzeval", out := tmp_path / "t.jsonl")
    (read,) = load_tasks([str(out)]).tasks
    assert (len(read.imported.tests), read.imported.large, read.reference) == (1, large, total.reference)
    assert list(write(store, "evalplus", tmp_path / "e.jsonl").tests_left_out.values()) == [1]
    write(store, "pytest", folder := tmp_path / "suite")
    (tmp_path / "Own_Sign.py").write_text("def f(a):\n    return sum(a[:99])\n")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--solutions={tmp_path}"]
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout
    assert "On large([2] * 900): expected 1800, got 198" in said
