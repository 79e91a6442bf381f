"""Reading a function's annotations. Each part of each is resolved alone, so one unknown name loses nothing else.

Annotations are evaluated, so this must only ever run in a jail.
"""

from __future__ import annotations

import ast
import builtins
import re
import sys
import types
import typing
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, get_args, get_origin

from ...values.signature import Signature, declared

_MOST_INDIRECTIONS = 20  # An alias may be defined as itself.
_QUALIFIERS = ("Final", "ClassVar", "Required", "NotRequired", "ReadOnly")


class Unknown(type):
    """Stands for a name that could not be resolved. Like a class, it can be subscripted and be part of a union."""

    def __getitem__(cls, _: object) -> Unknown:
        return cls

    def __getattr__(cls, name: str) -> Unknown:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unknown(f"{cls.__name__}.{name}", (), {})


class _Names(dict[str, Any]):
    """A module's names, with those that it imports or defines only for type checkers or inside a function."""

    def __init__(self, module: dict[str, Any], source: str) -> None:
        self._module, self._source = module, source

    def __missing__(self, name: str) -> Any:
        if name in self._module:
            return self._module[name]
        if hasattr(builtins, name):
            return getattr(builtins, name)
        for statement in self._for_checkers.pop(name, ()):
            with suppress(Exception):
                if name not in self:
                    exec(compile(ast.Module([statement], []), "<hints>", "exec"), dict(self._module), self)
        return self.setdefault(name, getattr(typing, name, None) or Unknown(name, (), {}))

    @cached_property
    def _for_checkers(self) -> dict[str, list[ast.stmt]]:
        """The statements under `if TYPE_CHECKING` and the imports in functions, by the name that each binds."""
        found: dict[str, list[ast.stmt]] = {}
        for node in ast.walk(ast.parse(self._source if re.search(r"TYPE_CHECKING|[ \t]import ", self._source) else "")):
            statements: list[ast.stmt] = [node] if isinstance(node, ast.Import | ast.ImportFrom) else []
            if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
                statements = node.body
            for statement in statements:
                for name in filter(None, map(_bound_name, ast.walk(statement))):
                    found.setdefault(name, []).append(statement)
        return found


def _bound_name(node: ast.AST) -> str:
    match node:
        case ast.alias(name, other):
            return other or name.partition(".")[0]
        case ast.Name(name, ast.Store()) | ast.ClassDef(name):
            return name
    return ""


