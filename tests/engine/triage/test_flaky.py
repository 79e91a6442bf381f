import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.job import GradeJob
from fuzzeval.engine.model.suite import FindingKind, Settings
from fuzzeval.engine.triage.flaky import diagnose_flaky, tally
from fuzzeval.engine.triage.remedies import remedies


@pytest.mark.parametrize(
    ("cause", "prelude", "flaky", "remedy"),
    [
        ("random", "import random", "random.random()", "pin-seed"),
        ("random", "import random", "1 + random.random() / 1e7", "tolerance"),
        ("clock", "import time", "time.time_ns()", "pin-clock"),
        ("state", "calls = []", "calls.append(n) or len(calls)", "isolate"),
        ("hash-order", "", "list({'a', 'b', 'c', 'd'})", "unordered"),
        ("hash-order", "", "', '.join({'ab', 'ba', 'cc', 'dd'})", "unordered"),
    ],
)
def test_the_cause_is_proved_and_its_remedy_works_in_fuzzing_and_grading(
    servers, make_task, cause, prelude, flaky, remedy
):
    source = f"{prelude}\ndef f(n):\n    out = n\n    if n > 5:\n        out = {flaky}\n    return out"
    task = make_task(source, "assert f(1) == 1")
    *_, suite = FuzzJob(task, Settings(15)).run(servers)
    found = diagnose_flaky(servers, task, suite, suite.trail.findings[-1])
    best = remedies(task, suite, FindingKind.FLAKY)[0]
    assert [factor for factor, varies in found.proof.items() if varies] == [cause]
    assert (found.input, found.line, len(found.outputs), best.name) == ("(6,)", 5, 2, remedy)
    *_, counts = tally(servers, task, suite, found, 3)
    assert counts.total() == 3 and len(counts) > 1

    cured = task.decided(best.decision)
    *_, suite = FuzzJob(cured, Settings(15)).run(servers)
    assert (suite.tally.dropped, suite.tally.tests) == (0, 15)
    *_, graded = GradeJob(cured, suite, (("", source),)).run(servers)
    assert graded.grade.strict_passed


def test_a_reference_with_two_causes_is_offered_both_pins(servers, make_task):
    task = make_task("import random, time\ndef f(n):\n    return str((n, random.random(), time.time()))", "f(1)")
    *_, suite = FuzzJob(task, Settings(5)).run(servers)
    proof = diagnose_flaky(servers, task, suite, suite.trail.findings[0]).proof
    best = remedies(task, suite, FindingKind.FLAKY, list(filter(proof.get, proof)))[0]
    *_, suite = FuzzJob(task.decided(best.decision), Settings(5)).run(servers)
    assert (best.decision.pinned_factors, suite.tally.dropped, suite.tally.tests) == (("random", "clock"), 0, 5)


@pytest.mark.parametrize(
    ("result", "field"),
    [("{{'n': {}, 'at': {}}}", "at"), ("({}, {})", 1), ("[{{'n': {}, 'at': {}}}]", "at"), ("Row({}, {})", "at")],
)
def test_one_field_is_ignored_and_the_others_still_count(servers, make_task, result, field):
    def program(n, at):
        row = "@dataclasses.dataclass\nclass Row:\n    n: int\n    at: int"
        return f"import dataclasses, time\n{row}\ndef f(n):\n    return {result.format(n, at)}"

    task = make_task(program("n", "time.time_ns()"), "assert [f(1), f(5)]")
    *_, suite = FuzzJob(task, Settings(5)).run(servers)
    best = remedies(task, suite, FindingKind.FLAKY)[0]
    assert best.decision.ignore == (field,) and not best.may_fail_right_programs
    cured = task.decided(best.decision)
    *_, suite = FuzzJob(cured, Settings(5)).run(servers)
    events = GradeJob(cured, suite, (("a", program("n", "0")), ("b", program("1", "0")))).run(servers)
    assert (suite.tally.tests, [one.grade.passed for one in events if hasattr(one, "grade")]) == (5, [True, False])


def test_a_results_only_field_is_never_ignored(servers, make_task):
    task = make_task("import time\ndef f(n):\n    return {'at': time.time_ns()}", "f(1)")
    *_, suite = FuzzJob(task, Settings(5)).run(servers)
    assert [remedy.name for remedy in remedies(task, suite, FindingKind.FLAKY)] == ["pin-clock", "skip"]
