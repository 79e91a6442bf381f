"""A task whose programs are functions in C, C++, Rust or Go."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.coverage.probes import UNHURRIED_STEPS
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.interface import RETURNED, Interface
from fuzzeval.engine.guest.values.literals import decode, encode, thaw
from fuzzeval.engine.guest.values.oracles import agrees, with_lists
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned, Stopped
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.model.suite import Comparison, OracleKind, Settings, Status
from fuzzeval.engine.targets.base import FuzzingParts
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Budget, Evidence, Executor, Results, RunMode, Uncallable
from fuzzeval.engine.targets.failures import stopped_with
from fuzzeval.engine.targets.function import DeclaredFunction
from fuzzeval.engine.targets.oracle import Oracle
from fuzzeval.engine.targets.process import base_tests, building, seeds
from fuzzeval.engine.targets.process.building import Executable
from fuzzeval.engine.targets.process.driven import Driven, comparison_for
from fuzzeval.engine.targets.process.executor import ProcessExecutor
from fuzzeval.engine.targets.process.target import KEEPS_BASE_TESTS, ProcessTarget
from fuzzeval.engine.targets.searcher import Unfuzzable
from fuzzeval.engine.tasks.several_answers import allows_any_answer
from fuzzeval.engine.toolchains.base import Fault, Mode, fault_of

if TYPE_CHECKING:
    from fuzzeval.engine.toolchains.drivers.syntax import Function

_USUAL_MODE = RunMode()
# The reference takes a whole suite in some hundredths of a second, with its checks.
_BATCH_S = 10.0
_MOST_FAULTS = 4  # Each costs a new process, and perhaps a wait.


class CompiledTarget(ProcessTarget):
    """Runs the base tests as the source gives them, and calls the function on other inputs through a driver."""

    shrink_rounds = 10

    def close(self) -> None:
        super().close()
        for driven in self._probed.values():
            driven.close()

    def start(self, source: str, mode: RunMode = _USUAL_MODE) -> Executor:
        return (ProbedExecutor if mode.probed else CompiledExecutor)(self, source, mode)

    def function_in(self, source: str) -> Function:
        return building.function_in(source, self.task.language, self.task.entry_point)

    def _as_called(self, source: str) -> Function:
        """C does not say which pointers are outputs, so the reference's reading serves a program declared like it."""
        own = self.function_in(source)
        with suppress(Uncallable):
            if own.places and (theirs := self.function_in(self.task.reference)).declared == own.declared:
                return theirs
        return own

    def declared_function(self, source: str) -> DeclaredFunction:
        base_tests.check_toolchain(self.servers, self.submission(source).language, "")
        self.probed(source)  # A program that does not compile with its driver cannot be called.
        return self._declared(self._as_called(source))

    def _declared(self, function: Function) -> DeclaredFunction:
        calls = seeds.tested_calls(self.task, function)
        return DeclaredFunction(function.interface, function.interface.names, {}, calls, is_compiled=True)

    @cached_property
    def _probed(self) -> dict[str, Driven]:
        return {}

    def probed(self, source: str) -> Driven:
        """The program behind a driver of its own signature. Unless the audit is off, it is built with checks."""
        if source not in self._probed:
            mode = Mode.PLAIN if self.checks.audit == "none" else Mode.PROBED
            self._probed[source] = Driven(building.build(self.submission(source), mode, self._as_called(source)))
        return self._probed[source]

    def _built_with_counters(self, source: str) -> Executable:
        return building.build(self.submission(source), Mode.PROBED, self._as_called(source))

    def reproduction(self, source: str, texts: Texts, expected: str) -> str:
        from fuzzeval.engine.targets.process.reproduction import script

        if self.is_whole_tests(texts) or texts in self.listed:
            return super().reproduction(source, texts, expected)
        try:
            function = self.function_in(self.task.reference)
            return script(self.task, source, call=(function, function.interface.request(decode(texts[0]))))
        except (Uncallable, ValueError) as error:
            raise InputError(f"No script can make this call: {error}.") from error

    def _comparison_without_suite(self) -> Comparison:
        try:
            function = self.function_in(self.task.reference)
        except (Uncallable, InputError):  # Then only the source's own cases can be run, by their own rule.
            return super()._comparison_without_suite()
        return comparison_for(self.task, function.interface)

    @cached_property
    def any_answer(self) -> str:
        return "" if self.task.checker or self.task.decision.oracle else allows_any_answer(self.task.prompt)

    @property
    def _judges_beyond_text(self) -> bool:
        how = self.comparison
        is_freer = how.oracle is OracleKind.UNORDERED or how.tolerance.any_case
        return bool(self.task.checker or (is_freer and not self.any_answer))

    def fuzzing(self, settings: Settings, wanted: Sequence[str]) -> FuzzingParts:
        if self.any_answer and not self._comparison_without_suite().tolerance.unique:
            raise Unfuzzable(Status.SKIPPED, f'it allows several answers ("{self.any_answer}"), so {KEEPS_BASE_TESTS}')
        return super().fuzzing(settings, wanted)

    def oracle_for(self, comparison: Comparison) -> Oracle:
        return _CompiledOracle(comparison, self)

    @cached_property
    def listed_oracle(self) -> Oracle:
        return super().oracle_for(self.comparison)

    def _ask_reference(self, case: Case) -> tuple[Case, Outcome | None]:
        if not self.task.reference.strip():
            return super()._ask_reference(case)
        interface = self._driven.executable.interface
        assert interface is not None
        try:
            text = encode(interface.arguments(decode(case.texts[0])))
        except ValueError as error:
            raise InputError(f"The input does not fit {self.task.entry_point}: {error}.") from error
        return Case.of((text, ""), "", case.tier), self._driven.calls([(text, "")], UNHURRIED_STEPS)[0]

    def _seed_inputs(self, driven: Driven) -> tuple[list[str], list[str]]:
        return seeds.function_seeds(self.task, self._declared(self.function_in(self.task.reference)), driven.constants)


