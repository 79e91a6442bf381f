"""The constraints that a task's statement gives, as the rules that its jail is given."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from typing import Any

from fuzzeval.engine.constraints.text import lists_constraints, sections_of
from fuzzeval.engine.guest.values import kinds
from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.model.task import Task

_is_a_tree = re.compile(r"(?:root|tree|node)\w?").fullmatch
_is_a_linked_list = re.compile(r"(?:head|node)\w?|l(?:ist)?\d").fullmatch
_ANNOTATIONS = {kinds.INT: "int", kinds.FLOAT: "float", kinds.TEXT: "str", kinds.CHAR: "str"}


def sentences_for(task: Task) -> tuple[Any, ...]:
    """Of a Python function or class. The statement's names are those of the code that it shows, if it shows any."""
    statement, reference = task.prompt, task.reference
    if not task.is_called_in_python or not (lists_constraints(statement) or re.search(r"\.(?:next|left)\b", reference)):
        return ()
    name = task.entry_point.rpartition(".")[2]
    is_class = re.search(rf"(?m)^class {re.escape(name)}\b", reference)
    own = {"calls": "int"} if is_class else {}
    shown: dict[str, str] = {}
    for function in _methods(reference, name) if is_class else [name]:
        parameters = _parameters(reference.partition(is_class[0])[2] if is_class else reference, function)
        as_shown = _parameters(statement, function)
        as_shown = as_shown if len(as_shown) == len(parameters) else parameters
        for (parameter, hint), (other, shown_hint) in zip(parameters.items(), as_shown.items(), strict=True):
            own.setdefault(parameter, hint or shown_hint or _likely_hint(parameter, reference))
            shown.setdefault(parameter, other)
    if len(set(shown.values())) < len(shown):
        shown = {}
    return _sentences(statement, own, tuple(shown.get(parameter, parameter) for parameter in own))


def stdin_rules(statement: str, examples: tuple[str, ...]) -> tuple[tuple[Any, ...] | str, tuple[Any, ...]]:
    """The layout of a standard input, or why it has none, and the sentences about its fields."""
    from fuzzeval.engine.constraints.reader import rules_in  # Both are slow to load, and most tasks need neither.
    from fuzzeval.engine.layouts.reader import NoLayout, layout_of

    try:
        layout = layout_of(statement, examples)
    except NoLayout as why:
        return str(why), ()
    sections = sections_of(statement)
    if not (sections.layout or sections.constraints):  # Any of its sentences may then be about the input.
        statement = f"Input\n{statement}"
    return layout.plain(), tuple(map(tuple, rules_in(statement, layout.names, kinds=layout.annotations)))


def sentences_about(statement: str, interface: Interface) -> tuple[Any, ...]:
    """Of a function in any language."""
    hints = dict(zip(interface.names, map(_annotation, interface.parameters), strict=True))
    return _sentences(statement, hints, interface.names)


def _sentences(statement: str, hints: dict[str, str], shown: tuple[str, ...]) -> tuple[Any, ...]:
    """Without a list of constraints, only what the statement says of linked lists and trees is read here."""
    has_nodes = any("Node" in hint for hint in hints.values())
    if has_nodes and not lists_constraints(statement):
        statement = re.sub(r"(?m)^[ \t]+", "", statement)  # It may be a docstring.
    is_listed = lists_constraints(statement)
    if not (hints and (is_listed or has_nodes)):
        return ()
    from fuzzeval.engine.constraints.reader import rules_in  # It is slow to load, and most tasks do not need it.

    rules = rules_in(statement, shown, tuple(hints), tuple(hints.values()))
    return tuple(tuple(rule) for rule in rules if is_listed or rule.is_guess)


def _annotation(kind: kinds.Kind) -> str:
    return f"list[{_annotation(kind.parts[0])}]" if kind.name == kinds.LIST else _ANNOTATIONS.get(kind.name, "")


def _likely_hint(parameter: str, reference: str) -> str:
    if _is_a_tree(parameter) and ".left" in reference:
        return "TreeNode"
    return "ListNode" if _is_a_linked_list(parameter) and ".next" in reference else ""


def _methods(reference: str, owner: str) -> list[str]:
    with suppress(SyntaxError, ValueError):
        classes = [node for node in ast.parse(reference).body if isinstance(node, ast.ClassDef) and node.name == owner]
        names = [node.name for one in classes[:1] for node in one.body if isinstance(node, ast.FunctionDef)]
        return [name for name in names if name == "__init__" or not name.startswith("_")]
    return []


def _parameters(text: str, function_name: str) -> dict[str, str]:
    """Each with its annotation. The text need not be code, and a comment such as a node class's does not count."""
    name, text = re.escape(function_name), re.sub(r"(?m)^\s*#.*", "", text)
    for header in re.findall(rf"(?s)\bdef {name}\s*(\(.*?\))\s*(?:->[^:]*)?:", text)[:1]:
        with suppress(SyntaxError, ValueError):
            (function,) = ast.parse(f"def f{header}: ...").body
            assert isinstance(function, ast.FunctionDef)
            given = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
            return {
                one.arg: ast.unparse(one.annotation) if one.annotation else "" for one in given if one.arg != "self"
            }
    return {}
