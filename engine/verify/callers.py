"""Calling the function under test on plain data, whatever its language."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from typing import Any

from fuzzeval.engine.guest.base_tests.seeds import docstring_calls
from fuzzeval.engine.guest.python.limits import CALL_STEPS
from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.oracles import ITERATOR, is_iterator
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, RAISED, Outcome, Parts, Raised, Stopped, is_plain
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.synth.hints import python_interface
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Budget, RunMode, Uncallable, Unloadable
from fuzzeval.engine.targets.failures import shown, stopped_with
from fuzzeval.engine.targets.process import base_tests, building
from fuzzeval.engine.targets.process.driven import Driven
from fuzzeval.engine.targets.process.seeds import tested_calls
from fuzzeval.engine.toolchains.base import Mode
from fuzzeval.engine.verify.given import require_pass
from fuzzeval.engine.verify.model import Origin, Rejection, Stage

Answer = str | Stopped  # the text of an outcome that a test may expect, or how the call ended without one
COSTS = ("steps", "cpu", "blocked", "memory", "recursion")
OPAQUE = "opaque"  # the cause of a result that is not plain data
_STEPS, _HURRIED_STEPS = CALL_STEPS, 500_000  # A reference is allowed 150,000.
_MOST_FAULTS = 4


class Caller:
    """Calls the function under test on plain data."""

    interface: Interface
    hints: dict[str, str]
    names: tuple[str, ...]  # with those of the optional parameters
    parts = NO_PARTS  # what is recorded of each call besides its value

    def record_also(self, parts: Parts) -> None:
        self.parts = parts._replace(arguments=tuple(dict.fromkeys((*parts.arguments, *self.parts.arguments))))

    def call(self, calls: Sequence[tuple[str, str]], *, patient: bool) -> list[Answer]:
        """Each call is an input with its expected output or "". They share a new process, and a fault may end them."""
        raise NotImplementedError

    def call_own(self, text: str, expected: str) -> Answer:
        """For an input that the row itself shows, on which only time limits the program."""
        raise NotImplementedError

    def tested_calls(self) -> Iterable[Sequence[Any]]:
        """The inputs that the row's own tests spell out."""
        raise NotImplementedError

    def fit(self, values: Sequence[Any]) -> str:
        """The input's text. Raises ValueError if the function cannot take it."""
        return encode(self.interface.arguments(values))

    def close(self) -> None:
        pass


class PythonCaller(Caller):
    """A caller of a Python function."""

    def __init__(self, servers: Servers, task: Task, source: str, parts: Parts) -> None:
        self.parts = parts
        if (found := python_interface(source, task.entry_point)) is None:
            raise Uncallable("it has no top-level function to call")
        self.interface, self.hints, self.names = found
        self._target, self._task, self._source = target_for(servers, task), task, source

    def tested_calls(self) -> Iterable[Sequence[Any]]:
        names, tests = (self._task.entry_point, "candidate"), self._task.base_tests
        return (args for name in names for args, kwargs in docstring_calls(tests, name) if not kwargs)

    def fit(self, values: Sequence[Any]) -> str:
        """Python takes what it is given, whatever its hints say."""
        if not len(self.interface.names) <= len(values) <= len(self.names):
            raise ValueError("it takes another number of arguments")
        return encode(tuple(values))

    def call(self, calls: Sequence[tuple[str, str]], *, patient: bool) -> list[Answer]:
        cases = [Case.of((text, ""), "", "") for text, _ in calls]
        try:
            results = self._run(cases, Budget(_STEPS if patient else _HURRIED_STEPS, _HURRIED_STEPS // 10))
        except Unloadable as fault:
            raise Rejection(Stage.BUILD, fault.detail, verdict=fault.verdict.value) from fault
        # A call that ends the process loses the outcomes of those before it.
        lost = cases.index(results[0][0]) if results else 0
        before = self.call(calls[:lost], patient=patient) if lost else []
        return [*before, *(_answer(outcome, self.parts) for _, outcome in results)]

    def call_own(self, text: str, expected: str) -> Answer:
        try:
            return _answer(self._run([Case.of((text, ""), "", "", is_own=True)], None)[0][1], self.parts)
        except Unloadable as fault:
            return stopped_with(fault.verdict, fault.detail)

    def _run(self, cases: Sequence[Case], budget: Budget | None) -> list[tuple[Case, Outcome]]:
        with closing(self._target.start(self._source, RunMode(counted=True))) as executor:
            comparison = Comparison(parts=self.parts)
            return list(executor.run(Batch(cases), whole=True, carry_on=True, budget=budget, comparison=comparison))

    def close(self) -> None:
        self._target.close()


def _answer(outcome: Outcome, parts: Parts = NO_PARTS) -> Answer:
    if isinstance(outcome, Stopped):
        return outcome._replace(cause="steps") if outcome.cause == "skipped" else outcome
    if isinstance(outcome, Raised):
        if any(map(outcome.is_a, parts.exceptions)):
            return f"{RAISED}{outcome.kind}"
        cause = {"RecursionError": "recursion", "MemoryError": "memory"}.get(outcome.kind, "raised")
        return Stopped(cause, shown(outcome, 300))
    if is_plain(outcome) and ITERATOR in outcome.value and is_iterator(value := decode(outcome.value)):
        outcome = outcome._replace(value=encode(value[ITERATOR]))  # An example shows an iterator as a list.
    return "\n".join(outcome).rstrip("\n") if is_plain(outcome) else Stopped(OPAQUE, f"returns {shown(outcome, 200)}")


class DrivenCaller(Caller):
    """A caller of a compiled function, through its driver."""

    def __init__(self, servers: Servers, task: Task, source: str, reference: Task | None, *, audited: bool) -> None:
        function = building.function_in(source, task.language, task.entry_point)
        if reference and function.places and reference.entry_point == task.entry_point:  # One reading of C serves both.
            with suppress(Uncallable):
                theirs = building.function_in(reference.reference, task.language, task.entry_point)
                function = theirs if theirs.declared == function.declared else function
        built = building.build(servers, task, source, Mode.PROBED if audited else Mode.PLAIN, function)
        self.interface, self.hints, self.names = function.interface, {}, function.interface.names
        self._driven, self._tested = Driven(servers, task, built), tested_calls(task, function)

    def tested_calls(self) -> Iterable[Sequence[Any]]:
        return self._tested

    def call(self, calls: Sequence[tuple[str, str]], *, patient: bool) -> list[Answer]:
        return list(
            map(_answer, self._driven.calls(calls, _STEPS if patient else _HURRIED_STEPS, most_faults=_MOST_FAULTS))
        )

    def call_own(self, text: str, expected: str) -> Answer:
        return _answer(self._driven.calls([(text, expected)], None)[0])

    def close(self) -> None:
        self._driven.close()


def require_build(servers: Servers, task: Task, source: str) -> None:
    """For a program that no driver can call. Raises Rejection if it does not compile."""
    require_pass(base_tests.build_alone(servers, task, source, Checks("none", "none")), Origin.GIVEN)
