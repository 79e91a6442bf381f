import calendar
import math
import random
import re

import pytest

from fuzzeval.engine.guest.inputs.stdin.layout import Layout
from fuzzeval.engine.guest.inputs.stdin.texts import Inputs
from fuzzeval.engine.guest.process.witness import Behaviour, ProgramWitness
from fuzzeval.engine.guest.search.thresholds import threshold
from fuzzeval.engine.guest.values.shape import SearchRandom
from fuzzeval.engine.jail.statement_rules import stdin_rules
from fuzzeval.engine.layouts.reader import NoLayout


def stdin_shape(examples, statement):
    layout, sentences = stdin_rules(statement, tuple(examples))
    if isinstance(layout, str):
        raise NoLayout(layout)
    return Inputs(examples, Layout.of(layout), sentences, statement)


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


def valid_time(text):
    hours, minutes = text.strip().split(":")
    assert len(hours) == len(minutes) == 2 and int(hours) < 24 and int(minutes) < 60


def valid_squares(text):
    assert re.fullmatch(r"[a-h][1-8]\n[a-h][1-8]\n", text)


def valid_sum(text):
    assert re.fullmatch(r"[1-4](\+[1-4])*\n", text)


def valid_sentence(text):
    assert re.fullmatch(r"[a-z]+( [a-z]+)*\n", text)


def valid_ragged(text):
    (n,), *rows = numbers(text)
    assert len(rows) == n and all(1 <= row[0] == len(set(row[1:])) == len(row) - 1 <= 5 for row in rows)


def valid_queries(text):
    (n, q), *rows = numbers(text)
    assert len(rows) == q
    assert all(row == [2] or (row[0] == 1 and 1 <= row[1] < row[2] <= n and len(row) == 3) for row in rows)


def valid_distances(text):
    (n,), *rows = numbers(text)
    assert len(rows) == n and all(
        rows[i][j] == rows[j][i] and (i == j) == (rows[i][j] == 0) for i in range(n) for j in range(n)
    )


def valid_marked(text):
    assert re.fullmatch(r"ID[0-9A-Z]{1,6}", text)


def valid_month(text):
    assert text.strip() in calendar.month_name


def valid_single_one(text):
    assert sorted(map(sorted, numbers(text))) == [[0] * 6] * 5 + [[0] * 5 + [1]]


def contest(lines, *constraints):
    listed = "".join(f"- {constraint}\n" for constraint in constraints)
    return (
        f"Solve it.\n\nInput\n\nThe input has this format:\n{lines}\n\nOutput\n\nThe answer.\n\nConstraints\n\n{listed}"
    )


def valid_decimal(text):
    n, p = text.split()
    assert 1 <= int(n) <= 90 and 0 <= float(p) <= 1 and len(p) <= 4


def valid_yard(text):
    _, *rows = text.split("\n")[:-1]
    assert set(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)) == {"@"} and rows[1][1] == "."


def valid_asked(text):
    assert ["2"] in [line.split() for line in text.splitlines()[1:]]


def valid_partners(text):
    (n,), *pairs = numbers(text)
    assert sorted(end for pair in pairs for end in pair) == list(range(1, 2 * n + 1))


def valid_teams(text):
    (_, k), row = numbers(text)
    assert set(row) == set(range(1, k + 1))


def valid_two_points(text):
    (row,) = numbers(text)
    assert row[:2] != row[2:]


