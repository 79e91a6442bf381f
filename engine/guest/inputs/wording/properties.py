"""Promises about an argument as a whole, such as "not a prime", that no range or alphabet can hold."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ...values.shape import PROMPT, SearchRandom, Shape
from ..relations import Relation
from .prompt import Prompt

_TRIES = 8
_LEAST_SHARE = 0.8  # of the seeds
_LARGEST_DIVISOR = 10**4  # Beyond its square, a number with no divisor up to it is taken for a prime.
_GIVEN = r"(?:given|takes?(?: in)?|accepts?) (?:an? |the )?"
_ASSUMED = r"(?:assume|guarantee\w*)\b[^.]* (?:is|be) (?:an? )?"
_SOUGHT = r"\b(?:first|last|largest|smallest|greatest) (?:\w+ and (?:first )?)?"
_IF_ABSENT = r"if (?:there (?:is|are) )?no(?:ne)?\b|no such|otherwise|(?:not|n't) (?:exist|found)"


def _is_prime(number: int) -> bool:
    return number > 1 and all(number % one for one in range(2, min(math.isqrt(number), _LARGEST_DIVISOR) + 1))


_KINDS_OF_NUMBER: dict[str, Callable[[int], bool]] = {
    "prime": _is_prime,
    "even": lambda number: number % 2 == 0,
    "odd": lambda number: number % 2 == 1,
}


def _cells(value: Any) -> list[Any]:
    return [cell for item in value for cell in (item if type(item) in (list, tuple) else [item])]


def _is_permutation(value: Any, first: int) -> bool:
    cells = _cells(value)
    return sorted(cells) == list(range(first, first + len(cells)))


def _ranked(value: Any, first: int) -> Any:
    """With each cell replaced by its rank among them all."""
    cells = _cells(value)
    order = sorted(range(len(cells)), key=cells.__getitem__)
    ranks = (first + rank for rank in sorted(range(len(cells)), key=order.__getitem__))
    rows = (type(item)(islice(ranks, len(item))) if type(item) in (list, tuple) else next(ranks) for item in value)
    return type(value)(rows)


def _are_intervals(value: Any) -> bool:
    pairs = value if all(type(item) in (list, tuple) for item in value) else [value]
    return all(len(pair) == 2 and pair[0] + 0 <= pair[1] for pair in pairs)


class _Wording(NamedTuple):
    phrase: str
    types: tuple[type, ...]
    text: str
    test: Callable[[Any], bool]
    is_firm: bool = True
    repair: Callable[[Any], Any] | None = None


def _wordings(prompt: Prompt) -> Iterator[_Wording]:
    lists = (list, tuple)
    yield _Wording(
        rf"{_ASSUMED}(?:not (?:an? )?prime|composite)|{_GIVEN}composite",
        (int,),
        "is not a prime",
        lambda number: not _is_prime(number),
    )
    for kind, test in _KINDS_OF_NUMBER.items():
        yield _Wording(rf"{_GIVEN}{kind} (?:number|integer)\b|{_ASSUMED}{kind}\b", (int,), f"is {kind}", test)
        if not prompt.says(_IF_ABSENT):  # The prompt then gives no answer for a list without one.
            yield _Wording(rf"{_SOUGHT}{kind}\b", lists, f"has an item that is {kind}", _of_any(test), is_firm=False)
    yield _Wording(
        r"(?:having|has|with|of) (?:an )?even (?:number of|length|size)",
        (*lists, str),
        "has an even length",
        lambda value: len(value) % 2 == 0,
        is_firm=False,
        repair=lambda value: value[:-1],
    )
    yield _Wording(r"\bintervals?\b", lists, "starts no later than it ends", _are_intervals, is_firm=False)
    for first in (0, 1):
        yield _Wording(
            r"exactly once|(?:is|given) a permutation",
            lists,
            f"holds each number from {first} up once",
            partial(_is_permutation, first=first),
            repair=partial(_ranked, first=first),
        )


def _of_any(test: Callable[[int], bool]) -> Callable[[Any], bool]:
    return lambda items: any(map(test, items))


class Property(Relation):
    """A rule about one argument."""

    origin = PROMPT

    def __init__(self, at: int, wording: _Wording) -> None:
        super().__init__(at, at)
        self._wording, self.text, self.is_firm = wording, wording.text, wording.is_firm

    def holds(self, values: Any) -> bool:
        with suppress(TypeError):
            return type(values[self.first]) in self._wording.types and self._wording.test(values[self.first])
        return False

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        at, repair = self.first, self._wording.repair
        for _ in range(_TRIES):
            with suppress(TypeError):
                values[at] = repair(values[at]) if repair else shapes[at].mutate(values[at], rng)
            if self.holds(values):
                return


def properties_of(seeds: list[tuple[Any, ...]], prompt: Prompt) -> list[Relation]:
    """Those that the prompt states, for each argument that has them in most seeds. A seed may break a promise."""
    stated = (wording for wording in _wordings(prompt) if prompt.says(wording.phrase))
    found: list[Relation] = []
    for option in (Property(at, wording) for wording in stated for at in range(len(seeds[0]))):
        share = sum(map(option.holds, seeds)) / len(seeds)
        option.is_firm &= share == 1
        found += [option] if share >= _LEAST_SHARE else []
    return found
