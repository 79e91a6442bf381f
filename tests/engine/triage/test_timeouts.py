from dataclasses import replace
from itertools import islice

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.jail.remote import Cancelled
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Finding, FindingKind, Settings, Status, Suite, Tally
from fuzzeval.engine.model.task import Test as Case
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.triage.constraints import preview, propose
from fuzzeval.engine.triage.model import TimeoutCause
from fuzzeval.engine.triage.timeouts import diagnose_timeout, rerun
from fuzzeval.engine.triage.trying import fuzzed

SUITE = Suite(Status.OK, tests=(Case("(3, 'a')", "0", Tier.SEED),), tally=Tally(step_limit=5000))
FIB = "return n if n < 2 else f(n - 1, tag) + f(n - 2, tag)"


@pytest.fixture(scope="module")
def examine(servers, make_task):
    def run(body, n, cause="steps"):
        finding = Finding(FindingKind.TIMEOUT, cause, f"({n}, 'abc')", "")
        return diagnose_timeout(servers, make_task(f"def f(n, tag):\n    {body}"), SUITE, finding)

    return run


@pytest.mark.parametrize(
    ("body", "n", "cause", "diagnosis", "words"),
    [
        ("k = 0\n    while n: n >>= 1; k += 1", -9, "steps", TimeoutCause.NEVER_ENDS, "n = -1"),
        ("while n != 0:\n        n -= 1", -9, "steps", TimeoutCause.NEVER_ENDS, "grew from"),
        ("return 0 if n == 0 else f(n - 1, tag)", -9, "recursion", TimeoutCause.NEVER_ENDS, "no nearer to a base case"),
        (
            "g = 0.3\n    while n and abs(g * g - n) > 1e-6: g = (g + n / g) / 2",
            -9,
            "steps",
            TimeoutCause.NEVER_ENDS,
            "negative",
        ),
        ("while n > 0:\n        n -= 1", 10**6, "steps", TimeoutCause.TOO_SLOW, "grows as n."),
        (
            "seen = []\n    while len(seen) < n:\n        seen.append(0)",
            10**6,
            "steps",
            TimeoutCause.TOO_SLOW,
            "grows as n.",
        ),
        ("return sum(1 for a in range(n) for b in range(n))", 900, "steps", TimeoutCause.TOO_SLOW, "grows as n^2."),
        (
            "q = [n]\n    while len(q) > 0:\n        k = q.pop()\n        q += [k - 1] * (k > 0)",
            10**6,
            "steps",
            TimeoutCause.TOO_SLOW,
            "grows as n.",
        ),
        (
            "c = [0]\n    def more(): c[0] += 1; return c[0] < n\n    while more(): pass",
            10**6,
            "steps",
            TimeoutCause.TOO_SLOW,
            "grows as n.",
        ),
        (
            "return 0 if n == 0 else g(n - 1, tag)\ndef g(n, tag):\n    return 1 if n == 0 else f(n - 1, tag)",
            -9,
            "recursion",
            TimeoutCause.NEVER_ENDS,
            "no nearer to a base case",
        ),
        (FIB, 40, "steps", TimeoutCause.TOO_SLOW, "grows as 1.6^n."),
        ("return len([0] * (n * n))", 10**5, "memory", TimeoutCause.TOO_MUCH_MEMORY, "Line 2"),
        ("return 3 ** n % 7", 10**9, "steps", TimeoutCause.STUCK_IN_C, "inside C"),
    ],
)
def test_each_cause_is_diagnosed_with_its_evidence(examine, body, n, cause, diagnosis, words):
    found = examine(body, n, cause)
    assert (found.cause, found.driver) == (diagnosis, "n")
    assert words in " ".join(found.evidence)
    finishes, overruns = found.boundary
    assert (finishes.finished, overruns.finished, abs(finishes.size - overruns.size)) == (True, False, 1)


def test_the_heat_the_stack_and_the_window_show_the_cut_off(examine):
    found = examine("total = 0\n    for i in range(n):\n        total += i\n    return total", 10**6)
    assert found.heat[4] > 4000 and found.heat[2] == 1 and 5 not in found.heat
    assert int(found.stack[-1].variables["i"]) > 4000
    assert (found.window[0].line, found.window[0].variables) == (2, {"n": "1000000", "tag": "'abc'"})
    last = found.window[-1]  # just before the loop takes its next item
    assert (last.line, last.variables["i"]) == (3, found.stack[-1].variables["i"])


