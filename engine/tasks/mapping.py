"""`--map`: reading rows whose fields have other names or lie inside others, and suggesting how to."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import Record
from fuzzeval.engine.files.field_paths import decoded, paths_in, value_at
from fuzzeval.engine.files.fields import field_of, plain_key
from fuzzeval.engine.tasks.formats.contests.layouts import has_layout
from fuzzeval.engine.tasks.formats.entries import BadRow

FieldMap = Mapping[str, str]  # the path of a field, by its role

# For each role, the field that it becomes, and then the fields of formats that it replaces where a row has them.
ROLES = {
    "id": ("task_id",),
    "prompt": ("prompt", "question", "description", "complete_prompt", "skeleton"),
    "reference": ("reference", "canonical_solution", "code", "solution", "completion", "solution_code"),
    "tests": ("test", "test_code", "test_list"),
    "entry_point": ("entry_point", "class_name"),
    "inputs": ("inputs",),
    "outputs": ("outputs",),
    "language": ("language",),
    "prelude": ("prelude",),
}
_OTHER_NAMES = {name: role for role, names in ROLES.items() for name in names} | {
    "statement": "prompt",
    "instruction": "prompt",
    "solutions": "reference",
    "input_output": "tests",
    "fn_name": "entry_point",
}
# What the path of each role's field is likely to hold, the likeliest first.
_SIGNS = {
    "id": (r"(?:^|[._])(?:u?u?id|slug|key)$",),
    "entry_point": (r"(?:entry|func\w*|fn|method)(?:[._]?(?:point|name))?$",),
    "inputs": (r"(?:test|case|example|io).*(?:in|input|stdin|arg)s?$", r"(?:^|\.)(?:inputs|stdin)$"),
    "outputs": (r"(?:test|case|example|io).*(?:out|output|expected|result)s?$", r"(?:^|\.)(?:outputs|stdout)$"),
    "tests": (r"test|check|assert",),
    "reference": (r"solution|reference|canonical|answer|gold|reply|response", r"code|program|source_?code|impl"),
    "prompt": (r"prompt|question|statement|descr|instruction|problem", r"content|text|spec"),
}
_PATHS_SHOWN = 20


def checked(fields: FieldMap) -> dict[str, str]:
    """With each role under its usual name. Raises InputError."""
    roles = {}
    for name, path in fields.items():
        role = plain_key(name) if plain_key(name) in ROLES else _OTHER_NAMES.get(plain_key(name))
        if role is None or not isinstance(path, str) or not path.strip():
            raise InputError(
                f"--map {name}={path} cannot be used. Give ROLE=FIELD, as in reference=solution.code. "
                f"A ROLE is one of {', '.join(ROLES)}."
            )
        roles[role] = path
    return roles


def mapped(row: Record, fields: FieldMap) -> Record:
    """The row with each named field where the formats look for it. Raises BadRow."""
    found = {}
    for role, path in fields.items():
        try:
            found[role] = value_at(row.value, path)
        except LookupError:
            raise BadRow(f"it has no field {path!r}, which --map {role}= names. It has {fields_in(row)}") from None
        if role in ("prompt", "reference", "prelude") and isinstance(found[role], dict):
            raise BadRow(f"{path!r} is an object. Give --map {role}= the text inside it. The row has {fields_in(row)}")
    return with_roles(row, found)


def with_roles(row: Record, found: dict[str, Any]) -> Record:
    """The row with these values in place of its own. Raises BadRow."""
    value = {plain_key(key): item for key, item in row.value.items()}
    if "tests" in found and row.get(*ROLES["reference"], "solutions") is None:
        found = {"reference": "", **found}
    if "reference" in found:
        value.pop("solutions", None)
        if isinstance(programs := decoded(found["reference"]), list):
            found["reference"] = programs[0] if programs else None
    if "tests" in found or "inputs" in found:
        value = {name: item for name, item in value.items() if name not in ("tests", "input_output")}
    if cases := _listed_cases(found, row):
        # APPS's field brings the rules of its judge, which a user's own programs should not be able to count on.
        value |= {"input_output": cases} if cases["fn_name"] or has_layout(row) else cases
        found = {role: item for role, item in found.items() if role not in ("tests", "inputs", "outputs")}
    for role, item in found.items():
        name, *replaced = ROLES[role]
        if role == "prompt" and "problem_description" in value:  # LeetCodeDataset's `prompt` is its prelude.
            name = "problem_description"
        value |= dict.fromkeys((name, *(one for one in replaced if one in value)), item)
    return Record(value, row.place)


def _listed_cases(found: Mapping[str, Any], row: Record) -> dict[str, Any] | None:
    """Tests that are inputs and outputs, as APPS lays them out."""
    tests = decoded(found.get("tests"))
    if isinstance(tests, list) and tests and isinstance(tests[0], dict):
        inputs = [field_of(test, "input", "stdin", "args") for test in tests]
        outputs = [field_of(test, "output", "stdout", "expected", "expected_output") for test in tests]
        if None in inputs:
            raise BadRow("not all its tests have an `input`. Name theirs with --map inputs=LIST.*.NAME, and outputs=")
    elif isinstance(tests, dict):
        inputs, outputs = field_of(tests, "inputs", "stdin"), field_of(tests, "outputs", "stdout")
    elif "inputs" in found or "outputs" in found:
        inputs, outputs = (decoded(found.get(name, row.get(name))) for name in ("inputs", "outputs"))
    else:
        return None
    function = found.get("entry_point") or field_of(tests, "fn_name")
    return {"inputs": inputs, "outputs": outputs, "fn_name": function}


def fields_in(row: Record) -> str:
    paths = [path[:80] for path, _ in paths_in(row.value)]
    return ", ".join(paths[:_PATHS_SHOWN]) + (", …" if len(paths) > _PATHS_SHOWN else "") or "no fields"


def suggestion(row: Record, program: str = "reference") -> str:
    """The flags that would most likely read this row. `program` is the role of its code."""
    paths = {path: value for path, value in paths_in(row.value) if value not in (None, "", [])}
    guessed = {}
    for role, signs in _SIGNS.items():
        fitting = (path for sign in signs for path in paths if re.search(sign, path.lower()))
        if path := next((path for path in fitting if _can_hold(role, path, paths[path])), None):
            del paths[path]
            guessed[role] = re.sub(r"\.0(?=\.[^.]*$)", ".*", path) if role in ("inputs", "outputs") else path
    if "reference" not in guessed and (program != "reference" or not guessed.keys() & {"tests", "inputs"}):
        guessed["reference"] = "FIELD"
    flags = (f"{program if role == 'reference' else role}={guessed[role]}" for role in ROLES if role in guessed)
    return " ".join(f"--map {shlex.quote(flag)}" for flag in flags)


def _can_hold(role: str, path: str, value: Any) -> bool:
    if role in ("inputs", "outputs"):
        return isinstance(value, list) or ".0." in path
    if role == "id":
        return isinstance(value, str | int)
    text = value[0] if isinstance(value, list) and role != "entry_point" else value
    return isinstance(text, str) and (text.isidentifier() if role == "entry_point" else " " in text)
