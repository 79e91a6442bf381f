import os
from dataclasses import replace

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.tasks.sources import load_tasks

MODULE = '''\
import pytest
LIMIT = "é"; assert LIMIT; STEP = 1

def up(n):
    """One more."""
    return n + STEP

assert up(1) == 2
for n in (5, 6):
    assert up(n) > n

def test_even(n): return n % 2 == 0
def _hidden(): pass

def test_up():
    assert up(-1) == 0

@pytest.mark.parametrize("n", [1])
def test_many(n):
    assert up(n)

def test_raises():
    with pytest.raises(TypeError):
        up(None)

test_up()
if __name__ == "__main__":
    asked = int(input())
    assert up(asked)
    assert test_even(2)
'''


def test_a_module_s_tests_move_out_of_its_reference(write, run_base_tests):
    up, even = load_tasks([write("m.py", MODULE)]).tasks
    assert (up.id, up.dataset, up.origin, even.id) == ("m/up", "m", "m.py, line 4", "m/test_even")
    assert not any(word in up.reference for word in ("assert", "pytest", "test_up", "input"))
    assert up.reference.split("\n")[3] == "def up(n):"
    assert up.prompt.endswith('"""One more."""\n')
    assert even.prompt.endswith("def test_even(n):\n")
    assert even.base_tests == "assert test_even(2)\n"
    run_base_tests(up)
    assert "up(-1) == 0" in up.base_tests
    for wrong_at in (1, 6):
        with pytest.raises(AssertionError):
            run_base_tests(replace(up, reference=f"def up(n): return n + (n != {wrong_at})"))


def test_one_function_by_name(write):
    write("m.py", MODULE, "open('ran', 'w')")
    assert [task.id for task in load_tasks(["m.py:_hidden"]).tasks] == ["m/_hidden"]
    assert not os.path.exists("ran")
    with pytest.raises(InputError, match="Did you mean up"):
        load_tasks(["m.py:upp"])


def test_a_folder(write, row):
    for name in ("a.py", "sub/a.py", "test_a.py", ".git/hook.py", "env/lib.py"):
        write(f"code/{name}", "def f(x): return x")
    write("code/env/pyvenv.cfg")
    write("code/broken.py", "def g(:")
    write("code/tasks.jsonl", row())
    write("code/notes.json", "plain words")
    loaded = load_tasks(["code"])
    assert [task.id for task in loaded.tasks] == ["a/f", "broken/g", "Mine/1", "sub/a/f"]
    (problem,) = loaded.problems
    assert problem.startswith("code/notes.json")
