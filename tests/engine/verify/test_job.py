import json

import pytest

from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.verify.job import verify
from fuzzeval.engine.verify.model import Example, ExampleVerdict, Origin, Policy, Stage, Strength

TASK = "Write `mean(xs)`: the sum of a list of integers over its length, rounded towards zero, and 0 if it is empty."
SHOWN = "\nmean([2, 4]) == 3\nmean([1, 2, 9]) == 4\n"
# {sum} is the type of the total, and {bug} a condition under which the result is off by one.
PROGRAMS = {
    "python": "def mean(xs: list[int]) -> int:\n    n, total = len(xs), sum(xs){sum}\n"
    "    return (int(total / n) if n else 0) + ({bug})\n",
    "c": "int mean(const int *xs, int n) {{ {sum} total = 0; for (int i = 0; i < n; i++) total += xs[i];\n"
    "return (n ? total / n : 0) + ({bug}); }}\n",
    "cpp": "#include <vector>\nint mean(std::vector<int> xs) {{ int n = xs.size(); {sum} total = 0;\n"
    "for (int x : xs) total += x;\nreturn (n ? total / n : 0) + ({bug}); }}\n",
    "rust": "fn mean(xs: Vec<i32>) -> i32 {{ let n = xs.len() as {sum};\n"
    "let total: {sum} = xs.iter().map(|&x| x as {sum}).sum();\n"
    "(if n > 0 {{ total / n }} else {{ 0 }}) as i32 + ({bug}) as i32 }}\n",
    "go": "package main\nfunc mean(xs []int32) int32 {{ var total {sum}; n := {sum}(len(xs))\n"
    "for _, x := range xs {{ total += {sum}(x) }}\n"
    "if n > 0 {{ total /= n }}\nif {bug} {{ total++ }}\nreturn int32(total) }}\n",
}
WIDE = {"python": "", "c": "long", "cpp": "long", "rust": "i64", "go": "int64"}
NARROW = {"python": " % 2**31 if sum(xs) > 0 else sum(xs)", "c": "int", "cpp": "int", "rust": "i32", "go": "int32"}
# Conditions that only one kind of test meets. The length of 17 is in the teacher's reply alone.
BUGS = {Origin.TEACHER: "n == 17", Origin.EDGE: "n == 0", Origin.PROPERTY: "n == 9", Origin.ADVERSARIAL: "n < 0"}
REPLY = json.dumps({"tests": [{"input": json.dumps([[5] * n]), "output": "5"} for n in (1, 2, 17)], "properties": []})


def program(language, bug="n < 0", total=None):
    return PROGRAMS[language].format(sum=WIDE[language] if total is None else total, bug=bug)


def outcome_of(servers, response, *kinds, reply=None, instruction=TASK + SHOWN, policy=None, **fields):
    policy = Policy(kinds or tuple(Origin), target=20, **policy or {})
    return verify(servers, Example(instruction, response, **fields), policy, reply)


@pytest.mark.parametrize("language", PROGRAMS)
def test_each_kind_of_test_alone_catches_a_bug_that_the_examples_miss(servers, need, language):
    need(language, "quickcheck")
    right = program(language)
    assert outcome_of(servers, right, reply=REPLY, reference=right, language=language).fate is ExampleVerdict.KEPT
    for kind, bug in BUGS.items():
        wrong = program(language, bug, NARROW[language] if kind is Origin.ADVERSARIAL else None)
        reference = "" if kind is Origin.TEACHER else right
        found = outcome_of(servers, wrong, Origin.EXAMPLE, kind, reply=REPLY, reference=reference, language=language)
        assert (found.fate, found.caught_by, found.tests["example"]) == (ExampleVerdict.REJECTED, kind, 2), found
        assert found.evidence["input"]


@pytest.mark.parametrize(
    "reply",
    [
        REPLY.replace('"5"', '"6"'),
        REPLY.replace('"5"', '"6"')[:70],
        '{"tests": [{"input": "[\\"text\\"]", "output": "1"}, {"input": "[1], 2", "output": {}}, 7], "properties": 3}',
        '{"tests": [{"input": [[8]], "output": 8}], "properties": ["result == 8", "result.("]}',
        "Sorry, I cannot help with that.",
        "[" * 5000,
    ],
)
def test_a_bad_teacher_never_rejects_what_agrees_with_its_reference(servers, reply):
    found = outcome_of(servers, program("python", "False"), reply=reply, reference=program("python"))
    assert (found.fate, found.strength) == (ExampleVerdict.KEPT, Strength.REFERENCE)


