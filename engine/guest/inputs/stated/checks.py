"""The functions that a statement's rules may call."""

from __future__ import annotations

import graphlib
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any

from ..containers import is_ascending, is_distinct

_BASES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def leaves_of(value: Any) -> Iterator[Any]:
    if type(value) in (list, tuple):
        for item in value:
            yield from leaves_of(item)
    else:
        yield value


def is_made_of(value: Any, letters: str) -> bool:
    return all(not str(text).strip(letters) for text in leaves_of(value))


def is_among(value: Any, choices: list[Any]) -> bool:
    if type(value) is str and type(choices[0]) is int:
        return is_made_of(value, "".join(map(str, choices)))
    return all(item in choices for item in leaves_of(value))


def is_sorted(value: Any, is_falling: bool) -> bool:
    return is_ascending(value[::-1] if is_falling else value)


def is_permutation(value: Any, first: int) -> bool:
    return sorted(value) == list(range(first, first + len(value)))


def is_rearranged(value: Any, other: Any) -> bool:
    return sorted(value) == sorted(other)


def is_prime(number: int) -> bool:
    """Miller and Rabin's test, which these bases make exact up to 10^23."""
    if number <= _BASES[-1] or number >= 10**23 or any(number % base == 0 for base in _BASES):
        return number in _BASES
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    odd = (number - 1) >> twos
    return all(
        pow(base, odd, number) == 1 or any(pow(base, odd << at, number) == number - 1 for at in range(twos))
        for base in _BASES[: 4 if number < 3 * 10**9 else None]
    )


def is_power_of_two(number: int) -> bool:
    return number > 0 and number.bit_count() == 1


def magnitude_of(value: Any) -> Any:
    return abs(value) if type(value) in (int, float) else len(value)


def has_distinct_edges(edges: Any) -> bool:
    return is_distinct([sorted(edge[:2]) for edge in edges])


def has_distinct_pairs(rows: Any) -> bool:
    return is_distinct([row[:2] for row in rows])


def count_in(value: Any, item: Any) -> int:
    return sum(leaf.count(item) if type(leaf) is str and len(item) == 1 else leaf == item for leaf in leaves_of(value))


def joins(groups: dict[int, int], a: int, b: int) -> bool:
    """Put two nodes in one group. False if they already were."""
    a, b = _leader(groups, a), _leader(groups, b)
    if a != b:
        groups[a] = b
    return a != b


def _leader(groups: dict[int, int], node: int) -> int:
    """Halves the path on the way, which keeps a long one from being walked again and again."""
    while node in groups:
        above = groups[node]
        groups[node] = groups.get(above, above)
        node = groups[node]
    return node


def is_connected(edges: Any, first: int, count: int) -> bool:
    groups: dict[int, int] = {}
    nodes = range(first, first + count)
    is_inside = all(edge[0] in nodes and edge[1] in nodes for edge in edges)
    return is_inside and sum(joins(groups, edge[0], edge[1]) for edge in edges) == count - 1


def is_tree(value: Any, first: int) -> bool:
    """Of a list of edges, or of each node's parent, where node 0 is the root and has -1."""
    if value and type(value[0]) is int:
        return value[0] == -1 and is_connected(list(enumerate(value))[1:], 0, len(value))
    return is_connected(value, first, len(value) + 1)


def is_acyclic(edges: Any) -> bool:
    """Of directed edges."""
    order: graphlib.TopologicalSorter[Any] = graphlib.TopologicalSorter()
    for edge in edges:
        order.add(edge[1], edge[0])
    try:
        order.prepare()
    except graphlib.CycleError:
        return False
    return True


def is_forest(edges: Any) -> bool:
    groups: dict[int, int] = {}
    return all(joins(groups, edge[0], edge[1]) for edge in edges)


def rows_of(*columns: Any) -> list[list[Any]]:
    return list(map(list, zip(*columns, strict=True)))


def most_repeats(items: Any) -> int:
    return max(Counter(map(repr, items)).values(), default=0)


def has_each(items: Any, low: int, high: int, times: int) -> bool:
    """Whether they are the numbers from `low` to `high`, each so many times."""
    if len(items) != (high + 1 - low) * times:
        return False
    return Counter(items) == dict.fromkeys(range(low, high + 1), times)


def is_palindrome(value: Any) -> bool:
    items = str(value) if type(value) is int else value
    return bool(items == items[::-1])


def is_balanced(text: str) -> bool:
    """Characters that are no brackets do not count."""
    waiting = []
    for char in text:
        if char in _CLOSERS:
            waiting.append(_CLOSERS[char])
        elif char in ")]}" and (not waiting or waiting.pop() != char):
            return False
    return not waiting


def has_no_leading_zero(value: Any) -> bool:
    """Of a number, of each in a list of strings, or of a list of digits."""
    if type(value) is list and all(type(item) is int for item in value):
        return len(value) < 2 or value[0] != 0
    return all(text == "0" or text[:1] != "0" for text in map(str, leaves_of(value)))


def decimals_of(number: Any) -> int:
    return max(0, -int(Decimal(str(number)).normalize().as_tuple().exponent))


def is_time(text: str) -> bool:
    return re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", text) is not None


def is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def is_roman(text: str) -> bool:
    return bool(text and re.fullmatch("M{0,3}(C[MD]|D?C{0,3})(X[CL]|L?X{0,3})(I[XV]|V?I{0,3})", text))


def has_majority(items: Any) -> bool:
    return 2 * most_repeats(items) > len(items)


def has_one_single(items: Any, times: int) -> bool:
    """One item comes once, and each other one so many times."""
    counts = Counter(Counter(items).values())
    return counts[1] == 1 and counts.keys() <= {1, times}


def is_rotated(items: Any) -> bool:
    """Whether some rotation of them is sorted."""
    return sum(a > b for a, b in pairwise([*items, *items[:1]])) <= 1


def is_mountain(items: Any) -> bool:
    top = items.index(max(items))
    sides = (items[: top + 1], items[top:][::-1])
    return 0 < top < len(items) - 1 and all(a < b for side in sides for a, b in pairwise(side))


def are_disjoint(intervals: Any) -> bool:
    """They do not even touch, which is valid whether or not a statement counts that as overlap."""
    return all(a[1] < b[0] for a, b in pairwise(sorted(intervals)))


CHECKS: dict[str, Callable[..., Any]] = {
    check.__name__: check
    for check in (
        *(leaves_of, rows_of, magnitude_of, count_in, most_repeats, decimals_of, math.gcd),
        *(is_made_of, is_among, is_sorted, is_distinct, is_permutation, is_rearranged, has_each),
        *(is_prime, is_power_of_two, is_palindrome, is_balanced, has_no_leading_zero, is_time, is_date, is_roman),
        *(has_majority, has_one_single, is_rotated, is_mountain, are_disjoint),
        *(has_distinct_edges, has_distinct_pairs, is_connected, is_tree, is_acyclic, is_forest),
    )
}
