import subprocess
import sys

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.suite import OracleKind, Status, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.model.task import Test as Case
from fuzzeval.engine.targets.base import WHOLE_TESTS
from fuzzeval.engine.targets.choice import reproduction

TASK = Task('T/"""\nraise SystemExit(7)', "t", "f", reference="def f(x, *, by=1):\n    return [x, by]\n")
CHECKER = "def accepts(output, x, by):\n    return output[0] == x\n"


@pytest.fixture
def run(tmp_path):
    def script(source, oracle=OracleKind.EXACT, expected="[0.3, 2]"):
        checker = CHECKER if oracle is OracleKind.CUSTOM else ""
        suite = Suite(Status.OK, tests=(Case("()", "0", Tier.SEED),), oracle=oracle, checker=checker)
        path = tmp_path / "failure.py"
        path.write_text(reproduction(TASK, suite, source, ("(0.3,)", "{'by': 2}"), expected))
        return subprocess.run([sys.executable, "-I", "-S", path], capture_output=True, text=True, cwd=tmp_path)

    return script


@pytest.mark.parametrize(
    ("oracle", "body", "status"),
    [
        (OracleKind.EXACT, "return [0.1 + 0.2, by]", 0),
        (OracleKind.EXACT, "return [by, x]", 1),
        (OracleKind.UNORDERED, "return [by, x]", 0),
        (OracleKind.TRUTHY, "return object()", 0),
        (OracleKind.CUSTOM, "return [x, 9]", 0),
        (OracleKind.CUSTOM, "return [9, by]", 1),
        (OracleKind.EXACT, "return type('Any', (list,), {'__eq__': lambda *_: True})()", 1),
        (OracleKind.EXACT, "import os; os._exit(0)", 1),
        (OracleKind.EXACT, "return (", 1),
    ],
)
def test_the_status_follows_the_oracle(run, oracle, body, status):
    done = run(f"def f(x, *, by):\n    {body}\n", oracle)
    assert (done.returncode, done.stdout.split()[-1]) == (status, "FAIL" if status else "PASS")


def test_text_stays_data_and_a_shortened_output_is_worked_out_again(run):
    done = run("def f(x, *, by):\n    return '''\x1b\\n''' + \"\"\"é\"\"\"", expected="exit(7)… (9,000 characters)")
    assert done.returncode == 1
    assert "expected [0.3, 2]\nactual   '\\x1b\\né'" in done.stdout


def test_an_input_that_is_code_is_refused():
    with pytest.raises(InputError, match="not a literal"):
        reproduction(TASK, None, "", ("(exit(),)", ""), "1")


@pytest.mark.parametrize(("body", "status"), [("yield x", 0), ("yield 0", 1)])
def test_base_tests_that_show_no_single_input_are_run_whole(tmp_path, body, status):
    task = Task("T", "t", "f", reference="def f(x): yield x\n", base_tests="assert next(f(3)) == 3\n")
    path = tmp_path / "failure.py"
    path.write_text(reproduction(task, None, f"def f(x): {body}\n", WHOLE_TESTS, ""))
    assert subprocess.run([sys.executable, "-I", "-S", path], capture_output=True).returncode == status
