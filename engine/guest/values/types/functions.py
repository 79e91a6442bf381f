"""A pure function as an argument, written as a checked expression such as `len` or `lambda x: x % 2 == 0`.

Only `from_plain` evaluates one. Shapes are also made outside the jail, so they go by the text alone.
"""

from __future__ import annotations

import ast
import builtins
import collections.abc
import math
import operator
import re
import types
import typing
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from ..shape import SearchRandom, Shape
from .base import Example, Infer, Read, Smaller, Write, dotted_name
from .library import Described

only_in_inputs = True

# Functions that can stand in for each other, by their arguments and their role.
_FAMILIES = {
    ("number", "test"): (
        *("lambda x: x % 2 == 0", "lambda x: x > 2", "lambda x: x % 2 == 1", "lambda x: x < 5"),
        *("lambda x: x == 0", "lambda x: True", "lambda x: False"),
    ),
    ("number", "map"): ("abs", "lambda x: x + 1", "lambda x: x % 3", "operator.neg", "lambda x: x * 2", "lambda x: x"),
    ("text", "test"): ("str.isalpha", "lambda s: len(s) > 3", "str.islower", "str.isdigit", "lambda s: 'a' in s"),
    ("text", "map"): ("str.lower", "str.upper", "lambda s: s[::-1]", "str.strip", "lambda s: s[:1]"),
    ("text", "measure"): ("len", "lambda s: -len(s)", "lambda s: len(s) % 2"),
    # Each gives the same result in whichever order it is applied to many items.
    ("two", "combine"): ("operator.add", "max", "operator.mul", "min"),
    ("two", "order"): ("operator.lt", "operator.gt"),
    ("two", "match"): ("operator.eq", "lambda a, b: a % 2 == b % 2"),
    ("two", "subtract"): ("operator.sub", "lambda a, b: b - a"),
    ("none", "make"): ("lambda: 0", "lambda: 1", "lambda: 7"),
}
_PURE_BUILTINS = """abs all any bin bool bytes chr dict divmod float frozenset hex int isinstance len list max min ord
    pow repr round set sorted str sum tuple"""
_NAMES = {name: getattr(builtins, name) for name in _PURE_BUILTINS.split()} | {"math": math, "operator": operator}
_OPERATORS = "abs add and_ concat contains eq floordiv ge getitem gt itemgetter le lt mod mul ne neg not_ or_ pow sub"
_TEXT_METHODS = frozenset(name for name in vars(str) if not name.startswith(("_", "format")))
_MEMBERS = frozenset(
    (
        *(f"operator.{name}" for name in (*_OPERATORS.split(), "truediv", "truth", "xor")),
        *(f"math.{name}" for name in vars(math) if not name.startswith("_")),
        *(f"str.{name}" for name in _TEXT_METHODS),
    )
)
_METHODS = _TEXT_METHODS | {"get", "keys", "values", "items", "bit_length", "is_integer", "weekday"}
_NODES = (
    *(ast.Lambda, ast.arguments, ast.arg, ast.Name, ast.Attribute, ast.Constant, ast.Call, ast.keyword, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.operator, ast.unaryop, ast.boolop, ast.cmpop),
    *(ast.Subscript, ast.Slice, ast.Tuple, ast.List, ast.Set, ast.Dict, ast.JoinedStr, ast.FormattedValue),
)
_is_internal = re.compile(r"_|(?:gi|cr|ag|tb|co|f)_|format").match  # attributes that lead to frames and code
_LONGEST = 200

_unread_sources: list[str] = []
_texts: dict[tuple[Any, ...], str] = {}  # by the fingerprint of their code


def look_in(source: str) -> None:
    """Python keeps no text of a lambda, so `to_plain` knows only those of the sources that are named here."""
    _unread_sources.append(source)


def _fingerprint(code: types.CodeType) -> tuple[Any, ...]:
    return code.co_code, repr(code.co_consts), code.co_names, code.co_varnames, code.co_argcount


def _remember(node: ast.Lambda | ast.FunctionDef, text: str) -> None:
    # A method of a name that the module imports is compiled in another way.
    for imports in ("", "import math\n", "import operator\n", "import math, operator\n"):
        module = compile(imports + ast.unparse(node), "<function>", "exec")
        _texts.update((_fingerprint(code), text) for code in module.co_consts if type(code) is types.CodeType)


def _read_sources() -> None:
    while _unread_sources:
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(_unread_sources.pop())):
                match node:
                    case ast.Lambda(arguments, body) | ast.FunctionDef(_, arguments, [ast.Return(ast.expr() as body)]):
                        plain = ", ".join(one.arg for one in arguments.args)
                        text = f"lambda{plain and ' '}{plain}: {ast.unparse(body)}"
                        if _is_pure(text):
                            _remember(node, text)


@cache
def _is_pure(text: str) -> bool:
    """Whether the expression is a function that can only work out a result from its arguments."""
    try:
        tree = ast.parse(text, mode="eval").body if len(text) <= _LONGEST else None
    except (SyntaxError, ValueError):
        return False
    if not isinstance(tree, ast.Lambda) and not text.startswith("operator.itemgetter("):
        return text in _MEMBERS or callable(_NAMES.get(text))
    nodes = list(ast.walk(tree)) if tree else []
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        match node:
            case ast.Name(name) if name not in own and name not in _NAMES:
                return False
            case ast.Attribute(ast.Name("math" | "operator" | "str" as owner), name):
                if f"{owner}.{name}" not in _MEMBERS:
                    return False
            case ast.Attribute(_, name) if _is_internal(name):
                return False
            case ast.Call(ast.Attribute(_, name) as called) if name not in _METHODS:
                if dotted_name(called) not in _MEMBERS:
                    return False
    return bool(nodes) and all(isinstance(node, _NODES) for node in nodes)


