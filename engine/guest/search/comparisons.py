"""Making inputs from what the reference was seen to compare."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

from ..inputs.domain import UNFORESEEN, Values
from ..inputs.operands import solutions
from ..values.shape import SearchRandom
from ..values.types import TAG
from .corpus import Found
from .feedback import Operands

_SOLUTIONS_PER_ENTRY, _SOLUTIONS_PER_TIE = 48, 8


def matching_inputs(find: Found, operands: Operands, rng: SearchRandom, *, for_ties: bool) -> list[Values]:
    """Changed copies of an input that would make those operands equal. The generator learns the operands too."""
    pairs = [pair for compared in operands.values() for pair in compared[: -2 if for_ties else None : -1]]
    for left, right in pairs:
        rng.learn(right)
        if type(left) is not int:
            rng.learn(left)
    solved: list[Values] = []
    for pair in pairs:
        with suppress(*UNFORESEEN):
            found = solutions(find.values, *pair)
            # A change to a tagged value's own data, such as its list of steps, may leave no value of that type.
            fitting = filter(find.domain.has_types, found) if TAG in find.text else found
            solved += islice(fitting, _SOLUTIONS_PER_ENTRY)
    if for_ties and solved:
        return [rng.pick(solved) for _ in range(_SOLUTIONS_PER_TIE)]
    return solved[:_SOLUTIONS_PER_ENTRY]
