"""Keeping shapes inside their type hints, and widening them to what the hints allow and no seed shows."""

from __future__ import annotations

import collections.abc as abc
import math
import typing
from contextlib import suppress
from functools import partial
from typing import Any, get_args, get_origin

from ...values.literals import NotPlain, decode, encode
from ...values.shape import HINTS, Shape
from ...values.types import tag_of
from ...values.types.classes import annotations_of
from ...values.types.objects import class_named
from ...values.types.objects.shapes import Objects
from ..choices import Alternative, Choices, OneOf
from ..containers import Collections, Dicts, Records
from ..infer import leaves, shape_of
from ..keyed import Keyed
from ..numbers import Numbers
from ..shape import Either, Tagged
from ..text import Strings
from .examples import is_fixed_tuple, is_kind_of, mild_examples, plain_examples
from .limits import Limits, limits_of
from .resolve import Hints, Unknown, is_typed_dict

_DEEPEST = 4  # to which values that no seed shows are added, since a type may hold itself
_CONTAINERS = (list, tuple, set, frozenset, dict)
_PLAIN = (type(None), bool, int, float, complex, str, bytes, *_CONTAINERS)
_ALSO = {float: (int,), complex: (int, float)}  # what a type checker accepts as well
_ORDINARY_LENGTH = 20


