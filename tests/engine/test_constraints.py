"""From a statement's constraints to the inputs that count as core."""

import random
from contextlib import suppress

import pytest

from fuzzeval.engine.constraints.reader import rules_in
from fuzzeval.engine.guest.inputs.domain import UNFORESEEN, Context, Domain
from fuzzeval.engine.guest.values.shape import SearchRandom
from fuzzeval.engine.guest.values.signature import Signature
from fuzzeval.engine.jail.statement_rules import sentences_for
from fuzzeval.engine.model.task import Task


def domain_of(lines, names, *seeds, story=""):
    statement = f"{story}\nConstraints:\n\n{lines}\n\n```python\ndef f(): ...\n```\n"
    names = tuple(names.split())
    return Domain(list(seeds), (), Context(Signature.of(list(names)), statement, sentences=rules_in(statement, names)))


@pytest.mark.parametrize(
    "statement",
    [
        "Constraints:\n1 <= k <= xs.length <= 2 * 105",
        "**Constraints:**\r\n\r\n* `1 <= k <= xs.length <= 2 * 10^5`\r\n\r\n**Follow up:** be quick",
        "<p><b>Constraints:</b></p>\n<ul><li>1 &lt;= k &lt;= xs.length &lt;= 2 * 10<sup>5</sup></li></ul>",
        "### Constraints\n- $1 \\leq k \\le \\mathrm{len}(xs) \\leq 2 \\times 10^{5}$\n### Input\nk",
        "Constraints\n1 ≤ k ≤ len(xs) ≤ 200,000.",
        "Constraints\n1 ≤ k, k ≤ len(xs) ≤ 2 × 10⁵",
    ],
)
def test_each_spelling_gives_the_same_rule(statement):
    (rule,) = rules_in(statement, ("xs", "k"))
    assert rule.is_understood
    assert {"1 <= k", "k <= len(xs)", "len(xs) <= 200000"} <= set(rule.tests)


@pytest.mark.parametrize(
    ("lines", "valid", "invalid"),
    [
        ("-231 <= xs[i] <= 231 - 1", [2**31 - 1, -(2**31)], [2**31]),
        ("n == xs.length\n1 <= xs[i] <= n", [2, 2], [1, 3]),
        ("xs[i] is either 0 or 1.", [0, 1], [2]),
        ("xs.length is even.", [1, 2], [1]),
        ("All the values of xs are distinct.", [1, 2], [1, 1]),
        ("xs is sorted in non-increasing order.", [2, 2, 1], [1, 2]),
        ("xs is a permutation of the integers in the range [0, xs.length - 1].", [1, 0], [1, 2]),
        ("The sum of xs[i] does not exceed 9.", [4, 5], [5, 5]),
        ("xs[i] != xs[i + 1] for all valid i", [1, 2, 1], [1, 1]),
        ("0 <= xs[i] < i for all i >= 1", [-1, 0, 1], [-1, 1]),
        ("For all i >= 1, xs[i] < i", [5, 0, 1], [5, 1]),
        ("xs represents a valid tree.", [-1, 0, 0], [-1, 2, 1]),
        ("There is at least one 0 in xs.", [1, 0], [1]),
        ("Each number in xs appears at most twice.", [1, 1, 2], [1, 1, 1]),
        ("xs consists of digits and '-'.", "1-2", "1+2"),
        ("xs contains only digits from '1' to '9'.", "19", "10"),
        ("xs consists of lowercase letters 'a' to 'e'.", "ae", "f"),
        ("xs consists of parentheses only '()[]'.", "([", "<"),
        ("xs does not have leading or trailing spaces.", "a b", "a "),
        ("xs[i] == -1 or 1 <= xs[i] <= 9", [-1, 9], [0]),
        ("n == xs.length\nxs is a permutation of [1, 2, ..., n].", [2, 1], [0, 1]),
        ("xs does not contain leading zeros.", "10", "01"),
        ("xs[i] = [ui, vi]\nui < vi", [[1, 2]], [[2, 2]]),
        ("xs[i] = [ui, vi]\nAll ui are distinct.", [[1, 2], [2, 2]], [[1, 2], [1, 3]]),
        ("xs[i].length == 2\nAll the pairs (ui, vi) are unique.", [[1, 2], [2, 1]], [[1, 2], [1, 2]]),
        ("xs[i].length == 2\nThere are no self-loops or repeated edges.", [[1, 2]], [[1, 2], [2, 1]]),
    ],
)
def test_a_sentence_tells_valid_from_invalid(lines, valid, invalid):
    stated = domain_of(lines, "xs", (valid,)).stated
    assert stated.is_complete, stated.facts
    assert not stated.hold((invalid,))


