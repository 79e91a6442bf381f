"""Linked lists, trees, objects and enums: as data, as text, and under mutation."""

import dataclasses
import enum
import random
from collections import namedtuple
from itertools import islice

import pytest

from fuzzeval.engine.guest.inputs.domain import Context, Domain
from fuzzeval.engine.guest.inputs.shrink import smaller_inputs
from fuzzeval.engine.guest.values.literals import NotPlain, decode, encode
from fuzzeval.engine.guest.values.oracles import same
from fuzzeval.engine.guest.values.readable import read_value, readable
from fuzzeval.engine.guest.values.shape import SearchRandom
from fuzzeval.engine.guest.values.signature import Signature
from fuzzeval.engine.guest.values.types import items_in, with_objects
from fuzzeval.engine.jail.statement_rules import sentences_for
from fuzzeval.engine.model.task import Task


class ListNode:
    def __init__(self, val=0, next=None):
        self.val, self.next = val, next


class TreeNode:
    def __init__(self, val=0, left=None, right=None):
        self.val, self.left, self.right = val, left, right


class Size(enum.Enum):
    SMALL, LARGE = 1, 2


class Level(enum.IntEnum):
    LOW, HIGH = 1, 2


class Right(enum.Flag):
    READ, WRITE = 1, 2


@dataclasses.dataclass(frozen=True)
class Item:
    cents: int
    size: Size = Size.SMALL


@dataclasses.dataclass
class Fraction:
    over: int


class Branch:
    def __init__(self, name, parts=None):
        self._cache, self.label, self.parts = {}, name, parts or []


class Stack:
    def __init__(self):
        self._items = []


Spot = namedtuple("Spot", "x y")


def as_input(value):
    return encode(value, as_input=True)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (ListNode(1, ListNode(None)), "linked([1, None])"),
        ([TreeNode(1, None, TreeNode(2, TreeNode(0))), None], "[tree([1, None, 2, 0]), None]"),
        (Item(3, Size.LARGE), "Item(cents=3, size=Size.LARGE)"),
        ({Item(1): {Size.LARGE}}, "{Item(cents=1, size=Size.SMALL): {Size.LARGE}}"),
        ((Level.HIGH, Spot(1, 2.5)), "(Level.HIGH, Spot(x=1, y=2.5))"),
        ([Right.READ | Right.WRITE, Right(0)], "[Right.READ | Right.WRITE, enum('Right')]"),
        (Branch("a", [Branch("b")]), "Branch(name='a', parts=[Branch(name='b', parts=[])])"),
        (Fraction(2), "object('Fraction', over=2)"),
    ],
)
def test_a_value_survives_its_data_and_its_readable_text(value, text):
    literal = as_input(value)
    assert readable(literal) == text
    assert encode(read_value(text)) == literal
    rebuilt = with_objects(decode(literal), globals())
    assert (type(rebuilt), as_input(rebuilt)) == (type(value), literal)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("tree([1, None, None, 2])", "has no parent"),
        ("[linked([])]", "write None"),
        ("tree(1)", "one list"),
        ("{linked([1])}", "cannot be in a set"),
        ("Item(cents=print(1))", "not a value at Item"),
        ("__import__('os').getpid()", "not a Python literal"),
        ("os.sep", "not a Python literal"),
    ],
)
def test_text_that_is_no_value_is_refused_with_the_reason(text, reason):
    with pytest.raises(ValueError, match=reason):
        read_value(text)


def test_a_string_that_looks_tagged_stays_a_string():
    literal = encode(["{'$type:tree': [1]}", {"$type:tree": 5, "a": 1}])
    assert readable(literal) == literal


def test_long_lists_and_deep_trees_need_no_recursion():
    for data in ({"$type:linked": list(range(5000))}, {"$type:tree": [0, *[None, 1] * 5000]}):
        assert decode(as_input(with_objects(data, globals()))) == data


def test_nodes_are_built_with_the_programs_class_whatever_it_is_called():
    @dataclasses.dataclass(frozen=True, slots=True)
    class Fork:
        left: object
        data: int
        right: object

    built = with_objects({"$type:tree": [1, 2]}, {"Fork": Fork})
    assert built == Fork(Fork(None, 2, None), 1, None)
    assert readable(encode(built)) == "tree([1, 2])"


def test_what_a_copy_would_lose_is_refused_in_an_input():
    ring, leaf, branch, stack = ListNode(1, ListNode(2)), TreeNode(2), Branch("a"), Stack()
    ring.next.next = ring
    branch.parts.append(branch)
    stack._items.append(1)
    for value, reason in (
        (ring, "cycle"),
        ((TreeNode(1, leaf), leaf), "two places"),
        (branch, "holds itself"),
        (stack, "`_items`"),
    ):
        with pytest.raises(NotPlain, match=reason):
            as_input(value)


