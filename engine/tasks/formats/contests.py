"""Rows whose tests are inputs and outputs: APPS, xCodeEval, and your own with `inputs` and `outputs`."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from fuzzeval.engine.files import Record
from fuzzeval.engine.files.fields import field_of
from fuzzeval.engine.files.json_values import json_in
from fuzzeval.engine.guest.values.oracles import TEXT_COMPARISONS
from fuzzeval.engine.model.task import USUAL_TOLERANCE, Harness, Style, Task
from fuzzeval.engine.tasks.formats.entries import BadRow, RowInfo, TaskFormat, seconds_of, text_field

# What LeetCode, and so APPS, puts before every solution.
LEETCODE_IMPORTS = (
    "import bisect, collections, copy, functools, heapq, itertools, math, operator, random, re, string, sys\n"
    "from bisect import *\nfrom collections import *\nfrom functools import *\nfrom heapq import *\n"
    "from itertools import *\nfrom typing import *\nfrom math import ceil, floor, gcd, inf, log, log2, sqrt\n"
    "from collections import Counter, OrderedDict\n"
)
_allows_an_error = re.compile(r"(?i)\b(?:absolute|relative) (?:or \w+ )?(?:error|difference|precision)").search
_wants_exact_decimals = re.compile(
    r"(?i)\b(?:exactly|rounded (?:off )?to) \w+ (?:decimal (?:place|digit)s?|(?:digit|place)s? after)"
).search


def unpacked(row: Record, *names: str) -> Any:
    """A field that may be JSON inside a string, itself perhaps inside a list."""
    value = row.get(*names)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str) and value[0].startswith("{"):
        value = value[0]
    try:
        return json_in(value or "null") if isinstance(value, str) else value
    except ValueError as error:
        raise BadRow(f"`{names[0]}` is not JSON ({error}). Save the row again") from error


def inputs_and_outputs(given: Any) -> list[tuple[Any, Any]]:
    inputs, outputs = field_of(given, "inputs"), field_of(given, "outputs")
    if not isinstance(inputs, list) or not isinstance(outputs, list) or not inputs:
        raise BadRow("it has no tests. Give `inputs` and `outputs` as two lists")
    if len(inputs) != len(outputs):
        raise BadRow(f"it has {len(inputs):,} inputs and {len(outputs):,} outputs. Give one output for each input")
    return list(zip(inputs, outputs, strict=True))


def as_stream(value: Any) -> str:
    """A test's text, which may be given as a list of lines."""
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    text = text.replace("\r\n", "\n")
    return text if text.endswith("\n") or not text else f"{text}\n"


def call_cases(pairs: Sequence[tuple[list[Any], Any]], declared: str) -> list[tuple[str, ...]]:
    """APPS wraps some results in a list, so the item of a list of one is accepted too, unless a list is the result.

    `declared` is code that may annotate what the function returns.
    """
    annotation = found[1] if (found := re.search(r"\) *->([^:\n]*)", declared)) else ""
    declared_depth = len(re.findall(r"(?i)\blist\b", annotation))
    gives_lists = any(isinstance(result, list) and len(result) != 1 for _, result in pairs)
    least_depth = max(declared_depth, int(gives_lists))

    def accepted(result: Any) -> list[Any]:
        is_wrapped = isinstance(result, list) and len(result) == 1 and _depth(result[0]) >= least_depth
        return [result, result[0]] if is_wrapped else [result]

    return [tuple(map(json.dumps, [arguments, *accepted(result)])) for arguments, result in pairs]


def _depth(value: Any) -> float:
    """How many lists deep its items lie. An empty list may stand for any depth."""
    return 1 + max(map(_depth, value), default=math.inf) if isinstance(value, list) else 0


