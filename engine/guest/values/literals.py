"""Values as text: the one form in which inputs and outputs are stored, shown and compared.

The text is a Python literal. Sets are sorted, infinity is `1e999`, huge ints are hex and subclasses are written as
their plain type. The only calls are `set()`, `frozenset({...})` and `float('nan')`. A value of a type that `types`
registers is written as its tagged dict, or as a tagged pair where it must be hashable.
"""

from __future__ import annotations

import ast
import json
import marshal
import math
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from .types import tagged, tagged_argument
from .types.base import NotPlain as NotPlain

MAX_DEPTH = 90  # Python's parser refuses literals nested much deeper than 100.
_SHALLOW = 4  # A part this near the top may be checked for depth by itself.
MAX_CHARS = 1 << 24
_DECIMAL_BITS = 14_000  # Just under the 4,300 digits that Python will convert to and from decimal text.

_PLAIN = frozenset((type(None), bool, int, float, complex, str, bytes, list, tuple, dict, set, frozenset))
_ONLY_STR = frozenset((str,))
_LONG_TEXT = 4000  # Anything shorter holds no int that has to be written in hex.
_GUESSED_AT_ONCE = 50  # One text that JSON cannot spell sends this many down the slow path.
_TUPLE_KEY, _INT_KEYS = "#tuple", "#ints"  # Mark the JSON objects that stand for tuples, and for dicts with int keys.

_ONE_KIND_OF_BRACKET = bytes.maketrans(b"({)}", b"[[]]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}"))

_has_complex = re.compile(r"\dj").search
_has_bytes = re.compile(r"""b(?<![^ \[({]b)['"]""").search
_split_at_int_keys = re.compile(r"(?<=[{ ])(-?\d+)(?=:)").split
_brackets = re.compile(r"[][{}]").findall


class TooLarge(NotPlain):
    """The value's text would pass the size limit."""


def encode(value: Any, limit: int = MAX_CHARS, *, as_input: bool = False) -> str:
    """Write a value as a literal of at most `limit` characters, without running any of its own methods.

    In an input, a named tuple, an IntEnum or the like keeps its registered type, since a program may rely on that.
    In an output it is written as the plain value that it equals.
    """
    kind = type(value)
    if kind is bool or value is None or (kind is int and value.bit_length() < 64):
        return repr(value)
    text = repr(value) if kind is str and len(value) <= limit else _trusted_repr(value, limit)
    if text is None:
        text = _Writer(limit, as_input).write(value, 0)
    if len(text) > limit:
        raise TooLarge(f"a value of over {limit:,} characters")
    return text


def is_plain(value: Any) -> bool:
    """Whether the value can be written as part of an input."""
    try:
        return bool(encode(value, as_input=True))
    except NotPlain:
        return False


def _trusted_repr(value: Any, limit: int) -> str | None:
    """The value's `repr`, where that is sure to be our text. A false alarm merely takes the slow path."""
    try:
        # marshal refuses subclasses at C speed. Version 2 would never finish a value that contains itself twice.
        # Its time doubles with each level of sets within sets, which the watchdog has to bound.
        packed = marshal.dumps(value, 4)
        if len(packed) > 9 * limit:
            return None
        if type(value) is list and value and type(value[0]) is str and _ONLY_STR.issuperset(map(type, value)):
            return repr(value)  # Text is what makes the checks below slow, and what gives false alarms.
        # It does accept any buffer, such as a numpy number, as bytes: the tag is "s", with or without its top bit.
        if 0x73 in packed or 0xF3 in packed:
            text = repr(marshal.loads(packed))
            if _has_bytes(text):
                return None
        else:
            text = repr(value)
    except (ValueError, TypeError, RecursionError):
        return None
    if "inf" in text or "nan" in text or "<" in text or "..." in text or "Ellipsis" in text:
        return None
    if "j" in text and _has_complex(text):
        return None
    if "{" in text and (0x3C in packed or 0x3E in packed or 0xBC in packed or 0xBE in packed):  # the tags of sets
        return None
    if len(text) > 2 * MAX_DEPTH and _may_be_too_deep(text):
        return None
    if len(text) > _LONG_TEXT and max(map(len, text.split(","))) > _LONG_TEXT:
        return None
    return text


def _may_be_too_deep(text: str) -> bool:
    """Peel off the innermost brackets, layer by layer. Brackets inside strings make that unreliable."""
    if "'" in text and '"' not in text and "\\" not in text:  # Every quote then begins or ends a string.
        text = "".join(text.split("'")[::2])
    brackets = text.encode().translate(_ONE_KIND_OF_BRACKET, _NOT_BRACKETS)
    if len(brackets) <= MAX_DEPTH:
        return False
    if "'" in text:
        return brackets.count(b"[") > MAX_DEPTH
    return all((brackets := brackets.replace(b"[]", b"")) for _ in range(MAX_DEPTH))


