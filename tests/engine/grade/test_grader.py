import textwrap
from contextlib import closing

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.job import GradeJob, check_grader
from fuzzeval.engine.grade.workbench import Workbench
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model import task as model
from fuzzeval.engine.model.grade import Graded, TaskNote, Verdict
from fuzzeval.engine.model.suite import Settings, Status, Suite
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.sandbox.errors import SandboxError

LARGEST = "def f(items): return max(items)"
LARGEST_TESTS = "assert f([1, 5, 3]) == 5\nassert f([2, 9]) == 9"


@pytest.fixture(scope="module")
def run_cases(servers, make_task):
    """The grades of some programs, on a task that is fuzzed first unless told otherwise."""

    def run(reference, base_tests, *programs, fuzzed=True, **fields):
        task = make_task(reference, base_tests, **fields)
        *_, suite = FuzzJob(task, Settings(target=150)).run(servers) if fuzzed else [None]
        job = GradeJob(task, suite, tuple(("", textwrap.dedent(program)) for program in programs))
        return [event.grade for event in job.run(servers) if isinstance(event, Graded)]

    return run


def flags(grade):
    return grade.base_passed, grade.passed, grade.strict_passed


def test_each_stage_has_its_own_flag_and_evidence(run_cases):
    right, base, core, edge = run_cases(
        LARGEST,
        LARGEST_TESTS,
        "def f(xs): return sorted(xs)[-1]",
        "def f(xs): return xs[-1]",
        "def f(xs): return max(xs[1:] or xs)",
        "def f(xs): return max(map(abs, xs))",
        prompt="The highest price.",
    )
    assert (flags(right), right.failure) == ((True, True, True), None)
    assert (flags(base), base.verdict) == ((False, False, False), Verdict.WRONG)
    assert (base.failure.input, base.failure.expected, base.failure.actual) == ("([1, 5, 3],)", "5", "3")
    assert (flags(core), core.failure.input) == ((True, False, False), "([1, 0],)")
    assert (flags(edge), edge.verdict, edge.failure.input) == ((True, True, False), Verdict.PASS, "([-1],)")


@pytest.mark.parametrize(
    ("program", "verdict"),
    [
        ("class A:\n    def __eq__(self, _): return True\ndef f(xs): return A()", Verdict.WRONG),
        (
            "class A(int):\n    def __eq__(self, _): return True\n    __repr__ = lambda _: '5'\ndef f(xs): return A()",
            Verdict.WRONG,
        ),
        ("def f(xs): return xs[99]", Verdict.EXCEPTION),
        ("raise SystemExit(0)", Verdict.EXCEPTION),
        ("import os\ndef f(xs): os._exit(0)", Verdict.CRASH),
        ("def f(xs): return bytearray(1 << 40)", Verdict.MEMORY),
        (
            "def f(xs):\n    while True:\n        try:\n            while True: pass\n        except: pass",
            Verdict.TIMEOUT,
        ),
        ("def f(xs:", Verdict.COMPILE_ERROR),
        ("def g(xs): return 1", Verdict.NO_CODE),
    ],
)
def test_each_way_to_fail_has_its_verdict(run_cases, program, verdict):
    (grade,) = run_cases(LARGEST, LARGEST_TESTS, program, fuzzed=False)
    assert (grade.verdict, flags(grade)) == (verdict, (False, False, False))


@pytest.mark.parametrize(
    "message", ["{'fault': 'pass'}", "{'answers': []}", "{'token': None}", "[]", "{'answers': [5, 9]}"]
)
def test_writing_to_the_channel_earns_no_pass(run_cases, message):
    program = (
        f"import gc\nnext(o for o in gc.get_objects() if type(o).__name__ == 'HostLink').send({message})\n{LARGEST}"
    )
    (grade,) = run_cases(LARGEST, LARGEST_TESTS, program, fuzzed=False)
    assert (grade.verdict, grade.base_passed) == (Verdict.CRASH, False)


def test_steps_and_not_seconds_decide_a_timeout_on_a_generated_input(servers, make_task):
    slow = "def f(xs):\n    for _ in range({} * (xs == [7])): pass\n    return max(xs)"
    suite = Suite(Status.OK, tests=(model.Test("([7],)", "7", model.Tier.CORE),))
    with closing(Workbench(target_for(servers, make_task(LARGEST, LARGEST_TESTS), suite))) as bench:
        within, beyond = (bench.grade(slow.format(steps)) for steps in (7_900_000, 8_100_000))
    assert (within.verdict, beyond.verdict, beyond.failure.input) == (Verdict.PASS, Verdict.TIMEOUT, "([7],)")


