"""Asking the reference whether an input keeps a promise that no rule states, such as "an answer always exists".

A reference that is given an input without an answer leaves by another `return`, or ends with a variable that is
still infinite, a count below zero, or a position that has not been passed. So the state in which each of its
functions returns is compared with the states on the examples.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from types import FrameType
from typing import Any

from ..inputs.domain import UNFORESEEN, Domain
from ..inputs.stated.checks import leaves_of
from ..inputs.stated.doubts import Evidence, Values
from ..loading import REFERENCE_FILE
from ..values.shape import SearchRandom

# Calls the reference. Returns a list of its one result, or an empty list if it gave none.
Call = Callable[[Values], list[Any]]
States = dict[Hashable, set[Any]]  # what was seen of each variable, and of each pair of them, at each `return`
_ORDERS = 6
_DRAWS_FOR_A_TIE = 200
_MOST_ITEMS = 200
_ANY_SIGN = {-1, 0, 1}


class ReferenceWitness:
    """Gives the evidence that a sentence in doubt needs, for the inputs of one domain."""

    def __init__(self, call: Call, domain: Domain) -> None:
        self._call, self._domain = call, domain

    def __call__(self, evidence: Evidence, values: Values) -> bool:
        if evidence is Evidence.SMALL_RESULT:
            numbers = leaves_of(self._call(values))
            return all(-(2**31) <= number < 2**31 for number in numbers if type(number) is int)
        if evidence is Evidence.ONE_ANSWER and (self._first_index is False or not self._shows_ties):
            return False
        if not (states := self._states(values)) or not all(self._is_known(*state) for state in states.items()):
            return False
        return evidence is Evidence.BEHAVIOUR or self._ignores_order(values, self._first_index)

    def _is_known(self, key: Any, seen: set[Any]) -> bool:
        if key[-1] == "length":  # It counts only if every example gives the same.
            return len(self._known.get(key, ())) != 1 or seen == self._known[key]
        return seen <= self._known[key] if key in self._known else key[-1] != "returns"

    @cached_property
    def _known(self) -> States:
        known: States = {}
        for seed in self._domain.seeds:
            for key, seen in self._states(seed).items():
                known.setdefault(key, set()).update(seen)
        return {key: seen | _ANY_SIGN if {-1, 1} <= seen else seen for key, seen in known.items()}

    def _states(self, values: Values) -> States:
        states: States = {}

        def on_event(frame: FrameType, event: str, result: Any) -> None:
            code = frame.f_code
            if event == "return" and code.co_filename == REFERENCE_FILE and code.co_name[0] != "<":
                variables = {**frame.f_locals, "return": result}
                for key, seen in _observations(variables, code.co_varnames[: code.co_argcount]):
                    states.setdefault((frame.f_lineno, *key), set()).add(seen)

        sys.setprofile(on_event)
        try:
            return states if self._call(values) else {}
        finally:
            sys.setprofile(None)

    @cached_property
    def _first_index(self) -> int | None:
        """How the examples' results follow a reordering of the first argument, as `_ignores_order` takes it.

        False if they do not.
        """
        seeds = self._domain.seeds
        ways = (None, 0, 1) if all(type(seed[0]) is list for seed in seeds) else ()
        return next((way for way in ways if all(self._ignores_order(seed, way) for seed in seeds)), False)

    @cached_property
    def _shows_ties(self) -> bool:
        """Whether the reference chooses among answers by the order of the items, so that reordering shows a tie."""
        rng = SearchRandom("ties")
        for _ in range(_DRAWS_FOR_A_TIE):
            values = self._domain.draw(rng, is_cheap=True)
            if self._domain.tolerates(values) and not self._ignores_order(values, self._first_index):
                return True
        return False

    def _ignores_order(self, values: Values, first_index: int | None) -> bool:
        """With `first_index` the result is made of positions in the first argument, which are counted from that."""
        rng, places = SearchRandom("orders"), list(range(len(values[0])))
        orders = [places, places[::-1], *(sorted(places, key=lambda _: rng.roll()) for _ in range(_ORDERS))]
        answers = set()
        for order in orders:
            found = self._call(([values[0][at] for at in order], *values[1:]))
            found = found[0] if found and type(found[0]) is list else found
            try:
                if first_index is not None:
                    found = [order[at - first_index] if at is not None and at >= 0 else at for at in found]
            except UNFORESEEN:
                return False
            answers.add(tuple(sorted(map(repr, found))))
        return len(answers) == 1


def _observations(variables: dict[str, Any], parameters: Sequence[str]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The rules already speak for what the parameters hold, and for how they compare with each other."""
    yield ("returns",), True
    for name, value in variables.items():
        yield (name, "is"), _summary(value)
        if isinstance(value, list | tuple | set | dict) and name not in parameters:
            yield (name, "length"), len(value)
            items = [*value, *(value.values() if isinstance(value, dict) else ())][:_MOST_ITEMS]
            for summary in set(map(_summary, leaves_of(items))) - {0, 1}:
                yield (name, "is"), ("holds", summary)
    numbers = sorted((name, value) for name, value in variables.items() if type(value) is int)
    for (name, value), (other_name, other) in combinations(numbers, 2):
        if name not in parameters or other_name not in parameters:
            yield (name, other_name, "order"), (value > other) - (value < other)


def _summary(value: Any) -> Any:
    """A number's sign, whether a container is empty, or else the type."""
    if type(value) in (int, float):
        return (value > 0) - (value < 0) if abs(value) < math.inf else "infinite"
    is_empty = isinstance(value, list | tuple | set | dict | str) and not value
    return "empty" if is_empty else type(value).__name__
