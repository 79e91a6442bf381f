import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets import searcher


def inputs(suite):
    return [decode(test.input) for test in suite.tests]


def test_every_test_holds_for_its_input_as_read_back_from_text(fuzz):
    source = "def f(rows, n):\n    rows[0].append(n)\n    return [len(row) for row in rows]\n"
    suite = fuzz(source, "row = [1]\nf([row, row], 2)\nf([[1, 2], [3], []], 0)")
    space = {}
    exec(source, space)
    assert suite.status is Status.OK
    assert len({test.input for test in suite.tests}) == 120
    assert all(space["f"](*decode(test.input)) == decode(test.output) for test in suite.tests)


def test_a_seed_gives_one_suite_in_any_interpreter_and_another_seed_another(servers, make_task):
    task = make_task("def f(a, b):\n    return sorted(map(str, a | b))", "f({'x', None}, {'y', 'z'})")

    def tests(where, seed):
        *_, suite = FuzzJob(task, Settings(target=100, seed=seed)).run(where)
        return suite.tests

    with Servers("none") as others:
        assert tests(servers, 1) == tests(others, 1) != tests(servers, 2)


def test_seeds_are_the_outermost_calls_that_the_base_tests_make(fuzz):
    suite = fuzz(
        "def f(n, step=1, *, scale=1):\n    return 0 if n <= 0 else scale + f(n - 1)",
        "for n in range(2, 4): f(n * 2)\nf(step=5, n=1)\nf(7, scale=3)",
    )
    seeds = [(test.input, test.kwargs) for test in suite.tests if test.tier is Tier.SEED]
    assert seeds == [("(4,)", ""), ("(6,)", ""), ("(1, 5)", ""), ("(7,)", "{'scale': 3}")]
    assert len({test.kwargs for test in suite.tests}) > 3


def test_seeds_fall_back_on_docstring_examples_and_then_on_type_hints(fuzz):
    documented = fuzz('def f(s: int):\n    """For example f("a(b)") == 4."""\n    return len(s)')
    assert documented.tests[0].input == "('a(b)',)"
    hinted = fuzz("def f(d: dict[str, list[float]], t: tuple[int, bool] | None):\n    return len(d)")
    assert hinted.status is Status.OK
    assert {type(t) for _, t in inputs(hinted)} == {tuple, type(None)}


@pytest.mark.parametrize(
    ("reference", "base_tests", "status", "reason"),
    [
        ("def f(:\n", "", Status.ERROR, "does not compile: line 1"),
        ("x = 1\nimport no_such_module\n", "", Status.ERROR, "on import, at line 2: ModuleNotFoundError"),
        ("def g(): pass", "", Status.ERROR, "no function named f"),
        ("def f(n): return n", "assert f(1) == 1\nassert f(1) == 2", Status.ERROR, "`assert f(1) == 2`"),
        ("def f(n): return n", "import os; os._exit(0)", Status.ERROR, "did not get through its own tests"),
        ("def f(n): return n.owner", "", Status.NO_SEEDS, "add an assert"),
        ("def f(n): return 1", "f(object())", Status.NO_SEEDS, "pass a object"),
        ("def f(n): return object()", "f(1)", Status.NO_SEEDS, "cannot be written as a literal"),
        ("", "", Status.NO_SEEDS, "no reference"),
    ],
)
def test_a_task_that_cannot_be_fuzzed_says_why(fuzz, reference, base_tests, status, reason):
    suite = fuzz(reference, base_tests)
    assert (suite.status, suite.tests) == (status, ())
    assert reason in suite.reason


def test_magic_values_and_computed_ones_are_reached(fuzz):
    suite = fuzz(
        """
        WORD = "".join(map(chr, [113, 122, 113, 57]))
        def f(text, n, items):
            if text.startswith(WORD):
                if n - 17 == 90001 * 3:
                    if len(items) == 9:
                        return 1
            return 0
        """,
        "f('ab', 1, [1])",
    )
    assert "1" in {test.output for test in suite.tests}
    assert suite.tally.arcs == suite.tally.arcs_total == 8
    assert [entry.arcs for entry in suite.trail.corpus if (6, 7) in entry.arcs] == [((6, 7), (7, -3))]


def test_a_small_domain_is_exhausted(fuzz):
    suite = fuzz("def f(a, b): return a and b", "f(True, False)")
    assert (suite.status, len(suite.tests)) == (Status.EXHAUSTED, 4)


