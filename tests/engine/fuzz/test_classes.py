"""Tasks whose entry point is a class, and tasks whose base tests are pytest or unittest."""

import random

import pytest

from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.guest.inputs.shrink import smaller_inputs
from fuzzeval.engine.guest.invokers.sequence import Sequences
from fuzzeval.engine.guest.values.calls import Recorder
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.outcomes import Parts
from fuzzeval.engine.guest.values.readable import read_value, readable, readable_input
from fuzzeval.engine.guest.values.types.steps import CALLS
from fuzzeval.engine.model.task import Harness, Style, Tier
from fuzzeval.engine.targets.choice import target_for

UNIT = Harness("python", Style.UNIT)
ACCOUNT = """
class f:
    def __init__(self, balance=0):
        self.balance = balance
    def deposit(self, amount):
        self.balance += amount
    def withdraw(self, amount):
        if amount > self.balance:
            raise ValueError
        self.balance -= amount
        return self.balance
"""
ACCOUNT_TESTS = """
import unittest
class Tests(unittest.TestCase):
    def test_deposit(self):
        account = f(5)
        account.deposit(3)
        self.assertEqual(account.balance, 8)
    def test_withdraw(self):
        account = f()
        account.balance = 4
        self.assertEqual(account.withdraw(1), 3)
        with self.assertRaises(ValueError):
            account.withdraw(9)
"""


def steps_of(suite, tier=Tier.CORE):
    return [decode(test.input)[0][CALLS] for test in suite.tests if test.tier is tier]


@pytest.fixture(scope="module")
def account(servers, make_task, fuzz):
    suite = fuzz(ACCOUNT, ACCOUNT_TESTS, harness=UNIT, target=80)
    assert len(suite.tests) == 80
    with target_for(servers, make_task(ACCOUNT, ACCOUNT_TESTS, harness=UNIT), suite) as target:
        yield target


def test_what_the_tests_do_with_each_instance_is_a_seed(account):
    assert [(readable_input(test.input, ""), test.output) for test in account.tests if test.tier is Tier.SEED] == [
        ("calls(f(5), deposit(3), balance)", "[None, None, 8]"),
        ("calls(f(), balance := 4, withdraw(1), withdraw(9))", "[None, None, 3, ('raises', 'ValueError')]"),
    ]


def test_the_result_of_a_method_that_returns_nothing_is_free(account):
    assert grade(account, ACCOUNT.replace("+= amount", "+= amount\n        return self")).strict_passed


def test_a_failing_sequence_is_shrunk(account):
    found = grade(account, ACCOUNT.replace("amount > self", "amount >= self"))
    assert (found.base_passed, found.passed) == (True, False)
    assert len(decode(found.failure.input)[0][CALLS]) <= 3


def test_the_state_after_an_exception_counts(account):
    assert not grade(account, ACCOUNT.replace("raise ValueError", "self.balance = 0; raise ValueError")).passed


def test_attributes_are_set_only_as_the_tests_set_them(account):
    setting = [steps for steps in steps_of(account.suite) if any(step[0] == "balance=" for step in steps)]
    assert setting
    assert all(steps[:2] == [("f", ()), ("balance=", (4,))] for steps in setting)


def test_times_rise_and_indexes_stay_within_the_constructors_list(fuzz):
    reference = """
class f:
    def __init__(self, items): self.items = dict(enumerate(items))
    def visit(self, index, time): return self.items.get(index), time
"""
    suite = fuzz(reference, "one = f([4, 5, 6])\nassert one.visit(2, 1)\nassert one.visit(0, 7)")
    sequences = steps_of(suite)
    assert len(sequences) > 50
    for (_, (items,)), *visits in sequences:
        times = [time for _, (_, time) in visits]
        assert times == sorted(set(times))
        assert all(index < len(items) for _, (index, _) in visits)


def test_a_wait_on_an_empty_queue_is_no_test_and_no_timeout(fuzz):
    reference = "from queue import Queue\nclass f(Queue):\n    def take(self): return self.get()"
    suite = fuzz(reference, "one = f()\none.put(1)\nassert one.take() == 1", target=20)
    assert (len(suite.tests), suite.tally.timeouts) == (20, 0)


def test_a_class_without_tests_is_called_by_its_hints_but_never_by_chance(servers, make_task, fuzz):
    reference = """
import random
class f:
    def __init__(self) -> None: self._items = []
    def add(self, item: int) -> None: self._items.append(item)
    def pick(self) -> int: return random.choice(self._items)
    def __len__(self) -> int: return len(self._items)
    @property
    def items(self) -> list[int]: return self._items
    def _helper(self): return 1
"""
    suite = fuzz(reference, target=60)
    assert {step[0] for steps in steps_of(suite) for step in steps} == {"f", "add", "__len__", "items"}
    with target_for(servers, make_task(reference), suite) as target:
        assert grade(target, reference.replace("return self._items", "return list(self._items)")).strict_passed
        assert not grade(target, reference.replace("len(self._items)", "len(set(self._items))")).passed