def test_a_teacher_that_contradicts_the_examples_is_not_believed(servers):
    reply = '{"tests": [{"input": "[[2, 4]]", "output": "9"}, {"input": "[[8]]", "output": "9"}]}'
    found = outcome_of(servers, program("python"), reply=reply)
    assert (found.fate, found.strength, found.evidence["teacher"]["usable"]) == (
        ExampleVerdict.KEPT,
        Strength.EXAMPLE,
        0,
    )


def test_a_teachers_property_counts_only_if_it_holds_for_the_known_pairs(servers):
    reply = REPLY.replace("[]}", '["result > 100", "not args[0] or result <= max(args[0])"]}')
    found = outcome_of(servers, program("python", "1000 * (n == 9)"), reply=reply)
    assert (found.caught_by, found.reason) == (
        Origin.PROPERTY,
        "it breaks the teacher's property `not args[0] or result <= max(args[0])`",
    )


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("str(n) if n == 9 else n", "declared type"),
        ("n if n != 9 else id([]) + len(seen.append(1) or seen)", "different outputs"),
    ],
)
def test_type_and_determinism_need_no_reference(servers, body, reason):
    code = f"seen = []\ndef size(xs: list[int]) -> int:\n    n = len(xs)\n    return {body}\n"
    found = outcome_of(servers, code, instruction="size([1, 2]) == 2\nsize([7]) == 1")
    assert (found.fate, found.caught_by) == (ExampleVerdict.REJECTED, Origin.PROPERTY)
    assert reason in found.reason


def test_outputs_of_the_code_itself_prove_nothing(servers):
    found = outcome_of(servers, f"```python\n{program('python')}\nassert mean([2]) == 2\n```", instruction=TASK)
    assert (found.fate, found.strength) == (ExampleVerdict.UNVERIFIED, Strength.SELF)
    assert sum(found.tests.values()) > 10


def test_a_crash_rejects_only_on_an_input_that_the_task_allows(servers):
    code = "def mean(xs):\n    return sum(xs) // len(xs)\n"
    assert outcome_of(servers, code, instruction=f"Return 0 if the list is empty.{SHOWN}").caught_by is Origin.EDGE
    unsure = outcome_of(servers, code, instruction=SHOWN)
    assert unsure.fate is ExampleVerdict.KEPT
    assert "ZeroDivisionError" in unsure.doubts[0]
    assert outcome_of(servers, code, instruction=SHOWN, policy={"reject_doubts": True}).fate is ExampleVerdict.REJECTED


def test_negative_items_that_the_task_may_not_allow_raise_a_doubt(servers):
    code, reference = "def top(xs):\n    return max([0, *xs])\n", "def top(xs):\n    return max(xs)\n"
    unsure = outcome_of(servers, code, instruction="The top price.\ntop([1, 5, 2]) == 5", reference=reference)
    assert unsure.fate is ExampleVerdict.KEPT and "wrong output for ([-" in unsure.doubts[0]
    stated = "The greatest of a list of positive integers.\ntop([1, 5, 2]) == 5"
    sure = outcome_of(servers, code, instruction=stated, reference=reference)
    assert (sure.fate, sure.doubts) == (ExampleVerdict.KEPT, ())


def test_a_rows_tests_outrank_a_wrong_example(servers):
    found = outcome_of(servers, program("python"), instruction="mean([2, 4]) == 15", tests="assert mean([2, 4]) == 3")
    assert (found.fate, found.strength) == (ExampleVerdict.KEPT, Strength.GIVEN)
    assert found.doubts[0].startswith("example:")


@pytest.mark.parametrize(
    ("response", "fields", "fate", "stage"),
    [
        ("I do not know.", {}, ExampleVerdict.REJECTED, Stage.EXTRACT),
        ("```java\nclass A {}\n```", {}, ExampleVerdict.SKIPPED, Stage.EXTRACT),
        ("```python\ndef mean(xs:\n    return 1\n```", {}, ExampleVerdict.REJECTED, Stage.BUILD),
        ("```c\nint mean(int *xs, int n) { return nothing; }\n```", {}, ExampleVerdict.REJECTED, Stage.BUILD),
        (
            "```cpp\nint mean(int *xs, int n) { return *new int(xs[0]); }\n```",
            {"tests": "int a[] = {3};\nassert(mean(a, 1) == 3);"},
            ExampleVerdict.REJECTED,
            Stage.AUDIT,
        ),
    ],
)
def test_the_stage_says_where_a_row_fell_out(servers, need, response, fields, fate, stage):
    need("cpp")
    found = outcome_of(servers, response, Origin.GIVEN, **fields)
    assert (found.fate, found.stage) == (fate, stage)


