from collections import Counter

from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.task import Tier


def tiers(suite):
    return {decode(test.input): test.tier for test in suite.tests}


def test_mutants_that_the_seeds_miss_are_killed_and_an_equivalent_one_survives(fuzz):
    suite = fuzz("def f(a, b):\n    if a * 3 < b:\n        return 0\n    return a if a > b else b", "f(1, 50)\nf(9, 2)")
    by_change = {mutant.change: mutant for mutant in suite.trail.mutants}
    boundary = by_change["<= for < in a * 3 < b"]
    a, b = decode(boundary.input)
    assert (boundary.killed_by, boundary.line, a * 3) == ("core", 2, b)
    assert boundary.input in {test.input for test in suite.tests}
    assert [mutant.change for mutant in suite.trail.mutants if not mutant.killed_by] == [">= for > in a > b"]
    assert suite.tally.killed == suite.tally.mutants - 1


def test_a_rare_output_gets_its_share(fuzz):
    suite = fuzz("def f(s): return s == s[::-1]", "f('abcd')\nf('hello')\nf('xyzzy')", target=200)
    assert min(Counter(test.output for test in suite.tests).values()) > 200 / 6


def test_corners_are_tried_and_tiered(fuzz):
    suite = fuzz("def f(items): return sorted(items)", "f((3, 1, 2, 8))\nf((5, 4))", prompt="Least prices first.")
    found = {args[0]: tier for args, tier in tiers(suite).items()}
    assert found[()] is Tier.EDGE and found[(3, 3, 3)] is Tier.CORE and found[(-3, -1, -2, -8)] is Tier.EDGE
    assert {tier for items, tier in found.items() if len(items) > 100} == {Tier.EDGE}


def test_what_the_prompt_rules_out_is_no_test_at_all(fuzz):
    suite = fuzz("def f(n): return n", "f(3)", prompt="Given a positive integer n, return it.")
    assert min(tiers(suite)) == (1,)


def test_an_output_that_hangs_on_rounding_is_no_test(fuzz):
    suite = fuzz("def f(a, b): return a + 0.1 < b", "f(0.2, 0.7)\nf(1.5, 0.4)", target=300)
    assert suite.tally.rejected and all(abs(a + 0.1 - b) > 1e-12 or b * 1024 % 1 == 0 for a, b in tiers(suite))


def test_a_decision_overrides_the_domain_and_drops_tests(fuzz):
    decision = Decision(domain="-3 <= n <= 5", dropped_tests=(("(2,)", ""),))
    found = tiers(fuzz("def f(n): return n", "f(4)", decision=decision))
    assert sorted(n for (n,), tier in found.items() if tier is not Tier.EDGE) == [-3, -2, -1, 0, 1, 3, 4, 5]


def test_functions_that_the_entry_point_cannot_reach_count_for_nothing(fuzz):
    tally = fuzz(
        "def idle(n): return 1 if n else 2\ndef g(n): return n + 1\ndef f(n): return g(n)", "f(1)", target=9
    ).tally
    assert (tally.arcs, tally.arcs_total, tally.killed, tally.mutants) == (2, 2, 3, 3)


def test_odd_seeds_lose_no_task(fuzz):
    for base_tests in ("f('5m²', 1)\nf('6m²', 2)", "f(('a', 1), 'ab')\nf(('c', 1), 'de')"):
        assert len(fuzz("def f(a, b): return a", base_tests).tests) == 120


def test_a_misspelt_constraint_is_an_error(fuzz):
    suite = fuzz("def f(n): return n", "f(4)", decision=Decision(constraint="nn >= 0"))
    assert (suite.status, "NameError" in suite.reason) == ("error", True)


def test_a_function_of_one_int_gets_every_small_number_and_some_far_ones(fuzz):
    numbers = {decode(test.input)[0] for test in fuzz("def f(n): return n * (n + 1)", "f(3)", target=400).tests}
    assert numbers >= set(range(-10, 100)) and max(numbers) > 1000


def test_a_seed_that_costs_more_than_other_inputs_may_does_not_vouch_for_its_size(fuzz):
    reference = "def f(n): return sum(1 for _ in range(n) for _ in range(n * n))"
    suite = fuzz(reference, "f(2)\nf(5)\nf(9)\nf(90)", target=1000)
    assert suite.tally.timeouts < 20


def test_spare_inputs_are_sought_only_where_they_give_a_better_choice(fuzz):
    tests = "f([1, 5], 2)\nf([3, 4, 9], 7)"
    even, lopsided = (fuzz(f"def f(a, n): return {body}", tests, target=400) for body in ("a, n", "a.count(n) is n"))
    assert even.tally.tests == lopsided.tally.tests == 400
    assert even.tally.execs < 480 < lopsided.tally.execs
