"""Agreeing with EvalPlus on the types of inputs and on how outputs are compared."""

import json

import pytest

from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.tui.cli.main import execute


def plus_row(number, name, parameters, body, base, plus=(), assertion=""):
    code = f"def {name}({parameters}):\n    return {body}\n"
    fields = {"entry_point": name, "canonical_solution": code, "base_input": base, "plus_input": list(plus)}
    return {"task_id": f"Mbpp/{number}", "prompt": '"""Do it."""\n', "assertion": assertion, **fields}


def script(inputs, last_line, indent=""):
    lines = [f"inputs = {inputs}", "results = []", "for i, (inp, exp) in enumerate(zip(inputs, results)):"]
    return "".join(f"{indent}{line}\n" for line in [*lines, f"    {last_line}"])


@pytest.fixture
def scores(write, tmp_path, warm_workers):
    """For each program, whether it passes the base tests and whether it passes the source's further tests."""

    def grade(row, *programs):
        samples = write("samples.jsonl", *({"task_id": row["task_id"], "solution": one} for one in programs))
        command = ["grade", str(samples), f"--tasks={write('t.jsonl', row)}", "--no-fuzz", "--jobs=1"]
        assert execute([*command, f"--session={tmp_path}/s", f"--out={tmp_path}/out.jsonl"]) == 0
        graded = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
        return [(one["base_passed"], one["passed"]) for one in graded]

    return grade


@pytest.mark.parametrize(
    ("number", "call", "args", "loaded"),
    [
        (98, "f((1, 2))", [[1, 2]], "([1, 2],)"),
        (124, "f(0, 1j)", ["0", "1j"], "(0.0, (0.0+1.0j))"),
        (252, "f(1)", ["1"], "((1.0+0.0j),)"),
        (278, "f((1, (2,)))", [[1, [[2]]]], "((1, ([2],)),)"),
        (301, "f({1: 2})", [{"1": 2}], "({'1': 2},)"),
        (596, "f(((1,),))", [[[1]]], "(([1],),)"),
    ],
)
def test_inputs_have_evalplus_s_types_whatever_the_asserts_show(write, number, call, args, loaded):
    row = plus_row(number, "f", "*args", "0", [args], [args], f"assert {call} == 0")
    (task,) = load_tasks([write("t.jsonl", row)]).tasks
    assert task.base_inputs == task.extra_inputs == (loaded,)


@pytest.mark.parametrize(
    ("row", "also_right", "wrong"),
    [
        (
            plus_row(
                558,
                "digit_distance_nums",
                "a, b",
                "sum(abs(int(x) - int(y)) for x, y in zip(str(a), str(b)))",
                [[1, 2]],
                [[5, 123]],
            ),
            "sum(abs(int(x) - int(y)) for x, y in zip(f'{a:09}', f'{b:09}'))",
            "abs(a - b)",
        ),
        (
            plus_row(581, "surface_Area", "a, b", "a * a + 2 * a * b", [[3, 4]], [[10, 7]]),
            "round(a * a + a * (a * a + 4 * b * b) ** 0.5)",
            "33",
        ),
        (
            plus_row(579, "find_dissimilar", "a, b", "tuple({*a} ^ {*b})", [[[1], [2]]], [[[3, 3], [4]]]),
            "[x for x in b + a if (x in a) != (x in b)]",
            "(1, 2)",
        ),
        (
            plus_row(769, "Diff", "a, b", "[*{*a} - {*b}, *{*b} - {*a}]", [[[1], [2]]], [[[3, 3], [4]]]),
            "[x for x in b + a if (x in a) != (x in b)]",
            "[1, 2]",
        ),
    ],
    ids=["558", "581", "579", "769"],
)
def test_special_comparisons(scores, row, also_right, wrong):
    programs = [f"def {row['entry_point']}(a, b):\n    return {body}\n" for body in (also_right, wrong)]
    assert scores(row, *programs) == [(True, True), (True, False)]


@pytest.mark.parametrize(
    ("test", "of_the_wrong_one"),
    [
        (script("[[2], [-3], [-inf]]", "assertion(size(*inp), exp, 0)"), (True, False)),
        (script("[(-3,)]", "assertion(size(*inp), exp, _other(*inp), 1e-06)"), (True, False)),
        ("assert size(-3) == 3", (False, False)),
    ],
)
def test_the_test_field_of_an_mbpp_row_counts(scores, test, of_the_wrong_one):
    row = {"task_id": "Mbpp/5", "code": "def size(n): return abs(n)", "test_list": ["assert size(2) == 2"]}
    programs = ("def size(n): return max(n, -n)", "def size(n): return n")
    assert scores(row | {"test": test}, *programs) == [(True, True), of_the_wrong_one]


def test_any_root_passes_humaneval_32_though_its_script_fails_every_program(scores):
    poly = "def poly(xs, x):\n    return sum(c * x**at for at, c in enumerate(xs))\n\ndef find_zero(xs):\n"
    test = "def check(candidate):\n" + script("[[[-4, 0, 1]]]", "assert _poly(*candidate(*inp), inp) <= 0.0001", "    ")
    row = {"task_id": "HumanEval/32", "prompt": poly, "canonical_solution": "    return 2.0\n", "test": test}
    programs = (f"{poly}    return -2.0\n", f"{poly}    return 1.0\n")
    assert [base for base, _ in scores(row | {"entry_point": "find_zero"}, *programs)] == [True, False]
