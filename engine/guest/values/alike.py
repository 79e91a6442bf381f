"""The closer comparison of two versions of one program, where nothing says that a difference does not matter."""

from __future__ import annotations

import math
import re
from typing import Any

_split_at_floats = re.compile(r"(\d+\.\d+(?:e[-+]?\d+)?)").split
_FULL_FLOAT_CHARS = 15  # A shorter number was rounded on purpose.
_LAST_DIGITS = 1e-12
_OBJECT = "$type:object"


def same_text(one: str, other: str) -> bool:
    """Equal, apart from the last digits of floats that are written in full."""
    ours, theirs = _split_at_floats(one), _split_at_floats(other)
    return ours[::2] == theirs[::2] and all(
        a == b or (max(len(a), len(b)) >= _FULL_FLOAT_CHARS and math.isclose(float(a), float(b), rel_tol=_LAST_DIGITS))
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def same_types(one: Any, other: Any, *, ordered: bool, dict_order: bool) -> bool:
    """For plain data that compares equal: whether it also has the same type at every depth. 1, 1.0 and True differ."""

    def walk(one: Any, other: Any) -> bool:
        kind = type(one)
        if kind is not type(other):
            return False
        if kind is dict and one.keys() == other.keys() == {_OBJECT}:  # The order of its attributes is no part of it.
            ours, theirs = (sorted(value[_OBJECT][1], key=lambda field: str(field[0])) for value in (one, other))
            return [name for name, _ in ours] == [name for name, _ in theirs] and walk(ours, theirs)
        if kind is dict:
            if one.keys() != other.keys():  # They are floats that differ in their last digits.
                return True
            keys = list(one) == list(other) and walk(list(one), list(other)) if dict_order else walk({*one}, {*other})
            return keys and all(walk(held, other[key]) for key, held in one.items())
        if kind in (set, frozenset) or (kind in (list, tuple) and not ordered):
            return set(map(type, one)) == set(map(type, other))
        return kind not in (list, tuple) or all(map(walk, one, other))

    return walk(one, other)
