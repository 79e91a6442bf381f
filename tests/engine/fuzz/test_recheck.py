import pytest

from fuzzeval.engine.fuzz import job
from fuzzeval.engine.guest.protocols import Entry
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import agrees
from fuzzeval.engine.model.suite import OracleKind, Status
from fuzzeval.engine.targets.python.trials import PythonTrials


@pytest.mark.parametrize(
    ("cause", "prelude", "flaky"),
    [
        ("random", "import random", "random.random() < 0.5"),
        ("random", "import uuid", "str(uuid.uuid4())"),
        ("random", "import random", "random.Random().random()"),
        ("clock", "import time", "time.time()"),
        ("clock", "from datetime import date", "date.today().isoformat()"),
        ("state", "calls = []", "calls.append(n) or len(calls)"),
        ("state", "import functools\nkept = functools.cache(lambda n: [])", "kept(n).append(0) or len(kept(n))"),
        ("state", "def note(n, seen=set()): return n in seen or seen.add(n)", "note(n)"),
        ("process", "import os", "os.getpid()"),
        ("address", "", "repr(object())"),
        ("hash-order", "", "hash(str(n))"),
        ("hash-order", "", "next(iter({f'{n}a', f'{n}b', f'{n}c'}))"),
    ],
)
def test_flaky_inputs_are_dropped_and_their_cause_is_named(fuzz, cause, prelude, flaky):
    suite = fuzz(f"{prelude}\ndef f(n):\n    return ({flaky}) if n % 4 == 0 else n", "f(1)\nf(-2)", target=60)
    assert suite.status is Status.OK
    assert set(suite.tally.flaky) == {cause}
    assert all(decode(test.input)[0] % 4 for test in suite.tests)
    assert all(len(set(finding.outputs)) > 1 for finding in suite.trail.findings)


@pytest.mark.parametrize(
    "reference",
    [
        "import random\ndef f(s): return random.choice([s])",
        "import time\ndef f(s):\n    time.sleep(1)\n    return s",
        "def f(s): return {c: 1 for c in set(s)}",
        "def f(s): return set(s), float('nan')",
        "import functools\n@functools.cache\ndef f(s): return s * 2",
    ],
)
def test_stable_references_raise_no_alarm(fuzz, reference):
    suite = fuzz(reference, "f('abc')", target=40)
    assert (suite.status, suite.tally.flaky, suite.oracle) == (Status.OK, {}, OracleKind.EXACT)


def test_a_cache_that_lets_a_deep_call_finish_is_no_state(fuzz):
    reference = "import functools\n@functools.cache\ndef f(n): return 0 if n < 1 else (f(n - 1) + n) % 7"
    suite = fuzz(reference, "f(200)\nf(400)\nf(600)\nf(800)\nf(1000)\nf(1200)", target=60)
    assert suite.tally.flaky == {} and suite.tests


def test_threads_are_named_as_a_cause(fuzz):
    reference = """
        import threading
        def f(n):
            order, barrier = [], threading.Barrier(30)
            threads = [threading.Thread(target=lambda k=k: (barrier.wait(), order.append(k))) for k in range(30)]
            [thread.start() for thread in threads], [thread.join() for thread in threads]
            return order
    """
    assert set(fuzz(reference, "f(1)", target=5, max_execs=8).tally.flaky) == {"threads"}


def test_a_race_that_first_shows_in_another_trial_is_still_blamed_on_threads(fuzz, monkeypatch):
    run, raced = PythonTrials.run, set()

    def race_once(self, tests, conditions):
        outputs = run(self, tests, conditions)
        if conditions.isolated or conditions in raced:
            return outputs
        raced.add(conditions)
        return ["-1"] * len(outputs)

    monkeypatch.setattr(PythonTrials, "run", race_once)
    reference = "import threading\ndef f(n):\n    threading.Thread()\n    return 0"
    assert set(fuzz(reference, "f(1)", target=5, max_execs=8).tally.flaky) == {"threads"}