def test_a_stdin_program_is_held_to_its_examples_and_then_to_its_reference(servers):
    task = "Read n (1 <= n <= 100) and print its double.\n\n-----Examples-----\nInput\n2\n\nOutput\n4\n"
    square = "n = int(input())\nprint(n * n)\n"
    assert outcome_of(servers, square, instruction=task).strength is Strength.EXAMPLE
    assert outcome_of(servers, square, instruction=task, reference="print(2 * int(input()))").caught_by is Origin.FUZZ


SORT, IN_PLACE = "def order(xs):\n    xs.{}()\n", "Sort the list in place.\norder([2, 1]) == [1, 2]"
LEETCODE = "class Solution:\n    def total(self, nums: List[int]) -> int:\n        return sum(nums)\n"
EVENS = "def even(n):\n    return n % 2 == 0\n\ndef evens(xs):\n    return list(filter(even, xs))\n"


@pytest.mark.parametrize(
    ("instruction", "response", "fields"),
    [
        ("Input: nums = [1, 2]\nOutput: 3", LEETCODE, {"reference": LEETCODE}),
        ("Add them up.", LEETCODE, {"tests": "assert Solution().total([1]) == 1"}),
        (IN_PLACE, SORT.format("sort"), {}),
        ("Input: xs = [1, 2]\nOutput: [2]", EVENS, {}),
        ("Raise ValueError if the list is empty.\ntop([1, 2]) == 2", "def top(xs):\n    return max(xs)", {}),
        ("f(2) == 4", "def f(n, k=2):\n    return n * k", {"reference": "def f(n):\n    return n + n"}),
        (
            "f(2) == 4",
            "```python\ndef f(n):\n    return 4\n```\nNot:\n```python\ndef f(n):\n    return 0  # WRONG\n```",
            {},
        ),
        (
            "In any order: f([1, 2]) == [1, 2]",
            "def f(xs):\n    return xs[::-1]",
            {"reference": "def f(xs):\n    return xs"},
        ),
    ],
)
def test_right_programs_in_the_usual_styles_are_kept(servers, instruction, response, fields):
    found = outcome_of(servers, response, Origin.GIVEN, Origin.EXAMPLE, Origin.EDGE, instruction=instruction, **fields)
    assert found.fate is ExampleVerdict.KEPT, found


@pytest.mark.parametrize(
    ("response", "tests"),
    [
        (
            "def f(): return 1",
            "import unittest\nclass T(unittest.TestCase):\n    def test_f(self): self.assertEqual(f(), 2)",
        ),
        ("def f(): return 1", "if __name__ == '__main__':\n    assert f() == 2"),
        ("def f(): return 1", "def run_tests():\n    assert f() == 2"),
        ("```c\nint f(void) { return 1; }\n```", "void test_f(void) { assert(f() == 2); }"),
    ],
)
def test_tests_that_nothing_calls_are_run(servers, need, response, tests):
    need("c")
    found = outcome_of(servers, response, Origin.GIVEN, tests=tests, policy={"checks": Checks("none", "none")})
    assert (found.fate, found.caught_by) == (ExampleVerdict.REJECTED, Origin.GIVEN)


@pytest.mark.parametrize(
    ("instruction", "reference", "right", "wrong"),
    [
        ("Sort xs.", "xs.sort()", "xs.sort(); return xs", "xs.reverse()"),
        ("Sort xs in place.", "return sorted(xs)", "xs.sort()", "xs.reverse()"),
        ("Print the sum of xs.", "print(sum(xs))", "xs.sort(); print(sum(xs))", "print(len(xs))"),
        ("Give xs[0], or raise KeyError.", "if xs: return xs[0]\n    raise KeyError", None, "return xs and xs[0]"),
        (
            "Map each to 1, with keys sorted.",
            "return {x: 1 for x in sorted(xs)}",
            None,
            "return {x: 1 for x in xs}",
        ),
    ],
)
def test_all_that_a_reference_does_is_compared(servers, instruction, reference, right, wrong):
    define = "def f(xs: list[int]):\n    {}\n".format
    fields = {"instruction": instruction, "reference": define(reference)}
    assert outcome_of(servers, define(right or reference), Origin.EDGE, **fields).fate is ExampleVerdict.KEPT
    assert outcome_of(servers, define(wrong), Origin.EDGE, **fields).fate is ExampleVerdict.REJECTED