def to_plain(value: Any) -> str | None:
    kind = type(value)
    if kind is types.FunctionType:
        code, scope = value.__code__, value.__globals__
        is_shadowed = any(scope.get(name, _NAMES[name]) is not _NAMES[name] for name in _NAMES.keys() & code.co_names)
        if is_shadowed or value.__closure__ or value.__defaults__:
            return None
        _read_sources()
        return _texts.get(_fingerprint(code))
    if kind is operator.itemgetter:
        return repr(value) if _is_pure(repr(value)) else None
    if kind in (type, types.BuiltinFunctionType, types.MethodDescriptorType):
        name = value.__name__
        texts = (name, f"operator.{name}", f"math.{name}", f"str.{name}")
        return next((text for text in texts if _is_pure(text) and from_plain(text, {}) is value), None)
    return None


def from_plain(data: Any, module: dict[str, Any]) -> Any:
    return _evaluated(data)


@cache
def _evaluated(text: str) -> Any:
    if not _is_pure(text):
        raise ValueError(f"{text!r:.60} is not a pure function")
    function = eval(text, {"__builtins__": {}, **_NAMES})
    if type(function) is types.FunctionType:
        _texts[_fingerprint(function.__code__)] = text
    return function


def shape(samples: list[Any], infer: Infer) -> Shape:
    return _Functions(samples)


def examples(hint: Any, example: Example) -> list[Any] | None:
    """Where the hint leaves it open, the first of each family come first, so that the reference accepts some."""
    if (typing.get_origin(hint) or hint) not in (collections.abc.Callable, callable):
        return None
    given, result = typing.get_args(hint) or (..., Any)
    takes = {"number", "text", "two", "none"}
    if type(given) is list and len(given) == 1:
        takes = {"number"} if given[0] in (int, float) else {"text"} if given[0] is str else {"number", "text"}
    elif type(given) is list:
        takes = {0: {"none"}, 2: {"two"}}.get(len(given), set())
    roles = {"test", "order", "match"} if result is bool else {"map", "measure", "combine", "make"}
    roles |= {"test"} if given is ... or result in (Any, object) else set()
    roles -= {"measure"} if result is str else set()
    families = [
        texts
        for (taken, role), texts in _FAMILIES.items()
        if taken in takes and role in roles and not (role == "map" and result in _NOT_GIVEN_BY[taken])
    ]
    return [_evaluated(texts[at]) for at in range(3) for texts in families if at < len(texts)] or None


_NOT_GIVEN_BY = {"number": (str,), "text": (int, float)}  # the results that no map of such an argument has


def write(data: Any, write: Write) -> str:
    if not _is_pure(data):
        raise ValueError("it is not a pure function")
    return str(data)


def read(node: ast.expr, read: Read) -> str | None:
    if _is_pure(text := ast.unparse(node)):
        return text
    if isinstance(node, ast.Lambda):
        raise ValueError("a lambda may use only its arguments, operators and pure built-in functions")
    return None


def smaller(data: Any, smaller: Smaller) -> Iterator[str]:
    return iter(_relatives(data))


@cache
def _relatives(text: str) -> tuple[str, ...]:
    """The family that a function belongs to or resembles. Empty if that is not clear."""
    if family := next((texts for texts in _FAMILIES.values() if text in texts), None):
        return family
    if text.startswith("str.is") or text in ("bool", "operator.truth", "operator.not_"):
        return _FAMILIES["text" if text.startswith("str.") else "number", "test"]
    node = ast.parse(text, mode="eval").body if _is_pure(text) else None
    if not isinstance(node, ast.Lambda) or len(node.args.args) not in (1, 2):
        return ()
    if len(node.args.args) == 2:
        spelt = ast.unparse(node.body)
        for parameter, letter in zip(node.args.args, "AB", strict=True):
            spelt = re.sub(rf"\b{parameter.arg}\b", letter, spelt)
        roles = {r"A [+*] B|(max|min)\(A, B\)": "combine", "A [<>] B": "order", "A == B": "match", "A - B": "subtract"}
        return next((_FAMILIES["two", role] for form, role in roles.items() if re.fullmatch(form, spelt)), ())
    parts = list(ast.walk(node.body))
    is_test = isinstance(node.body, ast.Compare) or bool(re.search(r"\.(is\w+|\w+swith)\([^()]*\)$", text))
    constants = {type(part.value) for part in parts if isinstance(part, ast.Constant)}
    if not any(isinstance(part, ast.Call | ast.Attribute | ast.Subscript | ast.Tuple | ast.List) for part in parts):
        is_arithmetic = constants <= {int, float} and isinstance(node.body, ast.BinOp | ast.UnaryOp | ast.Compare)
        return _FAMILIES["number", "test" if is_test else "map"] if is_arithmetic else ()
    owners = [getattr(part.value, "id", "") for part in parts if getattr(part, "attr", "") in _TEXT_METHODS]  # type: ignore[attr-defined]
    return _FAMILIES["text", "test"] if is_test and node.args.args[0].arg in owners else ()


class _Functions(Described):
    """The samples, and the families that they belong to."""

    def __init__(self, samples: list[str]) -> None:
        self._all = list(dict.fromkeys([*samples, *(text for sample in samples for text in _relatives(sample))]))
        super().__init__(samples, f"one of {len(self._all)} functions, such as {samples[0]}")

    def mutate(self, value: str, rng: SearchRandom) -> str:
        return rng.pick((rng.roll() < 0.7 and _relatives(value)) or self._all)

    def corners(self, value: str) -> Iterator[str]:
        return iter(_relatives(value))

    def tolerates(self, value: Any) -> bool:
        return value in self._all
