import pytest

from fuzzeval.engine.diff import programs
from fuzzeval.engine.diff.job import DiffJob
from fuzzeval.engine.diff.model import State
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.model.suite import Comparison, Settings
from fuzzeval.engine.targets.choice import target_for

NUMBER, ITEMS = "def f(n: int):\n    ", "def f(xs: list[int]):\n    "
STACK = """
class Stack:
    def __init__(self): self._items = []
    def push(self, item: int): self._items.append(item)
    def pop(self): return self._items.pop()
"""


@pytest.fixture
def compare(servers, pairs_of):
    """The result. The pair's task and suite must give the new code the verdict that goes with it."""

    def run(old, new, names=("", "")):
        (pair,) = pairs_of(old, new, names)
        *_, suite, compared = DiffJob(pair, Settings(target=40)).run(servers)
        can_rerun = all(one.old.stored and one.new.stored and not one.earlier for one in compared.differences)
        if compared.state is not State.NOT_COMPARED and can_rerun:
            with target_for(servers, pair.old, suite) as target:
                assert grade(target, pair.new.reference).passed == (not compared.differences)
        return compared

    return run


def summary(compared):
    return [(one.call, one.old.shown, one.new.shown, one.parts) for one in compared.differences]


@pytest.mark.parametrize(
    ("header", "old", "new", "call", "part"),
    [
        (NUMBER, "return [n // 1]", "return [n / 1]", "f(0)", "value"),
        (NUMBER, "return {'a': 1, 'b': n}", "return {'b': n, 'a': 1}", "f(0)", "value"),
        (ITEMS, "return xs[0]", "return next(iter(xs))", "f([])", "exception"),
        (ITEMS, "return xs[::-1]", "xs.reverse(); return xs", "f([0, 1])", "arguments"),
        (NUMBER, "print(n)", "print(n, end=' \\n')", "f(0)", "printed"),
        (NUMBER, "n or print(n); return 1 // n", "return 1 // n", "f(0)", "printed"),
        ("def f(x: float):\n    ", "return 1", "return 2 if x == float('inf') else 1", "f(1e999)", "value"),
        (NUMBER, "return len(n)", "return n", "f(0)", "exception"),
        (NUMBER, "return n", "while n == 4321: pass\n    return n", "f(4321)", "hang"),
        (NUMBER, "while n == 4321: pass\n    return n", "return n", "f(4321)", "hang"),
        (NUMBER, "'n is positive.'\n    assert n > 0\n    return n", "return n", "f(0)", "exception"),
    ],
)
def test_each_part_of_an_outcome_counts(compare, header, old, new, call, part):
    (found,) = compare(header + old, header + new).differences
    assert (sorted(found.call), found.parts) == (sorted(call), (part,))


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (NUMBER + "print(n * 0.1); return n * 0.1", NUMBER + "print(n / 10); return n / 10", ""),
        (ITEMS + "return list(set(xs))", ITEMS + "return list(dict.fromkeys(xs))", "iterating a set"),
        (NUMBER + "return 2 * n", "def f(x: int, times: int = 2): return times * x", "f(n) is now f(x, times)"),
        ("def f(a, b): return a + b", "def f(a: str, b: str): return ''.join((a, b))", ""),
    ],
)
def test_what_no_caller_can_rely_on_is_no_difference(compare, old, new, reason):
    compared = compare(old, new)
    assert compared.state is State.NO_DIFFERENCE
    assert reason in compared.reason
    assert compared.inputs >= 40


def test_slower_code_does_not_hang_but_an_endless_count_does(compare, monkeypatch):
    slow = "def f(big: bool):\n    n = 600_000 * big\n    while n: n -= 1\n    return big"
    assert "too slow" in compare("def f(big: bool): return big", slow).reason
    monkeypatch.setattr(programs, "HANG_S", 0.3)
    endless = "def f(n: bool):\n    while n: n += 1\n    return n"
    assert [one.parts for one in compare("def f(n: bool): return n", endless).differences] == [("hang",)]


@pytest.mark.parametrize(
    ("body", "is_slow"),
    [("return all(n % k for k in range(2, n))", True), ("while n == 2147483647: n += 0", False)],
)
def test_a_cost_that_only_some_large_numbers_have_is_no_hang(servers, pairs_of, body, is_slow):
    (pair,) = pairs_of(NUMBER + body, NUMBER + "pass")
    program = programs.Program(servers, pair.old, "old", Comparison())
    assert program.is_slow_on_smaller_numbers(("(2147483647,)", "")) == is_slow


def test_other_draws_are_not_compared(compare):
    old, new = (f"import random\ndef f(n: bool): return {draw}" for draw in ("random.random()", "1 - random.random()"))
    compared = compare(old, new)
    assert compared.state is State.NOT_COMPARED
    assert "random numbers" in compared.reason


def test_failing_tests_of_either_side_give_seeds(compare):
    old = "def f(d):\n    '''\n    >>> f({'a': 1})\n    'wrong'\n    '''\n    return len(d)"
    new = "def f(d): return len(d) - ('z' + 'q' in ''.join(d))\ndef test_f():\n    assert 0\n    assert f({'zq': 1})"
    assert [one.found_by for one in compare(old, new).differences] == ["seed"]


def test_a_class_shows_each_kind_of_difference(compare):
    new = STACK.replace("pop()\n", "pop(0) if self._items else None\n") + "    def peek(self): return 1\n"
    empty, order = summary(compare(STACK, new))
    assert empty == ("stack = Stack()\nstack.pop()", "raises IndexError", "returns None", ("exception",))
    assert (order[0].count("push"), order[3]) == (2, ("value",))


def test_a_class_that_cannot_be_made_is_not_compared(compare):
    old = STACK.replace("self._items = []", "raise NotImplementedError")
    compared = compare(old, old.replace("pop()\n", "pop(0)\n"))
    assert (compared.state, "make an instance" in compared.reason) == (State.NOT_COMPARED, True)


def test_attributes_that_nothing_reads_are_named(compare):
    old = STACK.replace("_items", "items")
    assert "reads .items" in compare(old, old.replace("pop()\n", "pop(-1)\n")).reason


def test_state_that_new_code_keeps_shows_after_an_earlier_call(compare):
    new = "_seen = []\ndef f(n: bool):\n    _seen.append(n)\n    return len(_seen)"
    (found,) = compare("def f(n: bool): return 1", new).differences
    assert (len(found.earlier), found.old.shown, found.new.shown) == (1, "returns 1", "returns 2")


def test_two_names_in_one_file_and_the_lines_never_reached(compare):
    code = "def f(n: bool): return n\ndef g(n: bool):\n    if n is None:\n        return 0\n    return f(n)"
    compared = compare(code, code, ("f", "g"))
    assert (compared.state, compared.old_unreached, compared.new_unreached) == (State.NO_DIFFERENCE, (), (4,))
