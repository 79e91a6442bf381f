"""The inputs on which the reference finished, sorted by behaviour, and the choice of a suite among them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from ..inputs.domain import Domain, Values
from ..values.shape import SearchRandom

_SHORT_OUTPUT = 5  # An output this short, such as True or -1, is a kind of its own.
_LONGEST_KIND = 6  # All outputs of 32 characters or more are one kind, or the search would breed ever larger ones.
_printed_answer = re.compile(r"'(-1|[01]|[A-Za-z][A-Za-z !.]{1,23})\\n'").fullmatch  # a whole program's, such as YES
_CORE_SHARE = 0.75
_LOPSIDED_SHARE, _VERY_LOPSIDED_SHARE = 0.7, 0.9
_OTHER_WAYS_SHARE = 0.5  # Such a way may reach no new code, and would then hardly ever be picked.


class Found(NamedTuple):
    """An input on which the reference finished, with its output and its cost."""

    values: Values
    frozen: bytes
    domain: Domain
    text: str
    kwargs: str
    output: str
    tier: str
    steps: int
    entry: int  # its position in the corpus, or else that of its nearest ancestor there


def _output_kind(output: str) -> Hashable:
    if printed := _printed_answer(output):
        return printed[1]
    if len(output) <= _SHORT_OUTPUT and (not output[-1].isdigit() or output in ("0", "1", "-1", "0.0")):
        return output
    return output[0] in "-", min(len(output).bit_length(), _LONGEST_KIND)


class Corpus:
    """The inputs found so far, grouped by behaviour."""

    def __init__(self) -> None:
        self.finds: list[Found] = []
        self.corpus: list[Found] = []
        self.essential: set[int] = set()  # positions of the finds that reached new code or were first to kill a mutant
        self.corners: set[int] = set()
        self._by_output: dict[Hashable, dict[Hashable, list[int]]] = {}
        self._outputs: list[list[Found]] = []  # the core finds of each kind of output
        self._output_places: dict[Hashable, int] = {}
        self._other_ways: dict[Domain, list[Found]] = {}  # the core finds of each way of calling that has no seed

    def add(self, find: Found, path: Hashable, *, in_corpus: bool, breeds: bool) -> None:
        """`path` stands for the way that the call went through the code."""
        at, kind = len(self.finds), _output_kind(find.output)
        self.finds.append(find)
        self._by_output.setdefault(kind, {}).setdefault(path, []).append(at)
        if in_corpus:
            self.corpus.append(find)
            self.essential.add(at)
        if breeds:
            if kind not in self._output_places:
                self._output_places[kind] = len(self._outputs)
                self._outputs.append([])
            self._outputs[self._output_places[kind]].append(find)
            if find.domain.is_derived:
                self._other_ways.setdefault(find.domain, []).append(find)

    def parent(self, rng: SearchRandom) -> Found:
        """Corpus entries lead to new code. Taking each kind of output equally often breeds more of the rare ones."""
        roll = rng.roll
        if self._other_ways and roll() < _OTHER_WAYS_SHARE:
            return rng.pick(rng.pick(list(self._other_ways.values())))
        finds = self.corpus if roll() < 0.4 or not self._outputs else self._outputs[int(roll() * len(self._outputs))]
        return finds[int(roll() * len(finds))]

    def is_lopsided(self, *, is_costly: bool = False) -> bool:
        """Whether most of the core gives one output, such as False or -1. Nearly all must, if more tries are costly."""
        outputs = Counter(find.output for find in self.finds if find.tier != "edge")
        return (
            max(outputs.values(), default=0)
            > (_VERY_LOPSIDED_SHARE if is_costly else _LOPSIDED_SHARE) * outputs.total()
        )

    def ranking(self) -> list[int]:
        """Every find's position, the most worth keeping first. Any first part of it is varied and mostly core."""
        first = [*sorted(self.essential), *sorted(self.corners - self.essential)]
        taken = set(first)
        core, edge = (
            [at for at in self._varied() if at not in taken and (self.finds[at].tier == "edge") == is_edge]
            for is_edge in (False, True)
        )
        step = _CORE_SHARE / (1 - _CORE_SHARE)
        turns = sorted([*((n, at) for n, at in enumerate(core)), *((n * step, at) for n, at in enumerate(edge))])
        return [*first, *(at for _, at in turns)]

    def _varied(self) -> Iterator[int]:
        """In turns: one of each kind of output, and within a kind one of each path."""
        return _in_turns([list(_in_turns(list(paths.values()))) for paths in self._by_output.values()])


def _in_turns(groups: list[list[int]]) -> Iterator[int]:
    return (at for at in chain.from_iterable(zip_longest(*groups)) if at is not None)
