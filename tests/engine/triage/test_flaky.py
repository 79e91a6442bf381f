import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.job import GradeJob
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.triage.flaky import diagnose_flaky, tally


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
    assert [factor for factor, varies in found.proof.items() if varies] == [cause]
    assert (found.input, found.line, len(found.outputs), found.remedies[0].name) == ("(6,)", 5, 2, remedy)
    *_, counts = tally(servers, task, suite, found, 3)
    assert counts.total() == 3 and len(counts) > 1

    cured = task.decided(found.remedies[0].decision)
    *_, suite = FuzzJob(cured, Settings(15)).run(servers)
    assert (suite.tally.dropped, suite.tally.tests) == (0, 15)
    *_, graded = GradeJob(cured, suite, (("", source),)).run(servers)
    assert graded.grade.strict_passed


def test_a_reference_with_two_causes_is_offered_both_pins(servers, make_task):
    task = make_task("import random, time\ndef f(n):\n    return n, random.random(), time.time()", "f(1)")
    *_, suite = FuzzJob(task, Settings(5)).run(servers)
    best = diagnose_flaky(servers, task, suite, suite.trail.findings[0]).remedies[0]
    *_, suite = FuzzJob(task.decided(best.decision), Settings(5)).run(servers)
    assert (best.decision.pinned_factors, suite.tally.dropped, suite.tally.tests) == (("random", "clock"), 0, 5)