class _Writer:
    def __init__(self, limit: int, as_input: bool = False) -> None:
        self.limit = self.room = limit
        self._as_input = as_input
        self._seen: set[int] = set()
        self._key_of = ""  # the type of the set item or the key that is being written

    def write(self, value: Any, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise NotPlain("a value that contains itself or is nested too deeply")
        kind = type(value)
        if self._as_input and kind not in _PLAIN and (plain := tagged_argument(value, self._seen)):
            return self._tagged(plain, depth)
        text = _scalar(value, kind)
        self.room -= 1 if text is None else len(text)
        if self.room < 0:
            raise TooLarge(f"a value of over {self.limit:,} characters")
        return self._container(value, kind, depth + 1) if text is None else text

    def _items(self, items: Iterable[Any], depth: int) -> list[str]:
        return [self.write(item, depth) for item in items]

    def _key(self, value: Any, depth: int) -> str:
        outer, self._key_of = self._key_of, self._key_of or type(value).__name__
        text = self.write(value, depth)
        self._key_of = outer
        return text

    def _tagged(self, plain: dict[str, Any], depth: int) -> str:
        if self._key_of:
            return self.write(next(iter(plain.items())), depth)
        if depth > _SHALLOW or (text := _trusted_repr(plain, self.limit)) is None:
            return self.write(plain, depth)
        self.room -= len(text)
        return text

    def _container(self, value: Any, kind: type, depth: int) -> str:
        if self._key_of and issubclass(kind, list | dict | set):
            raise NotPlain(f"a {self._key_of} object in a set or as a key")
        if issubclass(kind, list):
            return f"[{', '.join(self._items(list.__iter__(value), depth))}]"
        if issubclass(kind, tuple):
            items = self._items(tuple.__iter__(value), depth)
            return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
        if issubclass(kind, dict):
            pairs = (f"{self._key(key, depth)}: {self.write(item, depth)}" for key, item in dict.items(value))
            return f"{{{', '.join(pairs)}}}"
        if issubclass(kind, set):
            return _braces([self._key(item, depth) for item in set.__iter__(value)]) or "set()"
        if issubclass(kind, frozenset):
            return f"frozenset({_braces([self._key(item, depth) for item in frozenset.__iter__(value)])})"
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(kind, numpy.generic):
            if issubclass(kind, numpy.datetime64 | numpy.timedelta64):  # At the unit of ns, the item would be an int.
                value = value.astype(value.dtype.name.replace("[ns]", "[us]"))
            return self.write(numpy.generic.item(value), depth)
        if not self._as_input and (plain := tagged(value)):
            return self._tagged(plain, depth)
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
        return repr(bytes(bytearray.copy(value)))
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


class _PlainData(ast.NodeTransformer):
    """Where our literals differ from those of `ast.literal_eval`."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        if name not in ("float", "frozenset") or node.keywords or len(node.args) > 1:
            return node
        arguments = [ast.literal_eval(self.visit(argument)) for argument in node.args]
        value: Any = float(*arguments) if name == "float" else frozenset(*arguments)
        return ast.Constant(value)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if node.value is ...:
            raise ValueError("an ellipsis is not plain data")
        return node


def _tuple_or_dict(pairs: dict[str, Any]) -> Any:
    if _TUPLE_KEY in pairs:
        return tuple(pairs[_TUPLE_KEY])
    if _INT_KEYS in pairs:
        del pairs[_INT_KEYS]
        return dict(zip(map(int, pairs), pairs.values(), strict=True))
    return pairs


_scan_json = json.JSONDecoder(object_hook=_tuple_or_dict).raw_decode


def _guess(text: str) -> Any:
    """Respell a literal as JSON for the C scanner. The result is plain data, but may be the wrong data."""
    parts = text.split("'")
    bare = "'".join(parts[::2])  # all that is outside strings
    if ":" in bare:
        bare = '"'.join(_split_at_int_keys(bare)).replace('{"', f'{{"{_INT_KEYS}":0,"')
    if "(" in bare:
        bare = bare.replace(",)", ")").replace("(", f'{{"{_TUPLE_KEY}":[').replace(")", "]}")
    if "e" in bare:
        bare = bare.replace("True", "true").replace("False", "false").replace("None", "null")
    if len(bare) > 2 * MAX_DEPTH and bare.count("[") + bare.count("{") > MAX_DEPTH:
        depths = accumulate(1 if bracket in "[{" else -1 for bracket in _brackets(bare))
        if max(depths) > MAX_DEPTH:
            raise ValueError("how deep is too deep is for Python's parser to say")
    parts[::2] = bare.split("'")
    return _scan_json('"'.join(parts))[0]


def decode(text: str) -> Any:
    """Read a literal without running any code. Raises ValueError, saying why, for anything else."""
    # Python reads the `repr` of plain data back as that data, so a guess whose `repr` is the text is proven right.
    if '"' not in text:
        try:
            value = _guess(text)
            if repr(value) == text:
                return value
        except (ValueError, TypeError, RecursionError):
            pass
    return _parse(text)


def decode_all(texts: Sequence[str]) -> list[Any]:
    """As `decode` on each text, but several times as quick on many short ones. Equal texts give one object."""
    guessable = [text for text in texts if '"' not in text and "\\" not in text]
    proven: dict[str, Any] = {}
    for at in range(0, len(guessable), _GUESSED_AT_ONCE):
        try:
            values = _guess(f"[{', '.join(guessable[at : at + _GUESSED_AT_ONCE])}]")
            proven.update(zip(map(repr, values), values, strict=True))
        except (ValueError, TypeError, RecursionError):
            continue
    return [proven[text] if text in proven else decode(text) for text in texts]


def _parse(text: str) -> Any:
    try:
        tree: Any = ast.parse(text.strip(), mode="eval")
        special = "float(" in text or "frozenset(" in text or "..." in text
        return ast.literal_eval(_PlainData().visit(tree) if special else tree)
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


def is_quoted(value: object) -> bool:
    """Whether it is a string that has double quotation marks around its content."""
    return type(value) is str and len(value) > 1 and value[0] == value[-1] == '"'
