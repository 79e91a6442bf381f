import ast

import pytest

from fuzzeval.engine.guest.inputs.clues import blind_spots, least_values
from fuzzeval.engine.guest.inputs.domain import Context, Domain
from fuzzeval.engine.guest.values.shape import SearchRandom
from fuzzeval.engine.guest.values.signature import Signature


def domain_of(seeds, function=lambda x: None, **context):
    return Domain([(seed,) for seed in seeds], (), Context(Signature(function), **context))


def standing(domain, value):
    return "core" if domain.admits((value,)) else "edge" if domain.tolerates((value,)) else "out"


def of_ints(x: list[int]): ...


@pytest.mark.parametrize(
    ("seeds", "prompt", "expected"),
    [
        ([3, 8], "", {1: "core", 0: "edge", -1: "edge", 10**6: "edge"}),
        ([3, 8], "Given a positive integer, halve it.", {1: "core", 0: "out"}),
        ([3, 8], "It takes a non-negative integer.", {0: "core", -1: "out"}),
        ([3, -8], "Given a positive integer, halve it.", {-1: "core"}),
        ([3, 8], "Constraints: 2 <= x <= 10^3", {2: "core", 1: "out", 1000: "edge", 1001: "out"}),
        ([0, 1], "0 <= x <= 1e9", {5000: "edge", -1: "out"}),
        ([1, 2], "1 <= x <= 2 * 10^4", {20_000: "edge", 20_001: "out"}),
        ([1, 2], "1 <= x <= 10,000", {11: "core", 10_001: "out"}),
        ([1, 2], "1 <= x <= 2^31 - 1", {3: "core", 0: "out"}),
        ([[1, 2, 9], [5, 6]], "Return True if the list is in ascending order.", {(2, 1): "core"}),
        ([[1, 2], [5]], "Sum a list of integers.", {(-4,): "core", (): "edge"}),
        ([[1, 2], [5]], "Sum a non-empty list of positive integers.", {(-4,): "out", (): "out"}),
        ([[1, 2], [5]], "Return 0 if the list is empty.", {(): "core"}),
        ([[1, 2, 9], [5, 6]], "Search a sorted array.", {(1, 1, 2): "core", (2, 1): "out"}),
        ([[3, 2, 9], [5, 6]], "Return a sorted array.", {(2, 1): "core"}),
        ([[3, 2, 9], [5, 6]], "An array of distinct values.", {(2, 2): "out"}),
        ([[3, 2, 9], [5, 6]], "Return the greatest of the different values.", {(2, 2): "core"}),
        ([[3, 2, 9], [5, 6]], "Return the number of distinct values.", {(2, 2): "core"}),
        (["abc", "de"], "It consists of lowercase letters.", {"xyz": "core", "aB": "out", "a1": "edge"}),
        (["(()) ()", "()()"], "", {"(())": "core", "(()": "edge", ")(": "edge"}),
        (["03-11-2000", "15-01-2012"], "", {"31-12-1999": "core", "3-11-2000": "edge", "03-11": "edge"}),
        (["a cat", "the big dog"], "", {"big cat": "core", " cat": "edge", "a  cat": "edge"}),
        (["a b c a", "d e f g"], "Count the letters between spaces.", {"z a": "core", "za": "edge"}),
        (["3 red, 1 tan", "12 red, 4 tan", "5 red, 5 tan"], "", {"7 red, 9 tan": "core", "7 rod, 9 tan": "edge"}),
        (["ab c", "De"], "It has only letters and spaces.", {"a1": "out"}),
        ([4, 15], "Assume x is not a prime.", {9: "core", 7: "out"}),
        ([4, 6, 9, 15, 2], "Assume x is not a prime.", {9: "core", 7: "edge"}),
        ([4, 15], "Return True if x is not a prime.", {7: "core"}),
        ([4, 10], "Halve the given even number.", {6: "core", 7: "out"}),
        ([2, 7], "Name the day. x is less than 8.", {7: "core", 8: "out"}),
        ([2, 7], "Name the day. Days are numbered from 1 to 7.", {8: "out"}),
        ([2, 70], "Assume x is less than 10.", {9: "core", 10: "edge"}),
        ([[1, 2], [5]], "Sum a list of integers. Assume no negative numbers.", {(0,): "core", (-1,): "out"}),
        ([[1, 2, 3], [-5]], "Sum a list of non-negative integers.", {(0,): "core", (-1,): "edge"}),
        ([["a", "b"], ["c", "de"]], "Join a list of two words.", {("b", "a"): "core", ("a",): "out"}),
        ([["+", "<<"], ["-"]], "The signs are '+', '-' and '<<'.", {("<<", "-"): "core", ("<",): "edge"}),
        ([[3, 4], [8, 1, 2]], "Find the first even item.", {(1, 2): "core", (1, 3): "edge"}),
        ([[3, 4], [8, 1, 2]], "Find the first even item, or 0 if there is none.", {(1, 3): "core"}),
        ([[3, 4], [8, 1, 2, 2]], "Pair up a list having an even number of items.", {(1, 2, 3): "edge"}),
        ([[1, 4], [2, 2]], "Measure the interval.", {(3, 9): "core", (9, 3): "edge"}),
        ([[2, 1, 3], [1, 2]], "Each of 1 to n appears exactly once.", {(2, 3, 1): "core", (2, 3): "out"}),
    ],
)
def test_seeds_and_prompt_set_each_inputs_standing(seeds, prompt, expected):
    domain = domain_of(seeds, prompt=prompt)
    assert {value: standing(domain, list(value) if type(value) is tuple else value) for value in expected} == expected


