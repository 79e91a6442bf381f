from fuzzeval.sandbox.errors import Cause
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.monitor import Usage
from fuzzeval.sandbox.watchdog import Reading, Watchdog


def causes(*readings):
    watchdog = Watchdog(Limits(), cpu_s=1, wall_s=0.3, total_cpu_s=10)
    return [stopped and stopped.cause for stopped in map(watchdog.check, readings)]


def at(seconds, marks=0, cpu_s=0.0, **rest):
    return Reading(seconds, marks, Usage(cpu_s), **rest)


def test_a_sleeping_child_is_caught_unless_it_marks():
    assert causes(at(0), at(0.2), at(0.4)) == [None, None, Cause.WALL]
    assert causes(at(0), at(0.2, marks=1), at(0.4, marks=1)) == [None] * 3


def test_a_suspended_host_is_not_the_childs_fault():
    assert causes(at(0), at(3600)) == [None, None]


def test_a_wait_for_a_core_is_forgiven_while_it_lasts_and_refunded_after():
    starved = [at(seconds, starved=True) for seconds in (0.2, 0.4, 0.6)]
    assert causes(at(0), *starved, at(0.65, queued_s=0.6)) == [None] * 5


def test_cpu_counts_from_the_mark_and_the_total_from_birth():
    assert causes(at(0, cpu_s=5), at(0.1, cpu_s=5.9), at(0.2, cpu_s=6.1)) == [None, None, Cause.CPU]
    assert causes(at(0, 1, 5), at(0.1, 2, 9), at(0.2, 3, 10.1)) == [None, None, Cause.CPU]


def test_time_blocked_leaves_out_the_time_spent_computing():
    watchdog = Watchdog(Limits(), cpu_s=9, wall_s=9, total_cpu_s=None, blocked_s=0.3)
    readings = (at(0), at(0.2, cpu_s=0.2), at(0.4, cpu_s=0.4), at(0.6, cpu_s=0.4), at(0.8, cpu_s=0.4))
    assert [stopped and stopped.cause for stopped in map(watchdog.check, readings)] == [*[None] * 4, Cause.WALL]
