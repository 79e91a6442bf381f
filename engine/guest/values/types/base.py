"""What a value type provides, and what the types share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Protocol

from ..shape import Shape

Infer = Callable[[list[Any]], Shape]  # gives the usual shape for samples of any plain data
Example = Callable[[Any, int], Any]  # gives the example of that number for a type hint, or raises LookupError
Write = Callable[[Any], str]  # writes any plain data as a person would
Read = Callable[[ast.expr], Any]  # the inverse of Write; raises ValueError
Smaller = Callable[[Any], Iterator[Any]]  # the usual way to shrink any plain data

SHARED = "is in two places"  # in the message about an object whose identity a copy would lose


class NotPlain(ValueError):
    """The value has no literal. The message says which part of it is to blame."""


class ValueType(Protocol):
    """How one type takes part in tests. A module with these functions is one.

    It may have more:
    - `smaller(data, smaller)` yields simpler data, where the usual way would break it.
    - `length(data)` and `items(data)` are for a collection.
    - `compared(data, strictness)` gives what is compared in the data's place, where different data is the same answer.
    - `to_argument(value, seen)` takes the place of `to_plain` for an input, which `from_plain` must give back whole.
      `seen` holds the ids of the objects that the input already has.
    - If `only_in_inputs` is true, no output is written as this type.
    - If `is_inexact` is true, base tests that pass or get such a value run in the program's process.
    """

    def to_plain(self, value: object) -> Any:
        """None if the value is of another type. It must not run methods that a program could have overridden.

        The data may hold other objects. It is of tuples, not lists or dicts, if the value can be a key.
        Raises NotPlain if the value is of this type and cannot be written.
        """

    def from_plain(self, data: Any, module: dict[str, Any]) -> object:
        """`module` holds the names of the program that gets the value. Raises if no value has this data."""

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        """The shape that mutates data like the samples: what `infer` gives, or a subclass of Shape."""

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        """Objects for a resolved annotation. None if it names another type."""

    def write(self, data: Any, write: Write) -> str:
        """The value as a Python expression that a person would write."""

    def read(self, node: ast.expr, read: Read) -> Any:
        """The data of such an expression. None if it is of another type. Raises ValueError if it is miswritten."""


def call_text(name: str, write: Write, args: Iterable[Any] = (), kwargs: Mapping[str, Any] | None = None) -> str:
    keywords = (f"{key}={write(value)}" for key, value in (kwargs or {}).items())
    return f"{name}({', '.join([*map(write, args), *keywords])})"


def call_parts(node: ast.expr, read: Read, *names: str) -> tuple[list[Any], dict[str, Any]] | None:
    """The arguments of a call of one of these names. None for any other expression."""
    if not isinstance(node, ast.Call) or dotted_name(node.func) not in names:
        return None
    if not all(word.arg for word in node.keywords):
        raise ValueError("write each keyword out, without **")
    return list(map(read, node.args)), {str(word.arg): read(word.value) for word in node.keywords}


def dotted_name(node: ast.expr) -> str:
    """Empty unless the expression is such as `a` or `a.b`."""
    if isinstance(node, ast.Attribute):
        return f"{owner}.{node.attr}" if (owner := dotted_name(node.value)) else ""
    return node.id if isinstance(node, ast.Name) else ""
