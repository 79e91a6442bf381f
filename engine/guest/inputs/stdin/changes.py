"""Small changes to the values of an input. The filler then mends whatever a change broke, and fills the gaps."""

from __future__ import annotations

from typing import Any

from ...values.shape import SearchRandom
from .draws import Clues
from .fields import Field, Fields
from .layout import CASES, QUERIES, Records, Values, copied, scopes, size_names
from .words import edited


class Changes:
    """Changes values in place."""

    def __init__(self, fields: Fields, clues: Clues, rng: SearchRandom) -> None:
        self._fields, self._clues, self._rng = fields, clues, rng

    def make_one(self, values: Values) -> None:
        rng = self._rng
        own, _ = rng.pick(list(scopes(values)))
        names = [name for name in own if name in self._fields or name in (CASES, QUERIES)]
        # A list has more to change than a number has.
        name = rng.pick([*names, *(name for name in names * 2 if type(own[name]) in (list, str))] or [""])
        if name in (CASES, QUERIES):
            records = next(one for field in self._fields.values() for one in field.place.records if one.name == name)
            self._change_records(own, records)
        elif name and self._fields[name].depth:
            self._change_list(own, self._fields[name])
        elif name:
            self._change_single(own, self._fields[name])

    def _change_records(self, own: Values, records: Records) -> None:
        rng, items = self._rng, own[records.name]
        at = rng.below(len(items))
        if records.name == CASES and rng.roll() < 0.5:
            items[:] = items[at : at + 1]
        else:
            items[at : at + 1] = rng.pick(([], [{}], [{}, *items[at : at + 1]], copied(items[at : at + 1] * 2)))
        if records.size in own:
            own[records.size] = len(items)

    def _change_single(self, own: Values, field: Field) -> None:
        rng, old = self._rng, own[field.name]
        others = [name for name, value in own.items() if type(value) is type(old) and name in self._fields]
        others = [name for name in others if name != field.name and not self._fields[name].is_size]
        choice = rng.roll()
        if others and choice < 0.12 and not field.is_size and not field.is_word:
            other = rng.pick(others)
            own[field.name], own[other] = own[other], old if choice < 0.04 else own[other]
            return
        own[field.name] = new = self._changed(field, old)
        if field.is_word and old and new:
            for limit in field.limits:  # A count that is the word's length follows it.
                own.update((name, len(new)) for name in limit.anywhere.names if own.get(name) == len(old))

    def _changed(self, field: Field, value: Any) -> Any:
        """None has the filler draw another."""
        rng, choice = self._rng, self._rng.roll()
        if value is None or field.choices or choice < (0.12 if field.is_word else 0.4):
            return None
        if field.is_word:
            return edited(value, field, self._clues.words, rng)
        number = field.measure(value)
        if choice < 0.78 or field.is_size:
            number += rng.pick((1, -1, 1, -1, 2, -2))
        elif choice < 0.88:
            number += rng.below(21) - 10
        else:
            number = rng.pick((0, 1, -number, number // 2, number // 10, 2 * number, 10 * number, field.low))
        return number if field.scale == 1 else number / field.scale

    def _change_list(self, own: Values, field: Field) -> None:
        rng, items, depth = self._rng, own[field.name], 0
        is_of_rows = rng.roll() < 0.25
        while items and depth + 1 < field.depth and not (is_of_rows and rng.roll() < 0.5):
            items, depth = rng.pick(items), depth + 1
        if not items:
            return
        at, other, choice = rng.below(len(items)), rng.below(len(items)), rng.roll()
        if is_of_rows or depth + 1 < field.depth:
            self._change_rows(own, field.place.repeats[depth].size, at, other)
        elif choice < 0.55:
            at = rng.pick((at, at, at, 0, -1))
            items[at] = self._changed(field, items[at])
        elif choice < 0.68:
            items[at], items[other] = items[other], items[at]
        elif choice < 0.84:
            items[at] = items[rng.pick((other, at - 1))]
        elif choice < 0.94 and None not in items:
            items[:] = rng.pick((sorted(items), sorted(items)[::-1], items[::-1], [items[at]] * len(items)))
        else:
            items.clear()

    def _change_rows(self, own: Values, size: str, at: int, other: int) -> None:
        """Remove, repeat or move the same position of every list of that size."""
        rng = self._rng
        counts = [name for name in size_names(size) if type(own.get(name)) is int]
        step = rng.pick((-1, -1, 1, 0)) if len(counts) == 1 else 0
        for field in (field for name, field in self._fields.items() if name in own):
            lists = [own[field.name]]
            for repeat in field.place.repeats:
                for items in lists if repeat.size == size else ():
                    if max(at, other) < len(items):
                        item = copied(items[at]) if step > 0 else items.pop(at)
                        items[other:other] = [item] * (step >= 0)
                lists = [item for items in lists for item in items if type(item) is list]
        for name in counts:
            own[name] += step
