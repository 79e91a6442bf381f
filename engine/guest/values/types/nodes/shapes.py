"""Mutating and shrinking linked lists and binary trees, within rules such as being sorted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from ...shape import SEEDS, Fact, SearchRandom, Shape, Span
from ..base import Smaller
from . import layout

SORTED, DISTINCT, COMPLETE, PERFECT, FULL, BALANCED = "sorted", "no repeats", "complete", "perfect", "full", "balanced"
_EVIDENCE_FOR_ORDER = 4  # pairs of neighbours in the seeds
_TRIES = 6
_MOST_PLACES = 12  # at which a tree is cut, or a value made smaller


class Nodes(Shape):
    """What the shapes of linked lists and of trees share. The data is a list, which is never empty."""

    names_its_type = True
    noun = sorted_noun = ""
    _giant_size = 0
    examples: tuple[list[Any], ...] = ()  # for a type hint; they are sorted, in case the statement asks for that

    def __init__(self, samples: list[Any], item: Shape) -> None:
        super().__init__(samples)
        self.item = item
        self.length = Span(1, max(20, 3 * max(len(self.places(sample)) for sample in samples)))
        self.rules: dict[str, str] = {}  # each with its origin; only those from the seeds may be broken
        if self._seeds_show_order():
            self.require(SORTED, SEEDS)

    @staticmethod
    def places(data: list[Any]) -> list[int]:
        """The positions of the values, in the order in which they would be sorted."""
        return list(range(len(data)))

    @staticmethod
    def normal(data: list[Any]) -> list[Any]:
        return data

    @staticmethod
    def is_valid(data: list[Any]) -> bool:
        return bool(data)

    @classmethod
    def smaller(cls, data: list[Any], smaller: Smaller) -> Iterator[list[Any]]:
        return filter(None, smaller(data))

    def _rearranged(self, data: list[Any], rng: SearchRandom) -> list[Any]:
        raise NotImplementedError

    def _of_size(self, size: int, rng: SearchRandom) -> list[Any]:
        raise NotImplementedError

    def _with_form(self, data: list[Any], rng: SearchRandom) -> list[Any]:
        return data

    def _seeds_show_order(self) -> bool:
        written = (one for one in self.samples if one not in self.examples and self._is_evidence(one))
        return sum(len(self.places(one)) - 1 for one in written) >= _EVIDENCE_FOR_ORDER

    def _is_evidence(self, sample: list[Any]) -> bool:
        return type(sample[0]) in (int, float)

    def require(self, rule: str, origin: str) -> bool:
        """Apply a rule, if every seed bears it out."""
        if is_borne_out := all(self.holds(rule, sample) for sample in self.samples):
            self.rules[rule] = origin
        return is_borne_out

    @classmethod
    def holds(cls, rule: str, data: list[Any]) -> bool:
        values = [data[at] for at in cls.places(data)]
        if rule == DISTINCT:
            return len(set(map(repr, values))) == len(values)
        try:
            return rule == SORTED and all(one <= other for one, other in pairwise(values))
        except TypeError:
            return False

    def mutate(self, value: list[Any], rng: SearchRandom) -> list[Any]:
        for _ in range(_TRIES):
            data = self._changed(list(value), rng)
            if data and self._keeps(data := self._fitted(data, rng), rng.wide):
                return data
        return value

    def holding(self, values: list[Any], rng: SearchRandom, like: Sequence[Any] = ()) -> list[Any]:
        """One with these values, or with others where the rules need that. It has the form of `like` if that fits."""
        data = list(like) if like and len(self.places(list(like))) == len(values) else self._of_size(len(values), rng)
        for at, value in zip(self.places(data), values, strict=True):
            data[at] = value
        return self._fitted(data, rng)

    def _changed(self, data: list[Any], rng: SearchRandom) -> list[Any]:
        choice = rng.roll()
        if choice < 0.1:
            return self._of_size(rng.below(len(rng.pick(self.samples)) + 3 + rng.heat) + self.length.low, rng)
        if choice < 0.6:
            return self._rearranged(data, rng)
        places = self.places(data)
        at, other = rng.pick(places), rng.pick(places)
        if choice < 0.85:
            data[at] = self.item.mutate(data[at], rng)
        elif choice < 0.92:
            data[at] = data[other]
        elif choice < 0.97:
            data[at], data[other] = data[other], data[at]
        else:
            for place in places:
                data[place] = data[rng.pick((at, other))]
        return data

    def _fitted(self, data: list[Any], rng: SearchRandom) -> list[Any]:
        """The data, changed to keep the rules."""
        rules = [rule for rule, origin in self.rules.items() if origin != SEEDS or not rng.wide]
        if not rules:
            return data
        data = list(self._with_form(data, rng))
        places = self.places(data)
        values = [data[at] for at in places]
        seen: set[str] = set()
        for at in range(len(values)) if DISTINCT in rules else ():
            for _ in range(2 * _TRIES):
                if repr(values[at]) not in seen:
                    break
                values[at] = self.item.mutate(values[at], rng)
            seen.add(repr(values[at]))
        if SORTED in rules:
            with suppress(TypeError):
                values.sort()
        for at, value in zip(places, values, strict=True):
            data[at] = value
        return data

    def _keeps(self, data: list[Any], wide: bool) -> bool:
        """Whether it is within the core's length and rules, or with `wide` within those that were stated."""
        least, most = (self.length.floor, self.length.ceiling) if wide else (self.length.low, self.length.high)
        rules = (rule for rule, origin in self.rules.items() if origin != SEEDS or not wide)
        return least <= len(self.places(data)) <= most and all(self.holds(rule, data) for rule in rules)

    def _all_items(self, data: list[Any], passes: Callable[[Any], bool]) -> bool:
        return all(passes(data[at]) for at in self.places(data))

    def has_type(self, value: Any) -> bool:
        return type(value) is list and self.is_valid(value) and self._all_items(value, self.item.has_type)

    def admits(self, value: list[Any]) -> bool:
        return self._keeps(value, wide=False) and self._all_items(value, self.item.admits)

    def tolerates(self, value: list[Any]) -> bool:
        return self._keeps(value, wide=True) and self._all_items(value, self.item.tolerates)

    def ordinary(self, value: list[Any]) -> bool:
        return len(self.places(value)) <= max(self.length.high, 20) and self._all_items(value, self.item.ordinary)

    def _forms(self, values: list[Any]) -> Iterator[list[Any]]:
        """The extreme ways of holding these values."""
        yield values

    def corners(self, value: list[Any]) -> Iterator[list[Any]]:
        rng, values = SearchRandom("corners"), [value[at] for at in self.places(value)]
        first = values[0]
        for items in (values[:1], values[:2], values[:3], values[::-1], [first] * 3):
            yield from (self._fitted(form, rng) for form in self._forms(items))
        for corner in islice(self.item.corners(first), 6):
            yield from ([corner], self._fitted([corner, *value[1:]], rng))

    def giants(self, value: list[Any]) -> Iterator[list[Any]]:
        """Of a size whose text is short enough to keep, and which a recursion can still go through."""
        rng, size = SearchRandom("giants"), int(min(self.length.ceiling, self._giant_size))
        rng.heat = 4
        for form in self._forms([self.item.make(rng) for _ in range(size)]):
            yield self._fitted(form, rng)

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, f"{self.noun} of {self.length} nodes", self.length.origin
        for rule, origin in self.rules.items():
            yield place, self.sorted_noun if rule == SORTED else rule, origin
        yield from self.item.facts(f"values of {place}")