def _stated_tolerance(prompt: str) -> float | None:
    """Zero if the statement wants its decimals exact, and None if it says nothing."""
    if found := _allows_an_error(prompt):
        digits = re.search(r"(?:10 ?\^? ?[{(]? ?|1e)[-\u2212] ?(\d{1,2})", prompt[found.start() : found.end() + 120])
        return max(USUAL_TOLERANCE, 10.0 ** -int(digits[1])) if digits else USUAL_TOLERANCE
    return 0.0 if _wants_exact_decimals(prompt) else None


def owns(row: Record) -> bool:
    return row.get("input_output", "sample_inputs", "inputs") is not None


def read_task(row: Record, info: RowInfo) -> Task:
    given = unpacked(row, "input_output") or {
        "inputs": unpacked(row, "inputs", "sample_inputs"),
        "outputs": unpacked(row, "outputs", "sample_outputs"),
    }
    pairs, entry_point = inputs_and_outputs(given), field_of(given, "fn_name") or ""
    comparison, tolerance = text_field(row, "comparison").strip().lower() or "tokens", row.get("tolerance")
    if comparison not in TEXT_COMPARISONS:
        raise BadRow(f"its `comparison` is {comparison[:40]!r}. Choose from {', '.join(TEXT_COMPARISONS)}")
    if isinstance(tolerance, str):  # as a spreadsheet may write it, such as 0.0010
        with suppress(ValueError):
            tolerance = float(tolerance)
    if tolerance is not None and (type(tolerance) not in (int, float) or not 0 <= tolerance < 1e9):
        raise BadRow("its `tolerance` is not a number from 0. Make it one, such as 1e-6")
    if entry_point:
        is_name = isinstance(entry_point, str) and entry_point.isidentifier()
        if not is_name or not all(isinstance(arguments, list) for arguments, _ in pairs):
            raise BadRow("with `fn_name`, that must be a name and each input a list of arguments. Correct them")
        cases = call_cases(pairs, text_field(row, "starter_code"))
    else:
        cases = [*((as_stream(a), as_stream(b)) for a, b in pairs), *_hidden_tests(row)]
    solutions = unpacked(row, "solutions") or [text_field(row, "solution", "canonical_solution", "reference")]
    if not isinstance(solutions, list) or not isinstance(solutions[0], str):
        raise BadRow("`solutions` is not a list of programs. Make it one")
    # A row that names no language is in Python if it is from APPS, and in any language if it is from xCodeEval.
    language = info.language or ("" if row.get("solutions") is None else "python")
    parts = ("question", "prompt", "description", "input_spec", "output_spec", "notes", "starter_code")
    prompt = "\n\n".join(text for name in parts if (text := text_field(row, name).strip("\n")))
    if tolerance is None:
        tolerance = _stated_tolerance(prompt)
        tolerance = None if entry_point and not tolerance else tolerance  # A returned float is never exact.
    harness = Harness(
        "python" if entry_point else language,
        Style.CALLS if entry_point else Style.STDIN,
        tuple(dict.fromkeys(cases)),
        comparison,
        USUAL_TOLERANCE if tolerance is None else float(tolerance),
        seconds_of(row),
        states_tolerance=tolerance == USUAL_TOLERANCE,
    )
    return Task(
        info.task_id,
        info.dataset,
        entry_point,
        prompt,
        reference=solutions[0],
        prelude=LEETCODE_IMPORTS if entry_point else "",
        harness=harness,
        origin=row.place,
    )


def _hidden_tests(row: Record) -> list[tuple[str, ...]]:
    """xCodeEval's, each of which lists the outputs that it accepts."""
    tests, cases = unpacked(row, "hidden_unit_tests", "unittests") or [], []
    for test in tests if isinstance(tests, list) else [None]:
        given, accepted = field_of(test, "input"), field_of(test, "output")
        if given is None or accepted is None:
            raise BadRow("each of its hidden tests must have an `input` and an `output`. Correct them")
        cases.append((as_stream(given), *map(as_stream, accepted if isinstance(accepted, list) else [accepted])))
    return cases


FORMAT = TaskFormat(owns, read_task)
