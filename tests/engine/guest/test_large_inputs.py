import random

import pytest

from fuzzeval.engine.guest.inputs.large.planner import Planner
from fuzzeval.engine.guest.inputs.large.stdin import LargeStdin
from fuzzeval.engine.guest.inputs.large.styles import STYLES
from fuzzeval.engine.guest.inputs.stated.checks import CHECKS
from fuzzeval.engine.guest.inputs.stdin.layout import Layout
from fuzzeval.engine.guest.inputs.stdin.texts import Inputs
from fuzzeval.engine.guest.values import recipes
from fuzzeval.engine.guest.values.types import data_of
from fuzzeval.engine.guest.values.types.nodes import layout
from fuzzeval.engine.jail.statement_rules import stdin_rules


def each(test, *lists):
    loops = "".join(f" for {index} in range(len({name}))" for index, name in zip("ij", lists, strict=False))
    return f"all({test}{loops})"


def planned(tests, example, doubted=(), shrunk=0):
    """The inputs that pass every rule."""
    planner = Planner(tests, [example], doubted)
    plans = filter(None, (planner.plan(style, shrunk, 1) for style in STYLES))
    inputs = [dict(zip(plan, recipes.built(recipes.recipe_of(list(plan.values()))), strict=True)) for plan in plans]
    return [given for given in inputs if all(eval(test, {**CHECKS, **given}) for test in tests)]


def test_what_a_recipe_builds_never_changes():
    recipe = "large(ints(4, 1, 99, 7), distinct(3, 0, 9, 1), pick(5, 'abc', 2), graph(4, 1, 4, 3), "
    recipe += "ranges(2, 0, 9, 1, 4))"
    assert recipes.built(recipe) == (
        [2, 51, 90, 59],
        [0, 7, 5],
        "aaaac",
        [[1, 2], [2, 3], [1, 4], [3, 4]],
        [[0, 7], [7, 8]],
    )
    assert recipes.built("large(line(2, [3, 4]) + lines(steps(2, 1, 9), ['a', 'b']) * 2)") == (
        "2 3 4\n1 a\n9 b\n1 a\n9 b\n",
    )


@pytest.mark.parametrize(
    ("recipe", "why"),
    [
        ("large(__import__('os'))", "is none of"),
        ("large([1].pop())", "neither a literal"),
        ("large(ints(3))", "missing"),
        ("large([0] * 99999999999)", "a length must be"),
        ("large(split([0] * 100000, 1000) * 100000)", "a length must be"),
        ("large(([[0]] + split([0] * 100000, 100000)) * 100000)", "a length must be"),
        ("large((['a'] + split('b' * 100000, 100000)) * 100000)", "a length must be"),
        ("large(ints(99999999999, 0, 1, 1))", "a length must be"),
        ("large(graph(9, 1, 3, 1))", "fewer edges"),
        ("large(in_turn(5))", "not a recipe"),
        ("large(graph(4000000, 1, 5000, 1))", "a length must be"),
        ("large(1) + 2", "not a recipe"),
        ("large(", "column"),
    ],
)
def test_a_miswritten_recipe_is_refused(recipe, why):
    with pytest.raises(ValueError, match=why):
        recipes.built(recipe)


def test_words_with_a_limit_on_their_total_length_are_long_and_then_many():
    words = each("1 <= len(s[i]) <= 900 and is_made_of(s[i], 'ab')", "s")
    inputs = planned(["1 <= len(s) <= 900", words, "sum(map(len, s)) <= 900"], {"s": ["ab", "a"]})
    assert [len(given["s"]) for given in inputs[:2]] == [30, 900]


