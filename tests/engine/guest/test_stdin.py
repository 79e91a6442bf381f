import random

import pytest

from fuzzeval.engine.guest.inputs.stdin import NoLayout, stdin_shape
from fuzzeval.engine.guest.values.shape import SearchRandom


def numbers(text):
    return [list(map(int, line.split())) for line in text.splitlines()]


def valid_cases(text):
    (t,), *rest = numbers(text)
    assert 1 <= t <= 50 and len(rest) == 2 * t
    for (n, k), row in zip(rest[::2], rest[1::2], strict=True):
        assert 1 <= k < n == len(row) and all(-5 <= item <= 10**9 for item in row)


def valid_tree(text):
    (n,), *edges = numbers(text)
    reached = {1}
    for _ in edges:
        reached |= {end for edge in edges if reached & set(edge) for end in edge}
    assert len(edges) == n - 1 >= 1 and reached == set(range(1, n + 1))


def valid_permutation(text):
    (n,), row = numbers(text)
    assert sorted(row) == list(range(1, n + 1))


def valid_couples(text):
    (n,), row = numbers(text)
    assert sorted(row) == sorted(2 * list(range(1, n + 1)))


def valid_rising(text):
    (n,), row = numbers(text)
    assert len(row) == n and row == sorted(set(row)) and 1 <= row[0] <= row[-1] <= 500_000


def valid_grid(text):
    head, *rows = text.splitlines()
    height, width = map(int, head.split())
    assert [len(row) for row in rows] == [width] * height
    assert set("".join(rows)) <= set(".#S") and text.count("S") == 1


def valid_bits(text):
    n, bits = text.split()
    assert len(bits) == int(n) and set(bits) <= set("01")


def valid_formula(text):
    ((a, b),) = numbers(text)
    assert min(a, b) >= 1 and a * b <= 600


def valid_decimal(text):
    n, p = text.split()
    assert 1 <= int(n) <= 90 and 0 <= float(p) <= 1 and len(p) <= 4


TASKS = {
    valid_cases: (
        ["3\n3 1\n4 -2 9\n2 1\n7 7\n5 3\n1 8 2 8 30\n"],
        r"The number of test cases $t$ ($1 \le t \le 50$). Each has $n$ and $k$ ($1 \le k < n \le 2 \cdot 10^5$),"
        r" then $a_1, \dots, a_n$ ($-5 \le a_i \le 10^{9}$).",
    ),
    valid_tree: (
        ["4\n1 2\n3 2\n2 4\n", "2\n2 1\n"],
        "A tree of n (2 ≤ n ≤ 1000) vertices, with edges u, v (1 ≤ u, v ≤ n, u ≠ v).",
    ),
    valid_permutation: (["3\n2 3 1\n", "5\n5 1 4 2 3\n"], "n (1 <= n <= 99), then a permutation."),
    valid_couples: (["2\n1 2 2 1\n", "3\n3 1 2 1 3 2\n"], "n (1 <= n <= 99), then each sock's colour twice."),
    valid_rising: (["3\n2 5 11\n", "2\n1 40\n"], "n (1 ≤ n ≤ 70), then increasing x_i (1 ≤ x_i ≤ 500 000)."),
    valid_grid: (["2 3\n.#S\n..#\n", "3 2\nS.\n##\n..\n"], "h and w (1 ≤ h, w ≤ 30). There is exactly one S."),
    valid_bits: (["4\n1011\n", "2\n10\n"], r"$n$ ($1 \leq n \leq 10\,000$), then a binary string."),
    valid_formula: (["3 4\n", "20 7\n"], r"Two integers $a$ and $b$ ($1 \le a, b \le 500$, $a \cdot b \le 600$)."),
    valid_decimal: (["3 0.25\n", "8 0.5\n"], "n and p (1 ≤ n ≤ 90, 0 ≤ p ≤ 1)."),
}


def mutants(shape, count):
    rng, texts = SearchRandom("seed"), list(shape.samples)
    for _ in range(count):
        texts.append(shape.mutate(rng.pick(texts), rng))
    return [*texts, shape.make(rng), *shape.corners(texts[0])]


@pytest.mark.parametrize("check", TASKS)
def test_every_mutant_is_valid_and_admitted(check):
    shape = stdin_shape(*TASKS[check])
    texts = {*mutants(shape, 300), *shape.giants(shape.samples[0])}
    assert len(texts) >= 100
    for text in texts:
        check(text)
        assert shape.admits(text) and shape.ordinary(text)


def test_the_dice_decide_everything():
    assert mutants(stdin_shape(*TASKS[valid_cases]), 30) == mutants(stdin_shape(*TASKS[valid_cases]), 30)


@pytest.mark.parametrize("text", ["", "3\n1 2\n", "3\n1 2\n2 1\n", "3\n1 2\n2 4\n", "2\n1 x\n", "2\n1 2\n5\n", 7])
def test_refuses_what_is_ill_formed_or_invalid(text):
    assert not stdin_shape(*TASKS[valid_tree]).tolerates(text)


def test_giants_reach_the_stated_limit():
    shape = stdin_shape(*TASKS[valid_cases])
    assert any("1000000000" in text for text in shape.giants(shape.samples[0]))


def test_facts_tell_where_a_range_came_from():
    assert ("line 1", "an int t, 1 to 50", "prompt") in stdin_shape(*TASKS[valid_cases]).facts("stdin")
    assert list(stdin_shape(["3\n", "8\n"], "").facts("stdin")) == [("line 1", "an int #1, 3 to 8", "seeds")]


def test_tolerates_a_truncated_example():
    shape = stdin_shape(["2\n4 1\n", "3\n9 9 2\n", "1\n5\n", "4\n1 7 3 3\n", "90\n1 2\n"], "")
    assert len(shape.samples) == 4


@pytest.mark.parametrize("examples", [[], [" \n"], ["to be\n", "or not to be\n"]])
def test_says_when_there_is_no_layout(examples):
    with pytest.raises(NoLayout):
        stdin_shape(examples, "")


def test_any_text_gives_no_layout_or_admitted_mutants():
    rng = random.Random(1)
    tokens = ["0", "1", "1", "2", "2", "3", "-1", "07", "1.5", "ab", "()", "S"]
    for _ in range(60):
        lines = (" ".join(rng.choices(tokens, k=rng.randrange(4))) for _ in range(rng.randint(1, 4)))
        try:
            shape = stdin_shape(["\n".join(lines)], rng.choice(["", *(task[1] for task in TASKS.values())]))
        except NoLayout:
            continue
        assert all(map(shape.admits, mutants(shape, 3)))
