"""A program whose process someone else kills is graded again, however it is run."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import psutil
import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.job import GradeJob
from fuzzeval.engine.grade.workbench import Workbench
from fuzzeval.engine.model.grade import Checks, Graded, Verdict
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.sessions.api import Sandbox

QUIET = Checks("none", "none")
DOUBLE = "def f(n):\n    return 2 * n\n"
PYTHON_TASK = Task("T/1", "t", "f", reference=DOUBLE, base_tests="assert f(3) == 6")
SLEEPS = "import ctypes, time\nctypes.CDLL(None).prctl(15, b'to be killed')\ntime.sleep(0.6)\n"
C_SLEEPS_ON = """#include <sys/prctl.h>
int usleep(unsigned);
int f(int n) {{
    static int calls;
    if (n {} 3 && !calls++) {{ prctl(15, "to be killed"); usleep(400000); prctl(15, "awake"); }}
    return n / 2;
}}
"""


@pytest.fixture
def killed_once(eventually):
    def sleeper():
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.name() == "to be killed":
                    return process
        return None

    @contextmanager
    def meanwhile(number=signal.SIGKILL):
        with ThreadPoolExecutor(1) as thread:
            killing = thread.submit(lambda: eventually(sleeper).send_signal(number))
            yield
            killing.result()

    return meanwhile


def verdict_in_a_job(servers, task, suite, source):
    events = GradeJob(task, suite, (("1", source),), QUIET).run(servers)
    [graded] = [event for event in events if isinstance(event, Graded)]
    return graded.grade.verdict


def test_a_job_grades_a_killed_program_again(servers, killed_once):
    with killed_once(signal.SIGTERM):
        assert verdict_in_a_job(servers, PYTHON_TASK, None, SLEEPS + DOUBLE) is Verdict.PASS


def test_a_workbench_does_too_and_keeps_its_settings(servers, killed_once):
    with closing(Workbench(target_for(servers, PYTHON_TASK))) as bench, killed_once():
        bench.target.checks = QUIET
        assert bench.grade(SLEEPS + DOUBLE).verdict is Verdict.PASS
        assert bench.target.checks == QUIET


@pytest.mark.parametrize("sleeps_on", ["==", "!="], ids=["a base test", "a generated test"])
def test_a_killed_compiled_program_is_graded_again(servers, need, killed_once, sleeps_on):
    need("c")
    tests, harness = "int main(void) { assert(f(3) == 1); }", Harness("c", Style.MAIN)
    task = Task("T/2", "t", "f", reference="int f(int n) { return n / 2; }", base_tests=tests, harness=harness)
    *_, suite = FuzzJob(task, Settings(10)).run(servers)
    with killed_once():
        assert verdict_in_a_job(servers, task, suite, C_SLEEPS_ON.format(sleeps_on)) is Verdict.PASS


def test_a_program_that_kills_itself_crashes_and_costs_no_other_thread_its_verdict():
    source = f"import os, signal\nos.kill(os.getpid(), signal.SIGKILL)\n{DOUBLE}"
    with Sandbox() as one, Sandbox() as other, ThreadPoolExecutor(1) as thread:
        right, verdicts = thread.submit(other.grade, PYTHON_TASK, SLEEPS + DOUBLE, None), set()
        while not (verdicts and right.done()):
            verdicts.add(one.grade(PYTHON_TASK, source, None).verdict)
        assert (right.result().verdict, verdicts) == (Verdict.PASS, {Verdict.CRASH})


def test_a_kept_workbench_is_made_again_once_its_jails_have_been_closed():
    def expected_for(text):
        bench = sandbox.bench("key", 1, lambda: (PYTHON_TASK, None, QUIET))
        return [attempt.expected for attempt in bench.run(DOUBLE, [(text, "")])]

    with Sandbox() as sandbox:
        assert expected_for("(4,)") == ["8"]
        sandbox.servers.close()
        assert expected_for("(5,)") == ["10"]
