"""Tracing the pane's selected failure in the background, on a thread that no verdict waits for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.model.grade import Attempt
from fuzzeval.engine.triage.traces import Trace, can_be_traced, trace_failure
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.jail_thread import JailThread, JobContext
from fuzzeval.tui.tabs.pane.state import Candidate, PaneState


@dataclass(slots=True)
class TracedFailure:
    """One failing call, with its trace once that has come."""

    attempt: Attempt
    trace: Trace | None = None
    at: int | None = None  # the position in the trace's window that is shown; None for its end

    def step(self, by: int) -> None:
        """The end lies after the last recorded line and before the first."""
        count = len(self.trace.window) if self.trace else 0
        at = ((count if self.at is None else self.at) + by) % (count + 1)
        self.at = None if at == count else at


class FailureTracer:
    """Keeps a trace for each result that has been selected. A new run of an input gives a new result."""

    def __init__(self, store: Store, publish: Callable[[], object]) -> None:
        """`publish` is called, on any thread, when a trace has come."""
        self._jail, self._publish = JailThread(store, "tracing"), publish
        self._known: dict[Texts, TracedFailure] = {}
        self.selected: TracedFailure | None = None

    def follow(self, state: PaneState, texts: Texts | None) -> None:
        """Select an input. Any trace that is still being made of another is given up."""
        self._known = {key: one for key, one in self._known.items() if state.attempts.get(key) is one.attempt}
        attempt, failure = state.attempts.get(texts) if texts else None, None
        if texts and attempt and can_be_traced(attempt):
            failure = self._known.setdefault(texts, TracedFailure(attempt))
        if failure is self.selected:
            return
        self.selected = failure
        if failure and failure.trace is None:
            self._jail.ask(partial(self._trace, state, failure), lambda trouble: self._keep(failure, Trace((trouble,))))
        else:
            self._jail.cancel()

    def close(self) -> None:
        self._jail.close()

    def _trace(self, state: PaneState, failure: TracedFailure, context: JobContext) -> None:
        candidate = state.candidate
        if state.program:
            bench = context.benches.for_task(state.task_id, candidate.path, for_reference=candidate == Candidate())
            self._keep(failure, trace_failure(bench.target, state.program.source, failure.attempt, context.wanted))

    def _keep(self, failure: TracedFailure, trace: Trace) -> None:
        failure.trace = trace
        self._publish()
