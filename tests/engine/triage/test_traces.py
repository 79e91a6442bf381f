from dataclasses import replace

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.workbench import Workbench, parse_input
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.triage import traces
from fuzzeval.engine.triage.traces import trace_failure

SECRET = "only-the-reference-knows"
DOUBLE = Task("T/1", "t", "f", reference=f"def f(n):\n    return 2 * n  # {SECRET}", base_tests="assert f(1) == 2")
SUM = Task("S/1", "s", "", harness=Harness("", Style.STDIN, (("1 2\n", "3\n"),)))


@pytest.fixture
def traced(servers, monkeypatch):
    for limits in ("_TIMED_OUT", "_TIMED_OUT_LARGE"):
        monkeypatch.setattr(traces, limits, (10_000, 0.5))

    def run(source, text="3", task=DOUBLE, verdict=None, suite=None):
        """Given a verdict, the call is not waited for: only its trace is under test."""
        with target_for(servers, task, suite) as target:
            texts = parse_input(text)
            if verdict:
                return trace_failure(target, source, traces.Attempt(*texts, verdict, "", ""))
            (attempt,) = Workbench(target).run(source, [texts])
            assert attempt.fails
            return trace_failure(target, source, attempt)

    return run


def test_a_wrong_answer_shows_its_lines_and_its_variables_at_the_return(traced):
    found = traced(
        "def f(n):\n    t = 0\n    for i in range(n):\n        t += i\n    if n < 0:\n        t = 1\n    return t"
    )
    assert found.heat == {2: 1, 3: 4, 4: 3, 5: 1, 7: 1}
    assert (found.line, found.returned, found.stack[-1].variables) == (7, "3", {"n": "3", "t": "3", "i": "2"})
    assert [step.line for step in found.window] == [2, 3, 4, 3, 4, 3, 4, 3, 5, 7]


def test_an_exception_is_shown_where_it_was_raised_and_not_where_another_was_caught(traced):
    source = (
        "def g(k):\n    return [][k]\ndef f(n):\n    try:\n        g(0)\n    except IndexError:\n        pass\n"
        "    try:\n        g(n + 1)\n    finally:\n        n = None"
    )
    found = traced(source)
    assert [frame[:3] for frame in found.stack] == [("f", 9, {"n": "3"}), ("g", 2, {"k": "4"})]
    assert "IndexError" in found.evidence[0]


def test_a_failure_on_import_is_traced(traced):
    found = traced("def f(n):\n    return n // 0\nlimit = 4\nf(limit)")
    assert [frame[:3] for frame in found.stack] == [("<module>", 4, {"limit": "4"}), ("f", 2, {"n": "4"})]


@pytest.mark.parametrize(
    ("body", "cause", "line"),
    [
        ("while n:\n        n = n % 7", "never ends", 2),
        (
            "while True:\n        try:\n            n = 1\n        except BaseException:\n            pass",
            "never ends",
            2,
        ),
        ("while n != 0:\n        n += 1", "probably never ends", 2),
        ("while n < 10**12:\n        n += 1", "too slow", 2),
        ("a = [n]\n    while a:\n        a.append(n)", "too slow, or never ends", 3),
        ("a = list(range(10**5))\n    for i in a:\n        n += -1 in a", "too slow", 4),
        ("n += 1\n    return sum(range(10**12))", "stuck in one call", 3),
        ("import time\n    time.sleep(99)", "waits for something", 3),
    ],
)
def test_a_timeout_has_a_cause_a_line_and_variables(traced, body, cause, line):
    found = traced(f"def f(n):\n    {body}", verdict=Verdict.TIMEOUT)
    assert found.cause == cause and "n" in found.stack[-1].variables
    assert found.line == line or found.heat[found.line] >= found.heat[line] > 100


def test_endless_recursion_is_told_from_deep_recursion(traced):
    source = "import functools\n@functools.cache\ndef f(n):\n    return 0 if n == 0 else f(n - 1)"
    assert traced(source, "-1").cause == "probably never ends"
    deep = traced(source, "5000")
    assert deep.cause == "recurses too deeply" and sum(frame.repeats for frame in deep.stack) > 300


def test_a_deep_descent_is_not_taken_for_slow_work_inside_a_call(traced):
    source = "import sys\nsys.setrecursionlimit(10**6)\ndef f(n):\n    return f(n - 1) if n else 0"
    found = traced(source, "100000", verdict=Verdict.TIMEOUT)
    assert found.cause == "too slow" and "Line 4 ran" in found.evidence[0]


