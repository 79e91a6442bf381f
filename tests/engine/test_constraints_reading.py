"""What the sentences of a statement are read as, judged by the inputs that their tests accept."""

import ast
import random

import pytest

from fuzzeval.engine.constraints.phrases import pattern_of, vocabulary
from fuzzeval.engine.constraints.reader import rules_in
from fuzzeval.engine.constraints.text import sections_of
from fuzzeval.engine.guest.inputs.stated.checks import CHECKS, is_prime, is_tree
from fuzzeval.engine.tasks import wording

LISTED = "Input\nN\nConstraints\n- {}"
PROSE = "input\nstandard input\nA story.\n\n  Input\n\n  {}\n\n  Output\n\n  Print it."
STORY = "{}\nConstraints:\n"


def kind_of(value):
    return f"list[{kind_of(value[0])}]" if type(value) is list else type(value).__name__


def rules_for(statement, values):
    return rules_in(statement, tuple(values), (), tuple(map(kind_of, values.values())))


def holds(rules, values):
    return all(eval(test, CHECKS | values) for rule in rules for test in rule.tests)


@pytest.mark.parametrize(
    ("form", "sentence", "valid", "changed"),
    [
        (LISTED, r"1\leq N,M\leq 2\times 10^5", {"N": 1, "M": 200_000}, {"M": 200_001}),
        (LISTED, r"|x_i|,|y_i| \le 5\ (1\le i\le N)", {"N": 1, "x": [-5], "y": [5]}, {"y": [-6]}),
        (LISTED, r"0 < A_1 < A_2 < \dots < A_N \le 9", {"N": 2, "A": [1, 9]}, {"A": [4, 4]}),
        (LISTED, r"1 \le A_1 < \dots < A_N = M", {"N": 2, "M": 7, "A": [1, 7]}, {"A": [1, 6]}),
        (LISTED, r"1 \le A_i \le i", {"A": [1, 2]}, {"A": [2, 2]}),
        (LISTED, r"0 \le A_{i,j} = A_{j,i}", {"A": [[0, 1], [1, 0]]}, {"A": [[0, 1], [2, 0]]}),
        (LISTED, r"(a_p,b_p)\neq(a_q,b_q) (1\le p<q\le N)", {"N": 2, "a": [1, 1], "b": [1, 2]}, {"b": [2, 2]}),
        (LISTED, r"1 \le A_i \le 9", {"i": 1, "A": [1, 9]}, {"A": [1, 10]}),
        (LISTED, r"M \le \min(9, \frac{N(N-1)}{2})", {"N": 3, "M": 3}, {"M": 4}),
        (LISTED, r"K \le HW", {"H": 2, "W": 3, "K": 6}, {"K": 7}),
        (LISTED, r"\sum_{i=1}^N |S_i| \le 3", {"S": ["a", "bc"]}, {"S": ["ab", "cd"]}),
        (LISTED, "S_i is a string of length W consisting of #, G, and ..", {"W": 2, "S": ["#.", "GG"]}, {"S": ["#S"]}),
        (LISTED, "S has a length between 2 and 3 and does not end with ..", {"S": ".a"}, {"S": "a."}),
        (LISTED, "C is Tea, Milk, or Rum.", {"C": "Milk"}, {"C": "TM"}),
        (LISTED, "S contains exactly two |s.", {"S": "|a|"}, {"S": "|a"}),
        (LISTED, "S contains at least one character other than x, y.", {"S": "xz"}, {"S": "xy"}),
        (LISTED, "The first character of S is an uppercase letter.", {"S": "Ab"}, {"S": "aB"}),
        (LISTED, r"(P_1,\dots,P_N) is a permutation of (1,2,\dots,N).", {"N": 2, "P": [2, 1]}, {"P": [0, 1]}),
        (LISTED, r"Each of 1,\dots,N appears exactly twice in A.", {"N": 1, "A": [1, 1]}, {"A": [1, 2]}),
        (LISTED, r"A_1,\dots,A_N,B_1,\dots,B_N are distinct.", {"N": 1, "A": [1], "B": [2]}, {"B": [1]}),
        (LISTED, "At least one A_i is negative.", {"A": [1, -1]}, {"A": [1, 0]}),
        (LISTED, "The given graph is simple.", {"u": [1, 2], "v": [2, 3]}, {"v": [2, 1]}),
        (LISTED, "X has at most two decimal places.", {"X": 0.25}, {"X": 0.125}),
        (LISTED, "Each digit of N is between 1 and 8.", {"N": 18}, {"N": 19}),
        (LISTED, "For a query of type 2, x is a multiple of 3.", {"x": 6}, {"x": 7}),
        (PROSE, "A line has a, b (1 ≤ a < b ≤ 2·105, a is odd) — the ends.", {"a": 1, "b": 200_000}, {"a": 2}),
        (PROSE, "It has n integers a1, a2, ..., an (0 ≤ ai ≤ n).", {"n": 2, "a": [0, 2]}, {"a": [0, 3]}),
        (PROSE, "It has x_1, x_2 (|x_i| ≤ 4).", {"x_1": -4, "x_2": 4}, {"x_2": 5}),
        (PROSE, "It has a, b — the sides, each from 1 to 50.", {"a": 1, "b": 50}, {"b": 51}),
        (PROSE, "It has n, where 3 ≤ n ≤ 8.", {"n": 3}, {"n": 2}),
        (PROSE, "The line contains a word. Its length doesn't exceed 3.", {"_1": "abc"}, {"_1": "abcd"}),
        (PROSE, "The line contains a word of three letters.", {"_1": "abc"}, {"_1": "ab"}),
        (PROSE, "The line contains two positive integers not exceeding 9.", {"_1": 1, "_2": 9}, {"_2": 10}),
        (PROSE, "It is guaranteed that a + b is even.", {"a": 1, "b": 3}, {"a": 2, "b": 1}),
        (PROSE, "It is guaranteed that a and b are not both zero.", {"a": 0, "b": 1}, {"b": 0}),
        (PROSE, "A cell is shown as '*' if it is lit, and as '-' if not.", {"_1": "*-"}, {"_1": "*x"}),
        (
            PROSE,
            "The line has a square: a file from 'a' to 'h' and a rank from '1' to '8'.",
            {"_1": "h8"},
            {"_1": "8h"},
        ),
        (
            f"A cell is lit if S_{{{{i,j}}}} is *, and dark if it is -.\n{LISTED}",
            "There is exactly one lit cell.",
            {"S": ["*-"]},
            {"S": ["**"]},
        ),
        (STORY, "You are given an array xs sorted in decreasing order.", {"xs": [2, 1]}, {"xs": [1, 2]}),
        (STORY, "You are given arrays xs and ys of the same length.", {"xs": [2], "ys": [1]}, {"ys": [1, 2]}),
        (STORY, "You are given an n x n matrix grid.", {"grid": [[1]]}, {"grid": [[1, 2]]}),
        ("Constraints:\n{}", "All the integers in g are unique.", {"g": [[1, 2], [3, 4]]}, {"g": [[1, 2], [2, 3]]}),
        ("Constraints:\n{}", "g[i] is sorted.", {"g": [[3, 4], [1, 2]]}, {"g": [[2, 1], [3, 4]]}),
        ("Constraints:\n{}", "xs[i] is either -1 or in the range [1, 9].", {"xs": [-1, 9]}, {"xs": [0]}),
        ("Constraints:\n{}", "n == xs.length\nn == 2^k", {"xs": [1, 1], "k": 1}, {"k": 2}),
        ("Constraints:\n{}", "x does not contain the digit 0.", {"x": 11}, {"x": 101}),
    ],
)
def test_a_sentence_tells_valid_from_invalid(form, sentence, valid, changed):
    rules = rules_for(form.format(sentence), valid)
    assert all(rule.is_understood for rule in rules), rules
    assert holds(rules, valid), rules
    assert not holds(rules, valid | changed), rules


