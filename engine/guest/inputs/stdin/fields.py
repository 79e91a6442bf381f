"""The fields of a standard input, each with what the rules allow of its values."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any

from ...values.shape import PROMPT, SEEDS, Shape
from ..infer import shape_of
from ..stated.checks import leaves_of
from .layout import TEXT, WORD, Index, Layout, Place, Values, places, scopes
from .limits import INDEX, Formula, Limit, Reading, names_of

_FLOORS, _CEILINGS = (ast.Gt, ast.GtE, ast.Eq), (ast.Lt, ast.LtE, ast.Eq)
# Its extremes are then at the ends of its terms' ranges. A remainder or a count may be anything between them.
_is_monotonic = re.compile(r"(?:[^%(]|(?<!\w)\(|(?<=min|max)\()*").fullmatch
_TIMES = [f"{hour:02}:{minute:02}" for hour in range(24) for minute in range(60)]
_WIDEST = 10**200  # A float still holds it, and it is far inside the digits that Python will read.
_ROUNDS, _MOST_TERMS = 8, 5
_SLACK = 1e-6  # of a decimal's last digit, for the rounding of floats


class Field:
    """One name of a layout. Its range is that of a word's length, or of a number without its decimal point."""

    def __init__(self, place: Place, layout: Layout, examples: list[Values]) -> None:
        self.name, self.place, self.depth, self.kind = place.name, place, len(place.repeats), layout.kinds[place.name]
        self.is_word, self.scale = self.kind in (WORD, TEXT), 10 ** layout.decimals.get(place.name, 0)
        self.wholes = [own[self.name] for values in examples for own, _ in scopes(values) if self.name in own]
        self.samples: list[Any] = list(leaves_of(self.wholes))
        self.low: Any = 1 if self.is_word else -math.inf
        self.high: Any = math.inf
        self.origin = SEEDS
        self.is_size = False
        self.limits: list[Limit] = []  # those that depend on other values, or on the index
        self.has_steady_limits = True
        self.tests: list[Formula] = []
        self.alphabet, self._has_whole_alphabet = "", False
        self.parts: list[tuple[slice, str]] = []  # of a word, each with the letters that it may have
        self.choices: list[Any] = []
        # The fields that end with this one and whose values together are never repeated, and whether order is free.
        self.keys: list[tuple[tuple[str, ...], bool]] = []

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.wholes, [])

    def allow_letters(self, letters: str, *, is_for_all: bool) -> None:
        """Those of some part of a word only count while nothing is known of all of it."""
        if is_for_all:
            kept = set(letters).intersection(self.alphabet if self._has_whole_alphabet else letters)
            self.alphabet, self._has_whole_alphabet = "".join(sorted(kept or letters)), True
        elif not self._has_whole_alphabet:
            self.alphabet = "".join(sorted({*self.alphabet, *letters}))

    def measure(self, value: Any) -> int:
        return len(value) if self.is_word else value if self.scale == 1 else round(value * self.scale)

    def window(self, known: Values, index: Index) -> tuple[int, int]:
        low, high = self.low, self.high
        for limit in self.limits:
            if (value := limit.here.value(known, index)) is not None:
                low, high = self.narrowed(low, high, limit.op, value)
        return low, high

    def narrowed(self, low: Any, high: Any, op: type, limit: Any) -> tuple[Any, Any]:
        if type(limit) not in (int, float) or not -math.inf < limit < math.inf:
            return low, high
        above = below = min(max(limit, -_WIDEST), _WIDEST) * self.scale
        if type(above) is float:
            above, below = math.ceil(above - _SLACK), math.floor(above + _SLACK)
        if op in _FLOORS:
            low = max(low, below + 1 if op is ast.Gt else above)
        if op in _CEILINGS:
            high = min(high, above - 1 if op is ast.Lt else below)
        return low, high


