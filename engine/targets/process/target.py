"""A task whose programs are built and run as processes of their own."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.protocols import DebuggerCalls, DrivenCalls, Entry, ReferenceRequest, Texts, TraceRequest
from fuzzeval.engine.guest.values.literals import decode, thaw
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned
from fuzzeval.engine.jail.remote import Remote, RemoteFault, observer_request, program_request
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Checks, Grade, Verdict
from fuzzeval.engine.model.suite import Comparison, Phase, Settings, Status, Suite
from fuzzeval.engine.model.task import Style, Task, Tier
from fuzzeval.engine.source.checks import surely_checks
from fuzzeval.engine.targets.base import WHOLE_TESTS, FuzzingParts, GeneratorRequest, HuntPlan, ProgramDebugger, Target
from fuzzeval.engine.targets.cases import BASE, Batch, Case
from fuzzeval.engine.targets.checking import checker_fault
from fuzzeval.engine.targets.executor import Executor, RunMode, Uncallable, Unloadable
from fuzzeval.engine.targets.failures import failed_on, shown
from fuzzeval.engine.targets.oracle import Oracle
from fuzzeval.engine.targets.process import base_tests, building
from fuzzeval.engine.targets.process.checker import JailedChecker
from fuzzeval.engine.targets.process.clues import constants_in
from fuzzeval.engine.targets.process.driven import Driven
from fuzzeval.engine.targets.process.executor import ProcessExecutor
from fuzzeval.engine.targets.process.fuzzing import DrivenRecheck, DrivenTrials, LineTracer
from fuzzeval.engine.targets.process.runs import ListedCase, input_text, output_literal
from fuzzeval.engine.targets.recheck import Recheck
from fuzzeval.engine.targets.searcher import Searcher, Unfuzzable
from fuzzeval.engine.targets.stated import checked_comparison
from fuzzeval.engine.targets.trials import Trials
from fuzzeval.engine.toolchains.base import Mode, Submission
from fuzzeval.engine.toolchains.outputs import matches
from fuzzeval.sandbox.errors import MissingTool

KEEPS_BASE_TESTS = "it keeps its base tests"
_HUNT_TRIES, _HUNT_STEPS, _TIMES_IF_COMPILED = 2500, 1500, 5  # The steps are for each try.
_HUNT_TRIES_IF_COMPILED = 1000, 300  # for a function, and for a whole program, where each input is a process
_USUAL_MODE, _NO_CHECKS = RunMode(), Checks("none", "none")


class ProcessTarget(Target):
    """Runs a program once on tests that are code, or once for each listed input.

    As it stands it runs Python under pytest, and fuzzes nothing. Its subclasses do.
    """

    shrink_rounds: ClassVar[int] = 0
    first_batch_size = 1 << 30  # Each batch starts a process, so there is no short first one.

    def __init__(self, servers: Servers, task: Task, suite: Suite | None, checks: Checks) -> None:
        super().__init__(servers, task, suite, checks)
        assert task.harness is not None
        self._harness = task.harness
        self._checker = JailedChecker(servers, task)

    def close(self) -> None:
        if "_driven" in vars(self):
            self._driven.close()
        self._checker.close()

    def submission(self, source: str) -> Submission:
        return Submission.of(self.servers, self.task_for_programs, source, self.watch)

    def start(self, source: str, mode: RunMode = _USUAL_MODE) -> Executor:
        return ProcessExecutor(self, source, mode)

    def take_base_tests(self, executor: Executor) -> Grade:
        assert isinstance(executor, ProcessExecutor)
        found = executor.examine(self._harness.cases)[0]
        if found.verdict is not Verdict.WRONG or not (self._judges_beyond_text and (listed := self.listed_answers())):
            return found
        if refused := self.oracle.first_failure(executor, [Batch(list(listed))]):
            failed = failed_on(*refused)
            return replace(found, verdict=failed.verdict, failure=failed.failure)
        # The audit stopped at the first other answer. A case that lists no output accepts any.
        return executor.examine([case[:1] for case in self._harness.cases])[0]

    @property
    def _judges_beyond_text(self) -> bool:
        """Whether an output that does not match a listed one may still be known to be right."""
        return bool(self.task.checker)

    def listed_answers(self) -> dict[Case, list[Returned]]:
        listed = {texts: self.accepted_outputs(texts) for texts in self.listed}
        return {Case.of(texts, some[0], BASE): list(map(Returned, some)) for texts, some in listed.items() if some}

    @cached_property
    def checker_fault(self) -> str:
        empty = Returned("''" if self._harness.style is Style.STDIN else "None")
        return checker_fault(self.checker_accepts, self.listed_answers(), empty) if self.task.checker else ""

    def checker_accepts(self, case: Case, actual: Returned) -> bool:
        return self._checker.accepts(case, actual)

    def reference_answer(self, case: Case) -> Outcome | None:
        if case not in self._reference_answers:
            self._reference_answers[case] = self._ask_reference(case)[1]
        return self._reference_answers[case]

    def _prepare_reference_answers(self, cases: Sequence[Case]) -> None:
        """Asking for many at once builds and starts the reference only once.

        They are run without their expected outputs, since how those are compared may depend on these very answers.
        """
        asked = {case.expecting(""): case for case in cases}
        with closing(self.start(self.task.reference)) as executor, suppress(Unloadable):
            self._reference_answers.update((asked[case], own) for case, own in executor.run(Batch(list(asked))))

    @cached_property
    def _reference_answers(self) -> dict[Case, Outcome | None]:
        return {}

    def reproduction(self, source: str, texts: Texts, expected: str) -> str:
        from fuzzeval.engine.targets.process.reproduction import script

        if self.is_whole_tests(texts):
            return script(self.task, source)
        return script(self.task, source, case=self.listed_case(Case.of(texts, "", Tier.CORE.value)))

    def _comparison_without_suite(self) -> Comparison:
        return checked_comparison(self.task) if self.task.checker else Comparison()

    def oracle_for(self, comparison: Comparison) -> Oracle:
        return _ListedOracle(comparison, self)

    @cached_property
    def listed(self) -> dict[Texts, ListedCase]:
        """The source's own cases, by their inputs as literals."""
        return {(input_text(self._harness, case[0]), ""): case for case in self._harness.cases}

    def base_inputs(self) -> list[Texts]:
        return list(self.listed) if self._harness.has_cases else [WHOLE_TESTS]

    def is_whole_tests(self, texts: Texts) -> bool:
        return texts == WHOLE_TESTS and not self._harness.has_cases

    def tests_surely_can_fail(self, source: str) -> bool:
        if self._harness.has_cases:
            return any(all(text.strip() not in ("", "null") for text in case[1:]) for case in self._harness.cases)
        return surely_checks(self.task.base_tests, self.task.language, self.task.entry_point)

    def listed_case(self, case: Case) -> ListedCase:
        """An input in the form that the source would list it in. Raises InputError if it can have none."""
        if case.texts in self.listed:
            return self.listed[case.texts]
        values = thaw(case.frozen)[0]
        if self._harness.style is Style.STDIN:
            if len(values) != 1 or not isinstance(values[0], str):
                raise InputError(r"This task reads standard input. Give it as one string, such as '3\n1 2 3\n'.")
            return (values[0],)
        if not self._harness.has_cases:
            raise InputError(f"The tests of {self.task.id} are code, so it takes no other input.")
        raise InputError("The size of this function's result is known only for the task's own inputs. Choose one.")

    def outputs_match(self, expected: Any, actual: Any) -> bool:
        """By the rule that the source states for its own cases."""
        if self._harness.style is Style.STDIN:
            return matches(self._harness, expected, actual)
        return matches(self._harness, json.dumps(expected), json.dumps(actual))

    def accepted_outputs(self, texts: Texts) -> list[str]:
        """The literal of each output that the source lists for an input."""
        return [output_literal(self._harness, text) for text in self.listed.get(texts, ("",))[1:]]

    def reference_fault(self, *, may_build: bool) -> str | None:
        if not may_build:
            return None
        own, _ = base_tests.examine(self.submission(self.task.reference), _NO_CHECKS, self._harness.cases)
        if own.passed or (own.verdict is Verdict.WRONG and self._reference_may_be_right()):
            return ""
        return f"the reference fails its own tests: it {own.detail}"

    def _reference_may_be_right(self) -> bool:
        """For one that differs from a listed output."""
        if not (self._judges_beyond_text or self.any_answer) or not (listed := self.listed_answers()):
            return False
        if self.task.reference.strip():
            self._prepare_reference_answers(list(listed))
        with closing(self.start(self.task.reference)) as executor:
            return all(
                isinstance(own := self.reference_answer(case), Returned)
                and (
                    self.oracle.accepts(case, own, executor)
                    if self.task.checker
                    else self.may_both_be_right(some[0], own)
                )
                for case, some in listed.items()
            )

    def answered(self, inputs: Sequence[Texts], tier: str) -> list[Case]:
        cases = []
        for texts in dict.fromkeys(inputs):
            with suppress(InputError):  # The task cannot take it, so the reference gives it no outcome.
                cases.append(self.expect(texts)[0]._replace(tier=tier))
        return [case for case in cases if case.expected]

    def expect(self, texts: Texts) -> tuple[Case, str]:
        case = Case.of(texts, "", Tier.CORE.value)
        if accepted := self.accepted_outputs(texts):
            return case.expecting(accepted[0]), ""
        case, outcome = self._ask_reference(case)
        if isinstance(outcome, Returned):
            return case.expecting(outcome.value), ""
        if outcome is None:
            return case, "there is no expected output for this input"
        return case, f"the reference gives no output: it {shown(outcome)}"

    def _ask_reference(self, case: Case) -> tuple[Case, Outcome | None]:
        """The case, with its input as the reference takes it, and the reference's outcome. Raises InputError."""
        self.listed_case(case)
        if self.task.reference.strip():
            with closing(self.start(self.task.reference)) as executor, suppress(Unloadable):
                return case, dict(executor.run(Batch([case]))).get(case)
        return case, None

    @cached_property
    def _driven(self) -> Driven:
        return self._start_reference()

    def _start_reference(self) -> Driven:
        """Raises RemoteFault, for one that cannot be driven too."""
        try:
            return Driven(building.build(self.submission(self.task.reference), Mode.PROBED), self.seeds)
        except Uncallable as why:
            raise RemoteFault(f"the reference cannot be fuzzed: {why}") from why

    def reference(self) -> Remote[DrivenCalls]:
        self._driven.remote.watch = self.watch
        return self._driven.remote

    @property
    def can_shrink(self) -> bool:
        """Only a suite's seeds show which inputs the task allows."""
        return bool(self.tests) and super().can_shrink

    def _seed_inputs(self, driven: Driven) -> tuple[list[str], list[str]]:
        """The seeds, and the prompt's examples that are not among them. Raises Unfuzzable."""
        return [], []

    def fuzzing(self, settings: Settings, wanted: Sequence[str]) -> FuzzingParts:
        servers, task = self.servers, self.task
        servers.announce(Phase.BUILDING)
        try:
            driven = Driven(building.build(self.submission(task.reference), Mode.PROBED))
        except Uncallable as why:
            raise Unfuzzable(Status.ERROR if why.findings else Status.SKIPPED, f"{why}; {KEEPS_BASE_TESTS}") from why
        except (RemoteFault, InputError, MissingTool) as fault:
            raise Unfuzzable(Status.ERROR, f"{fault}; {KEEPS_BASE_TESTS}") from fault
        servers.announce(Phase.SEEDING)
        seeds, examples = self._seed_inputs(driven)
        if not seeds:
            raise Unfuzzable(Status.NO_SEEDS, f"no test or example gives an input that fits {task.entry_point or 'it'}")
        request: ReferenceRequest = {**driven.request, "base_inputs": tuple(seeds)}
        search = Searcher(servers, task, settings, request, wanted, examples, driven.executable.jail_settings)
        return FuzzingParts(search, LineTracer(driven), DrivenRecheck(driven, task))

    def hunting(self, source: str) -> HuntPlan:
        driven, submission = self._driven, self.submission(source)
        language, program = submission.language.name, None
        if language == "python" and self._harness.style is Style.STDIN:
            observed = Driven(building.build(submission, Mode.PROBED))
            program = observer_request(observed.request, submission.source)
        is_quick = program is not None and driven.language == "python"
        tries = _HUNT_TRIES if is_quick else _HUNT_TRIES_IF_COMPILED[self._harness.style is Style.STDIN]
        steps = _HUNT_TRIES * _HUNT_STEPS * (1 if driven.language == "python" else _TIMES_IF_COMPILED)
        constants = constants_in(source, language)[0]
        return HuntPlan(driven.request, driven.executable.jail_settings, program, constants, tries, steps)

    def trials(self, comparison: Comparison) -> Trials:
        return DrivenTrials(self._driven)

    def recheck(self) -> Recheck:
        return DrivenRecheck(self._driven, self.task)

    def generator(self, *, with_outputs: bool) -> GeneratorRequest:
        if not self.task.reference.strip():
            raise RemoteFault("it has no reference, which its inputs' types are read from")
        try:
            seeds, _ = self._seed_inputs(self._driven)
        except Unfuzzable as fault:
            raise RemoteFault(fault.reason) from fault
        if not seeds:
            raise RemoteFault("no test or example gives an input that fits it")
        request: ReferenceRequest = {**self._driven.request, "base_inputs": tuple(seeds)}
        return GeneratorRequest(request, self._driven.executable.jail_settings)

    def debugger(self) -> Remote[DebuggerCalls]:
        return self._start_reference().remote

    def program_debugger(self, source: str, case: Case, fails_to_load: bool) -> ProgramDebugger:
        submission = self.submission(source)
        if submission.language.name == "python" and self._harness.style is Style.STDIN:
            program = program_request(self.task_for_programs, source)
            request = TraceRequest(program=program, call=case.frozen, parts=(), reads_stdin=True, fails_to_load=False)
            return ProgramDebugger(Remote(self.servers, Entry.TRACING, request, self.watch))
        built = self._built_with_counters(source)
        hidden = observer_request(Driven(built).request, source)
        return ProgramDebugger(Remote(self.servers, Entry.DRIVEN, hidden, self.watch, built.jail_settings), True)

    def _built_with_counters(self, source: str) -> building.Executable:
        return building.build(self.submission(source), Mode.PROBED)


class _ListedOracle(Oracle):
    """Compares outputs as the source compares those of its own cases, and accepts any output that it lists."""

    def __init__(self, comparison: Comparison, target: ProcessTarget) -> None:
        super().__init__(comparison)
        self._target = target

    def value_of(self, outcome: Outcome) -> Any:
        """Printed text counts as its words."""
        value = super().value_of(outcome)
        return value.split() if self._target.task.style is Style.STDIN else value

    def agree(self, one: Outcome, other: Outcome) -> bool:
        if not isinstance(one, Returned) or not isinstance(other, Returned):
            return False
        return one == other or self._target.outputs_match(decode(one.value), decode(other.value))

    def accepts(self, case: Case, actual: Outcome, executor: Executor) -> bool:
        if self._target.task.checker:
            return isinstance(actual, Returned) and self._target.checker_accepts(case, actual)
        listed = (one for one in self._target.accepted_outputs(case.texts) if one != case.expected_text)
        return super().accepts(case, actual, executor) or any(self.agree(Returned(one), actual) for one in listed)
