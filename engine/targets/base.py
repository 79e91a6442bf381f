"""What every kind of task offers. Fuzzing, grading, replay, `verify`, disputes and certification use only this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from fuzzeval.engine.guest.protocols import DebuggerCalls, ReferenceRequest, Shrinking, Texts
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned
from fuzzeval.engine.jail.remote import Remote, Watch
from fuzzeval.engine.jail.servers import JailSettings, Servers
from fuzzeval.engine.model.grade import Checks, Grade
from fuzzeval.engine.model.suite import Comparison, CorpusEntry, Settings, Structure, Suite
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.targets.cases import Batch, Case, frozen_inputs, in_batches
from fuzzeval.engine.targets.executor import Executor, RunMode, Uncallable
from fuzzeval.engine.targets.function import DeclaredFunction
from fuzzeval.engine.targets.oracle import Oracle
from fuzzeval.engine.targets.recheck import Recheck
from fuzzeval.engine.targets.searcher import Searcher
from fuzzeval.engine.targets.trials import Trials

WHOLE_TESTS = ("()", "")  # stands for all the base tests, where they are code that shows no single input
_USUAL_MODE, _USUAL_CHECKS = RunMode(), Checks()
_SHRINK_LIMIT_S = 10.0


class Tracer(Protocol):
    """Finds the arcs that a reference has, and those that each corpus entry takes."""

    structure: Structure

    def with_new_arcs(self, entries: Sequence[CorpusEntry], wanted: Sequence[bool]) -> list[CorpusEntry]: ...
    def close(self) -> None: ...


class FuzzingParts(NamedTuple):
    """The three jailed processes that fuzz one reference."""

    search: Searcher
    tracer: Tracer
    recheck: Recheck


class GeneratorRequest(NamedTuple):
    """What the jailed generator of certification's tests is started with."""

    reference: ReferenceRequest
    jail_settings: JailSettings


class HuntPlan(NamedTuple):
    """What a hunt on one program is started with."""

    reference: ReferenceRequest
    jail_settings: JailSettings
    program: ReferenceRequest | None  # for the observer, if the program can run with counters
    constants: list[Any]  # the program's
    tries: int
    steps: int  # for each of the two programs


class ProgramDebugger(NamedTuple):
    """A jailed service that holds one candidate and nothing of the reference or its outputs."""

    remote: Remote[Any]  # for `DrivenCalls` if the program is compiled, and else for `TraceCalls`
    is_compiled: bool = False

    def close(self) -> None:
        self.remote.close()


