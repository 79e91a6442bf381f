"""Finding the two neighbouring numbers at which an output changes. Rounding and off-by-one faults show only there."""

from __future__ import annotations

from collections.abc import Callable

_MANY_OUTPUTS = 4  # An output that changes this often on the way may change at every number.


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
