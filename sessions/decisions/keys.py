"""The keys of a task's table. Reading, checking, writing and exporting all go by `KEYS`."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.values.literals import encode
from fuzzeval.engine.guest.values.readable import read_value, readable
from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.model.decision import PARTS, UNDECIDED, Decision
from fuzzeval.engine.source.python import syntax_fault

Pin = tuple[str, str]  # the literals of the arguments and of the keyword arguments
Reader = Callable[[Any], Any]  # from TOML's value to ours; an InputError's message continues "`key` …"
_MOST_STEPS = 2**62


class Key(NamedTuple):
    """How one key of a task's table is read and written."""

    read: Reader
    write: Callable[[Any], Any] = lambda value: value
    redoes: bool = True  # it can change a suite or a grade


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError("must be a string, in quotes.")
    return value


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError("must be true or false, without quotes.")
    return value


def _steps(value: Any) -> int:
    if type(value) is not int or not 0 <= value <= _MOST_STEPS:
        raise InputError("must be a whole number of steps, such as 1_000_000.")
    return value


def _width(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value < math.ldexp(1, 1023):
        raise InputError("must be a number from 0, such as 1e-6.")
    return float(value)


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _one_of(*names: str) -> Reader:
    def read(value: Any) -> Any:
        if (value := _word(value)) not in (*names, ""):
            raise InputError(f"must be one of {_quoted(names)}.")
        return value

    return read


def some_of(*names: str) -> Reader:
    def read(value: Any) -> Any:
        if not isinstance(value, list) or not all(_word(item) in names for item in value):
            raise InputError(f'must be a list out of {_quoted(names)}, such as ["{names[0]}"].')
        return tuple(dict.fromkeys(map(_word, value)))

    return read


def _fields(value: Any) -> tuple[str | int, ...]:
    if not isinstance(value, list) or not all(type(one) is str or (type(one) is int and one >= 0) for one in value):
        raise InputError('must be a list of names of fields, or of positions from 0, such as ["created"] or [1].')
    return tuple(dict.fromkeys(value))


def _quoted(names: tuple[str, ...]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _expression(value: Any) -> str:
    if (constraint := text(value).strip()) and (fault := syntax_fault(constraint)):
        raise InputError(f'is {fault}. Write one over the parameters, such as "0 <= n <= 28".')
    return constraint


def _rules(value: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(value, list) or not all(
        isinstance(one, dict) and set(one) == {"sentence", "rule"} for one in value
    ):
        raise InputError('must be a list of tables, such as [{sentence = "n is even.", rule = "n % 2 == 0"}].')
    return tuple((text(one["sentence"]), _expression(one["rule"]) or "True") for one in value)


def _pins(value: Any) -> tuple[Pin, ...]:
    if not isinstance(value, list):
        raise InputError('must be a list, such as ["([1, 2], 3)"].')
    return tuple(dict.fromkeys(map(_pin, value)))


def _literal_pins(value: object) -> tuple[Pin, ...]:
    pins = _pins(value)
    if recipe := next((text for text, _ in pins if is_recipe(text)), ""):
        raise InputError(f"holds the recipe {recipe[:80]!r}. A pin is an ordinary test, so write its arguments out.")
    return pins


def _pin(written: object) -> Pin:
    from fuzzeval.engine.grade.workbench import parse_input  # A session without pins starts without the grader.

    fields = {_word(key): part for key, part in written.items()} if isinstance(written, dict) else {"input": written}
    arguments, kwargs = fields.get("input"), fields.get("kwargs", "")
    if not isinstance(arguments, str) or not isinstance(kwargs, str) or set(fields) - {"input", "kwargs"}:
        raise InputError(f'holds {written!r}. A pin is a string, or a table {{input = "…", kwargs = "…"}}.')
    try:
        return parse_input(arguments, kwargs)
    except InputError as error:
        raise InputError(f"holds {arguments[:80]!r}. {error}") from error


def _written_pins(pins: tuple[Pin, ...]) -> list[Any]:
    texts = (map(_editable, pin) for pin in pins)
    return [{"input": arguments, "kwargs": kwargs} if kwargs else arguments for arguments, kwargs in texts]


def _editable(literal: str) -> str:
    """Its readable form, unless that would be read back as another text."""
    with suppress(ValueError):
        if (text := readable(literal)) != literal and encode(read_value(text)) == literal:
            return text
    return literal


# One for each field of Decision.
KEYS = {
    "constraint": Key(_expression),
    "domain": Key(_expression),
    "step_limit": Key(_steps),
    "oracle": Key(_one_of("exact", "approx", "unordered", "truthy")),
    "tolerance": Key(_width),
    "separator": Key(text),
    "ignore": Key(_fields, list),
    "parts": Key(some_of(*PARTS), list),
    "pin_seed": Key(_flag),
    "pin_clock": Key(_flag),
    "isolate": Key(_flag),
    "drop": Key(some_of("timeout", "flaky"), list, redoes=False),
    "skip": Key(_flag),
    "reference": Key(text),
    "checker": Key(text),
    "pins": Key(_literal_pins, _written_pins),
    "dropped_tests": Key(_pins, _written_pins),
    "kept_tests": Key(_pins, _written_pins, redoes=False),
    "rules": Key(_rules, lambda rules: [{"sentence": sentence, "rule": rule} for sentence, rule in rules]),
}
SOURCE_FILES = {
    "reference": "reference_file",
    "checker": "checker_file",
}  # A key that holds code may name a file instead.
# What a table may hold besides: those files, and words for people.
TABLE_KEYS = KEYS | {name: Key(text, redoes=False) for name in (*SOURCE_FILES.values(), "reason", "witness")}


def differences(decision: Decision, other: Decision = UNDECIDED) -> dict[str, Any]:
    """The values of `decision` that are not those of `other`."""
    return {name: getattr(decision, name) for name in KEYS if getattr(decision, name) != getattr(other, name)}


def checked(name: str, value: Any) -> Any:
    """The value as it would be read back from the file."""
    try:
        return TABLE_KEYS[name].read(TABLE_KEYS[name].write(value))
    except InputError as error:
        raise InputError(f"`{name}` {error}") from error
