"""Values as text: the one form in which inputs and outputs are stored, shown and compared.

The text is a Python literal. Sets are sorted, infinity is `1e999`, huge ints are hex and subclasses are written as
their plain type. The only calls are `set()`, `frozenset({...})` and `float('nan')`.
"""

from __future__ import annotations

import ast
import marshal
import math
import re
from collections.abc import Iterable
from typing import Any

MAX_DEPTH = 90  # Python's parser refuses literals nested much deeper than 100.
MAX_CHARS = 1 << 24
_DECIMAL_BITS = 14_000  # Just under the 4,300 digits that Python will convert to and from decimal text.

# Where `repr` of plain data may differ from our text. A string that happens to match merely takes the slow path.
_needs_care = re.compile(r"[{<]|inf|nan|Ellipsis|bytearray|array\(|[\d]j|[\[(]{20}").search


class NotPlain(ValueError):
    """The value has no literal. The message says which part of it is to blame."""


class TooLarge(NotPlain):
    """The value's text would pass the size limit."""


def encode(value: Any, limit: int = MAX_CHARS) -> str:
    """Write a value as a literal of at most `limit` characters, without running any of its own methods."""
    kind = type(value)
    if kind is bool or value is None or (kind is int and value.bit_length() < 64):
        return repr(value)
    try:
        # marshal accepts only exact built-in types, so it proves at C speed that `repr` can be trusted.
        packed = marshal.dumps(value, 2)
        if len(packed) > 9 * limit:
            raise TooLarge(f"a value of over {limit:,} characters")
        text = repr(value)
    except TooLarge:
        raise
    except (ValueError, RecursionError):
        text = _Writer(limit).write(value, 0)
    else:
        if kind is not str and (_needs_care(text) or len(text) > 4000):
            text = _Writer(limit).write(value, 0)
    if len(text) > limit:
        raise TooLarge(f"a value of over {limit:,} characters")
    return text


class _Writer:
    def __init__(self, limit: int) -> None:
        self.limit = self.room = limit

    def write(self, value: Any, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise NotPlain("a value that contains itself or is nested too deeply")
        kind = type(value)
        text = _scalar(value, kind)
        self.room -= 1 if text is None else len(text)
        if self.room < 0:
            raise TooLarge(f"a value of over {self.limit:,} characters")
        return self._container(value, kind, depth + 1) if text is None else text

    def _items(self, items: Iterable[Any], depth: int) -> list[str]:
        return [self.write(item, depth) for item in items]

    def _container(self, value: Any, kind: type, depth: int) -> str:
        if issubclass(kind, list):
            return f"[{', '.join(self._items(list.__iter__(value), depth))}]"
        if issubclass(kind, tuple):
            items = self._items(tuple.__iter__(value), depth)
            return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
        if issubclass(kind, dict):
            pairs = (f"{self.write(key, depth)}: {self.write(item, depth)}" for key, item in dict.items(value))
            return f"{{{', '.join(pairs)}}}"
        if issubclass(kind, set):
            return _braces(self._items(set.__iter__(value), depth)) or "set()"
        if issubclass(kind, frozenset):
            return f"frozenset({_braces(self._items(frozenset.__iter__(value), depth))})"
        if kind.__module__ == "numpy" and kind.__name__ != "ndarray" and hasattr(kind, "item"):
            return self.write(value.item(), depth)
        raise NotPlain(f"a {kind.__name__} object")


def _braces(items: list[str]) -> str:
    """Sort by length first, so that non-negative numbers come out in numeric order."""
    return f"{{{', '.join(sorted(items, key=lambda text: (len(text), text)))}}}" if items else ""


def _scalar(value: Any, kind: type) -> str | None:
    if value is None or kind is bool:
        return repr(value)
    if issubclass(kind, int):
        return int.__repr__(value) if int.bit_length(value) < _DECIMAL_BITS else hex(int.__index__(value))
    if issubclass(kind, str):
        return str.__repr__(value)
    if issubclass(kind, float):
        return _float(float.__float__(value))
    if issubclass(kind, bytes):
        return bytes.__repr__(value)
    if issubclass(kind, bytearray):
        return repr(bytes(memoryview(value)))
    if issubclass(kind, complex):
        number = complex.__complex__(value)
        if number != number:
            raise NotPlain("a complex NaN")
        # Adding 0.0 drops the sign of a zero, which a literal cannot keep.
        return f"({_float(number.real + 0.0)}{'-' if number.imag < 0 else '+'}{_float(abs(number.imag))}j)"
    return None


def _float(number: float) -> str:
    if math.isfinite(number):
        return repr(number)
    return "float('nan')" if number != number else "1e999" if number > 0 else "-1e999"


class _AllowedCalls(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        if name not in ("float", "frozenset") or node.keywords or len(node.args) > 1:
            return node
        arguments = [ast.literal_eval(self.visit(argument)) for argument in node.args]
        value: Any = float(*arguments) if name == "float" else frozenset(*arguments)
        return ast.Constant(value)


def decode(text: str) -> Any:
    """Read a literal without running any code. Raises ValueError, saying why, for anything else."""
    try:
        tree: Any = ast.parse(text.strip(), mode="eval")
        return ast.literal_eval(_AllowedCalls().visit(tree) if "float(" in text or "frozenset(" in text else tree)
    except SyntaxError as error:
        raise ValueError(f"not a Python literal: {error.msg} at column {error.offset}") from error
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError("not a Python literal: use numbers, strings, lists, tuples, sets and dicts only") from error
    except (RecursionError, MemoryError) as error:
        raise ValueError("not a Python literal: it is nested too deeply") from error


def freeze(value: Any) -> bytes:
    """Pack plain data so that `thaw` gives a fresh copy. Like text, and unlike pickle, it forgets aliasing."""
    return marshal.dumps(value, 2)


thaw = marshal.loads
