"""Members of an enum, written as `('Size', ('LARGE',))`. A flag has any number of names."""

from __future__ import annotations

import ast
import functools
import keyword
import operator
from collections.abc import Iterator
from enum import Enum, Flag
from typing import Any

from ...shape import REFERENCE, SEEDS, Fact, SearchRandom, Shape
from ..base import Example, Infer, NotPlain, Read, Smaller, Write, call_parts, call_text, dotted_name
from ..classes import find_class, is_class_name, name_of


def _class_named(name: str, module: dict[str, Any], members: tuple[str, ...] = ()) -> Any:
    """The `members` tell apart two enums of one name."""
    return find_class(name, module, lambda kind: issubclass(kind, Enum) and {*members} <= {*kind.__members__})


class _StandIn:
    """A member, for a program that lacks the enum. Its value is not known."""

    def __init__(self, data: tuple[str, tuple[str, ...]]) -> None:
        self.data, self.name = data, "|".join(data[1])

    def __repr__(self) -> str:
        return f"{self.data[0]}.{self.name}"


_stand_in = functools.cache(_StandIn)


def to_plain(value: Any) -> Any:
    kind = type(value)
    if kind is _StandIn:
        return value.data
    if not issubclass(kind, Enum):
        return None
    if not issubclass(kind, Flag):
        return name_of(kind), (value._name_,)
    members = [one for one in kind if one._value_ & value._value_]
    if sum(one._value_ for one in members) != value._value_:
        raise NotPlain(f"a {kind.__name__} with bits that have no name")
    return name_of(kind), tuple(sorted(str(one._name_) for one in members))


def to_argument(value: Any, seen: set[int]) -> Any:
    """An int or a string whose enum programs do not have is passed as that."""
    data = to_plain(value)
    return None if data and isinstance(value, int | str) and not _class_named(data[0], {}) else data


def from_plain(data: Any, module: dict[str, Any]) -> object:
    name, members = data
    if not (kind := _class_named(name, module)):
        return _stand_in(data)
    if unknown := [member for member in members if member not in kind.__members__]:
        raise LookupError(f"{name} has no member {unknown[0]}")
    return functools.reduce(operator.or_, (kind[member] for member in members)) if members else kind(0)


def examples(hint: Any, example: Example) -> list[Any] | None:
    return list(hint) if isinstance(hint, type) and issubclass(hint, Enum) else None


def write(data: Any, write: Write) -> str:
    name, members = data
    if members and is_class_name(name) and all(one.isidentifier() and not keyword.iskeyword(one) for one in members):
        return " | ".join(f"{name}.{member}" for member in members)
    return call_text("enum", write, [name, *members])


def read(node: ast.expr, inner: Read) -> Any:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        left, right = (read(side, inner) for side in (node.left, node.right))
        return (left[0], tuple(sorted({*left[1], *right[1]}))) if left and right and left[0] == right[0] else None
    if isinstance(node, ast.Attribute) and is_class_name(name := dotted_name(node.value)):
        return name, (node.attr,)
    if parts := call_parts(node, inner, "enum"):
        if parts[1] or {type(one) for one in parts[0]} != {str}:
            raise ValueError("give it the names of the enum and of the member, as in enum('size', 'large')")
        return parts[0][0], tuple(sorted(parts[0][1:]))
    return None


def smaller(data: Any, smaller: Smaller) -> Iterator[Any]:
    name, members = data
    return ((name, (*members[:at], *members[at + 1 :])) for at in range(len(members)) if len(members) > 1)


def shape(samples: list[Any], infer: Infer) -> Shape:
    return _Members(samples)


class _Members(Shape):
    """Every member of the samples' enums, where the reference has those. Otherwise the samples alone."""

    names_its_type = True

    def __init__(self, samples: list[Any]) -> None:
        super().__init__(samples)
        self._kinds = {name: _class_named(name, {}, members) for name, members in samples}
        known = (to_plain(one) for kind in self._kinds.values() for one in kind or ())
        self._members = list(dict.fromkeys((*known, *samples)))
        self._flags = {name for name, kind in self._kinds.items() if kind and issubclass(kind, Flag)}

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        name, members = other = rng.pick(self._members)
        if name == value[0] and name in self._flags and rng.roll() < 0.7:
            return name, tuple(sorted({*value[1]} ^ {*members}))
        return other

    def corners(self, value: Any) -> Iterator[Any]:
        return iter(self._members)

    def has_type(self, value: Any) -> bool:
        name, members = value
        return value in self._members or (name in self._flags and {*members} <= {*self._kinds[name].__members__})

    def facts(self, place: str) -> Iterator[Fact]:
        for name, kind in self._kinds.items():
            yield place, f"any {name}" if kind else f"a {name} that a seed has", REFERENCE if kind else SEEDS
