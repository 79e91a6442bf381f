"""References whose result is not ready when they return, and those that raise one type for several causes."""

import pytest

from fuzzeval.engine.fuzz.job import is_outdated
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets.choice import target_for

RUN = "import asyncio\n"
CASES = {
    "generator": (
        "def f(n):\n    yield from range(0, n, 2)",
        "assert list(f(5)) == [0, 2, 4]",
        ["def f(n): return list(range(0, n, 2))", "def f(n): return (i for i in range(n) if i % 2 == 0)"],
        "def f(n): yield from range(0, n + 1, 2)",
    ),
    "endless generator": (
        "def f(n):\n    while True:\n        yield n\n        n += 3",
        "assert next(f(5)) == 5",
        ["import itertools\ndef f(n): return itertools.count(n, 3)"],
        "import itertools\ndef f(n): return itertools.count(n, 2)",
    ),
    "two iterators": (
        "def f(a): return filter(lambda x: x > 3, a), filter(lambda x: x <= 3, a)",
        "assert [list(one) for one in f([1, 7, 2])] == [[7], [1, 2]]",
        ["def f(a): return [x for x in a if x > 3], [x for x in a if x <= 3]"],
        "def f(a): return [x for x in a if x > 4], [x for x in a if x <= 4]",
    ),
    "list that the tests only read": (
        "def f(n): return list(range(n))",
        "assert list(f(3)) == [0, 1, 2]\nassert list(f(500))[-1] == 499",
        ["def f(n): yield from range(n)", "def f(n): return tuple(range(n))"],
        "def f(n): yield from range(n if n != 7 else 0)",
    ),
    "coroutine": (
        RUN + "async def f(n):\n    await asyncio.sleep(0.05)\n    return n * 2",
        RUN + "async def main(): assert await f(2) == 4\nasyncio.run(main())",
        ["async def f(n): return n + n"],
        "async def f(n): return n * n",
    ),
    "coroutine that sleeps in a module that may read the clock": (
        RUN + "import datetime\nasync def f(n): return await asyncio.sleep(0.4, n * 2)",
        RUN + "assert asyncio.run(f(2)) == 4",
        [RUN + "import time\nasync def f(n): return await asyncio.sleep(0.4, n + n)"],
        "async def f(n): return n * n",
    ),
    "generator that refills one list": (
        "def f(n):\n    row = []\n    for i in range(n):\n        row.append(i)\n        yield row",
        "assert [list(row) for row in f(2)] == [[0], [0, 1]]",
        ["def f(n):\n    for i in range(n): yield list(range(i + 1))"],
        "def f(n):\n    for i in range(n): yield [0, 1][: i + 1]",
    ),
    "coroutine with a thread or a global lock": (
        "async def f(n): return n * 2",
        RUN + "assert asyncio.run(f(2)) == 4",
        [
            RUN + "import time\nfrom concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor()\n"
            "async def f(n):\n"
            "    return await asyncio.wait_for(asyncio.wrap_future(pool.submit(lambda: time.sleep(.002) or n * 2)), 5)",
            RUN + "lock = asyncio.Lock()\nasync def one(n):\n    async with lock: return await asyncio.sleep(0.01, n)\n"
            "async def f(n): return sum(await asyncio.gather(one(n), one(n)))",
        ],
        "async def f(n): return n * n",
    ),
    "asynchronous generator": (
        "async def f(n):\n    for i in range(n): yield i * i",
        RUN + "async def main(): assert [x async for x in f(2)] == [0, 1]\nasyncio.run(main())",
        ["async def f(n):\n    for i in range(n): yield i ** 2"],
        "async def f(n):\n    for i in range(n): yield i",
    ),
}


@pytest.mark.parametrize(("reference", "tests", "right", "wrong"), CASES.values(), ids=CASES)
def test_the_finished_result_is_compared(servers, make_task, fuzz, reference, tests, right, wrong):
    suite = fuzz(reference, tests, target=40)
    assert len(suite.tests) == 40
    with target_for(servers, make_task(reference, tests), suite) as target:
        assert [grade(target, program).detail for program in (reference, *right)] == [""] * (1 + len(right))
        failed = grade(target, wrong)
    assert failed.base_passed
    assert not failed.strict_passed


def test_a_generator_that_is_sent_values_keeps_its_base_tests(fuzz):
    suite = fuzz("def f(n):\n    while True: n += (yield n) or 0", "g = f(1)\nnext(g)\nassert g.send(2) == 3")
    assert not suite.tests
    assert "send values" in suite.reason


def test_a_large_table_is_not_built_again_for_each_mutant(fuzz):
    reference = "TABLE = [n * n for n in range(10**6)]\ndef f(n): return TABLE[n] + (n > 3) - (n < 9) * 2 + 1 - n"
    suite = fuzz(reference, "assert f(2) == 1", target=20)
    assert len(suite.tests) == 20
    assert suite.tally.killed > 5


def test_the_values_beside_a_plot_count(fuzz):
    library = "import sys, types\nclass Artist: __slots__ = ()\n"
    library += "sys.modules['matplotlib.artist'] = types.SimpleNamespace(Artist=Artist)\n"
    suite = fuzz("def f(n): return n + 1, Artist()", "assert f(1)[0] == 2", prelude=library, target=10)
    assert (len(suite.tests), suite.tests[0].output) == (10, "(2, '<plot>')")


def test_a_raise_that_no_seed_reaches_gives_only_edge_tests(fuzz):
    reference = "def f(n):\n    if n < 3: raise ValueError\n    if n == 7: raise ValueError\n    return n"
    tests = "assert f(9) == 9\ntry: f(1)\nexcept ValueError: pass\nelse: assert False"
    tiers = {test.input: test.tier for test in fuzz(reference, tests).tests if test.output == "!ValueError"}
    assert (tiers["(2,)"], tiers["(7,)"]) == (Tier.CORE, Tier.EDGE)


def test_a_saved_suite_of_a_reference_that_reads_its_environment_is_outdated(make_task, fuzz):
    pure = "def f(k): return len(k)"
    suite = fuzz(pure, "assert f('a') == 1", target=5)
    assert not is_outdated(make_task(pure), suite)
    assert is_outdated(make_task("import os\ndef f(k): return len(os.getenv(k, k))"), suite)


def test_the_reference_and_programs_see_the_names_of_the_prelude(servers, make_task, fuzz):
    task = ("def f(n): return isqrt(abs(n))", "assert f(9) == 3")
    suite = fuzz(*task, target=40, prelude="from math import isqrt")
    assert len(suite.tests) == 40
    with target_for(servers, make_task(*task, prelude="from math import isqrt"), suite) as target:
        assert grade(target, "def f(n): return isqrt(max(n, -n))").strict_passed
        assert not grade(target, "def f(n): return isqrt(abs(n) + 1)").passed