def cores_of(domain):
    rng, found = SearchRandom("0"), list(domain.seeds)
    for _ in range(400):
        with suppress(*UNFORESEEN):
            if domain.admits(new := domain.mutate(rng.pick(found), rng.pick(found), rng)) and new not in found:
                found.append(new)
    return found


def test_the_search_finds_trees_that_only_the_story_promises():
    lines = "2 <= n <= 105\nedges.length == n - 1\n1 <= ui, vi <= n\ncosts.length == n"
    story = "A tree has n nodes, and edges[i] = [ui, vi] joins two of them."
    cores = cores_of(domain_of(lines, "n edges costs", (3, [[1, 2], [3, 2]], [5, 6, 7]), story=story))
    assert len({repr(edges) for _, edges, _ in cores}) > 20
    for n, edges, costs in cores:
        reached = {1}
        for _ in edges:
            reached |= {node for edge in edges if reached & set(edge) for node in edge}
        assert reached == set(range(1, n + 1))
        assert len(costs) == len(edges) + 1 == n


def test_the_search_finds_permutations():
    cores = cores_of(domain_of("xs is a permutation.", "xs", ([2, 1, 3],)))
    assert len(cores) > 40
    assert all(sorted(xs) == list(range(1, len(xs) + 1)) for (xs,) in cores)


@pytest.mark.parametrize(
    ("sentence", "why"), [("xs has one leader", "not understood"), ("xs[i] > 7", "an example breaks it")]
)
def test_a_doubted_sentence_is_shown_and_holds_what_it_names_to_the_examples(sentence, why):
    domain = domain_of(f"1 <= k <= 9\n{sentence}", "xs k", ([1, 1, 2], 3))
    assert any(place == "xs" and why in holds and sentence in holds for place, holds, _ in domain.facts())
    assert domain.admits(([1, 1, 2], 9))
    assert not domain.admits(([1, 2], 3))
    assert domain.tolerates(([1, 2], 3))
    assert not domain.tolerates(([1, 1, 2], 10))


def test_rules_use_the_names_of_the_reference():
    prompt = "Constraints:\n1 <= count\n\n```python\ndef f(count: int) -> int:\n```"
    task = Task(id="t", dataset="d", entry_point="f", prompt=prompt, reference="def f(n): return n", base_tests="")
    assert [tests for _, tests, *_ in sentences_for(task)] == [("1 <= n",)]


def test_any_run_of_words_is_read_or_not_understood():
    words = [
        "xs",
        "xs[i]",
        "k",
        "1",
        "10",
        "^",
        "0",
        "/",
        "<=",
        "==",
        ",",
        "and",
        "is",
        "'a'",
        "'\\'",
        "sorted",
        "[",
        "]",
        "(",
        ")",
        "|",
        ".length",
        "for",
        "i",
        "-",
        "of",
        "the",
        "sum(",
        "distinct",
    ]
    rng = random.Random(0)
    for _ in range(120):
        for rule in rules_in("Constraints:\n" + " ".join(rng.choices(words, k=rng.randint(1, 7))), ("xs", "k")):
            assert all(compile(test, "rule", "eval") for test in rule.tests)


def test_a_rule_outlasts_a_few_of_many_seeds_that_break_it():
    domain = domain_of("1 <= k <= 20", "k", *((k,) for k in range(12)))
    assert domain.admits((20,))
    assert not domain.tolerates((0,))
