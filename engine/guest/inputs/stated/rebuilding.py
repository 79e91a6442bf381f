"""For each check of a whole value, the nearest value that passes it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from itertools import count, pairwise
from typing import Any

from ...values.shape import SearchRandom, Shape
from ...values.types.nodes.shapes import Nodes
from ..containers import Collections
from ..numbers import Ints
from .checks import joins

_MOST_MADE = 200


def _like(value: Any, items: Any) -> Any:
    return "".join(items) if type(value) is str else type(value)(items)


def _distinct(shape: Shape, rng: SearchRandom, value: Any) -> Any:
    """A repeated number gives way to the next one that is free, so that the length stays."""
    if not (isinstance(shape, Collections | Nodes) and isinstance(shape.item, Ints)):
        return _like(value, {repr(item): item for item in value}.values())
    taken, items, span = set(value), dict[int, None](), shape.item.span
    for item in value:
        if item in items:
            start = max(span.low, item - len(value)) if rng.roll() < 0.7 else item
            item = next(free for free in count(int(start)) if free not in taken)
            if item > span.high:
                item = next(free for free in count(int(start), -1) if free not in taken)
            taken.add(item)
        items[item] = None
    return _like(value, (item for item in items if span.low <= item <= span.high))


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
    return _like(value, _shuffled(rng, other))


def _among(shape: Shape, rng: SearchRandom, value: Any, choices: Any) -> Any:
    if type(value) in (list, tuple):
        return _like(value, (_among(shape, rng, item, choices) for item in value))
    if type(value) is str and type(choices) is str:
        return "".join(char if char in choices else rng.pick(choices) for char in value)
    return value if value in choices or type(value) is not type(choices[0]) else rng.pick(choices)


def _connected(shape: Shape, rng: SearchRandom, edges: Any, first: int, size: int, *, is_tree: bool = False) -> Any:
    if not isinstance(shape, Collections) or size > _MOST_MADE:
        return edges
    groups: dict[int, int] = {}
    nodes = range(first, first + size)
    inside = (edge for edge in edges if edge[0] in nodes and edge[1] in nodes)
    kept = [edge for edge in inside if joins(groups, edge[0], edge[1]) or not is_tree]
    order = _shuffled(rng, nodes) if rng.roll() < 0.5 else list(nodes)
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


def with_repeats(value: Any, most: int) -> Any:
    seen: Counter[str] = Counter()
    return _like(value, (item for item in value if seen.update([repr(item)]) or seen[repr(item)] <= most))


def _shuffled(rng: SearchRandom, items: Any) -> list[Any]:
    return sorted(items, key=lambda _: rng.roll())


def _acyclic(shape: Shape, rng: SearchRandom, edges: Any) -> Any:
    """Every edge is turned to run along one order of the nodes."""
    ranks = {node: rng.roll() for edge in edges for node in edge[:2]}
    return [[*sorted(edge[:2], key=ranks.__getitem__), *edge[2:]] for edge in edges if edge[0] != edge[1]]


def _forest(shape: Shape, rng: SearchRandom, edges: Any) -> Any:
    groups: dict[int, int] = {}
    return [edge for edge in edges if joins(groups, edge[0], edge[1])]


def _each(shape: Shape, rng: SearchRandom, value: Any, low: int, high: int, times: int) -> Any:
    return _shuffled(rng, [*range(low, high + 1)] * times) if (high - low) * times <= _MOST_MADE else value


def _palindrome(shape: Shape, rng: SearchRandom, value: Any) -> Any:
    items = str(value) if type(value) is int else value
    return type(value)(items[: (len(items) + 1) // 2] + items[: len(items) // 2][::-1])


def _balanced(shape: Shape, rng: SearchRandom, text: str) -> str:
    """A closing bracket becomes the one that is due, or opens a pair if none is."""
    chars, due = list[str](), list[str]()
    for char in text:
        if char in ")]}" and not due:
            char = "([{"[")]}".index(char)]
        if char in "([{":
            due.append(")]}"["([{".index(char)])
        chars.append(due.pop() if char in ")]}" else char)
    return "".join(chars + due[::-1])


def _without_leading_zero(shape: Shape, rng: SearchRandom, value: Any) -> Any:
    if type(value) is str:
        return value.lstrip("0") or "0"
    return [1, *value[1:]] if type(value[0]) is int else [_without_leading_zero(shape, rng, one) for one in value]


def _time(shape: Shape, rng: SearchRandom, text: str) -> str:
    return f"{rng.pick((0, 23, rng.below(24))):02}:{rng.pick((0, 59, rng.below(60))):02}"


def _date(shape: Shape, rng: SearchRandom, text: str) -> str:
    """In an example's year or the three after it, so that one is a leap year."""
    first = date(int(rng.pick(shape.samples)[:4]), 1, 1)
    return (first + timedelta(rng.pick((58, 59, 60, 364)) if rng.roll() < 0.2 else rng.below(1461))).isoformat()


def _roman(shape: Shape, rng: SearchRandom, text: str) -> str:
    digits = ("", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac")
    places = (rng.pick(digits).translate(str.maketrans("abc", letters)) for letters in ("CDM", "XLC", "IVX"))
    return "M" * rng.below(4) + "".join(places)


def _majority(shape: Shape, rng: SearchRandom, value: Any) -> Any:
    return with_count(shape, rng, value, rng.pick(value), len(value) // 2 + 1)


def _one_single(shape: Shape, rng: SearchRandom, value: Any, times: int) -> Any:
    single, *others = dict.fromkeys(value)
    return _like(value, _shuffled(rng, [single, *others * times]))


def _rotated(shape: Shape, rng: SearchRandom, value: Any) -> Any:
    items, at = sorted(value), rng.below(len(value))
    return _like(value, items[at:] + items[:at])


def _mountain(shape: Shape, rng: SearchRandom, value: Any) -> Any:
    top, at = max(value), 1 + rng.below(len(value) - 1)
    return [*sorted(set(value[:at]) - {top}), top, *sorted(set(value[at:]) - {top}, reverse=True)]


def _disjoint(shape: Shape, rng: SearchRandom, intervals: Any) -> Any:
    ends = list(pairwise(sorted({end for interval in intervals for end in interval[:2]})))[::2]
    return [[*pair, *interval[2:]] for pair, interval in zip(ends, intervals, strict=False)]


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
    "is_acyclic": _acyclic,
    "is_forest": _forest,
    "has_each": _each,
    "is_palindrome": _palindrome,
    "is_balanced": _balanced,
    "has_no_leading_zero": _without_leading_zero,
    "is_time": _time,
    "is_date": _date,
    "is_roman": _roman,
    "has_majority": _majority,
    "has_one_single": _one_single,
    "is_rotated": _rotated,
    "is_mountain": _mountain,
    "are_disjoint": _disjoint,
}
