"""Lists that are the traversals of one binary tree, from which a function is to build it again."""

from __future__ import annotations

import re
from typing import Any

from ...values.shape import PROMPT, SearchRandom, Shape
from ..relations import Relation


class Traversals(Relation):
    """The first is a tree's preorder or postorder, and the second its inorder. A search tree needs no second."""

    origin, is_firm = PROMPT, True

    def __init__(self, first: int, second: int, *, is_postorder: bool) -> None:
        super().__init__(first, second)
        self._step = -1 if is_postorder else 1  # A postorder, read backwards, is the preorder of the mirror image.
        self.text = "a search tree's traversal" if first == second else "{0} and {1} are traversals of one tree"

    def _traversal(self, roots: list[Any], inorder: list[Any]) -> list[Any]:
        """Of the tree in which each subtree's root is the one of its values that comes first in `roots`."""
        rank = {value: at for at, value in enumerate(roots[:: self._step])}
        order, waiting = [], [inorder[:: self._step]]
        while waiting:
            if part := waiting.pop():
                at = part.index(min(part, key=rank.__getitem__))
                order.append(part[at])
                waiting += [part[at + 1 :], part[:at]]
        return order[:: self._step]

    def holds(self, values: Any) -> bool:
        order = values[self.first]
        inorder = sorted(order) if self.first == self.second else values[self.second]
        return sorted(set(order)) == sorted(order) == sorted(inorder) and self._traversal(order, inorder) == order

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        roots = list(dict.fromkeys(values[self.first]))
        inorder = sorted(roots, key=None if self.first == self.second else lambda _: rng.roll())
        values[self.second] = inorder
        values[self.first] = self._traversal(roots, inorder)


def traversal_rules(names: list[str], seeds: list[tuple[Any, ...]], prompt: str) -> list[Relation]:
    places = {name.lower().replace("_", ""): at for at, name in enumerate(names)}
    name = next((name for name in ("preorder", "postorder") if name in places), "")
    if not name or not ("inorder" in places or re.search(r"(?i)search tree|\bbst\b", prompt)):
        return []
    rule = Traversals(places[name], places.get("inorder", places[name]), is_postorder=name == "postorder")
    lists = [seed[at] for seed in seeds for at in (rule.first, rule.second)]
    are_lists = all(type(one) is list for one in lists) and {type(x) for one in lists for x in one} in ({int}, {str})
    return [rule] if are_lists and all(map(rule.holds, seeds)) else []
