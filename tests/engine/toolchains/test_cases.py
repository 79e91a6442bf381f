"""Tasks whose tests are inputs and outputs."""

import json
import random

import pytest

from fuzzeval.engine.guest.protocols import Entry
from fuzzeval.engine.guest.values.oracles import TEXT_COMPARISONS, Tolerance
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.source.languages import language_of
from fuzzeval.engine.tasks.formats.entries import BadRow
from fuzzeval.engine.toolchains.outputs import matches

SUM = {"inputs": ["1 2", "10 20\n"], "outputs": ["3", "30"]}
PROGRAMS = {
    "c": '#include <stdio.h>\nint main() { int a, b; scanf("%d %d", &a, &b); printf("%d", a OP b); }',
    "cpp": "#include <iosfwd>\n#include <stdio.h>\n"
    'int main() { int a, b; scanf("%d %d", &a, &b); printf("%d", a OP b); }',
    "rust": "fn main() { let s = std::io::read_to_string(std::io::stdin()).unwrap();\n"
    'let n: Vec<i32> = s.split_whitespace().map(|w| w.parse().unwrap()).collect(); println!("{}", n[0] OP n[1]); }',
    "go": 'package main\nimport "fmt"\nfunc main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(a OP b) }',
    "python": "import threading\ndef main():\n    a, b = map(int, open(0).read().split())\n    print(a OP b)\n"
    "if __name__ == '__main__':\n    threading.Thread(target=main).start()",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_task_takes_a_stdin_program_in_any_language(graded, name):
    reply = f"Here it is:\n```\n{PROGRAMS[name]}\n```\nRun it with `./a.out`:\n```\nrun(1)\n```"
    right = graded(SUM, reply.replace("OP", "+"), audit="none")
    assert (language_of(PROGRAMS[name]), right.language, right.passed) == (name, name, True)
    wrong = graded(SUM | {"inputs": ["3 3", "1 2"], "outputs": ["6", "3"]}, reply.replace("OP", "|"), audit="none")
    assert (wrong.verdict, wrong.failure.input, wrong.failure.actual) == (Verdict.WRONG, "('3 3\\n',)", "'3'")


def test_every_input_is_audited_and_a_fault_counts_once(graded):
    source = (
        PROGRAMS["c"].replace("OP", "+").replace("printf", "char *p = malloc(4); if (a > 5) p[4] = 0; free(p); printf")
    )
    grade = graded(
        {"inputs": ["1 2", "10 20", "30 1"], "outputs": ["3", "30", "31"]}, f"#include <stdlib.h>\n{source}", "valgrind"
    )
    assert (grade.passed, grade.memory, grade.msc) == (True, ["invalid-write"], 0.5)


def test_the_right_output_before_an_exception_is_no_pass(graded):
    assert graded(SUM, "print(sum(map(int, input().split())))\n1 / 0").verdict is Verdict.EXCEPTION


def test_a_method_is_called_on_json(graded):
    row = {"input_output": json.dumps({"fn_name": "top", "inputs": [[[1, 3, 3]]], "outputs": [[3, 2]]})}
    source = "class Solution:\n  def top(self, a: List[int]):\n    print(a)\n    return Counter(a).most_common()[{}]"
    assert [graded(row, source.format(at)).verdict for at in (0, 1, 2)] == ["pass", "wrong", "exception"]


def ctypes_row(prototype, args, result, given, expected):
    tests = {"inputs": ["\n".join(map(json.dumps, given))], "outputs": [json.dumps(expected)]}
    config = {"args": args.split(","), "return": result}
    row = {"question_id": 1, "type": "call_based_ctypes", "starter_code": f"{prototype};", "config": repr(config)}
    return row | {"input_output": [json.dumps(tests)]}


def array(element, dimension=1):
    return {"type": "array", "element_type": element, "dimension": dimension}


@pytest.mark.parametrize(
    ("prototype", "args", "result", "given", "expected", "body"),
    [
        ("bool f(char *s, char c)", "char*,char", {"type": "bool"}, ['a"\nb', "b"], True, "return s[3] == c;"),
        ("char *f(char *s)", "char*", array("char"), ["né"], "né", "return strdup(s);"),
        ("int f(char *s, int n)", "char*,int", {"type": "int"}, [["a", "b"]], 2, "return n;"),
        ("char **f(char **w, int n)", "char**,int", array("char", 2), [["ab", ""]], ["ab", ""], "return w;"),
        ("long long f(long long n)", "long long", {"type": "long long"}, [2**62 + 1], 2**62 + 1, "return n;"),
        ("float f(double x)", "double", {"type": "float"}, [0.1], 0.1004, "return x;"),
        ("long **f(long **g, int n, int m)", "long**,int,int", array("long", 2), [[[1, 2]]], [[1, 2]], "return g;"),
        (
            "int f(int **g, int n, int *m, int k)",
            "int**,int,int*,int",
            {"type": "int"},
            [[[], [5, 6]], 1],
            2,
            "return m[k];",
        ),
        ("int *f(int *a, int n, int *size)", "int*,int,int*", array("int"), [[7, 8]], [7], "*size = 1; return a;"),
        ("int f(char *s, int n, int k)", "char*,int,int", {"type": "int"}, ["abc", 10], 13, "return n + k;"),
        ("int f(char **g, int n, int *cols)", "char**,int,int*", {"type": "int"}, [["ab"]], 2, "return *cols;"),
        ("int *f(char **w, int n, int *m)", "char**,int,int*", array("int"), [[]], [], "*m = 0; return 0;"),
        ("void f(int *a, int n)", "int*,int", {"type": "void"}, [[1, 2]], [0, 2], "a[0] = 0;"),
    ],
)
def test_c_functions_are_called_on_json(graded, prototype, args, result, given, expected, body):
    source = f"#include <stdbool.h>\n#include <string.h>\nint y1;\n{prototype} {{ {body} }}"
    grade = graded(ctypes_row(prototype, args, result, given, expected), source, audit="asan")
    assert (grade.passed, grade.memory) == (True, []), grade
    other = expected * 2 if isinstance(expected, str) else expected[:-1] if isinstance(expected, list) else expected - 1
    if "*size" in body or not isinstance(expected, list):
        assert not graded(ctypes_row(prototype, args, result, given, other), source, audit="none").passed


def test_returned_rows_have_the_lengths_that_the_function_gives(graded):
    prototype = "int **f(int k, int *rows, int **lengths)"
    source = f"int row[] = {{7, 8}}, *grid = row, m; {prototype} {{ m = k; *rows = 1; *lengths = &m; return &grid; }}"
    rows = (ctypes_row(prototype, "int,int*,int**", array("int", 2), [k], [[7]]) for k in (1, 2))
    assert [graded(row, source, audit="none").verdict for row in rows] == ["pass", "wrong"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"config": "__import__('os').abort()"}, "`config` cannot be used"),
        ({"config": {"args": ["int); evil("], "return": {"type": "int"}}}, "is not supported"),
        ({"input_output": '{"inputs": ["[1]\\n2\\n3"], "outputs": ["1"]}'}, "test 1 does not fit"),
        ({"input_output": '{"inputs": ["1"], "outputs": []}'}, "1 inputs and 0 outputs"),
        ({"input_output": "{"}, "not JSON"),
    ],
)
def test_a_bad_row_is_named(task_of, change, message):
    with pytest.raises(BadRow, match=message):
        task_of(**ctypes_row("int f(int n)", "int", {"type": "int"}, [1], 1) | change)