@pytest.mark.parametrize(
    ("form", "sentence", "named", "parts"),
    [
        (LISTED, "s is valid.", ("s",), ""),
        (LISTED, "s contains k.", ("s", "k"), ""),
        (LISTED, "xs has as many odd as even items, unless k is 0.", ("xs", "k"), ""),
        (PROSE, "It has k (1 ≤ k ≤ the age of the king).", (), ""),
        (PROSE, "The string is a correct expression.", ("s",), ""),
        (PROSE, "It is guaranteed that k is less than the height of the tower.", (), ""),
        (PROSE, "It is guaranteed that an answer exists.", (), "answer"),
        (STORY, "It is guaranteed that xs can be split fairly.", ("xs",), ""),
    ],
)
def test_a_restriction_that_is_not_understood_says_so(form, sentence, named, parts):
    (rule,) = (rule for rule in rules_for(form.format(sentence), {"xs": [1], "s": "a", "k": 1}) if not rule.is_guess)
    assert (rule.is_understood, rule.parts) == (False, parts)
    assert not named or rule.named == named


@pytest.mark.parametrize(
    "sentence",
    [
        "The first line contains k — the number of distinct colours.",
        "The towns are numbered from 1 to k. The values may coincide.",
        "Note that k can be greater than 5.",
        "You will get a point for each correct submission.",
    ],
)
def test_a_description_is_no_rule(sentence):
    assert rules_for(PROSE.format(sentence), {"k": 1, "m": 2}) == ()