@pytest.mark.parametrize(("joint", "separator"), [(", ", ", "), ("-", "-"), ("", None)])
def test_a_string_from_a_set_is_split_into_its_items_or_is_no_test(fuzz, joint, separator):
    suite = fuzz(f"def f(words): return {joint!r}.join(set(words))", "f(['all', 'the', 'tea'])\nf(['oak'])", target=30)
    assert suite.tolerance.separator == separator
    assert agrees(suite.oracle, f"ab{joint}cd", f"cd{joint}ab", suite.tolerance) == bool(separator)
    assert not agrees(suite.oracle, f"ab{joint}cd", f"ac{joint}bd", suite.tolerance)


def test_the_letters_of_a_set_may_come_in_any_order(fuzz):
    suite = fuzz("def f(text): return ''.join(set(text))", "f('a b, c')\nf('hello')", target=30)
    assert not suite.tally.dropped and agrees(suite.oracle, "abc", "cab", suite.tolerance)


def test_the_time_budget_ends_a_slow_recheck(fuzz, monkeypatch):
    trials, run = [], PythonTrials.run
    monkeypatch.setattr(PythonTrials, "run", lambda *arguments: trials.append(len(arguments[1])) or run(*arguments))
    monkeypatch.setattr(job._Fuzzing, "_call_s", 1.0)
    monkeypatch.setattr(job._Fuzzing, "_secs", property(lambda _: 100.0 * len(trials)))
    suite = fuzz("def f(n): return n", "f(1)", target=60)
    assert (suite.status, len(suite.tests), trials) == (Status.BUDGET, 8, [8]) and "90 s were used" in suite.reason


def test_a_choice_of_one_thing_is_a_test_where_other_choices_are_flaky(fuzz):
    suite = fuzz("import random\ndef f(n): return random.choice([n, -n][: 1 + n % 2])", "f(2)", target=30)
    assert len(suite.tests) == 30
    assert not any(decode(test.input)[0] % 2 for test in suite.tests)


def test_a_reference_that_always_varies_has_no_tests_and_says_so(fuzz):
    suite = fuzz("import random\ndef f(n): return random.random()", "f(1)", target=30)
    assert (suite.status, suite.tests) == (Status.EXHAUSTED, ())
    assert "flaky (random)" in suite.reason


def test_an_order_that_comes_from_a_set_is_no_requirement(fuzz):
    of_ints = fuzz("def f(a): return list(set(a))", "assert f([2, 1, 2]) == [1, 2]", target=40)
    assert (of_ints.status, of_ints.oracle, of_ints.tally.flaky) == (Status.OK, OracleKind.UNORDERED, {})
    of_strings = fuzz("def f(s): return list(set(s))", "f('abcd')", target=40)
    assert (of_strings.oracle, set(of_strings.tally.flaky)) == (OracleKind.UNORDERED, {"hash-order"})


def test_a_tie_that_a_set_breaks_is_no_test(fuzz):
    suite = fuzz("def f(a): return max(set(a), key=a.count)", "f([1, 1, 2])\nf([4, 7, 7, 7])", target=40)
    assert (suite.oracle, len(suite.tests)) == (OracleKind.EXACT, 40)
    for test in suite.tests:
        (items,) = decode(test.input)
        assert [items.count(item) for item in set(items)].count(items.count(decode(test.output))) == 1


@pytest.mark.parametrize("body", ["x, *_ = set(a); return x", "return f'{set(a)}'", "r = []; r += set(a); return r[0]"])
def test_other_ways_to_see_the_order_of_a_set_are_noticed(fuzz, body):
    suite = fuzz(f"def f(a): {body}", "f([5])\nf([3, 3])", target=20)
    assert suite.tests and all(len(set(decode(test.input)[0])) < 2 for test in suite.tests)


@pytest.mark.parametrize(("prelude", "replays"), [("", 0), ("table = []", 3)])
def test_only_a_reference_that_may_keep_state_is_rechecked_in_new_processes(
    fuzz, servers, monkeypatch, prelude, replays
):
    entries, spawn = [], servers.spawn
    monkeypatch.setattr(servers, "spawn", lambda entry, **how: entries.append(entry) or spawn(entry, **how))
    suite = fuzz(f"{prelude}\ndef f(items): return list(set(items))", "f([3, 1, 2])", target=40)
    assert (suite.status, suite.oracle) == (Status.OK, OracleKind.UNORDERED)
    assert entries.count(Entry.REPLAY) == replays
