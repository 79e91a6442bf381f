import pytest

from fuzzeval.engine.verify.model import ExampleVerdict, Origin, Outcome, Stage, Strength
from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.queries.examples import ExampleStore

HOSTILE = "[/b]\x1b[31m"
KEPT = Outcome(
    ExampleVerdict.KEPT,
    Stage.AUDIT,
    "it passes its own tests",
    "go",
    Strength.GIVEN,
    {"given": 4},
    program="func f() {}",
)
WRONG = Outcome(
    ExampleVerdict.REJECTED,
    Stage.RUN,
    f"it raises {HOSTILE}",
    "python",
    tests={"edge": 12},
    caught_by=Origin.EDGE,
    evidence={"input": "([],)", "expected": "0", "actual": "1"},
    program=f"def f(xs):  # {HOSTILE}\n    return 1\n",
)


@pytest.fixture
def enter(empty_store):
    example_store = ExampleStore(empty_store)
    with empty_store.transaction():
        example_store.begin("rows.jsonl", 2000)

    def add(numbers):
        with empty_store.transaction():
            saved = [example_store.save(None, outcome, 0.1) for outcome in (WRONG, KEPT, KEPT, KEPT)]
            for number in numbers:
                example_store.enter(number, f"id-{number}", saved[number % 4], keep_unverified=False)
            example_store.beat(3.0, 10.0, [])

    return add


async def test_the_funnel_follows_a_live_run(drive, empty_store, enter):
    with Lock.acquire(empty_store.folder):
        async with drive(empty_store) as user:
            await user.until("No example has an outcome yet")
            enter(range(1, 9))
            await user.until("● running 0:03  8/2,000")
            await user.until(lambda: "Python 2 2 2 2 0 0 0.0%" in " ".join(user.text.split()))
            assert "all 8 8 8 8 6 6 75.0%" in " ".join(user.text.split())


async def test_rows_are_filtered_and_paged_and_show_their_evidence(drive, empty_store, enter):
    enter(range(1, 2001))
    async with drive(empty_store, (160, 45)) as user:
        await user.until("it passes its own tests")
        await user.type("/rej")
        await user.until("500 of 2,000")
        await user.press("enter", "G")
        await user.until(lambda: "id-2000" in user.text and "expected  0" in user.text)
        assert "[/b]" in user.text and "\x1b" not in user.text
        await user.press("escape")
        await user.type("/go id-199")
        await user.until("9 of 2,000")
