"""Finding the two neighbouring numbers at which an output changes. Rounding and off-by-one faults show only there."""

from __future__ import annotations

from collections.abc import Callable

_MOST_OUTPUTS = 8  # An output that changes more often than this on the way has no thresholds to speak of.


def threshold(first: int, second: int, output_at: Callable[[int], str | None]) -> tuple[int, ...]:
    """Two neighbours between those numbers, or nothing. `output_at` gives None for a number that is no test."""
    kept, other = output_at(first), output_at(second)
    outputs = {kept, other}
    while kept != other and None not in outputs and len(outputs) <= _MOST_OUTPUTS:
        if abs(first - second) == 1:
            return first, second
        outputs.add(output := output_at(middle := (first + second) // 2))
        first, second = (middle, second) if output == kept else (first, middle)
    return ()
