"""Rows of CForge, in any of its tiers. A row is told by its fields, since the tiers' names do not say."""

from __future__ import annotations

import ast
import json
from dataclasses import replace
from typing import Any

from fuzzeval.engine.files import Record
from fuzzeval.engine.files.fields import field_of, plain_key
from fuzzeval.engine.files.json_values import json_in
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.source.braces import last_function
from fuzzeval.engine.tasks.formats.contests.layouts import as_stream, inputs_and_outputs, unpacked
from fuzzeval.engine.tasks.formats.entries import BadRow, RowInfo, TaskFormat, text_field
from fuzzeval.engine.toolchains import c_calls

_HEADERS = "stdlib stdbool math stdio string ctype assert time limits stdint float"
_PRELUDE = "".join(f"#include <{name}.h>\n" for name in _HEADERS.split())
_SECONDS, _TOLERANCE = 5.0, 1e-3


def owns(row: Record) -> bool:
    return row.get("question_id") is not None and row.get("test_code", "type") is not None


def read_task(row: Record, info: RowInfo) -> Task:
    kind, starter, tests = (text_field(row, name).strip() for name in ("type", "starter_code", "test_code"))
    kind = plain_key(kind)
    entry_point = last_function(starter, "c") if starter else ""
    if kind == "call_based_ctypes":
        harness = _calls(row, starter)
        entry_point = entry_point or str(field_of(unpacked(row, "input_output"), "fn_name"))
        if not entry_point.isidentifier() or entry_point == "None":
            raise BadRow("its `starter_code` declares no function. Give the prototype")
    elif kind == "io_based" or not tests:
        cases = tuple((as_stream(a), as_stream(b)) for a, b in inputs_and_outputs(unpacked(row, "input_output")))
        harness = Harness("c", Style.STDIN, cases, "decimals", any_status=True)
    else:
        harness = Harness("c", Style.MAIN)
    prompt = "\n\n".join(
        filter(None, (text_field(row, "question_content"), text_field(row, "public_test_cases"), starter))
    )
    return Task(
        id=info.task_id,
        dataset=info.dataset,
        entry_point=entry_point,
        prompt=prompt,
        reference=text_field(row, "solution"),
        base_tests="" if harness.has_cases else f"{tests}\n",
        prelude=_PRELUDE if harness.style is Style.MAIN else "",
        harness=replace(harness, seconds=_SECONDS),
        origin=row.place,
    )


def _plain_keys(fields: Any) -> dict[str, Any]:
    return {plain_key(key): value for key, value in fields.items()}


def _calls(row: Record, starter: str) -> Harness:
    config: Any = row.get("config")
    pairs = inputs_and_outputs(unpacked(row, "input_output"))
    try:
        config = ast.literal_eval(config.strip()) if isinstance(config, str) else config
        config = _plain_keys(config)
        signature = {
            "args": config["args"],
            "return": _plain_keys(config["return"]),
            "names": c_calls.parameter_names(starter),
        }
        c_calls.check(signature)
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError, MemoryError) as error:
        raise BadRow(f"its `config` cannot be used ({error}). Give the C types in `args` and `return`") from error
    cases = []
    for number, (given, expected) in enumerate(pairs, 1):
        try:
            values = [json_in(line) for line in given.split("\n") if line.strip()] if isinstance(given, str) else given
            result = json_in(expected) if isinstance(expected, str) else expected
            c_calls.stdin_for(signature, values, result)
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise BadRow(f"test {number} does not fit its `config` ({error}). Correct one of them") from error
        cases.append((json.dumps(values), json.dumps(result)))
    return Harness("c", Style.CALLS, tuple(cases), tolerance=_TOLERANCE, signature=json.dumps(signature))


FORMAT = TaskFormat(owns, read_task)
