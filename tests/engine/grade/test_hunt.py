import json
import random
import textwrap
from dataclasses import replace

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.grade.hunt import hunt
from fuzzeval.engine.guest.inputs.operands import far_solutions, with_constant
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.grade import HUNT, Checks, Verdict
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.tasks.sources import load_tasks

TOTAL = "def f(xs, code):\n    return sum(xs) + len(code)\n"
TOTAL_TESTS = "assert f([1, 2, 3], 'abc') == 9\nassert f([4], 'xyz') == 7\nassert f([5, 9], 'hello') == 19\n"
DOUBLE, DOUBLE_TESTS = "def f(n):\n    return 2 * n\n", "assert f(3) == 6\nassert f(8) == 16\n"


@pytest.fixture(scope="module")
def opened(servers):
    suites = {}

    def opened(task, checks=Checks(hunt=False)):  # noqa: B008
        if repr(task) not in suites:
            *_, suites[repr(task)] = FuzzJob(task, Settings(40), large=False).run(servers)
        return target_for(servers, task, suites[repr(task)], checks)

    return opened


@pytest.fixture(scope="module")
def hunted(opened):
    """The result of a hunt on a program, which must pass its suite."""

    def hunted(task, source):
        with opened(task) as target:
            assert grade(target, source).passed
            return [*hunt(target, source)][-1]

    return hunted


def found_input(result):
    assert result.found and result.found.failure.tier == HUNT
    return decode(result.found.failure.input)


@pytest.mark.parametrize(
    "condition",
    [
        "code.startswith('vip') and len(xs) == 17",
        "len(xs) > 10**3 // 2",
        "sum(xs) == 4242 * 10**3",
        "xs and (xs[0], code) == (9001, 'staff')",
        "xs == [31, 41, 59]",
    ],
)
def test_a_branch_that_only_the_program_has_is_found(hunted, make_task, condition):
    result = hunted(
        make_task(TOTAL, TOTAL_TESTS), f"def f(xs, code):\n    return sum(xs) + len(code) + bool({condition})\n"
    )
    xs, code = found_input(result)
    assert eval(condition, {"xs": xs, "code": code}) and result.found.verdict is Verdict.WRONG


@pytest.mark.parametrize("condition", ["n * n == 1234**2", "len(str(n)) > 9", "str(n).endswith('777')"])
def test_a_number_is_found_through_what_is_computed_from_it(hunted, make_task, condition):
    (n,) = found_input(hunted(make_task(DOUBLE, DOUBLE_TESTS), f"def f(n):\n    return 2 * n + ({condition})\n"))
    assert eval(condition, {"n": n})


def test_a_number_is_found_inside_a_text(hunted, make_task):
    source = "def f(text):\n    return sum(map(int, text.split(',')))\n"
    task = make_task(source, "assert f('1,22,3') == 26\nassert f('40,5') == 45\nassert f('7,8,900') == 915\n")
    (text,) = found_input(hunted(task, source.replace("map(int,", "map(lambda one: int(one) * (int(one) != 873),")))
    assert "873" in text


def test_a_reference_is_not_believed_past_its_own_stand_in_for_infinity(hunted, make_task):
    task = make_task("def f(xs):\n    return min([10**4, *xs])\n", "assert f([3, 4]) == 3\nassert f([7, 5, 9]) == 5\n")
    assert not hunted(task, "def f(xs):\n    return min(xs)\n").found


def test_a_table_that_runs_out_is_found_and_shrunk_to_its_end(hunted, make_task):
    result = hunted(make_task(DOUBLE, DOUBLE_TESTS), "T = list(range(0, 1460, 2))\ndef f(n):\n    return T[n]\n")
    assert found_input(result) == (730,) and result.found.verdict is Verdict.EXCEPTION


def test_an_input_that_is_only_large_is_not_called_doubtful(opened, make_task):
    with opened(make_task(DOUBLE, DOUBLE_TESTS)) as target:
        assert [bool(target.expect((text, ""))[1]) for text in ("(987654,)", "(-7,)")] == [False, True]


def test_an_endless_loop_is_found(hunted, make_task):
    source = "def f(n):\n    while n == 7919:\n        pass\n    return n + n\n"
    result = hunted(make_task(DOUBLE, DOUBLE_TESTS), source)
    assert found_input(result) == (7919,) and result.found.verdict is Verdict.TIMEOUT


@pytest.mark.parametrize(
    "source",
    [
        "def f(n):\n    return 2 + f(n - 1) if n else 0\n",
        "def f(n):\n    return 2 * n if n < 10**9 else sum(2 for _ in range(n))\n",
        "def f(n):\n    return None if n < 0 or n == -5 else 2 * n\n",
    ],
    ids=["deep", "slow", "outside the domain"],
)
def test_a_right_program_is_not_failed(hunted, make_task, source):
    result = hunted(make_task(DOUBLE, DOUBLE_TESTS), source)
    assert not result.found and not result.skipped and result.tried and result.share == 1


def test_stated_limits_and_decisions_hold(hunted, make_task):
    source = "def f(n):\n    return 0 if n == 4000 else 2 * n\n"
    task = make_task(DOUBLE, DOUBLE_TESTS)
    assert found_input(hunted(task, source)) == (4000,)
    assert not hunted(replace(task, prompt="Double n.\n\nConstraints:\n\n1 <= n <= 3999\n"), source).found
    assert not hunted(task.decided(Decision(constraint="n % 1000")), source).found
    assert not hunted(task.decided(Decision(dropped_tests=(("(4000,)", ""),))), source).found


