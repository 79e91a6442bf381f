"""A Python program's tests share a process, and each gives what it would in a process of its own."""

import subprocess
import sys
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
from fuzzeval.engine.targets.failures import verdict_of
from fuzzeval.engine.targets.process import executor
from fuzzeval.engine.toolchains.build_folder import BuildFolder
from fuzzeval.sandbox.child import Child

MANY_ECHOES = [Case.of((repr((f"{n}\n",)), ""), repr(f"{n}\n"), "core") for n in range(40)]
ECHOES = MANY_ECHOES[:12]


FAST_IO = """\
import os, sys
from io import BytesIO, IOBase
class Out(IOBase):
    def __init__(self):
        self.buffer = BytesIO()
        self.write = lambda text: self.buffer.write(text.encode())
    def flush(self):
        os.write(1, self.buffer.getvalue())
        self.buffer.truncate(0), self.buffer.seek(0)
if "LOCAL" not in os.environ and not os.path.exists("input.txt"):
    sys.stdout = Out()
print(int(os.read(0, os.fstat(0).st_size)))
"""


@pytest.fixture
def alone(monkeypatch):
    started, program = [], BuildFolder.program

    def noting(self, command, cpu_s, stdin, *rest):
        started.append(stdin)
        return program(self, command, cpu_s, stdin, *rest)

    monkeypatch.setattr(BuildFolder, "program", noting)
    return started


@pytest.fixture
def run(servers, task_of, alone):
    """The outcomes of a program that should echo its input, and the input of each run that had its own process."""

    def outcomes(source, cases=ECHOES, carry_on=False, **row):
        task = task_of(inputs=["1\n"], outputs=["1\n"], language="python", **row)
        with (
            target_for(servers, task, None, Checks("none", "none")) as target,
            closing(target.start(source)) as ready,
        ):
            return [outcome for _, outcome in ready.run(Batch(cases), carry_on=carry_on)], alone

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
        "out = open(1, 'w')\ndef say(text): out.write(text)\nsay(input() + '\\n')",
        "class Writer:\n    def __del__(self): print(*lines)\nwriter = Writer()\nlines = [input()]",
        "import sys\nclass Last:\n    def __del__(self): print(sys.stdin.read(), end='')\nlast = Last()",
        "import sys\nprint('#' * 100_000, file=sys.stderr)\nprint(input())",
        "import gc, types\nassert gc.isenabled()\ngc.disable()\nprint(input())",
        FAST_IO,
        "import random\nassert random.random() != 0.13436424411240122\nrandom.seed(1)\nprint(input())",
        "assert 'seen' not in globals()\nseen = input()\nprint(seen)",
    ],
)
def test_one_process_takes_all_the_inputs(run, source):
    outcomes, started = run(source)
    assert outcomes == [case.expected for case in ECHOES]
    assert not started
    assert run(source, ECHOES[:1]) == ([ECHOES[0].expected], ["0\n"])


def test_each_run_gets_the_preludes_names_afresh(servers, task_of, alone):
    prelude = "from sys import stdin as given, stdout\nfrom math import *\ndel pow\nseen = []\n"
    source = "assert not seen and gcd(4, 6) == 2 and pow(2, 3, 5) == 3\nseen.append(gcd := 0)\n"
    echo = replace(task_of(inputs=["1\n"], outputs=["1\n"], language="python"), prelude=prelude)
    with (
        target_for(servers, echo, None, Checks("none", "none")) as target,
        closing(target.start(f"{source}stdout.write(given.read())")) as ready,
    ):
        assert [outcome for _, outcome in ready.run(Batch(ECHOES))] == [case.expected for case in ECHOES]
    assert not alone


