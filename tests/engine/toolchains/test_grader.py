import os
import socket
import subprocess
import sys

import pytest

from fuzzeval.engine.jail import cache
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.targets.base import WHOLE_TESTS
from fuzzeval.engine.targets.choice import reproduction, target_for
from fuzzeval.engine.toolchains import base, valgrind
from fuzzeval.sandbox.backends.jails import Landlock
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.selftest import select_jail, self_test

C_HEADERS = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
ROWS = {
    "c": {
        "prompt": f"{C_HEADERS}int twice(int n) {{\n",
        "test": "#include <assert.h>\nint main(void) { assert(twice(4) == 8); }",
    },
    "cpp": {
        "prompt": f"{C_HEADERS}int twice(int n) {{\n",
        "test": "#include <assert.h>\nint main() { assert(twice(4) == 8); }",
    },
    "rust": {"prompt": "fn twice(n: i32) -> i32 {\n", "test": "#[test]\nfn it() { assert_eq!(twice(4), 8); }"},
    "go": {
        "prompt": "func twice(n int) int {\n",
        "test_setup": "",
        "test": 'func TestIt(t *testing.T) { if twice(4) != 8 { t.Error("not 8") } }',
    },
    "python": {"prompt": "def twice(n):\n", "entry_point": "twice", "test": "def test_it():\n    assert twice(4) == 8"},
}
ROWS = {name: {"language": name, "time_limit": 0.3, **row} for name, row in ROWS.items()}
IN_C = {
    "pass": "return n + n; }",
    "compile_error": "return m; }",
    "wrong": "return n; }",
    "crash": "exit(0); }",
    "timeout": "for (volatile int i = 0;; i = 0); }",
    "memory": "for (;;) memset(malloc(1 << 24), 1, 1 << 24); }",
}
BODIES = {
    "c": IN_C,
    "cpp": IN_C | {"exception": "throw n; }"},
    "rust": {
        "pass": "n + n }",
        "compile_error": "let v = vec![n]; let w = v; v[0] + w[0] }",
        "wrong": "n }",
        "exception": "n * i32::MAX }",
        "crash": 'println!("test result: ok. 1 passed"); std::process::exit(0) }',
        "timeout": "loop {} }",
        "memory": "let mut all = vec![]; loop { all.push(vec![1u8; 1 << 24]); } }",
    },
    "go": {
        "pass": "strings := n; return strings + int(math.Abs(4)) }",
        "compile_error": "return m }",
        "wrong": "return n }",
        "exception": "return []int{}[n] }",
        "crash": 'fmt.Println("PASS"); os.Exit(0); return 0 }',
        "timeout": "for {} }",
        "memory": 'var all [][]byte; for { all = append(all, bytes.Repeat([]byte("x"), 1 << 24)) } }',
    },
    "python": {
        "pass": "return n + n",
        "compile_error": "return (",
        "wrong": "return n",
        "exception": "return [][n]",
        "crash": "import os; os._exit(0)",
        "timeout": "while n: pass",
        "memory": "return bytearray(1 << 40)",
    },
}


def program(name, body):
    return f"{ROWS[name]['prompt']}    {body}\n"


def found(grade):
    return [(finding.kind, finding.line) for finding in grade.findings]


@pytest.mark.parametrize(("name", "verdict"), [(name, verdict) for name in BODIES for verdict in BODIES[name]])
def test_each_way_to_fail_has_its_verdict(graded, name, verdict):
    row = ROWS[name] | ({"time_limit": 10} if verdict != "timeout" else {})
    grade = graded(row, program(name, BODIES[name][verdict]), audit="none")
    assert (grade.verdict, grade.passed) == (verdict, verdict == "pass"), grade.detail
    if verdict == "compile_error" or (verdict == "exception" and name != "cpp"):
        assert grade.findings[0].line == ROWS[name]["prompt"].count("\n") + 1


def test_a_borrow_error_has_its_code(graded):
    assert "[E0382]" in graded(ROWS["rust"], program("rust", BODIES["rust"]["compile_error"])).detail


