"""The inputs on which the reference finished, sorted by behaviour, and the choice of a suite among them."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain, count
from operator import attrgetter, itemgetter
from typing import NamedTuple

from ..inputs.domain import Domain, Values
from ..values.shape import SearchRandom

_SHORT_OUTPUT = 5  # An output this short, such as True or -1, is a kind of its own.
_LONGEST_KIND = 6  # All outputs of 32 characters or more are one kind, or the search would breed ever larger ones.
_printed_answer = re.compile(r"'(-1|[01]|[A-Za-z][A-Za-z !.]{1,23})\\n'").fullmatch  # a whole program's, such as YES
_CORE_PER_EDGE = 3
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
    if output.endswith("\\n'") and (printed := _printed_answer(output)):
        return printed[1]
    if len(output) <= _SHORT_OUTPUT and (not output[-1].isdigit() or output in ("0", "1", "-1", "0.0")):
        return output
    bits = len(output).bit_length()
    return output[0] == "-", bits if bits < _LONGEST_KIND else _LONGEST_KIND


class Corpus:
    """The inputs found so far, grouped by behaviour."""

    def __init__(self) -> None:
        self.finds: list[Found] = []
        self.corpus: list[Found] = []
        self.essential: set[int] = set()  # positions of the finds that reached new code or were first to kill a mutant
        self.corners: set[int] = set()
        self.dear_steps = math.inf  # A parent that costs more has to be the cheapest of three.
        self._by_output = defaultdict[Hashable, dict[Hashable, list[int]]](lambda: defaultdict(list))
        self._outputs: list[list[Found]] = []  # the core finds of each kind of output
        self._output_lists: dict[Hashable, list[Found]] = {}
        self._other_ways: dict[Domain, list[Found]] = {}  # the core finds of each way of calling that has no seed

    def add(self, find: Found, path: Hashable, *, in_corpus: bool, breeds: bool) -> None:
        """`path` stands for the way that the call went through the code."""
        at, kind = len(self.finds), _output_kind(find.output)
        self.finds.append(find)
        self._by_output[kind][path].append(at)
        if in_corpus:
            self.corpus.append(find)
            self.essential.add(at)
        if breeds:
            if (alike := self._output_lists.get(kind)) is None:
                self._outputs.append(alike := self._output_lists.setdefault(kind, []))
            alike.append(find)
            if find.domain.is_derived:
                self._other_ways.setdefault(find.domain, []).append(find)

    def parent(self, rng: SearchRandom) -> Found:
        """Corpus entries lead to new code. Taking each kind of output equally often breeds more of the rare ones."""
        roll = rng.roll
        if self._other_ways and roll() < _OTHER_WAYS_SHARE:
            return rng.pick(rng.pick(list(self._other_ways.values())))
        finds = self.corpus if roll() < 0.4 or not self._outputs else self._outputs[int(roll() * len(self._outputs))]
        chosen = finds[int(roll() * len(finds))]
        if chosen.steps > self.dear_steps:  # Its children would be as costly, to find, to recheck and to grade on.
            return min(chosen, rng.pick(finds), rng.pick(finds), key=attrgetter("steps"))
        return chosen

    def is_lopsided(self, *, is_costly: bool = False) -> bool:
        """Whether most of the core gives one output, such as False or -1. Nearly all must, if more tries are costly."""
        outputs = Counter(find.output for find in self.finds if find.tier != "edge")
        return (
            max(outputs.values(), default=0)
            > (_VERY_LOPSIDED_SHARE if is_costly else _LOPSIDED_SHARE) * outputs.total()
        )

    @property
    def is_growing(self) -> bool:
        """Whether the latter half of the finds has done anything new."""
        return 2 * max(self.essential, default=0) > len(self.finds)

    @property
    def lacks_core(self) -> bool:
        """Whether more of the finds are edge inputs than a suite should hold."""
        return sum(find.tier == "edge" for find in self.finds) * (1 + _CORE_PER_EDGE) > len(self.finds)

    def ranking(self) -> list[int]:
        """Every find's position, the most worth keeping first. Any first part of it is varied and mostly core."""
        first = [*sorted(self.essential), *sorted(self.corners - self.essential)]
        taken = set(first)
        finds, rest = self.finds, [at for at in self._varied() if at not in taken]
        core, edge = [at for at in rest if finds[at].tier != "edge"], [at for at in rest if finds[at].tier == "edge"]
        turns = sorted([*enumerate(core), *zip(count(0, _CORE_PER_EDGE), edge)])
        return [*first, *map(itemgetter(1), turns)]

    def _varied(self) -> list[int]:
        """In turns: one of each kind of output, and within a kind one of each path."""
        return _in_turns([_in_turns(paths.values()) for paths in self._by_output.values()])


def _in_turns(groups: Iterable[list[int]]) -> list[int]:
    return list(map(itemgetter(1), sorted(chain.from_iterable(map(enumerate, groups)), key=itemgetter(0))))
