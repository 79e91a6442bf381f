"""Talking to the jailed process that holds a task's reference and base tests."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from fuzzeval.engine.fuzz.model import Oracle
from fuzzeval.engine.fuzz.oracle import Comparison
from fuzzeval.engine.guest.literals import MAX_CHARS
from fuzzeval.engine.jobs import Servers
from fuzzeval.engine.tasks.model import Task
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.errors import Cause, Stopped

Texts = tuple[str, str]  # an input: its positional arguments, and its keyword-only ones or ""

_LIMIT_S = 120.0  # for one call of the reference; one of MBPP's own tests takes a quarter of this
_SHORT_LIMIT_S = 10.0


class Cancelled(Exception):
    """The user stopped the run."""


class ExaminerFault(Exception):
    """The task's own code hung, died or does not compile."""

    def __init__(self, detail: str, marker: bytes = b"") -> None:
        super().__init__(detail)
        self.marker = marker


class Examiner:
    """Its process starts when first needed, and again after a fault."""

    def __init__(self, servers: Servers, task: Task, comparison: Comparison, seeds: Sequence[Texts]) -> None:
        self._servers = servers
        self._child: Child | None = None
        self.on_poll: Callable[[Child], bool] | None = None
        self._task = {
            "source": task.reference,
            "prompt": task.prompt,
            "preamble": task.preamble,
            "entry_point": task.entry_point,
            "base_tests": task.base_tests,
            "contract": task.contract,
            "truthy": comparison.oracle is Oracle.TRUTHY,
            "checker": comparison.checker,
            "max_output_chars": MAX_CHARS,
            "seeds": list(seeds),
        }

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def ask(self, method: str, *arguments: Any, answer: Callable[[Texts], str | None] | None = None) -> Any:
        """Call a method of `guest.examiner.Examiner`. While judging, it may put calls to the candidate."""
        if self._child is None:
            self._child = self._servers.spawn("examiner:serve")
            self._child.send(self._task)
        child, watch = self._child, self.on_poll
        limit_s = _LIMIT_S if method in ("record", "answers") else _SHORT_LIMIT_S
        child.send((method, *arguments))
        try:
            while True:
                reply = child.receive(cpu_s=limit_s, wall_s=2 * limit_s, on_poll=watch and (lambda: watch(child)))
                if "result" in reply:
                    return reply["result"]
                if "unusable" in reply or answer is None:
                    raise ExaminerFault(str(reply["unusable"]))
                text, kwargs = reply["ask"]
                child.send(answer((str(text), str(kwargs))))
        except Stopped as stopped:
            self.close()
            if stopped.cause is Cause.CANCELLED:
                raise Cancelled from stopped
            raise ExaminerFault(f"the task's own code was stopped: {stopped.detail}", child.marker()) from stopped
        except BaseException:
            self.close()  # It may be waiting for an answer that will not come.
            raise
