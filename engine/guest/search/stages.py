"""The stages of a search: explore, see which mutants of the reference survive, and seek inputs that kill them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ..loading import Unusable
from ..protocols import SearchRequest
from ..python.ambient import Ambient
from .loop import Search
from .mutants import Change, Mutants
from .thresholds import seek_thresholds

_EXPLORED, _SOUGHT = 1.4, 0.7  # finds for each test of the target, at depth 1
_EXPLORED_FOR_RARE_OUTPUTS = 5
_STEPS_PER_MUTANT = 60_000  # at depth 1; a costly task's mutants see only its most telling inputs
_TIES_SOUGHT = 24
_DEAR_STEPS = 300  # A call of this many takes as long as all else that a try needs.
_TIER_ORDER = {"seed": 0, "core": 1, "edge": 2}


class SearchStages:
    """A whole search, run one stage after another."""

    def __init__(self, task: SearchRequest, search: Search, ambient: Ambient | None) -> None:
        """Without `ambient` the reference is no Python function, and has no mutants."""
        self._task, self._search, self._ambient = task, search, ambient
        self._killers: dict[int, int] = {}  # the position of the find, by that of the mutant
        self._changes: list[Change] = []
        self._tried = 0  # how many mutants, from the first, have met the finds
        self.over = self.is_killing_mutants = False

    def run(self) -> Iterator[None]:
        """Yields often, so that the caller can cut it into slices."""
        search, target, depth = self._search, self._task["target"], self._task["depth"]
        # The counters of another kind of program may show little, and where limits are stated, large inputs matter.
        is_plain = self._ambient is not None and not search.has_rules
        if is_plain:
            search.pool.dear_steps = _DEAR_STEPS
        explored = int(target * _EXPLORED * depth)
        yield from search.until(target * depth if is_plain else explored)
        if is_plain and len(search.pool.finds) < explored and self._gains_from_spare_finds():
            yield from search.until(explored)
        if self._task["layout"] and search.ending == "target":
            yield from seek_thresholds(search, target // 2)
        if search.has_rules and search.pool.is_lopsided(is_costly=self._ambient is None):
            yield from search.until(int(target * _EXPLORED_FOR_RARE_OUTPUTS * depth))
        if self._ambient and search.ending != "killed":  # Its mutants would hang as often.
            with suppress(Unusable):  # Rewriting it for mutants may break a reference that looks at its own code.
                yield from self._kill_mutants(Mutants(self._task, self._ambient))
        self.over, self.is_killing_mutants, self._tried = True, False, len(self._changes)

    def _gains_from_spare_finds(self) -> bool:
        """Whether finding more inputs than the suite holds is likely to give it better ones."""
        search, pool = self._search, self._search.pool
        return pool.is_growing or (not search.is_core_spent and (pool.is_lopsided() or pool.lacks_core))

    def _kill_mutants(self, mutants: Mutants) -> Iterator[None]:
        search, target, depth = self._search, self._task["target"], self._task["depth"]
        self._changes, self.is_killing_mutants = mutants.changes, True
        yield from self._try_to_kill(mutants, 0)
        self._tried = len(self._changes)
        if len(self._killers) < len(self._changes) and search.ending == "target":
            seen = len(search.pool.finds)
            search.seek_ties(_TIES_SOUGHT * depth)
            yield from search.until(seen + int(target * _SOUGHT * depth))
            yield from self._try_to_kill(mutants, seen)

    def _try_to_kill(self, mutants: Mutants, start: int) -> Iterator[None]:
        pool = self._search.pool
        finds, dropped = pool.finds, set(self._task["dropped"])
        order = sorted(
            (at for at in pool.ranking() if at >= start and (finds[at].text, finds[at].kwargs) not in dropped),
            key=lambda at: (_TIER_ORDER[finds[at].tier], finds[at].steps.bit_length() // 4),
        )
        for number, change in enumerate(self._changes):
            self._tried = max(self._tried, number)
            # A mutant that only an edge test kills is worth trying on new core ones.
            if number in self._killers and finds[self._killers[number]].tier != "edge":
                continue
            yield
            if self._search.was_fatal():
                continue
            mutants.become(change)
            steps = dict.fromkeys(_TIER_ORDER, _STEPS_PER_MUTANT * self._task["depth"])
            for at in order:
                find = finds[at]
                if number in self._killers and find.tier == "edge":
                    break
                steps[find.tier] -= find.steps + 20
                if steps[find.tier] < 0 and at != order[0]:
                    continue
                if mutants.differs(find.frozen, find.domain.keywords, find.output, find.steps):
                    self._killers[number] = at
                    pool.essential.add(at)
                    break
                yield

    def mutants(self) -> list[tuple[int, str, int | None]]:
        """Each one's line, its change, and the position of the find that kills it. An untried one is no survivor."""
        tried = self._changes[: self._tried]
        return [(change.line, change.text, self._killers.get(at)) for at, change in enumerate(tried)]
