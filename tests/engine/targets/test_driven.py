import pytest

from fuzzeval.engine.fuzz import job
from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.job import GradeJob
from fuzzeval.engine.grade.workbench import Workbench
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.grade import Checks, Verdict
from fuzzeval.engine.model.suite import OracleKind, Settings, Status
from fuzzeval.engine.model.task import Harness, Style, Task, Tier
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.process import fuzzing
from fuzzeval.engine.triage.flaky import diagnose_flaky
from fuzzeval.engine.triage.model import TimeoutCause
from fuzzeval.engine.triage.timeouts import diagnose_timeout

# Each sums the squares of a list, but for a branch that only one number reaches. {} is where a candidate differs.
SQUARES = {
    "c": (
        "void f(const int *xs, int n, int *out) {\n*out = 0;\nfor (int i = 0; i < n; i++) {\n"
        "if (xs[i] == 77)\n*out += {};\nelse\n*out += xs[i] * xs[i];\n}\n}\n",
        "int main(void) { int a[] = {1, 2, 3}, r; f(a, 3, &r); assert(r == 14); }",
    ),
    "cpp": (
        "#include <vector>\nint f(std::vector<int> xs) {\nint sum = 0;\nfor (int x : xs) {\n"
        "if (x == 77)\nsum += {};\nelse\nsum += x * x;\n}\nreturn sum;\n}\n",
        "int main() { assert(f({1, 2, 3}) == 14); }",
    ),
    "rust": (
        "fn f(xs: &[i32]) -> i32 {\nlet mut sum = 0;\nfor x in xs {\nif *x == 77 {\nsum += {};\n"
        "} else {\nsum += x * x;\n}\n}\nsum\n}\n",
        "fn main() { assert_eq!(f(&[1, 2, 3]), 14); }",
    ),
    "go": (
        "package main\nfunc f(xs []int32) (sum int32) {\nfor _, x := range xs {\nif x == 77 {\nsum += {}\n"
        "} else {\nsum += x * x\n}\n}\nreturn\n}\n",
        'func main() { if f([]int32{1, 2, 3}) != 14 { panic("no") } }',
    ),
}
QUIET = Checks("none", "none")


def task_in(language, reference, tests="", **fields):
    return Task("T/1", "t", "f", reference=reference, base_tests=tests, harness=Harness(language, Style.MAIN), **fields)


def suite_of(servers, task, target=120, wanted=()):
    *_, suite = FuzzJob(task, Settings(target), wanted).run(servers)
    return suite


@pytest.mark.parametrize("language", SQUARES)
def test_a_compiled_reference_is_fuzzed_and_its_suite_catches_what_the_base_tests_miss(servers, need, language):
    need(language)
    template, tests = SQUARES[language]
    task = task_in(language, template.replace("{}", "1"), tests)
    suite = suite_of(servers, task, wanted=("([50000],)",))

    assert suite.status is Status.OK
    assert [test.input for test in suite.tests if test.tier is Tier.SEED] == ["([1, 2, 3],)"]
    for test in suite.tests:
        assert int(test.output) == sum(1 if x == 77 else x * x for x in decode(test.input)[0])
    assert suite.tally.arcs == suite.tally.arcs_total > 2
    overflow = next(finding for finding in suite.trail.findings if finding.input == "([50000],)")
    assert overflow.cause == "overflow"
    assert overflow.input not in [test.input for test in suite.tests]
    assert diagnose_timeout(servers, task, suite, overflow).cause is TimeoutCause.OVERFLOWS

    *_, graded = GradeJob(task, suite, (("", template.replace("{}", "2")),), QUIET).run(servers)
    assert (graded.grade.base_passed, graded.grade.passed, graded.grade.verdict) == (True, False, Verdict.WRONG)
    assert 77 in decode(graded.grade.failure.input)[0]
    with target_for(servers, task, suite, QUIET) as target:
        (attempt,) = Workbench(target).run(template.replace("{}", "2"), [("([77, 77, 9],)", "")])
    assert (attempt.verdict, attempt.expected, attempt.actual) == (Verdict.WRONG, "83", "85")


def test_costly_and_unsafe_inputs_are_findings_and_a_constraint_keeps_them_out(servers, need):
    need("c")
    source = "int f(int n) {\nint table[30] = {0};\nwhile (n < 0)\ntable[0] = 1;\nreturn table[n] + n;\n}\n"
    task = task_in("c", source, "int main(void) { assert(f(3) == 3); }")
    suite = suite_of(servers, task)

    assert sorted(int(test.output) for test in suite.tests) == list(range(30))
    by_cause = {finding.cause: finding for finding in suite.trail.findings}
    assert by_cause["sanitizer"].line == 5
    assert diagnose_timeout(servers, task, suite, by_cause["steps"]).heat[4] > 1000
    assert not suite_of(servers, task.decided(Decision(constraint="0 <= n < 30"))).trail.findings


