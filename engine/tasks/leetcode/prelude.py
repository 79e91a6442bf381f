"""The names that a program for LeetCode may use without defining them."""

import re

_MODULES = "bisect collections functools heapq itertools math operator string typing"
_IMPORTS = "".join(f"from {name} import *\nimport {name}\n" for name in _MODULES.split())
_IMPORTS += "import copy, random, re, sys"
# The helpers have the names that LeetCodeDataset's tests call.
_NODES = """
class ListNode:
    def __init__(self, val=0, next=None):
        self.val, self.next = val, next

class TreeNode:
    def __init__(self, val=0, left=None, right=None):
        self.val, self.left, self.right = val, left, right

def list_node(values):
    head = None
    for value in reversed(values):
        node = ListNode(value)
        node.next, head = head, node
    return head

def tree_node(values):
    nodes = [None if value is None else TreeNode(value) for value in values]
    waiting = nodes[:0:-1]
    for node in nodes:
        if node is not None:
            node.left = waiting.pop() if waiting else None
            node.right = waiting.pop() if waiting else None
    return nodes[0] if nodes else None

def is_same_list(one, other):
    while one is not None and other is not None and one.val == other.val:
        one, other = one.next, other.next
    return one is None and other is None

def is_same_tree(one, other):
    pairs = [(one, other)]
    for one, other in pairs:
        if one is not None and other is not None and one.val == other.val:
            pairs += [(one.left, other.left), (one.right, other.right)]
        elif one is not None or other is not None:
            return False
    return True
"""
# Star imports leave `pow` without its modulus and `bisect` a function. On LeetCode they are the built-in and the
# module, so `bisect` is made to serve as both.
_RESTORED = """
from builtins import pow
bisect = __import__("functools").partial(__import__("bisect").bisect)
vars(bisect).update(vars(__import__("bisect")))
"""


def prelude_with(own: str = "") -> str:
    """`own` is the code that a row puts before its programs. Its definitions replace the usual ones."""
    own = re.sub(r"(?m)^from __future__ import .*", "", own)  # It could only stand first, and binds one text alone.
    return "\n".join((_IMPORTS, _NODES, own, _RESTORED))
