"""Where each dataset keeps a contest problem's statement, tests and solutions. `run`, `grade` and `verify` share it."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzeval.engine.files import Record
from fuzzeval.engine.files.cells import printed_value
from fuzzeval.engine.files.fields import field_of
from fuzzeval.engine.files.json_values import json_in
from fuzzeval.engine.tasks.contests import judges
from fuzzeval.engine.tasks.contests.judges import Judge
from fuzzeval.engine.tasks.formats.contests.packed import unpacked_text
from fuzzeval.engine.tasks.formats.entries import BadRow, text_field

_STATEMENTS = ("question", "question_content", "problem", "problem_statement", "prompt", "description")
_SECTIONS = {"input_format": "Input", "output_format": "Output", "note": "Note"}  # of open-r1's Codeforces rows
_CODECONTESTS_TESTS = ("public_tests", "private_tests", "generated_tests")
# By their numbers in the dataset, or their names.
_CODECONTESTS_LANGUAGES = {1: "Legacy Python", 2: "C++", 3: "Python", 4: "Java"}
_CODECONTESTS_NAMES = {"PYTHON": 1, "CPP": 2, "PYTHON3": 3, "JAVA": 4}
_lists_typed_tests = re.compile(r"""\s*\[\s*\{.*?["'](?:testtype["']|(?:stdin_stdout|function_call)["'])""", re.S).match


class NoTests(BadRow):
    """Raised when a row has a layout's field, and lists no test in it."""


class Listed(NamedTuple):
    """A row's tests, and whose rules they follow."""

    pairs: list[tuple[Any, Any]]  # standard inputs and outputs, or else lists of arguments and results
    judge: Judge
    function: str = ""
    language: str = ""  # as the row spells it; empty if a program may be in any


def unpacked(row: Record, *names: str) -> Any:
    """A field that may be JSON or a Python literal inside a string, itself perhaps inside a list."""
    value = row.get(*names)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str) and value[0].startswith("{"):
        value = value[0]
    try:
        return json_in(value or "null") if isinstance(value, str) else value
    except ValueError as error:
        with suppress(ValueError):
            if isinstance(printed := printed_value(value), dict) and "Ellipsis" not in repr(printed):
                return printed
        raise BadRow(f"`{names[0]}` is not JSON ({error}). Save the row again") from error


def _within(row: Record, *names: str) -> Record:
    return Record(unpacked(row, *names), row.place)


def inputs_and_outputs(given: Any) -> list[tuple[Any, Any]]:
    inputs, outputs = field_of(given, "inputs", "input"), field_of(given, "outputs", "output")
    if not isinstance(inputs, list) or not isinstance(outputs, list) or not inputs:
        raise NoTests("it has no tests. Give `inputs` and `outputs` as two lists")
    if len(inputs) != len(outputs):
        raise BadRow(f"it has {len(inputs):,} inputs and {len(outputs):,} outputs. Give one output for each input")
    return list(zip(inputs, outputs, strict=True))


def as_stream(value: Any) -> str:
    """A test's text, which may be given as a list of lines."""
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    text = text.replace("\r\n", "\n")
    return text if text.endswith("\n") or not text else f"{text}\n"


def _listed(tests: Any, judge: Judge, function: Any = None) -> Listed:
    """`tests` is an object with `inputs` and `outputs`, or a list of objects that each have one of both."""
    if isinstance(tests, list) and tests:
        if not all(field_of(one, "input") is not None and "output" in map(str.lower, one) for one in tests):
            raise BadRow("each of its tests must have an `input` and an `output`. Correct them")
        pairs = [(field_of(one, "input"), field_of(one, "output")) for one in tests]
        function = function or field_of(tests[0], "fn_name") or field_of(field_of(tests[0], "metadata"), "func_name")
        if not function and field_of(tests[0], "testtype", "type") in ("functional", "function_call"):
            raise BadRow("its tests are calls, and name no function. Add `fn_name` to them, or `metadata.func_name`")
    else:
        pairs, function = inputs_and_outputs(tests), field_of(tests, "fn_name")
    if not function:
        return Listed(pairs, judge)
    if not isinstance(function, str) or not function.strip().isidentifier():
        raise BadRow(f"its function is {str(function)[:60]!r}. Make `fn_name` a name")
    return Listed([_call(*pair) for pair in pairs], judge, function.strip(), "python")


def _call(given: Any, result: Any) -> tuple[list[Any], Any]:
    """LiveCodeBench and verl write each argument as a line of JSON, and the result as JSON too."""
    with suppress(ValueError):
        if isinstance(given, str):
            given = [json_in(line) for line in given.split("\n") if line.strip()]
            result = json_in(result) if isinstance(result, str) else result
            return given, result
        if isinstance(given, list):
            return given, result
    raise BadRow("the input of a call must be a list of arguments, or lines of JSON with a JSON output. Correct it")


def _apps(row: Record) -> Listed:
    """Also TACO's rows."""
    listed = _listed(unpacked(row, "input_output"), judges.APPS)
    return listed._replace(language="python") if row.get("solutions") is not None else listed


def _codecontests(row: Record) -> Listed:
    if name := row.get("input_file") or row.get("output_file"):
        raise BadRow(f"its programs use the file {str(name)[:40]!r}, and not the standard streams. Leave the row out")
    groups = [group for name in _CODECONTESTS_TESTS if field_of(group := unpacked(row, name), "input")]
    if not groups:
        raise NoTests("it has no tests. Give `public_tests` the lists `input` and `output`")
    return Listed([pair for group in groups for pair in inputs_and_outputs(group)], judges.CODECONTESTS)


