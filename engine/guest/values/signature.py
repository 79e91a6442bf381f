"""Between the ways a function can be called and the one form of an input."""

from __future__ import annotations

import inspect
import keyword
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from .literals import decode, encode, is_plain

_MOST_DECORATORS = 10


class Input(NamedTuple):
    """Positional arguments, followed by the values of those that `keywords` names."""

    values: tuple[Any, ...]
    keywords: tuple[str, ...] = ()

    @classmethod
    def of(cls, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Input:
        return cls((*args, *kwargs.values()), tuple(kwargs))

    @classmethod
    def read(cls, text: str, kwargs_text: str = "") -> Input:
        return cls.of(decode(text), decode(kwargs_text) if kwargs_text else {})

    def split(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        positional = len(self.values) - len(self.keywords)
        return self.values[:positional], dict(zip(self.keywords, self.values[positional:], strict=True))

    def texts(self) -> tuple[str, str]:
        if not self.keywords:
            return encode(self.values, as_input=True), ""
        args, kwargs = self.split()
        return encode(args, as_input=True), encode(kwargs, as_input=True)


def call(function: Callable[..., Any], values: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    args, kwargs = Input(values, keywords).split()
    return function(*args, **kwargs)


def declared(function: Any) -> Any:
    """The function as it is written under its decorators, whether or not they use `functools.wraps`."""
    for _ in range(_MOST_DECORATORS):
        if isinstance(function, MethodType):
            return MethodType(declared(function.__func__), function.__self__)
        if hasattr(function, "__signature__") or isinstance(function, type):
            break
        if not (inner := getattr(function, "__wrapped__", None) or _decorated_by(function)):
            break
        function = inner
    return function


def _decorated_by(wrapper: Any) -> Any:
    """The one function that a closure or a callable object holds, if it seems to pass its own arguments on to it."""
    is_object = not isinstance(wrapper, FunctionType)
    own = type(wrapper).__call__ if is_object else wrapper
    if not isinstance(own, FunctionType):
        return None
    held = list(getattr(wrapper, "__dict__", {}).values()) if is_object else []
    for cell in () if is_object else own.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            held.append(cell.cell_contents)
    found = [one for one in held if isinstance(one, FunctionType) or hasattr(one, "__wrapped__")]
    if len(found := [one for one in found if one is not wrapper]) != 1:
        return None
    if own.__code__.co_flags & inspect.CO_VARARGS:
        return found[0]
    is_alike = own.__code__.co_argcount - is_object == len(inspect.signature(found[0]).parameters)
    return found[0] if is_alike and not own.__annotations__ else None


class Signature:
    """A function's parameters, used to put its calls into one form."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            self._signature: inspect.Signature | None = inspect.signature(declared(function))
        except (TypeError, ValueError):
            self._signature = None
        self.parameters = list(self._signature.parameters.values()) if self._signature else []

    @property
    def required(self) -> list[inspect.Parameter]:
        return [p for p in self.parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]

    @classmethod
    def of(cls, names: Iterable[str], hints: Mapping[str, str] | None = None) -> Signature:
        """Of a function that is not at hand, and may not be Python. A name that Python keeps for itself ends in `_`."""
        plain = (f"{name}_" if keyword.iskeyword(name) else re.sub(r"\W", "_", name) for name in names)
        signature, kind, empty = (
            cls(lambda *args: None),
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            inspect.Parameter.empty,
        )
        signature.parameters = [
            inspect.Parameter(name, kind, annotation=(hints or {}).get(name, empty)) for name in plain
        ]
        return signature

    def normalise(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Input:
        """Pass by position whatever can be. Raises TypeError if the function cannot be called this way."""
        if not kwargs or not self._signature:
            return Input.of(args, kwargs)
        bound = self._signature.bind(*args, **kwargs)
        by_position = [p for p in self.parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        last = max((at for at, p in enumerate(by_position) if p.name in bound.arguments), default=0)
        for parameter in by_position[:last]:
            if parameter.name not in bound.arguments and not is_plain(parameter.default):
                break  # Such a default cannot be passed, so the arguments after it keep their keywords.
            bound.arguments.setdefault(parameter.name, parameter.default)
        return Input.of(bound.args, bound.kwargs)

    def call_with(self, arguments: dict[str, Any], more: Iterable[Any] = ()) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The call that gives each parameter the value under its name, and `*args` those of `more`."""
        by_keyword = {p.name for p in self.parameters if p.kind is p.KEYWORD_ONLY}
        more = tuple(more)
        skipped = {p.name: p.default for p in self.parameters if more and p.kind < p.VAR_POSITIONAL}
        args = (*(value for name, value in (skipped | arguments).items() if name not in by_keyword), *more)
        return args, {name: value for name, value in arguments.items() if name in by_keyword}

    def names(self, given: Input) -> list[str]:
        """An expression over the parameters for each of the input's values."""
        positional = [p.name for p in self.parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        rest = next((p.name for p in self.parameters if p.kind is p.VAR_POSITIONAL), "args")
        count = len(given.values) - len(given.keywords)
        return [*positional[:count], *(f"{rest}[{at}]" for at in range(count - len(positional))), *given.keywords]

    def hints(self) -> dict[str, str]:
        """Each annotation as text."""
        return {p.name: str(p.annotation) for p in self.parameters if p.annotation is not p.empty}
