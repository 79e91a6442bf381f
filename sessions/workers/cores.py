"""How many cores this process can keep busy. A container sees every core of its host, whatever its quota."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *map(math.ceil, cpu_quotas())])


def cpu_quotas(process: Path = Path("/proc/self")) -> Iterator[float]:
    """In cores, the quota of each cgroup that holds the process. One that is set on an outer cgroup binds it too."""
    with suppress(OSError, ValueError):
        for folder in _cgroup_folders(process):
            for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # cgroup v2, and v1
                with suppress(OSError, ValueError):  # For no quota, v2 says "max" and v1 says -1.
                    quota, period = (int(word) for name in files for word in (folder / name).read_text().split())
                    if quota > 0 and period > 0:
                        yield quota / period


def _cgroup_folders(process: Path) -> Iterator[Path]:
    """Those of the process's cgroup and of its ancestors, as far as they are mounted. See cgroups(7)."""
    groups = {}
    for line in os.fsdecode((process / "cgroup").read_bytes()).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in os.fsdecode((process / "mountinfo").read_bytes()).splitlines():
        mount, _, system = line.partition(" - ")
        if group := groups.get(system.partition(" ")[0]):
            # Under v1, a container has only its own cgroup mounted, but is told that cgroup's path on the host.
            root, point = (text.replace(r"\040", " ").replace(r"\134", "\\") for text in mount.split(" ")[3:5])
            if group.is_relative_to(root) and ".." not in (inner := group.relative_to(root)).parts:
                yield from (point / part for part in (inner, *inner.parents))