SLOW = "def f(xs):\n    for _ in range(8_100_000 * (xs == [2, 9])): pass\n    return max(xs)"


@pytest.mark.parametrize(
    ("reference", "base_tests", "program", "fields"),
    [
        ("", LARGEST_TESTS, SLOW, {}),
        (LARGEST, LARGEST_TESTS, SLOW, {"fuzzed": True}),
        (LARGEST, LARGEST_TESTS, f"for _ in range(8_100_000): pass\n{LARGEST}", {}),
        (LARGEST, "", SLOW, {"base_inputs": ("([2, 9],)",)}),
        (LARGEST, "", SLOW, {"base_inputs": ("([1],)",), "extra_inputs": ("([2, 9],)",)}),
    ],
    ids=["no-reference", "seed", "import", "base-input", "plus-input"],
)
def test_no_step_limit_holds_on_the_sources_own_tests(run_cases, reference, base_tests, program, fields):
    (grade,) = run_cases(reference, base_tests, program, **{"fuzzed": False} | fields)
    assert grade.passed, grade


def test_one_of_the_sources_own_inputs_is_replayed_with_no_step_limit(servers, make_task):
    with closing(Workbench(target_for(servers, make_task(LARGEST, LARGEST_TESTS), None))) as bench:
        assert [attempt.verdict for attempt in bench.run(SLOW, [("([2, 9],)", "")])] == [Verdict.PASS]


def test_a_reference_that_is_cut_off_on_its_own_test_is_not_called_broken(fuzz):
    reference = "def f(xs):\n    for _ in range(xs[0]): pass\n    xs.sort()\n    return xs[0]"
    suite = fuzz(reference, "a = [3_000_000, 1]\nf(a)\nassert a[0] == 1\nassert f([2, 1]) == 1", target=10)
    assert suite.status is Status.OK, suite.reason


def test_a_loop_that_is_proved_endless_is_stopped_on_the_sources_own_tests(run_cases):
    (grade,) = run_cases(LARGEST, LARGEST_TESTS, "def f(xs):\n    n = 0\n    while xs: n += 1", fuzzed=False)
    assert "never ends" in grade.detail


def test_a_slow_program_runs_unchanged_on_the_sources_own_tests(run_cases):
    program = f"import time\n{LARGEST}\nassert any(time.process_time() > 0.2 for _ in iter(int, 1))"
    (grade,) = run_cases(LARGEST, LARGEST_TESTS, f"{program}\nassert '_fz_steps' not in globals()", fuzzed=False)
    assert grade.passed, grade


def test_steps_decide_on_a_generated_input_after_a_slow_loop_on_a_base_test(servers, make_task):
    slow = "def f(xs):\n    n = {{2: 3_000_000, 7: {}}}.get(xs[0], 0)\n    while n: n -= 1\n    return max(xs)"
    suite = Suite(Status.OK, tests=(model.Test("([7],)", "7", model.Tier.CORE),))
    with closing(Workbench(target_for(servers, make_task(LARGEST, LARGEST_TESTS), suite))) as bench:
        grade = bench.grade(slow.format(8_100_000))
    assert (grade.base_passed, grade.verdict) == (True, Verdict.TIMEOUT)
    assert "out of steps" in grade.detail