def codecontests_solutions(row: Record) -> list[tuple[str, str]]:
    """Each with the name of its language. Empty for any other dataset's `solutions`."""
    languages, programs = (field_of(row.get("solutions"), name) for name in ("language", "solution"))
    if not isinstance(languages, list) or not isinstance(programs, list):
        return []
    numbers = (one if isinstance(one, int) else _CODECONTESTS_NAMES.get(str(one), 0) for one in languages)
    names = (_CODECONTESTS_LANGUAGES.get(number, "an unknown language") for number in numbers)
    return [(name, program) for name, program in zip(names, programs, strict=False) if isinstance(program, str)]


def _livecodebench(row: Record) -> Listed:
    hidden = row.get("private_test_cases")
    if isinstance(hidden, str) and hidden.strip()[:1] not in ("", "["):
        try:
            hidden = unpacked_text(hidden)
        except ValueError as error:
            raise BadRow(f"`private_test_cases` cannot be unpacked ({error}). Download the file again") from error
    hidden = unpacked(Record({"private_test_cases": hidden}, row.place), "private_test_cases")
    groups = [unpacked(row, "public_test_cases") or [], hidden or []]
    if not all(isinstance(group, list) for group in groups):
        raise BadRow("its test cases are not lists. Give each as a list of objects with `input` and `output`")
    return _listed([*groups[0], *groups[1]], judges.LIVECODEBENCH, _within(row, "metadata").get("func_name"))


def _typed_tests(row: Record, tests: Any) -> Listed:
    """LiveCodeBench's tests have a `testtype`, and open-r1's a `type`. Other datasets hold either as they are."""
    first = tests[0] if isinstance(tests, list) and tests else None
    if field_of(first, "testtype"):
        return _listed(tests, judges.LIVECODEBENCH, _within(row, "metadata").get("func_name"))
    # open-r1 runs a whole program with plain Python. Its calls are APPS's and TACO's.
    return _listed(tests, judges.PLAIN if field_of(first, "type") == "stdin_stdout" else judges.APPS)


def _open_r1(row: Record) -> Listed:
    about = _within(row, "verification_info")
    return _typed_tests(row, unpacked(about, "test_cases"))._replace(language=text_field(about, "language"))


def _open_r1_codeforces(row: Record) -> Listed:
    if row.get("interaction_format") or row.get("input_mode") == "file":
        raise BadRow("its programs talk with a judge or use files, and do not only read an input. Leave the row out")
    groups = [unpacked(row, name) or [] for name in ("examples", "official_tests")]
    if not all(isinstance(group, list) for group in groups):
        raise BadRow("its tests are not lists. Give each as a list of objects with `input` and `output`")
    return _listed([*groups[0], *groups[1]], judges.PLAIN)


def _verl(row: Record) -> Listed:
    return _typed_tests(row, unpacked(_within(row, "reward_model"), "ground_truth"))


def _nemo_gym(row: Record) -> Listed:
    """Its judge is LiveCodeBench's."""
    return _listed(unpacked(_within(row, "verifier_metadata"), "unit_tests"), judges.LIVECODEBENCH)


def has_typed_tests(row: Record) -> bool:
    tests = row.get("tests")
    if isinstance(tests, str):
        return bool(_lists_typed_tests(tests))
    first = tests[0] if isinstance(tests, list) and tests else None
    return bool(field_of(first, "testtype")) or field_of(first, "type") in ("stdin_stdout", "function_call")


# Each layout is known by a field.
_LAYOUTS: dict[str, Callable[[Record], Listed]] = {
    "input_output": _apps,
    "public_test_cases": _livecodebench,
    "verification_info": _open_r1,
    "official_tests": _open_r1_codeforces,
    "reward_model": _verl,
    "verifier_metadata": _nemo_gym,
    **dict.fromkeys(_CODECONTESTS_TESTS, _codecontests),
}


def has_layout(row: Record) -> bool:
    return row.get(*_LAYOUTS) is not None or has_typed_tests(row)


def listed_tests(row: Record) -> Listed:
    """For a row that has a layout. Raises BadRow."""
    read = next((read for name, read in _LAYOUTS.items() if row.get(name) is not None), None)
    return read(row) if read else _typed_tests(row, unpacked(row, "tests"))


def asked_in_chat(row: Record) -> str:
    """What the user says, where a prompt is a list of messages, as verl's and NeMo Gym's are."""
    turns = field_of(row.get("responses_create_params"), "input") or row.get("prompt")
    turns = turns if isinstance(turns, list) else []
    return "\n\n".join(str(field_of(one, "content") or "") for one in turns if field_of(one, "role") == "user")


def statement_of(row: Record) -> str:
    """With its notes and the code to start from."""
    names = [*([] if (asked := asked_in_chat(row)) else _STATEMENTS), "input_spec", "output_spec", "notes"]
    texts = [text_field(row, name).strip("\n") for name in names]
    if row.get("official_tests") is not None:
        texts += (f"{heading}\n{text}" for name, heading in _SECTIONS.items() if (text := text_field(row, name)))
    parts = dict.fromkeys([asked, *texts, text_field(row, "starter_code").strip("\n")])
    return "\n\n".join(part for part in parts if part and not any(part in other for other in parts if other != part))


def id_by_layout(row: Record, position: int) -> str | None:
    """For the datasets that have no usual field for an id. `position` counts a file's rows from 0."""
    if row.get("skill_types") is not None and row.get("task_id", "id") is None:
        return str(position)  # TACO's `name` is mostly empty, and its samples go by position.
    if row.get("reward_model", "verifier_metadata") is None or row.get("task_id", "problem_id", "id") is not None:
        return None
    extra = Record(row.get("extra_info"), row.place)
    index = None if extra.get("split") == "dummy" else extra.identifier("index")  # A dummy's index is always 0.
    return row.identifier("hash_id") or index or str(position)
