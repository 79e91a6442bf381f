"""Solving comparisons: if the code compared part of the input with something else, try that something else."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice, product, zip_longest
from typing import Any

from ..values.types import tag_of

_MOST_LEAVES, _MOST_FAR_LEAVES, _MOST_PLACES = 12, 60, 4
_LONGEST, _MOST_BITS = 5000, 65
_SEQUENCES = (list, str, bytes)
_words = re.compile(r"\S+").finditer
_numbers = re.compile(r"-?\d{1,19}").finditer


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


def far_solutions(values: tuple[Any, ...], left: Any, right: Any, *, is_text: bool) -> Iterator[tuple[Any, ...]]:
    """As `solutions`, and also of any length, in any leaf, and for whole containers. The surest come first.

    With `is_text` the one value is a standard input, whose numbers stand among its words.
    """
    ways = ((left, right), (right, left))
    if any(type(one) in (int, float) and not abs(one) < 1e30 for one in (left, right)):
        return
    if is_text:
        if type(left) is type(right) is int and left != right:
            yield from ((text,) for seen, wanted in ways for text in _with_number(values[0], seen, wanted))
        return
    leaves = list(islice(_leaves(values, ()), _MOST_FAR_LEAVES))
    for (path, leaf), (seen, wanted) in product(leaves, ways):
        if type(seen) is type(wanted) is int and type(leaf) in _SEQUENCES and len(leaf) == seen != wanted:
            yield from (_replaced(values, path, new) for new in _of_lengths(leaf, wanted))
        elif type(leaf) is type(seen) is type(wanted) and leaf == seen != wanted and _is_alike(seen, wanted):
            yield _replaced(values, path, wanted)
        if type(leaf) is str and type(seen) is type(wanted) is int and seen != wanted and str(seen) in leaf:
            yield from (_replaced(values, path, new) for new in islice(_with_number(leaf, seen, wanted), 2))
    for seen, wanted in ways:
        if type(seen) is type(wanted) in (tuple, list) and len(seen) == len(wanted) and _is_alike(seen, wanted):
            yield _with_each(values, leaves, seen, wanted)
    yield from solutions(values, left, right)
    if {type(left), type(right)} <= {int, float} and left != right:
        guesses = (
            [_replaced(values, path, new) for way in ways for new in _guesses(leaf, *way)] for path, leaf in leaves
        )
        yield from filter(None, chain.from_iterable(zip_longest(*islice(filter(None, guesses), _MOST_PLACES))))


def _guesses(leaf: Any, seen: float, wanted: float) -> Iterator[Any]:
    """For an operand that may be a sum, a product, a square, a number of digits or a count of items."""
    kind, is_count = type(leaf), type(seen) is type(wanted) is int and 0 <= seen < wanted
    if kind in (int, float) and abs(leaf) < 1e30:
        if is_count and kind is int and wanted < _MOST_BITS:
            sizes = ((10, len(str(leaf))), (2, leaf.bit_length()))
            yield from (base**power for base, size in sizes if size == seen for power in (wanted, wanted - 1))
        yield kind(leaf + wanted - seen)
        if seen and 0 < (ratio := wanted / seen) < 1e30:
            yield from (kind(round(leaf * factor, 6)) for factor in (ratio, ratio**0.5, 2 * ratio))
    elif kind in _SEQUENCES and leaf and is_count and wanted <= _LONGEST:
        counted = [at for at, item in enumerate(leaf[:_MOST_LEAVES]) if leaf.count(item) == seen]
        yield from (leaf + leaf[at : at + 1] * int(wanted - seen + more) for at in counted[:2] for more in (0, 1))


def with_constant(values: tuple[Any, ...], constant: Any, *, is_text: bool) -> Iterator[tuple[Any, ...]]:
    """Inputs that hold the constant or have it as a length, one for each place before the second for any."""
    if is_text:
        spellings = [str(constant + step) for step in (0, 1, -1)] if type(constant) is int else [str(constant)]
        for new, word in product(spellings, islice(_words(values[0]), _MOST_PLACES)):
            yield (f"{values[0][: word.start()]}{new}{values[0][word.end() :]}",)
        return
    places = [(path, some) for path, leaf in _leaves(values, ()) if (some := _holding(leaf, constant))]
    for turn, (path, some) in product(range(3), places[:_MOST_PLACES]):
        if turn < len(some):
            yield _replaced(values, path, some[turn])


def _holding(leaf: Any, constant: Any) -> list[Any]:
    kind = type(leaf)
    if kind in (int, float) and type(constant) in (int, kind):
        return list(dict.fromkeys(kind(constant + step) for step in (0, 1, -1)))
    if kind is int and type(constant) is str and constant.isascii() and constant.isdigit():
        return [int(constant), int(f"{leaf}{constant}"), int(f"{constant}{abs(leaf)}")]
    if kind is dict and type(constant) in map(type, leaf) and not tag_of(leaf):
        return [{**leaf, constant: next(iter(leaf.values()))}]
    if kind in (str, bytes) and kind is type(constant):
        return [constant, constant + leaf, leaf + constant]
    return list(_of_lengths(leaf, constant)) if kind in _SEQUENCES and type(constant) is int and constant > 8 else []


def _of_lengths(leaf: Any, length: int) -> Iterator[Any]:
    if leaf and 0 <= length <= _LONGEST:
        longer = leaf * (length // len(leaf) + 2)
        yield from (longer[:length], longer[: length + 1])
        if type(leaf) is list and all(type(item) is int for item in leaf):
            yield [*leaf, *range(max(leaf) + 1, max(leaf) + 1 + length)][: length + 1]


def _is_alike(seen: Any, wanted: Any) -> bool:
    """Whether one can stand for the other without bringing in a new type."""
    if type(seen) not in (list, tuple):
        return type(seen) in (int, float, str, bytes)
    return set(map(type, wanted)) <= set(map(type, seen)) <= {int, float, str}


def _with_each(values: Any, leaves: list[tuple[tuple[Any, ...], Any]], seen: Any, wanted: Any) -> Any:
    """For a comparison such as `(a, b) == (3, 5)`."""
    left = list(leaves)
    for old, new in zip(seen, wanted, strict=True):
        if place := next((one for one in left if type(one[1]) is type(new) and one[1] == old), None):
            left.remove(place)
            values = _replaced(values, place[0], new)
    return values


def _with_number(text: str, seen: int, wanted: int) -> Iterator[str]:
    """The number that was seen becomes the wanted one. If the text lacks it, some numbers move by the difference."""
    numbers = list(_numbers(text))
    same = [number for number in numbers if int(number[0]) == seen]
    for number in same[:3] or numbers[:3]:
        for step in (0, 1, -1) if same else (0,):
            yield f"{text[: number.start()]}{int(number[0]) + wanted - seen + step}{text[number.end() :]}"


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