def test_an_output_is_compared_by_what_it_shows():
    leaf = TreeNode(2)
    leaf.depth = 1
    assert readable(encode(TreeNode(1, leaf, leaf))) == "tree([1, 2, 2])"
    assert decode(encode([Spot(1, 2), Level.HIGH])) == [(1, 2), 2]
    expected = read_value("Box(w=1.0, h=2)")
    assert all(same(expected, read_value(one)) for one in ("Box(h=2, w=1.0000000001, area=2)", "Box(a=1, b=2)"))
    assert not any(same(expected, read_value(one)) for one in ("Box(w=2, h=1)", "Bag(w=1, h=2)", "Box(w=1)", "(1, 2)"))


def values_in_order(node):
    return [*values_in_order(node.left), node.val, *values_in_order(node.right)] if node else []


def values_root_first(node):
    return [node.val, *values_root_first(node.left), *values_root_first(node.right)] if node else []


def rebuilt(order, inorder):
    if not order:
        return None
    at = inorder.index(order[0])
    return TreeNode(order[0], rebuilt(order[1 : at + 1], inorder[:at]), rebuilt(order[at + 1 :], inorder[at + 1 :]))


def is_search_tree(root):
    return values_in_order(root) == sorted(set(values_in_order(root)))


def is_full(root):
    return not root or (bool(root.left) == bool(root.right) and is_full(root.left) and is_full(root.right))


def listed(head):
    return items_in(decode(encode(head)))


def domain_of(inputs, signature, prompt):
    names = ", ".join(parameter.name for parameter in signature.parameters)
    reference = f"def f({names}): return node.left or node.next"
    task = Task(id="t", dataset="d", entry_point="f", prompt=prompt, reference=reference, base_tests="")
    return Domain(inputs, (), Context(signature, prompt, sentences=sentences_for(task)))


LIMITS = "Constraints:\nThe number of nodes is n.\n2 <= n <= 104\n-9 <= Node.val <= 9\n1 <= k <= n"


@pytest.mark.parametrize(
    ("seeds", "prompt", "is_valid"),
    [
        (["tree([2, 1, 3]),"], "Given a binary search tree, sum it.", is_search_tree),
        (["tree([8, 3, 10, 1, 6]),", "tree([2, 1]),"], "", is_search_tree),
        (["tree([1, 2, 3]),"], "Given a full binary tree, sum it.", is_full),
        (["tree([1, 2, 3]),"], "It takes a perfect binary tree.", lambda root: len(listed(root)) in (1, 3, 7, 15)),
        (["linked([1, 2, 3]),"], "Given a sorted linked list.", lambda head: listed(head) == sorted(listed(head))),
        (
            ["linked([1, 2, 3]), 2"],
            LIMITS,
            lambda head, k: 1 <= k <= len(listed(head)) >= 2 and max(map(abs, listed(head))) <= 9,
        ),
        (
            ["[3, 9, 20, 15], [9, 3, 15, 20]"],
            "",
            lambda preorder, inorder: (
                values_root_first(root := rebuilt(preorder, inorder)) == preorder and values_in_order(root) == inorder
            ),
        ),
        (["[Spot(x=1, y=4), Spot(x=2, y=9)],", "[Spot(x=5, y=6)],"], "", lambda spots: all(x <= y for x, y in spots)),
    ],
)
def test_core_mutants_keep_what_the_statement_or_the_seeds_say(seeds, prompt, is_valid):
    inputs = [read_value(seed) for seed in seeds]
    domain, rng = domain_of(inputs, Signature(is_valid), prompt), SearchRandom("nodes")
    choose, found = random.Random(0).choice, set()
    for _ in range(300):
        rng.wide = rng.roll() < 0.2
        if domain.admits(values := domain.mutate(choose(inputs), choose(inputs), rng)):
            assert is_valid(*with_objects(values, globals())), readable(encode(values))
            inputs.append(values)
            found.add(encode(values))
    assert len(found) > 100


def test_a_rule_that_is_not_understood_leaves_only_the_examples_core():
    seed, other = read_value("tree([2, 2, 5]),"), read_value("tree([5, 2, 2]),")
    domain = domain_of([seed], Signature.of(["root"]), "Constraints:\n- Each node is the least of its children.")
    assert (domain.admits(seed), domain.admits(other), domain.tolerates(other)) == (True, False, True)
    assert any("least of its children" in fact for _, fact, _ in domain.facts())


def test_a_recursive_class_grows_deeper_than_its_seed():
    inputs, rng = [read_value("Branch(name='a', parts=[Branch(name='b', parts=[])]),")], SearchRandom("deep")
    domain = Domain(inputs[:])
    for _ in range(300):
        inputs.append(domain.mutate(rng.pick(inputs[-10:]), inputs[0], rng))

    def depth(branch):
        return 1 + max(map(depth, branch.parts), default=0)

    assert max(depth(*with_objects(values, globals())) for values in inputs) > 2


def test_shrinking_gives_only_well_formed_values():
    values = read_value("tree([5, 3, 8, None, 4, 7]), linked([4, 5]), Item(cents=7, size=Size.LARGE)")
    smaller = list(islice(smaller_inputs(values), 200))
    assert all(decode(as_input(with_objects(one, globals()))) == one for one in smaller)
    assert (read_value("tree([5, None, 8, 7])"), *values[1:]) in smaller
