"""A fixed session, built through the real store, and a way to drive the app on it."""

import asyncio
import dataclasses
import json
import shutil
import time
from contextlib import asynccontextmanager

import pytest

from fuzzeval.engine.disputes.model import DisputedTest
from fuzzeval.engine.model import task as model
from fuzzeval.engine.model.suite import (
    CorpusEntry,
    Fact,
    Finding,
    FindingKind,
    Mutant,
    OracleKind,
    Point,
    Progress,
    Settings,
    Status,
    Structure,
    Suite,
    Tally,
    Trail,
)
from fuzzeval.sessions.findings.disputes import add_second_references
from fuzzeval.sessions.store import codec, dispute_digests
from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.work.control import Control

HOSTILE = "x[/b]\x1b[2J"
GRADE = '''def grade(score, bonus):
    """Turn a score into a letter.

    The bonus counts only for those who would pass without it.

    >>> grade(95, 0)
    'A'
    >>> grade(40, 30)
    'F'
    >>> grade(85, 5)
    'A'
    """
    if score < 50:
        return "F"
    if score + bonus >= 90:
        return "A"
    if bonus == 1234567:
        raise ValueError("a bonus that no one has earned")
    return "B"
'''
FIB = "def fib(n):\n    if n < 2:\n        return n\n    return fib(n - 1) + fib(n - 2)\n"
LETTERS = "def letters(text):\n    return list(set(text))\n"
LONG_INPUT = repr((list(range(400)),))


def task(task_id, entry_point, reference, base_tests=""):
    return model.Task(task_id, "demo", entry_point, prompt="Do the thing.", reference=reference, base_tests=base_tests)


def graded():
    arcs = (
        (-1, 13),
        (13, 14),
        (13, 15),
        (14, -1),
        (15, 16),
        (15, 17),
        (16, -1),
        (17, 18),
        (17, 19),
        (18, -1),
        (19, -1),
    )
    trail = Trail(
        Structure((1, 13, 14, 15, 16, 17, 18, 19), arcs, ((-1, 1), (1, -1))),
        (
            CorpusEntry("(95, 0)", "'A'", 1, None, "seed", ((-1, 13), (13, 15), (15, 16), (16, -1))),
            CorpusEntry("(40, 0)", "'F'", 7, 0, "new branch", ((13, 14), (14, -1))),
            CorpusEntry("(60, 3)", "'B'", 52, 1, "new branch", ((15, 17), (17, 19), (19, -1))),
            CorpusEntry("(60, 1234)", "'A'", 310, 2, "closer comparison"),
        ),
        (Point(1, 1, 1, 4), Point(7, 7, 2, 6), Point(52, 48, 3, 9), Point(310, 280, 4, 9), Point(700, 600, 4, 9)),
        domain=(
            Fact("score", "an int", "type hints"),
            Fact("score", "from 0 to 100", "prompt"),
            Fact("bonus", "is not negative", "seeds"),
        ),
        mutants=(
            Mutant(13, ">= for < in score < 50", "seed", "(95, 0)"),
            Mutant(13, "<= for < in score < 50", "core", "(50, 0)"),
            Mutant(15, "- for + in score + bonus", "edge", "(91, -2)"),
            Mutant(17, "1234568 for 1234567"),
        ),
    )
    tiers = [model.Tier.SEED] + [model.Tier.CORE] * 560 + [model.Tier.EDGE] * 39
    tests = tuple(model.Test(f"({90 + number}, 0)", "'A'", tier) for number, tier in enumerate(tiers))
    tally = Tally(600, 700, 1, 4, 9, 11, mutants=4, killed=3, secs=0.08)
    return Suite(Status.OK, "", tests, OracleKind.EXACT, "the base tests compare with ==", tally=tally, trail=trail)


