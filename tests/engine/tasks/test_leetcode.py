import json
import random

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.tasks.leetcode.examples import example_tests
from fuzzeval.engine.tasks.leetcode.prelude import prelude_with
from fuzzeval.engine.tasks.sources import load_tasks


def method(signature, body):
    return f"class Solution:\n    def f(self, {signature}:\n        {body}\n"


def passes(program, tests):
    """Runs only code that these tests wrote."""
    space = {}
    exec(f"{prelude_with()}\n{program}\nif 'Solution' in globals(): f = Solution().f", space)
    try:
        exec(tests, space)
    except (AssertionError, TypeError):
        return False
    return True


@pytest.fixture
def read(write):
    def read(statement, reference, **fields):
        row = {"task_id": "a", "problem_description": statement, "completion": reference}
        return load_tasks([write("rows.jsonl", {**row, "entry_point": "Solution().f", **fields})]).tasks[0]

    return read


@pytest.mark.parametrize(
    "statement",
    [
        'Example 1:\n\nInput: xs = [1,null], s = "a<b"\nOutput: true\nExplanation: 1 is there.',
        '**Input:** xs = \\[1,null\\], s =  "a<b"\n**Output:** true',
        '- **Input**: `xs = [1,null]`, `s = "a<b"`\n- **Output**: `true`',
        '```\r\nInput:\r\nxs = [1,\r\n  null]\r\ns = "a<b"\r\nOutput:\r\ntrue\r\n```',
        "<pre><strong>Input:</strong>&nbsp;s = &quot;a&lt;b&quot;, xs = [1,null]\n<strong>Output:</strong> true</pre>",
        '<p><b>Input:</b> <span class="io">xs = [1,null], s = "a&lt;b"</span></p><p><b>Output:</b> <i>true</i></p>',
    ],
)
def test_examples_are_read_however_a_statement_is_saved(statement):
    tests = example_tests(statement.replace("\r\n", "\n"), "f", method("xs, s) -> bool", ""))
    assert "    assert candidate([1, None], 'a<b') == True\n" in tests


@pytest.mark.parametrize(
    ("example", "signature", "right", "wrong"),
    [
        ("h = [1,2]\nOutput: [2]", "h: Optional[ListNode]) -> Optional[ListNode]", "return h.next", "return h"),
        ("h = [1]\nOutput: []", "h: ListNode) -> ListNode", "return h.next", "return h"),
        ("t = [1,null,2,3]\nOutput: [2,3]", "t: TreeNode) -> TreeNode", "return t.right", "return t.right.left"),
        ("hs = [[1],[],[2]]\nOutput: [[2],[],[1]]", "hs: List[ListNode]) -> List[ListNode]", "return hs[::-1]", "pass"),
        ("k = 1, xs = [2,1]\nOutput: [1,2]", "k: int, xs: List[int]) -> None", "xs.sort()", "return sorted(xs)"),
        ("xs = [2,1]\nOutput: [1,2]", "xs)", "xs.sort()", "pass"),
        ("h = [1,2]\nOutput: [1]", "h: ListNode) -> None", "h.next = None", "pass"),
        ("xs = [1,1,2]\nOutput: 2, xs = [1,2,_]", "xs: List[int]) -> int", "xs[1] = 2; return 2", "return 2"),
        ("n = 3\nOutput: 0.33333", "n: int) -> float", "return 1 / n", "return 0.3"),
        ("n = 2\nOutput: [0,1]\nReturn them in any order.", "n: int) -> List[int]", "return [1, 0]", "return [1, 1]"),
    ],
)
def test_an_example_passes_a_right_program_and_fails_a_wrong_one(example, signature, right, wrong):
    tests = example_tests(f"Input: {example}", "f", method(signature, right))
    assert passes(method(signature, right), tests) and not passes(method(signature, wrong), tests)


@pytest.mark.parametrize(
    ("example", "signature"),
    [
        ("h = [3,2], pos = 1\nOutput: true", "h: ListNode) -> bool"),
        ("t = [3,5], p = 5\nOutput: 3", "t: TreeNode, p: TreeNode) -> TreeNode"),
        ("g = [[2],[1]]\nOutput: [[2],[1]]", "g: 'Node') -> 'Node'"),
    ],
)
def test_an_example_that_is_not_the_calls_own_arguments_is_left_out(example, signature):
    assert example_tests(f"Input: {example}", "f", method(signature, "")) == ""


