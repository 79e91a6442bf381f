"""The jailed side of debugging a costly input.

While lines are traced, the marker holds the one that is running, for when the watchdog has to step in.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, NoReturn

from ..coverage.probes import OutOfSteps
from ..diagnose.costs import Costs
from ..diagnose.counting import SPARE_FRAMES, LineCounter
from ..diagnose.recording import Recording
from ..loading import REFERENCE_FILE, allow_memory
from ..protocols import CostlyCall, Link, ReferenceRequest, RerunState, Texts
from ..python.ambient import Ambient
from ..python.reference import GENERATED_DEPTH, InstrumentedReference, Overran, Rejected
from ..values.signature import Input, Signature
from .serving import serve_methods

_MEMORY_MIB, _PATIENT_MEMORY_MIB, _PATIENT_DEPTH = 128, 1500, 20_000
_REPORT_S = 0.1


def _stop() -> NoReturn:
    raise OutOfSteps


class TimeoutService(Costs):
    """The service that examines a costly call of a Python reference."""

    def __init__(self, link: Link, task: ReferenceRequest) -> None:
        self._executor = InstrumentedReference(task, Ambient(task["source"]))
        super().__init__(link, task, self._executor, Signature(self._executor.probes.function))
        allow_memory(_MEMORY_MIB)

    def _run(self, given: Input, limit: int) -> str | Overran | Rejected:
        self._executor.probes.load()
        return super()._run(given, limit)

    def _run_traced(self, given: Input, limit: int, tracer: Callable[..., Any]) -> BaseException | None:
        """Gives the exception that ended the call, if one did."""
        errors: list[BaseException] = []

        @contextmanager
        def traced() -> Iterator[None]:
            sys.settrace(tracer)
            try:
                yield
            except BaseException as error:
                errors.append(error)
                raise
            finally:
                sys.settrace(None)

        self._executor.tracer = traced
        self._run(given, limit)
        self._executor.tracer = None
        return errors[0] if errors else None

    def survey(self, texts: Texts, limit: int) -> CostlyCall:
        given, probes = Input.read(*texts), self._executor.probes
        sys.setrecursionlimit(GENERATED_DEPTH + SPARE_FRAMES)
        counter = LineCounter(REFERENCE_FILE, self._link.mark, _stop)
        count = counter.result(self._run_traced(given, limit, counter))
        priced, operation = probes.priced_lines(), probes.costliest_operation()
        recording = Recording(
            self._task["source"], REFERENCE_FILE, count["ending"], count["last"], _stop, self._link.mark
        )
        self._run_traced(given, limit, recording)
        sys.setrecursionlimit(GENERATED_DEPTH)
        heat = Counter(recording.heat) + Counter(priced)
        return {**recording.result(), "heat": list(heat.items()), "operation": operation}

    def rerun(self, texts: Texts, limit: int) -> RerunState:
        probes, reported_at = self._executor.probes, monotonic()

        def progress(outcome: str = "", output: str = "") -> RerunState:
            return {
                "steps": sum(probes.hits),
                "heat": list(probes.heat().items()),
                "outcome": outcome,
                "output": output,
            }

        def on_check() -> None:
            nonlocal reported_at
            if monotonic() - reported_at > _REPORT_S:
                reported_at = monotonic()
                self._link.send(progress())

        allow_memory(_PATIENT_MEMORY_MIB)
        sys.setrecursionlimit(_PATIENT_DEPTH)
        probes.on_check = on_check
        return progress(*self._ending(texts, limit))


def serve(link: Link) -> None:
    sys.setrecursionlimit(GENERATED_DEPTH)
    serve_methods(link, TimeoutService)
