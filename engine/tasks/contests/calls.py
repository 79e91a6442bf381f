"""A function's listed arguments and results, written as Python tests."""

from __future__ import annotations

import ast
import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fuzzeval.engine.files.json_values import json_in
from fuzzeval.engine.guest.values.literals import encode, is_quoted
from fuzzeval.engine.guest.values.oracles import ABSOLUTE_TOLERANCE, NO_TOLERANCE, floats_in, scaled
from fuzzeval.engine.model.task import USUAL_TOLERANCE, Style, Task
from fuzzeval.engine.tasks.contests.judges import Judge

Call = tuple[list[Any], list[Any]]  # the arguments, and every result that is accepted

_HEADING = "# The results were listed as JSON, so a tuple counts as a list.\n"
_MATCHES = """\
import math

def _matches(actual, *accepted):
    for expected in accepted:
        match actual, expected:
            case [*items], [*wanted] if len(items) == len(wanted):
                is_equal = items == wanted or all(map(_matches, items, wanted))
            case {{}}, {{}} if actual.keys() == expected.keys():
                is_equal = all(_matches(actual[key], expected[key]) for key in expected)
            case {numbers}:
                is_equal = math.isclose(actual, expected, rel_tol={relative}, abs_tol={absolute})
            case _:
                is_equal = actual == expected
        if is_equal:
            return True
    return False

"""
_LONGEST_LITERAL = 2000  # Python parses a long literal far more slowly than JSON, and keeps a node for each item.
_is_an_int = re.compile(r"-?[0-9]{1,400}").fullmatch


def accepted_calls(pairs: Sequence[tuple[list[Any], Any]], judge: Judge, declared: str = "") -> list[Call]:
    """APPS wraps some results in a list, so the item of a list of one is accepted too, unless a list is the result.

    `declared` is code that may annotate what the function returns.
    """
    annotation = found[1] if (found := re.search(r"\) *->([^:\n]*)", declared)) else ""
    declared_depth = len(re.findall(r"(?i)\blist\b", annotation))
    gives_lists = any(isinstance(result, list) and len(result) != 1 for _, result in pairs)
    least_depth = max(declared_depth, int(gives_lists))
    calls = []
    for arguments, result in pairs:
        is_wrapped = isinstance(result, list) and len(result) == 1 and _depth(result[0]) >= least_depth
        first = arguments[:1]
        if judge.has_int_keys:  # Of the arguments, the judges change only the first, and nothing inside it.
            first = [_with_int_keys(one) if isinstance(one, dict) else one for one in first]
        calls.append(
            ([*first, *arguments[1:]], [result[0], result] if is_wrapped and judge.wraps_results else [result])
        )
    return calls


def _depth(value: Any) -> float:
    """How many lists deep its items lie. An empty list may stand for any depth."""
    return 1 + max(map(_depth, value), default=math.inf) if isinstance(value, list) else 0


def _with_int_keys(value: dict[Any, Any]) -> dict[Any, Any]:
    return {int(key): item for key, item in value.items()} if all(_is_an_int(str(key)) for key in value) else value


def _with_int_keys_throughout(value: Any) -> Any:
    if isinstance(value, dict):
        return _with_int_keys({key: _with_int_keys_throughout(item) for key, item in value.items()})
    return list(map(_with_int_keys_throughout, value)) if isinstance(value, list) else value


def tests_of(name: str, calls: Sequence[Call], tolerance: float = 0.0) -> str:
    """An assertion for each call. `tolerance` is the one that the task states, if any. Raises ValueError."""
    lines = "".join(dict.fromkeys(_assertion(name, *call, is_exact=not tolerance) for call in calls))
    floats = floats_in([results for _, results in calls])
    helper = _MATCHES.format(
        numbers="(int() | float(), float()) | (float(), int())" if tolerance else "int() | float(), float()",
        relative=tolerance or USUAL_TOLERANCE,
        absolute=tolerance or scaled(NO_TOLERANCE, floats).absolute or ABSOLUTE_TOLERANCE,
    )
    return _HEADING + "import json\n" * ("json.loads(" in lines) + helper * ("_matches(" in lines) + lines


def _assertion(name: str, arguments: list[Any], results: list[Any], *, is_exact: bool) -> str:
    call = f"{name}({', '.join(map(_written, arguments))})"
    # JSON cannot say whether a key was a number, so a result may have either kind.
    results = [*results, *(other for one in results if (other := _with_int_keys_throughout(one)) != one)]
    if is_exact and not any(isinstance(one, list | dict | float) for one in results):
        return f"assert {call} == {_written(results[0])}\n"
    return f"assert _matches({call}, {', '.join(map(_written, results))})\n"


def _written(value: Any) -> str:
    text = encode(value)
    if len(text) > _LONGEST_LITERAL and isinstance(value, list):
        with suppress(TypeError, ValueError):
            if json.loads(packed := json.dumps(value, separators=(",", ":"))) == value:
                return f"json.loads({packed!r})"
    return text


def value_written(node: ast.expr) -> Any:
    """The inverse of `_written`. Raises ValueError for what is no literal, which infinity and NaN are not."""
    match node:
        case ast.Call(ast.Attribute(ast.Name("json"), "loads"), [ast.Constant(str(packed))], []):
            return json.loads(packed)
    return ast.literal_eval(node)


def unquoted_calls(name: str, calls: Sequence[Call]) -> str:
    """APPS left the quotation marks in the strings of its LeetCode problems. This makes their calls without them.

    It is empty unless every string has them.
    """
    texts = [one for arguments, _ in calls for one in arguments if isinstance(one, str)]
    if not texts or not all(map(is_quoted, texts)):
        return ""
    unquoted = ([one[1:-1] if isinstance(one, str) else one for one in arguments] for arguments, _ in calls)
    return "".join(f"{name}({', '.join(map(_written, arguments))})\n" for arguments in unquoted)


def has_listed_calls(task: Task) -> bool:
    return task.base_tests.startswith(_HEADING)


def as_function_task(task: Task) -> Task:
    """Sessions and suites of earlier releases hold a Python function's listed calls as a harness."""
    harness = task.harness
    if harness is None or (harness.language, harness.style) != ("python", Style.CALLS):
        return task
    calls = [(json_in(given), list(map(json_in, results))) for given, *results in harness.cases]
    tolerance = 0.0 if harness.allowance.inferred else harness.tolerance
    return replace(task, harness=None, base_tests=tests_of(task.entry_point, calls, tolerance), tolerance=tolerance)
