"""Writing each value of a large input as a part of a recipe, once the lengths have been chosen."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping
from itertools import count as counter
from typing import Any

from .bounds import Bounds, Impossible
from .places import APART, NODE_KINDS, Places
from .styles import Pattern

_MOST_CHOICES = 12
_FEW = 3
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_whole_pairs = re.compile(r"column\((.+?), 0\), column\(\1, 1\)")


def side_by_side(builder: str, columns: list[str]) -> str:
    """A call of `rows` or `lines`. The two columns of a list of pairs are written as that list."""
    arguments, joined = _whole_pairs.subn(r"\1", ", ".join(columns))
    return arguments if builder == "rows" and joined and len(columns) == 2 else f"{builder}({arguments})"


class Contents:
    """The expressions for one large input. Its methods raise Impossible."""

    def __init__(self, places: Places, bounds: Bounds, pattern: Pattern, seed: int) -> None:
        self._places, self._bounds, self._pattern = places, bounds, pattern
        self._seed: Callable[[], int] = counter(seed).__next__
        self._written: dict[str, str] = {}  # by place
        self._plan_graphs()
        self._plan_pairs()

    def of_names(self, names: list[str], fixed: Mapping[str, Any]) -> dict[str, str]:
        written = {name: repr(fixed[name]) if name in fixed else self._value(name) for name in names}
        for name in names:
            for other in self._places.checks[name].get("is_rearranged", ()) if name not in fixed else ():
                written[name] = f"reversed({written.get(self._places.place_of(other), written[name])})"
        return written

    def _length(self, place: str) -> int:
        return int(self._bounds.ranges[f"len({place})"][0])

    def _value(self, name: str) -> str:
        places = self._places
        if (kind := places.kinds[name]) is int:
            return str(self._bounds.ranges[name][0])
        if kind is str and (words := self._argument(name, "is_among")) and type(words[0]) is str:
            return repr(words[self._seed() % len(words)])
        written = self._sequence(name, self._length(name))
        for at, item in places.singles[name].items():
            written = f"put({written}, {at}, {item!r})"
        if kind not in NODE_KINDS:
            return written
        is_deep = self._pattern in (Pattern.RISING, Pattern.FALLING)
        return f"{'linked' if kind == NODE_KINDS[0] else 'deep_tree' if is_deep else 'complete_tree'}({written})"

    def _sequence(self, place: str, count: int) -> str:
        """`count` letters or items of a string or a list, or of all the strings or lists at this place together."""
        checks = self._places.checks[place]
        if "is_tree" in checks:
            return f"[-1] + {self._parents(count - 1, 0, 0)}"
        if "is_balanced" in checks:
            depth = count // 2 if self._pattern in (Pattern.RANDOM, Pattern.FALLING) else 0
            return f"'(' * {depth} + '()' * {count // 2 - depth} + ')' * {depth}"
        if "has_each" in checks:
            low, high, times = (self._number(argument) for argument in checks["has_each"])
            return f"shuffled(steps({high - low + 1}, {low}, {high}) * {times}, {self._seed()})"
        if "is_palindrome" in checks:
            half = self._unordered(place, count // 2)
            return f"{half} + {self._unordered(place, count % 2)} + reversed({half})"
        if "has_majority" in checks:
            most = f"{self._unordered(place, 1)} * {count // 2 + 1}"
            return f"{self._unordered(place, count - count // 2 - 1)} + {most}"
        if "[" in place and {"is_sorted", "is_distinct"} <= checks.keys() and count > (width := self._length(place)):
            return f"({self._sequence(place, width)}) * {count // width}"
        written = self._unordered(place, count)
        if not checks.keys() & {"is_sorted", "is_search_tree"}:
            return written
        is_falling = any(ast.unparse(flag) == "True" for flag in checks.get("is_sorted", ()))
        return f"reversed(sorted({written}))" if is_falling else f"sorted({written})"

    def _unordered(self, place: str, count: int) -> str:
        if self._places.kinds[place] is str:
            return self._text(place, count)
        item = self._places.parts[place][0]
        if not self._places.checks[place].keys() & {"is_distinct", "is_permutation", "is_search_tree"}:
            return self._items(item, count)
        if "[" in place:  # Each row has different items, so one row serves for them all.
            return f"({self._items(item, self._length(place), True)}) * {count // self._length(place)}"
        return self._items(item, count, True)

    def _number(self, expression: ast.expr) -> int:
        try:
            return int(self._bounds.range_of(self._places.over_numbers(expression))[0])
        except (LookupError, OverflowError):
            raise Impossible from None

    def _items(self, place: str, count: int, is_distinct: bool = False) -> str:
        """A list of `count` values of a place."""
        places, kind = self._places, self._places.kinds[place]
        if place in self._written:
            return self._written[place]
        if choices := self._argument(place, "is_among"):
            return self._chosen(choices, count)
        if kind is int:
            return self._numbers(place, count, is_distinct or "is_distinct" in places.checks[place])
        if kind is tuple:
            return side_by_side("rows", [self._items(column, count) for column in places.parts[place]])
        if kind not in (str, list):
            raise Impossible
        if not (width := self._length(place)):
            return f"[{kind()!r}] * {count}"
        return f"split({self._sequence(place, count * width)}, {width})"

    def _argument(self, place: str, check: str) -> Any:
        arguments = self._places.checks[place].get(check)
        return ast.literal_eval(arguments[0]) if arguments else None

    def _numbers(self, place: str, count: int, is_distinct: bool) -> str:
        pattern, (low, high) = self._pattern, self._bounds.ranges[place]
        if place in self._places.rising:
            return self._parents(count, low, self._places.rising[place])
        if pattern is Pattern.SAME and not is_distinct:
            self._bounds = self._bounds.with_value(place, high)
            return f"[{self._bounds.ranges[place][0]}] * {count}"
        if choices := self._choices(place):
            return self._chosen(choices, count)
        if pattern is Pattern.FEW:
            low = max(low, min(0, high - count)) if is_distinct else max(low, min(-1, high - _FEW))
            high = min(high, low + (count if is_distinct else _FEW) - 1)
        if pattern is Pattern.RISING:
            return f"steps({count}, {low}, {min(high, low + count - 1)})"
        if pattern in (Pattern.FALLING, Pattern.SAME):
            return f"steps({count}, {high}, {low})"
        return f"{'distinct' if is_distinct else 'ints'}({count}, {low}, {high}, {self._seed()})"

    def _choices(self, place: str) -> list[int]:
        """Some values that the place may hold, if there are others in its range that it may not. Empty otherwise."""
        low, high = self._bounds.ranges[place]
        spread = [low + (high - low) * at // 97 for at in range(98)]
        tried = {
            *spread,
            *(end + step for end in (low, 0, high) for step in range(-20, 21)),
            *(1 << at for at in range(63)),
        }
        tried = {value for value in tried if low <= value <= high}
        passing = sorted(self._bounds.passing(place, tried))
        if len(passing) == len(tried):
            return []
        if not passing:
            raise Impossible
        return passing[:: -(-len(passing) // _MOST_CHOICES)]

    def _chosen(self, choices: Any, count: int) -> str:
        """Items of a list, or letters of a string."""
        if count == 1:
            return repr(choices[-1:] if self._pattern is Pattern.SAME else choices[:1])
        if self._pattern is Pattern.SAME or len(choices) == 1:
            return f"{choices[-1:]!r} * {count}"
        if self._pattern is Pattern.RISING:  # A long run, and then a short period.
            period = choices[: min(_FEW, count // 2)]
            repeats = count // 2 // len(period)
            return f"{choices[:1]!r} * {count - repeats * len(period)} + {period!r} * {repeats}"
        if self._pattern is Pattern.FALLING:
            return f"{choices[1:2]!r} * {count // 2} + {choices[:1]!r} * {count - count // 2}"
        return f"pick({count}, {choices[:2] if self._pattern is Pattern.FEW else choices!r}, {self._seed()})"

    def _text(self, place: str, count: int) -> str:
        letters = self._argument(place, "is_made_of") or "".join(map(str, self._argument(place, "is_among") or ()))
        if not letters:
            raise Impossible
        if "is_distinct" in self._places.checks[place] and "[" not in place:
            return repr(letters[:count][:: -1 if self._pattern is Pattern.FALLING else 1])
        if self._pattern is not Pattern.RANDOM:  # Spaces and marks more often have rules of their own.
            letters = "".join(filter(str.isalnum, letters)) if len(letters) > len(_LETTERS) else letters
        for pair in self._places.differing:
            letters = letters[pair.index(place) :: 2] if place in pair else letters
        counts = self._places.counts[place]
        written = self._chosen("".join(letter for letter in letters if letter not in counts) or letters, count)
        counted = "".join(letter * times for letter, times in counts.items())
        for at, letter in enumerate(counted):  # at the two ends, as far apart as they can be
            written = f"put({written}, {~(at // 2) if at % 2 else at // 2}, {letter!r})"
        return written

    def _parents(self, count: int, low: int, high: int) -> str:
        """Item `i` is from `low` to `high + i`: a star, a path or a random tree."""
        if self._pattern is Pattern.RISING:
            return f"[{low}] * {count}"
        if self._pattern in (Pattern.SAME, Pattern.FALLING):  # A costly task gets two styles, and depth matters most.
            return f"steps({count}, {high}, {high + count - 1})"
        return f"earlier({count}, {low}, {high}, {self._seed()})"

    def _plan_graphs(self) -> None:
        joint = sorted(self._places.joint, key=lambda one: one[0] not in ("is_tree", APART))
        for check, columns, _ in joint:
            if (
                len(columns) < 2
                or columns[0] in self._written
                or {self._places.kinds[one] for one in columns[:2]} != {int}
            ):
                continue
            one, other = columns[:2]
            count = self._length(one.partition("[")[0])
            (low, high), (other_low, other_high) = self._bounds.ranges[one], self._bounds.ranges[other]
            if check == APART:
                self._write_pairs(one, other, f"split({self._numbers(one, 2 * count, True)}, 2)")
                continue
            is_related = any({one, other} <= condition.names for condition in self._places.conditions)
            if check == "is_distinct" and not is_related and high - low >= count:
                self._written[one] = self._numbers(one, count, True)
                continue
            low, high = min(low, other_low), max(high, other_high)
            is_path = self._pattern is Pattern.SAME and count == high - low
            if check == "are_disjoint":
                self._write_pairs(one, other, f"split(sorted(distinct({2 * count}, {low}, {high}, {self._seed()})), 2)")
            elif check in ("is_tree", "is_forest") or is_path:
                self._written[one] = self._parents(count, low, low)
                self._written[other] = f"steps({count}, {low + 1}, {low + count})"
            else:
                self._write_pairs(one, other, f"graph({count}, {low}, {high}, {self._seed()})")

    def _plan_pairs(self) -> None:
        """Two columns of which the first is at most the second, or differs from it."""
        for condition in self._places.conditions:
            match condition.test:
                case ast.Compare(ast.Name(one), [ast.Lt() | ast.LtE() | ast.NotEq() as op], [ast.Name(other)]):
                    gap = int(not isinstance(op, ast.LtE))
                case _:
                    continue
            if any(
                place.count("[i]") != 1 or "len(" in place or "[j]" in place or place in self._written
                for place in (one, other)
            ):
                continue
            count, seed = self._length(one.partition("[")[0]), self._seed()
            low = max(self._bounds.ranges[one][0], self._bounds.ranges[other][0] - gap)
            high = min(self._bounds.ranges[other][1], self._bounds.ranges[one][1] + gap)
            if self._pattern is Pattern.SAME:
                self._written |= {one: f"[{low}] * {count}", other: f"[{high}] * {count}"}
            elif self._pattern is Pattern.RISING:  # short ranges, one after another
                self._written[one] = f"steps({count}, {low}, {high - gap})"
                self._written[other] = f"steps({count}, {low + gap}, {high})"
            elif self._pattern is Pattern.FEW and high - low > 4 * _FEW:  # ranges that cover nearly all
                self._written[one] = f"ints({count}, {low}, {low + _FEW}, {seed})"
                self._written[other] = f"ints({count}, {high - _FEW}, {high}, {self._seed()})"
            else:
                self._write_pairs(one, other, f"ranges({count}, {low}, {high}, {gap}, {seed})")

    def _write_pairs(self, one: str, other: str, pairs: str) -> None:
        self._written |= {one: f"column({pairs}, 0)", other: f"column({pairs}, 1)"}
