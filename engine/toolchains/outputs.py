"""Whether what a program printed is the expected output."""

from __future__ import annotations

import json
from typing import Any

from fuzzeval.engine.guest.values.oracles import floats_in, same, scaled, texts_agree
from fuzzeval.engine.model.task import Harness, Style

RESULT_MARK = "\x1e"  # What follows the last one in the output is a call's result.


def output_of(harness: Harness, stdout: str) -> str | None:
    """None if a call gave no result."""
    if harness.style is Style.STDIN:
        return stdout
    if RESULT_MARK not in stdout:
        return None
    try:
        return json.dumps(_readable(json.loads(stdout.rpartition(RESULT_MARK)[2]), harness), ensure_ascii=False)
    except (ValueError, RecursionError):
        return None


def _readable(value: Any, harness: Harness) -> Any:
    """C's driver writes each byte of a string as a character."""
    if isinstance(value, list):
        return [_readable(item, harness) for item in value]
    if isinstance(value, str) and harness.signature:
        return value.encode("latin-1", "replace").decode(errors="replace")
    return value


def matches(harness: Harness, expected: str, actual: str) -> bool:
    if expected == actual:
        return True
    tolerance = harness.allowance
    if harness.style is Style.STDIN:
        return texts_agree(harness.comparison, expected, actual, tolerance)
    wanted, given = json.loads(expected), json.loads(actual)
    if tolerance.inferred and wanted != given:
        outputs = [json.loads(text) for case in harness.cases for text in case[1:2]]
        tolerance = scaled(tolerance._replace(absolute=0.0), floats_in(outputs))
    return same(wanted, given, tolerance)
