import ast

import pytest

from fuzzeval.engine.guest.inputs.clues import blind_spots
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
        (["abc", "de"], "It consists of lowercase letters.", {"xyz": "core", "aB": "out", "a1": "edge"}),
        (["(()) ()", "()()"], "", {"(())": "core", "(()": "edge", ")(": "edge"}),
        (["03-11-2000", "15-01-2012"], "", {"31-12-1999": "core", "3-11-2000": "edge", "03-11": "edge"}),
        (["a cat", "the big dog"], "", {"big cat": "core", " cat": "edge", "a  cat": "edge"}),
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
    ],
)
def test_what_a_reference_never_looks_at_is_left_open(body, prompt, seeds, value, expected):
    spots = blind_spots(ast.parse(f"def f(x) -> int: return {body}"))
    assert standing(domain_of(seeds, prompt=prompt, blind_spots=spots), value) == expected