TASKS = {
    valid_yard: (
        ["3 4\n@@@@\n@.@@\n@@@@\n"],
        contest(
            "H W\nS_1\n\\vdots\nS_H",
            *(r"3 \le H, W \le 9", "S_i is a string of length W consisting of @ and .."),
            *("All cells on the border are hedges.", "Cell (2, 2) is grass."),
        ),
    ),
    valid_asked: (
        ["2\n1 3\n2\n"],
        contest(
            "Q\n\\mathrm{query}_1\n\\vdots\n\\mathrm{query}_Q\nEach query has one of these forms:\n1 x\n2",
            *(r"1 \le Q \le 99", r"1 \le x \le 99", "At least one query of type 2 is given."),
        ),
    ),
    valid_partners: (
        ["2\n1 4\n3 2\n"],
        contest(
            "N\nP_1 Q_1\n\\vdots\nP_N Q_N",
            *(r"1 \le N \le 9", r"1 \le P_i, Q_i \le 2N", r"P_1, \ldots, P_N, Q_1, \ldots, Q_N are distinct."),
        ),
    ),
    valid_teams: (
        ["4 3\n2 1 3 1\n"],
        contest(
            "N K\nT_1 \\ldots T_N", r"1 \le K \le N \le 9", r"1 \le T_i \le K", "Every team is in T at least once."
        ),
    ),
    valid_two_points: (
        ["0 1 2 2\n"],
        "Four integers x1, y1, x2, y2 (0 ≤ x1, y1, x2, y2 ≤ 2). It is guaranteed that the points are distinct.",
    ),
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
    valid_rising: (
        ["3\n2 5 11\n", "2\n1 40\n"],
        "An integer n (1 ≤ n ≤ 70). Then n integers x_i (1 ≤ x_i ≤ 500 000) in increasing order.",
    ),
    valid_grid: (["2 3\n.#S\n..#\n", "3 2\nS.\n##\n..\n"], "h and w (1 ≤ h, w ≤ 30). There is exactly one S."),
    valid_bits: (["4\n1011\n", "2\n10\n"], r"$n$ ($1 \leq n \leq 10\,000$). The next line has a binary string."),
    valid_formula: (["3 4\n", "20 7\n"], r"Two integers $a$ and $b$ ($1 \le a, b \le 500$, $a \cdot b \le 600$)."),
    valid_decimal: (["3 0.25\n", "8 0.5\n"], "n and p (1 ≤ n ≤ 90, 0 ≤ p ≤ 1)."),
    valid_time: (["07:15\n", "21:40\n"], "The only line has the time in the format hh:mm."),
    valid_single_one: (
        ["0 0 0 0 0 0\n" * 5 + "0 1 0 0 0 0\n", "0 0 0 0 0 1\n" + "0 0 0 0 0 0\n" * 5],
        "Six lines each have six integers. It is guaranteed that the table consists of 35 zeros and one 1.",
    ),
    valid_month: (["March\n", "June\n"], "The only line has the English name of a month."),
    valid_squares: (["c2\nd5\n", "a1\nb7\n"], "Two squares of a chessboard."),
    valid_sum: (["4+1+2\n", "3+3+1+2\n", "2\n"], "The only line is a string s (1 ≤ |s| ≤ 99). It is a correct sum."),
    valid_sentence: (["to be\n", "or not to be\n"], "The only line has lowercase English letters and spaces."),
    valid_ragged: (
        ["2\n1 7\n3 4 9 2\n"],
        contest(
            "N\nK_1 B_{1,1} \\ldots B_{1,K_1}\n\\vdots\nK_N B_{N,1} \\ldots B_{N,K_N}",
            *(r"1 \le N \le 50", r"1 \le K_i \le 5", r"0 \le B_{i,j} \le 9"),
            r"B_{i,1}, \ldots, B_{i,K_i} are all different for each i.",
        ),
    ),
    valid_queries: (
        ["4 3\n1 1 3\n2\n1 2 4\n"],
        contest(
            "N Q\n\\mathrm{query}_1\n\\vdots\n\\mathrm{query}_Q\nEach query has one of these forms:\n1 l r\n2",
            *(r"2 \le N \le 10^9", r"1 \le Q \le 1000", r"1 \le l < r \le N"),
        ),
    ),
    valid_distances: (
        ["2\n0 5\n5 0\n"],
        contest(
            "N\nW_{1,1} \\ldots W_{1,N}\n\\vdots\nW_{N,1} \\ldots W_{N,N}",
            *(r"2 \le N \le 9", r"0 \le W_{i,j} \le 50", "W_{i,i} = 0", r"W_{i,j} = W_{j,i} > 0 (i \neq j)"),
        ),
    ),
    valid_marked: (
        ["ID42", "ID907"],
        contest(
            "S",
            r"3 \le |S| \le 8",
            "S starts with ID.",
            "S consists of uppercase English letters and digits.",
        ),
    ),
}