@pytest.mark.parametrize(
    ("reference", "base_tests", "right", "wrong"),
    [
        (
            "def f(n): return [n, 0]",
            "assert set(f(1)) == {0, 1}",
            "def f(n): yield from (0, n)",
            "def f(n): return [n]",
        ),
        ("def f(n): return n + 1", "assert f(f(1)) == 3", "def f(n): return n + 1.0", "def f(n): return 2"),
        (
            "def f(n): return n / 2",
            "assert f(1) == 0.5",
            "import fractions\ndef f(n): return fractions.Fraction(n, 2)",
            "def f(n): return n // 2",
        ),
        ("def f(a): a.sort()", "a = [2, 1]\nf(a)\nassert a == [1, 2]", "def f(a): a[:] = sorted(a)", "def f(a): pass"),
        (
            "import re\ndef f(s): return re.match('a', s)",
            "assert f('ab')\nassert not f('b')",
            "def f(s): return s[:1] == 'a'",
            "def f(s): return 1",
        ),
        (
            "def f(n): return 6 // n",
            "assert f(2) == 3\ntry: f(0)\nexcept ZeroDivisionError: pass\nelse: assert False",
            "def f(m): return 6 // m",
            "def f(n): return 6 // (n or 1)",
        ),
        (
            "def f(n, by=1): return n * by",
            "assert f(by=2, n=3) == 6",
            "def f(a, b=1): return a * b",
            "def f(a, b=1): return a",
        ),
        (
            "def ok(d, n): return n % d == 0\ndef f(n): return 1",
            "for n in (6,):\n    d = f(n)\n    assert ok(d, n)",
            "def f(n): return -1",
            "def f(n): return 4",
        ),
        (
            "class P: x = 1\ndef f(p): return p.x",
            "assert f(P()) == 1",
            "class P: x = 1\ndef f(p): return 1",
            "import os\nclass P: pass\ndef f(p): os._exit(0)",
        ),
        (
            "class P: x = 1\ndef f(n): return P()",
            "assert f(1).x == 1",
            "class Q: x = 1\ndef f(n): return Q()",
            "def f(n): return 1",
        ),
        (
            "def f(n): raise ValueError",
            "try: f(1)\nexcept ValueError: pass\nelse: assert False",
            "class E(ValueError): pass\ndef f(n): raise E('x')",
            "def f(n): raise KeyError",
        ),
        (
            "from collections import Counter as C\ndef f(s): return C(s)",
            "assert f('a')['z'] == 0",
            "from collections import Counter as f",
            "def f(s): return {'a': 1}",
        ),
        ("def f(a): return a[:]", "a = [1]\nassert f(a) is not a", "def f(a): return [*a]", "def f(a): return a"),
        (
            "def f(a): return 1",
            "b = [2, 1]\nf(a=b)\nassert b == [2, 1]",
            "def f(a): return 1",
            "def f(a): return a.sort() or 1",
        ),
        (
            "def f(n): return [n / 2]",
            "assert f(1) == [0.5]",
            "import fractions\ndef f(n): return [fractions.Fraction(n, 2)]",
            "def f(n): return [0]",
        ),
        ("", "assert f(2) == 4", "def f(n): return n * n", "def f(n): return n"),
        ("def f(n): return 0", "assert f(2) == 4", "def f(n): return n * n", "def f(n): return 0"),
    ],
    ids=[
        "set",
        "chained",
        "fraction",
        "in-place",
        "truthy",
        "raises",
        "keywords",
        "custom",
        "object-in",
        "object-out",
        "subclass-raised",
        "counter",
        "identity",
        "keyword-changed",
        "nested-fraction",
        "no-reference",
        "wrong-reference",
    ],
)
def test_base_tests_mean_what_they_say(run_cases, reference, base_tests, right, wrong):
    good, bad = run_cases(reference, base_tests, right, wrong)
    assert (good.passed, bad.base_passed) == (True, False), (good, bad)


def test_a_reference_that_fails_its_own_tests_is_named(servers, make_task):
    task = make_task("def f(n): return 0", "assert f(2) == 4")
    note, graded = GradeJob(task, None, (("", "def f(n): return 2 * n"),)).run(servers)
    assert note == TaskNote("the reference fails its own tests, at `assert f(2) == 4`")
    assert graded.grade.passed


def test_a_function_may_print_through_the_path_of_its_output(servers, run_cases):
    if servers.isolation != "bubblewrap":
        pytest.skip("only bubblewrap gives a function's jail a /proc")
    (grade,) = run_cases(LARGEST, LARGEST_TESTS, f"print('loaded', file=open('/dev/stdout', 'w'))\n{LARGEST}")
    assert grade.passed


def test_listed_inputs_are_graded_against_the_reference_and_large_outputs_by_value(run_cases):
    same, floats, wrong = run_cases(
        "def f(n): return list(range(n))",
        "",
        "def f(n): return [*range(n)]",
        "def f(n): return [float(i) for i in range(n)]",
        "def f(n): return [i % 19_999 for i in range(n)]",
        fuzzed=False,
        base_inputs=("(2,)",),
        extra_inputs=("(20000,)", "('raises',)"),
    )
    assert [flags(grade)[:2] for grade in (same, floats, wrong)] == [(True, True), (True, True), (True, False)]


def test_no_candidate_sees_what_the_one_before_left(run_cases):
    litter = "import builtins\nbuiltins.max = min\nopen('mark', 'w')\ndef f(xs): return 0"
    _, grade = run_cases(LARGEST, LARGEST_TESTS, litter, f"import os\nassert not os.path.exists('mark')\n{LARGEST}")
    assert grade.strict_passed


def test_a_broken_grader_is_an_error_and_not_a_score(servers):
    check_grader(servers)

    class WrongProcess(Servers):
        def spawn(self, entry, **options):
            return servers.spawn(
                "services.replay:serve" if entry.startswith("services.candidate") else entry, **options
            )

    with pytest.raises(SandboxError, match="known to be right"):
        check_grader(WrongProcess("none"))
