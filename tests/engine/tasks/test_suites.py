import pytest

from fuzzeval.engine.tasks.sources import load_tasks


def suite(*tests, **changes):
    tests = tests or [{"input": "(1,)", "output": "2", "seed": True}]
    return {"task_id": "mine/1", "entry_point": "double", "tests": tests, "arcs": 3, "n_execs": 9, **changes}


@pytest.mark.parametrize("step", [1, -1])
def test_a_suite_attaches_to_its_task_in_either_order(write, row, step):
    loaded = load_tasks([write("t.jsonl", row()), write("s.jsonl", suite())][::step])
    (task,) = loaded.tasks
    assert (task.id, task.origin, loaded.problems) == ("Mine/1", "t.jsonl, line 1", ())
    assert (task.imported.tests, task.imported.arcs) == ((("(1,)", "2", "seed", ""),), 3)


def test_a_suite_for_another_function_is_left_out(write, row):
    loaded = load_tasks([write("t.jsonl", row()), write("s.jsonl", suite(entry_point="triple"))])
    assert loaded.tasks[0].imported is None
    assert "`triple`" in loaded.problems[0]


def test_values_are_made_canonical_and_bad_tests_are_named(write):
    tests = [
        {"input": "( {2,1}, )", "output": "[-inf, nan, 'inf']", "seed": False},
        {"input": "()", "output": "1", "tier": "edge", "kwargs": '{"k":1}'},
        {"input": "(open('made', 'w'),)", "output": "1"},
        {"input": "[1]", "output": "1"},
        {"input": "({1, 2},)", "output": "0"},
    ]
    loaded = load_tasks([write("s.jsonl", suite(*tests))])
    assert loaded.tasks[0].reference == ""
    assert loaded.tasks[0].imported.tests == (
        ("({1, 2},)", "[-1e999, float('nan'), 'inf']", "core", ""),
        ("()", "1", "edge", "{'k': 1}"),
    )
    assert loaded.problems[0].startswith("s.jsonl, line 1 (mine/1): 3 of its 5 tests left out; test 3: `input` is not")


def test_statuses(write):
    statuses = {"OK": "ok", "timeout": "budget", "no seeds": "no_seeds", "ref_failed": "error", "novel": "ok"}
    loaded = load_tasks([write("s.jsonl", *(suite(task_id=name, status=name) for name in statuses))])
    assert {task.id: task.imported.status for task in loaded.tasks} == statuses
