import json

import numpy
import pytest

from fuzzeval.sessions.api import InputError, compute_score, compute_score_batch

DOUBLING = json.dumps({"inputs": ["1\n", "2\n", "3\n", "-4\n"], "outputs": ["2\n", "4\n", "6\n", "-8\n"]})
ADDING = json.dumps({"inputs": [[1, 2], [0, 0], [5, 5], [-1, 1]], "outputs": [3, 0, 10, 0], "fn_name": "add"})


def scored(program, truth, **options):
    found = compute_score(data_source="taco", solution_str=program, ground_truth=truth, extra_info={}, **options)
    return found["score"], found["passed_share"]


@pytest.mark.parametrize(
    ("program", "truth", "wanted"),
    [
        ("<think>print(0)</think>\n```python\nprint(2 * int(input()))\n```", DOUBLING, (1, 1)),
        ("print(2 * abs(int(input())))", DOUBLING, (0, 0.75)),
        ("n = int(input())\nprint(2 * n + 0 // (n - 1))", DOUBLING, (0, 0.75)),
        ("import os\nn = int(input())\nif n < 3: os.abort()\nprint(2 * n)", DOUBLING, (0, 0.25)),
        ("print(", DOUBLING, (0, 0)),
        pytest.param(f"print({'-' * 7000}1)", DOUBLING, (0, 0), id="too deep for the parser"),
        ("I cannot say.", DOUBLING, (0, 0)),
        ("def add(a, b):\n    return a + b", ADDING, (1, 1)),
        ("class Solution:\n    def add(self, a: int, b: int) -> int:\n        return a + b", ADDING, (1, 1)),
        ("def add(a, b):\n    return 2 * a", ADDING, (0, 0.5)),
        ("def add(a, b):\n    return (a + b) * a // a", ADDING, (0, 0.75)),
        ("def other(a, b):\n    return a + b", ADDING, (0, 0)),
    ],
)
def test_a_score_and_the_share_of_tests_passed(program, truth, wanted):
    assert scored(program, truth) == wanted


def test_a_test_that_overruns_costs_only_itself():
    assert scored("n = int(input())\nwhile n == 2: pass\nprint(2 * n)", DOUBLING, time_limit_s=0.3) == (0, 0.75)


def test_calls_are_counted_by_the_rules_that_judge_them():
    long = list(range(1000))
    lines = {"inputs": ["[1, 2]", json.dumps(long), "[]"], "outputs": ["[2, 1]", json.dumps(long[::-1]), "[]"]}
    truth = json.dumps(lines | {"fn_name": "flip"})
    assert scored("def flip(items):\n    return tuple(items[::-1])", truth) == (1, 1)
    assert scored("def flip(items):\n    return tuple(items[::-1]) or None", truth) == (0, 2 / 3)


def test_a_batch_takes_what_verls_batch_manager_passes():
    truths = [DOUBLING, ADDING, {"inputs": numpy.array(["5\n"]), "outputs": numpy.array(["10\n"])}]
    found = compute_score_batch(
        data_sources=numpy.array(["apps", "taco", "apps"], dtype=object),
        solution_strs=["print(2 * int(input()))"] * 3,
        ground_truths=truths,
        extra_infos=numpy.array([{}, {}, {}]),
        reward_router_address=None,
    )
    assert found == [{"score": share, "passed_share": share} for share in (1.0, 0.0, 1.0)]
    assert compute_score_batch([], [], []) == []


def test_no_verdict_is_an_error_unless_it_is_given_a_score():
    needing = "import shapely\nprint(2 * int(input()))"
    with pytest.raises(InputError, match=r"needs the module shapely.*set `no_verdict`"):
        scored(needing, DOUBLING)
    assert compute_score_batch(["a", "a"], [needing, "print(2)"], [DOUBLING] * 2, no_verdict=0.5) == [
        {"score": 0.5, "passed_share": 0.0, "has_verdict": 0.0},
        {"score": 0.0, "passed_share": 0.25, "has_verdict": 1.0},
    ]


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ("{not json", "is not JSON"),
        ('{"inputs": [], "outputs": []}', "it has no tests"),
        ('{"inputs": ["1"], "outputs": []}', "1 inputs and 0 outputs"),
        ("42", "it has no tests"),
        ("", "it has no tests"),
        (None, "it has no tests"),
    ],
)
def test_a_ground_truth_that_cannot_be_used_is_an_error_and_no_score(truth, message):
    with pytest.raises(InputError, match=f"`ground_truth`.*{message}"):
        scored("print(1)", truth)
    assert compute_score("a", "print(1)", truth, no_verdict=0)["has_verdict"] == 0


def test_a_mistyped_option_is_refused():
    with pytest.raises(TypeError, match="no option `sesion`"):
        scored("print(1)", DOUBLING, sesion="x")