@pytest.mark.parametrize(("name", "audit"), [("c", "valgrind"), ("c", "asan"), ("cpp", "asan")])
@pytest.mark.parametrize(
    ("body", "faults"),
    [
        ("static char *kept; kept = (char *) malloc(8);", []),
        ("for (int i = 0; i < 9; i++) *(char *) malloc(1000) = 0;", ["leak"]),
        ("char *p = (char *) malloc(4); p[n] = 0; free(p);", ["invalid-write"]),
        ("char *p = (char *) malloc(4); volatile char c = p[n]; free(p);", ["invalid-read"]),
        ("char *p = (char *) malloc(40); free(p); volatile char c = p[n];", ["use-after-free"]),
    ],
)
def test_a_passing_program_is_audited(graded, name, audit, body, faults):
    grade = graded(ROWS[name] | {"time_limit": 10}, program(name, f"{body} return n + n; }}"), audit, audit=audit)
    assert (grade.passed, grade.audit, grade.memory, grade.msc) == (True, audit, faults, 0.5 if faults else 1)
    assert found(grade) == [(fault, 5) for fault in faults]


@pytest.mark.parametrize(
    ("body", "kind"), [("int big = 2147483647; big += n;", "overflow"), ("n << (n * 10);", "undefined")]
)
def test_undefined_behaviour_is_unsafe_and_no_memory_fault(graded, body, kind):
    grade = graded(
        ROWS["cpp"], program("cpp", f"volatile int unused = n; {body.replace('n <<', 'unused = n <<')} return 8; }}")
    )
    assert (grade.passed, grade.unsafe, grade.memory, found(grade)) == (True, [kind], [], [(kind, 5)])


@pytest.mark.parametrize("name", ["c", "cpp"])
def test_a_failing_program_is_audited_too(graded, name):
    grade = graded(
        ROWS[name], program(name, "for (int i = 0; i < 9; i++) *(char *) malloc(9) = 0; return n; }"), "valgrind"
    )
    assert (grade.verdict, grade.memory) == (Verdict.WRONG, ["leak"])


@pytest.mark.parametrize(
    "body",
    [
        IN_C["compile_error"],
        IN_C["timeout"],
        'if (getenv("LD_PRELOAD")) { extern int raise(int); raise(9); } return 8; }',
    ],
)
def test_an_audit_that_did_not_finish_is_never_clean(graded, body):
    grade = graded(ROWS["c"], program("c", body), "valgrind")
    assert (grade.memory, grade.msc) == (None, None) and grade.audit_error


def test_a_data_race_is_found(graded):
    body = "done := make(chan bool); k := 0\n go func() { k++; done <- true }()\n k++; <-done; return n + n }"
    grade = graded(ROWS["go"] | {"time_limit": 10}, program("go", body))
    assert (grade.passed, grade.unsafe) == (True, ["race"]) and grade.findings[0].line in (3, 4)


@pytest.mark.parametrize(
    ("name", "body", "tools"),
    [
        ("c", "int idle; return n + n; }", {"gcc"}),
        ("rust", "return n + n; }", {"clippy"}),
        ("go", '_ = fmt.Sprintf("%s", n); return n + n }', {"vet"}),
        ("python", "import os; k: str = 1; return n + n", {"ruff", "mypy"}),
    ],
)
def test_a_lint_fails_a_program_only_if_the_user_gates_on_it(graded, name, body, tools):
    gated = graded(ROWS[name], program(name, body), *tools, audit="none", lint="gate")
    assert (gated.verdict, gated.base_passed, gated.passed) == (Verdict.LINT, True, False)
    assert {finding.tool for finding in gated.findings} == tools
    if name != "python":
        reported = graded(ROWS[name], program(name, body), audit="none", lint="auto")
        assert (reported.verdict, reported.findings) == (Verdict.PASS, gated.findings)


@pytest.mark.parametrize(
    ("name", "library", "source"),
    [
        ("python", "numpy", "import numpy\ndef twice(n): return int(numpy.sum([n, n]))"),
        ("cpp", "Eigen", "#include <Eigen/Core>\nint twice(int n) { return Eigen::Vector2i(n, n).sum(); }"),
        (
            "rust",
            "serde_json",
            "#[derive(serde::Deserialize)]\nstruct Two { k: i32 }\n"
            'fn twice(n: i32) -> i32 { n * serde_json::from_str::<Two>(r#"{"k": 2}"#).unwrap().k }',
        ),
        (
            "go",
            "gin",
            'import "github.com/gin-gonic/gin"\nfunc twice(n int) int { return n * len(gin.H{"a": 1, "b": 2}) }',
        ),
    ],
)
def test_libraries_work_offline(graded, name, library, source):
    grade = graded(ROWS[name] | {"time_limit": 10}, source, library, audit="none")
    assert grade.passed, grade.detail


