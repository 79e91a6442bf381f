"""Reading literals of Python, C, C++, Rust and Go as plain data, leniently and without running anything."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from fuzzeval.engine.regexes import Regex

_DEEPEST, _LARGEST, _WIDEST_BITS = 40, 100_000, 4096
_GAP = Regex(r"(?:\s+|//[^\n]*|#[^\n]*|/\*.{0,2000}?\*/)*", re.DOTALL)
_NUMBER = Regex(
    r"(?:(0[xX][\da-fA-F_]+|0[bB][01_]+|0o[0-7_]+)"
    r"|((?:\d+(?:[_']\d+)*(?:\.\d[\d_]*|\.(?=[fF]\b|[eE][-+]?\d|[,)\]};]))?|\.\d+)(?:[eE][-+]?\d+)?))"
    r"_?([iu](?:8|16|32|64|128|size)|f32|f64|[fF]|[uUlL]{1,3})?(?!\w)",
    re.ASCII,
)
_RAW = Regex(r'R"(\w{0,16})\(|b?r(#{1,9})"|`')
_QUOTE = Regex(r"(b?r|[bLuU]|u8)?(\"\"\"|'''|[\"'“”‘’])")
_CLOSERS = {"“": '”“"', "”": '”"', "‘": "’‘'", "’": "’'"}
_BODIES = {
    **{quote: Regex(rf"((?:[^\\]|\\.)*?)(?:{quote}|(\\?\Z))", re.DOTALL) for quote in ('"""', "'''")},
    **{
        quote: Regex(rf"((?:[^\\\n{ends}]|\\.)*)(?:[{ends}]|())", re.DOTALL)
        for quote, ends in {'"': '"', "'": "'", **_CLOSERS}.items()
    },
}
_ESCAPE = Regex(r"\\(?:([0-7]{1,3})|(x[\da-f]{1,2}|u\{[\da-f]{1,6}\}|(?-i:U)[\da-f]{8}|u[\da-f]{4})|(.))", re.I | re.S)
_ESCAPED = dict(zip("abfnrtv\\'\"?", "\a\b\f\n\r\t\v\\'\"?", strict=True)) | {"\n": ""}
_WORD = Regex(r"[A-Za-z_]\w*")
_CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("None", "nil", "NULL", "null", "nullptr", "nullopt"), None),
    **dict.fromkeys(("INT_MAX", "i32::MAX", "math.MaxInt32"), 2**31 - 1),
    **dict.fromkeys(("INT_MIN", "i32::MIN", "math.MinInt32"), -(2**31)),
}
_TEMPLATE = r"<(?:[\w\s:,*&()]|" * 5 + r"<[\w\s:,]{1,80}>" + "){1,80}>" * 5  # balanced, to six levels
_PATH = Regex(rf"math\.\w+|[A-Za-z_]\w*(?:(?:::)?{_TEMPLATE}|::\w+)*!?")
_GO_TYPE = Regex(r"(?:(?:map)?\[(?:[\w.]{0,20}|interface ?\{\})\]\*?){1,9}(?:interface ?\{\}|[A-Za-z]\w*)")
_SCALAR = (
    r"u?int\d*(?:_t)?|float\d*|double|long|short|unsigned|signed|size_t|char|byte|rune|bool|string|[iuf]\d+|[iu]size"
)
_CAST = Regex(
    rf"\( ?((?:(?:const|void|{_SCALAR})\b ?){{1,4}})((?:[* ]|\(\*\)|\[\w{{0,20}}\]){{0,9}})\) *(?=[-\w\"'({{&.])"
)
_POSTFIX = Regex(
    r"\s{0,200}\.(?:to_string|to_owned|into|to_vec|clone|cloned|copied|as_str|as_slice|c_str|iter|into_iter|unwrap"
    r"|collect(?:::<[\w<>, &]{1,80}>)?)\(\)|\[\.\.\]|\[:\]"
    r"|\s{0,200}\.map\((?:String::from|\|&?(\w+)(?:: ?[&\w]+)?\| ?(?:\*?\1(?:\.(?:to_string|to_owned|into|clone)\(\))?"
    r"|String::from\(\*?\1\)))\)| as (\w+)\b"
)
_OPERATOR = Regex(r"[ \t]{0,9}(\*\*|<<|[+*%]|/(?![/*])|-(?!-*>))[ \t]*")
_OPERATORS: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    "<<": (1, operator.lshift),
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (3, operator.mul),
    "/": (3, operator.truediv),
    "%": (3, operator.mod),
    "**": (4, operator.pow),
}
_SEQUENCES = {"vector", "list", "array", "deque", "set", "unordered_set", "Vec", "VecDeque", "HashSet", "BTreeSet"}
_MAPS = {"map", "unordered_map", "dict", "HashMap", "BTreeMap"}
_TUPLES = {"pair", "tuple", "make_pair", "make_tuple"}
_WRAPPERS = {"Some", "Ok", "Box", "Rc", "any", "strdup"}
_CONSTRUCTORS = _SEQUENCES | _MAPS | _TUPLES | _WRAPPERS | {"String"}


