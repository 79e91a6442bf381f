"""The reference's side of a hunt: a search that also follows what one program was seen to do on its inputs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, cast

from ..inputs.domain import UNFORESEEN, Domain, Values
from ..inputs.enlarging import Size, Sizes, enlarged
from ..inputs.operands import far_solutions, with_constant
from ..protocols import HuntRequest, Lead, SearchRequest, Texts
from ..python.rules import Rules
from ..values.literals import decode, freeze
from ..values.signature import Input
from .corpus import Found
from .loop import InputOrigin, Search

_TARGET = 120  # sets how many corners are tried, most of which the suite holds already
_ORDINARY_SHARE = 0.3  # of the budget, before values are made larger
_LENGTHS = (12, 16, 21, 27, 33, 40, 50, 65, 80, 101, 130, 180, 260, 400)
_MOST_HEAT = 8
_UNRUN_COST = 0.4  # of a try, for an input that was known or ruled out
_MISSES_BEFORE_GROWTH = 2
_TINY = 1e-5  # A float below this is a tolerance, at whose edge right programs differ.
_LEAST_STAND_IN = 999
_powers = re.compile(r"\b(\d{1,2}) ?\*\* ?(\d{1,2})\b").findall
_MOST_INPUT_CHARS = 30_000
_SOLUTIONS_PER_TIE, _SOLUTIONS_PER_PAIR, _SOLUTIONS_PER_LEAD = 3, 12, 60
_MOST_CONSTANTS, _PLACES_PER_CONSTANT = 40, 8
_STEPS_PER_LEAD = 20_000  # A costlier input is not mutated.


class Hunt(Search):
    """Makes new inputs with the reference's outputs. They are core but for their size, unless `anywhere` is set."""

    def __init__(self, task: HuntRequest, executor: Rules, mark: Callable[[bytes], None]) -> None:
        settings = {"target": _TARGET, "depth": 1, "max_execs": task["tries"], "killed": {}, "last_attempt": False}
        super().__init__(cast(SearchRequest, {**task, **settings, "wanted": (), "dropped": ()}), executor, mark)
        self._anywhere, self._task_steps = task["anywhere"], task["steps"]
        self._tries = 0
        self._leads: list[Found] = []
        self._solved: list[tuple[Values, Found]] = []  # from new leads and the program's constants
        self._ties: list[tuple[Values, Found]] = []  # from the other leads
        own = self.rng.constants
        self.rng.constants = {kind: [] for kind in own}
        for constant in chain(task["constants"], *own.values()):
            self.rng.learn(constant)

        self.add_seeds([Input.read(*texts) for texts in task["seeds"]], [])
        self._max_input_chars = max(self._max_input_chars, _MOST_INPUT_CHARS)
        for domain in self.domains.values():
            domain.repr_is_exact &= math.inf not in task["constants"]
        self._sizes = Sizes(self.domains.values())
        self._sizes.allow(Size.NAMED)
        self._tried.update(map("".join, task["known"]))
        self._reported = len(self.pool.finds)
        numbers = [*executor.constants, *(int(base) ** int(power) for base, power in _powers(task["source"]))]
        self._stand_ins = {int(one) for one in numbers if type(one) in (int, float) and _LEAST_STAND_IN <= one < 1e30}
        new = [one for one in task["constants"] if one not in executor.constants]
        for constant in new[:_MOST_CONSTANTS]:
            self._solved += self._holding(constant)

    def _holding(self, constant: Any) -> list[tuple[Values, Found]]:
        """Changed copies of a seed that has a place for the constant."""
        for parent in sorted(self.pool.finds[:_MOST_CONSTANTS], key=lambda _: self.rng.roll()):
            holding = with_constant(parent.values, constant, is_text=self._executor.input_has_layout)
            if found := self._repaired(parent, holding, _PLACES_PER_CONSTANT):
                return found
        return []

    @property
    def share(self) -> float:
        """Of the budget, that has been used."""
        tries = self.execs + (self._tries - self.execs) * _UNRUN_COST
        return min(1.0, max(tries / self._max_execs, self.spent / self._task_steps, not self.pool.finds))

    @property
    def unreached_lines(self) -> list[int]:
        return self._feedback.unreached_lines

    def more(self, leads: list[Lead], count: int) -> list[Found]:
        """About that many new finds, or fewer if the budget runs out."""
        for lead in leads:
            with suppress(*UNFORESEEN):
                self._follow(lead)
        while len(self.pool.finds) < self._reported + count and self.share < 1:
            self.rng.heat = int(self.share * _MOST_HEAT)
            # Solutions take at most half of the tries, the latest first, since those lead deepest into the program.
            if (waiting := self._solved or self._ties) and self._tries % 2:
                self._queue.appendleft((*waiting.pop(), InputOrigin.MUTATION))
            self._tries += 1
            self._advance()
        new, self._reported = self.pool.finds[self._reported :], len(self.pool.finds)
        return [find for find in new if self._anywhere or (find.tier != "edge" and not self._is_past_reference(find))]

    def _is_past_reference(self, find: Found) -> bool:
        """Whether the input is larger than usual, and the output is a number that may have stood in for infinity."""
        written = re.findall(r"\d{3,30}", find.output) if self._stand_ins else ()
        return not self._stand_ins.isdisjoint(map(int, written)) and not self.is_ordinary((find.text, find.kwargs))

    def _follow(self, lead: Lead) -> None:
        given = Input.read(*lead.texts)
        domain = self.domains[len(given.values), given.keywords]
        find = Found(given.values, freeze(given.values), domain, *lead.texts, "", "core", lead.steps, 0)
        if lead.is_new and lead.steps < _STEPS_PER_LEAD:
            self._leads.append(find)
        solved: list[tuple[Values, Found]] = []
        for left, right in map(decode, lead.compared):
            if not self._anywhere and any(type(one) is float and 0 < abs(one) < _TINY for one in (left, right)):
                continue
            if lead.is_new:
                self.rng.learn(right)
            if len(solved) < _SOLUTIONS_PER_LEAD:
                found = far_solutions(find.values, left, right, is_text=self._executor.input_has_layout)
                solved += self._repaired(find, found, _SOLUTIONS_PER_PAIR)
        if lead.is_new:
            self._solved += reversed(solved)
        elif solved:
            self._ties += (*(self.rng.pick(solved) for _ in range(_SOLUTIONS_PER_TIE - 1)), solved[0])

    def _repaired(self, parent: Found, solved: Iterator[Values], most: int) -> list[tuple[Values, Found]]:
        domain, found = parent.domain, []
        with suppress(*UNFORESEEN):
            for values in islice(filter(domain.has_types, solved), most):
                domain.repair(repaired := list(values), self.rng)
                found += [values] if self._anywhere and tuple(repaired) != values else []
                found.append(tuple(repaired))
        return [(values, parent) for values in found]

    def _mutant(self) -> tuple[Values, Found]:
        rng, share = self.rng, self.share
        parent = self.pool.parent(rng)
        if self._leads and rng.roll() < 0.5:  # The latest leads reach the rarest code.
            parent = self._leads[max(rng.below(len(self._leads)), rng.below(len(self._leads)))]
        rng.wide = rng.roll() < (0.4 if self._anywhere or self._executor.has_stated_core else 0.05)
        # Where small inputs are few, they are soon all tried.
        is_spent = self._misses.in_a_row > _MISSES_BEFORE_GROWTH
        size = Size.LARGER if is_spent or (share > _ORDINARY_SHARE and rng.roll() < 0.6) else Size.ORDINARY
        allowed = Size.NAMED if size and self._anywhere and rng.roll() < 0.2 else size
        with self._sizes.allowing(allowed), suppress(*UNFORESEEN):
            if size and rng.roll() < (0.7 if is_spent else 0.1 if self._executor.input_has_layout else 0.4):
                return enlarged(parent.domain, parent.values, self._length(), rng), parent
            return self._new_input(parent, rng.pick(self.pool.corpus)), parent
        return parent.values, parent

    def _length(self) -> int:
        """Lengths rise as the hunt goes on, and some are just past a number that either program holds."""
        rng = self.rng
        if rng.roll() < 0.3 and (named := [one for one in rng.constants[int] if _LENGTHS[0] < one < _LENGTHS[-1]]):
            return int(rng.pick(named) * rng.pick((1, 1, 2, 6)) + 1)
        return _LENGTHS[rng.below(int((len(_LENGTHS) - 1) * self.share) + 1)]

    def _tier(self, domain: Domain, values: Values, frozen: bytes, origin: InputOrigin) -> str:
        tier = super()._tier(domain, values, frozen, origin)
        return tier if self._anywhere or tier == "core" else ""

    def is_ordinary(self, texts: Texts) -> bool:
        """Whether a suite could have had this input among its core tests."""
        given = Input.read(*texts)
        domain = self.domains[len(given.values), given.keywords]
        with self._sizes.allowing(Size.ORDINARY):
            return self._executor.tier(domain, given.values, freeze(given.values)) == "core"
