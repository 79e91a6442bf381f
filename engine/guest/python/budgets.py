"""The limits on each of many calls, where running out stops that call alone and lowers the limits of the rest."""

from __future__ import annotations

from ..values.outcomes import OVERRAN, SKIPPED

# Once the calls that ran out outnumber the others by this many, the rest are not made. That befalls a program that
# finishes 80% of its calls once in 65,000 times.
_HOPELESS_LEAD = 8
_MOST_OUT_OF_TIME = 6  # Fewer steps make such a call no shorter, so each costs the same.
_TIMES_LONGEST = 10


class CallBudget:
    """What is left of a `Budget`, whose fields are its arguments, as one request's calls are made."""

    def __init__(self, first: int, later: int, least: int = 0, step_s: float = 0.0) -> None:
        self.steps = first  # for the next call
        self._later, self._least, self._step_s = later, least or later, step_s
        self._next_limit = later
        self._ended = self._overruns = self._out_of_time = 0

    @property
    def cpu_s(self) -> float:
        """For the next call, or 0 if there is no limit. A timer is too coarse to follow the steps all the way down."""
        return max(self.steps, self._later) * self._step_s

    @property
    def is_hopeless(self) -> bool:
        return self._overruns >= self._ended + _HOPELESS_LEAD or self._out_of_time >= _MOST_OUT_OF_TIME

    def ended(self, steps: int) -> None:
        self._ended += 1
        self._least = min(self._later, max(self._least, _TIMES_LONGEST * steps))
        self.steps = max(self.steps, self._least) if self._overruns else self.steps

    def ran_out(self, *, of_time: bool) -> str:
        """Returns the text of the call's outcome. Only the first had the whole budget."""
        self._overruns += 1
        self._out_of_time += 1 if of_time else 0
        self.steps = max(self._least, self._next_limit)
        self._next_limit //= 2
        return OVERRAN if self._overruns == 1 else SKIPPED
