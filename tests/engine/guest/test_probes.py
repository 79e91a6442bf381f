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
