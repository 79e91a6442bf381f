"""Running a reference on chosen inputs with everything pinned, and one or more things changed."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from fuzzeval.engine.guest.protocols import Entry, Texts, TrialReply, TrialRequest
from fuzzeval.engine.jail.remote import RemoteFault, checked
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.model.task import Task, Test
from fuzzeval.engine.targets.python.tracer import HASH_SEED, CoverageTracer
from fuzzeval.engine.targets.trials import Conditions, Output
from fuzzeval.sandbox.errors import ChildStopped

_WARM_HASH_SEEDS = (0, 1)
_CALL_LIMIT_S = 20.0  # Every input has finished once already, and a seed may be slow.
_MOST_RESTARTS = 3


class PythonTrials:
    """Runs a Python reference in a fresh process, with its hash seed, clock, random numbers and set order chosen."""

    def __init__(
        self, servers: Servers, task: Task, comparison: Comparison, tracer: CoverageTracer | None = None
    ) -> None:
        """A stateless reference's trials run in the process of the `tracer`, where they can."""
        self._tracer = tracer
        self._servers, self._task, self._decision, self._comparison = servers, task, task.decision, comparison

    def run(self, tests: Sequence[Test], conditions: Conditions) -> list[Output]:
        """An output for each test's input."""
        return [answer if isinstance(answer, str) else None for answer in self._run(tests, conditions, trace=False)]

    def trace(self, tests: Sequence[Test], conditions: Conditions) -> list[tuple[int, dict[str, str]]]:
        """The lines that the last test's call runs, each with the variables after it."""
        steps = self._run(tests, conditions, trace=True)[-1]
        return steps if isinstance(steps, list) else []

    def _request(self, inputs: list[Texts], conditions: Conditions, trace: bool) -> TrialRequest:
        return TrialRequest(
            source=self._task.reference,
            prelude=self._task.prelude,
            package=self._task.package,
            entry_point=self._task.entry_point,
            inputs=inputs,
            parts=tuple(self._comparison.parts),
            truthy=self._comparison.oracle is OracleKind.TRUTHY,
            random=conditions.random,
            clock=conditions.clock,
            set_order=conditions.set_order,
            isolated=conditions.isolated,
            twice=conditions.twice and not conditions.isolated,
            trace=trace,
        )

    def _held_still(self, conditions: Conditions) -> Conditions:
        """What a decision pins is never varied."""
        decision = self._decision
        return replace(
            conditions,
            random=0 if decision.pin_seed else conditions.random,
            clock=0 if decision.pin_clock else conditions.clock,
            isolated=decision.isolate or conditions.isolated,
        )

    def _run(self, tests: Sequence[Test], conditions: Conditions, *, trace: bool) -> TrialReply:
        conditions = self._held_still(conditions)
        order = list(range(len(tests)))[:: -1 if conditions.backwards else 1]
        outputs: TrialReply = [None] * len(tests)
        if self._tracer and conditions.hash_seed == HASH_SEED and not conditions.new_interpreter:
            request = self._request([(tests[at].input, tests[at].kwargs) for at in order], conditions, trace)
            if (shared := self._tracer.outcomes_of(request, _CALL_LIMIT_S)) and len(shared) == len(tests):
                return shared[::-1] if conditions.backwards else shared
        with ExitStack() as stack:
            server = None
            if conditions.new_interpreter or conditions.hash_seed not in _WARM_HASH_SEEDS:
                server = stack.enter_context(self._servers.fresh(Entry.REPLAY, conditions.hash_seed))
            for _ in range(1 + _MOST_RESTARTS):
                child = (
                    server.spawn(Entry.REPLAY)
                    if server
                    else self._servers.spawn(Entry.REPLAY, hash_seed=conditions.hash_seed)
                )
                with child:
                    inputs = [(tests[at].input, tests[at].kwargs) for at in order]
                    child.send(self._request(inputs, conditions, trace))
                    try:
                        answers = checked(child.receive(cpu_s=_CALL_LIMIT_S, wall_s=_CALL_LIMIT_S), TrialReply)
                    except RemoteFault:
                        break
                    except ChildStopped:
                        if not child.marker().isdigit() or int(child.marker()) >= len(order):
                            break
                        del order[int(child.marker())]
                        continue
                if len(answers) == len(order):
                    for at, answer in zip(order, answers, strict=True):
                        outputs[at] = answer
                break
        return outputs
