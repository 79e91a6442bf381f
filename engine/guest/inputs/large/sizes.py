"""Choosing the lengths and the single numbers of a large input, as great as the rules allow."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping
from contextlib import suppress
from math import inf
from typing import Any

from .bounds import Bounds, Condition, Impossible, Range
from .places import Places
from .styles import Style

_LEAST_NUMBER = 3  # A number that is to be small is still large enough for a step or a window to mean something.
_LARGEST_SIZE = 10**6  # A number with a higher limit is no size, where there are lists to make the work.
# By a number's limit, the factor that cuts the work to about a third. A low limit means work that grows steeply.
_SHRINKING = {64: 0.8, 600: 0.7, 5000: 0.6, _LARGEST_SIZE: 0.35, inf: 0.05}


def add_implied(places: Places) -> None:
    """Add the conditions on numbers that follow from the checks of whole lists."""
    for place, checks in places.checks.items():
        length, item = f"len({place})", next(iter(places.parts[place]), "")
        if "is_permutation" in checks and places.kinds.get(item) is int:
            with suppress(ValueError, IndexError):
                first = ast.literal_eval(checks["is_permutation"][0])
                places.require(f"{{}} >= {first}", item)
                places.require(f"{{}} < {{}} + {first}", item, length)
        if "is_balanced" in checks:
            places.require("{} % 2 == 0", length)
        if other := places.place_of(checks.get("is_rearranged", [ast.Constant(0)])[0]):
            places.require("{} == {}", length, f"len({other})")
    for check, columns, rest in places.joint:
        length = f"len({columns[0].partition('[')[0]})"
        if check in ("is_tree", "is_connected") and rest:
            first, count = ast.unparse(rest[0]), length if check == "is_tree" else ""
            with suppress(LookupError, IndexError):
                nodes = count or places.over_numbers(rest[1]).id  # type: ignore[attr-defined]
                places.require("{} >= {} - 1", length, nodes)
                for column in columns[:2]:
                    places.require(f"{{}} >= {first}", column)
                    places.require(f"{{}} {'<=' if count else '<'} {{}} + {first}", column, nodes)


def sized(places: Places, fixed: Mapping[str, Any], style: Style, shrunk: int) -> Bounds:
    """With every length and single number chosen. `shrunk` says how many times over to cut them. Raises Impossible."""
    samples = {place: values for place, values in places.samples.items() if places.kinds[place] is int}
    lengths = {
        f"len({place})": list(map(len, places.samples[place])) for place in places.kinds if places.has_length(place)
    }
    singles = [name for name in samples if "[" not in name]
    ranges: dict[str, Range] = dict.fromkeys(samples, (-inf, inf)) | dict.fromkeys(lengths, (0, inf))
    for name, value in fixed.items():
        own = [one for one in (name, f"len({name})") if one in ranges]
        with suppress(TypeError):
            ranges |= {one: (value, value) if one == name else (len(value),) * 2 for one in own}
    stated = Bounds(places.conditions, ranges)
    for name in lengths:  # A product of lengths limits one only if the others are not zero.
        with suppress(Impossible):
            stated = stated.within({name: (1, inf)})
    bounds = Bounds(places.conditions + places.caps, _closed(stated, lengths | samples).ranges)
    bounds = _with_room(places, bounds)
    growing = [*lengths, *(name for name in singles if _limits_another(name, places.conditions))]
    free = [name for name in singles if name not in growing]
    has_lists = any(bounds.ranges[name][1] > max(lengths[name]) for name in lengths)
    if shrunk:
        like_sizes = [name for name in singles if bounds.ranges[name][1] <= _LARGEST_SIZE or not has_lists]
        bounds = _shrunk(bounds, [*lengths, *like_sizes], shrunk)
    for name in lengths if style.longest < inf else ():
        with suppress(Impossible):
            bounds = bounds.within({name: (0, max(style.longest, bounds.ranges[name][0]))})
    if style.is_balanced:
        alike = [name for name in lengths if not (style.has_short_rows and _is_summed_row(places, name))]
        bounds = _balanced(bounds, alike if has_lists else growing)
    for name in growing:
        bounds = bounds.with_value(name, bounds.ranges[name][1])
        bounds = _with_room(places, bounds)
    for at, name in enumerate(free):
        low, high = bounds.ranges[name]
        # With no list to make the work, the numbers do, and they take turns at being the greatest.
        level = style.level if has_lists or (at + style.pattern.value) % 2 == 0 else 1 - style.level / 1000
        wanted = low + (high - low) * round(level * 100_003) // 100_003
        bounds = bounds.with_value(name, wanted if level else max(low, _LEAST_NUMBER))
    return bounds


def _is_summed_row(places: Places, length: str) -> bool:
    """Whether it is the length of a list's words or rows, and a rule limits its sum or that of a count tied to it."""
    tied = {name for condition in places.conditions if length in condition.names for name in condition.names}
    return "[" in length and not places.summed.isdisjoint(tied)


