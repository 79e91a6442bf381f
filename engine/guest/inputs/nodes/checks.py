"""The functions that a statement's rules may call on a linked list or a binary tree. An empty one is None."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...values.types import data_of, items_in, tag_of
from ...values.types.nodes.layout import heights
from ...values.types.nodes.shapes import BALANCED, COMPLETE, FULL, PERFECT, SORTED, Trees

# The checks of a tree's form, each with the rule by which the shape of trees keeps to it.
FORMS = {
    "is_search_tree": SORTED,
    "is_complete_tree": COMPLETE,
    "is_perfect_tree": PERFECT,
    "is_full_tree": FULL,
    "is_balanced_tree": BALANCED,
}
# The last list or tree with its values. A rule about each value asks for them all again at each index.
_latest: list[Any] = [None, []]


def values_of(nodes: Any) -> list[Any]:
    """A tree's are in order from its leftmost node to its rightmost."""
    if nodes is not None and not tag_of(nodes):
        raise TypeError("not a linked list or a tree")
    if _latest[0] is not nodes:
        _latest[:] = nodes, items_in(nodes)
    return _latest[1]  # type: ignore[no-any-return]


def size_of(nodes: Any) -> int:
    return len(values_of(nodes))


def height_of(tree: Any) -> int:
    return 1 + max(heights(data_of(tree))[0]) if tree else 0


def has_no_zero_end(digits: Any) -> bool:
    """Of a number with no leading zero, where either end may be the leading one."""
    values = values_of(digits)
    return len(values) < 2 or 0 not in (values[0], values[-1])


def _has_form(rule: str) -> Callable[[Any], bool]:
    return lambda tree: not values_of(tree) or Trees.holds(rule, data_of(tree))


NODE_CHECKS: dict[str, Callable[..., Any]] = {
    **{check.__name__: check for check in (values_of, size_of, height_of, has_no_zero_end)},
    **{name: _has_form(rule) for name, rule in FORMS.items()},
}
