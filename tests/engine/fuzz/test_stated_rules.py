"""The core tests of tasks whose statements list constraints."""

from itertools import accumulate, combinations

import pytest

from fuzzeval.engine.guest.inputs.domain import Context, Domain
from fuzzeval.engine.guest.inputs.stated.facts import rule_fact
from fuzzeval.engine.guest.inputs.stated.rules import Sentence
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.shape import SearchRandom
from fuzzeval.engine.guest.values.signature import Signature
from fuzzeval.engine.guest.values.types.steps import CALLS
from fuzzeval.engine.model.task import Harness, Style, Tier
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.verify.job import verify
from fuzzeval.engine.verify.model import Example, ExampleVerdict, Origin, Policy

LIST = "Constraints:\n2 <= xs.length <= 30\n0 <= xs[i] <= 50\n"


def cores(suite):
    return [decode(test.input) for test in suite.tests if test.tier is Tier.CORE]


def domain_of(names, tests, *seeds):
    sentences = [Sentence(test, (test,), True, ()) for test in tests]
    return Domain(list(seeds), (), Context(Signature.of(names.split()), sentences=sentences))


def test_a_promise_that_the_reference_notices_is_kept_by_new_inputs(fuzz):
    reference = """
    def f(xs):
        far = 0
        for at, x in enumerate(xs[:-1]):
            if at <= far:
                far = max(far, at + x)
        return far
    """
    prompt = f"{LIST}It is guaranteed that a frog can hop to the last stone."
    found = cores(fuzz(reference, "assert f([2, 0, 3, 1]) == 5\nassert f([1, 4, 0, 0, 2, 9]) == 6", prompt=prompt))
    assert len(found) > 60
    for (xs,) in found:
        reaches = accumulate((at + x for at, x in enumerate(xs[:-1])), max)
        assert all(far > at for at, far in enumerate(reaches)), xs


def test_a_promise_of_one_answer_leaves_out_ties(fuzz):
    reference = """
    def f(xs, total):
        seen = {}
        for at, x in enumerate(xs):
            if total - x in seen:
                return [seen[total - x], at]
            seen[x] = at
    """
    tests = "assert f([4, 1, 9, 2], 5) == [0, 1]\nassert f([3, 8, 3], 6) == [0, 2]"
    found = cores(fuzz(reference, tests, prompt=f"{LIST}0 <= total <= 100\nThe answer is unique.", target=60))
    assert len(found) > 20
    assert all([a + b for a, b in combinations(xs, 2)].count(total) == 1 for xs, total in found)


def test_a_result_that_is_said_to_fit_in_32_bits_does(fuzz):
    prompt = f"{LIST}The answer fits in a 32-bit integer."
    suite = fuzz("import math\ndef f(xs): return math.prod(xs)", "assert f([2, 3]) == 6", prompt=prompt)
    assert 10**6 < max(int(test.output) for test in suite.tests if test.tier is Tier.CORE) < 2**31


def test_a_call_keeps_rules_that_name_the_constructors_arguments(fuzz):
    reference = """
class f:
    def __init__(self, xs): self.xs = xs
    def take(self, count, step): return self.xs[:count:step]
"""
    prompt = f"{LIST}1 <= step < count <= xs.length\nAt most 6 calls will be made to take."
    suite = fuzz(reference, "assert f([5, 6, 7]).take(3, 2) == [5, 7]", prompt=prompt, target=60)
    assert len(cores(suite)) > 40
    for test in suite.tests:
        (_, (xs,)), *steps = decode(test.input)[0][CALLS]
        assert len(steps) <= 6 and all(1 <= step < count <= len(xs) for _, (count, step) in steps)


def test_a_long_input_that_the_rules_allow_gets_no_warning(servers, make_task):
    prompt = "Constraints:\n1 <= xs.length <= 1000\n0 <= xs[i] <= 9"
    task = make_task("def f(xs): return sum(xs)", "assert f([1, 2]) == 3", prompt=prompt, base_inputs=("([1, 2],)",))
    with target_for(servers, task) as target:
        assert [bool(target.expect((repr(([item] * 500,)), ""))[1]) for item in (9, 10)] == [False, True]


def test_a_compiled_function_keeps_the_same_rules(fuzz, need):
    need("c")
    reference, tests = "int f(int a, int b) { return b / a; }", "int main(void) { assert(f(2, 6) == 3); }"
    prompt = "Constraints:\n1 <= a < b <= 1000\nb is a multiple of a."
    suite = fuzz(reference, tests, prompt=prompt, harness=Harness("c", Style.MAIN), target=40)
    assert len(cores(suite)) == 39
    assert all(a < b <= 1000 and b % a == 0 for a, b in cores(suite))


def test_verify_tries_only_what_the_rules_allow(servers):
    instruction = f"The last item is the greatest.\nf([1, 5, 7]) == 7\n\n{LIST}xs is sorted in ascending order."
    example = Example(instruction, "def f(xs):\n    return xs[-1]\n", reference="def f(xs):\n    return max(xs)\n")
    found = verify(servers, example, Policy((Origin.EXAMPLE, Origin.EDGE, Origin.ADVERSARIAL), target=20), None)
    assert (found.fate, found.doubts) == (ExampleVerdict.KEPT, ())


