"""CPU, memory and process counts for a process and its descendants."""

import os
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass

from fuzzeval.sandbox.inside.leftovers import children_of, stat_fields


@dataclass(frozen=True)
class Usage:
    """The CPU time and memory of a group of processes."""

    cpu_s: float = 0.0
    memory_mib: float = 0.0  # resident
    processes: int = 0


@dataclass(frozen=True)
class TreeSample(Usage):
    """A process tree's usage, with its recent share of a core."""

    cpu_percent: float = 0.0  # of one core, since the sample before


def descendants(pid: int) -> list[int]:
    """Parents come before their children."""
    found, seen = [pid], {pid}
    for parent in found:
        children = [child for child in _children(parent) if child not in seen]
        seen.update(children)
        found += children
    return found[1:]


def _children(pid: int) -> list[int]:
    if sys.platform.startswith("linux"):
        return children_of(pid)
    import psutil

    try:
        return [child.pid for child in psutil.Process(pid).children()]
    except psutil.Error:
        return []


def measure(pids: Iterable[int]) -> Usage:
    """The sum over processes, with the CPU time of the children that they reaped.

    With parents first, a child that is reaped meanwhile is missed for one reading rather than counted twice.
    """
    read = [_read(pid) for pid in pids]
    cpu_s, resident = sum(own_s + reaped_s for own_s, reaped_s, _ in read), [size for _, _, size in read]
    return Usage(cpu_s, sum(resident) / (1 << 20), sum(size > 0 for size in resident))  # a zombie has no memory


def reaped_cpu_s(pid: int) -> float:
    return _read(pid)[1]


def _read(pid: int) -> tuple[float, float, int]:
    """A process's own CPU time, that of the children it reaped, and its resident bytes; zeros once it has gone."""
    if sys.platform == "linux":
        fields = [int(field) for field in stat_fields(pid)[11:22]] or [0] * 11
        hertz, page = os.sysconf("SC_CLK_TCK"), os.sysconf("SC_PAGESIZE")
        return sum(fields[0:2]) / hertz, sum(fields[2:4]) / hertz, fields[10] * page
    import psutil

    try:
        process = psutil.Process(pid)
        times = process.cpu_times()
        return times.user + times.system, times.children_user + times.children_system, process.memory_info().rss
    except psutil.Error:
        return 0.0, 0.0, 0


class TreeMonitor:
    """A sampler of the usage of a process and its descendants."""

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