@pytest.mark.parametrize(
    "seeds", [["(()) ()", "(()())"], ["03-11-2000", "15-01-2012"], ["a, bc", "de, f, gh"], ["1/5", "12/7"]]
)
def test_structured_strings_are_generated_inside_their_structure(seeds):
    domain, rng, current, made = domain_of(seeds), SearchRandom("test"), (seeds[0],), set()
    for _ in range(400):
        current = domain.mutate(current, (seeds[1],), rng)
        made.add(current)
    assert len(made) > 60 and all(map(domain.admits, made))


def test_a_grid_of_each_number_once_is_generated_as_one():
    seeds = [[[1, 2], [4, 3]], [[9, 2, 3], [4, 5, 6], [7, 8, 1]]]
    domain = domain_of(seeds, prompt="A board with N rows (N >= 2) holds each number up to N * N exactly once.")
    rng = SearchRandom("test")
    made = [domain.mutate((seeds[0],), (seeds[1],), rng) for _ in range(100)]
    assert sum(map(domain.admits, made)) > 90 and len(set(map(repr, made))) > 20
    assert (standing(domain, [[1]]), standing(domain, [[1, 2], [2, 3]])) == ("out", "out")


def test_each_fact_names_where_it_came_from():
    assert ("x[i]", "int, -100 to 100", "type hints") in domain_of([[1, 2], [5]], of_ints).facts()
    assert ("x", "int, 5 to 24", "contract") in domain_of([6, 8], contract="assert x > 4").facts()
    assert ("x", "int, 0 to 9", "decision") in domain_of([6, 8], domain="0 <= x < 10").facts()
    colours = domain_of(["red", "blue"], strings=(["red", "green", "blue"],))
    assert (standing(colours, "green"), standing(colours, "bred")) == ("core", "edge")
    assert "reference" in {origin for *_, origin in colours.facts()}


