"""A Python program's generated tests share a process, and each gives what it would in a process of its own."""

from contextlib import closing
from dataclasses import replace

import pytest

from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.guest.values.outcomes import Returned
from fuzzeval.engine.model import task
from fuzzeval.engine.model.grade import Checks, Verdict
from fuzzeval.engine.model.suite import Status, Suite
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import RunMode
from fuzzeval.engine.targets.failures import verdict_of
from fuzzeval.engine.targets.process import executor
from fuzzeval.engine.toolchains.build_folder import BuildFolder

MANY_ECHOES = [Case.of((repr((f"{n}\n",)), ""), repr(f"{n}\n"), "core") for n in range(40)]
ECHOES = MANY_ECHOES[:12]


@pytest.fixture
def run(servers, task_of, monkeypatch):
    """The outcomes of a program that should echo its input, and the standard input of each process."""
    started, program = [], BuildFolder.program

    def noting(self, command, cpu_s, stdin, *rest):
        started.append(stdin)
        return program(self, command, cpu_s, stdin, *rest)

    monkeypatch.setattr(BuildFolder, "program", noting)

    def outcomes(source, cases=ECHOES, votes=False, **row):
        task = task_of(inputs=["1\n"], outputs=["1\n"], language="python", **row)
        with (
            target_for(servers, task, None, Checks("none", "none")) as target,
            closing(target.start(source, RunMode(votes=votes))) as ready,
        ):
            return [outcome for _, outcome in ready.run(Batch(cases))], started

    return outcomes


@pytest.mark.parametrize(
    "source",
    [
        "print(input())",
        "print(int(open(0).read()))",
        "print(int(open('/dev/stdin').read()))",
        "import os\nos.write(1, os.read(0, os.fstat(0).st_size))",
        "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.read())\nsys.stdout.close()\nsys.stdin.close()",
        "with open(0) as given, open(1, 'w') as out: out.write(given.read())",
        "import io, sys\nsys.stdin = io.StringIO(sys.stdin.read())\nprint(input())\nsys.exit()",
        "import threading\nthreading.stack_size(1 << 26)\nthreading.Thread(target=lambda: print(input())).start()",
        "import atexit\natexit.register(print, input())",
        "import sys\nassert sys.getrecursionlimit() != 4321\nsys.setrecursionlimit(4321)\nprint(input())",
        "from decimal import *\nassert getcontext().prec == 28\ngetcontext().prec = 5\nprint(input())",
        "import numpy\nassert not hasattr(numpy, 'seen')\nnumpy.seen = input()\nprint(numpy.seen)",
        "import os\nassert not os.getenv('SEEN')\nos.environ['SEEN'] = input()\nprint(os.getenv('SEEN'))",
        "import random\nassert random.random() != 0.13436424411240122\nrandom.seed(1)\nprint(input())",
        "assert 'seen' not in globals()\nseen = input()\nprint(seen)",
    ],
)
def test_one_process_takes_all_the_inputs(run, source):
    outcomes, started = run(source)
    assert outcomes == [case.expected for case in ECHOES]
    assert len(started) == 1


def test_each_run_gets_the_preludes_names_afresh(servers, task_of):
    prelude = "from sys import stdin as given, stdout\nfrom math import *\ndel pow\nseen = []\n"
    source = "assert not seen and gcd(4, 6) == 2 and pow(2, 3, 5) == 3\nseen.append(gcd := 0)\n"
    echo = replace(task_of(inputs=["1\n"], outputs=["1\n"], language="python"), prelude=prelude)
    with (
        target_for(servers, echo, None, Checks("none", "none")) as target,
        closing(target.start(f"{source}stdout.write(given.read())", RunMode(votes=True))) as ready,
    ):
        assert [outcome for _, outcome in ready.run(Batch(ECHOES))] == [case.expected for case in ECHOES]


