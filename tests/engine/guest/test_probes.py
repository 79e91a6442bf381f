import ast
import textwrap

import pytest

from fuzzeval.engine.guest.coverage.probes import OutOfSteps, Probes

AWKWARD = textwrap.dedent('''
    """A module."""
    from __future__ import annotations
    import itertools, math
    total = 0
    class Box:
        sizes = [n * n for n in range(3) if 0 < n < 3]
        def __mul__(self, other): return "boxed"
    def factorial(n): return -1
    def f(n):
        """Kept."""
        global total
        log = []
        def note(value):
            log.append(value)
            return value
        row = alias = [n]
        row *= 2
        note(0) < note(n) <= note(5) and note("and") or note("or")
        match n:
            case 1: log.append("one")
            case _: log.append(f"{n ** 2 << 1 if n not in (2, 3) else None}")
        for item in range(n):
            if item == 2: break
        else:
            log.append("else")
        pairs = list(itertools.combinations(range(n), 2))
        return log, alias, Box() * n, Box.sizes, factorial(10**9), math.comb(n, 2), pairs, f.__doc__, range(n)[::2]
''')


@pytest.mark.parametrize("n", range(7))
def test_probes_change_no_result(n):
    plain = {}
    exec(AWKWARD, plain)
    probes = Probes(ast.parse(AWKWARD), "f")
    probes.start(10_000)
    assert probes.function(n) == plain["f"](n)


def test_steps_grow_with_the_work_and_the_hot_line_is_the_loop():
    probes = Probes(ast.parse("def f(n):\n    x = 0\n    for _ in range(n):\n        x += 1"), "f")
    costs = []
    for n in (10, 20):
        probes.start(100)
        probes.function(n)
        costs.append(sum(probes.hits))
    assert costs[1] - costs[0] == 10
    probes.start(100)
    with pytest.raises(OutOfSteps):
        probes.function(10**9)
    assert probes.hot_line() == 3


def test_a_table_that_is_built_on_import_is_not_checked_at_every_step():
    probes = Probes(ast.parse("TABLE = []\nfor n in range(80_000):\n    TABLE.append(n)\ndef f(): pass"), "f")
    checks = []
    probes.on_check = lambda: checks.append(1)
    probes.load()
    assert len(probes.space["TABLE"]) == 80_000 and len(checks) < 10


@pytest.mark.parametrize("n", [0, 3, 1000, 2000])
def test_each_pass_of_a_loop_over_a_range_is_one_step(n):
    source = "def f(n):\n    for i in range(n):\n        pass\n    return [i for i in range(n) if i % 2]"
    probes = Probes(ast.parse(source), "f")
    probes.start(10_000)
    assert probes.function(n) == list(range(1, n, 2))
    assert sum(probes.hits) == 2 + 2 * n + n // 2


@pytest.mark.parametrize(
    ("body", "argument", "error"),
    [
        ("return [i for i in range(x)]", 10**30, OutOfSteps),
        ("for i in range(100): f(x)", 0, RecursionError),
        ("return x * x * (x + 1)", 1 << 100_000, OutOfSteps),
        ("n = 10**6\n    return x * n", [0], OutOfSteps),
    ],
    ids=["vast range", "recursion in a loop", "vast product", "long list"],
)
def test_the_quick_ways_to_count_stop_what_the_slow_ones_do(body, argument, error):
    probes = Probes(ast.parse(f"def f(x):\n    {body}"), "f")
    probes.start(30_000)
    with pytest.raises(error):
        probes.function(argument)


@pytest.mark.parametrize("symbol", ["<", "<=", "==", "!=", ">", ">="])
@pytest.mark.parametrize("left", [1, 2, 3])
def test_ints_and_strings_are_compared_and_counted_as_floats_are(symbol, left):
    probes, seen = Probes(ast.parse(f"def f(a, b): return a {symbol} b"), "f"), []
    for kind in (float, int, str):
        probes.start(100)
        seen.append((probes.function(kind(left), kind(2)), probes.hits[:]))
    assert seen[0] == seen[1] == seen[2]
