"""Fields inside fields: `solution.code`, `solutions.0` and `tests.*.input`, also through JSON that a string holds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fuzzeval.engine.files.fields import plain_key
from fuzzeval.engine.files.json_values import json_in

_DEEPEST_LISTED = 5


def value_at(value: Any, path: str) -> Any:
    """Raises LookupError if there is no such field. A name that holds a dot is found too."""
    return _inside(value, re.sub(r"\[(-?\d+|\*)\]", r".\1", path.strip()).split("."))


def _inside(value: Any, steps: list[str]) -> Any:
    if not steps or value is None:
        return value
    value = decoded(value)
    if isinstance(value, list):
        if steps[0] == "*":
            return [_inside(item, steps[1:]) for item in value]
        if re.fullmatch(r"-?\d{1,9}", steps[0]):
            return _inside(value[int(steps[0])], steps[1:])
    elif isinstance(value, dict):
        keys = {plain_key(key): key for key in value}
        for size in range(len(steps), 0, -1):
            name = ".".join(steps[:size])
            if name in value or plain_key(name) in keys:
                return _inside(value[name if name in value else keys[plain_key(name)]], steps[size:])
    raise LookupError(steps[0])


def decoded(value: Any) -> Any:
    """The list or object that a string holds as JSON, or else the value itself."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError):
            return json_in(value)
    return value


def paths_in(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """The innermost fields with their values. Of a list of objects, only the first is looked into."""
    value = decoded(value)
    if isinstance(value, dict) and value and len(path) < _DEEPEST_LISTED:
        for key, item in value.items():
            yield from paths_in(item, (*path, str(key)))
    elif isinstance(value, list) and value and isinstance(value[0], dict) and len(path) < _DEEPEST_LISTED:
        yield from paths_in(value[0], (*path, "0"))
    elif path:
        yield ".".join(path), value
