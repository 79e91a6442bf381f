"""Values that are not plain data, but can be written as such. Each type is a module here.

Outside a call, such a value is a dict with one key, as in `{'$type:date': (2024, 2, 29)}`. That form is what is
stored, mutated, compared, shrunk, shown and exported. It becomes an object only in the process that makes the call.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, Protocol, TypeVar

_Shape = TypeVar("_Shape")
TAG = "$type:"


class ValueType(Protocol):
    """How one type is written as plain data and read back. A module with these three functions is one."""

    def to_plain(self, value: object) -> Any:
        """None if the value is of another type. It must not run methods that a program could have overridden."""

    def from_plain(self, data: Any, module: dict[str, Any]) -> object:
        """`module` holds the names of the program that gets the value. Raises if no value has this data."""

    def shape(self, samples: list[Any], infer: Callable[[list[Any]], _Shape]) -> _Shape:
        """The shape that mutates data like the samples. `infer` gives the usual one for any plain data."""


_MODULES = {"date": "dates", "iterator": "iterators"}  # by the name that follows the tag
VALUE_TYPES: dict[str, ValueType] = {name: import_module(f".{module}", __name__) for name, module in _MODULES.items()}


def tagged(value: object) -> dict[str, Any] | None:
    """The value as plain data. None unless it is of a registered type."""
    for name, value_type in VALUE_TYPES.items():
        if (data := value_type.to_plain(value)) is not None:
            return {TAG + name: data}
    return None


def tag_of(value: object) -> str:
    """The one key of a dict that stands for a value of a registered type. Empty for any other value."""
    if type(value) is dict and len(value) == 1:
        key = next(iter(value))
        if type(key) is str and key.startswith(TAG) and key.removeprefix(TAG) in VALUE_TYPES:
            return key
    return ""


def type_of(tag: str) -> ValueType:
    return VALUE_TYPES[tag.removeprefix(TAG)]


def with_objects(value: Any, module: dict[str, Any]) -> Any:
    """A copy of plain data in which each tagged dict is the object that it stands for."""
    kind = type(value)
    if kind is list or kind is tuple:
        return kind([with_objects(item, module) for item in value])
    if tag := tag_of(value):
        return type_of(tag).from_plain(with_objects(value[tag], module), module)
    return {key: with_objects(item, module) for key, item in value.items()} if kind is dict else value
