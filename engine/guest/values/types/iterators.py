"""Iterators, written as the list of their items."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

_Shape = TypeVar("_Shape")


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
    return _Items(data)


def shape(samples: list[Any], infer: Callable[[list[Any]], _Shape]) -> _Shape:
    return infer(samples)
