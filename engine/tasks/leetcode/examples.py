"""A statement's `Input:` and `Output:` examples as Python tests, which use the helpers of LeetCode's prelude.

An example that cannot be written faithfully is left out.
"""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzeval.engine.guest.values.literals import encode
from fuzzeval.engine.regexes import Regex
from fuzzeval.engine.source.literals import LiteralReader
from fuzzeval.engine.source.outlines import Function, definitions_in, methods_of, solution_methods
from fuzzeval.engine.source.python import called_name
from fuzzeval.engine.tasks.examples import examples_in
from fuzzeval.engine.tasks.leetcode.statements import with_plain_examples
from fuzzeval.engine.tasks.several_answers import allows_any_order

_TOLERANCE = 1e-5  # LeetCode's, which prints five decimals
_HELPERS = {"ListNode": ("list_node", "is_same_list"), "TreeNode": ("tree_node", "is_same_tree")}
# `Output: 2, nums = [1,2,_]` gives a count, and the first items of an argument.
_LEADING_ITEMS = Regex(r"(?m)^Output: (\d+), *(\w+) *= *\[(.*?),?[_, ]*\][ \t]*$")
_any_order = Regex(r"(?i)\border of\b[^.]{0,30} (?:may|can) be changed|\bin any order").search


class _Signature(NamedTuple):
    """The names of a function's parameters and the text of its types, which is empty where it states none."""

    parameters: dict[str, str]
    returns: str


def example_tests(statement: str, entry_point: str, *codes: str) -> str:
    """Empty if there are no examples. The first of the `codes` that defines the entry point gives its signature."""
    text, tests = with_plain_examples(statement), ""
    for code in codes if "Output: " in text else ():
        found = solution_methods(code).get(entry_point) or definitions_in(code).get(entry_point)
        if isinstance(found, ast.ClassDef):
            tests = "\n".join(_class_tests(text, found))
        elif found and (body := "".join(_function_tests(text, entry_point, _signature(found)))):
            tests = f"def check(candidate):\n{textwrap.indent(body, '    ')}\n\ncheck({entry_point})\n"
        if tests:
            break
    return f"import math\n\n{tests}" if "math.isclose" in tests else tests


def _signature(function: Function) -> _Signature:
    """Older starter code has its types in the docstring."""
    documented = dict(re.findall(r":r?type ?(\w*): *(.*)", ast.get_docstring(function) or ""))
    parameters = {
        one.arg: ast.unparse(one.annotation) if one.annotation else documented.get(one.arg, "")
        for one in function.args.args
        if one.arg != "self"
    }
    returns = ast.unparse(function.returns) if function.returns else documented.get("", "")
    if not returns and _only_changes_arguments(function):
        returns = "None"
    return _Signature(parameters, "None" if re.match(r"None\b(?! *\|)|void", returns) else returns)


def _only_changes_arguments(function: Function) -> bool:
    """Whether it has a body that gives no result and prints none."""
    nodes = list(ast.walk(function))
    gives = any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and node.value for node in nodes)
    calls = [called_name(node) for node in nodes if isinstance(node, ast.Call)]
    return not gives and "print" not in calls and bool(calls or any(isinstance(node, ast.Assign) for node in nodes))


def _node_class(hint: str) -> str:
    """Raises ValueError for a kind of node that examples do not spell out, such as a graph's."""
    if (found := re.search(r"\w*Node\b|NestedInteger", hint)) and found[0] not in _HELPERS:
        raise ValueError(hint)
    return found[0] if found else ""


def _is_a_list(hint: str) -> bool:
    return bool(re.search(r"\b[Ll]ist\[", hint))


def _value(value: Any, hint: str) -> str:
    """Raises ValueError if the value is not of the type, as when a node is given by its number."""
    if not (node := _node_class(hint)):
        return encode(value)
    if not isinstance(value, list | None):
        raise ValueError(value)
    if _is_a_list(hint):
        return f"[{', '.join(_value(item, node) for item in value or ())}]"
    if any(isinstance(item, list) for item in value or ()):
        raise ValueError(value)
    return f"{_HELPERS[node][0]}({encode(value or [])})"


def _assertion(actual: str, expected: Any, hint: str, *, any_order: bool = False) -> str:
    wanted = _value(expected, hint)
    if (node := _node_class(hint)) and _is_a_list(hint):
        if any_order:
            raise ValueError(expected)
        return f"assert all({_HELPERS[node][1]}(*pair) for pair in zip({actual}, {wanted}, strict=True))\n"
    if node:
        return f"assert {_HELPERS[node][1]}({actual}, {wanted})\n"
    close = f"rel_tol={_TOLERANCE}, abs_tol={_TOLERANCE}"
    if isinstance(expected, float):
        return f"assert math.isclose({actual}, {wanted}, {close})\n"
    if isinstance(expected, list) and expected and all(isinstance(item, float) for item in expected):
        return f"assert all(math.isclose(*pair, {close}) for pair in zip({actual}, {wanted}, strict=True))\n"
    if any_order and isinstance(expected, list):
        return f"assert sorted({actual}) == sorted({wanted})\n"
    return f"assert {actual} == {wanted}\n"