class Target(ABC):
    """One task, ready to run programs on. Each part is worked out when it is first needed.

    Use it from one thread. Any method may raise SandboxError, and RemoteFault if the task's own code fails.
    """

    is_instrumented: ClassVar[bool] = False  # its reference can be traced, and its clock and random numbers pinned
    shrink_rounds: ClassVar[int]
    first_batch_size: ClassVar[int]

    def __init__(self, servers: Servers, task: Task, suite: Suite | None, checks: Checks = _USUAL_CHECKS) -> None:
        self.servers, self.task, self.suite, self.checks = servers, task, suite, checks
        self.tests = suite.tests if suite else ()
        self.large_tests = suite.large if suite else ()
        self.weakness: dict[str, str] = {}  # why the tests cannot fail, or nothing, by what was tried on them
        self.edited_files = task.edited_files  # take the place of the task's own, for programs alone
        self.shrinks = True  # False where nobody reads a failure
        self.watch: Watch | None = None  # for every process that is started from now on

    @property
    def task_for_programs(self) -> Task:
        files = dict(self.task.files) | dict(self.edited_files)
        return replace(self.task, files=tuple(files.items())) if self.edited_files else self.task

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    # Running programs

    @abstractmethod
    def start(self, source: str, mode: RunMode = _USUAL_MODE) -> Executor: ...

    @abstractmethod
    def take_base_tests(self, executor: Executor) -> Grade:
        """The program's grade on the source's own tests, with its audit and its lint."""

    def grade_on_base_tests(self, source: str) -> Grade:
        with closing(self.start(source)) as executor:
            return self.take_base_tests(executor)

    @abstractmethod
    def reproduction(self, source: str, texts: Texts, expected: str) -> str:
        """A script that runs the program on one input with the usual tools, and no jail."""

    def declared_function(self, source: str) -> DeclaredFunction:
        """The entry point as this program declares it. Raises Uncallable if it cannot be called on plain data."""
        raise Uncallable("it has no top-level function to call")

    def with_entry_point(self, source: str, name: str) -> str:
        """A program whose function is called `name`, made to offer the task's entry point too, where that can be."""
        return source

    # Judging

    @cached_property
    def comparison(self) -> Comparison:
        return self.suite.comparison if self.suite and self.tests else self._comparison_without_suite()

    @abstractmethod
    def _comparison_without_suite(self) -> Comparison: ...

    @cached_property
    def oracle(self) -> Oracle:
        return self.oracle_for(self.comparison)

    @abstractmethod
    def oracle_for(self, comparison: Comparison) -> Oracle: ...

    def comparison_without_reference(self) -> Comparison:
        """One that nothing learnt from running the reference has had a part in."""
        return self._comparison_without_suite()

    # Tasks that have a checker

    @cached_property
    def checker_fault(self) -> str:
        """Why the checker that the source or a decision gives cannot be believed. Empty if it can, or there is none."""
        return ""

    @abstractmethod
    def checker_accepts(self, case: Case, actual: Returned) -> bool:
        """Raises RemoteFault if the checker gives no verdict."""

    # Tasks that allow several answers, and have no checker

    @cached_property
    def any_answer(self) -> str:
        """The statement's phrase that makes this such a task. Empty for any other."""
        return ""

    def listed_answers(self) -> dict[Case, list[Returned]]:
        """The base tests, if each only lists answers for an input."""
        return {}

    def reference_answer(self, case: Case) -> Outcome | None:
        return next((one.expected for one in self.answered([case.texts], case.tier)), None)

    def is_same_answer(self, one: Outcome, other: Outcome) -> bool:
        how = self.comparison
        return self.oracle_for(replace(how, tolerance=how.tolerance._replace(unique=""))).agree(one, other)

    def may_both_be_right(self, one: Outcome, other: Outcome) -> bool:
        return not self.comparison.tolerance.unique or self.oracle.agree(one, other)

    # Tests

    @abstractmethod
    def base_inputs(self) -> list[Texts]:
        """The inputs of the source's own tests, or only WHOLE_TESTS."""

    @property
    def has_base_tests(self) -> bool:
        return True

    @abstractmethod
    def tests_surely_can_fail(self, source: str) -> bool:
        """Whether it is known, with no run, that this program would fail if it raised or if it did nothing."""

    def is_whole_tests(self, texts: Texts) -> bool:
        return False

    @cached_property
    def core(self) -> list[Batch]:
        cases = [*self._cases(Tier.SEED, Tier.CORE), *self.further_cases]
        return list(in_batches(cases, self.first_batch_size))

    @cached_property
    def in_place_of_base_tests(self) -> list[Batch]:
        """For a task that has none, so that no base score is earned by nothing: the seeds, or else the core tests."""
        return list(in_batches(self._cases(Tier.SEED), self.first_batch_size)) or self.core

    @cached_property
    def edge(self) -> list[Batch]:
        return list(in_batches(self._cases(Tier.EDGE), self.first_batch_size))

    @cached_property
    def further_cases(self) -> list[Case]:
        """The inputs that the source or the user brings, which count as core. A suite holds its pins already."""
        pins = () if self.tests else self.task.decision.pins
        inputs = [*((text, "") for text in self.task.extra_inputs), *pins]
        return self.answered(inputs, Tier.CORE.value) if inputs else []

    def _cases(self, *tiers: Tier) -> list[Case]:
        return self.cases_of([test for test in self.tests if test.tier in tiers])

    def case_of(self, test: Test) -> Case:
        return self.cases_of([test])[0]

    def cases_of(self, tests: Sequence[Test]) -> list[Case]:
        inputs = [(test.input, test.kwargs) for test in tests]
        costs_s = self._own_costs_s if tests else {}
        return [
            Case.of_frozen(texts, frozen, test.output, str(test.tier), costs_s.get(texts, 0.0), texts in costs_s)
            for test, texts, frozen in zip(tests, inputs, frozen_inputs(inputs), strict=True)
        ]

    @cached_property
    def _own_costs_s(self) -> dict[Texts, float]:
        """The inputs that the source's own tests are known to hold, each with the reference's time if that is known."""
        return {}

    @property
    def seeds(self) -> list[Texts]:
        """The inputs that the task's domain is inferred from."""
        seeds = [(test.input, test.kwargs) for test in self.tests if test.tier is Tier.SEED]
        return seeds or [(text, "") for text in self.task.base_inputs]

    # Asking the reference

    @abstractmethod
    def reference_fault(self, *, may_build: bool) -> str | None:
        """Why the reference does not pass the base tests. Empty if it does, and None if only a build would tell."""

    @abstractmethod
    def answered(self, inputs: Sequence[Texts], tier: str) -> list[Case]:
        """Cases with the reference's outcomes. An input on which it gives none is left out."""

    @abstractmethod
    def expect(self, texts: Texts) -> tuple[Case, str]:
        """The case for an input that a user chose, and anything that they should know about it. Raises InputError."""

    @abstractmethod
    def reference(self) -> Remote[Shrinking]:
        """The jailed service that holds the reference and the task's domain. The target closes it."""

    @property
    def can_shrink(self) -> bool:
        """A reference that is flaky, or that other trusted solutions contradict, cannot vouch for new inputs."""
        return self.shrinks and not (self.suite and (self.suite.tally.dropped or self.suite.tally.doubted))

    def simpler(self, texts: Texts, tried: Sequence[Texts], tier: str) -> list[Case]:
        """Some inputs that are simpler than one, and that the task allows if it allows that one."""
        found = self.reference().ask(Shrinking.simpler, _SHRINK_LIMIT_S, texts, list(tried))
        return [Case.of((text, kwargs), output, tier) for text, kwargs, output in found]

    # Making tests

    @abstractmethod
    def fuzzing(self, settings: Settings, wanted: Sequence[str]) -> FuzzingParts:
        """`wanted` are inputs to try first. Raises Unfuzzable."""

    @abstractmethod
    def hunting(self, source: str) -> HuntPlan: ...

    @abstractmethod
    def trials(self, comparison: Comparison) -> Trials: ...

    @abstractmethod
    def recheck(self) -> Recheck: ...

    @abstractmethod
    def generator(self, *, with_outputs: bool) -> GeneratorRequest: ...

    @abstractmethod
    def debugger(self) -> Remote[DebuggerCalls]:
        """The jailed service that measures what the reference's calls cost. The caller closes it."""

    @abstractmethod
    def program_debugger(self, source: str, case: Case, fails_to_load: bool) -> ProgramDebugger:
        """For following a program on one input. The caller closes it. Raises Uncallable."""
