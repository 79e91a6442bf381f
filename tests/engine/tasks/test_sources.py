import subprocess
import sys

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.tasks.sources import load_tasks


def ids(*sources, **options):
    return [task.id for task in load_tasks(sources, **options).tasks]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"task_id": None}, "no usable `task_id`"),
        ({"task_id": "a\x1b[0m"}, "printable"),
        ({"prompt": 3}, "`prompt` is a number"),
        ({"prompt": "\ud800"}, "surrogate"),
        ({"entry_point": "f(); g"}, "`entry_point`"),
        ({"language": "go"}, "language"),
        ({"base_input": [1]}, "argument lists"),
        ({"base_input": [], "atol": "tiny"}, "`atol`"),
        ({"test": None, "canonical_solution": None, "completion": "pass"}, "sample"),
        ({"task_id": "MINE/1"}, "also in t.jsonl, line 1"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_load(write, row, changes, cause):
    loaded = load_tasks([write("t.jsonl", row(), {**row("Mine/2"), **changes}, row("Mine/3"))])
    assert [task.id for task in loaded.tasks] == ["Mine/1", "Mine/3"]
    (problem,) = loaded.problems
    assert problem.startswith("t.jsonl, line 2")
    assert cause in problem


def test_patterns_select_in_source_order_and_suggest(write, row):
    source = write("t.jsonl", *map(row, ["Mine/1", "Mine/2", "Mine/21", "Odd/[x]"]))
    loaded = load_tasks([source], patterns=["odd/[x]", "MINE/2*", "1"])
    assert [task.id for task in loaded.tasks] == ["Mine/2", "Mine/21", "Odd/[x]"]
    assert loaded.problems == ("--task '1' matches no task in these sources. Did you mean Mine/1?",)
    with pytest.raises(InputError, match="Did you mean Mine/21"):
        load_tasks([source], patterns=["mien/21"])


def test_splits(write, row):
    source = write("t.jsonl", *(row(f"Mbpp/{number}") for number in (10, 11, 510, 511, 600, 601)))
    assert ids(f"{source}:test") == ["MBPP/11", "MBPP/510"]
    assert ids(f"{source}:Train", f"{source}:validation") == ["MBPP/601", "MBPP/511", "MBPP/600"]
    assert load_tasks([f"{source}:prompt", source]).problems == ()


def test_rows_wrapped_in_an_object(write, row):
    assert ids(write("a.json", {"version": 1, "tasks": [row("A/1"), row("A/2")]})) == ["A/1", "A/2"]
    assert ids(write("b.json", {"B/1": row(None), "B/2": row("B/2")})) == ["B/1", "B/2"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("humanevl", "Did you mean humaneval"),
        ("mbpp-plus", r"Did you mean mbpp\+"),
        ("emty.jsonl", r"Did you mean empty\.jsonl"),
        ("empty.jsonl", "is empty"),
        ("other.jsonl", r"line 1: the row's fields \(a\).*--map reference="),
        ("demo:dev", "splits are prompt, test"),
        ("demo:test", "no task in MBPP's test split"),
    ],
)
def test_a_source_that_cannot_be_used_stops_the_load(write, source, message):
    write("empty.jsonl")
    write("other.jsonl", {"a": 1})
    with pytest.raises(InputError, match=message):
        load_tasks(["demo", source])


def test_every_demo_task_passes_its_own_asserts(run_base_tests):
    loaded = load_tasks(["demo"])
    assert (len(loaded.tasks), loaded.problems) == (23, ())
    for task in loaded.tasks:
        assert (task.id, task.dataset) == (f"Demo/{task.entry_point}", "demo")
        assert 3 <= task.base_tests.count("assert ") <= 6
        run_base_tests(task)


def test_heavy_libraries_are_not_imported_up_front():
    code = "import sys, fuzzeval.engine.tasks.sources; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pyarrow", "urllib.request", "platformdirs"} & set(imported)
