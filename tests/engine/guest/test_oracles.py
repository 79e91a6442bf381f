import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.oracles import Tolerance, agrees, same

seeded = settings(max_examples=100, derandomize=True, database=None, deadline=None)
atoms = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
values = st.recursive(
    atoms | st.frozensets(atoms, max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(st.integers(), inner),
    max_leaves=6,
)


@seeded
@given(values, st.sampled_from(["exact", "approx", "unordered", "truthy"]))
def test_a_value_agrees_with_its_stored_copy(value, oracle):
    assert agrees(oracle, decode(encode(value)), value)


@seeded
@given(st.lists(values, max_size=4), st.randoms(use_true_random=True))
def test_unordered_ignores_order_but_not_an_extra_item(items, random):
    shuffled = random.sample(items, len(items))
    assert agrees("unordered", items, shuffled)
    assert not agrees("unordered", items, [*shuffled, None])
    assert not agrees("unordered", [*items, b"a"], [*shuffled, b"b"])


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (0.3, 0.1 + 0.2),
        (1e20, 1e20 + 1e10),
        (0, 5e-17),
        (math.nan, float("nan")),
        (math.inf, math.inf),
        (1j, 1e-9 + 1j),
        ({"k": [(0.3,)]}, {"k": [(0.1 + 0.2,)]}),
        ({0.3, "a"}, frozenset({0.1 + 0.2, "a"})),
    ],
)
def test_rounding_is_forgiven_at_any_depth(expected, actual):
    assert same(expected, actual)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (10**20, 10**20 + 1),
        (10**9, 10**9 + 0.5),
        (2**60 + 1, 2.0**60),
        (3, 3.0000000000000004),
        (10**400, 1e308),
        (1.0, 1.001),
        (math.nan, 0.0),
        (math.inf, -math.inf),
        (math.inf, 1e308),
        ([1], (1,)),
        ([1, 2], [2, 1]),
        ([1], [1, 1]),
        ({1: 2}, {1: 2, 3: 4}),
        ("1", 1),
        (None, False),
    ],
)
def test_real_differences_are_not(expected, actual):
    assert not same(expected, actual)
    assert not agrees("exact", expected, actual)


def test_a_tolerance_widens_floats_and_never_ints():
    assert agrees("approx", [1.0], [1.005], Tolerance(0.01))
    assert not agrees("approx", [1.0], [1.02], Tolerance(0.01))
    assert not agrees("approx", 1000, 1001, Tolerance(0.01))


def test_unordered_counts_repeats_and_frees_only_the_top_level():
    assert agrees("unordered", (1, 2), {2, 1})
    assert agrees("unordered", "abb", "bab")
    assert not agrees("unordered", [1, 1, 2], [1, 2, 2])
    assert not agrees("unordered", [[1, 2]], [[2, 1]])
    assert not agrees("unordered", "ab", ["a", "b"])


def test_truthy_compares_only_truth():
    assert agrees("truthy", True, "match")
    assert agrees("truthy", False, None)
    assert not agrees("truthy", True, [])


def test_a_stated_tolerance_is_applied_as_stated():
    assert not agrees("approx", 1000.0, 0.0, Tolerance(absolute=1.0))
    assert agrees("approx", 1000.0, 999.5, Tolerance(relative=0.001))
    assert not agrees("approx", 2e-9, 0.0, Tolerance(absolute=1e-15))
    assert agrees("unordered", [1, 2, 1], (2, 1), Tolerance(repeats=True))
    assert not agrees("unordered", [1, 2, 1], (2, 1))


def test_long_lists_in_other_orders_are_told_apart_without_comparing_every_pair():
    items = list(range(50_000))
    assert not agrees("unordered", items, [*items[:25_000:-1], -1, *items[24_999::-1]])
    assert agrees("unordered", items, items[::-1])
