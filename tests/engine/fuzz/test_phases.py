from fuzzeval.engine.fuzz import job, large
from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.engine.model.task import Task

WAITS = "import select\ndef f(n):\n    select.select([], [], [], {})\n    return n + 1\n"


def test_a_job_announces_each_phase(servers, monkeypatch):
    phases = []
    monkeypatch.setattr(servers, "announce", phases.append)
    task = Task("t", "own", "f", reference=WAITS.format(0.04), base_tests="assert f(1) == 2")
    *_, suite = job.FuzzJob(task, Settings(target=3, max_execs=6)).run(servers)
    order = ["running base tests", "searching", "killing mutants", "rechecking", "checking examples"]
    assert list(dict.fromkeys(phases)) == order
    assert 0 < suite.tally.steps < suite.tally.step_budget


def test_the_budget_holds_while_the_base_tests_run(fuzz, monkeypatch):
    monkeypatch.setattr(job, "_LEAST_FIRST_TESTS_S", 0.0)
    suite = fuzz(WAITS.format(1), "for n in range(10_000): assert f(n) == n + 1", time_budget_s=0.5)
    assert (suite.status, suite.tests) == (Status.BUDGET, ())
    assert "while the reference ran its base tests" in suite.reason


def test_a_search_can_be_stopped_after_one_slow_input(fuzz):
    suite = fuzz(WAITS.format(0.2), "assert f(1) == 2", time_budget_s=0.01)
    assert suite.status is Status.BUDGET
    assert suite.tally.execs <= 2


def test_no_large_test_is_begun_once_the_time_is_up(servers):
    prompt = "Add them up.\n\nConstraints:\n\n1 <= nums.length <= 10^4\n0 <= nums[i] <= 9\n"
    reference = "def f(nums: list[int]) -> int:\n    return sum(nums)\n"
    task = Task("t", "own", "f", prompt=prompt, reference=reference, base_tests="assert f([1, 2]) == 3")
    *_, suite = job.FuzzJob(task, Settings(target=5), large=False).run(servers)
    late = large.with_large_tests(servers, task, suite, 0, deadline=0.0)
    assert (late.large, late.reason) == ((), "the time ran out while its large tests were made")
