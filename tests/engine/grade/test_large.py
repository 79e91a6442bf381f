import subprocess
import sys
from dataclasses import replace

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.grade.workbench import Workbench, parse_input
from fuzzeval.engine.guest.python import limits
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import Harness, Style, Task, Tier
from fuzzeval.engine.targets.choice import reproduction, target_for

STATEMENT = """Return the sum of each prefix of nums, modulo 1000003.

Constraints:
1 <= nums.length <= 20000
1 <= nums[i] <= 9
"""
RIGHT = "from itertools import accumulate\ndef f(nums):\n    return [x % 1000003 for x in accumulate(nums)]\n"
TASK = Task("T/1", "t", "f", STATEMENT, reference=RIGHT, base_tests="assert f([1, 2, 5]) == [1, 3, 8]\n")
WRONG_AT_SIZE = RIGHT.replace("1000003", "65536")


@pytest.fixture(scope="module")
def target(servers):
    *_, suite = FuzzJob(TASK, Settings(40)).run(servers)
    with target_for(servers, TASK, suite) as target:
        yield target


def test_a_suite_has_a_few_short_recipes_at_the_limit(target):
    large = target.suite.large
    assert 3 <= len(large) <= 5
    assert all(
        test.tier is Tier.LARGE and "20000" in test.input and len(test.input + test.output) < 99 for test in large
    )
    assert target.suite.tally.tests == len(target.suite.tests) == 40


def test_a_task_that_states_no_limits_has_none(fuzz):
    assert fuzz(RIGHT, TASK.base_tests, target=5).large == ()


def test_a_reference_that_is_too_costly_gets_smaller_inputs(fuzz, monkeypatch):
    monkeypatch.setattr("fuzzeval.engine.fuzz.large._REFERENCE_STEPS", 10_000)
    large = fuzz(RIGHT, TASK.base_tests, prompt=STATEMENT, target=5).large
    assert large
    assert all("7000" in test.input for test in large)


def test_a_program_that_is_wrong_only_at_size_fails_on_a_recipe_that_can_be_run_again(target, tmp_path):
    found = grade(target, WRONG_AT_SIZE)
    assert (found.verdict, found.base_passed, found.failure.tier) == (Verdict.WRONG, True, "large")
    texts, bench = parse_input(found.failure.input), Workbench(target)
    assert [one.verdict for source in (WRONG_AT_SIZE, RIGHT) for one in bench.run(source, [texts])] == ["wrong", "pass"]
    assert bench.shrink(WRONG_AT_SIZE, texts) is None
    (script := tmp_path / "again.py").write_text(reproduction(TASK, target.suite, WRONG_AT_SIZE, texts, ""))
    assert subprocess.run([sys.executable, script], capture_output=True, text=True, check=False).stdout.endswith(
        "FAIL\n"
    )


def test_a_program_that_does_not_finish_a_large_test_is_too_slow(target, monkeypatch):
    monkeypatch.setattr(limits, "LARGE_FLOOR_S", 0.2)
    found = grade(target, RIGHT.replace("    return", "    while len(nums) == 20000: sorted(nums)\n    return"))
    assert (found.verdict, found.failure.tier) == (Verdict.TIMEOUT, "large")
    assert "10 times the reference's" in found.detail


def test_a_long_output_that_differs_only_in_form_is_compared_whole(servers, target):
    lenient = replace(target.suite, parts=target.suite.parts._replace(tuples_as_lists=True))
    as_tuple = RIGHT.replace("return [", "return (list if len(nums) < 9000 else tuple)([").replace(")]", ")])")
    with target_for(servers, TASK, lenient) as other:
        assert grade(other, as_tuple).passed


def test_deep_recursion_fails_no_program(target):
    deep = """
from functools import cache
def f(nums):
    total = cache(lambda at: nums[at] + (total(at - 1) if at else 0))
    return [total(at) for at in range(len(nums) - 1, -1, -1)][::-1]
"""
    assert grade(target, deep).passed


def test_fixed_work_at_each_call_costs_tests_and_not_the_verdict(target, monkeypatch):
    monkeypatch.setattr(limits, "CONTEST_SUITE_STEPS", 1)
    monkeypatch.setattr(limits, "CALL_S", 0.0001)
    found = grade(target, RIGHT.replace("    return", "    for _ in range(30000): pass\n    return"))
    assert found.passed
    assert "tests were left out" in found.detail


PAIRS = """Print the sum over the edges of a tree of the two ends' weights.

Constraints
1 <= N <= 3000
1 <= u_i, v_i <= N
1 <= W_i <= 9
The given graph is a tree.

Input
N
W_1 W_2 ... W_N
u_1 v_1
...
u_{N-1} v_{N-1}
"""
SUM = """n, *rest = map(int, open(0).read().split())
print(sum(rest[node - 1] for node in rest[n:]))
"""


CHECKER = "def accepts(output, stdin, answer):\n    return stdin[0].isdigit() and output.split() == answer.split()\n"


@pytest.mark.parametrize("checker", ["", CHECKER], ids=["compared", "checked"])
def test_a_program_that_reads_standard_input_takes_large_tests(servers, checker):
    harness = Harness("", Style.STDIN, (("2\n3 4\n1 2\n", "7\n"), ("3\n1 2 3\n1 2\n2 3\n", "8\n")))
    task = Task("T/2", "t", "", PAIRS, reference=SUM, harness=harness, checker=checker)
    *_, suite = FuzzJob(task, Settings(10)).run(servers)
    assert suite.large
    assert all(test.input.startswith("large(line(3000) + line(") for test in suite.large)
    with target_for(servers, task, suite) as target:
        assert grade(target, SUM + "print()").passed
        found = grade(target, SUM.replace("rest[n:]", "rest[n:][:2000]"))
    assert (found.verdict, found.failure.tier) == (Verdict.WRONG, "large")