def test_builders_keep_their_promises():
    rng = random.Random(0)
    for seed in range(60):
        low, nodes = rng.randint(-5, 5), rng.randint(2, 40)
        high, count = low + nodes - 1, rng.randint(nodes - 1, nodes * (nodes - 1) // 2)
        edges = recipes.graph(count, low, high, seed)
        assert len({(a, b) for a, b in edges if low <= a < b <= high}) == count
        assert CHECKS["is_connected"](edges, low, nodes)
        some = recipes.distinct(count := rng.randint(1, nodes), low, high, seed)
        assert len(set(some) & set(range(low, high + 1))) == count
        for tree in (recipes.complete_tree(some), recipes.deep_tree(some)):
            assert [data_of(tree)[at] for at in layout.in_order(data_of(tree))] == some


LIST = ["1 <= len(a)", "len(a) <= 900", each("1 <= a[i]", "a"), each("a[i] <= 1000000", "a")]
PAIRS = ["n <= 700", "len(e) <= 900", each("len(e[i]) == 2", "e"), each("0 <= e[i][0]", "e"), each("e[i][1] < n", "e")]
NODES = [*PAIRS, each("0 <= e[i][1]", "e"), each("e[i][0] < n", "e")]
GRID = [each("len(g[i]) == len(g[0])", "g"), each("is_among(g[i][j], [0, 1])", "g", "g[i]")]


@pytest.mark.parametrize(
    ("tests", "example", "holds"),
    [
        ([*LIST, "1 <= k", "k <= len(a)"], {"a": [2, 1], "k": 1}, "len(a) == 900"),
        ([*LIST, "is_distinct(a)", "is_sorted(a, True)"], {"a": [2, 1]}, "len(a) == 900"),
        ([*LIST, "is_permutation(a, 1)"], {"a": [2, 1]}, "len(a) == 900"),
        ([*LIST, "sum(a) <= 5000"], {"a": [2, 1]}, "len(a) == 900"),
        ([*LIST, "len(a) % 7 == 0", each("a[i] % 2 == 1", "a")], {"a": [1] * 7}, "len(a) == 896"),
        ([*LIST, each("a[i] <= i + 1", "a"), "a[0] == 1"], {"a": [1, 2]}, "len(a) == 900"),
        ([*PAIRS, each("e[i][0] < e[i][1]", "e")], {"n": 2, "e": [[0, 1]]}, "(n, len(e)) == (700, 900)"),
        ([*NODES, "len(e) == n - 1", "is_tree(e, 0)"], {"n": 2, "e": [[0, 1]]}, "n == 700"),
        ([*NODES, "is_connected(e, 0, n)", "has_distinct_edges(e)"], {"n": 2, "e": [[0, 1]]}, "len(e) == 900"),
        ([*GRID, "len(g) * len(g[0]) <= 900"], {"g": [[0, 1]]}, "len(g) * len(g[0]) > 850"),
        (["sum(map(len, w)) <= 900", "len(w) <= 90", "is_made_of(w, 'ab')"], {"w": ["a"]}, "len(''.join(w)) > 850"),
        (
            ["len(s) <= 900", "is_made_of(s, 'ab')", "is_made_of(t, 'ab')", "is_rearranged(t, s)"],
            {"s": "ab", "t": "ba"},
            "len(t) == 900",
        ),
        (["len(s) <= 900", "is_made_of(s, 'S.#')", "count_in(s, 'S') == 1"], {"s": "S."}, "len(s) == 900"),
        ([*LIST, "has_majority(a)"], {"a": [2]}, "len(a) == 900"),
        ([*LIST, "is_palindrome(a)"], {"a": [2]}, "len(a) == 900"),
        (["len(s) <= 901", "is_made_of(s, '()')", "is_balanced(s)"], {"s": "()"}, "len(s) == 900"),
        ([*PAIRS, each("e[i][0] < e[i][1]", "e"), "are_disjoint(e)"], {"n": 2, "e": [[0, 1]]}, "len(e) > 340"),
        (["1 <= n", "n <= 1000000000", "is_prime(n)"], {"n": 7}, "n > 100000000"),
    ],
)
def test_the_planner_reaches_the_limits_within_the_rules(tests, example, holds):
    inputs = planned(tests, example)
    assert len(inputs) >= 4
    assert all(eval(holds, given) for given in inputs)


def test_a_limit_too_great_for_a_float_gives_no_plan():
    assert Planner(["1 <= n", f"n <= {10**400}"], [{"n": 5}], ()).plan(STYLES[0], 0, 1) is None


def test_what_no_rule_limits_stays_as_in_the_examples():
    tests = [*LIST, "len(s) <= 900"]
    for given in planned(tests, {"a": [2, 1], "b": [5, 7, 6], "s": "(x)"}):
        assert (len(given["a"]), len(given["b"]), given["s"]) == (900, 3, "(x)")
        assert set(given["b"]) <= {5, 6, 7}
    assert planned(LIST, {"a": [2, 1]}, doubted=["a"]) == []
    assert {len(given["a"]) for given in planned(LIST, {"a": [2, 1]}, shrunk=1)} == {540}


@pytest.mark.parametrize(
    ("described", "limits", "example"),
    [
        ("N K\nA_1 ... A_N", "1 <= K <= N <= 300\n1 <= A_i <= 9", "2 1\n3 4\n"),
        ("H W\nS_1\n...\nS_H", "1 <= H, W <= 20\nS_i is a string of length W consisting of . and #", "2 3\n.#.\n##.\n"),
        ("N\nA_{1,1} ... A_{1,N}\n...\nA_{N,1} ... A_{N,N}", "1 <= N <= 20\n0 <= A_{i,j} <= 9", "2\n1 2\n3 4\n"),
        ("N\nS_1 ... S_N", "1 <= N <= 300\nS_i consists of a and b\n|S_1| + ... + |S_N| <= 900", "2\nab b"),
        (
            "N\nP_1 Q_1\n...\nP_N Q_N",
            "1 <= N <= 99\n1 <= P_i, Q_i <= 2N\nP_1, ..., P_N, Q_1, ..., Q_N are distinct",
            "1\n1 2",
        ),
        (
            "N\nK_1 A_{1,1} ... A_{1,K_1}\n...\nK_N A_{N,1} ... A_{N,K_N}",
            "1 <= N <= 30\n1 <= K_i <= 20\n1 <= A_{i,1} < ... < A_{i,K_i} <= 99",
            "2\n1 5\n2 3 4\n",
        ),
        (
            "Q\nquery_1\n...\nquery_Q\n\nEach query is in one of the following formats:\n1 x\n\n2 y\n\n3",
            "1 <= Q <= 200\n1 <= x, y <= 9\nWhen a query of type 2 comes, the shelf holds a book y.",
            "3\n1 5\n2 5\n3\n",
        ),
        (
            "N M\nu_1 v_1\n...\nu_M v_M\np_1 w_1\n...\np_N w_N",
            "2 <= N <= 99\n1 <= M < N\n1 <= u_i, v_i, p_i, w_i <= N\nThe graph is simple.\nAll p_i are distinct.",
            "3 1\n1 2\n1 2\n2 3\n3 1\n",
        ),
        ("N\nL_1 R_1\n...\nL_N R_N", "1 <= N <= 200\n1 <= L_i < R_i <= 99", "2\n1 2\n3 5\n"),
        (
            "T\ncase_1\n...\ncase_T\n\nEach case is given in the following format:\nN\nA_1 ... A_N",
            "1 <= T <= 50\n1 <= N <= 300\n1 <= A_i <= 9\nThe sum of N over all test cases is at most 300.",
            "2\n1\n5\n2\n3 4\n",
        ),
        (
            "Q\nquery_1\n...\nquery_Q\n\nEach query is in one of the following formats:\n1 x\n\n2 l r",
            "1 <= Q <= 200\n1 <= x <= 9\n1 <= l <= r <= 99",
            "3\n1 5\n2 1 3\n1 2\n",
        ),
    ],
)
def test_a_large_standard_input_has_the_layout_and_keeps_the_rules(described, limits, example):
    statement = f"Do it.\n\nConstraints\n{limits}\n\nInput\n{described}\n\nOutput\nPrint it.\n"
    plain, sentences = stdin_rules(statement, (example,))
    shape = Inputs([example], Layout.of(plain), sentences, statement)
    large = LargeStdin(shape.rules, ())
    for style in STYLES:
        (text,) = recipes.built(large.recipe(style, 0, 1, recipes.Builder()))
        assert len(text) > 400
        assert shape.admits(text)
