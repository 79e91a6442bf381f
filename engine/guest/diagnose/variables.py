"""A frame's variables as short texts. None of the program's own code is run, and no value is changed."""

from __future__ import annotations

import dis
import reprlib
from collections import deque
from functools import cache
from itertools import islice
from types import CodeType, FrameType, ModuleType
from typing import Any

from ..protocols import Variables

_CHARS, _ITEMS, _LEVELS, _MOST_VARIABLES = 120, 12, 3, 40
_PLAIN = (float, bool, complex, range, type(None))
_PLAIN_MODULES = ("fractions", "decimal", "datetime", "re")
_SIZED = (list, tuple, set, frozenset, dict, deque)


def _attributes(value: Any) -> dict[str, Any]:
    try:
        held = object.__getattribute__(value, "__dict__")
    except AttributeError:
        slots = getattr(type(value), "__slots__", ())
        held = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return held if type(held) is dict else {}


class _Short(reprlib.Repr):
    """Unlike its base, it keeps a dict's order and never sorts, which would be slow and could call the program."""

    def repr1(self, x: Any, level: int) -> str:
        kind = type(x)
        if kind is int:
            return self.repr_int(x, level) if x.bit_length() < 2000 else f"<an int of {x.bit_length():,} bits>"
        if kind is str:
            return self.repr_str(x, level)
        if kind in (bytes, bytearray):
            return repr(x[:_CHARS])
        is_numpy_number = kind.__module__ == "numpy" and not hasattr(kind, "__len__")
        if kind in _PLAIN or kind.__module__ in _PLAIN_MODULES or is_numpy_number:
            return repr(x)[:_CHARS]
        if base := next((base for base in _SIZED if issubclass(kind, base)), None):
            text = self._items(x, base, level)
            return text if kind is base and kind not in (frozenset, deque) else f"{kind.__name__}({text})"
        if issubclass(kind, BaseException) and level > 0:
            return f"{kind.__name__}({', '.join(self.repr1(one, level - 1) for one in x.args[:_ITEMS])})"
        if level <= 0 or callable(x) or not (held := _attributes(x)):
            return f"<{kind.__name__}>"
        fields = (f"{name}={self.repr1(value, level - 1)}" for name, value in islice(held.items(), _ITEMS))
        return f"{kind.__name__}({', '.join(fields)})"

    def _items(self, x: Any, base: Any, level: int) -> str:
        count, room = base.__len__(x), _CHARS if level > 0 else 0
        parts: list[str] = []
        for item in islice(dict.items(x) if base is dict else base.__iter__(x), _ITEMS):
            if room <= 0:
                break
            parts.append(": ".join(self.repr1(one, level - 1) for one in (item if base is dict else (item,))))
            room -= len(parts[-1])
        if len(parts) < count:
            parts.append(f"… {count:,} in all" if level == _LEVELS else "…")
        if base is tuple:
            return f"({', '.join(parts)}{',' * (count == 1)})"
        if base is set and not count:
            return "set()"
        return f"[{', '.join(parts)}]" if base in (list, deque) else f"{{{', '.join(parts)}}}"


_short = _Short()
_short.maxstring = _CHARS


def short(value: Any) -> str:
    try:
        return _short.repr1(value, _LEVELS)[: 3 * _CHARS]
    except Exception:  # An error in a tracer would be raised in the program.
        return f"<{type(value).__name__}>"


@cache
def _assigned(code: CodeType) -> set[str]:
    return {one.argval for one in dis.get_instructions(code) if one.opname in ("STORE_NAME", "STORE_GLOBAL")}


def shown_variables(frame: FrameType) -> Variables:
    """Of a module, only those that its own lines assign. Each attribute of `self` counts as a variable."""
    held: dict[str, Any] = {}
    is_module = frame.f_code.co_name == "<module>"
    for name, value in list(frame.f_locals.items()):
        if name == "self":
            held |= {f"self.{field}": one for field, one in _attributes(value).items()}
        elif name.isidentifier() and name[:2] != "__" and (not is_module or name in _assigned(frame.f_code)):
            held[name] = value
    shown = ((name, value) for name, value in held.items() if not (callable(value) or type(value) is ModuleType))
    return {name: short(value) for name, value in islice(shown, _MOST_VARIABLES)}
