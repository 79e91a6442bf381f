"""For each check of a whole value, the nearest value that passes it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

from ...values.shape import SearchRandom, Shape
from ..containers import Collections
from ..numbers import Ints
from .checks import joins


def _like(value: Any, items: Any) -> Any:
    return "".join(items) if type(value) is str else type(value)(items)


def _distinct(shape: Shape, rng: SearchRandom, value: Any) -> Any:
    """A repeated number gives way to the next one that is free, so that the length stays."""
    if not (isinstance(shape, Collections) and isinstance(shape.item, Ints)):
        return _like(value, {repr(item): item for item in value}.values())
    taken, items, span = set(value), dict[int, None](), shape.item.span
    for item in value:
        if item in items:
            start = max(span.low, item - len(value)) if rng.roll() < 0.7 else item
            item = next(free for free in count(int(start)) if free not in taken)
            taken.add(item)
        items[item] = None
    return _like(value, (item for item in items if item <= span.high))


def with_sum(shape: Shape, rng: SearchRandom, value: Any, total: int) -> Any:
    least = max(0, shape.item.span.low) if isinstance(shape, Collections) and isinstance(shape.item, Ints) else 0
    items, now = list(value), sum(value)
    if now > total >= 0:
        items = [max(least, item * total // now) for item in items]
    items[rng.below(len(items))] += total - sum(items)
    return _like(value, items)


def with_count(shape: Shape, rng: SearchRandom, value: Any, item: Any, wanted: int) -> Any:
    """With the item in that many places, in a list, a string, or the rows of a grid."""
    is_grid = type(value[0]) is list or (type(value) is list and type(item) is str and len(value[0]) > len(item))
    rows = [list(row) for row in (value if is_grid else [value])]
    cells = sorted(((row, at) for row in rows for at in range(len(row))), key=lambda _: rng.roll())
    cells.sort(key=lambda cell: cell[0][cell[1]] != item)
    others = [row[at] for row, at in cells if row[at] != item]
    for number, (row, at) in enumerate(cells):
        if number < wanted:
            row[at] = item
        elif row[at] == item:
            row[at] = rng.pick(others)
    return list(map(_like, value, rows)) if is_grid else _like(value, rows[0])


def _distinct_edges(shape: Shape, rng: SearchRandom, edges: Any) -> Any:
    return _like(edges, {frozenset(edge[:2]): edge for edge in edges}.values())


def _sorted(shape: Shape, rng: SearchRandom, value: Any, is_falling: bool) -> Any:
    return _like(value, sorted(value, reverse=is_falling))


def _permutation(shape: Shape, rng: SearchRandom, value: Any, first: int) -> Any:
    ranks = {at: rank for rank, at in enumerate(sorted(range(len(value)), key=value.__getitem__), first)}
    return _like(value, (ranks[at] for at in range(len(value))))


def _rearranged(shape: Shape, rng: SearchRandom, value: Any, other: Any) -> Any:
    return _like(value, sorted(other, key=lambda _: rng.roll()))


def _among(shape: Shape, rng: SearchRandom, value: Any, choices: Any) -> Any:
    if type(value) in (list, tuple):
        return _like(value, (_among(shape, rng, item, choices) for item in value))
    if type(value) is str and type(choices) is str:
        return "".join(char if char in choices else rng.pick(choices) for char in value)
    return value if value in choices or type(value) is not type(choices[0]) else rng.pick(choices)


def _connected(shape: Shape, rng: SearchRandom, edges: Any, first: int, size: int, *, is_tree: bool = False) -> Any:
    if not isinstance(shape, Collections) or size > 200:
        return edges
    groups: dict[int, int] = {}
    nodes = range(first, first + size)
    inside = (edge for edge in edges if edge[0] in nodes and edge[1] in nodes)
    kept = [edge for edge in inside if joins(groups, edge[0], edge[1]) or not is_tree]
    order = sorted(nodes, key=lambda _: rng.roll()) if rng.roll() < 0.5 else list(nodes)
    depth = rng.pick((1, 3, size, size))  # A small one makes a long path.
    for at, node in enumerate(order[1:], 1):
        if joins(groups, other := order[at - 1 - rng.below(min(at, depth))], node):
            model = rng.pick(edges) if edges else shape.item.make(rng)
            kept.append(_like(model, [other, node, *model[2:]]))
    return _like(edges, kept)


def _tree(shape: Shape, rng: SearchRandom, value: Any, first: int) -> Any:
    if value and type(value[0]) is int:
        return [-1, *(above if 0 <= above < node else rng.below(node) for node, above in enumerate(value) if node)]
    return _connected(shape, rng, value, first, len(value) + 1, is_tree=True)


REBUILDERS: dict[str, Callable[..., Any]] = {
    "is_distinct": _distinct,
    "has_distinct_edges": _distinct_edges,
    "has_distinct_pairs": _distinct_edges,
    "is_sorted": _sorted,
    "is_permutation": _permutation,
    "is_rearranged": _rearranged,
    "is_among": _among,
    "is_made_of": _among,
    "is_connected": _connected,
    "is_tree": _tree,
}