@pytest.mark.parametrize(
    ("body", "prompt", "seeds", "value", "expected"),
    [
        ("x == x[::-1]", "", ["abc", "level"], "Aa!", "core"),
        ("x == x[::-1]", "Is the word its own mirror?", ["abc", "level"], "Aa!", "edge"),
        ("x.lower() == x[::-1]", "", ["abc", "level"], "Aa!", "edge"),
        ("x.count('a')", "", ["abc", "level"], "Aa!", "edge"),
        ("max(x) + sum(x)", "", [[1, 2], [5]], [0], "core"),
        ("max(x) + sum(x)", "Some natural counts.", [[1, 2], [5]], [0], "edge"),
        ("max(x) % min(x)", "", [[1, 2], [5]], [0, 1], "edge"),
        ("sum(x)", "Add them up.", [[1, 2], [5]], [-1], "core"),
        ("sum(x)", "Add up the prices.", [[1, 2], [5]], [-1], "edge"),
        ("sum(x)", "Add them up.", [[1, 2], [5]], [], "core"),
        ("sorted(x)[-1:]", "Keep the largest.", [[1, 2], [5]], [], "edge"),
        ("len(set(x)) < 2", "Check whether all are alike.", [[1, 2], [5]], [], "edge"),
        ("sum(x)", "Add them up.", [(1, 2, 3), (4, 5, 6), (2, 2, 7)], (1, 2), "core"),
        ("x[0] + x[1]", "Add them up.", [(1, 2, 3), (4, 5, 6), (2, 2, 7)], (1, 2), "edge"),
        ("x.upper()", "Shout the text.", ["abc", "level"], "A #1", "core"),
        ("x.split('/')", "Split the text of a path.", ["abc", "a/b"], "A #1", "edge"),
        ("sum(map(str.isalpha, x))", "Count a text's letters.", ["abc", "de1"], "日本", "core"),
        ("sum(map(str.isalpha, x))", "Count a text's English letters.", ["abc", "de1"], "日本", "edge"),
        ("len(str(x))", "Count the digits.", [3, 12], 999, "core"),
        ("x > 6", "Is the month a late one?", [3, 12], 99, "edge"),
        ("x and f(x - 1) + 2", "Double it.", [3, 12], 99, "edge"),
        ("x * x", "Add the first x odd numbers.", [3, 12], 0, "core"),
    ],
)
def test_what_a_reference_never_looks_at_is_left_open(body, prompt, seeds, value, expected):
    spots = blind_spots(ast.parse(f"def f(x) -> int: return {body}"))
    assert standing(domain_of(seeds, prompt=prompt, blind_spots=spots), value) == expected


@pytest.mark.parametrize(
    ("opening", "least"),
    [("x == 0: return 1", 0), ("x <= 1: return x", 0), ("x < 0: return f(-x)", -9), ("x < 0: return None", 1)],
)
def test_small_numbers_are_core_where_the_reference_handles_them_on_purpose(opening, least):
    domain = domain_of([3, 8], least_values=least_values(ast.parse(f"def f(x):\n    if {opening}")))
    assert min(number for number in range(-9, 9) if domain.admits((number,))) == least


@pytest.mark.parametrize(
    ("body", "prompt", "is_core"),
    [
        ("set(a) & set(b)", "", True),
        ("sum(x == y for x, y in zip(a, b))", "", True),
        ("sum(x == y for x, y in zip(a, b))", "Both have the same length.", False),
        ("[x + y for x, y in zip(a, b)]", "", False),
        ("[a[i] == b[i] for i in range(len(a))]", "", False),
    ],
)
def test_lists_of_one_length_in_a_few_seeds_may_be_a_coincidence(body, prompt, is_core):
    context = Context(prompt=prompt, blind_spots=blind_spots(ast.parse(f"def f(a, b): return {body}")))
    assert Domain([([1, 2], [3, 4]), ([5], [6])], (), context).admits(([1], [2, 3])) == is_core


@pytest.mark.parametrize(
    ("body", "prompt", "is_tried"),
    [
        ("sum(x)", "Sum the numbers.", True),
        ("sum(x)", "Sum the integers.", False),
        ("sum(x) % 7", "Sum the numbers.", False),
    ],
)
def test_fractions_are_tried_where_nothing_asks_for_whole_numbers(body, prompt, is_tried):
    domain = domain_of([[1, 2]], prompt=prompt, blind_spots=blind_spots(ast.parse(f"def f(x): return {body}")))
    assert (([1.5, 2.5],) in list(domain.giants(SearchRandom("test")))) == is_tried
