"""One built program taking a task's tests, up to the first that it fails."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from fuzzeval.engine.guest.values.literals import encode
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned
from fuzzeval.engine.model.grade import Diagnostic, Failure, Verdict
from fuzzeval.engine.model.task import Harness, Style
from fuzzeval.engine.targets.failures import stopped_with
from fuzzeval.engine.targets.process.shared_runs import shared_runs
from fuzzeval.engine.toolchains.base import Fault, Mode, Submission, fault_of
from fuzzeval.engine.toolchains.build_folder import OUTPUT_BYTES, Ran
from fuzzeval.engine.toolchains.outputs import matches, output_of

ListedCase = Sequence[str]  # an input, and then the outputs that are accepted; with none, any is
PROGRAM_S = 30.0  # of CPU time, for all of a program's runs on the base tests
_SHOWN_CHARS = 2000


@dataclass(slots=True)
class RunResult:
    """What has been seen of a program's runs so far."""

    outcome: Outcome | None = None  # of the last run, if it had a listed input
    fault: Fault | None = None
    failure: Failure | None = None
    findings: list[Diagnostic] = field(default_factory=list)
    checks_held: bool = True  # false if a checked build's checks broke down
    last: Ran = field(default_factory=Ran)
    cpu_s: float = 0.0
    coverage: float | None = None


def input_text(harness: Harness, text: str) -> str:
    """An input as the literal of an argument tuple, which is how every input is shown."""
    return encode((text,) if harness.style is Style.STDIN else tuple(json.loads(text)))


def _output_text(harness: Harness, text: str) -> str:
    shown = repr(text[:_SHOWN_CHARS].rstrip()) if harness.style is Style.STDIN else text[:_SHOWN_CHARS]
    return shown if len(text) <= _SHOWN_CHARS else f"{shown}… ({len(text):,} characters)"


def output_literal(harness: Harness, text: str) -> str:
    """An output that a source lists or a run gave, as a Python literal."""
    return encode(text if harness.style is Style.STDIN else json.loads(text))


def run_cases(
    submission: Submission, program: bytes, mode: Mode, cases: Sequence[ListedCase], time_factor: float = 1.0
) -> RunResult:
    """Stops at the first case that fails. `time_factor` scales the limits on time."""
    result, run_s = RunResult(), submission.harness.seconds
    limits = time_factor * run_s, time_factor * max(PROGRAM_S, run_s)
    with closing(each_run(submission, program, mode, cases, *limits)) as runs:
        for result in runs:
            if result.fault:
                break
    return result


def each_run(
    submission: Submission,
    program: bytes,
    mode: Mode,
    cases: Sequence[ListedCase],
    run_s: float,
    total_s: float = math.inf,
    passes: Callable[[int, Outcome], bool] | None = None,
) -> Generator[RunResult, None, None]:
    """Yield one result, brought up to date after each run. It ends after a run that passed a limit on CPU time.

    `passes` says whether an outcome is right for the case at an index. With it, cases are first tried in a process that
    they share, and only those that do not pass there get a process of their own.
    """
    language, harness = submission.language, submission.harness
    result, command = RunResult(), language.command(submission, mode)
    with language.build_folder(submission) as build_folder:
        files: dict[str, str | bytes] = {language.program_file: program, **language.companions(submission)}
        build_folder.put(files)
        shared: Iterator[Ran | None] = iter(())
        if passes and (repeating := language.repeating_command(submission)):
            inputs = [language.stdin_for(submission, case) for case in cases]
            shared = shared_runs(build_folder, files, repeating, inputs, run_s)
        for at, case in enumerate(cases if harness.has_cases else [()]):
            limit_s = max(0.1, min(run_s, total_s - result.cpu_s))
            stdin = language.stdin_for(submission, case) if case else None
            ran = next(shared, None) if result.cpu_s < total_s else None
            if not (ran and passes and passes(at, Returned(output_literal(harness, ran.stdout)))):
                ran = build_folder.program(command, limit_s, stdin, max(map(len, case[1:]), default=0))
            result.last = ran
            result.cpu_s += ran.cpu_s
            result.fault = fault_of(submission, ran)
            if mode is Mode.CHECKED:
                found = language.findings(submission, build_folder, ran)
                result.checks_held &= found is not None
                known = {(old.kind, old.line) for old in result.findings}
                result.findings += [one for one in found or () if (one.kind, one.line) not in known]
            if case:
                _judge(harness, case, result)
            if harness.style is Style.UNIT and not result.fault:
                result.coverage = language.coverage(build_folder)
            yield result
            if ran.stopped:
                return


def _judge(harness: Harness, case: ListedCase, result: RunResult) -> None:
    if result.last.overflowed and not result.fault:
        result.fault = Fault(Verdict.WRONG, f"prints more than {OUTPUT_BYTES >> 20} MB beyond the expected output")
    output = None if result.fault else output_of(harness, result.last.stdout)
    if output is None:
        result.fault = result.fault or Fault(Verdict.CRASH, "exits without returning")
        actual, result.outcome = result.fault.detail, stopped_with(*result.fault)
    else:
        result.outcome = Returned(output_literal(harness, output))
        actual = _output_text(harness, output)
        if case[1:] and not any(matches(harness, expected, output) for expected in case[1:]):
            result.fault = Fault(Verdict.WRONG, "gives a wrong output")
    if result.fault:
        expected = _output_text(harness, case[1]) if case[1:] else ""
        result.failure = Failure(input_text(harness, case[0]), expected, actual, "base")
