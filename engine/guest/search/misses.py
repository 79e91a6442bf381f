"""What the search learns from tries that give no new input: that the core is spent, and how far values must go."""

from __future__ import annotations

from collections.abc import Callable

from ..values.shape import SearchRandom

_MISSES_IN_A_ROW = 60  # before values may double in size, or the core counts as spent
_MISSES_WITHIN_RULES = 600  # before the core counts as spent, where a statement's rules may be hard to meet
_MOST_HEAT = 12
_MISSES_PER_GAP = 2  # Mutations still get their turns, since they are what reaches far numbers.
_REFUSALS_IN_A_ROW = 8  # before the numbers further out on that side of zero are left to mutation


class Misses:
    """Counts the tries since the last find."""

    def __init__(self, rng: SearchRandom) -> None:
        self._rng = rng
        self.in_a_row = 0
        self._by_width = [0, 0]  # in a row, of tries within the core and of wide ones
        self.is_core_spent = False

    def found(self) -> None:
        self.in_a_row = self._by_width[self._rng.wide] = 0

    def missed(self, *, has_rules: bool) -> None:
        """Values grow only when even wide tries find nothing new, so that edge inputs stay as small as they can."""
        rng = self._rng
        self.in_a_row += 1
        count = self._by_width[rng.wide] = self._by_width[rng.wide] + 1
        if count % _MISSES_IN_A_ROW:
            return
        if rng.wide:
            rng.heat += rng.heat < _MOST_HEAT
        elif not has_rules or count >= _MISSES_WITHIN_RULES:
            self.is_core_spent = True

    @property
    def is_time_for_a_gap(self) -> bool:
        return self.is_core_spent and self.in_a_row % _MISSES_PER_GAP == 0


class Gaps:
    """The untried ints on one side of zero, smallest first.

    Once a function of one int has had most small ones, mutation takes hundreds of tries to hit each of the rest.
    """

    def __init__(self, step: int) -> None:
        self._step, self._last, self._refusals = step, 0, 0

    def fill(self, is_tried: Callable[[int], bool], gives_a_find: Callable[[int], bool]) -> bool:
        """Try the next one. Returns whether it gave a find."""
        if self._refusals >= _REFUSALS_IN_A_ROW:
            return False
        self._last += self._step
        while is_tried(self._last):
            self._last += self._step
        self._refusals = 0 if gives_a_find(self._last) else self._refusals + 1
        return not self._refusals
