"""The counters that a driven program shares with the fuzzer. They lie in a mapped file, and so outlive a crash.

The file is 64-bit words: a head, a log of comparisons (site, left, right), each site's place in the program, and then
two counts for each site, of its runs and of its comparisons that were ties. `toolchains/probes.c` is the other end.
"""

from __future__ import annotations

import mmap
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

OUT_OF_STEPS = 77  # the exit status
_STEPS, _LIMIT, _LIBRARY_STEPS, _LAST, _LOGGING, _LOGGED, _SITES, _LOG = range(8)
_MOST_LOGGED = 256
_TABLE = _LOG + 3 * _MOST_LOGGED
_MOST_LIMIT = 1 << 50


class SharedCounters:
    """A built program's step counters, read from shared memory. The search uses them as it uses `Probes`."""

    def __init__(self, sites: Sequence[tuple[int, int]], lines: Sequence[int]) -> None:
        """Only the sites on `lines` count towards the coverage that the search tries to reach."""
        count, wanted = len(sites), set(lines)
        with open("counters", "w+b") as file:
            file.truncate(8 * (_TABLE + 3 * count))
            self._words = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        self._words[_SITES] = count
        for at, (place, _) in enumerate(sites):
            self._words[_TABLE + at] = place
        self._counts, self._zeros = self._words[_TABLE + count :], memoryview(bytes(16 * count)).cast("q")
        self.lines = [line for _, line in sites for _ in range(2)]
        self.blocks = [2 * at for at, (_, line) in enumerate(sites) if line in wanted]
        self.hits = [0] * len(self.lines)
        self.operands: dict[int, list[tuple[Any, Any]]] | None = None

    def start(self, limit: int) -> None:
        words = self._words
        self._counts[:] = self._zeros
        words[_STEPS] = words[_LIBRARY_STEPS] = words[_LAST] = words[_LOGGED] = 0
        words[_LIMIT], words[_LOGGING] = min(limit, _MOST_LIMIT), self.operands is not None

    def read(self) -> None:
        self.hits[:] = self._counts.tolist()
        for at in range(min(self._words[_LOGGED], _MOST_LOGGED) if self.operands is not None else 0):
            site, left, right = self._words[_LOG + 3 * at : _LOG + 3 * at + 3]
            assert self.operands is not None
            self.operands.setdefault(site, []).append((left, right))

    def write(self, hits: Sequence[int], operands: Mapping[int, list[tuple[Any, Any]]]) -> None:
        """Write the counts of a Python program, which runs in a process of its own, and the ints that it compared."""
        steps = sum(hits)
        counts = hits if steps <= _MOST_LIMIT else [min(count, _MOST_LIMIT) for count in hits]
        self._counts[: 2 * len(hits) : 2] = array("q", counts)
        self._words[_STEPS] = min(steps, _MOST_LIMIT)
        if not operands:
            return
        compared = ((2 * site, *pair) for site, pairs in operands.items() for pair in pairs)
        logged = [entry for entry in compared if all(type(part) is int and part.bit_length() < 63 for part in entry)]
        for at, word in enumerate(chain.from_iterable(logged[:_MOST_LOGGED])):
            self._words[_LOG + at] = word
        self._words[_LOGGED] = len(logged)

    @property
    def limit(self) -> int:
        return self._words[_LIMIT]

    @property
    def is_logging(self) -> bool:
        return bool(self._words[_LOGGING])

    @property
    def steps(self) -> int:
        return max(0, self._words[_STEPS])

    def last_line(self) -> int:
        site = self._words[_LAST]
        return self.lines[2 * site - 1] if 0 < 2 * site <= len(self.lines) else 0

    def heat(self) -> Counter[int]:
        heat: Counter[int] = Counter()
        for line, count in zip(self.lines[::2], self.hits[::2], strict=True):
            heat[line] += count
        return +heat

    def hot_line(self) -> int:
        return next((line for line, _ in self.heat().most_common(1)), 0)
