"""One pass over the layout fills in an input. It keeps each old value that is still valid, and draws the others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .draws import Draws
from .fields import Field
from .layout import FORM, LINE_END, Index, Parts, Records, Repeat, Values, item_at, names_in, put, size_at
from .repairs import repair
from .rules import InputRules
from .words import formed

_PASSES, _DRAWS, _SCAN, _SECOND_TRIES = 3, 5, 120, 6


class _Stuck(Exception):
    pass


def fill(rules: InputRules, draws: Draws, old: Values) -> Values | None:
    """Values that keep every rule, or None if those drawn first leave no room for later ones.

    `old` may lack any field, have None for any item, and have lists of any length.
    """
    for _ in range(_PASSES):
        values = Values()
        try:
            _Filler(rules, draws).fill(rules.layout.parts, values, values, old, ())
        except _Stuck:
            return None
        if not (broken := list(rules.broken(values))):
            return values if rules.hold_across_records(values) else None
        for rule, own, known in broken:
            repair(rule, rules.fields, own, {**known, **own}, draws.rng)
        old = values
    return None


class _Filler:
    def __init__(self, rules: InputRules, draws: Draws) -> None:
        self._fields, self._draws, self._room = rules.fields, draws, draws.most_values
        self._case_count = rules.case_count
        self._used: dict[tuple[Any, ...], None] = {}  # the keys of the values that may not be repeated
        self._windows: dict[str, tuple[int, int]] = {}  # of the lists at hand whose items all have the same limits
        self._records, self._second_tries = 0, _SECOND_TRIES
        draws.numbers.clear()
        draws.words.clear()

    def fill(self, parts: Parts, own: Values, known: Values, old: Values, index: Index, count: int = 0) -> None:
        """`known` has the values of the records around these too, and `count` is the length of the innermost list."""
        for part in parts:
            if isinstance(part, str):
                if part != LINE_END:
                    self._choose(self._fields[part], own, known, _old_item(old.get(part), index), index, count)
            elif isinstance(part, Repeat):
                self._repeat(part, own, known, old, index)
            else:
                size, olds = self._size(part.size, known, index), old.get(part.name, [])
                own[part.name] = [self._record(part, known, olds[at] if at < len(olds) else {}) for at in range(size)]

    def _repeat(self, repeat: Repeat, own: Values, known: Values, old: Values, index: Index) -> None:
        size, body = self._size(repeat.size, known, index), repeat.body
        if not index:
            self._windows.clear()
        for name in names_in(repeat):
            put(own, name, index, [None] * size)
            known[name] = own[name]
        if len(body) == 1 and (field := self._fields.get(body[0]) if isinstance(body[0], str) else None):
            olds = _old_item(old.get(field.name), index) or ()
            for turn in range(size):
                self._choose(field, own, known, olds[turn] if turn < len(olds) else None, (*index, turn), size)
        else:
            for turn in range(size):
                self._turn(body, own, known, old, (*index, turn), size)

    def _turn(self, body: Parts, own: Values, known: Values, old: Values, index: Index, count: int) -> None:
        """A line is drawn again if its first values leave no room for the rest, as an edge's first end may."""
        room, used = self._room, len(self._used)
        while True:
            try:
                return self.fill(body, own, known, old, index, count)
            except _Stuck:
                self._second_tries -= 1
                if self._second_tries < 0 or self._room <= 0 or len(body) < 3:
                    raise
            self._room, old = room, {}
            while len(self._used) > used:
                self._used.popitem()

    def _size(self, size: str, known: Values, index: Index) -> int:
        if not 0 <= (count := size_at(size, known, index)) <= self._room:
            raise _Stuck
        return count

    def _record(self, records: Records, known: Values, old: Values) -> Values:
        record: Values = {FORM: old[FORM] if FORM in old else self._draws.position(len(records.forms))}
        self._records += 1
        self.fill(records.forms[record[FORM]].body, record, dict(known), old, ())
        return record

    def _choose(self, field: Field, own: Values, known: Values, old: Any, index: Index, count: int) -> None:
        self._room -= 1
        low, high = self._window(field, known, index) if field.limits else (field.low, field.high)
        if low > high or self._room < 0:
            raise _Stuck
        name = field.name
        if field.tests or field.keys or field.choices or field.is_word or field.is_size or field.scale != 1:
            values: Iterable[Any] = self._candidates(field, old, low, high, count)
        else:  # The first will do, and most values are of this kind.
            values = (old if old is not None and low <= old <= high else self._draws.number(field, low, high, count),)
        for value in values:
            if index:
                item_at(own[name], index[:-1])[index[-1]] = value
            else:
                own[name] = known[name] = value
            if not (field.tests or field.keys) or self._fits(field, known, index):
                if field.is_word:
                    self._draws.words.append(value)
                elif field.scale == 1:
                    self._draws.numbers.append(value)
                return
        raise _Stuck

    def _window(self, field: Field, known: Values, index: Index) -> tuple[int, int]:
        if index and (window := self._windows.get(field.name)):
            return window
        window = field.window(known, index)
        if index and field.has_steady_limits:
            self._windows[field.name] = window
        return window

    def _fits(self, field: Field, known: Values, index: Index) -> bool:
        for test in field.tests:
            if test.value(known, index) is False:
                return False
        keys = []
        for names, is_unordered in field.keys:
            items = [item_at(known[name], index) for name in names]
            record = self._records if field.place.records else 0
            keys.append((names, is_unordered, record, index[:-1], *(sorted(items) if is_unordered else items)))
        if is_new := self._used.keys().isdisjoint(keys):
            self._used.update(dict.fromkeys(keys))
        return is_new

    def _candidates(self, field: Field, old: Any, low: int, high: int, count: int) -> Iterator[Any]:
        draws, rng = self._draws, self._draws.rng
        if field.choices:
            start, options = draws.position(len(field.choices)), field.choices
            turns = chain([old] if old in options else [], options[start:], options[:start])
            yield from (one for one in turns if low <= field.measure(one) <= high)
        elif field.is_word:
            if old:
                yield formed(self._fitted(field, old, low, high), field, rng)
            for _ in range(_DRAWS):
                yield formed(draws.word(field, self._length(draws.size(field, low, high))), field, rng)
        else:
            if old is not None and low <= field.measure(old) <= high:
                yield old
            numbers = self._numbers(field, low, high, count)
            yield from numbers if field.scale == 1 else (number / field.scale for number in numbers)

    def _length(self, length: int) -> int:
        if length > 3 * self._draws.most_values:
            raise _Stuck
        return length

    def _fitted(self, field: Field, word: str, low: int, high: int) -> str:
        if len(word) > high:
            return word[:high]
        return word if len(word) >= low else word + self._draws.word(field, self._length(low) - len(word))

    def _numbers(self, field: Field, low: int, high: int, count: int) -> Iterator[int]:
        """A few draws, and then the numbers around the last."""
        draws, number = self._draws, low
        for _ in range(_DRAWS):
            if field.is_size:
                yield (number := draws.size(field, low, high, of_records=field.name == self._case_count))
            else:
                yield (number := draws.number(field, low, high, count))
        for step in range(1, min(_SCAN, 1 + max(high - number, number - low))):
            if number + step <= high:
                yield number + step
            if number - step >= low:
                yield number - step
        yield from (near for near in (1 << abs(number).bit_length() >> 1, low, high) if low <= near <= high)


def _old_item(value: Any, index: Index) -> Any:
    for turn in index:
        value = value[turn] if value and turn < len(value) else None
    return value