def test_an_input_on_which_a_trusted_solution_differs_is_no_find(hunted, make_task):
    source = "def f(n):\n    return 0 if n == 4000 else 2 * n\n"
    assert not hunted(make_task(DOUBLE, DOUBLE_TESTS, solutions=(source,)), source).found


def test_a_difference_that_a_new_process_does_not_repeat_is_no_find(hunted, make_task):
    source = "calls = []\ndef f(n):\n    calls.append(n)\n    return 2 * n + (n > 5000 and len(calls) > 1)\n"
    assert not hunted(make_task(DOUBLE, DOUBLE_TESTS), source).found


def test_it_reports_the_lines_that_no_input_reached(hunted, make_task):
    result = hunted(
        make_task(DOUBLE, DOUBLE_TESTS),
        "def f(n):\n    if n is None:\n        return 0\n    return n + n\ndef unused():\n    pass\nif f:\n    pass\n",
    )
    assert result.unreached == (3,) and (result.reached, result.blocks) == (2, 3)


def test_a_flaky_reference_is_not_hunted_on(opened, make_task):
    task = make_task("import random\ndef f(n):\n    return random.random() if n % 5 == 0 else 2 * n\n", DOUBLE_TESTS)
    with opened(task) as target:
        assert [*hunt(target, DOUBLE)][-1].skipped == "the reference is flaky"


def test_a_find_fails_the_program_whatever_was_graded_before(opened, make_task):
    wrong = [f"def f(n):\n    return 2 * n + (n % 1000 == {rest})\n" for rest in (777, 778)]
    grades = []
    for order in (wrong, wrong[::-1]):
        with opened(make_task(DOUBLE, DOUBLE_TESTS), Checks(hunt=True)) as target:
            grades.append({source: grade(target, source) for source in order})
    assert grades[0] == grades[1]
    assert all(one.base_passed and not one.passed and one.failure.tier == HUNT for one in grades[0].values())


def test_the_program_is_given_no_output_of_the_reference(opened, make_task):
    task = make_task("def f(n):\n    return 2 * n  # secret\n", "assert f(3) == 6, 'secret'", prompt="secret")
    with opened(task) as target:
        assert "secret" not in repr(target.hunting(DOUBLE).program)


def test_a_class_is_hunted_on(hunted, tmp_path):
    source = textwrap.dedent('''
        class Tally:
            """
            >>> tally = Tally()
            >>> tally.add(3)
            >>> tally.add(4)
            >>> tally.total()
            7
            """
            def __init__(self):
                self.items = []
            def add(self, n: int) -> None:
                self.items.append(n)
            def total(self) -> int:
                return sum(self.items)
    ''')
    (path := tmp_path / "tally.py").write_text(source)
    task = load_tasks([str(path)]).tasks[0]
    assert "86400" in hunted(task, source.replace("append(n)", "append(0 if n == 86400 else n)")).found.failure.input
    assert hunted(task, source.replace("sum(self.items)", "sum(self.items[-45:])")).found


def test_a_program_that_reads_standard_input_is_hunted_on(hunted, tmp_path):
    row = {
        "id": "own/1",
        "question": "Add them.\n\nInput\n\nThe line holds two integers a and b (1 <= a, b <= 100000).\n",
        "input_output": {"inputs": ["4 5\n", "11 2\n"], "outputs": ["9\n", "13\n"]},
        "solutions": ["a, b = map(int, input().split())\nprint(a + b)"],
    }
    (path := tmp_path / "tasks.jsonl").write_text(json.dumps(row))
    source = "a, b = map(int, input().split())\nprint(a + b + (a == 7 * 1009 and b == 11 * 1013))"
    assert found_input(hunted(load_tasks([str(path)]).tasks[0], source)) == ("7063 11143\n",)


def test_a_compiled_program_has_its_constants_tried(hunted):
    tests = "#include <assert.h>\nint main(void) { assert(f(3) == 6); assert(f(8) == 16); return 0; }\n"
    task = Task("T/2", "t", "f", reference="int f(int n) { return 2 * n; }\n", base_tests=tests)
    result = hunted(
        replace(task, harness=Harness("c", Style.MAIN)), "int f(int n) { return n == 48271 ? 0 : n + n; }\n"
    )
    assert found_input(result) == (48271,) and not result.blocks


def test_solving_keeps_the_types_of_an_input():
    rng = random.Random(0)

    def types(value):
        return (type(value), frozenset(map(types, value))) if type(value) in (list, tuple) else type(value)

    operands = [1, 3, 70, 2.5, "a", "", b"x", [1, 2], (1, "a"), (3, "b"), None, True, ["a"]]
    for _ in range(300):
        values = ([rng.randint(1, 3) for _ in range(3)], rng.choice("ab"), rng.randint(1, 3))
        left, right = rng.choice(operands), rng.choice(operands)
        for solved in (*far_solutions(values, left, right, is_text=False), *with_constant(values, left, is_text=False)):
            assert types(solved) == types(values)