def fill(store, settings):
    store.add_tasks(
        [
            task("demo/grade", "grade", GRADE),
            task("demo/fib", "fib", FIB, "assert fib(5) == 5\n"),
            task("demo/letters", "letters", LETTERS, "assert len(letters('abc')) == 3\n"),
            task(HOSTILE, "f", f"def f(a):\n    return a[i] + 1  # {HOSTILE} 漢字\n"),
            task("demo/broken", "broken", "def broken(:\n"),
            task("demo/last", "last", "def last(items):\n    return items[-1]\n"),
        ],
        settings,
    )
    store.save_suite("demo/grade", graded())
    timeouts = tuple(
        Finding(FindingKind.TIMEOUT, "steps", f"({n},)", "It ran past 2,000 steps.", line=4, steps=2000)
        for n in (310, 64)
    )
    store.save_suite(
        "demo/fib",
        Suite(
            Status.EXHAUSTED,
            "no new input in 5,000 executions",
            (model.Test("(5,)", "5", model.Tier.SEED),),
            tally=Tally(
                24, 5200, 1, 1, 2, 2, timeouts=9, steps=24_000, wasted_steps=18_000, step_limit=2000, secs=1.25
            ),
            trail=Trail(
                Structure((1, 2, 3, 4), ((2, 3), (2, 4)), ((-1, 1),)),
                (CorpusEntry("(5,)", "5", 1, None, "seed", ((2, 3), (2, 4))),),
                (Point(1, 1, 1, 2), Point(5200, 24, 1, 2)),
                timeouts,
            ),
        ),
    )
    outputs = ("['a', 'b', 'c']", "['a', 'c', 'b']")
    flaky = Finding(FindingKind.FLAKY, "hash-order", "('abc',)", "It changes with the hash seed.", outputs=outputs)
    tally = Tally(600, 640, flaky={"hash-order": 1}, rechecked=4, dropped=1, secs=0.2)
    store.save_suite("demo/letters", Suite(Status.OK, tally=tally, trail=Trail(findings=(flaky,))))
    corpus = (CorpusEntry(HOSTILE, HOSTILE, 1, None, "seed"), CorpusEntry(LONG_INPUT, "1", 2, 0, "new loop count"))
    trail = Trail(
        corpus=corpus,
        domain=(Fact(HOSTILE, HOSTILE, HOSTILE),),
        mutants=(Mutant(2, HOSTILE),),
        findings=(Finding(FindingKind.TIMEOUT, "cpu", HOSTILE, HOSTILE, line=2),),
    )
    store.save_suite(HOSTILE, Suite(Status.BUDGET, HOSTILE, tally=Tally(2, 60_000, timeouts=1, secs=14), trail=trail))
    store.save_suite("demo/broken", Suite(Status.ERROR, "the reference does not compile: line 1: invalid syntax"))
    store.save_suite("demo/last", Suite(Status.SKIPPED, "skipped by the user"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Keeps the theme and the recent sessions away from the user's own."""
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    return tmp_path / "home"


@pytest.fixture
def empty_store(tmp_path):
    with Store.create(tmp_path / "fixed") as store:
        yield store


@pytest.fixture
def store(empty_store):
    fill(empty_store, Settings())
    return empty_store


@pytest.fixture
def troubled(empty_store):
    """The fixed session, with budgets under which a task is quick to fuzz again."""
    fill(empty_store, Settings(target=12, max_execs=300))
    empty_store.save_suite(HOSTILE, Suite(Status.SKIPPED))  # Its made-up input would only crash a trial's worker.
    return empty_store


@pytest.fixture
def slow_task(troubled):
    """With no other finding, whose remedies would be tried meanwhile."""
    troubled.save_suite("demo/letters", Suite(Status.SKIPPED))
    return troubled


@pytest.fixture
def flaky_task(troubled):
    """Likewise."""
    troubled.save_suite("demo/fib", Suite(Status.SKIPPED))
    return troubled


@pytest.fixture
def running(store):
    """The fixed session as a live coordinator holds it, part of the way through its last task."""
    from fuzzeval.sessions.store.lock import Lock

    suite = graded()
    store.save_progress("demo/last", Progress(dataclasses.replace(suite.tally, tests=280), suite.trail))
    workers = '[{"number": 1, "task_id": "demo/last", "cpu_percent": 97.0, "memory_mib": 41.0}]'
    with Lock.acquire(store.folder):
        with store.transaction():
            store.db.execute(
                "UPDATE session SET started = 1, isolation = 'bubblewrap', elapsed_s = 41, execs_per_s = 21000,"
                " workers = ?",
                workers,
            )
        yield store


def dispute(store, task_id, origin, examples, source):
    """Record the outcome of a search for disputes without running one."""
    add_second_references(store, [task(task_id, "f", source)])
    position, db = store.row(task_id).position, store.db
    with db.transaction():
        db.execute(
            "REPLACE INTO dispute_searches SELECT position, dispute_digest, '' FROM tasks WHERE position = ?", position
        )
        values = (position, origin, codec.dump(examples), codec.dump_text(source))
        db.execute("INSERT INTO found_disputes VALUES (?, ?, ?, ?)", *values)
        dispute_digests.refresh(db, position)


@pytest.fixture
def disputed(running):
    """No worker takes up what is decided in it."""
    examples = [
        DisputedTest("(90, 0)", "", "core", "['A', 90, 'pass']", "['A', 89, 'pass']", 7, 9),
        DisputedTest("(91, 0)", "", "core", "'A'", "'B'", 6, 9),
        DisputedTest("(689, 0)", "", "edge", "'A'", "None", 5, 9),
    ]
    dispute(running, "demo/grade", "samples", examples, "def grade(score, bonus):\n    return 'theirs'\n")
    dispute(
        running, "demo/fib", "second reference", [DisputedTest(HOSTILE, "", "edge", HOSTILE, "5")], f"# {HOSTILE}\n"
    )
    return running


TOTAL = "def total(items):\n    return sum(items)\n"
# Passes the base tests, which have no negative number.
FALSE_PASS = "def total(items):\n    print('adding', items)\n    return sum(abs(item) for item in items)\n"
SAMPLES = [
    ("big", f"Here you are:\n```python\n{TOTAL}```\nEnjoy!"),
    ("big", FALSE_PASS),
    ("small", "def total(items):\n    return items[7]\n"),
    (HOSTILE, f"def total(items):\n    print({HOSTILE!r})  # {HOSTILE}\n    raise ValueError({HOSTILE!r})\n"),
]


def write_samples(path, samples):
    rows = ({"task_id": "demo/total", "model": name, "solution": text} for name, text in samples)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def add_total(store, edge=False):
    tests = "assert total([1, 2]) == 3\nassert total([]) == 0\n"
    store.add_tasks([model.Task("demo/total", "demo", "total", reference=TOTAL, base_tests=tests)], Settings())
    lists = ([1, 2], [], [-1], [5, 6, 7], [9, -4, 30, 2])
    tests = tuple(model.Test(repr((items,)), repr(sum(items)), model.Tier.CORE) for items in lists)
    tests += (model.Test("([0, 0],)", "0", model.Tier.EDGE),) * edge
    store.save_suite("demo/total", Suite(Status.OK, tests=tests, tally=Tally(len(tests))))


@pytest.fixture
def samples_file(tmp_path):
    return lambda samples: write_samples(tmp_path / "samples.jsonl", samples)


@pytest.fixture
def ungraded(empty_store):
    """One task with a small suite, which can really be run."""
    add_total(empty_store)
    return empty_store


@pytest.fixture
def with_edge_test(empty_store):
    add_total(empty_store, edge=True)
    return empty_store


@pytest.fixture(scope="session")
def graded_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graded")
    with Store.create(folder / "fixed") as store:
        add_total(store)
        control = Control(store)
        control.add_samples(write_samples(folder / "samples.jsonl", SAMPLES))
        deadline = time.monotonic() + 60
        while Grades(store).overview().graded < len(SAMPLES) or store.overview().state != "finished":
            assert time.monotonic() < deadline, store.overview()
            time.sleep(0.02)
        control.close()
        store.db.execute("UPDATE session SET elapsed_s = 1")
    return folder / "fixed"


@pytest.fixture
def sampled(graded_folder, tmp_path):
    """That task, with SAMPLES graded in real jails."""
    with Store.open(shutil.copytree(graded_folder, tmp_path / "fixed")) as store:
        yield store


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        check = condition if callable(condition) else lambda: condition in self.text
        deadline = time.monotonic() + 60  # Grading runs behind everything else on a busy machine.
        while not check():
            assert time.monotonic() < deadline, f"still waiting for {condition!r}:\n{self.text}"
            await asyncio.sleep(0.01 if callable(condition) else 0.03)  # Reading the screen draws all of it.

    def _settled(self):
        screen = self.app.screen
        if not hasattr(screen, "tab"):
            return True
        if screen._mounting.locked() or screen.message_queue_size or screen.tab.message_queue_size:
            return False
        charts = [chart for chart in screen.tab.query("Chart") if chart.display and chart.region]
        fresh = screen.snapshot and screen.snapshot.inbox and screen.snapshot.interest == screen.tab.interest
        return fresh and all(chart.settled for chart in charts)

    async def idle(self):
        """Wait for the sandbox pane to finish its work and to draw it."""
        await self.until(lambda: getattr(self.app.screen, "sandbox", None))
        pane = self.app.screen.sandbox
        await self.until(lambda: pane._drawn is pane.trials.state and pane._drawn.task_id and not pane._drawn.doing)
        await self.settle()
        return pane.trials.state

    async def open_finding(self, task_id):
        """Open the evidence for the task's first finding, from the inbox."""
        await self.press("3", "g")
        while self.app.screen.selection.task_id != task_id:
            await self.press("j")
        await self.press("enter")
        await self.until(lambda: getattr(self.app.screen.tab, "item", None))
        await self.settle()

    async def examined(self):
        """Wait for a triage tab to look into its input."""
        tab = self.app.screen.tab
        await self.until(lambda: tab.case.found or tab.case.trouble)
        await self.settle()
        return tab.case

    async def paste(self, text):
        from textual.events import Paste

        self.app.post_message(Paste(text))
        await self.settle()

    async def type(self, text):
        """Without waiting between the keys."""
        from textual.events import Key
        from textual.keys import _character_to_key

        for character in text:
            self.app.post_message(Key(_character_to_key(character), character))
        await self.settle()

    async def still(self):
        """Wait for the screen to stop changing."""
        seen = None
        while seen != (seen := self.text):
            await asyncio.sleep(0.25)

    async def settle(self):
        await self.pilot.pause(0)
        await self.until(self._settled)
        await self.pilot.pause(0.02)

    async def press(self, *keys):
        """Like Pilot's, but waits on the app's state and not for the processor to fall idle."""
        from textual.events import Key
        from textual.keys import _character_to_key

        for key in keys:
            character = key if len(key) == 1 else None
            self.app.post_message(Key(_character_to_key(key) if character else key, character))
            await self.pilot.pause(0)
            await self.settle()


@pytest.fixture
def drive(home, monkeypatch):
    from fuzzeval.tui import live
    from fuzzeval.tui.app import FuzzEvalApp
    from fuzzeval.tui.screens import session
    from fuzzeval.tui.widgets import chart

    for name in ("LIVE_INTERVAL_S", "IDLE_INTERVAL_S", "QUERY_INTERVAL_S"):
        monkeypatch.setattr(live, name, 0.03)
    # Most tests visit one tab, and mounting the others in advance costs more than they do.
    monkeypatch.setattr(session, "WARM_UP_DELAY_S", 3600)
    for name in ("LIVE_GAP_S", "KEY_GAP_S"):
        monkeypatch.setattr(chart, name, 0.001)

    @asynccontextmanager
    async def drive(store, size=(80, 24), start=False):
        app = FuzzEvalApp(store and store.folder, start=start)
        async with app.run_test(size=size, notifications=True) as pilot:
            driver = Driver(pilot)
            await driver.settle()
            yield driver

    return drive
