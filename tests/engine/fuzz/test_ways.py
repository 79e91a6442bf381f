"""The ways in which generated tests call a function, and the seeds of one that nothing calls."""

from dataclasses import replace

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.guest.values.signature import Input
from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.targets.choice import target_for


@pytest.fixture
def calls(fuzz):
    """The core calls and the edge calls of a function whose prompt is its own start."""

    def run(header, body, tests="", shown=None):
        suite = fuzz(f"{header}\n    {body}\n", tests, target=80, prompt=header if shown is None else shown)
        every = [(test.tier is Tier.EDGE, Input.read(test.input, test.kwargs).split()) for test in suite.tests]
        return ([call for is_edge, call in every if is_edge == wanted] for wanted in (False, True))

    return run


def test_each_option_is_both_passed_and_left_out(calls):
    header = "def f(s, times=2, *, mode='upper', extra=None):"
    core, edge = calls(
        header, "return (s.upper() if mode == 'upper' else s if mode == 'same' else '') * times", "f('ab', 3)"
    )
    assert {len(args) for args, _ in core} == {1, 2}
    assert {kwargs.get("mode") for _, kwargs in core} == {None, "upper", "same"}
    assert all(kwargs.get("extra") is None for _, kwargs in core)
    assert any(kwargs.get("extra") is not None for _, kwargs in edge)


@pytest.mark.parametrize("shown", ["def f(n):", "Add up the numbers to n.", "def f(n, total=0):"])
def test_an_accumulator_is_never_passed(calls, shown):
    core, edge = calls("def f(n, total=0):", "return f(n - 1, total + n) if n > 0 else total", "f(3)", shown)
    assert {len(args) for args, _ in core + edge} == {1}


def test_variadic_arguments_vary_in_number_and_keep_their_relations(calls):
    tests = "for limit in ({'low': 1}, {'high': 2}): f([1, 2], [3, 4], **limit), f([5, 6, 7], [1, 1, 2], **limit)"
    core, _ = calls("def f(*rows, **limits):", "return list(zip(*rows)), limits", tests)
    assert {len(args) for args, _ in core} == {1, 2, 3, 4, 5}
    assert {tuple(kwargs) for _, kwargs in core} == {(), ("low",), ("high",), ("low", "high")}
    assert all(len(set(map(len, args))) == 1 for args, _ in core)


@pytest.mark.parametrize(
    ("header", "body", "kinds"),
    [
        ("def f(a, b):", "return a.split()[:b]", (str, int)),
        ("def f(words):", "return words[::-1]", (list,)),
        ('def f(a):\n    """:param str a: what to double"""', "return a + a", (str,)),
        ("def f(a, b):", "return {'sum': sum, 'half': lambda v: sum(v) / 2}[b](a)", (list, str)),
        ("def f(a: str):", "return [int(part) for part in __import__('json').loads(a)]", (str,)),
    ],
)
def test_seeds_are_found_by_trying_what_the_evidence_suggests(calls, header, body, kinds):
    core, _ = calls(header, body)
    assert {tuple(map(type, args)) for args, _ in core} == {kinds}


def test_later_variadic_arguments_often_decide_the_result(calls):
    core, _ = calls("def f(*xs):", "return max(xs)", "f(1, 2), f(5, 3)")
    assert sum(max(args) > max(args[:2]) for args, _ in core) >= 5


def test_variadic_arguments_are_guessed_too(calls):
    core, _ = calls("def f(sep, *words):", "return sep.join(words)")
    assert {tuple(map(type, args)) for args, _ in core} >= {(str, str), (str, str, str, str)}


def test_a_type_that_is_a_mere_guess_gives_only_edge_tests(calls):
    core, edge = calls("def f(a):", "return a + a")
    assert (len(core), len(edge)) == (0, 80)


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("def f(n: int, link: 'Socket'): return n", "no value can be made for `link: Socket`; add an assert"),
        ("def f(user): return user.owner", "tried for `user` gives a test: on (3,) it raises AttributeError"),
    ],
)
def test_a_task_without_seeds_names_the_parameter(fuzz, reference, reason):
    suite = fuzz(reference)
    assert suite.status is Status.NO_SEEDS
    assert reason in suite.reason


@pytest.mark.parametrize(("decorator", "first"), [("staticmethod", ""), ("classmethod", "cls, ")])
def test_a_static_or_class_method_is_fuzzed_and_graded(servers, make_task, decorator, first):
    method = f"@{decorator}\ndef evens({first}xs):\n    return [x for x in xs if x % 2 == 0]\n"
    whole = "class Lists:\n" + "".join(f"    {line}\n" for line in method.splitlines())
    tests = "assert sorted(Lists.evens([4, 1, 2])) == [2, 4]\nassert sorted(Lists().evens([3])) == []"
    task = replace(make_task(whole, tests), entry_point="Lists.evens")
    *_, suite = FuzzJob(task, Settings(target=60)).run(servers)
    replies = (
        f"Here:\n```python\n{whole}```\nprint(Lists.evens([2]))",
        method.replace("in xs", "in xs[::-1]"),
        "def evens(xs):\n    return [x for x in xs if not x & 1]",
        whole.replace("x % 2 == 0", "x in (2, 4)"),
        whole.replace("== 0", "== 1"),
    )
    with target_for(servers, task, suite) as target:
        grades = [grade(target, extract(task, reply, False).source) for reply in replies]
    assert [(one.base_passed, one.passed) for one in grades] == [(True, True)] * 3 + [(True, False), (False, False)]


@pytest.mark.parametrize(
    ("module", "body", "tests", "is_repeatable"),
    [
        ("random", "n > 5 and random.random() < (0.5 if n == 9 else 0.001)", "f(1), f(9)", lambda n: n <= 5),
        ("datetime", "n == datetime.date.today()", "f(1), f(datetime.date(2001, 2, 3))", lambda n: type(n) is int),
    ],
)
def test_an_output_that_seldom_changes_with_chance_or_the_day_is_no_test(fuzz, module, body, tests, is_repeatable):
    suite = fuzz(f"import {module}\ndef f(n): return {body}", tests, target=20, max_execs=20)
    assert suite.tests
    assert all(is_repeatable(*Input.read(test.input).values) for test in suite.tests)


@pytest.mark.parametrize(
    ("body", "given"), [("form % n", "%.1f"), ("form.format(n)", "{:.1f}"), ("format(n, form)", ".1f")]
)
def test_only_the_formats_of_the_tests_are_core(calls, body, given):
    core, _ = calls("def f(n: float, form: str):", f"return {body}", f"assert f(2.5, {given!r}) == '2.5'")
    assert {args[1] for args, _ in core} == {given}
    assert len(core) > 20
