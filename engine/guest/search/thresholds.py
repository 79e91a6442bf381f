"""Finding the two neighbouring numbers at which an output changes. Rounding and off-by-one faults show only there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from .corpus import Found
from .loop import Search

_SOUGHT = 20
_MANY_OUTPUTS = 4  # An output that changes this often on the way may change at every number.


def seek_thresholds(search: Search, most_execs: int) -> Iterator[None]:
    """Try the inputs on both sides of some numbers at which a whole program's output changes."""

    def output_at(parent: Found, with_number: Callable[[int], Any], number: int) -> str | None:
        return search.output_of(parent.domain, (with_number(number),))

    until = search.execs + most_execs
    for _ in range(_SOUGHT):
        parent = search.pool.parent(search.rng)
        if search.execs < until and (stretch := parent.domain.shapes[0].stretch(parent.values[0], search.rng)):
            first, second, with_number = stretch
            for number in threshold(first, second, partial(output_at, parent, with_number)):
                search.try_corner((with_number(number),), parent)
            yield


def threshold(first: int, second: int, output_at: Callable[[int], str | None]) -> tuple[int, ...]:
    """Two neighbours between those numbers, or nothing. `output_at` gives None for a number that is no test."""
    kept, other = output_at(first), output_at(second)
    outputs = {kept, other}
    while kept != other and None not in outputs:
        if abs(first - second) == 1:
            return first, second
        output = output_at(middle := (first + second) // 2)
        if output not in outputs and len(outputs) == _MANY_OUTPUTS and output_at(middle + 1) != output:
            break
        outputs.add(output)
        first, second = (middle, second) if output == kept else (first, middle)
    return ()