USUAL = Tolerance(1e-6, 1e-6, inferred=True)


@pytest.mark.parametrize(
    ("fields", "expected", "actual", "is_accepted"),
    [
        ({"tolerance": 1e-6}, "7", "7.0000001", True),
        ({"tolerance": 1e-6}, "70000000", "70000001", False),
        ({"prompt": "The absolute or relative error must not exceed 10^{-4}."}, "7", "7.00005", True),
        ({"prompt": "Print it with exactly two decimal places."}, "7000000.25", "7000000.26", False),
        ({}, "7000000.25", "7000000.26", True),
    ],
)
def test_a_printed_number_gets_the_tolerance_that_the_task_states(task_of, fields, expected, actual, is_accepted):
    assert matches(task_of(inputs=["1"], outputs=[expected], **fields).harness, expected, actual) is is_accepted


@pytest.mark.parametrize(
    ("returns", "outputs", "actual", "is_accepted"),
    [
        ("int", [[3], [4]], 3, True),
        ("List[int]", [[3], [4]], 3, False),
        ("List[int]", [[[3]], [[]]], [3], True),
        ("object", [[3], [4, 5]], 3, False),
        ("int", [2**60 + 1], 2.0**60, False),
        ("float", [3e-9], 0.0, False),
        ("float", [33.33333], 100 / 3, True),
    ],
)
def test_a_listed_result_is_held_to_its_own_type_and_size(graded, returns, outputs, actual, is_accepted):
    listed = {"fn_name": "f", "inputs": [[at] for at in range(len(outputs))], "outputs": outputs}
    row = {"input_output": listed, "starter_code": f"def f(n) -> {returns}:"}
    assert graded(row, f"def f(n):\n    return {[actual, *outputs[1:]]}[n]").passed is is_accepted


