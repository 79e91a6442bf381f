"""Compiled functions in the forms that models write them, under tests that do or do not close the prompt's brace."""

import pytest

from fuzzeval.engine.model.grade import Checks, Verdict
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.targets.choice import target_for

# A prompt, a body, and tests.
TASKS = {
    "c": ("int half(int n) {\n", "    return n / 2; // }", "int main(void) { assert(half(9) == 4); }\n"),
    "cpp": (
        "#include <utility>\nusing namespace std;\nint half(int n) {\n",
        "    return half == nullptr ? 0 : pair<int, int>{n / 2, 0}.first;",
        "int main() {\n    auto candidate = half;\n    assert(candidate(9) == 4);\n}\n",
    ),
    "rust": (
        "use std::cmp::max;\nfn half(n: i32) -> i32 {\n",
        "    n / 2",
        "fn main() {\n    let candidate = half;\n    assert_eq!(candidate(9), 4);\n}\n",
    ),
    "go": (
        'package half_test\nimport "testing"\nfunc half(n int) int {\n',
        "\treturn n / 2",
        "func TestHalf(t *testing.T) { if half(9) != 4 { t.Fail() } }\n",
    ),
}


@pytest.mark.parametrize("language", TASKS)
def test_the_tests_may_supply_the_closing_brace(task_of, servers, need, language):
    need(language)
    prompt, body, tests = TASKS[language]
    task = task_of(language=language, prompt=prompt, test=f"}}\n{tests}", canonical_solution=body)
    whole = f"{prompt.splitlines()[-1]}\n{body}\n}}"
    sources = [extract(task, text, True).source for text in (body, f"{body}\n}}\n", prompt + body)]
    sources += [extract(task, f"So:\n```{language}\n{text}\n```", False).source for text in (whole, body)]
    sources += [task.reference, extract(task, whole.replace("/ 2", "/ 3"), False).source]
    target = target_for(servers, task, None, Checks("none", "none"))
    verdicts = [target.grade_on_base_tests(source).verdict for source in sources]
    assert verdicts == [Verdict.PASS] * 6 + [Verdict.WRONG]


def test_the_tests_close_a_helper_and_not_a_function_that_runs_on(task_of):
    prompt, _, tests = TASKS["rust"]
    task = task_of(language="rust", prompt=prompt, test=f"}}\n{tests}")
    assert extract(task, "    part(n)\n}\nfn part(n: i32) -> i32 {\n    n / 2", True).source.endswith("n / 2\n}\n")
    assert "other" not in extract(task, "    n / 2\n}\nfn other(n: i32) -> i32 {\n    n /", True).source


@pytest.mark.parametrize(
    "code",
    [
        "template <class T = int, int N = (1 > 0)> T half(T n) { return n / 2; }",
        "template <typename T> requires (sizeof(T) > 1) auto half(T n) noexcept(true) -> decltype(n) { return n / 2; }",
        '[[nodiscard, deprecated("no")]] __attribute__((hot)) inline int half(int n) { return n / 2; }',
        "int half(int n, pair<int, int> by = {2, 0}) { return n / by.first; }",
        "decltype(0) half(int n) try { return n / 2; } catch (...) { return 0; }",
        "int two() { return 2; } int half(int n) { return n / two(); }",
        "namespace a { namespace b {\nint half(int n) { return n / 2; }\n} }\nusing a::b::half;",
        'extern "C" {\nint half(int n) { return n / 2; }\n}',
        "const auto half = [](int n) { return n / 2; };",
    ],
)
def test_a_cpp_function_is_known_by_any_head(graded, code):
    row = {"language": "cpp", "prompt": TASKS["cpp"][0], "test": TASKS["c"][2]}
    assert (grade := graded(row, f"```cpp\n{code}\n```", audit="none")).passed, grade.detail


@pytest.mark.parametrize(
    "heading",
    [
        "//! Halves.\n//! Rounds down.\n",
        "// A file.\n/*! Halves. */\n",
        "#![allow(\n    unused,\n)]\n//! Halves.\n#![allow(dead_code)]\n/// ```\n/// half(2);\n/// ```\n#[inline]\n",
    ],
)
def test_what_rust_wants_first_stays_above_the_prompts_imports(graded, heading):
    prompt, _, tests = TASKS["rust"]
    row = {"language": "rust", "prompt": f"//! A task.\n{prompt}", "test": tests}
    assert (grade := graded(row, f"```rust\n{heading}fn half(n: i32) -> i32 {{ max(n / 2, 0) }}\n```")).passed, (
        grade.detail
    )


def test_a_go_main_that_stays_keeps_the_test_that_it_calls(graded):
    prompt, body, tests = TASKS["go"]
    own = "func TestMine(t *testing.T) {}\nfunc main() { TestMine(nil); fmt.Println() }"
    reply = f'```go\npackage main\nimport ("fmt"; "testing")\nfunc half(n int) int {{\n{body}\n}}\n{own}\n```'
    assert (grade := graded({"language": "go", "prompt": prompt, "test": tests}, reply)).passed, grade.detail
