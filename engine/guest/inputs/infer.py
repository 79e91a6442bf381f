"""Reading a shape off the values that the seeds have at one place."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .containers import Collections, Dicts, Records, items_of
from .numbers import Booleans, Complexes, Floats, Ints
from .shape import Either, Shape
from .text import Bytes, Strings

_SCALARS: dict[type, Callable[[list[Any]], Shape]] = {
    bool: Booleans,
    int: Ints,
    float: Floats,
    complex: Complexes,
    str: Strings,
    bytes: Bytes,
}
_MOST_SAMPLES = 2000
_EVIDENCE_FOR_RECORD = 3
_LONGEST_PLAIN_RECORD = 3  # Like items in pairs and triples are points and ranges; longer runs are just sequences.


def shape_of(samples: list[Any], *, nested: bool = False) -> Shape:
    # A container that the seeds only ever show empty gets small ints.
    samples = samples[:_MOST_SAMPLES] or [0, 1, 2, 5]
    groups: dict[type, list[Any]] = {}
    for sample in samples:
        groups.setdefault(type(sample), []).append(sample)
    shapes = {kind: _shape_of_one_type(kind, group, nested) for kind, group in groups.items()}
    return Either(samples, shapes) if len(shapes) > 1 else shapes[type(samples[0])]


def _shape_of_one_type(kind: type, samples: list[Any], nested: bool) -> Shape:
    if kind in _SCALARS:
        return _SCALARS[kind](samples)
    if kind is dict:
        keys = shape_of([key for sample in samples for key in sample], nested=True)
        return Dicts(samples, keys, shape_of([held for sample in samples for held in sample.values()], nested=True))
    if kind not in (list, tuple, set, frozenset):
        return Shape(samples)
    if kind in (list, tuple) and _is_record(samples, nested):
        return Records(samples, [shape_of(list(column), nested=True) for column in zip(*samples, strict=True)])
    rows = [item for sample in samples for item in items_of(sample)]
    if kind in (list, tuple) and (grid := _grid(samples, rows)):
        return grid
    return Collections(samples, shape_of(rows, nested=True))


def _is_record(samples: list[Any], nested: bool) -> bool:
    layouts = {tuple(float if type(item) is int else type(item) for item in sample) for sample in samples}
    layout = layouts.pop()
    if layouts or not layout:
        return False
    if len(set(layout)) > 1:
        return True
    short = 1 < len(layout) <= _LONGEST_PLAIN_RECORD and len(samples) >= _EVIDENCE_FOR_RECORD
    return short and (nested or type(samples[0]) is tuple) and layout[0] not in (list, tuple)


def _grid(samples: list[Any], rows: list[Any]) -> Shape | None:
    """Rows of one length within each sample, unless they are records such as pairs."""
    if {type(row) for row in rows} not in ({list}, {tuple}) or sum(len(sample) > 1 for sample in samples) < 2:
        return None
    if any(len(set(map(len, sample))) > 1 for sample in samples):
        return None
    square = all(len(sample) == len(sample[0]) for sample in samples if sample)
    if not square and _is_record(rows, nested=True):
        return None
    grid = Collections(samples, Collections(rows, shape_of([item for row in rows for item in row], nested=True)))
    grid.rectangular, grid.square = True, square
    return grid
