"""A task and its tests, whichever file they came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from fuzzeval.engine.guest.packages import Package
from fuzzeval.engine.guest.values.oracles import Tolerance
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, Parts
from fuzzeval.engine.model.decision import UNDECIDED, Decision

USUAL_TOLERANCE = 1e-6


class Tier(StrEnum):
    """How far a test's input can be trusted to be valid."""

    SEED = "seed"  # from the benchmark's own tests
    CORE = "core"  # confidently valid and of ordinary size
    EDGE = "edge"  # large, or of unproven validity
    LARGE = "large"  # at the statement's limits. Its input is a recipe, and a suite holds it apart from the others


class Test(NamedTuple):
    """An input with the reference's outcome. Each value is a literal, as `guest.values.literals` writes it."""

    input: str  # the tuple of positional arguments
    output: str  # with any further parts that count, as `guest.values.outcomes` writes them
    tier: Tier
    kwargs: str = ""  # a dict of the keyword-only arguments, if there are any


@dataclass(frozen=True, slots=True)
class ImportedSuite:
    """A suite read from a `fuzz_tests.jsonl`. It is stored as it is, in place of fuzzing."""

    tests: tuple[Test, ...]
    oracle: str = "exact"
    status: str = "ok"
    arcs: int = 0
    n_execs: int = 0
    tolerance: tuple[Any, ...] | None = None  # the fields of a Tolerance
    checker: str = ""  # the source of a `custom` oracle
    parts: Parts = NO_PARTS
    large: tuple[Test, ...] = ()


class Style(StrEnum):
    """How a task's base tests reach a program."""

    FUNCTION = "function"  # they are Python statements, and FuzzEval can call the function itself
    MAIN = "main"  # the tests are a main function that is built with the program
    UNIT = "unit"  # they are for the language's test framework
    STDIN = "stdin"  # each gives a standard input and the output
    CALLS = "calls"  # each gives a compiled function's arguments and its result, as JSON


@dataclass(frozen=True, slots=True)
class Harness:
    """How a task's programs are built and run as processes of their own."""

    language: str  # empty if a program may be in any
    style: Style
    cases: tuple[tuple[str, ...], ...] = ()  # each an input, and then every output that is accepted
    comparison: str = "tokens"  # one of `oracles.TEXT_COMPARISONS`
    tolerance: float = USUAL_TOLERANCE
    seconds: float = 30.0  # of CPU time, for one run
    signature: str = ""  # for calls of a C function: JSON, with its `args` and its `return`
    any_status: bool = False  # the exit status of a stdin program does not matter
    mend_imports: bool = False  # Go's imports are rebuilt from their use
    states_tolerance: bool = False  # the task asks for its tolerance, even if that is the usual one
    allows_return: bool = False  # a Python program may `return` at its top level, as if it were a function
    any_case: bool = False  # the letter case of the output is free

    @property
    def allowance(self) -> Tolerance:
        is_stated = self.states_tolerance or self.tolerance not in (USUAL_TOLERANCE, 0.0)
        return Tolerance(self.tolerance, self.tolerance, inferred=not is_stated, any_case=self.any_case)

    @property
    def has_cases(self) -> bool:
        return self.style in (Style.STDIN, Style.CALLS)


@dataclass(frozen=True, slots=True)
class FoundTest:
    """A test in the user's own project. It is one of a task's base tests only if the reference passes it in a jail."""

    label: str  # "tests/test_prices.py::test_postage"
    support: tuple[str, ...]  # the imports, fixtures and helpers that it needs
    code: str
    needs_pytest: bool = False