class LinkedLists(Nodes):
    """The shape of linked lists."""

    noun, sorted_noun = "linked list", SORTED
    _giant_size = 120
    examples = ([1, 2, 4], [5], [2, 3, 7, 8, 12], [6, 9])

    def _is_evidence(self, sample: list[Any]) -> bool:
        """People write 1, 2, 3 or 10, 20, 30 for any list."""
        if not all(type(item) is int for item in sample):
            return False
        return len({other - one for one, other in pairwise(sample)}) > 1

    def _of_size(self, size: int, rng: SearchRandom) -> list[Any]:
        return [self.item.make(rng) for _ in range(size)]

    def _rearranged(self, data: list[Any], rng: SearchRandom) -> list[Any]:
        choice, at = rng.roll(), rng.below(len(data))
        if choice < 0.35:
            data.insert(rng.below(len(data) + 1), self.item.make(rng))
        elif choice < 0.55:
            del data[at]
        elif choice < 0.7:
            data.insert(at, data[at])
        elif choice < 0.8:
            data = data[at:] + data[:at]
        elif choice < 0.9:
            data = data[at:] if choice < 0.85 else data[:at]
        else:
            data[at + 1 :] = data[: at + rng.below(2)][::-1]
        return data


class Trees(Nodes):
    """The shape of binary trees."""

    noun, sorted_noun = "binary tree", "search tree"
    _giant_size = 63
    examples = ([5, 2, 8], [4], [7, 3, 12, 1, 6, 9, 14], [2, None, 9, 6], [8, 5, 11, 3])

    places = staticmethod(layout.in_order)  # type: ignore[assignment]
    normal = staticmethod(layout.trimmed)  # type: ignore[assignment]

    @staticmethod
    def is_valid(data: list[Any]) -> bool:
        return bool(data) and data[-1] is not None and layout.has_parents(data)

    @classmethod
    def smaller(cls, data: list[Any], smaller: Smaller) -> Iterator[list[Any]]:
        nodes = layout.nested(data)
        yield from map(layout.flat, nodes[1:3])
        links = [(node, side) for node in nodes for side in (1, 2) if node[side]]
        for node, side in links if len(links) <= 2 * _MOST_PLACES else links[:_MOST_PLACES] + links[-_MOST_PLACES:]:
            child = node[side]
            for node[side] in (None, *filter(None, child[1:])):
                yield layout.flat(nodes[0])
            node[side] = child
        if all(type(node[0]) is int for node in nodes):  # Ranks keep a search tree one, and its values distinct.
            ranks = {value: rank for rank, value in enumerate(sorted({node[0] for node in nodes}), 1)}
            yield [ranks.get(value) for value in data]
        for at in cls.places(data)[:_MOST_PLACES]:
            yield from ([*data[:at], new, *data[at + 1 :]] for new in smaller(data[at]))

    def require(self, rule: str, origin: str) -> bool:
        """Programs disagree about the side of a search tree on which equal values belong."""
        is_borne_out = super().require(rule, origin)
        if is_borne_out and rule == SORTED:
            super().require(DISTINCT, origin)
        return is_borne_out

    @classmethod
    def holds(cls, rule: str, data: list[Any]) -> bool:
        if rule in (COMPLETE, PERFECT):
            return None not in data and (rule == COMPLETE or not len(data) & len(data) + 1)
        if rule == FULL:
            return all(bool(left) == bool(right) for _, left, right in layout.nested(data))
        if rule == BALANCED:
            return all(abs(left - right) <= 1 for left, right in layout.heights(data))
        return super().holds(rule, data)

    def _with_form(self, data: list[Any], rng: SearchRandom) -> list[Any]:
        values = [value for value in data if value is not None]
        if PERFECT in self.rules:
            size = 2 ** round(math.log2(len(values) + 1)) - 1
            return values[:size] + [self.item.make(rng) for _ in range(size - len(values))]
        if COMPLETE in self.rules:
            return values
        if FULL in self.rules:
            nodes = layout.nested(data)
            for node in nodes:
                if bool(node[1]) != bool(node[2]):
                    node[node.index(None, 1)] = [self.item.make(rng), None, None]
            return layout.flat(nodes[0])
        return data

    def _of_size(self, size: int, rng: SearchRandom) -> list[Any]:
        root = [self.item.make(rng), None, None]
        free, is_deep = [(root, 1), (root, 2)], rng.roll() < 0.3
        for _ in range(size - 1):
            parent, side = free.pop(-1 - rng.below(2) if is_deep else rng.below(len(free)))
            parent[side] = node = [self.item.make(rng), None, None]
            free += [(node, 1), (node, 2)]
        return layout.flat(root)

    def _rearranged(self, data: list[Any], rng: SearchRandom) -> list[Any]:
        nodes, choice = layout.nested(data), rng.roll()
        root, node, side = nodes[0], rng.pick(nodes), rng.pick((1, 2))
        parent, link = rng.pick([(one, at) for one in nodes for at in (1, 2) if one[at]] or [(root, side)])
        if choice < 0.38 or not parent[link]:  # a new node, above whatever was in its place
            new = [self.item.make(rng), None, None]
            new[rng.pick((1, 2))], node[side] = node[side], new
        elif choice < 0.5:
            parent[link] = None
        elif choice < 0.62:
            parent[link] = parent[link][side] or parent[link][3 - side]
        elif choice < 0.7:
            node[1], node[2] = node[2], node[1]
        elif choice < 0.82:
            moved, parent[link] = parent[link], None
            nodes = layout.nested(layout.flat(root))
            root, (node, side) = nodes[0], rng.pick([(one, at) for one in nodes for at in (1, 2) if not one[at]])
            node[side] = moved
        elif choice < 0.94:  # a subtree's copy or mirror image beside it
            copies = layout.nested(layout.flat(parent[link]))
            for one in copies if choice < 0.88 else ():
                one[1], one[2] = one[2], one[1]
            parent[3 - link] = copies[0]
        else:
            root = parent[link]
        return layout.flat(root)

    def _forms(self, values: list[Any]) -> Iterator[list[Any]]:
        yield values
        first, *rest = values
        if rest:
            yield layout.trimmed([first, *(part for value in rest for part in (value, None))])
            yield [first, *(part for value in rest for part in (None, value))]
