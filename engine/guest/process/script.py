"""A whole Python program as the reference. One process runs it on input after input, and counts its steps."""

from __future__ import annotations

import os
import sys
from functools import partial

from ..coverage.probes import ScriptProbes
from ..coverage.shared_counters import OUT_OF_STEPS, SharedCounters
from ..loading import build, parse, use_prelude
from ..protocols import ReferenceRequest
from ..python.preludes import Prelude, prelude_of
from ..python.repeated import ReusedProcess
from ..python.scripts import USUAL_DEPTH, run_main
from ..python.usage import Usage


class Script:
    """The instrumented program, with the counters that it shares with the search."""

    def __init__(self, task: ReferenceRequest) -> None:
        use_prelude(task["prelude"], task["package"])
        self._source, self._prelude = task["source"], task["prelude"]
        self._probes = ScriptProbes(parse(self._source, "the reference"))
        self.lines = sorted({self._probes.lines[site] for site in self._probes.blocks})
        # One more site, on no line, counts the runs that hang on rounding.
        self.counters = SharedCounters(tuple(enumerate([*self._probes.lines, 0])), self.lines)
        # The other sites on those lines count ties of comparisons, many of which no input can reach.
        self.counters.blocks = [2 * site for site in self._probes.blocks]

    @property
    def hangs_on_rounding(self) -> bool:
        """Whether the last run compared or cut off a float so near the edge that exact arithmetic could differ."""
        return bool(self.counters.hits[-2])

    def serve(self, mark: bytes) -> int:
        """Run once for each byte on standard input, and follow the output with a byte for the status and the mark.

        It returns a run's status instead if that run has left something behind, so that the process ends.
        """
        requests = os.dup(0)
        process = ReusedProcess(Usage(self._source, build(self._source, "the reference"), prelude_of(self._prelude)))
        while os.read(requests, 1):
            os.truncate("stderr", 0)
            status = process.run(partial(self._run, process.prelude))
            self._probes.space = {}
            if status < 0:
                os.kill(os.getpid(), -status)
            if not process.restore():
                return status
            os.write(process.stdout, bytes([status]) + mark)
        return 0

    def _run(self, prelude: Prelude) -> int:
        probes, limit = self._probes, self.counters.limit
        probes.operands = {} if self.counters.is_logging else None
        sys.setrecursionlimit(USUAL_DEPTH)
        status = run_main(lambda: probes.run(limit, prelude.run))
        # Floats that came out equal are mostly a true tie, such as two equal ratios, which is well worth a test.
        hangs_on_rounding = any(left != right for left, right in probes.close_calls)
        self.counters.write([*probes.hits, hangs_on_rounding], probes.operands or {})
        return OUT_OF_STEPS if sum(probes.hits) > limit else status
