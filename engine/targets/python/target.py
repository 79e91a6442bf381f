"""A task whose programs are Python functions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from fuzzeval.engine.guest.base_tests.names import needs_process_of
from fuzzeval.engine.guest.inputs.clues import constants_of
from fuzzeval.engine.guest.inputs.reach import reachable_part
from fuzzeval.engine.guest.protocols import DebuggerCalls, Entry, ReferenceCalls, ReferenceRequest, Texts, TraceRequest
from fuzzeval.engine.guest.values.literals import encode
from fuzzeval.engine.guest.values.outcomes import RAISED, Returned, is_plain
from fuzzeval.engine.jail.remote import Remote, RemoteFault, observer_request, program_request, reference_request
from fuzzeval.engine.jail.servers import JailSettings
from fuzzeval.engine.model.decision import UNDECIDED
from fuzzeval.engine.model.grade import Grade, Verdict
from fuzzeval.engine.model.suite import Comparison, OracleKind, Settings, Status
from fuzzeval.engine.model.task import Test, Tier
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.targets.base import WHOLE_TESTS, FuzzingParts, GeneratorRequest, HuntPlan, ProgramDebugger, Target
from fuzzeval.engine.targets.cases import BASE, Batch, Case, frozen_inputs
from fuzzeval.engine.targets.checking import checker_fault
from fuzzeval.engine.targets.executor import Executor, RunMode, Unloadable
from fuzzeval.engine.targets.failures import failed_on
from fuzzeval.engine.targets.function import DeclaredFunction, python_function
from fuzzeval.engine.targets.oracle import Oracle
from fuzzeval.engine.targets.python.base_tests import AssertTests
from fuzzeval.engine.targets.python.executor import PythonExecutor
from fuzzeval.engine.targets.python.inference import any_answer_phrase, infer_oracle
from fuzzeval.engine.targets.python.oracle import PythonOracle
from fuzzeval.engine.targets.python.tracer import CoverageTracer
from fuzzeval.engine.targets.python.trials import PythonTrials
from fuzzeval.engine.targets.recheck import Recheck
from fuzzeval.engine.targets.searcher import Searcher, Unfuzzable
from fuzzeval.engine.tasks.equalities import equalities, listed_value

_USUAL_MODE = RunMode()
_MOST_LOST_INPUTS = 3
_HUNT_TRIES, _TIMES_FOR_CONTESTS, _HUNT_STEPS = 1200, 4, 800  # The steps are for each try.
_EXPECT_LIMIT_S = 10.0
_ANSWERS_LIMIT_S = 120.0  # One call in MBPP's own tests takes the reference 24 s.


class PythonTarget(Target):
    """Runs each program in a fresh jailed interpreter, and the reference with the base tests in another."""

    is_instrumented = True
    shrink_rounds, first_batch_size = 40, 24

    def close(self) -> None:
        for name in vars(self).keys() & {"_reference", "_tester"}:
            getattr(self, name).close()

    def start(self, source: str, mode: RunMode = _USUAL_MODE) -> PythonExecutor:
        reference_s = 0.0 if mode.counted or mode.explain else self._reference_s
        suite_s = self.suite.tally.secs if self.suite else 0.0
        return PythonExecutor(
            self.servers,
            self.task_for_programs,
            source,
            lambda: self.comparison,
            mode,
            reference_s,
            self.watch,
            suite_s,
        )

    def take_base_tests(self, executor: Executor) -> Grade:
        assert isinstance(executor, PythonExecutor)
        try:
            if self._listed_base.cases:
                failed = self.oracle.first_failure(executor, [self._listed_base])
                grade = failed_on(*failed) if failed else Grade(Verdict.PASS, True, True, True)
            else:
                grade = self._assert_tests.run(executor)
                if grade.verdict is Verdict.WRONG and self._checked_examples:
                    failed = self.oracle.first_failure(executor, [Batch(list(self._checked_examples))])
                    grade = failed_on(*failed) if failed else Grade(Verdict.PASS, True, True, True)
        except Unloadable as fault:
            grade = Grade(fault.verdict, detail=fault.detail)
        if self.checks.lint not in ("report", "gate") or grade.verdict is Verdict.COMPILE_ERROR:
            return grade
        from fuzzeval.engine.targets.process.base_tests import lint_function  # Most runs need no toolchain.

        return lint_function(self.servers, self.task, executor.source, grade, self.checks)

    def reproduction(self, source: str, texts: Texts, expected: str) -> str:
        from fuzzeval.engine.targets.python.reproduction import script

        expected = next((test.output for test in self.tests if (test.input, test.kwargs) == texts), expected)
        comparison = self.comparison if self.tests else infer_oracle(self.task)
        is_whole = texts == WHOLE_TESTS and not expected  # A call without arguments has an expected outcome.
        task = self.task_for_programs
        return script(task, comparison, source, texts, expected, task.base_tests if is_whole else "")

    def declared_function(self, source: str) -> DeclaredFunction:
        return python_function(self.task, source) or super().declared_function(source)

    def with_entry_point(self, source: str, name: str) -> str:
        return source if name == self.task.entry_point else f"{source}\n\n{self.task.entry_point} = {name}\n"

    def _comparison_without_suite(self) -> Comparison:
        """The base tests alone do not show that an order comes from a set, so the reference is tried."""
        task, comparison = self.task, infer_oracle(self.task)
        if comparison.oracle is not OracleKind.EXACT or not task.base_inputs:
            return comparison
        recheck = Recheck(self.trials(comparison), task, comparison)
        return recheck.with_set_order([Test(text, "", Tier.SEED) for text in task.base_inputs])

    def comparison_without_reference(self) -> Comparison:
        return infer_oracle(replace(self.task, reference="", decision=UNDECIDED))

    def oracle_for(self, comparison: Comparison) -> Oracle:
        return PythonOracle(comparison, self.reference)

    @cached_property
    def _checked_examples(self) -> dict[Case, list[Returned]]:
        """The calls of the base tests, where a decision's checker judges them in place of their own assertions."""
        if not self.task.decision.checker or self.comparison.oracle is not OracleKind.CUSTOM:
            return {}
        return self.listed_answers() or {
            case: [case.expected] for case in self._base_cases if isinstance(case.expected, Returned)
        }

    @cached_property
    def checker_fault(self) -> str:
        return checker_fault(self.checker_accepts, self._checked_examples, Returned("None"))

    def checker_accepts(self, case: Case, actual: Returned) -> bool:
        return self.reference().ask(ReferenceCalls.accepts, _EXPECT_LIMIT_S, [(case.frozen, actual.value)])[0]

    @cached_property
    def any_answer(self) -> str:
        return any_answer_phrase(self.task)

    def listed_answers(self) -> dict[Case, list[Returned]]:
        if calls := self._assert_tests.listed:
            return {call.case: list(map(Returned, call.accepted)) for call in calls}
        found, listed = equalities(self.task), {}
        if len(found) < self.task.base_tests.count("assert "):
            return {}
        for _, call, accepted in found:
            try:
                args = encode(tuple(map(listed_value, call.args)))
                kwargs = {word.arg: listed_value(word.value) for word in call.keywords}
            except (ValueError, TypeError):
                return {}
            case = Case.of((args, encode(kwargs) if kwargs else ""), encode(accepted[0]), BASE)
            listed[case] = [Returned(encode(one)) for one in accepted]
        return listed

    @cached_property
    def _assert_tests(self) -> AssertTests:
        return AssertTests(self.task, self._reference_for_base_tests)

    @cached_property
    def _listed_base(self) -> Batch:
        """The base inputs that the source lists, which stand in for its test code. Empty if it lists none."""
        return Batch(self.answered([(text, "") for text in self.task.base_inputs], BASE))

    @property
    def _base_cases(self) -> Sequence[Case]:
        return self._listed_base.cases or self._assert_tests.batch.cases

    def base_inputs(self) -> list[Texts]:
        return [WHOLE_TESTS] if self._runs_tests_whole else list(dict.fromkeys(case.texts for case in self._base_cases))

    def is_whole_tests(self, texts: Texts) -> bool:
        return texts == WHOLE_TESTS and self._runs_tests_whole

    @property
    def _runs_tests_whole(self) -> bool:
        """A call of such tests would lack what they set up for it."""
        return not self._listed_base.cases and self._assert_tests.recorded["needs_objects"]

    def tests_surely_can_fail(self, source: str) -> bool:
        if self._listed_base.cases:
            outputs = {case.expected_text for case in self._listed_base.cases}
            return not self.comparison.checker and bool(outputs - {"None", "False"})
        recorded = self._assert_tests.recorded
        return recorded["can_fail"] and not needs_process_of(source, recorded)

    @property
    def has_base_tests(self) -> bool:
        return bool(self.task.base_tests.strip() or self._listed_base.cases)

    @cached_property
    def _reference_s(self) -> float:
        """What the reference takes for all the inputs that the source brings."""
        return sum(case.reference_s for case in (*self._base_cases, *self.further_cases))

    @cached_property
    def _listed(self) -> set[Texts]:
        return {(text, "") for text in (*self.task.base_inputs, *self.task.extra_inputs)}

    @cached_property
    def _own_costs_s(self) -> dict[Texts, float]:
        return dict.fromkeys(self._listed, 0.0) | {case.texts: case.reference_s for case in self._base_cases}

    def _is_own(self, texts: Texts) -> bool:
        """Whether the source's own tests hold this input."""
        return texts in self._listed or texts in self._own_costs_s

    @cached_property
    def _reference(self) -> Remote[ReferenceCalls]:
        if "_tester" in vars(self):
            self._tester.close()
        return self._reference_under(self.comparison)

    @cached_property
    def _tester(self) -> Remote[ReferenceCalls]:
        """A reference that can only run the base tests, which compare for themselves."""
        return self._reference_under(Comparison())

    def _reference_under(self, comparison: Comparison) -> Remote[ReferenceCalls]:
        request: ReferenceRequest = {**reference_request(self.task, comparison), "seeds": self.seeds}
        return Remote(self.servers, Entry.REFERENCE, request)

    def reference(self) -> Remote[ReferenceCalls]:
        self._reference.watch = self.watch
        return self._reference

    def _reference_for_base_tests(self) -> Remote[ReferenceCalls]:
        """Inferring a comparison costs as much as a grade or two, and a task with no suite seldom needs one."""
        if self.tests or "comparison" in vars(self):
            return self.reference()
        self._tester.watch = self.watch
        return self._tester

    def reference_fault(self, *, may_build: bool) -> str | None:
        return "" if self._listed_base.cases else self._assert_tests.recorded["fault"]

    def answered(self, inputs: Sequence[Texts], tier: str, *, whole: bool = False) -> list[Case]:
        """Raises RemoteFault if the reference hangs on many of the inputs."""
        inputs = list(dict.fromkeys(inputs))
        calls, least = frozen_inputs(inputs), len(inputs) - _MOST_LOST_INPUTS
        own = [tier == BASE or self._is_own(texts) for texts in inputs]
        while calls:
            try:
                answers = self.reference().ask(ReferenceCalls.answers, _ANSWERS_LIMIT_S, calls, whole)
            except RemoteFault as fault:
                if len(calls) == least or not fault.marker.isdigit() or (at := int(fault.marker)) >= len(calls):
                    raise
                del inputs[at], calls[at], own[at]
                continue
            cases = (
                Case.of_frozen(texts, frozen, said, tier, cost_s, is_own)
                for texts, frozen, (said, cost_s), is_own in zip(inputs, calls, answers, own, strict=True)
            )
            return list(filter(self._can_be_expected, cases))
        return []

    def _can_be_expected(self, case: Case) -> bool:
        said = case.expected_text
        if said[:1] == RAISED:
            return self.comparison.parts.may_expect(said[1:])
        return case.expected is not None and is_plain(case.expected)

    def expect(self, texts: Texts) -> tuple[Case, str]:
        is_own = self._is_own(texts)
        if is_own and (answered := self.answered([texts], Tier.CORE.value, whole=True)):
            return answered[0], ""
        expected = self.reference().ask(ReferenceCalls.expect, _EXPECT_LIMIT_S, texts)
        return Case.of(texts, expected["output"], Tier.CORE.value, is_own=is_own), expected["note"]

    def fuzzing(self, settings: Settings, wanted: Sequence[str]) -> FuzzingParts:
        servers, task, comparison = self.servers, self.task, infer_oracle(self.task)
        if (phrase := self.any_answer) and not comparison.tolerance.unique:
            raise Unfuzzable(Status.SKIPPED, f'it allows several answers ("{phrase}"), so it keeps its base tests')
        search = Searcher(servers, task, settings, reference_request(task, comparison), wanted)
        tracer = CoverageTracer(servers, task)
        return FuzzingParts(search, tracer, Recheck(PythonTrials(servers, task, comparison, tracer), task, comparison))

    def hunting(self, source: str) -> HuntPlan:
        request = reference_request(self.task, self.comparison)
        program = observer_request(reference_request(self.task_for_programs, self.comparison), source)
        tree = parse(source)
        part = reachable_part(tree, self.task.entry_point) if tree and self.task.module_path else tree
        tries = _HUNT_TRIES * (_TIMES_FOR_CONTESTS if request["sentences"] else 1)
        constants = constants_of(part) if part else []
        return HuntPlan(request, JailSettings(), program, constants, tries, tries * _HUNT_STEPS)

    def trials(self, comparison: Comparison) -> PythonTrials:
        return PythonTrials(self.servers, self.task, comparison)

    def recheck(self) -> Recheck:
        return Recheck(self.trials(self.comparison), self.task, self.comparison)

    def generator(self, *, with_outputs: bool) -> GeneratorRequest:
        """Inputs alone are the same whether or not the task has a reference, which is then not sent."""
        task, comparison = (
            (self.task, self.comparison) if with_outputs else (replace(self.task, reference=""), Comparison())
        )
        return GeneratorRequest(reference_request(task, comparison), JailSettings())

    def debugger(self) -> Remote[DebuggerCalls]:
        comparison = self.suite.comparison if self.suite else self.comparison
        request: ReferenceRequest = {**reference_request(self.task, comparison), "contract": ""}
        return Remote(self.servers, Entry.TIMEOUTS, request, self.watch)

    def program_debugger(self, source: str, case: Case, fails_to_load: bool) -> ProgramDebugger:
        program, parts = program_request(self.task_for_programs, source), tuple(self.comparison.parts)
        request = TraceRequest(
            program=program, call=case.frozen, parts=parts, reads_stdin=False, fails_to_load=fails_to_load
        )
        return ProgramDebugger(Remote(self.servers, Entry.TRACING, request, self.watch))