def test_a_bound_with_a_million_digits_is_not_understood():
    (rule,) = rules_for(LISTED.format("1 <= n <= " + "9" * 1_000_000), {"n": 1})
    assert (rule.tests, rule.is_understood) == (("1 <= n",), False)


@pytest.mark.parametrize(
    "form",
    ["\n## {}\n", "<h3>{}</h3>", "<p><b>{}</b></p>", "\n<b>{}:</b>\n", "\n\\{}File\n", "\n\\textbf{{{} data}}\n"],
)
def test_rules_and_answers_are_read_under_the_same_headings(form):
    streams = "input\nstandard input\noutput\nstandard output\n"
    statement = f"{streams}A tale.{form.format('Input')}One number.{form.format('Output')}Its half."
    sections = sections_of(statement)
    assert sections.layout.strip().startswith("One number.")
    assert sections.output.strip() == wording.output_section(statement).strip() == "Its half."
    assert wording.story(statement).endswith("A tale.")


@pytest.mark.parametrize(
    "listed",
    ["| Name | Range |\n|:--|--:|\n| `k` | 1 ≤ k ≤ 9 |", "- Time limit: 1.5 s\n- Memory limit: 256 MB.\n- 1 <= k <= 9"],
)
def test_a_table_and_the_judges_limits_leave_no_doubt(listed):
    (rule,) = rules_for(f"Constraints\n{listed}\n", {"k": 3})
    assert rule.is_understood
    assert [k for k in (0, 1, 9, 10) if holds([rule], {"k": k})] == [1, 9]


def test_a_sum_over_test_cases_bounds_each():
    (rule,) = rules_for(PROSE.format("The sum of n over all test cases does not exceed 10^5."), {"t": 1, "n": 1})
    assert (rule.tests, rule.parts) == (("n <= 100000",), "cases")


def test_the_nodes_of_each_tree_are_bounded():
    statement = "Merge two binary search trees.\nConstraints:\nThe number of nodes in each tree is in the range [1, 9]."
    tests = {test for rule in rules_in(statement, ("a", "b"), (), ("TreeNode", "TreeNode")) for test in rule.tests}
    assert {"size_of(a) <= 9", "1 <= size_of(b)", "is_search_tree(b)"} <= tests


def test_no_text_of_a_statement_becomes_a_call():
    (rule,) = rules_for("Constraints:\n" + r"""s == '\' == ' + s.format(s) + '""", {"s": "a"})
    assert not any(isinstance(node, ast.Call) for test in rule.tests for node in ast.walk(ast.parse(test)))


def test_primes_are_told_from_numbers_that_only_look_so():
    assert all(is_prime(n) == (n > 1 and all(n % d for d in range(2, min(n, 50)))) for n in range(-2, 2500))
    assert is_prime(2**61 - 1)
    assert not is_prime(3_215_031_751)


def test_a_long_path_is_a_tree():
    assert is_tree([[node + 1, 0] if node % 2 else [node + 1, node] for node in range(50_000)], 0)


def test_any_run_of_phrases_is_read_or_not_understood():
    signs = {"#": ("k", "xs[i]", "2", "|s|"), "'": ("'a'", "0", "'{'"), "$": ("k < 2", "i != j", "xs_1 < … < xs_k")}
    rng, phrases = random.Random(0), [phrase.words for phrase in vocabulary()]
    assert all(map(pattern_of, phrases))
    for _ in range(150):
        words = [
            word
            for phrase in rng.sample(phrases, 3)
            for word in phrase.translate({ord(c): " " for c in "()[]|?"}).split()
        ]
        start = rng.randrange(len(words))
        sentence = " ".join(rng.choice(signs.get(word[0], (word,))) for word in ["#", *words[start : start + 8]])
        for rule in rules_for(rng.choice((LISTED, PROSE, STORY)).format(sentence), {"xs": [1], "s": "a", "k": 1}):
            assert all(compile(test, "rule", "eval") for test in rule.tests)


@pytest.mark.parametrize("heading", ["**Limits**", "## Bounds", "Restrictions:"])
def test_constraints_may_have_another_heading(heading):
    rules = rules_for(f"Count them.\n\n{heading}\n\n1 <= k <= 9\n", {"k": 1})
    assert [test for rule in rules for test in rule.tests] == ["1 <= k", "k <= 9"]
