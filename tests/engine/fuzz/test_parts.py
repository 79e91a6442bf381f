"""Which parts of an outcome count for a task, and that programs are graded by them."""

import subprocess
import sys

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.guest.values.outcomes import Parts
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.python.inference import infer_oracle

FIRST = Parts(arguments=(0,))
FIRST_ONLY = Parts(arguments=(0,), any_value=True)
PRINTED_ONLY = Parts(printed=True, any_value=True)
SORTS = "def f(a):\n    a.sort()\n    return a"
REFUSES = "def f(n):\n    if n > 9: raise OverflowError('big')\n    if n < 0: raise KeyError\n    return n"
COUNTS = "def f(s):\n    return {c: s.count(c) for c in sorted(s)}"
CAPTURE = "out = io.StringIO()\nwith redirect_stdout(out):\n    f(1)\n"
CAPTURING_HELPER = "def printed(n):\n    with redirect_stdout(io.StringIO()) as out: f(n)\n    return out.getvalue()\n"


@pytest.mark.parametrize(
    ("reference", "prompt", "tests", "parts"),
    [
        ("def f(a, b):\n    a.extend(b)", "", "", FIRST_ONLY),
        ("def f(k, grid):\n    for row in grid:\n        row.reverse()", "", "", Parts(arguments=(1,), any_value=True)),
        ("def g(x): x[0] = 1\ndef f(b, *, a):\n    g(a)", "", "", Parts(arguments=("a",), any_value=True)),
        ("def f(a):\n    a.sort()\n    print(a)", "Sort it.", "", FIRST_ONLY),
        ("def f(a): a.sort()", "Sort it and return None.", "", FIRST),
        ("def f(a): a.sort()", "", "assert f([1]) is None", FIRST),
        ("def f(a):\n    a.sort()", "", "x = [2, 1]\nf(x)\nassert is_heap(x)", Parts()),
        (SORTS, "Sort the list in place.", "", FIRST),
        (SORTS, "Heapsort is a comparison-based, in-place sorting algorithm. Sort a list with it.", "", Parts()),
        (SORTS, "Write an in-place sorting algorithm.", "", FIRST),
        ("def f(a): return a[::-1]", "", "assert list(f([1, 2])) == [2, 1]", Parts(only_items=True)),
        (SORTS, "You may sort it in place.", "", Parts()),
        (SORTS, "", "x = [2, 1]\nassert f(x) == sorted(x)", Parts()),
        (SORTS, "", "x = [2, 1]\nf(x)\nx = [3]\nassert x == [3]", Parts()),
        ("def f(a): return sorted(a)", "Sort the list in place.", "", Parts()),
        ("def f(a): return sorted(a)", "", "x = [2, 1]\nf(x)\nassert x == [2, 1]", FIRST),
        ("def f(a):\n    print(sorted(a))", "", "", PRINTED_ONLY),
        ("def f(a): print(a)", "", CAPTURING_HELPER + "assert printed(1) == '1'", PRINTED_ONLY),
        ("def f(a): print(a)", "", CAPTURING_HELPER + "assert '1' in printed(1)", Parts()),
        (
            "def f(n):\n    if n: raise KeyError\n    print('ok')",
            "Raise KeyError.",
            "",
            Parts(exceptions=("KeyError",)),
        ),
        (REFUSES, "Raises OverflowError or ValueError past nine.", "", Parts()),
        (REFUSES, "", "with pytest.raises((ValueError, OverflowError)): f(10)", Parts()),
        (COUNTS, "The keys need not be in insertion order.", "", Parts()),
        (COUNTS, "Given a text sorted by value, count its letters.", "", Parts()),
        (COUNTS, "Given a text return its counts sorted by key.", "", Parts(dict_order=True)),
        ("def f(a):\n    print(a)\n    return a", "", "", Parts()),
        ("def f(a):\n    print(a)\n    return a", "", CAPTURE + "assert out.getvalue() == '1'", Parts(printed=True)),
        ("def f(a):\n    print('got', a)", "", CAPTURE + "assert '1' in out.getvalue()", Parts()),
        (REFUSES, "Raises OverflowError past nine.", "", Parts(exceptions=("OverflowError",))),
        (REFUSES, "", "", Parts()),
        (COUNTS, "Count them, with the keys in alphabetical order.", "", Parts(dict_order=True)),
        (COUNTS, "", "got = f('ba')\nassert list(got.keys()) == ['a', 'b']", Parts(dict_order=True)),
        (COUNTS, "Count them in a sorted text.", "assert sorted(list(f('ba'))) == ['a', 'b']", Parts()),
    ],
)
def test_parts_are_inferred_with_a_reason(make_task, reference, prompt, tests, parts):
    comparison = infer_oracle(make_task(reference, tests, prompt=prompt))
    assert (comparison.parts, bool(comparison.reason)) == (parts, any(parts))


@pytest.mark.parametrize(("chosen", "parts"), [(("value",), Parts()), (("printed",), Parts(printed=True))])
def test_a_decision_overrides_them(make_task, chosen, parts):
    assert infer_oracle(make_task("def f(a): a.sort()", decision=Decision(parts=chosen))).parts == parts


