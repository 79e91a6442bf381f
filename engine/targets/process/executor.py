"""One program that runs as a process of its own, ready for inputs."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from typing import Protocol

from fuzzeval.engine.guest.values.outcomes import Outcome
from fuzzeval.engine.model.grade import Checks, Grade, Verdict
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Budget, Evidence, Results, RunMode, Unloadable
from fuzzeval.engine.targets.oracle import Oracle
from fuzzeval.engine.targets.process import base_tests
from fuzzeval.engine.targets.process.runs import ListedCase, RunResult, each_run
from fuzzeval.engine.toolchains.base import Mode, Submission

_SHOWN_CHARS = 100_000
# A generated test costs the reference some milliseconds. A program may also do fixed work, as its base tests show.
_GENERATED_RUN_S, _TIMES_A_BASE_TEST = 4.0, 4
# A judge limits each run and not their sum, so past this sum a program takes only a few more, evenly spread.
_GENERATED_TOTAL_S, _LAST_TAKEN = 4.0, 8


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
        self._target, self._submission, self._mode = target, target.submission(source), mode
        self._build_mode = Mode.PLAIN
        self._evidence = Evidence()
        self._base_test_s = self._generated_s = 0.0  # the mean for one, and the sum
        self._program = b""

    def close(self) -> None:
        """No process outlives a run."""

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
        return self._results(batch, budget)

    def _results(self, batch: Batch, budget: Budget | None) -> Results:
        """A process always gives whole values, and records only what it returns or prints."""
        if self._mode.limit_s or not self._mode.explain:
            yield from self._run_plainly(list(batch.cases))
            return
        for case in batch.cases:
            grade, result = self.examine([self._target.listed_case(case)])
            if result.outcome is None:
                raise Unloadable(grade.verdict, grade.detail, grade.findings)
            yield case, result.outcome

    def _run_plainly(self, cases: list[Case]) -> Results:
        submission, language = self._submission, self._submission.language
        if not self._program:
            built = language.build(submission, self._build_mode)
            if not built.program:
                raise Unloadable(Verdict.COMPILE_ERROR, base_tests.why_not_compiled(built), built.diagnostics)
            self._program = built.program
        listed, rest = list(map(self._target.listed_case, cases)), list[Case]()

        def passes(at: int, outcome: Outcome) -> bool:
            return (
                self._mode.votes
                or outcome == cases[at].expected
                or self._target.oracle.accepts(cases[at], outcome, self)
            )

        judge = passes if all(case.expected for case in cases) and not self._mode.limit_s else None
        are_generated = judge is not None and not any(case.is_own for case in cases)
        run_s, spent_s = self._mode.limit_s or self._target.task.run_limit_s, self._generated_s
        if are_generated:
            run_s = min(run_s, _GENERATED_RUN_S + _TIMES_A_BASE_TEST * self._base_test_s)
        with closing(each_run(submission, self._program, self._build_mode, listed, run_s, passes=judge)) as results:
            for at, result in enumerate(results):
                # Optimising takes longer than most programs do, so it is kept for those that run out of time.
                timed_out = result.fault and result.fault.verdict is Verdict.TIMEOUT
                if timed_out and language.optimises and self._build_mode is Mode.PLAIN:
                    self._build_mode, self._program, rest = Mode.FAST, b"", cases[at:]
                    break
                assert result.outcome is not None
                self._generated_s = spent_s + result.cpu_s
                if self._mode.limit_s:
                    self._evidence = Evidence(result.last.stderr[:_SHOWN_CHARS], cpu_s=result.last.cpu_s)
                yield cases[at], result.outcome
                left = len(cases) - at - 1
                if are_generated and self._generated_s > _GENERATED_TOTAL_S and left > _LAST_TAKEN:
                    rest = [cases[at + left * part // _LAST_TAKEN] for part in range(1, _LAST_TAKEN + 1)]
                    self._evidence = self._evidence._replace(left_out=self._evidence.left_out + left - _LAST_TAKEN)
                    break
        if rest:
            yield from self._run_plainly(rest)