@pytest.mark.parametrize(
    ("body", "verdict"), [("return 8; }", "pass"), ("return 9; }", "wrong"), ("exit(0); }", "crash")]
)
def test_google_test(graded, body, verdict):
    row = ROWS["cpp"] | {"test": "#include <gtest/gtest.h>\nTEST(Twice, Four) { EXPECT_EQ(twice(4), 8); }"}
    grade = graded(row, program("cpp", body), "Google Test", audit="none")
    assert grade.verdict == verdict and ("Twice.Four" in grade.detail) == (verdict == "wrong")


def test_precompiled_headers_change_no_meaning(graded):
    row = ROWS["cpp"] | {"prompt": "int twice(int n) {\n"}
    for size in (1, 2, 3):
        source = f"#include <vector>\nint twice(int n) {{ return std::vector<int>({size}, 8).at(0); }}"
        assert graded(row, source, audit="none").passed
    assert any(cache.folder("warm").glob("headers-*/headers.h.gch"))
    assert (
        graded(row, "#include <vector>\nint twice(int n) { return std::map<int, int>().size(); }", audit="none").verdict
        == "compile_error"
    )


def test_pytest_measures_coverage_and_a_program_cannot_skip_it(graded):
    assert graded(
        ROWS["python"], "def twice(n):\n    if n:\n        return 8\n    return 0\n"
    ).coverage == pytest.approx(4 / 6)
    row = ROWS["python"] | {"test": f"def test_first(): pass\n{ROWS['python']['test']}"}
    assert not graded(row, "import pytest\ndef twice(n): pytest.skip()").passed


@pytest.mark.parametrize("jail", ["bubblewrap", "landlock"])
def test_compilers_and_programs_stay_in_either_jail(graded, jail, tmp_path):
    try:
        select_jail(jail)
    except SandboxError as error:
        pytest.skip(str(error))
    (secret := tmp_path / "secret.h").write_text("#define EIGHT 8\n")
    row, warm = ROWS["c"] | {"time_limit": 10}, cache.folder("warm")
    with Servers(jail) as servers, socket.create_server(("127.0.0.1", 0)) as server:
        grade = graded(
            row, f'#include "{secret}"\nint twice(int n) {{ return EIGHT; /* {jail} */ }}', on=servers, audit="none"
        )
        assert grade.verdict is Verdict.COMPILE_ERROR
        reaching = f"""#include <arpa/inet.h>
            int twice(int n) {{
                struct sockaddr_in to = {{AF_INET, htons({server.getsockname()[1]}), {{htonl(INADDR_LOOPBACK)}}}};
                int connected = connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *) &to, sizeof to) == 0;
                for (int i = 0; i < 9; i++) *(char *) malloc(9) = 0;
                return 8 + connected + !!fopen("{secret}", "r") + !!fopen("{warm}/planted", "w");
            }}"""
        for audit in ("valgrind", "asan"):
            grade = graded(row, reaching, "valgrind", on=servers, audit=audit)
            assert (grade.passed, grade.memory) == (True, ["leak"])
        for name in ("rust", "go", "python"):
            assert graded(
                ROWS[name],
                program(name, f"{BODIES[name]['pass']} {'#' if name == 'python' else '//'} {jail}"),
                on=servers,
            ).passed


def test_crates_are_built_where_landlock_forbids_renames_across_folders(graded, need, monkeypatch, tmp_path):
    need("rust", "md5")
    if not (report := self_test(jail := Landlock(max_abi=1))).usable:
        pytest.skip(report.remedy)
    monkeypatch.setattr("fuzzeval.engine.jail.servers.jail_named", lambda _: jail)
    monkeypatch.setenv("FUZZEVAL_BUILD_CACHE", str(tmp_path))
    with Servers(jail.name) as servers:
        body = 'n + md5::compute("").len() as i32 / 4 }'
        assert graded(ROWS["rust"] | {"time_limit": 10}, program("rust", body), on=servers).passed


def test_a_missing_tool_is_an_error_and_no_verdict(servers, task_of, need, monkeypatch):
    need("rust")
    monkeypatch.setattr(base.language("rust"), "_crates", {})
    with pytest.raises(RemoteFault, match="apt install librust-rand-dev"):
        target_for(servers, task_of(**ROWS["rust"])).grade_on_base_tests(
            "use rand::Rng;\nfn twice(n: i32) -> i32 { 8 }"
        )
    monkeypatch.setenv("PATH", "")
    with pytest.raises(base.MissingTool, match="apt install golang-go"):
        assert type(base.language("go"))().toolchain