@dataclass(frozen=True, slots=True)
class Task:
    """A statement, a reference, an entry point and the source's own base tests."""

    id: str  # "HumanEval/16" or "MBPP/2"; ids match in any letter case
    dataset: str
    entry_point: str
    prompt: str = ""  # what a model is shown: code to continue, or a request in words
    preamble: str = ""  # code that a `completion` continues: HumanEval's prompt, or MBPP's test imports
    reference: str = ""  # a whole module; empty when the source has no solution
    base_tests: str = ""  # statements that run after the reference, see its names, and raise on a failure
    contract: str = ""  # dedented statements over the parameters, which raise on an input that is not allowed
    base_inputs: tuple[str, ...] = ()  # argument tuples that the source lists as its own tests (`base_input`)
    extra_inputs: tuple[str, ...] = ()  # further argument tuples that it brings (`plus_input`)
    tolerance: float = 0.0  # an absolute float tolerance that the source states
    compares_sets: bool = False  # the source compares outputs as sets, though its base tests may not
    checker: str = ""  # the judge of an output: `accepts(output, *args)`, or for standard input also a whole program
    imported: ImportedSuite | None = None
    prelude: str = ""  # code that comes before the reference and every program, and whose names they see
    examples: str = ""  # the statement's examples as test code. They add seeds, or else are the base tests
    module_path: str = ""  # for the user's own code, where a program stands among `files`: "shop/prices.py"
    files: tuple[tuple[str, str], ...] = ()  # the path and text of each file that the module imports or reads
    edited_files: tuple[tuple[str, str], ...] = ()  # for a diff, the new version's, which programs get in their place
    found_tests: tuple[FoundTest, ...] = ()  # what `base_tests` was made of
    solutions: tuple[
        str, ...
    ] = ()  # the source's others, beside the reference. An input on which they differ is no test
    harness: Harness | None = None  # None for a Python function that FuzzEval calls itself
    decision: Decision = UNDECIDED
    origin: str = ""  # file and place, for messages: "mbpp.jsonl, line 7"

    @property
    def called_name(self) -> str:
        """The entry point without its class, if it is a static or class method."""
        return self.entry_point.rpartition(".")[2]

    @property
    def key(self) -> str:
        return task_key(self.id)

    @property
    def style(self) -> Style:
        return self.harness.style if self.harness else Style.FUNCTION

    @property
    def runs_as_process(self) -> bool:
        return self.harness is not None

    @property
    def is_called_in_python(self) -> bool:
        """Generated tests call its entry point inside a jailed interpreter, however its base tests are run."""
        return self.style is Style.FUNCTION or (self.style is Style.UNIT and self.language == "python")

    @property
    def printed_comparison(self) -> tuple[str, Tolerance]:
        """How the outputs of a program that reads standard input are compared."""
        assert self.harness is not None
        return self.harness.comparison, self.harness.allowance

    @property
    def listed_cases(self) -> tuple[tuple[str, ...], ...]:
        """The base tests of a program that runs as a process, where they are inputs and outputs and not code."""
        return self.harness.cases if self.harness else ()

    @property
    def has_only_test_code(self) -> bool:
        """Its base tests are run as a whole, and show no single input."""
        return self.style in (Style.MAIN, Style.UNIT)

    @property
    def is_tested_by_examples(self) -> bool:
        """Its base tests were read from its statement, since the source brings none."""
        return bool(self.examples) and self.base_tests == self.examples

    @property
    def allows_return(self) -> bool:
        return self.harness is not None and self.harness.allows_return

    @property
    def run_limit_s(self) -> float:
        """The CPU time for one run of a program that runs as a process."""
        return self.harness.seconds if self.harness else 0.0

    @property
    def language(self) -> str:
        return self.harness.language if self.harness else "python"

    def with_harness(self, **changes: Any) -> Task:
        assert self.harness is not None
        return replace(self, harness=replace(self.harness, **changes))

    @property
    def package(self) -> Package:
        return self.module_path, self.files

    def with_found_tests(self, tests: Sequence[FoundTest]) -> Task:
        """With these as its base tests, which run under pytest if any of them needs it."""
        parts: dict[object, str] = {}
        for at, test in enumerate(tests):
            parts |= {code: code for code in test.support} | {at: test.code}
        return replace(
            self,
            found_tests=tuple(tests),
            base_tests="".join(part.strip("\n") + "\n" for part in parts.values()),
            harness=Harness("python", Style.UNIT) if any(test.needs_pytest for test in tests) else None,
        )

    def without_found_tests(self, labels: Sequence[str]) -> Task:
        return (
            self.with_found_tests([test for test in self.found_tests if test.label not in labels]) if labels else self
        )

    def decided(self, decision: Decision) -> Task:
        """The task as the engine is to see it. Call it on the task as its source gave it.

        A diff's task comes with a decision of its own, which holds wherever this one says nothing.
        """
        if self.decision != UNDECIDED:
            decision = decision.over(self.decision)
        reference, checker = decision.reference or self.reference, decision.checker or self.checker
        return replace(self, decision=decision, reference=reference, checker=checker)


def task_key(task_id: str) -> str:
    """The form in which ids are matched."""
    return task_id.strip().casefold()
