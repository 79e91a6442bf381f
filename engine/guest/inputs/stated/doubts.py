"""Caution about the sentences of a statement that no rule stands for.

An input is known to keep such a sentence if what the sentence names is as in an example. A promise that something
exists can also be left to the reference, which behaves otherwise when it does not find the thing.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from itertools import permutations
from typing import Any, NamedTuple

from ...values.shape import SearchRandom
from ..containers import is_ascending, is_distinct
from .checks import has_majority, is_mountain, is_rotated, leaves_of

Values = Sequence[Any]
_SMALL = 1000  # Numbers up to this seldom give a result of over 32 bits.


class Evidence(Enum):
    """What would show that an input unlike the examples keeps a sentence. The value says so to the user."""

    NONE = "core only as in an example"
    BEHAVIOUR = "core only where the reference behaves as on the examples"
    ONE_ANSWER = "core only where the reference behaves as on the examples, in any order of the items"
    SMALL_RESULT = "core only where the result fits in 32 bits"


# Whether the reference gives that evidence for an input.
Witness = Callable[[Evidence, Values], bool]

_promises_one_answer = re.compile(
    r"(?i)\b(?:answer|solution|result)\b.*\bunique|\b(?:unique|(?:only|exactly) one(?: \w+)?) (?:answer|solution)"
).search
_promises_a_sign = re.compile(r"(?i)\b(?:not|never) (?:be|become) negative").search
_promises_existence = re.compile(r"(?i)\b(?:at least (?:one|two)|exists?|always|possible|can|able|will be an)\b").search
_promises_a_count = re.compile(r"(?i)\b(?:exactly (?:one|two)|once|twice)\b").search
_is_about_every_part = re.compile(r"(?i)\b(?:any|every|each|all|no|valid (?!answer|solution))\b").search


def _counts(items: Any) -> list[int]:
    return sorted(Counter(map(repr, items)).values(), reverse=True)


# What a sentence may be saying of a list or a string. One that gives the same true value for every example is kept.
_TRAITS: tuple[Callable[[Any], Any], ...] = (
    is_distinct,
    is_ascending,
    lambda items: is_ascending(items[::-1]),
    has_majority,
    lambda items: 2 * _counts(items)[0] <= len(items) + 1,
    is_mountain,
    is_rotated,
    lambda items: _counts(items).count(_counts(items)[0]) == 1,
    lambda items: is_distinct(_counts(items)),
    lambda items: _counts(items).count(1),
    lambda items: sum(count > 1 for count in _counts(items)),
    lambda items: len(set(_counts(items)) - {1}) <= 1,
    lambda items: items.count(max(items)) == 1,
    lambda items: items.count(min(items)) == 1,
    lambda items: sum(items) == 0,
)
_RELATIONS: tuple[Callable[[Any, Any], Any], ...] = (
    lambda one, other: one in other,
    lambda one, other: set(one) <= set(other),
    lambda one, other: sorted(one) == sorted(other),
    lambda one, other: sum(one) == sum(other),
    lambda one, other: one <= sum(other),
    lambda one, other: one <= len(set(other)),
    lambda one, other: one >= len(other),
)


class _Trait(NamedTuple):
    function: Callable[..., Any]
    places: tuple[int, ...]

    def of(self, values: Values) -> Any:
        try:
            return self.function(*(values[at] for at in self.places))
        except (TypeError, ValueError, LookupError, AttributeError):
            return None


class Doubt:
    """One sentence in doubt."""

    def __init__(self, sentence: str, places: list[int], parts: str, seeds: Sequence[Values]) -> None:
        """`places` are those of the arguments that it speaks of."""
        self.places, self._seeds = places, seeds
        self._parts = parts if len(places) == 1 and parts in ("items", "runs") else ""
        self.evidence = self._evidence_for(sentence, parts)
        self._traits = list(self._shared_traits()) if self.evidence is not Evidence.SMALL_RESULT else []

    def trust_the_reference(self) -> None:
        """Take what the examples share for an accident, so that the reference's behaviour alone decides."""
        self._traits = []

    def _evidence_for(self, sentence: str, parts: str) -> Evidence:
        if parts == "32 bits":
            return Evidence.SMALL_RESULT
        if _promises_one_answer(sentence):
            return Evidence.ONE_ANSWER
        given = [self._seeds[0][at] for at in self.places]
        items = [item for value in given for item in (value if type(value) is list else [value])]
        is_flat = not any(type(item) in (list, dict) for item in items)
        is_promise = parts == "answer" or _promises_existence(sentence) or (is_flat and _promises_a_count(sentence))
        if _promises_a_sign(sentence) or (is_promise and not _is_about_every_part(sentence)):
            return Evidence.BEHAVIOUR
        return Evidence.NONE

    def _shared_traits(self) -> Iterator[tuple[_Trait, Any]]:
        traits = [_Trait(function, (at,)) for at in self.places for function in _TRAITS]
        traits += [_Trait(function, pair) for pair in permutations(self.places, 2) for function in _RELATIONS]
        for trait in traits:
            first, *others = map(trait.of, self._seeds)
            if first and all(other == first for other in others):
                yield trait, first

    def is_settled(self, values: Values, witness: Witness | None) -> bool:
        if self.is_near_an_example(values):
            return True
        if self.evidence is Evidence.SMALL_RESULT and witness is None:
            return all(abs(leaf) <= _SMALL for leaf in leaves_of(values) if type(leaf) is int)
        if self.evidence is Evidence.NONE or witness is None:
            return False
        return all(trait.of(values) == shown for trait, shown in self._traits) and witness(self.evidence, values)

    def is_near_an_example(self, values: Values) -> bool:
        if not self._parts or type(value := values[self.places[0]]) not in (list, str):
            return any(all(values[at] == seed[at] for at in self.places) for seed in self._seeds)
        shown = self._shown_like(value)
        if self._parts == "items":
            return all(any(item in one for one in shown) for item in value)
        return any(value == one[start : start + len(value)] for one in shown for start in range(len(one)))

    def _shown_like(self, value: Any) -> list[Any]:
        return [seed[self.places[0]] for seed in self._seeds if type(seed[self.places[0]]) is type(value)]

    def repair(self, values: list[Any], rng: SearchRandom) -> None:
        """Bring the input back to the examples, though seldom if the reference may vouch for it as it is."""
        if (self.evidence is not Evidence.NONE and rng.roll() < 0.9) or self.is_near_an_example(values):
            return
        value = values[self.places[0]]
        if self._parts == "items" and type(value) is list:
            items = [item for one in self._shown_like(value) for item in one]
            values[self.places[0]] = [item if item in items else rng.pick(items) for item in value]
            return
        seed = rng.pick(self._seeds)
        for at in self.places:
            start = rng.below(len(seed[at])) if self._parts else 0
            values[at] = seed[at][start : start + len(value)] if self._parts else seed[at]