class Hints:
    """The annotations of a function, a method or a constructor. `source` is the text of its module."""

    def __init__(self, function: Callable[..., Any], source: str = "") -> None:
        self.signature = Signature(function)
        inner = declared(function.__init__ if isinstance(function, type) else function)  # type: ignore[misc]
        module = sys.modules.get(getattr(function, "__module__", ""))
        own = vars(module) if module and isinstance(function, type) else getattr(inner, "__globals__", {})
        self.names = _Names(own, source)
        self.names.update({one.__name__: one for one in getattr(inner, "__type_params__", ())})
        self.of: dict[str, Any] = {}  # by parameter, and for `*args` or `**kwargs` the hint of one value
        for one in self.signature.parameters:
            if one.annotation is not one.empty:
                self.of[one.name] = _Union((one.annotation, None)) if one.default is None else one.annotation
        if self.signature.parameters and (registered := _dispatched(function)):
            first = self.signature.parameters[0].name
            if Any not in (own_types := self.members(self.of.get(first, object))):
                registered += own_types
            self.of[first] = _Union(registered)

    def members(self, hint: Any) -> list[Any]:
        """The types of which a value must have one: a single type unless the hint is a union.

        None of them is a string, an alias, a NewType, a TypeVar or Annotated, though their arguments may be.
        """
        return [member for member, _ in self.annotated(hint)]

    def annotated(self, hint: Any, notes: tuple[Any, ...] = (), depth: int = 0) -> list[tuple[Any, tuple[Any, ...]]]:
        """The members, each with what `Annotated` adds to it."""
        origin, arguments = get_origin(hint), get_args(hint)
        if depth > _MOST_INDIRECTIONS:
            return []
        if isinstance(hint, str | typing.ForwardRef):
            inner = [self._evaluated(hint)]
        elif isinstance(hint, _Union) or origin in (typing.Union, types.UnionType):
            inner = list(arguments or hint)
        elif origin is typing.Annotated:
            inner, notes = [arguments[0]], (*notes, *arguments[1:])
        elif getattr(origin, "_name", "") in _QUALIFIERS:
            inner = [arguments[0]]
        elif isinstance(hint, typing.TypeVar):
            # Each place that names it must have the same one of its constraints, so only one is used.
            inner = [str if str in hint.__constraints__ else (*hint.__constraints__, hint.__bound__ or Any)[0]]
        elif isinstance(hint, typing.NewType):
            inner = [hint.__supertype__]
        elif type(alias := origin or hint).__name__ == "TypeAliasType":
            inner = [self._alias_value(alias, arguments)]
        else:
            plain = type(None) if hint is None else Any if hint is object else hint
            return [(str if plain is typing.LiteralString else plain, notes)]
        return [found for one in inner for found in self.annotated(one, notes, depth + 1)]

    def fields(self, hint: Any) -> dict[str, Any]:
        """The hint of each field of a class, with a generic class's arguments filled in."""
        owner = get_origin(hint) or hint
        given = dict(zip(getattr(owner, "__parameters__", ()), get_args(hint), strict=False))
        found = ChainMap(*(getattr(base, "__annotations__", {}) for base in owner.__mro__))
        return {name: _filled(self._evaluated(one), given) for name, one in found.items()}

    def required_keys(self, hint: Any) -> set[str]:
        """Of a TypedDict, which itself overlooks `Required` and `NotRequired` in annotations that are strings."""
        stated = {name: getattr(get_origin(one), "_name", "") for name, one in self.fields(hint).items()}
        usual = (get_origin(hint) or hint).__required_keys__
        return {key for key, word in stated.items() if word == "Required" or (key in usual and word != "NotRequired")}

    def _alias_value(self, alias: Any, arguments: tuple[Any, ...]) -> Any:
        try:
            return _filled(alias.__value__, dict(zip(alias.__type_params__, arguments, strict=False)))
        except Exception:
            return Unknown(alias.__name__, (), {})

    def _evaluated(self, hint: Any) -> Any:
        if not isinstance(hint, str | typing.ForwardRef):
            return hint
        text = hint if isinstance(hint, str) else hint.__forward_arg__
        home = sys.modules.get(getattr(hint, "__forward_module__", None) or "")
        is_foreign = home is not None and text.partition("[")[0] in vars(home)
        return self._value(text, _Names(vars(home), "") if is_foreign else self.names)

    def _value(self, text: str, names: _Names) -> Any:
        with suppress(Exception):
            return eval(text, {}, names)
        with suppress(SyntaxError, ValueError):
            match ast.parse(text, mode="eval").body:
                case ast.BinOp(left, ast.BitOr(), right):  # A type checker also allows `"Node" | None`.
                    return _Union(self._value(ast.unparse(side), names) for side in (left, right))
                case ast.Subscript(generic):  # as with a class that is generic only in its stubs
                    return self._value(ast.unparse(generic), names)
        return Unknown(text, (), {})


class _Union(tuple[Any, ...]):
    """A union of hints that need not be resolved yet."""


def is_typed_dict(hint: Any) -> bool:
    owner = get_origin(hint) or hint
    return isinstance(owner, type) and issubclass(owner, dict) and hasattr(owner, "__required_keys__")


def _filled(hint: Any, given: dict[Any, Any]) -> Any:
    if isinstance(hint, typing.TypeVar):
        return given.get(hint, hint)
    variables = getattr(hint, "__parameters__", ()) if given and get_origin(hint) else ()
    return hint[tuple(given.get(one, one) for one in variables)] if variables else hint


def _dispatched(function: Any) -> list[Any]:
    """The types that are registered with a `functools.singledispatch` function."""
    while function and not (hasattr(function, "dispatch") and hasattr(function, "registry")):
        function = getattr(function, "__wrapped__", None)
    return [kind for kind in function.registry if kind is not object] if function else []