def test_only_the_result_that_the_tests_sort_may_be_in_any_order(servers, make_task, fuzz):
    reference = "class f:\n    def __init__(self, a): self.a = a\n    def some(self): return self.a[:]\n"
    reference += "    def all(self): return list(self.a)\n"
    tests = "one = f([1, 2, 1])\nassert sorted(one.some()) == [1, 1, 2]\nassert one.all() == [1, 2, 1]"
    with target_for(servers, make_task(reference, tests), fuzz(reference, tests, target=40)) as target:
        assert grade(target, reference.replace("a[:]", "a[::-1]")).strict_passed
        assert not grade(target, reference.replace("list(self.a)", "self.a[::-1]")).passed


def test_sequences_read_back_from_their_text_and_shrink_to_sequences():
    rng = random.Random(0)
    options = [("size",), ("size=", (3,)), ("get", ("a'",)), ("put", (7, [1, 2]), {"by": None}), ("clear", ())]
    for _ in range(50):
        given = ({CALLS: [("Cache", (2,)), *rng.choices(options, k=rng.randrange(6))]},)
        assert read_value(readable(encode(given))) == given
        for (smaller,) in smaller_inputs(given):
            assert smaller[CALLS][0][0] == "Cache"
            assert {step[0] for step in smaller[CALLS][1:]} <= {step[0] for step in options}


def test_seeds_come_from_fixtures_and_parameters_but_not_from_invalid_calls(servers, make_task, fuzz):
    reference = "class Solution:\n    def f(self, n): return sorted({n % 3, n % 5})"
    tests = """
import pytest
@pytest.fixture
def solver(): return Solution()
@pytest.mark.parametrize("n, rests", [(4, [1, 4]), (15, [0])])
def test_rests(solver, n, rests):
    found = solver.f(n)
    assert sorted(found) == rests
def test_text(solver):
    with pytest.raises(TypeError): solver.f("a")
"""
    suite = fuzz(reference, tests, harness=UNIT, target=30)
    assert [test.input for test in suite.tests if test.tier is Tier.SEED] == ["(4,)", "(15,)"]
    with target_for(servers, make_task(reference, tests, harness=UNIT), suite) as target:
        assert grade(target, reference.replace("})", "})[::-1]")).strict_passed
        assert not grade(
            target, reference.replace("n % 3, ", "n % 3, min(n, 15) % 5} | {").replace("{n % 5}", "set()")
        ).passed


DRAWS = "import random\ndef f(n):\n    random.seed(n)\n    return random.randrange(10**6)"


@pytest.mark.parametrize(
    ("reference", "check", "reason"),
    [
        ("import math\ndef f(n): return math.sqrt(n)", "with patch('math.sqrt'): assert f(1)", "mock `math.sqrt`"),
        ("import sqlite3\ndef f(n): return bool(sqlite3.connect(n))", "assert f('a')", "`sqlite3.connect`"),
        (DRAWS, "assert f(1) == f(1)", "other random numbers"),
    ],
)
def test_a_task_that_hangs_on_more_than_its_arguments_says_so(fuzz, reference, check, reason):
    suite = fuzz(reference, f"from unittest.mock import patch\ndef test_it():\n    {check}\n", harness=UNIT)
    assert not suite.tests
    assert reason in suite.reason


def test_seeded_random_numbers_count_where_the_tests_fix_them(fuzz):
    expected = random.Random(1).randrange(10**6)
    assert len(fuzz(DRAWS, f"assert f(1) == {expected}", target=10).tests) == 10


def test_a_method_said_to_come_first_does_and_arguments_said_to_differ_do(fuzz):
    reference = """
class f:
    def __init__(self): self.links = []
    def load(self, links): self.links = links
    def link(self, a, b): return len(self.links) + a - b
"""
    prompt = "load will be called only once before link. A node cannot link to itself."
    sequences = steps_of(fuzz(reference, "one = f()\none.load([1, 2])\nassert one.link(2, 1) == 3", prompt=prompt))
    assert len({str(steps[1:2]) for steps in sequences}) > 10
    for _, *steps in sequences:
        assert all((name == "load") == (at == 0) for at, (name, _) in enumerate(steps))
        assert all(a != b for _, (a, b) in steps[1:])


