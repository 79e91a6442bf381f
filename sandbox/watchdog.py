"""Decides, from readings taken outside the jail, when a child has passed a limit."""

from dataclasses import dataclass

from fuzzeval.sandbox.errors import Cause, ChildStopped
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.monitor import Usage

POLL_S = 0.05
# A longer gap between readings means that the host was suspended or starved, which is not the child's doing.
_LONGEST_GAP_S = 0.25


@dataclass(frozen=True)
class Reading:
    """One measurement of a child, taken from outside the jail."""

    at_s: float
    marks: int  # how many times the child has called `link.mark`
    usage: Usage
    threads: int = 0
    queued_s: float = 0.0  # time spent waiting for a core so far; the kernel adds each wait when it ends
    starved: bool = False  # such a wait has lasted since the reading before
    scratch_mib: float = 0.0
    scratch_files: int = 0


class Watchdog:
    """The limits on one wait for a message.

    Its clocks start at the first reading after a mark, so they never run early.
    """

    def __init__(
        self, limits: Limits, cpu_s: float, wall_s: float, total_cpu_s: float | None, blocked_s: float | None = None
    ) -> None:
        self._limits, self._cpu_s, self._wall_s, self._total_cpu_s = limits, cpu_s, wall_s, total_cpu_s
        self._blocked_s = blocked_s
        self._last: Reading | None = None
        self._cpu_at_mark_s = 0.0
        self._waited_s = 0.0

    def check(self, now: Reading) -> ChildStopped | None:
        last, self._last = self._last, now
        if last is None or now.marks != last.marks:
            self._cpu_at_mark_s, self._waited_s = now.usage.cpu_s, 0.0
        else:
            elapsed_s = now.at_s - last.at_s - (now.queued_s - last.queued_s)
            self._waited_s = max(0.0, self._waited_s + min(elapsed_s, _LONGEST_GAP_S))
        return self._check_size(now) or self._check_time(now)

    def _check_size(self, now: Reading) -> ChildStopped | None:
        limits = self._limits
        if now.threads > limits.processes:
            return ChildStopped(Cause.MEMORY, f"ran more than {limits.processes} processes and threads")
        if now.usage.memory_mib > limits.memory_mib:
            return ChildStopped(Cause.MEMORY, f"used more than {limits.memory_mib} MiB of memory")
        if now.scratch_mib > limits.scratch_mib:
            return ChildStopped(Cause.MEMORY, f"kept more than {limits.scratch_mib} MiB in its scratch folder")
        if now.scratch_files > limits.scratch_files:
            return ChildStopped(Cause.MEMORY, "kept too many, or too deeply nested, files in its scratch folder")
        return None

    def _check_time(self, now: Reading) -> ChildStopped | None:
        if now.usage.cpu_s - self._cpu_at_mark_s > self._cpu_s:
            return ChildStopped(Cause.CPU, f"used more than {self._cpu_s:g} s of CPU time")
        if self._total_cpu_s is not None and now.usage.cpu_s > self._total_cpu_s:
            return ChildStopped(Cause.CPU, f"used more than {self._total_cpu_s:g} s of CPU time in total")
        if self._waited_s > self._wall_s and not now.starved:
            return ChildStopped(Cause.WALL, f"gave no answer for {self._wall_s:g} s")
        idle_s = self._waited_s - (now.usage.cpu_s - self._cpu_at_mark_s)
        if self._blocked_s is not None and idle_s > self._blocked_s and not now.starved:
            return ChildStopped(Cause.WALL, f"gave no answer for {self._blocked_s:g} s")
        return None