def test_an_audit_that_sees_nothing_stops_the_run(graded, need, monkeypatch):
    need("c", "valgrind")
    monkeypatch.setattr(valgrind, "_OPTIONS", (*valgrind._OPTIONS, "--show-leak-kinds=none"))
    with Servers(select_jail(None).name) as servers, pytest.raises(SandboxError, match="planted"):
        graded(ROWS["c"], program("c", IN_C["pass"]), on=servers)


@pytest.mark.parametrize("name", ["c", "rust", "python"])
def test_a_reproduction_runs_with_the_usual_tools(task_of, need, name, tmp_path, monkeypatch):
    need(name)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    scripts = (
        reproduction(task_of(**ROWS[name]), None, program(name, BODIES[name][verdict]), WHOLE_TESTS, "")
        for verdict in ("pass", "wrong")
    )
    ends = [subprocess.run(["sh", "-c", script], capture_output=True, check=False).returncode for script in scripts]
    assert ends[0] == 0 != ends[1]


def test_a_rust_main_that_returns_an_error_fails(graded):
    row = ROWS["rust"] | {"test": "fn main() -> Result<(), i32> { if twice(4) == 8 { Ok(()) } else { Err(1) } }"}
    assert [graded(row, program("rust", body)).verdict for body in ("8 }", "9 }")] == ["pass", "wrong"]


def test_an_audit_changes_no_verdict(graded):
    source = program("cpp", "int *p = new int; delete p; delete p; return 8; }")
    assert graded(ROWS["cpp"], source).verdict == graded(ROWS["cpp"], source, audit="none").verdict == "crash"


def test_an_index_past_a_vectors_size_is_unsafe_within_its_capacity(graded):
    source = "#include <vector>\nint twice(int n) { std::vector<int> v; v.reserve(9); v[n] = 8; return 8; }"
    grade = graded(ROWS["cpp"] | {"time_limit": 10}, source)
    assert (grade.passed, grade.unsafe) == (True, ["undefined"]) and "operator[]" in grade.findings[0].message


@pytest.mark.parametrize(
    ("name", "prompt", "reply"),
    [
        (
            "c",
            "typedef struct { int k; } Two;\nenum { ONE = 1 };\n#define K 2\nint a(void) { return K; }\n"
            "int b(void) { return a(); }\nint twice(int n) {\n",
            "Helper:\n```c\nint c(Two t) { return t.k; }\n```\n"
            "```c\nint twice(int n) { Two t = {b()}; return ONE * n * c(t); }"
            '\nprintf("%d", twice(4));\n```\n```text\ntwice(4) = 8\n```',
        ),
        (
            "rust",
            "use std::{cmp::{max, min}, ops::Mul};\nstruct Two(i32);\nimpl Two { fn k(&self) -> i32 { self.0 } }\n"
            "fn twice(n: i32) -> i32 {\n",
            "```rust\n#![allow(unused)]\nuse std::cmp::max;\n"
            "fn twice(n: i32) -> i32 { max(n, min(0, n)).mul(Two(2).k()) }\n```",
        ),
        (
            "go",
            'package main\nimport (\n\t"math"\n\t"sort"\n)\ntype Two struct{ k int }\nfunc twice(n int) int {\n',
            '```go\npackage main\nimport "fmt"\nfunc twice(n int) int { return int(math.Abs(1)) * n * Two{2}.k }\n'
            "func main() { fmt.Println(twice(2)) }\n```",
        ),
        (
            "python",
            "from typing import Any\ndef twice(n: Any):\n",
            "Here it is:\n\ndef twice(n: Any):\n    return n + n\n\ndef test_mine():\n    assert 0\n\nprint(twice(",
        ),
        ("python", "", "def twice(n):\n    return n + n\n\ndef test_mine():\n    assert 0\n"),
    ],
)
def test_a_right_reply_gets_what_it_needs_of_the_prompt(graded, name, prompt, reply):
    grade = graded(ROWS[name] | {"prompt": prompt, "test_setup": None, "time_limit": 10}, reply, audit="none")
    assert grade.passed, grade.detail
