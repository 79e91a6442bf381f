"""Edge cases and adversarial inputs for a domain. They are few, and each is there for a known kind of bug."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse, islice
from typing import Any

from fuzzeval.engine.guest.inputs.domain import UNFORESEEN, Domain, Values
from fuzzeval.engine.guest.values.shape import PROMPT, SearchRandom

_SEEDS_USED, _MOST_CONSTANTS = 2, 8
# A square, a sum and a double that no longer fit in 32 bits; then the same for a float's 53 bits, and for 64.
_HUGE = (46_341, 65_536, 2**30 + 1, 2**31 - 2, 2**31 - 1, 3_037_000_500, 2**53 + 1, 2**62 + 1, 2**63 - 1)
_SIZED = (list, tuple, str, dict, set)


def edge_cases(domain: Domain, seeds: list[Values]) -> Iterator[Values]:
    """Empty and zero, the corners of the core, the stated limits, and the longest that are still cheap."""
    rng = SearchRandom("edge")
    with suppress(*UNFORESEEN):
        for seed in seeds[:_SEEDS_USED]:
            yield from _replacing(
                domain, seed, ([type(value)()] if type(value) in (*_SIZED, int) else [] for value in seed)
            )
            yield from _replacing(domain, seed, map(_limits, domain.shapes))
        yield from filter(domain.admits, domain.corners(rng))
        longest = (
            islice(shape.giants(value), type(value) in _SIZED)
            for shape, value in zip(domain.shapes, seeds[0], strict=True)
        )
        yield from _replacing(domain, seeds[0], longest)


def negative_items(domain: Domain, seeds: list[Values]) -> Iterator[Values]:
    """Lists of negative numbers, where the task neither shows nor forbids any."""

    def negated(value: Any) -> list[Any]:
        if type(value) not in (list, tuple) or not value or any(type(item) not in (int, float) for item in value):
            return []
        below = type(value)(-item - 1 for item in value)
        return [below, below[:1] + value[1:]] if min(value) >= 0 else []

    with suppress(*UNFORESEEN):
        for seed in seeds[:_SEEDS_USED]:
            yield from filterfalse(domain.admits, _replacing(domain, seed, map(negated, seed)))


def is_stated(domain: Domain, values: Values) -> bool:
    """Whether the input is of the core, and has an argument on a limit that the task's own words give."""

    def on_a_limit(shape: Any, value: Any) -> bool:
        if type(value) in _SIZED and hasattr(shape, "length"):
            return bool(shape.length.origin == PROMPT and len(value) == shape.length.low)
        return type(value) is int and value in _limits(shape)

    return domain.admits(values) and len(values) == 1 and on_a_limit(domain.shapes[0], values[0])


def adversarial_inputs(domain: Domain, seeds: list[Values], prompt: str, constants: Iterable[Any]) -> Iterator[Values]:
    """For off-by-one errors: the neighbours of each number in sight. For overflow: the largest of each width."""
    named = [*map(int, re.findall(r"(?<![\w.])\d{1,9}(?![\w.]\w)", prompt.partition(">>>")[0])), *constants]
    pivots = list(dict.fromkeys(number for number in named if type(number) is int))[:_MOST_CONSTANTS]
    with suppress(*UNFORESEEN):
        for seed in seeds[:_SEEDS_USED]:
            own = [len(value) if type(value) in _SIZED else value for value in seed if type(value) in (int, *_SIZED)]
            own += [
                item for value in seed if type(value) is list for item in (*value[:1], *value[-1:]) if type(item) is int
            ]
            near = list(dict.fromkeys(pivot + step for pivot in (*own, *pivots) for step in (0, -1, 1)))
            for values in _replacing(domain, seed, (_off_by_one(value, near) for value in seed)):
                # A number that the task names is fair even where the examples are all smaller.
                if domain.admits(values) or all(type(value) is not int or value > 0 for value in values):
                    yield values
        for huge in _HUGE:
            yield from _replacing(domain, seeds[0], ([_all_near(value, huge)] for value in seeds[0]))
            yield tuple(_all_near(value, huge) for value in seeds[0])


def _limits(shape: Any) -> list[int]:
    span = getattr(shape, "span", None)
    ends = (span.floor, span.ceiling) if span and type(shape.samples[0]) is int else ()
    return [int(end) for end in ends if abs(end) < 2**63]


def _off_by_one(value: Any, near: list[int]) -> list[Any]:
    if type(value) is int:
        return near
    if type(value) not in (list, str) or len(value) < 2:
        return []
    shorter = [value[1:], value[:-1], value + value[-1:], value[1:] + value[:1], value[-1:] + value[:-1]]
    return shorter + [[*value[:-1], number] for number in near[:9] if type(value[-1]) is int]


def _all_near(value: Any, huge: int) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_all_near(item, huge - at) for at, item in enumerate(value))
    return value if type(value) is not int else huge if value >= 0 else -huge


def _replacing(domain: Domain, seed: Values, options: Iterable[Iterable[Any]]) -> Iterator[Values]:
    return domain.each_replaced(seed, [list(replacements) for replacements in options], SearchRandom("corners"))