@pytest.mark.parametrize(
    ("source", "shares"),
    [
        ("stderr.write('noise')\nstdout.write(stdin.read())", True),
        ("print(eval('gcd(0, ' + input() + ')'))", True),
        ("assert np.geterr()['over'] == 'warn'\nnp.seterr(all='raise')\nprint(input())", False),
    ],
)
def test_listed_tests_share_a_process_under_a_judges_prelude(servers, task_of, alone, source, shares):
    texts = [f"{n}\n" for n in range(3)]
    echo = task_of(input_output={"inputs": texts, "outputs": texts}, language="python")
    with target_for(servers, echo, None, Checks("none", "none")) as target:
        assert grade(target, source).passed
    assert [text for text in alone if text in texts] == ([] if shares else texts)


@pytest.mark.parametrize(
    "holder",
    [
        "math",
        "builtins",
        "collections.Counter",
        "copy.deepcopy",
        "collections.abc",
        "collections.Counter.update",
        "sys.__stderr__",
    ],
)
def test_what_a_run_leaves_behind_cannot_pass_the_next(run, holder):
    source = "import builtins, collections, copy, math, sys\nH.n = getattr(H, 'n', -1) + 1\nprint(H.n)"
    outcomes, _ = run(source.replace("H", holder), ECHOES[:3])
    assert outcomes == [Returned(repr("0\n"))] * 3


@pytest.mark.parametrize(
    "source",
    [
        "import os\nprint(input(), flush=True)\nos._exit(0)",
        "import numpy\nassert not hasattr(numpy, 'seen')\nnumpy.seen = input()\nprint(numpy.seen)",
        "import os\nassert not os.getenv('SEEN')\nos.environ['SEEN'] = input()\nprint(os.getenv('SEEN'))",
        "import os as system\nassert system.umask(0)\nprint(input())",
        "open('kept', 'a').write(input())\nprint(open('kept').read())",
        "import os\nos.mkdir('made')\nprint(input())",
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
    assert started == ["9\n"]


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


def test_carrying_on_needs_only_one_process_for_a_failure(run):
    outcomes, started = run("n = int(input())\nprint(n if n % 3 == 0 else 6 // (n % 3 - 2))", MANY_ECHOES, True)
    assert outcomes[::3] == [case.expected for case in MANY_ECHOES[::3]]
    assert set(outcomes[1::3]) == {Returned(repr("-6\n"))}
    assert {(one.detail[:24], one.line) for one in outcomes[2::3]} == {("raises ZeroDivisionError", 2)}
    assert started == ["1\n"]


def test_a_failure_that_sharing_caused_ends_the_sharing(run):
    source = "import re\nkept = type(re.I)\nprint(getattr(kept, 'n', input()))\nkept.n = -1"
    assert run(source, ECHOES[:4], True) == ([case.expected for case in ECHOES[:4]], ["1\n", "2\n", "3\n"])


def test_a_long_output_comes_whole(run):
    cases = [case.expecting(repr("x" * size + "\n")) for case, size in zip(ECHOES, (70_000, 5 << 20, 1), strict=False)]
    source = "print('x' * (70_000, 5 << 20, 1)[int(input())])"
    assert run(source, cases)[0] == [case.expected for case in cases]


def test_the_process_is_given_no_expected_output(run, monkeypatch):
    sent, send = [], Child.send
    monkeypatch.setattr(Child, "send", lambda self, message: (sent.append(message), send(self, message)))
    _, started = run("print('terces'[::-1])", [case.expecting("'secret'") for case in ECHOES])
    assert sent
    assert not started
    assert "secret" not in repr(sent)


def test_the_recursion_limit_leaves_as_much_room_as_in_a_new_process(run):
    source = "def f(n):\n    try: return f(n + 1)\n    except RecursionError: return n\nprint(f(0))"
    (own,), started = run(source, ECHOES[:1])
    assert own.value == repr(subprocess.check_output([sys.executable, "-c", source], text=True))
    assert run(source, [case.expecting(own.value) for case in ECHOES])[0] == [own] * len(ECHOES)
    assert len(started) == 1