class Fields(dict[str, Field]):
    """By name, in reading order."""

    def __init__(self, layout: Layout, examples: list[Values]) -> None:
        for place in places(layout.parts):
            self.setdefault(place.name, Field(place, layout, examples))
            for name in place.counts:
                self[name].is_size = True
        self._everywhere: list[Limit] = []
        self._sums: list[tuple[Field, int]] = []  # each with the most that its values add up to

    def add_rules(self, tests: Iterable[str], origin: str = PROMPT) -> None:
        depths = {name: field.depth for name, field in self.items()}
        for test in tests:
            reading = Reading(test, depths, {name for name, field in self.items() if field.is_word})
            limits = list(reading.limits())
            for limit in limits:
                self._add_limit(limit, origin)
            if not self._add_call(reading.claim) and not limits:
                for name, formula in reading.tests():
                    self[name].tests.append(formula)
        for _ in range(_ROUNDS):
            ranges = [(field.low, field.high) for field in self.values()]
            for limit in self._everywhere:
                self._follow(limit)
            if ranges == [(field.low, field.high) for field in self.values()]:
                break
        for limit in self._everywhere:
            self._leave_room(limit)
        for field, most in self._sums:
            field.high = min(field.high, most * field.scale) if field.low >= 0 else field.high

    def _add_limit(self, limit: Limit, origin: str) -> None:
        field = self[limit.name]
        field.origin = PROMPT if PROMPT in (origin, field.origin) else origin
        if limit.is_everywhere:
            self._everywhere.append(limit)
        if not limit.is_everywhere or limit.anywhere.names or limit.anywhere.value({}) is None:
            field.limits.append(limit)
            field.has_steady_limits &= limit.is_steady
        if limit.op in _FLOORS and (field.is_word or field.is_size):
            for name in set(limit.anywhere.names).intersection(self.before(field)):
                self[name].is_size |= not self[name].is_word

    def _follow(self, limit: Limit) -> None:
        """Narrow a range by those of the other fields: in `k < n <= 9` that of `k` follows from that of `n`."""
        field, others = self[limit.name], [self[name] for name in limit.anywhere.names]
        if len(others) > _MOST_TERMS or not _is_monotonic(limit.anywhere.text):
            return
        ends = [
            (one.low, one.high) if one.scale == 1 else (one.low / one.scale, one.high / one.scale) for one in others
        ]
        values = [limit.anywhere.value(dict(zip(limit.anywhere.names, end, strict=True))) for end in product(*ends)]
        if all(type(value) in (int, float) and value == value for value in values):
            field.low = field.narrowed(field.low, field.high, limit.op, min(values))[0]
            field.high = field.narrowed(field.low, field.high, limit.op, max(values))[1]

    def _leave_room(self, limit: Limit) -> None:
        """In `l < r <= n`, an `l` that is drawn before `r` must be less than `n`."""
        field, later = self[limit.name], self.get(limit.anywhere.text.strip("()"))
        if limit.op not in (ast.Lt, ast.LtE) or not later or later.name in (earlier := self.before(field)):
            return
        for other in later.limits if not (field.is_word or later.is_word) else ():
            terms = [self[name] for name in other.anywhere.names]
            are_known = all(one.name in earlier and not one.depth and not one.is_word for one in terms)
            if other.is_everywhere and other.op in _CEILINGS and terms and are_known:
                room = Limit(field.name, limit.op, other.anywhere, other.anywhere, True)
                field.limits += [room] * (room not in field.limits)

    def _add_call(self, claim: ast.expr) -> bool:
        """Note what a check of whole values asks of each. False if it is another kind of claim."""
        match claim:
            case ast.Call(ast.Name("is_made_of" | "is_among"), [subject, allowed]):
                with suppress(ValueError):
                    self._allow(subject, ast.literal_eval(allowed))
            case ast.Call(ast.Name("is_time"), [subject]):
                self._allow(subject, _TIMES)
            case ast.Compare(ast.Subscript() as subject, [ast.Eq()], [ast.Constant(str(letters))]):
                self._spell(subject, letters)
            case ast.Call(ast.Name("is_distinct"), [ast.BinOp() as lists]):
                for at, name in enumerate(names := names_of(lists, self)):
                    tests = (f"{name}[{INDEX}[0]] not in {other}" for other in names[:at])
                    self[name].tests += (Formula(test, self) for test in tests)
            case ast.Call(ast.Name("is_distinct" | "has_distinct_pairs" | "has_distinct_edges" as check), [subject]):
                names = names_of(subject, self)
                is_a_row = isinstance(subject, ast.Subscript) and isinstance(subject.slice, ast.Name)
                is_plain = is_a_row or isinstance(subject, ast.Name) or ast.unparse(subject).startswith("rows_of(")
                if is_plain and {self[name].depth for name in names} == {1 + is_a_row}:
                    names = names if check == "is_distinct" else names[:2]
                    self[names[-1]].keys.append((names, check == "has_distinct_edges"))
            case ast.Compare(ast.Call(ast.Name("sum"), [total]), [ast.LtE()], [ast.Constant(int(most))]):
                for field in map(self.__getitem__, names_of(total, self)):
                    if re.fullmatch(r"\w+|map\(len, \w+\)", ast.unparse(total)):
                        self._sums.append((field, most))
            case _:
                return False
        return True

    def _allow(self, subject: ast.expr, allowed: Any) -> None:
        for field in map(self.__getitem__, names_of(subject, self)[:1]):
            if field.is_word and (type(allowed) is str or type(allowed[0]) is int):
                letters = "".join(map(str, allowed))
                field.allow_letters(letters, is_for_all=isinstance(subject, ast.Name))
                if part := _part_of(field, subject):
                    field.parts.append((part, letters))
            elif type(allowed) is not str and set(field.samples) <= set(allowed):
                field.choices = [one for one in allowed if not field.choices or one in field.choices]
                ends = sorted(map(field.measure, field.choices)) or [0]
                field.low, field.high = max(field.low, ends[0]), min(field.high, ends[-1])

    def _spell(self, subject: ast.expr, letters: str) -> None:
        """The subject is the start or the end of a word, or one of its letters."""
        for field in map(self.__getitem__, names_of(subject, self)[:1]):
            if part := _part_of(field, subject):
                places = enumerate(letters, part.start or 0)
                field.parts += ((slice(at, at + 1 or None), letter) for at, letter in places)

    def before(self, field: Field) -> list[str]:
        return list(self)[: list(self).index(field.name)]

    def is_bounded(self, field: Field, *, above: bool) -> bool:
        """Whether each value has a limit on that side by the time that it is drawn."""
        if abs(field.high if above else field.low) < math.inf:
            return True
        earlier = self.before(field)
        return any(
            limit.is_everywhere
            and limit.op in (_CEILINGS if above else _FLOORS)
            and {*limit.anywhere.names} <= {*earlier}
            for limit in field.limits
        )

    def seen_range(self, field: Field) -> tuple[int, int]:
        """From the examples, and from any limits that are stated for only some of its values."""
        seen = list(map(field.measure, field.samples))
        for limit in field.limits:
            if not limit.anywhere.names:
                seen += (end for end in field.narrowed(-math.inf, math.inf, limit.op, limit.anywhere.value({})))
        seen = [end for end in seen if abs(end) < math.inf]
        return min(seen, default=1), max(seen, default=0)


def _part_of(field: Field, subject: ast.expr) -> slice | None:
    """Which letters of the field's words the subject is, if it is not all of them and that is always the same."""
    found = re.fullmatch(rf"\w+(?:\[\w+\]){{{field.depth}}}\[([-\d:]+)\]", ast.unparse(subject))
    if not (found and field.is_word):
        return None
    ends = [int(end) if end else None for end in found[1].split(":")]
    return slice(*ends) if len(ends) > 1 else slice(int(found[1]), int(found[1]) + 1 or None)