def mutants(shape, count):
    rng, texts = SearchRandom("seed"), list(shape.samples)
    for _ in range(count):
        texts.append(shape.mutate(rng.pick(texts), rng))
    return [*texts, shape.make(rng), *shape.corners(texts[0])]


@pytest.mark.parametrize("check", TASKS)
def test_every_mutant_is_valid_and_admitted(check):
    shape = stdin_shape(*TASKS[check])
    texts = {*mutants(shape, 60), *shape.giants(shape.samples[0])}
    assert len(texts) >= 12
    for text in texts:
        check(text)
        assert shape.admits(text) and shape.ordinary(text)


@pytest.mark.parametrize(
    ("story", "described", "examples", "valid", "invalid"),
    [
        ("", "A string s (1 ≤ |s| ≤ 9) of lowercase letters.", ["abc"], "z", "a" * 10),
        ("", "A word s — it has a length from 1 to 9 and consists of small letters.", ["abc"], "z", "Z"),
        ("", "A string of length n (1 ≤ n ≤ 9). It consists of lowercase letters.", ["abc"], "z", "a" * 10),
        ("", "Word t has 1 to 9 characters. The ASCII code of each character is from 40 to 90.", ["AB"], "+@", "a"),
        ("", "Two lines hold word s and word t. The words consist of small letters.", ["ab\ncd"], "xy\nzz", "X1\nzz"),
        ("", "n, then a number of length n. It can have leading zeros.", ["3\n123", "2\n45"], "2\n02", "2\n2"),
        ("", "Two integers p and q — the results of two dice throws.", ["5 3"], "1 6", "7 1"),
        ("Each is different.", "Three rows of three symbols, '#' or '.'.", ["#..\n...\n.##"], "...\n...\n...", "#"),
        (
            "It is guaranteed that Ann is no more than Bo in age.",
            "Integers a, b (1 ≤ a ≤ b ≤ 9).",
            ["2 3"],
            "9 9",
            "3 2",
        ),
    ],
)
def test_the_whole_stated_domain_is_core(story, described, examples, valid, invalid):
    shape = stdin_shape(examples, f"{story}\nInput\n{described}\nOutput\nThe answer.")
    assert shape.admits(valid) and not shape.admits(invalid)


@pytest.mark.parametrize(
    ("lines", "limits", "example", "valid", "invalid"),
    [
        ("N\nP_1 ... P_N", ["1 <= N <= 9", "P_i = -1 or 1 <= P_i <= N"], "3\n-1 1 2", "2\n2 -1", "2\n0 1"),
        (
            "x_1 y_1\nx_2 y_2\nx_3 y_3",
            ["0 <= x_1, y_1, x_2, y_2, x_3, y_3 <= 9", "The points are not collinear."],
            *("0 0\n1 0\n0 1", "5 5\n5 6\n9 9", "1 1\n2 2\n4 4"),
        ),
        (
            "N Q\nquery_1\n...\nquery_Q\nEach query has one of these forms:\n1 x\n2",
            ["1 <= N, Q <= 9", "In type-1 queries, 1 <= x <= N.", "There is at least one type-2 query."],
            *("3 2\n1 2\n2", "9 2\n2\n1 9", "9 1\n1 9"),
        ),
        (
            "N M\nu_1 v_1\n...\nu_M v_M",
            ["1 <= N, M <= 9", "1 <= u_i, v_i <= N"],
            *("3 2\n1 2\n2 3", "2 2\n1 1\n1 1", "1 1\n1 2"),
        ),
        (
            "N\nS_1\n...\nS_N\nT_1\n...\nT_N",
            ["1 <= N <= 9", "S_i and T_i are a or b.", "There is exactly one i with S_i != T_i in this pairing."],
            *("2\na\nb\na\na", "2\na\nb\na\na", "3\na\nb\na\na\nb\na"),
        ),
    ],
)
def test_a_list_of_constraints_is_all_that_holds(lines, limits, example, valid, invalid):
    shape = stdin_shape([example], "Count the edges. " + contest(lines, *limits))
    assert shape.admits(valid) and not shape.admits(invalid)


