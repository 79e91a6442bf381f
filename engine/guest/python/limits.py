"""How long a Python candidate may take. Grading and the pytest export both go by these.

`slowest_s` is what the reference takes for the slowest of the calls at hand, and `reference_s` for all of them.
"""

from __future__ import annotations

from time import thread_time

_STEPS_PER_S = 200_000_000  # No CPython runs loop passes faster. A recent server does 110 million.
CALL_S, PROGRAM_S, _TIMES_REFERENCE = 0.04, 0.75, 2  # the allowances
CALL_STEPS = int(CALL_S * _STEPS_PER_S)
_HARD_CALL_S, _HARD_PROGRAM_S, _HARD_TIMES_REFERENCE = 4.0, 30.0, 20
# For the source's own tests. One call gets twice the 3 s that human-eval gives a whole program, since counting may
# slow it, and twice that again where no reference shows how long the tests take.
_OWN_CALL_S, _OWN_CALL_WITHOUT_REFERENCE_S, OWN_PROGRAM_S = 6.0, 12.0, 60.0
# A reference that is quicker than this raises no limit, so that the limits do not follow the clock's noise.
NOTICEABLE_S = 0.02
# Where a statement lists limits, a program may do what a judge allows: recurse deeply, and sieve primes at each call.
CONTEST_DEPTH = 250_000  # calls, which fit in the stack even through `lru_cache`
CONTEST_CALL_STEPS = 40_000_000
# Once it has spent either of these on generated tests, such a program takes only a sample of the rest.
CONTEST_SUITE_STEPS, CONTEST_SUITE_S = 20_000_000, 8.0
LARGE_FLOOR_S, LARGE_TIMES_REFERENCE = 4.0, 10  # A large test allows the greater of the two.
TOO_SLOW = f"is too slow (over {LARGE_FLOOR_S:g} s of CPU time, and over {LARGE_TIMES_REFERENCE} times the reference's)"
_PACE_PASSES, _PACE_S = 60_000, 0.005  # a loop, and what it takes on the machine that the floor was set on
NO_LIMIT = 1 << 50
BLOCKED_S = 6.0  # how long a call may wait, on top of its CPU time


def allowance_s(floor_s: float, reference_s: float) -> float:
    """The CPU time of a run whose steps are not counted."""
    return floor_s + _TIMES_REFERENCE * reference_s


def allowed_steps(floor_s: float, reference_s: float) -> int:
    return int(allowance_s(floor_s, reference_s) * _STEPS_PER_S)


def least_s(steps: int) -> float:
    """A call that takes less CPU time than this has taken fewer steps."""
    return steps / _STEPS_PER_S


def total_steps(reference_s: float, *, is_contest: bool) -> int:
    """For all of a program's calls. A judge limits each call, and not their sum."""
    return NO_LIMIT if is_contest else allowed_steps(PROGRAM_S, reference_s)


def counted_call_s(slowest_s: float, *, is_own: bool, has_reference: bool) -> float:
    """The CPU time of one call whose steps are counted. `is_own` is for loading, and for the source's own tests."""
    own_s = _OWN_CALL_S if has_reference else _OWN_CALL_WITHOUT_REFERENCE_S
    return (own_s if is_own else _HARD_CALL_S) + _HARD_TIMES_REFERENCE * slowest_s


def counted_program_s(reference_s: float) -> float:
    """The CPU time of all such calls together, apart from the source's own tests."""
    return _HARD_PROGRAM_S + _HARD_TIMES_REFERENCE * reference_s


def large_limit_s(reference_s: float) -> float:
    """The CPU time of a large test. A machine that is slower at a plain loop, if only now, has a higher floor."""
    pace = sorted(_loop_s() for _ in range(3))[1] / _PACE_S
    return max(LARGE_FLOOR_S, LARGE_FLOOR_S * pace // 1, LARGE_TIMES_REFERENCE * reference_s)


def _loop_s() -> float:
    started, counts = thread_time(), dict[int, int]()
    for number in range(_PACE_PASSES):
        counts[number & 255] = number * 3 % 7
    return thread_time() - started