def _function_tests(text: str, name: str, signature: _Signature) -> Iterator[str]:
    # The reader of examples takes one value for an output, so the count and the items become one.
    has_leading_items = _LEADING_ITEMS.search(text)
    text = _LEADING_ITEMS.sub(r"Output: (\1, '\2', [\3])", text)
    any_order = bool(allows_any_order(text) or (has_leading_items and _any_order(text)))
    for arguments, expected, *_ in examples_in(text, name, list(signature.parameters)):
        with suppress(ValueError):
            given = dict(zip(signature.parameters, map(_value, arguments, signature.parameters.values()), strict=True))
            if has_leading_items and isinstance(expected, tuple):
                count, changed, items = expected
                call = _call(given, changed)
                after = _assertion(f"{changed}[:{count}]", items, "", any_order=any_order)
                yield f"{changed} = {given[changed]}\nassert {call} == {count}\n{after}"
            elif signature.returns == "None":
                changed = _changed(signature, arguments)
                after = _assertion(changed, expected, signature.parameters[changed])
                yield f"{changed} = {given[changed]}\n{_call(given, changed)}\n{after}"
            else:
                yield _assertion(_call(given), expected, signature.returns, any_order=any_order)


def _call(given: dict[str, str], variable: str = "") -> str:
    if variable and variable not in given:
        raise ValueError(variable)
    return f"candidate({', '.join(name if name == variable else value for name, value in given.items())})"


def _changed(signature: _Signature, arguments: Sequence[Any]) -> str:
    """The argument that holds the output of a function that returns nothing."""
    for name, value in zip(signature.parameters, arguments, strict=True):
        if isinstance(value, list):
            return name
    raise ValueError(arguments)


def _class_tests(text: str, owner: ast.ClassDef) -> Iterator[str]:
    signatures = {method.name: _signature(method) for method in methods_of(owner)}
    variable = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", owner.name).lower()
    variable = f"the_{variable}" if "_" not in variable else variable  # One word may be a keyword or a built-in.
    for names, calls, results in _listed_calls(text, owner.name):
        with suppress(ValueError):
            lines = [f"{variable} = {owner.name}({_arguments(calls[0], signatures.get('__init__'))})\n"]
            for name, arguments, result in list(zip(names, calls, results, strict=True))[1:]:
                signature = signatures.get(name, _Signature({}, ""))
                call = f"{variable}.{name}({_arguments(arguments, signatures.get(name))})"
                is_checked = result is not None and not _is_random(name, text)
                lines.append(_assertion(call, result, signature.returns) if is_checked else f"{call}\n")
            yield "".join(lines)


def _listed_calls(text: str, name: str) -> Iterator[tuple[list[str], list[Any], list[Any]]]:
    """Each example's methods, arguments and results. The first of each is the constructor's."""
    reader = LiteralReader(text)
    for start in re.finditer(rf"""\[\s*["']{re.escape(name)}["']""", text):
        with suppress(ValueError):
            names, at = reader.read(start.start())
            calls, at = reader.read(_after(r"[\s,]*(?:\w+ *[=:]\s*)?(?=\[)", text, at))
            results, _ = reader.read(_after(r"\s*Output: ", text, at))
            if all(isinstance(one, str) and one.isidentifier() for one in names) and isinstance(results, list):
                yield names, calls or [[]], results


def _after(pattern: str, text: str, at: int) -> int:
    if not (found := re.compile(pattern).match(text, at)):
        raise ValueError(pattern)
    return found.end()


def _arguments(values: Any, signature: _Signature | None) -> str:
    if not isinstance(values, list):
        raise ValueError(values)
    hints = list(signature.parameters.values()) if signature else []
    values = [] if values == [None] and not hints else values  # Some statements write no arguments as [null].
    return ", ".join(map(_value, values, [*hints, *[""] * len(values)]))


def _is_random(method: str, text: str) -> bool:
    """Whether its name, or the line that describes it, says that its result is drawn at random."""
    described = re.search(rf"(?m)^.*(?<![.\w]){method}\(.*", text)
    return bool(re.search(r"(?i)random|shuffl", f"{method} {described[0] if described else ''}"))