def test_a_loop_of_one_line_never_ends_and_a_generator_returns_nothing(traced):
    assert traced("def f(n):\n    while True: pass").cause == "never ends"
    assert traced("def f(n):\n    yield n").returned == ""


def test_a_recipe_is_built_and_its_values_are_shortened(traced):
    task = replace(DOUBLE, reference="def f(a):\n    return len(a)", base_tests="assert f([1]) == 1")
    found = traced("def f(a):\n    return a[len(a)]", "large(ints(50000, 1, 9, 7))", task)
    assert found.stack[-1].variables["a"].endswith("… 50,000 in all]")


def test_a_method_of_solution_shows_its_attributes(traced):
    found = traced("class Solution:\n    def f(self, n):\n        self.seen = {n: 1, 0: 2}\n        return n")
    assert found.stack[-1].variables == {"self.seen": "{3: 1, 0: 2}", "n": "3"}


def test_calls_on_a_class_are_traced_up_to_the_first_wrong_one(traced, servers):
    right = "class Sum:\n    def __init__(self):\n        self.t = 0\n"
    right += "    def add(self, n):\n        self.t += n\n        return self.t"
    task = Task("K/1", "k", "Sum", reference=right, base_tests="s = Sum()\nassert s.add(1) == 1")
    *_, suite = FuzzJob(task, Settings(30)).run(servers)
    wrong = right.replace("+= n", "+= abs(n)")
    with target_for(servers, task, suite) as target:
        bench = Workbench(target)
        assert bench.failing_test(right) is None and "add" in bench.failing_test(wrong.replace("abs(n)", "5"))[0]
    found = traced(wrong, "calls(Sum(), add(1), add(-2), add(7))", task, suite=suite)
    assert found.stack[-1].variables == {"self.t": "3", "n": "-2"}
    assert "Call 3 of 4" in found.evidence[-1]


@pytest.mark.parametrize("start", ["main()", "import threading\nthreading.Thread(target=main).start()"])
def test_a_program_that_reads_standard_input_is_traced(traced, start):
    found = traced(f"def main():\n    a, b = map(int, input().split())\n    print(a - b)\n{start}", r"'1 2\n'", SUM)
    assert found.stack[-1][:3] == ("main", 3, {"a": "1", "b": "2"})


def test_a_loop_that_reads_equal_lines_is_not_called_endless(traced):
    source = "while True:\n    line = input()\n    if not line:\n        break"
    assert traced(source, r"large('a\n' * 2000000)", SUM, Verdict.TIMEOUT).cause == "too slow"


def test_a_program_may_import_the_files_that_its_task_carries(traced):
    files = (("shop/__init__.py", ""), ("shop/rates.py", "RATE = 2"))
    task = replace(DOUBLE, module_path="shop/prices.py", files=files)
    found = traced("from .rates import RATE\ndef f(n):\n    rate = RATE + 1\n    return rate * n", task=task)
    assert found.stack[-1].variables == {"n": "3", "rate": "3"}


def test_the_traced_process_holds_neither_the_reference_nor_the_tests(traced):
    source = (
        "import gc\ndef f(n):\n    held = [one for one in gc.get_objects() if type(one) is dict]\n"
        "    texts = ' '.join([v for one in held for v in list(one.values()) if type(v) is str])\n"
        "    own = 'gc.get_' + 'objects' in texts\n"
        "    theirs = 'only-the-' + 'reference' in texts or 'f(1) =' + '= 2' in texts\n"
        "    return 0"
    )
    seen = traced(source).stack[-1].variables
    assert (seen["own"], seen["theirs"]) == ("True", "False")


def test_a_compiled_program_shows_its_blocks_and_says_what_it_lacks(traced, need):
    need("c")
    source = (
        '#include <stdio.h>\nint main(void) {\n  int a, b;\n  scanf("%d %d", &a, &b);\n  if (a > b) {\n'
        '    puts("3");\n  }\n  while (a < b) {\n    a = a % 2;\n  }\n  return 0;\n}\n'
    )
    found = traced(source, r"'1 2\n'", SUM, Verdict.TIMEOUT)
    assert found.line in (8, 9) and found.heat[found.line] > 10**6 and 6 in found.blocks_missed
    assert not found.stack and "not available" in found.evidence[-1]