def test_a_rerun_finishes_under_a_larger_budget_and_can_be_stopped(servers, make_task):
    task, ignore = make_task(f"def f(n, tag): {FIB}"), lambda _: None
    assert rerun(servers, task, SUITE, ("(20, '')", ""), 10**6, ignore).output == "6765"
    seen = []
    with pytest.raises(Cancelled):
        rerun(servers, task, SUITE, ("(90, '')", ""), 10**12, seen.append, lambda _: len(seen) < 2)
    assert 0 < seen[0].steps < seen[1].steps


def test_a_proposal_removes_the_timeouts_and_is_previewed(servers, make_task):
    task, settings = (
        make_task("def f(n, tag):\n    while n != 0:\n        n -= 1\n    return tag", "f(3, 'a')\nf(0, '')"),
        Settings(80),
    )
    *_, suite = FuzzJob(task, settings).run(servers)
    first, *_, last = filter(None, propose(servers, task, suite, settings))
    assert (first.effect, last.preview.constraint, last.effect.tally.timeouts, last.safe) == (None, "n >= 0", 0, True)
    assert last.preview.timeouts == (suite.tally.timeouts,) * 2 and last.preview.seeds == (0, 2)
    assert preview(servers, task, suite, "n > 0").seeds == (1, 2)
    assert "NameError" in preview(servers, task, suite, "m > 0").error
    assert "not a Python expression" in preview(servers, task, suite, "n >").error


def test_a_known_timeout_that_a_new_seed_misses_still_counts(servers, make_task):
    task = make_task("def f(n):\n    while hash(str(n)[::-1]) == hash('918273'):\n        pass\n    return n", "f(3)")
    known = [Finding(FindingKind.TIMEOUT, "steps", "(372819,)", "")]

    def timeouts(constraint):
        def run():
            yield (yield from fuzzed(servers, task.decided(Decision(constraint)), Settings(10), 1, known))

        return list(run())[-1].tally.timeouts

    assert (timeouts("n < 400000"), timeouts("n < 300000")) == (1, 0)


def test_a_dropped_test_leaves_the_mutants_to_the_others(servers, make_task):
    task = make_task("def f(n):\n    return n * 3 + 2", "assert f(5) == 17\nassert f(9) == 29")
    *_, whole = FuzzJob(task, Settings(20)).run(servers)
    killers = tuple({(mutant.input, "") for mutant in whole.trail.mutants if mutant.killed_by})
    *_, suite = FuzzJob(task.decided(Decision(dropped_tests=killers)), Settings(20)).run(servers)
    assert suite.tally.killed == whole.tally.killed > 0


def test_a_proposal_keeps_a_seed_that_is_costly(servers, make_task):
    task = make_task("def f(n):\n    return sum(1 for a in range(n) for b in range(n))", "f(3)\nf(90)\nf(1100)")
    *_, suite = FuzzJob(task, Settings(60)).run(servers)
    assert any(finding.seed for finding in suite.trail.findings)
    assert not any(one.preview.seeds[0] for one in islice(filter(None, propose(servers, task, suite, Settings(60))), 1))


def test_the_mutator_aims_inside_a_constraint(servers, make_task):
    task = replace(
        make_task("def f(n, s): return n", "f(3, 'ab')"), decision=Decision("5000 <= n < 5010 and len(s) <= 2")
    )
    *_, suite = FuzzJob(task, Settings(60)).run(servers)
    assert suite.status is Status.OK
    assert all(5000 <= n < 5010 and len(s) <= 2 for n, s in (decode(test.input) for test in suite.tests[1:]))


def test_a_call_that_ends_just_past_its_limit_still_shows_its_locals(examine):
    found = examine("total = 0\n    for a in range(n): total += a\n    for b in range(n): total += b", 3000)
    assert found.cause is TimeoutCause.TOO_SLOW
    assert found.stack[-1].variables["n"] == "3000"
