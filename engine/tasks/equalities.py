"""Base tests that hold a function's result equal to one listed answer, though its statement may allow others."""

from __future__ import annotations

import ast
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from fuzzeval.engine.guest.values.oracles import Tolerance, floats_in
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.tasks import several_answers as says
from fuzzeval.engine.tasks.precision import stated_tolerance

_HELPER = """

def _is_answer(actual, *accepted):
    # The statement allows more than equality does.
    def agree(one, other, depth):
        if isinstance(one, (list, tuple)) and isinstance(other, (list, tuple)):
            if depth < {free_levels}:
                one, other = (sorted(items, key=lambda item: key(item, depth + 1)) for items in (one, other))
            return len(one) == len(other) and all(agree(a, b, depth + 1) for a, b in zip(one, other))
        if {{type(one), type(other)}} in ({{float}}, {{int, float}}):
            return abs(one - other) <= {tolerance} * max(1, abs(other)) or one == other
        return key(one, depth) == key(other, depth) if isinstance(one, str) else one == other

    def key(item, depth):
        if isinstance(item, (list, tuple)):
            return 0, (sorted if depth < {free_levels} else list)(key(one, depth + 1) for one in item)
        return (1, item) if isinstance(item, (int, float)) else (2, repr(item){lower})

    return any(agree(actual, expected, 0) for expected in accepted)

"""


class Equality(NamedTuple):
    """One assertion that a call gives a literal."""

    test: ast.expr
    call: ast.Call
    accepted: list[Any]


class Freedom(NamedTuple):
    """What a function's statement leaves free in its result."""

    any_order: bool
    tolerance: Tolerance


def equalities(task: Task) -> list[Equality]:
    found = []
    for node in ast.walk(parse(task.base_tests) or ast.Module([], [])):
        match node:
            case ast.Assert(
                ast.Compare(call, [ast.Eq()], listed) | ast.Call(ast.Name("_matches" | "_is_answer"), [call, *listed])
            ):
                if _name(call) == _name(listed[0] if listed else call) == "sorted":
                    call, listed = call.args[0], listed[0].args[:1]  # type: ignore[attr-defined]
                if isinstance(call, ast.Call) and _name(call) in ("candidate", task.called_name):
                    with suppress(ValueError, TypeError):
                        found.append(Equality(node.test, call, list(map(listed_value, listed))))
    return found


def listed_value(node: ast.expr) -> Any:
    """A literal, or a long list that is written as JSON. Raises ValueError or TypeError for anything else."""
    match node:
        case ast.Call(ast.Attribute(ast.Name("json"), "loads"), [ast.Constant(str(text))], []):
            return json.loads(text)
    return ast.literal_eval(node)


def only_lists_answers(task: Task) -> bool:
    """Whether no base test does more than compare a result with a value, a linked list or a tree."""
    tests = task.base_tests
    return 0 < tests.count("assert ") <= len(equalities(task)) + tests.count("assert is_same_")


def _name(call: ast.expr) -> str:
    return ast.unparse(call.func).rpartition(".")[2] if isinstance(call, ast.Call) else ""


def freedom_of(task: Task) -> Freedom:
    """Only what the listed answers bear out."""
    needs_answers = says.allows_any_order(task.prompt) or stated_tolerance(task.prompt)
    answers = [one for found in equalities(task) for one in found.accepted] if needs_answers else []
    lists = [one for one in answers if isinstance(one, list)]
    is_nested = any(isinstance(item, list | tuple) for one in lists for item in one)
    return stated_freedom(
        task.prompt, bool(lists or not answers) + is_nested, has_floats=any(True for _ in floats_in(answers))
    )


def stated_freedom(statement: str, list_depth: int, *, has_floats: bool) -> Freedom:
    """For a result with lists that deep: an order needs a list, and a tolerance needs a float."""
    any_order = bool(list_depth and says.allows_any_order(statement))
    error = (stated_tolerance(statement) or 0.0) * has_floats
    inner_order = any_order and list_depth > 1 and says.allows_any_inner_order(statement)
    return Freedom(
        any_order, Tolerance(error, error, inner_order=inner_order, any_case=says.allows_any_case(statement))
    )


def with_stated_freedom(task: Task) -> Task:
    """With base tests that accept each order, letter case and rounding that the statement does."""
    if task.style is not Style.FUNCTION or task.checker or "_is_answer" in task.base_tests:
        return task
    any_order, tolerance = freedom_of(task)
    if not (any_order or any(tolerance)):
        return task
    found = [one for one in equalities(task) if not any(isinstance(value, set | dict) for value in one.accepted)]
    if not tolerance.inner_order:
        found = [one for one in found if not ast.unparse(one.test).startswith("sorted(")]
    if not (any_order or tolerance.any_case):  # `_matches` has the tolerance already.
        found = [one for one in found if isinstance(one.test, ast.Compare)]
    if not found:
        return task
    lines = task.base_tests.encode().splitlines(keepends=True)
    for test, call, accepted in sorted(found, key=lambda one: (one.test.lineno, one.test.col_offset), reverse=True):
        first, last = test.lineno - 1, (test.end_lineno or test.lineno) - 1
        written = f"_is_answer({ast.unparse(call)}, {', '.join(ast.unparse(ast.Constant(one)) for one in accepted)})"
        lines[first : last + 1] = [
            lines[first][: test.col_offset] + written.encode() + lines[last][test.end_col_offset :]
        ]
    helper = _HELPER.format(
        free_levels=any_order + tolerance.inner_order,
        tolerance=tolerance.absolute or 1e-6,
        lower=".lower()" * tolerance.any_case,
    )
    start = next(at for at, line in enumerate(lines) if not line.startswith((b"#", b"from __future__")))
    tests = b"".join([*lines[:start], helper.lstrip().encode(), *lines[start:]]).decode()
    return replace(task, base_tests=tests, examples=tests if task.is_tested_by_examples else task.examples)