@pytest.mark.parametrize(
    ("expected", "actual", "accepted_by"),
    [
        ("1 2\n", "1 2\n", "tokens lines decimals unordered exact"),
        ("1 2\n", "1 2  \n\n", "tokens lines decimals unordered"),
        ("1 2\n", "1\n2\n", "tokens unordered"),
        ("2.5\n", "\n 2.500000\n", "tokens decimals unordered"),
        ("0.3333333\n", "0.33333334\n", "tokens unordered"),
        ("YES\n", "Yes\n", "tokens unordered"),
        ("1000000000\n", "1000000001\n", ""),
        ("1 2\n3\n", "3\n2 1\n", "unordered"),
        ("2\n", "2.0\n", "decimals"),
        ("abc\n", "ABC\n", ""),
        ("1.5\n", "nan\n", ""),
        ("1\n", "1\n1\n", ""),
    ],
)
def test_comparisons(expected, actual, accepted_by):
    accepting = [name for name, same in TEXT_COMPARISONS.items() if same(expected, actual, USUAL)]
    assert [name for name in accepting if "-" not in name] == accepted_by.split()


def test_any_output_equals_itself_and_no_comparison_raises():
    chance = random.Random(0)
    texts = ["".join(chance.choices("019.eE-+ \n\rna٣", k=chance.randrange(12))) for _ in range(2000)]
    for same in TEXT_COMPARISONS.values():
        assert all(same(text, text, Tolerance()) for text in texts)
        assert sum(same(one, other, USUAL) for one, other in zip(texts, texts[::-1], strict=True)) < len(texts) / 4


@pytest.mark.parametrize(
    ("result", "body", "verdict", "runs_test_code"),
    [
        ([[1, 2]], "return ((1, 2),)", Verdict.PASS, False),
        (list(range(900)), "return list(range(900))", Verdict.PASS, False),
        ([1, 2], "return [1, 3]", Verdict.WRONG, False),
        (1, "return {}[n]", Verdict.EXCEPTION, False),
        (0.3, "return 0.1 + 0.2", Verdict.PASS, True),
        (0.3, "return 0.4", Verdict.WRONG, True),
        ([1, 2], "return deque([1, 2])", Verdict.PASS, True),
    ],
)
def test_listed_calls_need_their_test_code_only_for_a_doubtful_answer(
    graded, monkeypatch, result, body, verdict, runs_test_code
):
    started, spawn = [], Servers.spawn
    monkeypatch.setattr(Servers, "spawn", lambda self, entry, **how: started.append(entry) or spawn(self, entry, **how))
    listed = {"fn_name": "f", "inputs": [[n] for n in range(12)], "outputs": [result] * 12}
    found = graded({"input_output": listed}, f"def f(n):\n    if n < 11: return {result}\n    {body}")
    assert found.verdict is verdict
    assert found.passed or (found.failure.input, found.failure.expected) == ("(11,)", repr(result))
    assert started == [Entry.CANDIDATE, Entry.REFERENCE][: 1 + runs_test_code]
