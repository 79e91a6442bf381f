"""What programs leave to their surroundings: LeetCode's imports and its class, and results that are given in place."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import ITERATOR, Items, is_iterator
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, Parts, Returned, read_outcome
from fuzzeval.engine.guest.values.types import comparable
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.outlines import solution_methods
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.targets.executor import Uncallable
from fuzzeval.engine.targets.python.parts import returns_nothing
from fuzzeval.engine.tasks.leetcode.prelude import prelude_with

works_in_place = re.compile(r"(?i)\bin[- ]?place\b").search
_takes_nodes = re.compile(r"\b(?:TreeNode|ListNode)\b|\.(?:next|left|right)\b(?!\()").search


def with_surroundings(task: Task, source: str) -> tuple[Task, str]:
    if task.language == "python" and re.search(r"(?m)^class Solution\b", source):
        return replace(task, prelude=task.prelude or prelude_with()), source
    if task.language == "cpp" and re.search(r"\bclass Solution\b", source) and "#include" not in source:
        return task, f"#include <bits/stdc++.h>\nusing namespace std;\n{source}"
    if task.language == "rust" and "impl Solution" in source and not re.search(r"\bstruct Solution\b", source):
        return task, f"{source}\npub struct Solution;\n"
    return task, source


def as_a_function(task: Task, source: str) -> tuple[Task, Parts]:
    """The task as one of a Python function or method, and where that gives a result that it does not return.

    Raises Uncallable.
    """
    tree, task = parse(source), replace(task, harness=None, base_tests="" if task.runs_as_process else task.base_tests)
    owners = [node for node in tree.body if getattr(node, "name", "") == task.entry_point] if tree else []
    node = solution_methods(source).get(task.entry_point) or (owners[-1] if owners else None)
    if isinstance(node, ast.ClassDef) and node.name == "Solution" and (node := _method_of(node, task.prompt)):
        task = replace(task, entry_point=node.name, base_tests="")
    if not isinstance(node, Function):
        raise Uncallable("it has no top-level function to call")
    if _takes_nodes(source):
        raise Uncallable("it takes a tree or a linked list, which is not plain data")
    if not returns_nothing(node):
        return task, NO_PARTS
    if works_in_place(task.prompt):
        return task, Parts(arguments=(0,))
    return task, Parts(printed=bool(re.search(r"\bprint\(", ast.unparse(node))))


def result_of(text: str) -> Any:
    """What a person would call the result of a call: its value, or else its first changed argument or its print."""
    outcome = read_outcome(text)
    if not isinstance(outcome, Returned):
        return text
    if outcome.value == "None" and outcome.arguments_after:
        return next(iter(decode(outcome.arguments_after).values()))
    if outcome.value == "None" and outcome.printed:
        return decode(outcome.printed).rstrip()
    return value[ITERATOR] if is_iterator(value := decode(outcome.value)) else value


def as_in_prose(result: Any) -> Any:
    """With lists for deques and arrays, and ints or floats for Decimals and Fractions, as an example shows them."""

    def shown(value: Any) -> Any:
        if isinstance(value, Decimal | Fraction):
            with suppress(OverflowError):
                return int(value) if float(value).is_integer() else float(value)
        value = value.items if isinstance(value, Items) else value
        if type(value) in (list, tuple, set, frozenset, dict):
            return type(value)(map(shown, value.items() if type(value) is dict else value))
        return value

    return shown(comparable(result, NO_PARTS))


def _method_of(owner: ast.ClassDef, prompt: str) -> Function | None:
    """The one that the task names, else the first that no other calls."""
    methods = [node for node in owner.body if isinstance(node, Function) and not node.name.startswith("_")]
    methods = [node for node in methods if "property" not in map(ast.unparse, node.decorator_list)]
    called = {
        one.attr
        for node in methods
        for one in ast.walk(node)
        if isinstance(one, ast.Attribute) and one.attr != node.name
    }
    return min(methods, key=lambda node: (f"{node.name}(" not in prompt, node.name in called), default=None)