def _closed(bounds: Bounds, samples: Mapping[str, list[int]]) -> Bounds:
    """Where no rule limits a number, the examples do."""
    for name, values in samples.items():
        low, high = bounds.ranges[name]
        if inf in (-low, high):
            bounds = bounds.within({name: (min(values) if low == -inf else low, max(values) if high == inf else high)})
    return bounds


def _with_room(places: Places, bounds: Bounds) -> Bounds:
    """No list is longer than the number of different items that it can hold, if they must differ."""
    for place, checks in places.checks.items():
        if "is_distinct" in checks:
            item = next(iter(places.parts[place]), place)
            length = f"len({place if places.has_length(place) else place.partition('[')[0]})"
            if places.kinds[item] is int:
                low, high = bounds.ranges[item]
                bounds = bounds.within({length: (0, high - low + 1)})
    for check, columns, _ in places.joint:
        if check != "is_tree" and len(columns) > 1 and all(places.kinds[one] is int for one in columns[:2]):
            nodes = max(bounds.ranges[one][1] for one in columns[:2]) - min(
                bounds.ranges[one][0] for one in columns[:2]
            )
            most = (0, {"is_forest": nodes, "are_disjoint": nodes // 2}.get(check, nodes * (nodes + 1) // 2))
            if bounds.allows(limit := {f"len({columns[0].partition('[')[0]})": most}):
                bounds = bounds.within(limit)
    return bounds


def _limits_another(name: str, conditions: list[Condition]) -> bool:
    for condition in conditions:
        match condition.test:
            case ast.Compare(left, [op], [right]) if name in condition.names and len(condition.names) > 1:
                sides = {ast.Lt: [right], ast.LtE: [right], ast.Gt: [left], ast.GtE: [left], ast.Eq: [left, right]}
                if any(getattr(node, "id", "") == name for side in sides.get(type(op), ()) for node in ast.walk(side)):
                    return True
    return False


def _shrunk(bounds: Bounds, names: list[str], times: int) -> Bounds:
    for name, (_, high) in [(name, bounds.ranges[name]) for name in names]:
        factor = next(factor for limit, factor in _SHRINKING.items() if high <= limit)
        with suppress(Impossible):
            bounds = bounds.within({name: (-inf, max(bounds.ranges[name][0], 1, int(high * factor**times)))})
    return bounds


def _balanced(bounds: Bounds, names: Collection[str]) -> Bounds:
    """With the greatest size that all of the numbers can reach together, apart from those with a lower limit."""

    def at_least(size: int) -> dict[str, Range]:
        return {name: (min(size, bounds.ranges[name][1]), inf) for name in names}

    low, high = 0, max((bounds.ranges[name][1] for name in names), default=0)
    if bounds.allows(at_least(high)):
        return bounds
    while high - low > 1 + low // 50:
        middle = (low + high) // 2
        low, high = (middle, high) if bounds.allows(at_least(middle)) else (low, middle)
    with suppress(Impossible):
        return bounds.within(at_least(low))
    return bounds