class Binder:
    """Fits the shapes of one function's arguments to its hints. `strings` is as for `shape_of`."""

    def __init__(self, hints: Hints, strings: list[list[str]] | None = None) -> None:
        self._hints, self._strings = hints, strings or []
        self._tags: dict[str, set[str]] = {}

    def bound(self, shape: Shape, hint: Any, depth: int = 0, *, widen: bool = True) -> Shape:
        """The shape, or one that takes its place. A hint that every seed breaks is taken to be wrong.

        With `widen`, it gains the members of a union that no sample has.
        """
        members = self._hints.annotated(hint)
        if any(member is Any for member, _ in members):
            return shape
        groups: list[list[Any]] = [[] for _ in members]
        strays: list[Any] = []
        for sample in shape.samples:
            fitting = [at for at, (member, _) in enumerate(members) if self._is(sample, member)]
            fitting.sort(key=lambda at: (isinstance(members[at][0], Unknown), members[at][0] is not type(sample)))
            (groups[fitting[0]] if fitting else strays).append(sample)
        if not any(groups):
            return shape
        if len(members) == 1 and not strays:
            return self._narrowed(shape, members[0][0], limits_of(members[0][1]), depth)
        alternatives = []
        for (member, notes), group in zip(members, groups, strict=True):
            whole = typing.Annotated[member, *notes] if notes else member
            if samples := group or (self._made_up(whole, depth) if widen else []):
                part = self._narrowed(self._inferred(samples, depth), member, limits_of(notes), depth)
                alternatives.append(Alternative(partial(self._is, member=member), part, "" if group else HINTS))
        if strays:  # Base tests pass them, most often to see an error.
            alternatives.append(Alternative(lambda _: True, self._inferred(strays, depth), is_sure=False))
        return OneOf(shape.samples, alternatives)

    def shape(self, samples: list[Any], hint: Any, depth: int = 0) -> Shape | None:
        """The shape of the samples, or without any, of the hint's own examples. None if there are neither."""
        samples = samples or self._made_up(hint, depth)
        return self.bound(self._inferred(samples, depth), hint, depth) if samples else None

    def bind_objects(self, shape: Shape, depth: int = 1) -> bool:
        """Fit the fields of the objects in a shape to their classes' own hints. Returns whether it has any."""
        found = [part.data for part, _ in leaves(shape) if isinstance(part, Tagged) and isinstance(part.data, Objects)]
        for name, known in (pair for objects in found if objects.is_outermost for pair in objects.classes.items()):
            hinted = annotations_of(kind) if (kind := class_named(name, {})) else {}
            for key in (key for key in known.shapes if key in hinted):
                known.shapes[key] = self.bound(known.shapes[key], hinted[key], depth)
                self.bind_objects(known.shapes[key], depth + 1)
        return bool(found)

    def fits(self, value: Any, hint: Any) -> bool:
        """Whether plain data has the hinted type. What cannot be checked passes."""
        return any(self._is(value, member) for member in self._hints.members(hint))

    def is_listed(self, hint: Any) -> bool:
        """Whether it has a `Literal`."""
        return any(get_origin(member) is typing.Literal for member in self._hints.members(hint))

    def _is(self, value: Any, member: Any) -> bool:
        kind, origin, arguments = type(value), get_origin(member) or member, get_args(member)
        if origin is typing.Literal:
            return any(kind is type(one) and value == one for one in _listed(member))
        if tag := tag_of(value):
            if origin in _PLAIN or is_typed_dict(member):
                return False
            return tag in self._tags_of(member) or not any(self._tags_of(member))
        if is_typed_dict(member):
            fields = self._hints.fields(member)
            has_keys = kind is dict and self._hints.required_keys(member) <= value.keys() <= fields.keys()
            return has_keys and all(self.fits(held, fields[key]) for key, held in value.items())
        if origin is Any:
            return True
        if not is_kind_of(kind, origin):
            if origin in _PLAIN:
                return kind in _ALSO.get(origin, ())
            # A value of a subclass is stored as its plain type. Of any other class, nothing is known.
            is_class = isinstance(origin, type)
            return not is_class or issubclass(origin, kind) or not self._tags_of(member)
        if is_fixed_tuple(member):
            return len(value) == len(arguments) and all(map(self.fits, value, arguments))
        if kind not in _CONTAINERS or not arguments:
            return True
        held = value.values() if kind is dict and is_kind_of(origin, abc.Mapping) else ()
        return all(self.fits(one, arguments[0]) for one in value) and all(self.fits(one, arguments[-1]) for one in held)

    def _tags_of(self, member: Any) -> set[str]:
        """Of its examples, with an empty one for those that have none."""
        if (key := repr(member)) not in self._tags:
            self._tags[key] = set(map(tag_of, plain_examples(self._hints, member)))
        return self._tags[key]

    def _made_up(self, hint: Any, depth: int) -> list[Any]:
        return mild_examples(self._hints, hint) if depth < _DEEPEST else []

    def _inferred(self, samples: list[Any], depth: int) -> Shape:
        return shape_of(samples, self._strings, nested=depth > 0)

    def _narrowed(self, shape: Shape, member: Any, limits: Limits, depth: int) -> Shape:
        """For a hint that is no union, and that every sample fits."""
        samples, arguments, below = shape.samples, get_args(member), depth + 1
        if get_origin(member) is typing.Literal:
            return Choices(_listed(member), HINTS)
        if any(map(tag_of, samples)):
            return shape
        if isinstance(shape, Either):
            shape.by_type = {
                kind: self._narrowed(part, member, limits, depth)
                for kind, part in shape.by_type.items()
                if kind not in shape.unseen
            }
            shape.unseen = {}
        elif is_typed_dict(member):
            hinted = self._hints.fields(member).items()
            parts = {key: self.shape([one[key] for one in samples if key in one], hint, below) for key, hint in hinted}
            fields = {key: part for key, part in parts.items() if part}
            return Keyed(samples, fields, self._hints.required_keys(member), HINTS) if fields else Shape(samples)
        elif is_fixed_tuple(member):
            columns = zip(zip(*samples, strict=True), arguments, strict=True)
            places = [self.bound(self._inferred(list(column), below), hint, below) for column, hint in columns]
            return Records(samples, places, HINTS) if places else Shape(samples)
        elif arguments:
            self._bind_items(shape, member, below)
        for_length = isinstance(shape, Collections | Dicts | Strings)
        if limits != Limits() and (for_length or isinstance(shape, Numbers)):
            low, high = limits.ends(type(samples[0]))
            if (low, high) != (-math.inf, math.inf):
                (shape.length if for_length else shape.span).state(HINTS, low, high)  # type: ignore[attr-defined]
        return shape

    def _bind_items(self, shape: Shape, member: Any, depth: int) -> None:
        first, last = get_args(member)[0], get_args(member)[-1]
        held = last if is_kind_of(get_origin(member), abc.Mapping) else Any
        is_shown = any(shape.samples)
        if isinstance(shape, Records):
            shape.fields = [self.bound(field, first, depth) for field in shape.fields]
        elif isinstance(shape, Keyed):
            shape.fields = {key: self.bound(field, held, depth) for key, field in shape.fields.items()}
        elif isinstance(shape, Collections) and is_shown:
            shape.item = self.bound(shape.item, first, depth)
        elif isinstance(shape, Dicts) and is_shown:
            shape.key, shape.held = self.bound(shape.key, first, depth), self.bound(shape.held, held, depth)
        elif isinstance(shape, Collections) and (item := self.shape([], first, depth)):
            shape.item, shape.length.high, shape.length.origin = item, _ORDINARY_LENGTH, HINTS
        elif isinstance(shape, Dicts):
            key, value = self.shape([], first, depth), self.shape([], held, depth)
            if key and value:
                shape.key, shape.held = key, value
            else:
                shape.length.high = 0


def _listed(literal: Any) -> list[Any]:
    """The values of a `Literal`, as plain data."""
    values = []
    for one in get_args(literal):
        with suppress(NotPlain):
            values.append(one if type(one) in _PLAIN else decode(encode(one, as_input=True)))
    return values
