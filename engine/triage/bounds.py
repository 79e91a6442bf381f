"""Choosing a few simple bounds that keep the inputs that must stay, and shut out those that cost too much."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any, NamedTuple

from fuzzeval.engine.guest.inputs.measures import Measure, measures_of

Values = tuple[Any, ...]
_MOST_BOUNDS = 4
_WORTH_OF_ALL_TESTS = 0.45  # a bound that removes every test must also remove this share more of the timeouts
_PRICE_OF_TWO_ARGUMENTS = 0.08


class _Quantity(NamedTuple):
    text: str
    of: Callable[[Values], float | None]
    price: float = 0.0  # a penalty for a bound that is harder to read


class _Bound(NamedTuple):
    quantity: _Quantity
    op: str
    limit: float

    def admits(self, values: Values) -> bool:
        size = self.quantity.of(values)
        if size is None:
            return True
        return size <= self.limit if self.op == "<=" else size >= self.limit if self.op == ">=" else size != self.limit

    @property
    def text(self) -> str:
        left, minus, right = self.quantity.text.partition(" - ")
        if minus and self.limit in (0, -1):
            return f"{left} {'<' if self.limit and self.op == '<=' else self.op} {right}"
        return f"{self.quantity.text} {self.op} {self.limit}"


def _single(measure: Measure, names: list[str]) -> _Quantity:
    text = measure.text(names)
    return _Quantity(
        text if measure.kind in ("value", "len") else f"{text[:-1]}, default=1)", lambda values: _size(measure, values)
    )


def _size(measure: Measure, values: Values) -> float | None:
    size = measure.of(values)
    return 1 if size is None and measure.kind in ("max", "min") else size


def _paired(first: _Quantity, op: str, second: _Quantity) -> _Quantity:
    def of(values: Values) -> float | None:
        a, b = first.of(values), second.of(values)
        if a is None or b is None or max(abs(a), abs(b)) > 1e100:
            return None
        return a * b if op == "*" else a + b if op == "+" else a - b

    return _Quantity(f"{first.text} {op} {second.text}", of, _PRICE_OF_TWO_ARGUMENTS)


def _common_divisor(first: _Quantity, second: _Quantity) -> _Quantity:
    def of(values: Values) -> float | None:
        a, b = first.of(values), second.of(values)
        return math.gcd(a, b) if isinstance(a, int) and isinstance(b, int) else None

    return _Quantity(f"math.gcd({first.text}, {second.text})", of, _PRICE_OF_TWO_ARGUMENTS)


def _quantities(needed: Sequence[Values], names: list[str]) -> list[_Quantity]:
    """Only measures that apply to every needed input, so that the constraint never raises on one."""
    measures = [
        measure
        for measure in dict.fromkeys(measure for values in needed for measure in measures_of(values))
        if all(measure.place < len(v) and (measure.of(v) is not None or v[measure.place] in ([], ())) for v in needed)
    ]
    singles = [_single(measure, names) for measure in measures]
    plain = [single for single, measure in zip(singles, measures, strict=True) if measure.kind in ("value", "len")]
    sums = [_paired(a, op, b) for a, b in combinations(plain, 2) for op in "*+"]
    ints = [s for s, m in zip(singles, measures, strict=True) if all(type(v[m.place]) is int for v in needed)]
    sums += [_common_divisor(a, b) for a, b in combinations(ints, 2)]
    return [*singles, *sums, *(_paired(a, "-", b) for a, b in permutations(plain, 2))]


def _options(
    quantity: _Quantity, needed: Sequence[Values], tests: Sequence[Values], costly: Sequence[Values]
) -> Iterator[_Bound]:
    def sizes(inputs: Sequence[Values]) -> list[float]:
        return [size for values in inputs if (size := quantity.of(values)) is not None and abs(size) < math.inf]

    kept, finished, failed = sizes(needed), sizes(tests), sorted(set(sizes(costly)))
    if not kept:
        return
    # Each bound stands at a size that is known to finish, since cost need not rise smoothly in between.
    for size in failed:
        if size > max(kept):
            yield _Bound(quantity, "<=", max(other for other in (*kept, *finished) if other < size))
        elif size < min(kept) and " - " not in quantity.text:
            nearest = min(other for other in (*kept, *finished) if other > size)
            yield _Bound(quantity, ">=", nearest)
            yield from (_Bound(quantity, ">=", natural) for natural in (0, 1, 2) if size < natural <= min(kept))
        elif size not in finished and size not in kept and size in (0, 1, -1) and not quantity.price:
            yield _Bound(quantity, "!=", size)
    if " - " in quantity.text:
        yield from (_Bound(quantity, "<=", limit) for limit in (0, -1) if max(kept) <= limit)


def choose_bounds(
    names: list[str], needed: Sequence[Values], tests: Sequence[Values], costly: Sequence[Values]
) -> tuple[str, Callable[[Values], bool]]:
    """Greedily, by the share of costly inputs removed less the share of tests lost.

    Gives the constraint, which is empty if nothing helps, and the same as a function.
    """
    quantities = _quantities(needed, names)
    chosen: list[_Bound] = []
    left = list(costly)

    def worth(bound: _Bound) -> float:
        removed = sum(not bound.admits(values) for values in left) / len(left)
        lost = sum(not bound.admits(values) for values in tests) / max(len(tests), 1)
        # Negative sizes are mostly meaningless inputs that return at once.
        natural = bound.op == ">=" and bound.limit in (0, 1)
        price = bound.limit * 1e-6 if natural else lost * _WORTH_OF_ALL_TESTS + 2e-6
        return 1 + removed - price - bound.quantity.price if removed else 0.0

    while left and len(chosen) < _MOST_BOUNDS:
        options = dict.fromkeys(bound for quantity in quantities for bound in _options(quantity, needed, tests, left))
        best = max(options, key=worth, default=None)
        if best is None or not worth(best):
            break
        chosen = [
            bound for bound in chosen if (bound.quantity, bound.op) != (best.quantity, best.op) or best.op == "!="
        ]
        chosen.append(best)
        left, tests = ([values for values in inputs if best.admits(values)] for inputs in (left, tests))
    text = " and ".join(
        bound.text for bound in sorted(chosen, key=lambda b: (quantities.index(b.quantity), b.op == "<="))
    )
    return text, lambda values: all(bound.admits(values) for bound in chosen)
