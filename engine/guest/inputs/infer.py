"""Reading a shape off the values that the seeds have at one place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from ..values.shape import SEEDS, Shape
from ..values.types import data_of, type_of
from .choices import OneOf
from .containers import Collections, Dicts, Records, items_of
from .keyed import Keyed, are_records
from .numbers import Booleans, Complexes, Floats, Ints
from .shape import Either, Kind, Tagged, kind_of
from .text import Bytes, Strings

_SCALARS: dict[type, Callable[[list[Any]], Shape]] = {bool: Booleans, float: Floats, complex: Complexes, bytes: Bytes}
_MOST_SAMPLES = 2000
_EVIDENCE_FOR_RECORD = 3
_LONGEST_PLAIN_RECORD = 3  # Like items in pairs and triples are points and ranges; longer runs are just sequences.


def shape_of(samples: list[Any], constants: list[list[str]], *, nested: bool = False) -> Shape:
    """`constants` holds the reference's groups of strings, any of which may be a string's whole vocabulary."""
    # A container that the seeds only ever show empty gets small ints.
    samples = samples[:_MOST_SAMPLES] or [0, 1, 2, 5]
    groups: dict[Kind, list[Any]] = {}
    for sample in samples:
        groups.setdefault(kind_of(sample), []).append(sample)
    shapes = {kind: _shape_of_one_type(kind, group, constants, nested) for kind, group in groups.items()}
    if len(shapes) == 1:
        return shapes[kind_of(samples[0])]
    either = Either(samples, shapes)
    if any(isinstance(kind, str) for kind in shapes):
        return either
    if len(shapes) > 3 or (nested and len(shapes.keys() - {float}) > 1 and not shapes.keys() & {list, tuple}):
        # Where the seeds mix types freely, others are plausible too. Programs most often mishandle a bool.
        for others in ([True, False], [None], [0.5, 2.0, 99.5], ["a", "7"], [1, 3]):
            either.add(shape_of(list(others), [], nested=True), SEEDS, sure=False)
    return either


def leaves(shape: Shape, *, nested: bool = False) -> Iterator[tuple[Shape, bool]]:
    """The shape and all those within it, each with whether it is inside a container."""
    yield shape, nested
    if isinstance(shape, Either):
        for part in shape.by_type.values():
            yield from leaves(part, nested=nested)
    elif isinstance(shape, OneOf):
        for alternative in shape.alternatives:
            yield from leaves(alternative.shape, nested=nested)
    elif isinstance(shape, Keyed):
        for part in shape.fields.values():
            yield from leaves(part, nested=True)
    elif isinstance(shape, Collections | Records | Dicts):
        parts = shape.fields if isinstance(shape, Records) else [shape.held if isinstance(shape, Dicts) else shape.item]
        for part in parts:
            yield from leaves(part, nested=True)


def _shape_of_one_type(kind: Kind, samples: list[Any], constants: list[list[str]], nested: bool) -> Shape:
    def inner(values: Iterable[Any]) -> Shape:
        return shape_of(list(values), constants, nested=True)

    if isinstance(kind, str):
        return Tagged(samples, type_of(kind).shape(list(map(data_of, samples)), inner))
    if kind is int or kind is str:
        return Ints(samples, nested=nested) if kind is int else Strings(samples, constants)
    if kind in _SCALARS:
        return _SCALARS[kind](samples)
    if kind is dict and are_records(samples):
        return Keyed(samples, {key: inner(sample[key] for sample in samples) for key in samples[0]}, samples[0])
    if kind is dict:
        return Dicts(samples, inner(chain(*samples)), inner(chain(*map(dict.values, samples))))
    if kind not in (list, tuple, set, frozenset):
        return Shape(samples)
    if kind in (list, tuple) and _is_record(samples, nested):
        return Records(samples, [inner(column) for column in zip(*samples, strict=True)])
    rows = [item for sample in samples for item in items_of(sample)]
    if kind not in (list, tuple) or not _is_grid(samples, rows):
        return Collections(samples, inner(rows))
    grid = Collections(samples, Collections(rows, inner(chain(*rows))))
    grid.rectangular, grid.square = True, _is_square(samples)
    return grid


def _is_record(samples: list[Any], nested: bool) -> bool:
    layouts = {tuple(float if type(item) is int else type(item) for item in sample) for sample in samples}
    layout = layouts.pop()
    if layouts or not layout:
        return False
    if len(set(layout)) > 1:
        return True
    short = 1 < len(layout) <= _LONGEST_PLAIN_RECORD and len(samples) >= _EVIDENCE_FOR_RECORD
    return short and (nested or type(samples[0]) is tuple) and layout[0] not in (list, tuple)


def _is_square(samples: list[Any]) -> bool:
    return all(len(sample) == len(sample[0]) for sample in samples if sample)


def _is_grid(samples: list[Any], rows: list[Any]) -> bool:
    """Rows of one length within each sample, unless they are records such as pairs."""
    if set(map(kind_of, rows)) not in ({list}, {tuple}) or sum(len(sample) > 1 for sample in samples) < 2:
        return False
    even = all(len(set(map(len, sample))) <= 1 for sample in samples)
    return even and (_is_square(samples) or not _is_record(rows, nested=True))
