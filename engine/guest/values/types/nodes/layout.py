"""A binary tree as a list, level by level, and as nested lists `[value, left, right]`. Nothing here recurses."""

from __future__ import annotations

from typing import Any

Nested = list[Any]


def trimmed(values: list[Any]) -> list[Any]:
    end = len(values)
    while end and values[end - 1] is None:
        end -= 1
    return values[:end]


def nested(values: list[Any]) -> list[Nested]:
    """Every node, the root first."""
    places = [None if value is None else [value, None, None] for value in values]
    children, nodes = iter(places[1:]), [node for node in places if node]
    for node in nodes:
        node[1], node[2] = next(children, None), next(children, None)
    return nodes


def flat(root: Nested | None) -> list[Any]:
    places = [root]
    for node in places:
        places += node[1:] if node else ()
    return trimmed([node[0] if node else None for node in places])


def has_parents(values: list[Any]) -> bool:
    """Whether each value after the first has a place under an earlier one."""
    room = 1
    for value in values:
        if not room:
            return False
        room += -1 if value is None else 1
    return True


def in_order(values: list[Any]) -> list[int]:
    """The positions of the values, from the leftmost node to the rightmost."""
    order: list[int] = []
    waiting: list[Nested] = []
    node: Nested | None = nested([None if value is None else at for at, value in enumerate(values)])[0]
    while node or waiting:
        while node:
            waiting.append(node)
            node = node[1]
        at, _, node = waiting.pop()
        order.append(at)
    return order


def heights(values: list[Any]) -> list[tuple[int, int]]:
    """Those of each node's two subtrees, the root's first."""
    known: dict[int, tuple[int, int]] = {}
    for node in reversed(nested(values)):
        left, right = (1 + max(known[id(child)]) if child else 0 for child in node[1:])
        known[id(node)] = left, right
    return list(known.values())[::-1]