def test_a_design_example_checks_each_result_that_is_not_random():
    box = "class Box:\n def __init__(s, n): s.n = n\n def add(s, k): s.n += k\n def get(s): return s.n\n"
    box += " def any(s): return 0\n"
    statement = (
        'int any() Gives a random item.\nInput\n["Box","add","get","any"]\n[[2],[3],[],[]]\nOutput\n[null,null,5,7]'
    )
    tests = example_tests(statement, "Box", box)
    assert passes(box, tests) and not passes(box.replace("+=", "="), tests)


def test_any_values_come_back_from_a_statement():
    draw = random.Random(0)

    def value(depth):
        if depth and draw.random() < 0.6:
            return [value(depth - 1) for _ in range(draw.randrange(4))]
        return draw.choice([None, True, draw.randint(-99, 99), "".join(draw.choices("a`*_, ]\"\\'=", k=4))])

    for given in (value(3) for _ in range(300)):
        tests = example_tests(f"Input: x = {json.dumps(given)}\nOutput: 1", "f", method("x) -> int", ""))
        assert tests and passes(method("x)", f"return x == {given!r}"), tests), given


def test_programs_see_the_judges_names_whatever_the_row_preloads(servers, read):
    task = read("Input: n = 3\nOutput: 2", method("n: int) -> int", "return n - 1"), prompt="from math import *")
    uses_them = "return pow(ListNode(n).val, 2, 7) * bisect.bisect_left([0], 1) * bisect([0], 1)"
    with target_for(servers, task) as target:
        assert grade(target, "class TreeNode: pass\n" + method("n: List[int])", uses_them)).passed
        assert not grade(target, method("n)", "pass")).passed


def test_examples_add_seeds_to_a_rows_own_tests_unless_the_reference_contradicts_them(servers, read):
    test = "def check(candidate):\n    assert candidate(n = 1) == 2\n"
    for output, is_seed in ((1554, True), (5, False)):
        task = read(f"Input: n = 777\nOutput: {output}", method("n: int) -> int", "return 2 * n"), test=test)
        *_, suite = FuzzJob(task, Settings(5)).run(servers)
        assert len(suite.tests) == 5 and (("(777,)", "1554", "seed", "") in suite.tests) == is_seed


@pytest.mark.parametrize(
    ("words", "body"), [("", "return 1"), ("If there are several, return any of them.", "return 0")]
)
def test_no_program_fails_an_example_that_may_have_another_answer(servers, read, words, body):
    task = read(f"{words}\nInput: xs = [5,5]\nOutput: 0", method("xs) -> int", body))
    with target_for(servers, task) as target:
        assert grade(target, method("xs)", "return 0")).passed
        with pytest.raises(RemoteFault, match="differs from an example"):
            grade(target, method("xs)", "return 1"))


def test_an_older_release_keeps_its_statement_under_meta(read):
    meta = {"question_title": "Halve n.\nInput: n = 4\nOutput: 2", "lang_code": method("n: int) -> int", "")}
    task = read(None, method("n)", "return n // 2"), meta=meta)
    assert task.prompt.startswith("Halve n.") and "def f(self, n: int)" in task.prompt and task.is_tested_by_examples


def test_a_binary_search_of_a_huge_range_is_cheap(servers, read):
    body = "return bisect_left(range(10**16), n, key=lambda root: root * root)"
    *_, suite = FuzzJob(read("Input: n = 9\nOutput: 3", method("n: int) -> int", body)), Settings(5)).run(servers)
    assert len(suite.tests) == 5


def test_tests_in_the_programs_process_call_a_method_that_is_named_like_an_import(servers, read):
    program = method("xs)", "return xs").replace("def f", "def merge")
    test = "def check(candidate):\n    xs = [1]\n    assert candidate(xs) is xs\n"
    with target_for(servers, read("", program, test=test, entry_point="Solution().merge")) as target:
        assert grade(target, program).passed


def test_a_prompt_in_prose_is_the_statement_of_a_row_that_has_no_other(read):
    task = read(None, method("n: int) -> int", "return n + 1"), prompt="Add one.\nExample 1:\nInput: n = 1\nOutput: 2")
    assert "Add one." in task.prompt
    assert passes(task.reference, task.base_tests)
    assert not passes(method("n)", "return n"), task.base_tests)
