import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fuzzeval.engine.guest.values.literals import encode
from fuzzeval.engine.guest.values.oracles import Tolerance
from fuzzeval.engine.guest.values.tokens import to_tokens
from fuzzeval.engine.model import task as model
from fuzzeval.engine.model.suite import OracleKind, Settings, Status, Suite
from fuzzeval.engine.model.task import Harness, Style, Task, Tier
from fuzzeval.sessions.exports import export

# Each gives a text's length as a float, with the text. {} is 0 in the reference.
TASKS = {
    "c": (
        "#include <string.h>\ndouble f(const char *s) { return strlen(s) / 3.0 + {}; }",
        'int main(void) { f("a b"); }',
        "make test",
    ),
    "cpp": (
        "#include <map>\n#include <string>\nstd::map<std::string, double> f(std::string s) {\n"
        'return {{s, s.size() / 3.0 + {}}, {"b", 1}}; }',
        'int main() { f("a b"); }',
        "make test",
    ),
    "rust": (
        "//! Lengths.\n#![allow(unused)]\nfn f(s: &str) -> (f64, &str) { (s.len() as f64 / 3.0 + {}.0, s) }",
        'fn main() { f("a b"); }',
        "cargo test --offline",
    ),
    "go": (
        "func f(s string) (float64, string) { return float64(len(s))/3 + {}, s }",
        'func main() { f("a b") }',
        "go test ./...",
    ),
}


@pytest.mark.parametrize("language", TASKS)
def test_the_native_tool_passes_the_reference_and_fails_another_program(cli, need, monkeypatch, language):
    need(language, "Google Test")
    monkeypatch.setenv("GOCACHE", str(Path(os.environ["FUZZEVAL_BUILD_CACHE"], "go-test")))
    code, tests, command = TASKS[language]
    row = {"task_id": "a/b c_test", "language": language, "entry_point": "f", "prompt": "Words.", "test": tests}
    Path("t.jsonl").write_text(json.dumps({**row, "canonical_solution": code.replace("{}", "0")}))
    assert cli("run", "t.jsonl", "--session=S", "--target=60", "--jobs=1").status == 0
    assert "1 task and 60 tests" in cli("export", "S", "--format=native", "--out=N").out

    def run():
        return subprocess.run(command.split(), cwd=f"N/{language}", capture_output=True, text=True)

    assert (done := run()).returncode == 0, done.stdout + done.stderr
    (solution,) = Path("N").rglob("solution.*")
    solution.write_text(solution.read_text().replace("+ 0", "+ 1"))
    assert (done := run()).returncode and "seed test: ('a b',)" in done.stdout


@pytest.mark.parametrize(
    ("result", "how", "expected", "right", "wrong"),
    [
        ("double", {"tolerance": Tolerance(1e-14, inferred=True)}, 1e-11, 1.0001e-11, 0.0),
        ("double", {}, math.inf, math.inf, 1.0),
        ("long", {}, 10**17 + 1, 10**17 + 1, 1e17),
        ("long", {}, 3, 3.0, 3.0000001),
        ("vector<double>", {"oracle": OracleKind.UNORDERED}, [10.0, 2.0], [2.0, 9.9999999], [10.0, 3.0]),
        ("vector<vector<int>>", {"oracle": OracleKind.UNORDERED}, [[1], [2, 3]], [[2, 3], [1]], [[2], [1, 3]]),
        ("int", {"oracle": OracleKind.TRUTHY}, 1, 7, 0),
    ],
)
def test_answers_are_compared_by_the_suites_oracle_and_tolerance(empty_store, result, how, expected, right, wrong):
    task = Task("t", "own", "f", reference=f"{result} f(int n) {{}}", harness=Harness("cpp", Style.MAIN))
    empty_store.add_tasks([task], Settings())
    empty_store.save_suite("t", Suite(Status.OK, tests=(model.Test("(1,)", encode(expected), Tier.SEED),), **how))
    export(empty_store, ["t"], "native", "N")
    for answer, failures in ((right, 0), (wrong, 1)):
        command = [sys.executable, "-S", "N/cpp/judge.py", "N/cpp/task_t"]
        done = subprocess.run(command, input=f"= {to_tokens(answer)}\n", capture_output=True, text=True)
        assert done.returncode == failures and f"{failures} of 1 tests fail" in done.stdout


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_an_exported_stdin_program_is_built_and_run_as_it_was_graded(cli, need, language):
    need(language)
    code = (
        "#include <stdio.h>\n#ifdef ONLINE_JUDGE\nint main() {\n    volatile char big[30 << 20];\n    int n;\n"
        '    scanf("%d", &n);\n    big[0] = 2;\n    printf("%d", n * big[0]);\n}\n#endif\n'
    )
    row = {"task_id": "io", "language": language, "prompt": "1 <= n <= 99", "inputs": ["2"], "outputs": ["4"]}
    Path("t.jsonl").write_text(json.dumps(row | {"solution": code}))
    assert cli("run", "t.jsonl", "--session=S", "--target=3", "--jobs=1").status == 0
    assert "1 task" in cli("export", "S", "--format=native", "--out=N").out
    command = [sys.executable, "-m", "pytest", "-q", "-pno:hypothesispytest", "stdin"]
    assert (done := subprocess.run(command, cwd="N", capture_output=True, text=True)).returncode == 0, done.stdout


def test_an_exported_stdin_task_keeps_its_comparison(cli):
    row = {"task_id": "io", "language": "python", "inputs": ["2"], "outputs": ["2 2"], "comparison": "lines"}
    Path("t.jsonl").write_text(json.dumps(row | {"solution": "n = int(input())\nprint(n, n)"}))
    assert cli("run", "t.jsonl", "--session=S", "--target=2", "--jobs=1").status == 0
    cli("export", "S", "--format=native", "--out=N")
    command = [sys.executable, "-m", "pytest", "-q", "-pno:hypothesispytest", "stdin"]
    for separator, status in ((" ", 0), ("\n", 1)):
        next(Path("N").rglob("solution.py")).write_text(f"n = int(input())\nprint(n, n, sep={separator!r})")
        assert subprocess.run(command, cwd="N", capture_output=True).returncode == status


def test_python_functions_and_stdin_programs_run_under_pytest(cli, source):
    program = {
        "task_id": "io",
        "prompt": "1 <= n <= 99",
        "inputs": ["2"],
        "outputs": ["4"],
        "solution": "print(2 * int(input()))",
    }
    assert cli("run", source(1, json.dumps(program)), "--session=S", "--target=5", "--jobs=1").status == 0
    assert "2 tasks" in cli("export", "S", "--format=native", "--out=N").out
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-pno:hypothesispytest", "python", "stdin"],
        cwd="N",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout
