"""From a statement's rules and its examples to the expressions for a large input."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .bounds import Impossible
from .contents import Contents
from .places import Places
from .sizes import add_implied, sized
from .styles import Style


class Planner:
    """Plans large values for some names. What it plans may still break a rule that is not about sizes or ranges."""

    def __init__(self, tests: Sequence[str], examples: Sequence[Mapping[str, Any]], doubted: Collection[str]) -> None:
        """A name in doubt keeps the value that it has in an example, and so does one whose values no rule describes."""
        self._places = places = Places(tests, examples)
        add_implied(places)
        example = max(examples, key=lambda one: len(repr(one)))
        self._names = list(example)
        self._fixed = {name: example[name] for name in example if name in doubted or not self._is_described(name)}

    def _is_described(self, name: str) -> bool:
        places = self._places
        return all(
            places.kinds[leaf] is int
            or (places.kinds[leaf] is str and places.checks[leaf].keys() & {"is_made_of", "is_among"})
            for leaf in places.leaves(name)
        )

    def plan(self, style: Style, shrunk: int, seed: int) -> dict[str, str] | None:
        """An expression for each name. None if there is no such input, or nothing in it can be chosen."""
        if len(self._fixed) == len(self._names):
            return None
        try:
            bounds = sized(self._places, self._fixed, style, shrunk)
            return Contents(self._places, bounds, style.pattern, seed).of_names(self._names, self._fixed)
        except (Impossible, OverflowError):  # A limit such as 10^1000 is too great for a float.
            return None