class LiteralReader:
    """A reader of literal values in one text. Its total work is limited in proportion to the text's length."""

    def __init__(self, text: str, names: Mapping[str, Any] | None = None) -> None:
        self.text, self.names = text, {} if names is None else names
        self._at, self._depth, self._work_left = 0, 0, 20 * len(text) + 4 * _LARGEST

    def read(self, at: int) -> tuple[Any, int]:
        self._at, self._depth = at, 0
        try:
            return self._value(), self._at
        except (ArithmeticError, LookupError, TypeError) as error:
            raise ValueError(f"not a value: {error}") from error

    def _spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise ValueError("too large")

    def _take(self, pattern: Regex) -> re.Match[str] | None:
        if found := pattern.match(self.text, self._at):
            self._spend(found.end() - self._at)
            self._at = found.end()
        return found

    def _skip(self, mark: str) -> bool:
        self._take(_GAP)
        there = self.text.startswith(mark, self._at)
        self._at += len(mark) if there else 0
        return there

    def _expect(self, mark: str) -> None:
        if not self._skip(mark):
            raise ValueError(f"expected {mark} at {self._at}")

    def _copy(self, value: Any, depth: int = 0) -> Any:
        self._spend(1 + (len(value) // 8 if isinstance(value, str) else 0))
        if depth > _DEEPEST:
            raise ValueError("too deep")
        if isinstance(value, dict):
            return {key: self._copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)([self._copy(item, depth + 1) for item in value])
        return value

    def _repeated(self, item: Any, count: Any) -> list[Any]:
        if not 0 <= count <= _LARGEST:
            raise ValueError("too large")
        return [self._copy(item) for _ in range(count)]

    def _value(self, binding: int = 0) -> Any:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise ValueError("too deep")
        value, depth = self._signed(), self._depth
        while type(value) in (int, float) and (found := _OPERATOR.match(self.text, self._at)):
            strength = _OPERATORS[found[1]][0]
            if strength <= binding or self.text[found.end() : found.end() + 1] in "\r\n#":
                break
            self._at = found.end()
            try:
                right = self._value(strength - 1 if found[1] == "**" else strength)
            except ValueError:  # prose may go on after a value with a dash or a star
                self._at, self._depth = found.start(), depth
                break
            value = _calculated(value, found[1], right)
        self._depth -= 1
        return value

    def _signed(self) -> Any:
        self._spend(1)
        if self._skip("-") or self._skip("−"):
            return -self._value(3)
        if self._skip("+"):
            return +self._value(3)
        if self._skip("&mut ") or self._skip("&"):
            return self._value(4)
        if cast := self._take(_CAST):
            value = self._value(4)
            return value if cast[2].strip() else _converted(value, cast[1].split()[-1])
        value = self._atom()
        while True:
            if postfix := self._take(_POSTFIX):
                value = _converted(value, postfix[2] or "")
            elif isinstance(value, list | dict) and self.text.startswith("[", self._at):
                self._at += 1
                value = value[self._value()]
                self._expect("]")
            else:
                return value

    def _atom(self) -> Any:
        if number := self._take(_NUMBER):
            return _number(number)
        if raw := self._take(_RAW):
            closer = "`" if raw[0] == "`" else f'"{raw[2]}' if raw[2] else f'){raw[1]}"'
            start, end = self._at, self.text.find(closer, self._at)
            self._spend((len(self.text) if end < 0 else end) - start)
            if end < 0:
                raise ValueError("unclosed string")
            self._at = end + len(closer)
            return self.text[start:end]
        if quote := self._take(_QUOTE):
            body = self._take(_BODIES[quote[2]])
            if not body or body[2] is not None:
                raise ValueError("unclosed string")
            return body[1] if "r" in (quote[1] or "") else _ESCAPE.sub(_unescaped, body[1])
        if kind := self._take(_GO_TYPE):
            return self._composite(kind[0])
        if self._skip("["):
            return self._items("]")
        if self._skip("{"):
            return self._items("}")
        if self._skip("("):
            return self._parenthesised()
        return self._named()

    def _parenthesised(self) -> Any:
        if self._skip(")"):
            return ()
        first = self._value()
        if self._skip(")"):
            return first
        self._expect(",")
        return (first, *self._items(")"))

    def _items(self, closer: str) -> Any:
        items: list[Any] = []
        pairs: dict[Any, Any] = {}
        while not self._skip(closer):
            item = self._value()
            if closer == "}" and self._skip(":"):
                pairs[_key(item)] = self._value()
            elif closer == "]" and not items and self._skip(";"):
                items = self._repeated(item, self._value())
            else:
                items.append(item)
            if not self._skip(","):
                self._expect(closer)
                break
        if items and pairs:
            raise ValueError("neither a list nor a map")
        return pairs or items

    def _composite(self, kind: str) -> Any:
        if self._skip("("):
            value = self._parenthesised()
            return list(value.encode()) if kind == "[]byte" and isinstance(value, str) else list(value or ())
        self._expect("{")
        return self._items("}") or ({} if kind.startswith("map") else [])

    def _made(self) -> Any:
        kind = self._take(_GO_TYPE)
        if not kind:
            raise ValueError("expected a type")
        self._skip(",")
        sizes = self._items(")")
        return {} if kind[0].startswith("map") else self._repeated(zero_of(kind[0].partition("]")[2]), sizes[0])

    def _named(self) -> Any:
        word = _WORD.match(self.text, self._at)
        if word and word[0] in self.names and not self.text.startswith(("(", "::", "![", "{"), word.end()):
            self._at = word.end()
            return self._copy(self.names[word[0]])
        found = self._take(_PATH)
        if not found:
            raise ValueError(f"expected a value at {self._at}")
        path = found[0].removeprefix("std::").removeprefix("boost::").removeprefix("collections::")
        if path.removesuffix("!") in _CONSTANTS:
            if path.endswith("!"):
                self._at -= 1
            return _CONSTANTS[path.removesuffix("!")]
        if path == "vec!" and self._skip("["):
            return self._items("]")
        if path == "make" and self._skip("("):
            return self._made()
        kind = re.split("[<:]", path)[0]
        if kind not in _CONSTRUCTORS and not re.fullmatch(_SCALAR, kind):
            raise ValueError(f"unknown name {path[:40]}")
        if ("<" in path or self.text.startswith("{", self._at)) and self._skip("{"):
            return self._built(kind, path, self._items("}"), braced=True)
        if self.text.startswith(("(", " ("), self._at) and self._skip("("):
            return self._built(kind, path, self._items(")"), braced=False)
        raise ValueError(f"unknown name {path[:40]}")

    def _built(self, kind: str, path: str, items: Any, *, braced: bool) -> Any:
        if "<" not in path and path.partition("::")[2] not in ("", "new", "from", "from_iter", "default"):
            raise ValueError(f"unknown function {path[:40]}")
        if kind in _TUPLES and (braced or len(items) > 1):
            return tuple(items)
        if kind in _SEQUENCES | _MAPS | _TUPLES:
            if items and not braced:
                items = self._contents(path, items)
            if kind in _MAPS:
                return items if isinstance(items, dict) else {_key(key): item for key, item in items}
            return tuple(items) if kind in _TUPLES else list(items)
        if kind in ("string", "String") and all(isinstance(item, str) for item in items) and len(items) < 2:
            return "".join(items)
        if kind == "string" and len(items) == 2:
            return "".join(self._repeated(items[1], items[0]))
        if len(items) == 1 and (kind in _WRAPPERS or re.fullmatch(_SCALAR, kind)):
            return _converted(items[0], kind)
        raise ValueError(f"unknown function {path[:40]}")

    def _contents(self, path: str, arguments: list[Any]) -> Any:
        if type(arguments[0]) is int and "<" in path and len(arguments) < 3:
            return self._repeated(arguments[1] if arguments[1:] else zero_of(path.partition("<")[2]), arguments[0])
        (contents,) = arguments
        return contents


def zero_of(kind: str) -> Any:
    """What a variable of a C++ or Go type holds when it is given nothing."""
    word = re.split(r"[^\w]", kind.removeprefix("std::"))[0]
    if word in _MAPS:
        return {}
    if word in _SEQUENCES or kind.startswith("["):
        return []
    return {"string": "", "bool": False, "char": "\0"}.get(word, _converted(0, word))


def _key(value: Any) -> Any:
    return tuple(map(_key, value)) if isinstance(value, list | tuple) else value


def _number(found: re.Match[str]) -> int | float:
    digits = re.sub("[_']", "", found[1] or found[2])
    if len(digits) > _WIDEST_BITS // 4:
        raise ValueError("too large")
    if found[1]:
        return int(digits, 0)
    return int(digits) if digits.isdigit() and not (found[3] or "").startswith(("f", "F")) else float(digits)


def _unescaped(found: re.Match[str]) -> str:
    if found[3]:
        return _ESCAPED.get(found[3], found[0])
    return chr(int(found[1], 8) if found[1] else int(found[2][1:].strip("{}"), 16))


def _converted(value: Any, kind: str) -> Any:
    if kind.startswith(("float", "double", "f32", "f64")):
        return float(value)
    if re.match(r"u?int|long|short|unsigned|[iu](?:\d|size)", kind):
        if isinstance(value, str):
            return ord(value)
        return int(value)
    return value


def _calculated(left: Any, mark: str, right: Any) -> Any:
    if type(right) not in (int, float):
        raise ValueError("not a number")
    if mark in ("**", "<<") and abs(right) * (math.log2(abs(left) + 1) if mark == "**" else 1) > _WIDEST_BITS:
        raise ValueError("too large")
    if mark == "/" and type(left) is type(right) is int and left % right == 0:
        return left // right
    result = _OPERATORS[mark][1](left, right)
    if isinstance(result, complex) or (isinstance(result, int) and result.bit_length() > _WIDEST_BITS):
        raise ValueError("out of range")
    return result


def parse_value(text: str) -> Any:
    """The value that the whole text spells. Raises ValueError if it spells none."""
    value, end = LiteralReader(text).read(0)
    gap = _GAP.match(text, end)
    if not gap or gap.end() < len(text):
        raise ValueError(f"more after the value, at {end}")
    return value
