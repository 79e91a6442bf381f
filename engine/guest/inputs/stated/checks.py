"""The functions that a statement's rules may call."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from ..containers import is_ascending, is_distinct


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
    return 1 < number < 10**12 and all(number % factor for factor in range(2, math.isqrt(number) + 1))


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
    while a in groups:
        a = groups[a]
    while b in groups:
        b = groups[b]
    if a != b:
        groups[a] = b
    return a != b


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


CHECKS = {
    check.__name__: check
    for check in (
        *(leaves_of, magnitude_of, is_made_of, is_among, is_sorted, is_distinct, is_permutation, is_rearranged),
        *(is_prime, is_power_of_two, count_in, has_distinct_edges, has_distinct_pairs, is_connected, is_tree),
    )
}
