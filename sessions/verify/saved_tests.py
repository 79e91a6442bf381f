"""A row's tests, however they were saved. A list that went through a CSV or a data frame arrives as its text."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzeval.engine.files.cells import printed_value
from fuzzeval.engine.files.fields import field_of, plain_key
from fuzzeval.engine.files.json_values import json_in
from fuzzeval.engine.files.text import unix_lines
from fuzzeval.engine.tasks.formats.contests.layouts import as_stream

_MOST_ENCODINGS = 6
_fenced = re.compile(r"(?s)```[^\n`]*\n((?:(?!```).)*)```").fullmatch
_may_be_data = re.compile(r"""[\[({"']|(?:np\.|numpy\.)?array\(""").match
_OUTPUT_FIELDS = ("output", "expected_output", "expected")
_NOT_CODE = "its tests are neither code nor inputs with their outputs"


class Tests(NamedTuple):
    """A row's tests: code, or inputs with their outputs."""

    code: str = ""
    cases: tuple[tuple[str, str], ...] = ()  # read as standard inputs and outputs
    calls: tuple[tuple[str, str], ...] = ()  # read as a function's arguments and results, each as JSON
    function: str = ""  # that the calls are for, if they name it
    is_partial: bool = False  # some could not be read, or NumPy wrote `...` in their place


def tests_in(value: Any) -> Tests:
    """Raises ValueError."""
    value = _decoded(value)
    if isinstance(value, list) and len(value) == 1 and isinstance(inner := _decoded(value[0]), list):
        value = inner
    if value is None or isinstance(value, str):
        return Tests(unix_lines(value or ""))
    inputs, outputs = _decoded(field_of(value, "inputs")), _decoded(field_of(value, "outputs"))
    if isinstance(inputs, list) and isinstance(outputs, list):
        if len(inputs) != len(outputs):
            raise ValueError(f"its tests have {len(inputs)} inputs and {len(outputs)} outputs. Give one for each")
        return from_pairs(list(zip(inputs, outputs, strict=True)), str(field_of(value, "fn_name") or ""))
    if isinstance(value, dict) and (not value or inputs is not None):
        return Tests()
    items = [_decoded(item) for item in value] if isinstance(value, list) else [value]
    present = [item for item in items if item is not ... and item is not None]
    if all(isinstance(item, str) for item in present):
        code = "\n".join(fence[1] if (fence := _fenced(item.strip())) else item for item in present)
        return Tests(unix_lines(code), is_partial=... in items)
    if len(present) == 1 and isinstance(field_of(present[0], "inputs"), list) and present[0] is not value:
        return tests_in(present[0])
    pairs = [(field_of(one, "input"), field_of(one, *_OUTPUT_FIELDS)) for one in present if _is_a_pair(one)]
    if not pairs:
        raise ValueError(_NOT_CODE)
    return from_pairs(pairs, "")._replace(is_partial=... in items or len(pairs) < len(present))


def _is_a_pair(item: Any) -> bool:
    """An output of null is an expected None."""
    return field_of(item, "input") is not None and any(plain_key(str(key)) in _OUTPUT_FIELDS for key in item)


def from_pairs(pairs: list[tuple[Any, Any]], function: str) -> Tests:
    present = [pair for pair in pairs if ... not in pair]
    is_text = not function and all(output is not None for _, output in present)
    cases = tuple((as_stream(given), as_stream(output)) for given, output in present) if is_text else ()
    calls: tuple[tuple[str, str], ...] = ()
    # Text alone may be one argument or several written out, so it is only read as standard input.
    if function or not any(isinstance(given, str | dict) for given, _ in present):
        with suppress(TypeError, ValueError):
            if json.loads(json.dumps(present)) == list(map(list, present)):  # JSON would make a number key a text.
                calls = tuple((json.dumps(a if isinstance(a, list) else [a]), json.dumps(b)) for a, b in present)
    if present and not cases and not calls:
        raise ValueError(_NOT_CODE)
    return Tests("", cases, calls, function, len(present) < len(pairs))


def _decoded(value: Any) -> Any:
    """The data that a text spells out, or else the value as it is."""
    for _ in range(_MOST_ENCODINGS):
        if not isinstance(value, str):
            break
        text = fence[1].strip() if (fence := _fenced(value.strip())) else value.strip()
        if not _may_be_data(text):
            break
        try:
            value = json_in(text)
        except ValueError:
            try:
                value = printed_value(text)
            except ValueError:
                break
    return value