@pytest.mark.parametrize(
    ("prompt", "is_free"), [("modes(items) lists them.", True), ("modes(items) keeps order.", False)]
)
def test_the_order_of_a_counter_is_free_unless_the_prompt_gives_one(servers, make_task, fuzz, prompt, is_free):
    reference = "from collections import Counter\nclass f:\n    def modes(self, items):\n"
    reference += "        counts = Counter(items)\n        return [item for item, n in counts.items() if n]\n"
    tests = "assert f().modes([1, 2, 2]) == [1, 2]"
    suite = fuzz(reference, tests, prompt=prompt, target=40)
    with target_for(servers, make_task(reference, tests, prompt=prompt), suite) as target:
        assert grade(target, reference.replace("counts.items()", "sorted(counts.items())")).passed == is_free


def test_a_value_that_is_passed_to_see_it_raise_is_core_only_where_it_raises(fuzz):
    reference = "def f(n):\n    if n == 'five' or n == -1: raise ValueError\n    return n * 2"
    tests = "import pytest\ndef test_it():\n    assert f(2) == 4 and f(7) == 14\n"
    tests += "    with pytest.raises(ValueError): f('five')\n    with pytest.raises(ValueError): f(-1)\n"
    core = [decode(test.input)[0] for test in fuzz(reference, tests, harness=UNIT).tests if test.tier is Tier.CORE]
    assert 0 in core
    assert all(type(n) is int and n >= 0 for n in core)


def test_a_task_whose_main_result_is_no_plain_data_gets_no_suite_of_side_cases(fuzz):
    suite = fuzz("def f(n): return object() if n > 0 else None", "assert f(1) and f(2) and f(0) is None")
    assert not suite.tests
    assert "only side cases" in suite.reason


def test_what_the_class_does_to_itself_between_steps_is_no_step(fuzz):
    reference = """
class f:
    def __init__(self): self.items = []
    def __enter__(self): return self
    def __exit__(self, *error): self.items = self.items[: len(self)]
    def __len__(self): return len(self.items)
    def __iter__(self): yield from self.items
    async def add(self, item): self.items = [*self.items, item]
"""
    tests = "import asyncio\nwith f() as one:\n    asyncio.run(one.add(3))\n    assert [x for x in one] == [3]"
    assert steps_of(fuzz(reference, tests, target=10), Tier.SEED) == [[("f", ()), ("add", (3,)), ("__iter__", ())]]


def test_a_date_within_an_object_is_passed_again(fuzz):
    reference = """
from dataclasses import dataclass
from datetime import date
@dataclass
class Stay:
    start: date
    end: date
class f:
    def __init__(self): self._ends = set()
    def book(self, stay: Stay):
        self._ends.add(stay.end)
        return stay.start in self._ends
"""
    suite = fuzz(reference, "assert not f().book(Stay(date(2020, 3, 5), date(2024, 8, 9)))", target=60)
    assert sum("True" in test.output for test in suite.tests if test.tier is Tier.CORE) >= 10


def test_an_input_that_is_no_sequence_is_explained():
    with pytest.raises(TypeError, match=r"such as calls\(Stack\(\), "):
        Recorder(Parts(steps=True)).call(Sequences(list, "Stack"), (1, 2), {})


def test_a_class_that_is_its_own_iterator_is_compared_by_its_items(servers, make_task, fuzz):
    reference = """
class f:
    def __init__(self, n): self._n = n
    def __iter__(self): return self
    def __next__(self):
        if self._n <= 0: raise StopIteration
        self._n -= 1
        return self._n
"""
    tests = "assert list(f(2)) == [1, 0]"
    other = "class f:\n    def __init__(self, n): self.left = list(range(n))\n    def __iter__(self):\n"
    other += "        while self.left: yield self.left.pop()"
    with target_for(servers, make_task(reference, tests), fuzz(reference, tests, target=20)) as target:
        assert grade(target, other).passed
        assert not grade(target, reference.replace("return self._n", "return self._n % 2")).passed


def test_an_async_test_runs_and_a_method_may_be_called_send(fuzz):
    reference = "class f:\n    async def send(self, n): return n + 1\n    def ones(self): yield 1"
    tests = "import pytest\n@pytest.mark.asyncio\n@pytest.mark.parametrize('n', [4])\n"
    tests += "async def test_send(n): assert await f().send(n) == 5"
    assert steps_of(fuzz(reference, tests, harness=UNIT, target=10), Tier.SEED) == [[("f", ()), ("send", (4,))]]


def test_solving_a_comparison_leaves_the_steps_whole(fuzz):
    reference = "class f:\n    def get(self, n): return n == 0"
    assert all(
        steps and steps[0] == ("f", ()) for steps in steps_of(fuzz(reference, "assert not f().get(2)", target=40))
    )
