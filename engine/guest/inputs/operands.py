"""Solving comparisons: if the code compared part of the input with something else, try that something else."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

_MOST_LEAVES = 12


def solutions(values: tuple[Any, ...], left: Any, right: Any) -> Iterator[tuple[Any, ...]]:
    """Inputs like `values` that might make `left` equal `right`."""
    if type(left) in (int, float) and type(right) in (int, float):
        if left == right or not (abs(left) < 1e30 and abs(right) < 1e30):
            return
    elif type(left) is not type(right) or type(left) not in (str, bytes) or max(len(left), len(right)) > 64:
        return
    for path, leaf in islice(_leaves(values, ()), _MOST_LEAVES):
        for seen, wanted in ((left, right), (right, left)):
            for new in _replacements(leaf, seen, wanted, is_argument=len(path) == 1):
                yield _replaced(values, path, new)


def _replacements(leaf: Any, seen: Any, wanted: Any, *, is_argument: bool) -> Iterator[Any]:
    kind = type(leaf)
    if kind in (int, float) and type(seen) in (int, float):
        if not abs(leaf) < 1e30:
            return
        if leaf == seen:
            yield from (kind(wanted), kind(wanted + 1), kind(wanted - 1))
        elif is_argument:
            yield kind(round(leaf + wanted - seen, 9))  # right if the operand is the argument plus something else
            if seen and seen % (leaf or 1) == 0:
                yield kind(round(leaf * wanted / seen, 9))
    elif kind is type(seen) and wanted:
        if not seen:
            yield from (wanted, wanted + leaf, leaf + wanted)
        elif seen in leaf:
            yield leaf.replace(seen, wanted, 1)
        elif seen.lower() == leaf.strip().lower():
            yield wanted
    elif kind is bytes and type(seen) is int and type(wanted) is int and {seen, wanted} <= set(range(256)):
        yield leaf.replace(bytes([seen]), bytes([wanted]), 1)
    elif kind in (str, bytes, list) and type(wanted) is int and 0 < len(leaf) == seen and 0 <= wanted <= 64:
        yield (leaf * (wanted // len(leaf) + 1))[:wanted]


def _leaves(value: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each part with the path to it, arguments before what they hold."""
    keys = list(value) if type(value) is dict else range(len(value))
    for key in keys:
        yield (*path, key), value[key]
    for key in keys:
        if type(value[key]) in (list, tuple, dict):
            yield from _leaves(value[key], (*path, key))


def _replaced(value: Any, path: tuple[Any, ...], new: Any) -> Any:
    if not path:
        return new
    copy: Any = dict(value) if type(value) is dict else list(value)
    copy[path[0]] = _replaced(value[path[0]], path[1:], new)
    return type(value)(copy)