@pytest.mark.parametrize(
    "statement",
    [
        "<p>Go.</p><h3>Constraints</h3><ul><li><var>1 \\leq n \\leq 10^5</var></li></ul><h3>Input</h3><pre>n</pre>"
        "<h3>Output</h3><p>Print exactly n distinct numbers.</p>",
        '<div class="section-title">Input</div><p>An integer n (1 ≤ n ≤ 10<sup class="upper-index">5</sup>).</p>'
        '<div class="section-title">Output</div><p>Print exactly n distinct numbers.</p>',
    ],
)
def test_headings_of_html_need_no_lines_of_their_own(statement):
    shape = stdin_shape(["3\n"], statement)
    assert shape.admits("100000\n") and not shape.admits("100001\n")


def test_a_sentence_in_doubt_about_a_cell_keeps_the_grid():
    limits = (r"1 \le H, W \le 9", "S_i is a string of length W consisting of # and ..", "A way leads to cell (H, W).")
    shape = stdin_shape(["1 2\n..\n"], contest("H W\nS_1\n\\vdots\nS_H", *limits))
    assert shape.tolerates("1 2\n.#\n") and not shape.admits("1 2\n.#\n")


def test_a_story_may_be_alone_in_promising_something_of_a_query():
    lines = "Q\n\\mathrm{query}_1\n\\vdots\n\\mathrm{query}_Q\nEach query has one of these forms:\n1 x\n2"
    story = "Query 2 takes a plate. It is guaranteed that at least one plate is left at that time. "
    shape = stdin_shape(["2\n1 3\n2\n"], story + contest(lines, r"1 \le Q \le 99", r"1 \le x \le 99"))
    assert shape.admits("1\n1 3\n") and not shape.admits("1\n2\n", lambda *_: True)


def test_queries_of_the_forms_in_no_doubt_are_free():
    lines = "Q\n\\mathrm{query}_1\n\\vdots\n\\mathrm{query}_Q\nEach query has one of these forms:\n1 x\n2"
    limits = ("1 <= Q, x <= 99", "Before a query of the second kind, some plate is left.")
    shape = stdin_shape(["2\n1 3\n2\n"], contest(lines, *limits))
    core = {text for text in mutants(shape, 30) if shape.admits(text)} - {"2\n1 3\n2\n"}
    assert len(core) > 15 and not any("2" in text.splitlines()[1:] for text in core)


def test_the_start_of_a_range_leaves_room_for_its_end():
    shape = stdin_shape(
        ["3 1\n1 2\n"],
        contest("N Q\nL_1 R_1\n\\vdots\nL_Q R_Q", r"2 \le N \le 9", r"1 \le Q \le 99", r"1 \le L_i < R_i \le N"),
    )
    assert shape.rules.fields["L"].window({"N": 2, "L": [None]}, (0,)) == (1, 1)


def test_the_dice_decide_everything():
    assert mutants(stdin_shape(*TASKS[valid_cases]), 30) == mutants(stdin_shape(*TASKS[valid_cases]), 30)


@pytest.mark.parametrize(
    "text", ["", "3\n1 2\n", "3\n1 2\n2 1\n", "3\n1 2\n2 4\n", "2\n1 x\n", "2\n1 2\n5\n", "2\n1  2\n", 7]
)
def test_refuses_what_is_ill_formed_or_invalid(text):
    assert not stdin_shape(*TASKS[valid_tree]).tolerates(text)