def test_returning_none_as_the_reference_does_is_no_evidence(servers):
    wrong, fields = SORT.format("reverse"), {"reference": SORT.format("sort")}
    nothing = "def f(n: int):\n    pass\n"
    assert (
        outcome_of(servers, nothing, Origin.EDGE, instruction="Log it.", reference=nothing).fate
        is ExampleVerdict.UNVERIFIED
    )
    assert outcome_of(servers, wrong, Origin.EDGE, instruction=IN_PLACE, **fields).fate is ExampleVerdict.REJECTED


DOUBLE, TRIPLE = "def double(n):\n    return 2 * n\n", "def double(n):\n    return 3 * n\n"


@pytest.mark.parametrize(
    ("tests", "more"),
    [
        ("print(double(1))  # assert it is 2", {}),
        ("double(1)\nassert True", {}),
        ("assert callable(double)", {}),
        ("try:\n    assert double(1) == 2\nexcept AssertionError:\n    pass", {}),
        ("def test_it():\n    assert double is not None", {}),
        ("['assert double(1) == 2', 'assert dou", {}),
        (">>> double(1)", {}),
        ("assert double(0) == 0", {"are_tests_partial": True}),
        ("", {"cases": (("1\n", "2\n"),)}),
    ],
)
def test_tests_that_cannot_show_a_program_right_do_not_keep_it(servers, tests, more):
    found = outcome_of(servers, TRIPLE, Origin.GIVEN, instruction="Write double(n).", tests=tests, **more)
    assert (found.fate, found.doubts[0][:6]) == (ExampleVerdict.UNVERIFIED, "given:"), found


@pytest.mark.parametrize(
    "fields",
    [
        {"tests": "```pycon\n>>> print(double(2))\n4\n```"},
        {"tests": 'def test_it():\n    """\n    >>> double(2)\n    4\n    """'},
        {"calls": (("[2]", "4"),), "cases": (("2\n", "4\n"),)},
    ],
)
def test_doctests_and_listed_calls_are_tests(servers, fields):
    right, wrong = (outcome_of(servers, code, Origin.GIVEN, instruction="", **fields) for code in (DOUBLE, TRIPLE))
    assert (right.fate, wrong.fate) == (ExampleVerdict.KEPT, ExampleVerdict.REJECTED), (right, wrong)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "def same(n):\n    for _ in range(n): pass\n    return n\n"),
        ("c", "int same(int n) { int s = 0; for (int i = 0; i < n; i++) s += i >= 0; return s; }"),
    ],
)
def test_a_slow_example_in_the_text_meets_no_step_limit(servers, need, language, code):
    need(language)
    found = outcome_of(servers, code, Origin.EXAMPLE, instruction="same(8100000) == 8100000", language=language)
    assert (found.fate, found.doubts) == (ExampleVerdict.KEPT, ()), found


@pytest.mark.parametrize(
    ("example", "code"),
    [
        (">>> list(f(3))\n[0, 2, 4]", "def f(n):\n    for i in range(n):\n        yield {} * i"),
        (">>> sorted(f(3))\n[0, 6]", "def f(n):\n    return [{} * n, 0]"),
        (">>> asyncio.run(f(3))\n6", "async def f(n):\n    return {} * n"),
        (">>> await f(3)\n6", "async def f(n):\n    return {} * n"),
        (">>> Solution().f(3)\n6", "class Solution:\n    def f(self, n):\n        return {} * n"),
    ],
)
def test_an_example_may_wrap_or_await_its_call(servers, example, code):
    fates = [outcome_of(servers, code.format(factor), Origin.EXAMPLE, instruction=example).fate for factor in (2, 3)]
    assert fates == [ExampleVerdict.KEPT, ExampleVerdict.REJECTED]
