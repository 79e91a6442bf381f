"""CPU, memory and process counts for a process and its descendants."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from fuzzeval.sandbox.inside.leftovers import children_of


@dataclass(frozen=True)
class Usage:
    cpu_s: float = 0.0
    memory_mib: float = 0.0  # resident
    processes: int = 0


@dataclass(frozen=True)
class TreeSample(Usage):
    cpu_percent: float = 0.0  # of one core, since the sample before


def descendants(pid: int) -> list[int]:
    """Parents come before their children."""
    found, seen = [pid], {pid}
    for parent in found:
        children = [child for child in children_of(parent) if child not in seen]
        seen.update(children)
        found += children
    return found[1:]


def measure(pids: Iterable[int]) -> Usage:
    """The sum over processes, with the CPU time of the children that they reaped.

    With parents first, a child that is reaped meanwhile is missed for one reading rather than counted twice.
    """
    import psutil

    cpu_s, resident, count = 0.0, 0, 0
    for pid in pids:
        try:
            process = psutil.Process(pid)
            times, memory = process.cpu_times(), process.memory_info().rss
        except psutil.Error:
            continue
        cpu_s += times.user + times.system + times.children_user + times.children_system
        resident += memory
        count += memory > 0  # a zombie has none
    return Usage(cpu_s, resident / (1 << 20), count)


def reaped_cpu_s(pid: int) -> float:
    import psutil

    try:
        times = psutil.Process(pid).cpu_times()
    except psutil.Error:
        return 0.0
    return times.children_user + times.children_system


class TreeMonitor:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._at = time.monotonic()
        self._cpu_s = self._measure().cpu_s

    def sample(self) -> TreeSample:
        """Zero memory and processes once the process has gone."""
        usage, now = self._measure(), time.monotonic()
        percent = 100 * max(0.0, usage.cpu_s - self._cpu_s) / max(now - self._at, 1e-3)
        self._at, self._cpu_s = now, max(self._cpu_s, usage.cpu_s)
        return TreeSample(self._cpu_s, usage.memory_mib, usage.processes, percent)

    def _measure(self) -> Usage:
        return measure([self._pid, *descendants(self._pid)])