class CompiledExecutor(ProcessExecutor):
    """Calls a compiled function on plain data. The source's own cases can be audited, as the base tests are."""

    _target: CompiledTarget

    def _results(self, batch: Batch, budget: Budget | None, carry_on: bool) -> Results:
        if self._mode.explain and all(case.texts in self._target.listed for case in batch.cases):
            yield from super()._results(batch, budget, carry_on)
            return
        built, language, asked = self._built, self._submission.language, []
        interface = built.interface
        assert interface is not None
        for case in batch.cases:
            expected = None
            if interface.unsized and isinstance(case.expected, Returned):
                expected = decode(case.expected.value)  # C's driver takes the lengths of a result from it.
            with suppress(ValueError):  # A program may declare a narrower type than the reference does.
                asked.append((case, interface.request(thaw(case.frozen)[0], expected)))
        with language.build_folder(built.submission) as folder:
            folder.put({language.program_file: built.built.program})
            requests = "".join(f"{line}\n" for _, line in asked)
            command = language.command(built.submission, built.mode)
            ran = folder.program(command, _BATCH_S, requests, sum(map(len, batch.expected_texts)))
        self._evidence = Evidence(cpu_s=ran.cpu_s)
        lines = ran.stdout.split("\n")[:-1]
        for (case, _), line in zip(asked, lines, strict=False):
            yield case, _outcome_in(line, interface)
        if len(lines) < len(asked):
            fault = None if ran.ok else fault_of(built.submission, ran)
            yield asked[len(lines)][0], stopped_with(*fault or Fault(Verdict.CRASH, "exits without returning"))

    @cached_property
    def _built(self) -> Executable:
        try:
            return building.build(self._submission, Mode.PLAIN, self._function())
        except InputError as error:
            raise RemoteFault(str(error)) from error

    def _function(self) -> Function:
        """A program's own types may differ from the reference's, as `vector<double>` from `vector<float>`.

        In C, the reference alone says which pointers are outputs.
        """
        wanted = self._target.function_in(self._target.task.reference)
        with suppress(Uncallable):
            own = self._target.function_in(self.source)
            if not (own.places or wanted.places) and len(own.interface.names) == len(wanted.interface.names):
                return own
        return wanted


class ProbedExecutor(ProcessExecutor):
    """Calls a compiled function as a reference is called: its steps are counted, and each fault has its cause."""

    _target: CompiledTarget

    def _results(self, batch: Batch, budget: Budget | None, carry_on: bool) -> Results:
        calls = [(case.texts[0], case.expected_text) for case in batch.cases]
        driven, steps = self._target.probed(self.source), budget.first if budget else None
        outcomes = driven.calls(calls, steps, most_faults=_MOST_FAULTS)
        yield from zip(batch.cases, outcomes, strict=False)


def _outcome_in(line: str, interface: Interface) -> Outcome:
    if not line.startswith(RETURNED):
        return Stopped("raised", line[2:400])
    try:
        return Returned(encode(interface.answer(line[1:])))
    except ValueError:
        return Stopped("crash", "wrote to the grader's own channel")


class _CompiledOracle(Oracle):
    """Takes one program's pair for another's list of two, and also accepts what the source's own cases do."""

    def __init__(self, comparison: Comparison, target: CompiledTarget) -> None:
        super().__init__(comparison)
        self._target = target

    def value_of(self, outcome: Outcome) -> Any:
        return with_lists(super().value_of(outcome))

    def agree(self, one: Outcome, other: Outcome) -> bool:
        how = self.comparison
        try:
            return one == other or agrees(how.oracle, self.value_of(one), self.value_of(other), how.tolerance)
        except ValueError:
            return False

    def accepts(self, case: Case, actual: Outcome, executor: Executor) -> bool:
        if self._target.task.checker:
            return self._target.listed_oracle.accepts(case, actual, executor)
        if super().accepts(case, actual, executor):
            return True
        return case.texts in self._target.listed and self._target.listed_oracle.accepts(case, actual, executor)