def test_giants_reach_the_stated_limit():
    shape = stdin_shape(*TASKS[valid_cases])
    assert any("1000000000" in text for text in shape.giants(shape.samples[0]))


def test_facts_tell_where_a_range_came_from():
    assert ("line 1", "an int t, 1 to 50", "prompt") in stdin_shape(*TASKS[valid_cases]).facts("stdin")
    assert list(stdin_shape(["3\n", "8\n"], "").facts("stdin")) == [("line 1", "an int _1, 3 to 8", "seeds")]


def test_a_sentence_that_is_not_understood_keeps_only_what_it_names():
    statement = contest(
        "K\nS", r"1 \le K \le 99", "S is a string of lowercase English letters.", "S rhymes with a fruit."
    )
    shape = stdin_shape(["3\nchapel\n", "5\nhair\n"], statement)
    core = [text.split() for text in mutants(shape, 60) if shape.admits(text)]
    assert {word for _, word in core} == {"chapel", "hair"} and len({count for count, _ in core}) > 9
    assert any("rhymes" in fact and "not understood" in fact for _, fact, _ in shape.facts("stdin"))


@pytest.mark.parametrize(
    ("promise", "answer", "vouched"),
    [
        ("an answer exists", lambda n: "" if n % 3 else f"{n // 3}", [9, 12]),
        ("an answer exists", lambda n: f"{n // 3}", [9, 10, 12]),
        ("such a cube exists", lambda n: "-1" if n % 3 else f"{n // 3}", [9, 12]),
        ("such a cube exists", lambda n: f"{n // 3}", []),
    ],
)
def test_the_reference_vouches_for_a_promise_only_if_it_would_notice(promise, answer, vouched):
    shape = stdin_shape(
        ["3\n", "6\n"], f"The only line has an integer n (1 ≤ n ≤ 99). It is guaranteed that {promise}."
    )
    witness = ProgramWitness(lambda text: Behaviour(answer(int(text)), frozenset()), shape)
    assert [n for n in (9, 10, 12) if witness.vouches_for(f"{n}\n")] == vouched


def test_the_numbers_at_which_an_output_changes_are_found():
    shape = stdin_shape(["9\n"], "The only line has an integer n (1 ≤ n ≤ 10^18).")
    rng, found = SearchRandom("seed"), set()
    for _ in range(10):
        *ends, text_with = shape.stretch("9\n", rng)
        found.add(tuple(sorted(threshold(*ends, lambda n, text_with=text_with: str(len(text_with(n)))))))
    assert (10**18 - 1, 10**18) in found and all(str(pair[1]).strip("0") == "1" for pair in found if pair)
    assert threshold(10**18, 1, lambda number: str(math.isqrt(number - 1))) == ((10**9 - 1) ** 2 + 1, (10**9 - 1) ** 2)
    assert threshold(1, 10**18, str) == threshold(1, 10**18, lambda number: "YES") == ()


def test_tolerates_a_truncated_example():
    shape = stdin_shape(["2\n4 1\n", "3\n9 9 2\n", "1\n5\n", "4\n1 7 3 3\n", "90\n1 2\n"], "")
    assert len(shape.samples) == 4


@pytest.mark.parametrize("examples", [[], [" \n"], ["a b\nc\n", "d\ne f g\nh\n"]])
def test_says_when_there_is_no_layout(examples):
    with pytest.raises(NoLayout):
        stdin_shape(examples, "")


def test_any_text_gives_no_layout_or_admitted_mutants():
    rng = random.Random(1)
    tokens = ["0", "1", "1", "2", "2", "3", "-1", "07", "1.5", "ab", "()", "S"]
    for _ in range(25):
        lines = (" ".join(rng.choices(tokens, k=rng.randrange(4))) for _ in range(rng.randint(1, 4)))
        try:
            shape = stdin_shape(["\n".join(lines)], rng.choice(["", *(task[1] for task in TASKS.values())]))
        except NoLayout:
            continue
        assert all(map(shape.tolerates, mutants(shape, 3)))