def test_no_test_takes_the_place_of_one_that_a_decision_drops(fuzz):
    kept = fuzz("def f(n): return n", "f(1)", target=40).tests
    decision = Decision(dropped_tests=tuple((test.input, "") for test in kept[5:15]))
    assert fuzz("def f(n): return n", "f(1)", target=40, decision=decision).tests == kept[:5] + kept[15:]


def test_each_budget_ends_the_search_and_is_named(fuzz):
    by_execs = fuzz("def f(n): return n", "f(1)", max_execs=30)
    assert (by_execs.status, by_execs.tally.execs) == (Status.BUDGET, 30)
    assert "30 executions" in by_execs.reason
    by_time = fuzz("def f(n): return n", "f([1])", target=10**6, max_execs=10**7, time_budget_s=0.01)
    assert (by_time.status, by_time.reason) == (Status.BUDGET, "the 0.01 s were used")
    assert by_time.tests


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while True: pass", "steps"),
        (
            "while True:\n            try:\n                while True: pass\n            except BaseException: pass",
            "steps",
        ),
        ("return 7 ** 10**12", "steps"),
        ("return 1 << 10**12", "steps"),
        ("return eval('9 ** 9 ** 99')", "steps"),
        ("return len([0] * 10**11)", "memory"),
        ("return sum(range(10**12))", "steps"),
        ("import math; return math.factorial(10**9)", "steps"),
        ("import itertools; return len(list(itertools.permutations('abcdefghijklmnop')))", "steps"),
        ("return f(n)", "recursion"),
        ("s = 'x'\n        while True: s += s", "memory"),
        ("import re; re.match('(a+)+b', 'a' * 64)", "cpu"),
        ("import os; os.abort()", "crash"),
    ],
)
def test_a_costly_input_is_a_finding_and_the_task_goes_on(fuzz, monkeypatch, body, cause):
    if cause != "memory":  # Each mutant that reaches the costly line inside C waits out this limit.
        monkeypatch.setattr(searcher, "_CALL_LIMIT_S", 0.25)
    suite = fuzz(f"def f(n):\n    if n == 77:\n        {body}\n    return n", "f(3)\nf(500)")
    assert suite.status is Status.OK
    assert [(finding.cause, finding.input) for finding in suite.trail.findings] == [(cause, "(77,)")]
    assert (77,) not in inputs(suite)


def test_the_argument_that_grew_is_backed_off(fuzz):
    suite = fuzz("def f(n, tag):\n    return 1 if n < 2 else f(n - 1, tag) + f(n - 2, tag)", "f(3, 'a')\nf(6, 'bc')")
    assert suite.status is Status.OK
    assert 0 < suite.tally.timeouts < 15
    assert {finding.line for finding in suite.trail.findings} == {2}


def test_a_costly_base_test_is_a_finding_and_the_later_ones_still_give_seeds(fuzz):
    suite = fuzz(
        "def f(n): return sum(range(n))", "def check(c):\n    assert c(10**12)\n    assert c(3) == 3\ncheck(f)"
    )
    assert (suite.status, suite.tests[0].input) == (Status.OK, "(3,)")
    assert suite.trail.findings[0].input == "(1000000000000,)"


def test_a_task_whose_only_seed_is_costly_is_not_lost(fuzz):
    suite = fuzz("def f(n): return sum(range(n))", "f(5_000_000)", target=10)
    assert (suite.tests[0].input, suite.tests[0].output) == ("(5000000,)", "12499997500000")


def test_exiting_and_printing_only_reject_the_input(fuzz):
    suite = fuzz("def f(n):\n    print(n)\n    if n % 2: exit()\n    return n", "f(2)")
    assert suite.status is Status.OK
    assert suite.tally.rejected and all(n % 2 == 0 for (n,) in inputs(suite))


def test_a_contract_rules_out_inputs(fuzz):
    suite = fuzz("def f(n): return n", "f(3)", contract="assert n % 3 == 0")
    assert suite.status is Status.OK
    assert all(n % 3 == 0 for (n,) in inputs(suite))


def test_a_suite_that_expects_nothing_but_none_says_so(fuzz):
    assert "every output is None" in fuzz("def f(items): sorted(items)", "f([2, 1])", target=20).reason
    assert fuzz("def f(items): items.sort()", "f([2, 1])", target=20).reason == ""


def test_a_pin_that_gives_no_test_is_named(fuzz):
    suite = fuzz("def f(n): return n + 1", "assert f(1) == 2", target=5, decision=Decision(pins=(("('a',)", ""),)))
    assert suite.reason == "the reference gives no output for the pin ('a',)"
