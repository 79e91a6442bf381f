"""Tasks that take or give linked lists, trees and objects, from fuzzing to grading."""

import subprocess
import sys

import pytest

from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.grade.workbench import Workbench, parse_input
from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.tasks.leetcode.prelude import prelude_with

NODE = "class Node:\n    def __init__(self, data):\n        self.data, self.left, self.right = data, None, None\n"
HEIGHT = "def f(root): return 1 + max(f(root.left), f(root.right)) if root else 0"
BOX = "from dataclasses import dataclass\n@dataclass\nclass Box:\n    w: int\n    h: int\n"
CHECKED_BOX = BOX + "    def __post_init__(self):\n        if self.w < 1: raise ValueError('thin')\n"
VALUES = "    nodes = []\n    while head: nodes.append(head); head = head.next\n"
RELINKS = (
    "def f(head):\n    done = None\n    while head: head.next, done, head = done, head, head.next\n    return done"
)
REFILLS = "    for node, val in zip(nodes, {}): node.val = val\n"
# The reference, the base tests, the statement, a right program, and a wrong one that passes the base tests.
TASKS = {
    "a tree of the program's own class": (
        NODE + HEIGHT,
        "root = Node(1)\nroot.left = Node(2)\nassert f(root) == 2",
        "",
        NODE.replace("self.data,", "self.val,") + HEIGHT,
        NODE + "def f(root): return 1 + f(root.left) if root else 0",
    ),
    "a new head, whatever becomes of the old one": (
        RELINKS,
        "assert is_same_list(f(list_node([3, 1, 2])), list_node([2, 1, 3]))",
        "Reverse the list in place.",
        f"def f(head):\n{VALUES}{REFILLS.format('[n.val for n in nodes][::-1]')}    return nodes[0]",
        f"def f(head):\n{VALUES}    return list_node([n.val for n in nodes][2::-1])",
    ),
    "a list that is changed in place": (
        f"def f(head):\n{VALUES}{REFILLS.format('sorted(n.val for n in nodes)')}",
        "head = list_node([3, 1])\nf(head)\nassert is_same_list(head, list_node([1, 3]))",
        "",
        f"def f(head):\n{VALUES}{REFILLS.format('sorted([n.val for n in nodes])')}",
        f"def f(head):\n{VALUES}{REFILLS.format('[n.val for n in nodes][::-1]')}",
    ),
    "an object whose constructor checks it": (
        CHECKED_BOX + "def f(box: Box): return Box(box.w, box.h // box.w)",
        "assert f(Box(2, 6)).h == 3",
        "",
        CHECKED_BOX + "def f(box):\n    new = Box(box.w, box.h // box.w)\n    new._from = box\n    return new",
        CHECKED_BOX + "def f(box): return Box(2, box.h // box.w)",
    ),
    "a named tuple, for which a tuple will do": (
        "from typing import NamedTuple\nclass P(NamedTuple):\n    x: int\n    y: int\ndef f(p): return P(p.y, p.x)",
        "assert f(P(1, 2)) == (2, 1)",
        "",
        "def f(p): return p.y, p[0]",
        "def f(p): return p.x + 1, p.x",
    ),
}


@pytest.mark.parametrize("name", TASKS)
def test_a_right_program_passes_and_a_wrong_one_is_caught(name, servers, make_task, fuzz):
    reference, tests, prompt, right, wrong = TASKS[name]
    fields = {"prompt": prompt, "prelude": prelude_with() if "list_node" in tests else ""}
    suite = fuzz(reference, tests, **fields)
    assert len(suite.tests) >= 50
    with target_for(servers, make_task(reference, tests, **fields), suite) as target:
        assert grade(target, right).strict_passed
        caught = grade(target, wrong)
    assert (caught.base_passed, caught.passed) == (True, False)
    assert "$type" not in caught.failure.expected + caught.failure.actual


def test_a_failing_tree_is_shrunk_typed_again_and_reproduced(servers, make_task, fuzz, tmp_path):
    reference, tests, _, _, wrong = TASKS["a tree of the program's own class"]
    with target_for(servers, make_task(reference, tests), fuzz(reference, tests)) as target:
        failure = grade(target, wrong).failure
        assert readable(failure.input) == "(tree([1, None, 1]),)"
        [attempt] = Workbench(target).run(wrong, [parse_input("tree([4, None, 5, 6])")])
        assert (attempt.expected, attempt.actual) == ("3", "1")
        (tmp_path / "again.py").write_text(target.reproduction(wrong, (failure.input, ""), failure.expected))
    again = subprocess.run([sys.executable, "-I", tmp_path / "again.py"], capture_output=True, text=True, check=False)
    assert (again.returncode, again.stderr) == (1, "")
    assert "(tree([1, None, 1]),)" in again.stdout


def test_a_node_of_another_argument_is_refused_and_the_base_tests_still_judge(servers, make_task, fuzz):
    reference = NODE + "def f(root: Node, node: Node): return root.left is node"
    tests = "root = Node(1)\nroot.left = Node(2)\nassert f(root, root.left)"
    suite = fuzz(reference, tests)
    assert (suite.tests, "a node that is in two places" in suite.reason) == ((), True)
    with target_for(servers, make_task(reference, tests), suite) as target:
        assert [grade(target, one).passed for one in (reference, reference.replace("left is", "right is"))] == [
            True,
            False,
        ]
