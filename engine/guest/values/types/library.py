"""What the types of Python's own library, NumPy and pandas share. None is imported before a value needs it."""

from __future__ import annotations

import sys
import typing
from collections.abc import Iterator
from typing import Any, Protocol

from ..shape import SEEDS, Fact, SearchRandom, Shape
from .base import Example, Infer, Smaller

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, OSError)  # from data of no value
_LENGTHS = (3, 5, 1, 4)  # of examples


class Strictness(Protocol):
    """The fields of a task's `Parts` that say how arrays and frames are compared."""

    @property
    def only_items(self) -> bool: ...

    @property
    def dict_order(self) -> bool: ...


def is_a(value: object, module: str, name: str) -> bool:
    """Whether the value is of that class. It cannot be if nothing has imported the module."""
    return names(type(value), module, name)


def names(hint: Any, module: str, name: str) -> bool:
    """Whether a type hint is that class or a subclass of it, with or without arguments."""
    kind: Any = getattr(sys.modules.get(module), name, None)
    given = hint if isinstance(hint, type) else typing.get_origin(hint)
    return isinstance(kind, type) and isinstance(given, type) and issubclass(given, kind)


def example_lists(item: Any, example: Example) -> list[list[Any]]:
    """A few lists of different lengths, for the type hint of their items."""
    return [[example(item, start + at) for at in range(length)] for start, length in enumerate(_LENGTHS)]


class Described(Shape):
    """A shape with one fact. `tolerates` says whether some value has the data, and `is_core` judges such data."""

    names_its_type = True

    def __init__(self, samples: list[Any], fact: str) -> None:
        super().__init__(samples)
        self._fact = fact

    def has_type(self, value: Any) -> bool:
        return True

    def admits(self, value: Any) -> bool:
        try:
            return self.tolerates(value) and self.is_core(value)
        except MALFORMED:
            return False

    def is_core(self, value: Any) -> bool:
        return True

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, self._fact, SEEDS


class Contents(Described):
    """Data that is a setting, which stays as some sample has it, and then contents, which have the usual shape."""

    def __init__(self, samples: list[Any], infer: Infer, name: str) -> None:
        super().__init__(samples, name)
        self.contents = infer([contents for _, contents in samples])

    def fitted(self, setting: Any, contents: Any) -> Any:
        """The data with these contents, or with as much of them as the setting allows."""
        return setting, contents

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        return self.fitted(value[0], self.contents.mutate(value[1], rng))

    def corners(self, value: Any) -> Iterator[Any]:
        return (self.fitted(value[0], contents) for contents in self.contents.corners(value[1]))

    def tolerates(self, value: Any) -> bool:
        is_known = any(value[0] == setting for setting, _ in self.samples)
        return is_known and value == self.fitted(*value) and self.contents.tolerates(value[1])

    def is_core(self, value: Any) -> bool:
        return self.contents.admits(value[1])


def smaller_contents(data: Any, smaller: Smaller) -> Iterator[Any]:
    """For data that `Contents` describes."""
    return ((data[0], contents) for contents in smaller(data[1]))