@pytest.mark.parametrize(
    "holder", ["math", "builtins", "collections.Counter", "copy.deepcopy", "collections.abc", "sys.__stderr__"]
)
def test_what_a_run_leaves_behind_cannot_pass_the_next(run, holder):
    source = "import builtins, collections, copy, math, sys\nH.n = getattr(H, 'n', -1) + 1\nprint(H.n)"
    outcomes, _ = run(source.replace("H", holder), ECHOES[:3])
    assert outcomes == [Returned(repr("0\n"))] * 3


@pytest.mark.parametrize(
    "source",
    [
        "import os\nprint(input(), flush=True)\nos._exit(0)",
        "import builtins\nprint(input())\nbuiltins.input = None",
        "import sys\nprint(input(), file=sys.stdout)\nprint(file=sys.stderr)\nsys.stderr.close()",
        "import threading, time\nthreading.Thread(target=time.sleep, args=[9], daemon=True).start()\nprint(input())",
    ],
)
def test_a_program_that_spoils_its_process_still_passes(run, source):
    assert run(source, ECHOES[:3])[0] == [case.expected for case in ECHOES[:3]]


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ("print('more')", Verdict.WRONG),
        ("raise SystemExit(3)", Verdict.CRASH),
        ("f = lambda: f(); f()", Verdict.EXCEPTION),
        ("bytearray(1 << 40)", Verdict.MEMORY),
        ("sum(range(10**12))", Verdict.TIMEOUT),
    ],
)
def test_a_failure_comes_from_a_process_of_its_own(run, fault, verdict):
    outcomes, started = run(f"n = int(input())\nprint(n)\nif n == 9: {fault}", ECHOES[:10], time_limit=0.2)
    assert outcomes[:9] == [case.expected for case in ECHOES[:9]]
    assert outcomes[9] != ECHOES[9].expected
    assert verdict_of(outcomes[9]) is verdict
    assert started[1:] == ["9\n"]


def test_a_program_that_is_costly_on_every_input_takes_fewer_tests_and_passes(servers, task_of, monkeypatch):
    monkeypatch.setattr(executor, "_GENERATED_TOTAL_S", 0.0)
    tests = tuple(task.Test(case.texts[0], case.expected_text, task.Tier.CORE) for case in MANY_ECHOES)
    echo = task_of(inputs=["1\n"], outputs=["1\n"], language="python")
    with target_for(servers, echo, Suite(Status.OK, tests=tests), Checks("none", "none")) as target:
        found = grade(target, "sum(range(300_000))\nprint(input())")
        assert (found.passed, found.detail) == (True, "is costly on every input, so 29 tests were left out")
        assert not grade(target, "print(input().replace('39', '4'))").passed


def test_a_costly_program_takes_the_same_sample_wherever_its_time_ran_out():
    cases = [case._replace(is_own=at == 5) for at, case in enumerate(MANY_ECHOES)]
    batch = Batch(cases)
    sample = batch.sample_after(0)
    assert len(sample) == 11
    assert {cases[5], cases[-1]} <= set(sample)
    for taken in range(len(cases)):
        assert batch.sample_after(taken) == [case for case in cases[taken:] if case in sample]


def test_a_program_that_only_votes_keeps_its_process_for_other_answers(run):
    outcomes, started = run("print(-1)", votes=True)
    assert (set(outcomes), len(outcomes), len(started)) == ({Returned(repr("-1\n"))}, len(ECHOES), 1)


def test_the_process_is_given_no_expected_output(run):
    _, started = run("print('secret')", [case.expecting("'secret'") for case in ECHOES])
    assert len(started) == 1
    assert "secret" not in started[0]


def test_the_recursion_limit_leaves_as_much_room_as_in_a_new_process(run):
    source = "def f(n):\n    try: return f(n + 1)\n    except RecursionError: return n\nprint(f(0))"
    (alone,), started = run(source, ECHOES[:1])
    assert run(source, [case.expecting(alone.value) for case in ECHOES])[0] == [alone] * len(ECHOES)
    assert len(started) == 2
