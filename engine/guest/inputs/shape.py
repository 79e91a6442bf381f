"""What all shapes share. A shape describes the values seen at one place in a task's inputs, and makes more."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

_Item = TypeVar("_Item")


class Dice:
    """The source of every choice in one search."""

    def __init__(self, seed: str, constants: Iterable[Any] = ()) -> None:
        self.roll = random.Random(seed).random
        self.wide = False  # whether this mutation may leave the domain that the seeds show
        self.heat = 0  # rises while no new input turns up, and lets values grow
        self.constants: dict[type, list[Any]] = {int: [], float: [], str: [], bytes: []}
        for constant in constants:
            self.learn(constant)

    def below(self, bound: int) -> int:
        return int(self.roll() * bound) if bound < 1 << 53 else bound * int(self.roll() * (1 << 53)) >> 53

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[int(self.roll() * len(items))]

    def learn(self, constant: Any) -> None:
        """Remember a value that the reference holds or compares with."""
        known = self.constants.get(type(constant))
        if known is None or len(known) >= 64 or constant in known:
            return
        if 0 < len(constant) <= 64 if isinstance(constant, str | bytes) else abs(constant) < 1e30:
            known.append(constant)


class Shape:
    """Values that cannot be varied, such as None. Mutations never change a value in place."""

    def __init__(self, samples: list[Any]) -> None:
        self.samples = samples

    def mutate(self, value: Any, dice: Dice) -> Any:
        return value

    def make(self, dice: Dice) -> Any:
        return self.mutate(dice.pick(self.samples), dice)

    def has_type(self, value: Any) -> bool:
        return any(type(value) is type(sample) for sample in self.samples)

    def admits(self, value: Any) -> bool:
        """Whether the value is confidently allowed and of ordinary size."""
        return True


class Either(Shape):
    """A place that holds values of several types. A mutation keeps the type of the value that it is given."""

    def __init__(self, samples: list[Any], by_type: dict[type, Shape]) -> None:
        super().__init__(samples)
        self.by_type = by_type

    def mutate(self, value: Any, dice: Dice) -> Any:
        shape = self.by_type.get(type(value))
        return shape.mutate(value, dice) if shape else value

    def make(self, dice: Dice) -> Any:
        return self.by_type[type(dice.pick(self.samples))].make(dice)

    def admits(self, value: Any) -> bool:
        shape = self.by_type.get(type(value))
        return shape is not None and shape.admits(value)


def size_of(value: Any) -> float:
    """The one number by which an argument is said to grow: its value, or its length."""
    kind = type(value)
    if kind is int or kind is float:
        return value  # type: ignore[no-any-return]
    return len(value) if kind in (str, list, tuple, bytes, dict, set, frozenset) else 0