def test_an_output_that_hangs_on_a_maps_order_is_flaky(servers, need, monkeypatch):
    need("go")
    source = "func f(xs []int) int {\nseen := map[int]bool{}\nfor _, x := range xs { seen[x] = true }\n"
    task = task_in("go", f"{source}for x := range seen {{ return x }}\nreturn 0\n}}\n", "f([]int{4, 4}); f([]int{7})")
    monkeypatch.setattr(job, "_MOST_ROUNDS", 1)  # Each further search is followed by a hundred runs.
    monkeypatch.setattr(fuzzing, "_INPUTS_ISOLATED", 3)
    suite = suite_of(servers, task, 40)

    assert suite.tests and all(len(set(decode(test.input)[0])) < 2 for test in suite.tests)
    assert list(suite.tally.flaky) == ["hash-order"]
    assert suite.oracle is OracleKind.EXACT
    assert diagnose_flaky(servers, task, suite, suite.trail.findings[0]).line == 2


def test_an_unsupported_signature_keeps_its_base_tests(servers):
    suite = suite_of(servers, task_in("cpp", "struct P {}; int f(P p) { return 0; }"))
    assert (suite.status, suite.tests) == (Status.SKIPPED, ())
    assert "`P`" in suite.reason and "keeps its base tests" in suite.reason


STATEMENT = "The first line has n (1 <= n <= 50), and the second n integers a_i (1 <= a_i <= 100). Print the largest."
LARGEST = {
    "python": "input()\nm = 0\nfor a in map(int, input().split()):\n    if a > m:\n        m = a\nprint(m)\n",
    "c": '#include <stdio.h>\nint main(void) { int n, a, m = 0; scanf("%d", &n);\n'
    'while (n--) { scanf("%d", &a); if (a > m) m = a; }\nprintf("%d\\n", m); }\n',
}


def stdin_task(reference, statement=STATEMENT):
    harness = Harness("", Style.STDIN, (("3\n1 5 9\n", "9\n"), ("2\n4 7\n", "7\n"), ("4\n2 2 3 30\n", "30\n")))
    return Task("T/1", "t", "", statement, reference=reference, harness=harness)


@pytest.mark.parametrize("language", LARGEST)
def test_a_stdin_program_gets_well_formed_inputs(servers, need, language):
    need(language)
    task = stdin_task(LARGEST[language])
    suite = suite_of(servers, task, 30)

    assert (suite.status, suite.tally.arcs > 0) == (Status.OK, True)
    for test in suite.tests:
        count, *numbers = map(int, decode(test.input)[0].split())
        assert (count, max(numbers)) == (len(numbers), int(decode(test.output)))
    *_, graded = GradeJob(task, suite, (("", "input()\nprint(input().split()[-1])\n"),), QUIET).run(servers)
    assert (graded.grade.base_passed, graded.grade.passed) == (True, False)


def test_an_input_on_which_a_python_reference_rounds_wrongly_is_no_test(servers):
    suite = suite_of(servers, stdin_task("input()\nprint(int(max(map(int, input().split())) * 0.7 / 0.7))"), 40)

    assert len(suite.tests) == 40
    for test in suite.tests:
        assert int(decode(test.output)) == max(map(int, decode(test.input)[0].split()[1:]))


@pytest.mark.parametrize(
    "change",
    [
        "import math; math.runs = getattr(math, 'runs', -1) + 1; best += math.runs",
        "import os; best += len(os.getenv('RUNS', '')); os.environ['RUNS'] = 'x'",
        "import os; print(best, flush=True); os._exit(0)",
        "import sys; sys.stdin.close(); assert best % 4",
        "while best % 4 == 0: pass",
    ],
)
def test_one_run_of_a_python_reference_does_not_change_the_next(servers, change):
    suite = suite_of(servers, stdin_task(f"input()\nbest = max(map(int, input().split()))\n{change}\nprint(best)"), 12)

    assert (suite.status, suite.tally.dropped) == (Status.OK, 0)
    for test in suite.tests:
        assert decode(test.output) == f"{max(map(int, decode(test.input)[0].split()[1:]))}\n"


def test_a_task_that_allows_several_answers_is_held_to_giving_one(servers):
    suite = suite_of(
        servers, stdin_task(LARGEST["python"], f"{STATEMENT} If there are several answers, print any of them.")
    )
    assert suite.tests and "several answers" in suite.oracle_reason


def test_an_empty_python_program_is_wrong(servers):
    task = Task("T/1", "t", "", harness=Harness("python", Style.STDIN, (("1\n", "2\n"),)))
    with target_for(servers, task) as target:
        assert target.grade_on_base_tests("").verdict == "wrong"


@pytest.mark.parametrize(
    "chance", ["__import__('ran' + 'dom').getrandbits(30)", "__import__('random').getrandbits(30)"]
)
def test_a_python_program_that_varies_loses_those_tests_whether_or_not_its_code_shows_why(servers, monkeypatch, chance):
    monkeypatch.setattr(fuzzing, "_INPUTS_ISOLATED", 1)  # Naming the cause takes a dozen processes for each.
    task = stdin_task(f"input()\nxs = list(map(int, input().split()))\nprint({chance} if xs[0] > 4 else max(xs))")
    suite = suite_of(servers, task, 12)
    assert suite.tests and suite.tally.dropped
    assert all(int(decode(test.input)[0].split()[1]) <= 4 for test in suite.tests)
