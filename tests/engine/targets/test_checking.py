import json

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.job import GradeJob
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.grade import Checks, Graded
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.tasks.sources import load_tasks

STATEMENT = "Read n (2 <= n <= 1000). Print two positive numbers with the sum n. If there are several, print any."
FUNCTION = """
def accepts(output, stdin):
    parts = list(map(int, output.split()))
    return len(parts) == 2 and min(parts) > 0 and sum(parts) == int(stdin)
"""
SCRIPT = "import sys\n{0}, {1}, {2} = (open(name).read() for name in sys.argv[1:])\n" + FUNCTION.replace(
    "accepts", "ok"
)
TESTLIB = SCRIPT.format("given", "output", "answer") + "sys.exit(0 if ok(output, given) else 1)"
SCORING = SCRIPT.format("given", "answer", "output") + "print(100 * ok(output, given))"
COMPILED = """#include <stdio.h>
int main(int count, char **names) {
    long n, a, b;
    if (fscanf(fopen(names[1], "r"), "%ld", &n) != 1) return 3;
    return fscanf(fopen(names[2], "r"), "%ld %ld", &a, &b) != 2 || a < 1 || b < 1 || a + b != n;
}
"""


def printing(first):
    return f"n = int(input())\nprint({first}, n - ({first}))\n"


ROW = {"prompt": STATEMENT, "inputs": ["4", "9"], "outputs": ["2 2", "4 5"], "solutions": [printing("1")]}


@pytest.fixture
def run(servers, tmp_path):
    def run(row, *programs, checker=""):
        (path := tmp_path / "tasks.jsonl").write_text(json.dumps({"task_id": "own/1", **row}))
        task = load_tasks([str(path)]).tasks[0].decided(Decision(checker=checker))
        suite = [*FuzzJob(task, Settings(12), large=False).run(servers)][-1]
        events = GradeJob(task, suite, tuple(("", one) for one in programs), Checks("none", "none")).run(servers)
        return suite, [one.grade.passed if one.grade else one.error for one in events if isinstance(one, Graded)]

    return run


@pytest.mark.parametrize("checker", [TESTLIB, COMPILED], ids=["python", "c"])
def test_a_checker_judges_base_and_generated_tests(run, checker):
    suite, verdicts = run(ROW | {"checker": checker}, *map(printing, ("n - 1", "0", "1 if n in (4, 9) else 0")))
    assert (suite.oracle, verdicts) == ("custom", [True, False, False])


@pytest.mark.parametrize(
    ("checker", "fault"),
    [
        ("def accepts(output, stdin):\n    return True", "accepts an empty output"),
        ("def accepts(output, stdin):\n    return False", "refuses its own answer"),
        ("def accepts(output, stdin):\n    return nothing", "raises NameError"),
        ("print(0)", "prints a score"),
    ],
)
def test_a_checker_that_cannot_be_believed_is_an_error(run, checker, fault):
    suite, (error,) = run(ROW, printing("1"), checker=checker)
    assert suite.status == "error" and fault in suite.reason and fault in error


def test_a_checker_that_crashes_gives_no_verdict(run):
    row = ROW | {"solutions": []}
    assert "the task's checker raises ValueError" in run(row, "print('a b')", checker=FUNCTION)[1][0]


def test_rows_of_open_r1s_codeforces_are_read(run):
    tests = [{"input": "4\r\n", "output": "2 2"}]
    row = {"description": STATEMENT, "official_tests": tests, "generated_tests": 3, "generated_checker": SCORING}
    assert run(row, printing("1"), printing("0"))[1] == [True, False]


def test_a_decision_gives_a_function_a_checker(run):
    row = {
        "prompt": 'def f(n: int):\n    """Return two numbers with the sum n."""\n',
        "canonical_solution": "    return [1, n - 1]\n",
        "entry_point": "f",
        "test": "def check(candidate):\n    assert candidate(4) == [1, 3]\n    assert candidate(9) == [1, 8]\n",
    }
    checker = "from math import fsum\ndef accepts(output, n):\n    return len(output) == 2 and fsum(output) == n\n"
    programs = (f"def f(n):\n    return {body}\n" for body in ("[2, n - 2]", "[2, n]", "[2, 2 if n == 4 else 7]"))
    assert run(row, *programs, checker=checker)[1] == [True, False, False]
