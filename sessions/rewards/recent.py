"""Keeping what was used lately, within a bound."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """A mapping that drops the entries used longest ago once the sizes add up to more than a limit."""

    def __init__(self, limit: int) -> None:
        self._room = limit
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: T, size: int = 1) -> None:
        """The newest entry is kept whatever its size."""
        self.drop(key)
        self._entries[key] = (value, size)
        self._room -= size
        while self._room < 0 and len(self._entries) > 1:
            self.drop(next(iter(self._entries)))

    def drop(self, key: Hashable) -> None:
        if key in self._entries:
            self._room += self._entries.pop(key)[1]
