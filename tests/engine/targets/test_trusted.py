import json

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.tasks.sources import load_tasks


@pytest.fixture(params=["stdin", "function"])
def fuzzed(request, servers, tmp_path):
    """Fuzzes a task that halves a number, whose solutions give these expressions."""

    def fuzzed(*halves):
        if request.param == "stdin":
            tests, program = {"inputs": ["4\n", "11\n"], "outputs": ["2\n", "5\n"]}, "n = int(input())\nprint({})"
        else:
            tests, program = {"fn_name": "f", "inputs": [[4], [11]], "outputs": [2, 5]}, "def f(n):\n    return {}"
        row = {
            "id": "own/1",
            "question": "Halve n.\n\nInput\n\nThe line holds an integer n (1 <= n <= 100000).\n",
            "input_output": tests,
            "solutions": [*map(program.format, halves)],
        }
        (path := tmp_path / "tasks.jsonl").write_text(json.dumps(row))
        suite = [*FuzzJob(load_tasks([str(path)]).tasks[0], Settings(15), large=False).run(servers)][-1]
        return suite, {int(decode(test.input)[0]) % 3 for test in suite.tests}

    return fuzzed


def test_an_input_on_which_a_solution_differs_or_raises_is_no_test(fuzzed):
    suite, remainders = fuzzed("n // 2", "n // 2 + (n % 6 == 0)", "n // 2 // (n % 6 != 3)")
    assert remainders == {1, 2} and suite.tally.doubted and "another trusted solution" in suite.reason
    assert suite.trail.domain[-1].origin == "solutions"


def test_a_solution_that_fails_the_base_tests_or_nearly_all_others_is_not_counted(fuzzed):
    suite, remainders = fuzzed("n // 2", "n", "n // 2 if n in (4, 11) else None", "n >> 1")
    assert remainders == {0, 1, 2} and not suite.tally.doubted and "solution 3 differs on nearly every" in suite.reason
