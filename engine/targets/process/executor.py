"""One program that runs as a process of its own, ready for inputs."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Protocol

from fuzzeval.engine.model.grade import Checks, Grade, Verdict
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.targets.cases import BASE, Batch, Case
from fuzzeval.engine.targets.executor import Budget, Evidence, Results, RunMode, Unloadable
from fuzzeval.engine.targets.oracle import Oracle
from fuzzeval.engine.targets.process import base_tests
from fuzzeval.engine.targets.process.runs import PROGRAM_S, ListedCase, RunResult, each_run
from fuzzeval.engine.toolchains.base import Mode, Submission

_SHOWN_CHARS = 100_000
# A generated test costs the reference some milliseconds. A program may also do fixed work, as its base tests show.
_GENERATED_RUN_S, _TIMES_A_BASE_TEST = 4.0, 4
_GENERATED_TOTAL_S = 4.0  # A judge limits each run and not their sum, so past this a program takes only a sample.


class Listing(Protocol):
    """What the executor needs of its target."""

    task: Task
    checks: Checks

    @property
    def oracle(self) -> Oracle: ...
    def submission(self, source: str) -> Submission: ...
    def listed_case(self, case: Case) -> ListedCase: ...


class ProcessExecutor:
    """Builds a program once, and runs it on standard inputs or on arguments that are given as JSON."""

    def __init__(self, target: Listing, source: str, mode: RunMode) -> None:
        self.source = source
        self._target, self._mode, submission = target, mode, target.submission(source)
        self._submission = submission.language.with_kept_folder(submission)
        self._build_mode = Mode.PLAIN
        self._evidence = Evidence()
        self._base_test_s = self._generated_s = 0.0  # the mean for one, and the sum
        self._program = b""

    def close(self) -> None:
        if self._submission.folder:
            self._submission.folder.close()

    def evidence(self) -> Evidence:
        return self._evidence

    def examine(self, cases: Sequence[ListedCase]) -> tuple[Grade, RunResult]:
        """Build, run, audit and lint. Where the tests are code, there are no cases."""
        grade, result = base_tests.examine(self._submission, self._target.checks, cases)
        is_stdin = self._submission.style is Style.STDIN
        printed = result.last.stderr if is_stdin else result.last.stdout + result.last.stderr
        note = f"no whole audit: {grade.audit_error}" if grade.audit_error and result.last.cpu_s else ""
        self._evidence = Evidence(printed[:_SHOWN_CHARS], "", result.cpu_s, grade.findings, note)
        self._base_test_s = result.cpu_s / max(len(cases), 1)
        return grade, result

    def run(
        self,
        batch: Batch,
        *,
        whole: bool = False,
        carry_on: bool = False,
        budget: Budget | None = None,
        comparison: Comparison | None = None,
    ) -> Results:
        return self._results(batch, budget, carry_on)

    def _results(self, batch: Batch, budget: Budget | None, carry_on: bool) -> Results:
        """A process always gives whole values, and records only what it returns or prints."""
        if self._mode.limit_s or not self._mode.explain:
            are_generated = self._are_generated(batch.cases)
            yield from self._affordable_runs(batch, carry_on) if are_generated else self._runs(batch.cases, carry_on)
            return
        for case in batch.cases:
            grade, result = self.examine([self._target.listed_case(case)])
            if result.outcome is None:
                raise Unloadable(grade.verdict, grade.detail, grade.findings)
            yield case, result.outcome

    def _can_judge(self, cases: Sequence[Case]) -> bool:
        return not self._mode.limit_s and all(case.expected for case in cases)

    def _are_generated(self, cases: Sequence[Case]) -> bool:
        """Whether they are all generated tests of ordinary size."""
        return self._can_judge(cases) and not any(case.is_own for case in cases)

    def _affordable_runs(self, batch: Batch, carry_on: bool) -> Results:
        """In order until generated tests have cost the program too much, and then the rest of the batch's sample."""
        taken = 0
        with closing(self._runs(batch.cases, carry_on)) as results:
            while self._generated_s <= _GENERATED_TOTAL_S:
                if (result := next(results, None)) is None:
                    return
                yield result
                taken += 1
        sample = batch.sample_after(taken)
        left_out = self._evidence.left_out + len(batch.cases) - taken - len(sample)
        self._evidence = self._evidence._replace(left_out=left_out)
        yield from self._runs(sample, carry_on) if sample else ()

    def _runs(self, cases: Sequence[Case], carry_on: bool) -> Results:
        """Optimising takes longer than most programs do, so it is kept for those that run out of time."""
        are_generated, spent_s, rest = self._are_generated(cases), self._generated_s, list[Case]()
        with closing(self._each_run(cases, carry_on)) as results:
            for at, result in enumerate(results):
                timed_out = result.fault and result.fault.verdict is Verdict.TIMEOUT
                if timed_out and self._submission.language.optimises and self._build_mode is Mode.PLAIN:
                    self._build_mode, self._program, rest = Mode.FAST, b"", list(cases[at:])
                    break
                if are_generated:
                    self._generated_s = spent_s + result.cpu_s
                if self._mode.limit_s:
                    self._evidence = Evidence(result.last.stderr[:_SHOWN_CHARS], cpu_s=result.last.cpu_s)
                assert result.outcome is not None
                yield cases[at], result.outcome
        if rest:
            yield from self._runs(rest, carry_on)

    def _each_run(self, cases: Sequence[Case], carry_on: bool) -> Generator[RunResult, None, None]:
        def passes(at: int, result: RunResult) -> bool:
            case, outcome = cases[at], result.outcome
            assert outcome is not None
            return outcome == case.expected or self._target.oracle.accepts(case, outcome, self)

        run_s, total_s = self._mode.limit_s or self._target.task.run_limit_s, math.inf
        if self._are_generated(cases):
            run_s = min(run_s, _GENERATED_RUN_S + _TIMES_A_BASE_TEST * self._base_test_s)
        elif carry_on and all(case.tier == BASE for case in cases):
            total_s = max(PROGRAM_S, run_s)
        program, listed = self._built_program(), list(map(self._target.listed_case, cases))
        judge = passes if self._can_judge(cases) else None
        yield from each_run(
            self._submission, program, self._build_mode, listed, run_s, total_s, passes=judge, carry_on=carry_on
        )

    def _built_program(self) -> bytes:
        """Raises Unloadable."""
        if not self._program:
            built = self._submission.language.build(self._submission, self._build_mode)
            if not built.program:
                raise Unloadable(Verdict.COMPILE_ERROR, base_tests.why_not_compiled(built), built.diagnostics)
            self._program = built.program
        return self._program