@pytest.fixture
def graded(servers, make_task):
    """Each program's grade on a task that is fuzzed first."""

    def run(reference, tests, *programs, **fields):
        task = make_task(reference, tests, **fields)
        *_, suite = FuzzJob(task, Settings(target=60)).run(servers)
        with target_for(servers, task, suite) as target:
            run.target = target
            return [grade(target, program) for program in programs]

    return run


def test_only_the_items_that_the_returned_length_covers_count(graded):
    keeps_a_tail, stops_early = graded(
        "def f(a):\n    a[:] = [x for x in a if x % 2]\n    return len(a)",
        "a = [1, 2, 3]\nk = f(a)\nassert a[:k] == [1, 3]",
        "def f(a):\n    odd = [x for x in a if x % 2]\n    a[:len(odd)] = odd\n    return len(odd)",
        "def f(a):\n    a[:] = sorted(x for x in a if x % 2)\n    return len(a)",
    )
    assert keeps_a_tail.passed
    assert (stops_early.base_passed, stops_early.passed) == (True, False)
    assert "; leaves argument 1 as [" in stops_early.failure.expected


def test_printed_text_counts_however_it_is_written(graded, tmp_path):
    wrong = "def f(n): print(*range(min(n, 3)))"
    bound, short = graded(
        "def f(n): print(*range(n))",
        "f(3)\nf(2)",
        "from sys import stdout\ndef f(n): stdout.buffer.write(b''.join(b'%d ' % i for i in range(n)))",
        wrong,
    )
    assert bound.passed
    assert (short.failure.input, short.failure.expected) == ("(4,)", r"None; prints '0 1 2 3\n'")
    for source, status in ((wrong, 1), (graded.target.task.reference, 0)):
        (tmp_path / "again.py").write_text(graded.target.reproduction(source, ("(4,)", ""), short.failure.expected))
        assert subprocess.run([sys.executable, "-I", tmp_path / "again.py"], capture_output=True).returncode == status


def test_a_program_that_works_in_place_may_return_its_list(graded):
    both, copy = graded("def f(a): a.sort()", "f([2, 1])", SORTS, "def f(a): return sorted(a)")
    assert (both.strict_passed, copy.passed) == (True, False)


def test_printed_text_is_compared_by_words_if_the_tests_split_it(graded):
    one_line, short = graded(
        "def f(n):\n    for i in range(n): print(i)",
        f"import io\nfrom contextlib import redirect_stdout\n{CAPTURING_HELPER}assert printed(2).split() == ['0', '1']",
        "def f(n): print(*range(n))",
        "def f(n): print(*range(min(n, 2)))",
    )
    assert (one_line.passed, short.base_passed, short.passed) == (True, True, False)


def test_a_named_exception_is_expected_by_its_type_alone(graded):
    subclass, late, other = graded(
        REFUSES,
        "assert f(9) == 9\nassert f(-0) == 0",
        "class Big(OverflowError): pass\ndef f(n):\n    if n > 9: raise Big('other words')\n    return n",
        "def f(n):\n    if n > 10: raise OverflowError\n    return n",
        "def f(n):\n    if n > 9: raise ValueError\n    return n",
        prompt="Raises OverflowError past nine.",
    )
    assert subclass.strict_passed
    assert (late.failure.input, late.failure.expected) == ("(10,)", "raises OverflowError")
    assert not other.strict_passed


def test_the_tolerance_follows_small_outputs_but_not_rounding_noise(graded):
    rounded, zero = graded(
        "def f(x): return x * 1.6e-19", "f(2.0)", "def f(x): return x * 16 / 1e20", "def f(x): return 0.0"
    )
    assert (rounded.passed, zero.passed) == (True, False)
    (exact,) = graded("def f(x): return x + 0.1 + 0.2 - x - 0.3", "f(2.0)\nf(7.0)", "def f(x): return 0.0")
    assert exact.passed


def test_a_method_of_solution_is_fuzzed_like_a_function(graded):
    method = (
        "class Solution:\n    def f(self, n: int):\n        self.n = getattr(self, 'n', 0) + n\n        return self.n"
    )
    right, wrong = graded(method, "", "def f(n): return n", method.replace("+ n", "+ min(n, 5)"))
    assert (right.passed, wrong.passed) == (True, False)


def test_a_registered_type_is_seeded_mutated_compared_and_shrunk(graded):
    right, wrong = graded(
        "from datetime import timedelta\ndef f(day): return day + timedelta(1)",
        "from datetime import date\nassert f(date(2021, 5, 17)) == date(2021, 5, 18)",
        "def f(day): return day.fromordinal(day.toordinal() + 1)",
        "def f(day): return day.replace(day=day.day % 28 + 1)",
    )
    assert len(graded.target.tests) == 60
    assert right.strict_passed
    assert (wrong.base_passed, wrong.passed) == (True, False)
    assert wrong.failure.input == "({'$type:date': (2013, 1, 29)},)"
    assert wrong.failure.expected == "date(2013, 1, 30)"
