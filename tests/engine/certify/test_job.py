from dataclasses import replace

import pytest

from fuzzeval.engine.certify.confidence import NO_OUTPUT, fingerprints
from fuzzeval.engine.certify.draws import Draws
from fuzzeval.engine.certify.job import MarkJob
from fuzzeval.engine.certify.model import DrawBlock, Undrawn
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.targets.choice import target_for


@pytest.fixture(scope="module")
def task(make_task):
    return make_task("def f(n): return 60 // (n - 5)", "assert f(6) == 60\nassert f(11) == 10")


def numbers(tests):
    return [decode(test.input)[0] for test in tests]


def test_draws_repeat_by_seed_keep_duplicates_and_skip_what_the_reference_rejects(servers, task):
    def draw(block, count, seed=0):
        return numbers(Draws(target_for(servers, task, None), seed).tests(block, count))

    label = draw(DrawBlock.LABEL, 150)
    assert len(label) == 150 > len(set(label)) > 15
    assert 5 not in label and min(label) >= 1
    assert draw(DrawBlock.LABEL, 20) == label[:20] != draw(DrawBlock.EVALUATION, 20)
    assert draw(DrawBlock.LABEL, 20, seed=1) != label[:20]


def test_the_generator_does_not_drift(servers, task):
    drawn = numbers(Draws(target_for(servers, task, None), 0).tests(DrawBlock.LABEL, 4000))
    assert sum(drawn[:2000]) / 2000 == pytest.approx(sum(drawn[2000:]) / 2000, abs=0.8)


def test_a_flaky_output_is_never_drawn(servers, make_task):
    task = make_task("import random\ndef f(n): return random.random() if n > 12 else n", "assert f(6) == 6")
    assert max(numbers(Draws(target_for(servers, task, None), 0).tests(DrawBlock.LABEL, 50))) <= 12


def test_the_inputs_for_agreement_need_no_reference(servers, task):
    with_it, without = (
        Draws(target_for(servers, one, None), 0).inputs(DrawBlock.AGREEMENT, 50)
        for one in (task, replace(task, reference=""))
    )
    assert with_it == without and len(set(with_it)) > 10


@pytest.mark.parametrize(
    "on_some",
    [
        "return 0.5",
        "raise ValueError",
        "while True: n += 1",
        "\n        while True:\n            try: g()\n            except: pass",
    ],
)
def test_the_whole_block_is_run_past_each_failure(servers, task, on_some):
    on_some = on_some if on_some.startswith("\n") else f"\n        {on_some}"
    program = f"def g(): pass\ndef f(n):\n    if n % 7 == 0:{on_some}\n    return 60 // (n - 5)\n"
    drawn = numbers(Draws(target_for(servers, task, None), 0).tests(DrawBlock.LABEL, 150))
    (marked,) = MarkJob(task, None, {DrawBlock.LABEL: 150}, 0, (("p", program),)).run(servers)
    assert marked.marks == "".join("0" if n % 7 == 0 else "1" for n in drawn)
    assert marked.failure.input == "(7,)"


@pytest.mark.parametrize("program", ["", "def f(:", "import os\ndef f(n): os._exit(0)", "def f(n):\n    while n: pass"])
def test_a_program_that_gives_nothing_fails_everything(servers, task, program):
    label, outputs = MarkJob(task, None, {DrawBlock.LABEL: 30, DrawBlock.AGREEMENT: 5}, 0, (("p", program),)).run(
        servers
    )
    assert (label.marks, fingerprints(outputs.marks)) == ("0" * 30, [NO_OUTPUT] * 5)


def test_a_task_without_a_reference_gives_no_labels(servers, task):
    job = MarkJob(replace(task, reference=""), None, {DrawBlock.LABEL: 30}, 0, (("p", "def f(n): return n"),))
    assert list(job.run(servers)) == [Undrawn(DrawBlock.LABEL, "it has no reference")]


def test_a_slow_program_that_passes_the_suite_is_waited_for(servers, task):
    slow = "def f(n):\n    for _ in range(1_100_000 * (n > 15)): pass\n    return 60 // (n - 5)"
    job = MarkJob(task, None, {DrawBlock.LABEL: 30}, 0, (("proven", slow), ("other", slow)), frozenset(["proven"]))
    proven, other = job.run(servers)
    assert (proven.marks, other.failure.actual) == ("1" * 30, "runs out of steps")
    assert decode(other.failure.input)[0] > 15


def marks_of(servers, task, programs, **more):
    return list(MarkJob(task, None, {DrawBlock.LABEL: 30}, 0, tuple(programs.items()), **more).run(servers))


def test_programs_that_differ_only_in_names_are_run_once(servers, task):
    program = "import os\ndef f(n):\n    {0} = os.urandom(8)\n    return {0}"
    one, other = marks_of(servers, task, {name: program.format(name) for name in "ab"})
    assert (one.key, other.key) == ("a", "b") and one.failure == other.failure


def test_a_failure_names_the_programs_own_variable(servers, task):
    one, other = marks_of(servers, task, {name: f"def f(n):\n    {name} += n" for name in "ab"})
    assert "'a'" in one.failure.actual and "'b'" in other.failure.actual


def test_a_program_takes_only_the_blocks_that_are_wanted(servers, task):
    programs = {"a": "def f(n): return n", "b": "def f(n): return n  # too", "c": "def f(n): return 0"}
    unwanted = frozenset((key, DrawBlock.LABEL) for key in "ac")
    assert [marked.key for marked in marks_of(servers, task, programs, unwanted=unwanted)] == ["b"]


def test_work_on_a_huge_number_fails_only_its_own_test(servers, task):
    program = "def f(n):\n    return 3 ** 3 ** (n * 3) if n == 7 else 60 // (n - 5)"
    drawn = numbers(Draws(target_for(servers, task, None), 0).tests(DrawBlock.LABEL, 30))
    (marked,) = marks_of(servers, task, {"p": program})
    assert marked.marks == "".join("0" if n == 7 else "1" for n in drawn)
    assert (marked.failure.input, marked.failure.actual) == ("(7,)", "runs out of steps")


def test_marks_are_the_same_whether_or_not_slow_programs_came_before(servers, task):
    slow = "def f(n):\n    for _ in range(1_100_000 * (n > {})): pass\n    return 60 // (n - 5)"
    programs = {"slow": slow.format(15), "quick": slow.format(10**9), "also slow": slow.format(12)}
    alone = [marked for key, source in programs.items() for marked in marks_of(servers, task, {key: source})]
    assert marks_of(servers, task, programs) == alone