def test_a_limit_follows_a_chain_of_comparisons():
    domain = domain_of("low high", ["0 <= low", "low <= high", "high <= 1000000"], (3, 7))
    assert domain.admits((0, 0)) and domain.admits((999_999, 10**6))


def test_lists_that_share_a_size_are_repaired_together():
    tests = ["len(edges) == n - 1", "len(costs) == n", "is_tree(edges)"]
    domain = domain_of("n edges costs", tests, (4, [[0, 1], [1, 2], [1, 3]], [5, 6, 7, 8]))
    rng = SearchRandom("draws")
    assert sum(domain.stated.hold(domain.draw(rng)) for _ in range(50)) > 45


def test_square_examples_do_not_make_a_grid_square():
    tests = ["1 <= len(grid)", "len(grid) <= 9", "1 <= len(grid[0])", "len(grid[0]) <= 9"]
    assert domain_of("grid", tests, ([[1, 2], [3, 4]],), ([[5, 6], [7, 8]],)).admits(([[1, 2, 3]],))


@pytest.mark.parametrize(
    ("test", "seed"),
    [
        ("is_distinct(x)", [3, 1, 2]),
        ("has_majority(x)", [2, 1, 2]),
        ("has_one_single(x, 2)", [2, 1, 2]),
        ("is_rotated(x)", [3, 1, 2]),
        ("is_mountain(x)", [1, 3, 2]),
        ("most_repeats(x) <= 2", [1, 1, 2]),
        ("sum(x) == 12", [5, 7]),
        ("count_in(x, 1) == 1", [[1, 4], [2, 3]]),
        ("is_acyclic(x)", [[1, 2], [2, 3], [1, 3]]),
        ("is_forest(x)", [[1, 2], [2, 3], [4, 5]]),
        ("are_disjoint(x)", [[1, 2], [4, 6], [8, 9]]),
        ("is_balanced(x)", "([])()"),
        ("is_palindrome(x)", "abcba"),
        ("is_roman(x)", "XIV"),
        ("is_time(x)", "09:41"),
        ("is_date(x)", "2001-02-03"),
        ("x[:1] == 'q'", "quite"),
    ],
)
def test_most_draws_are_repaired_and_stay_varied(test, seed):
    domain, rng = domain_of("x", [test], (seed,)), SearchRandom("draws")
    valid = {repr(values) for _ in range(100) if domain.stated.hold(values := domain.draw(rng))}
    assert len(valid) > 45


def test_a_rule_is_shown_as_a_statement_would_write_it():
    tests = [f"all({test} for i in range(len(xs)))" for test in ("1 <= xs[i]", "xs[i] < n")]
    assert rule_fact("", "Text", [*tests, "k != n"])[1] == "Text  →  1 <= xs[i] < n and k != n"


def test_the_rows_of_a_table_stay_as_even_as_in_its_examples(fuzz):
    prompt = "You get a 2D array xs.\nConstraints:\n1 <= xs.length <= 9\n1 <= xs[i].length <= 9\n0 <= xs[i][j] <= 9"

    def widths(example):
        suite = fuzz("def f(xs): return sum(map(max, xs))", f"assert f({example}) == 7", prompt=prompt, target=40)
        return {len(set(map(len, xs))) for (xs,) in cores(suite)}

    assert widths([[1, 3], [4, 0]]) == {1}
    assert max(widths([[1, 3], [4]])) > 1


def test_a_rule_on_one_character_of_each_word_is_repaired_in_place():
    domain = domain_of("ws", ["all(is_made_of(ws[i][1], '+') for i in range(len(ws)))"], (["a+b", "c+d"],))
    values = [["axb", "czd"]]
    domain.repair(values, SearchRandom(0))
    assert values == [["a+b", "c+d"]]


def test_a_grid_whose_cells_must_differ_is_repaired_in_one_go():
    cells = "for i in range(len(grid)) for j in range(len(grid[i]))"
    rules = (f"all(0 <= grid[i][j] {cells})", f"all(grid[i][j] <= 8 {cells})", f"is_distinct([grid[i][j] {cells}])")
    domain = domain_of("grid", rules, ([[1, 2, 3], [4, 0, 5], [8, 7, 6]],))
    for seed in range(20):
        values = [[[8, 8, 8], [8, 8, 8], [8, 8, 3]]]
        domain.repair(values, SearchRandom(str(seed)))
        assert [len(row) for row in values[0]] == [3, 3, 3]
        assert sorted(cell for row in values[0] for cell in row) == list(range(9))


@pytest.mark.parametrize(("named", "is_free"), [("word", True), ("xs", False)])
def test_a_sentence_in_doubt_keeps_only_the_coincidences_of_what_it_names(named, is_free):
    sentences = [Sentence(test, (test,), True, ()) for test in ("1 <= k", "k <= 1000")]
    sentences.append(Sentence("It is nice", (), False, (named,)))
    seeds = [([4, 2, 7], 2, "ab"), ([1, 5, 3, 9], 1, "ba"), ([6, 8], 1, "aa")]
    domain = Domain(seeds, (), Context(Signature.of(["xs", "k", "word"]), sentences=sentences))
    assert domain.admits(([4, 2, 7], 1000, "ab")) is is_free
