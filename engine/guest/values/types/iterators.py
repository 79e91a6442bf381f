"""Iterators, written as the list of their items."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from ..shape import Shape
from .base import Example, Infer, Read, Write, call_parts, call_text

AS_RESULT = "<as a result>"  # Among a module's names, it asks for a result and not for an argument.


class _Items:
    """Stands for an iterator or a view, so it has a length and can be read again. It equals nothing."""

    def __init__(self, items: list[Any]) -> None:
        self._items, self._unread = items, iter(items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __next__(self) -> Any:
        return next(self._unread)

    def __len__(self) -> int:
        return len(self._items)


def to_plain(value: object) -> None:
    """Reading an iterator uses it up, so only a call's result is read, and that is done before it is written."""


def from_plain(data: Any, module: dict[str, Any]) -> object:
    return _Items(data) if AS_RESULT in module else iter(data)


def shape(samples: list[Any], infer: Infer) -> Shape:
    return infer(samples)


def examples(hint: Any, example: Example) -> list[Any] | None:
    """In their stored form, since `to_plain` reads no iterator. A list serves where any iterable is asked for."""
    if (get_origin(hint) or hint) is not Iterator:
        return None
    item = (*get_args(hint), Any)[0]
    return [{"$type:iterator": [example(item, length + at) for at in range(length)]} for length in (3, 0, 5, 1)]


def write(data: Any, write: Write) -> str:
    return call_text("iter", write, [data])


def read(node: ast.expr, read: Read) -> list[Any] | None:
    parts = call_parts(node, read, "iter")
    return parts and list(*parts[0], **parts[1])


length = len
