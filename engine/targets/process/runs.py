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
from fuzzeval.engine.toolchains.base import Fault, Mode, Submission, fault_of
from fuzzeval.engine.toolchains.build_folder import OUTPUT_BYTES, Ran
from fuzzeval.engine.toolchains.outputs import matches, output_of
from fuzzeval.engine.toolchains.script_folder import ScriptFolder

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
    with closing(each_run(submission, program, mode, cases, *limits, passes=lambda _, ended: not ended.fault)) as runs:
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
    *,
    passes: Callable[[int, RunResult], bool] | None = None,
    carry_on: bool = False,
) -> Generator[RunResult, None, None]:
    """Yield one result, brought up to date after each run. It ends after a run that passed a limit on CPU time.

    `passes` says whether the last run was right for the case at an index. With it, a Python program takes the cases in
    one process, and takes any that it fails there again in a process of its own. With `carry_on`, that stops once the
    two have failed alike.
    """
    language, harness = submission.language, submission.harness
    result, command, fails_alike = RunResult(), language.command(submission, mode), False
    with language.run_folder(submission, program) as build_folder:
        shared: Iterator[Ran | None] = iter(())
        if passes and isinstance(build_folder, ScriptFolder):
            shared = build_folder.shared_runs([case[0] for case in cases], run_s)
        for at, case in enumerate(cases if harness.has_cases else [()]):
            limit_s, refused = max(0.1, min(run_s, total_s - result.cpu_s)), None
            if passes and (ran := next(shared, None)) and ran.cpu_s <= limit_s:
                _judge(submission, case, ran, result)
                lacks_memory = result.fault and result.fault.verdict is Verdict.MEMORY
                if (fails_alike and not lacks_memory) or passes(at, result):
                    result.cpu_s += ran.cpu_s
                    yield result
                    continue
                refused = result.outcome
            stdin = language.stdin_for(submission, case) if case else None
            ran = build_folder.program(command, limit_s, stdin, max(map(len, case[1:]), default=0))
            _judge(submission, case, ran, result)
            result.cpu_s += ran.cpu_s
            fails_alike = carry_on and (fails_alike or (refused is not None and refused == result.outcome))
            if refused is not None and refused != result.outcome and passes and passes(at, result):
                shared = iter(())  # Sharing has changed what the program does.
            if mode is Mode.CHECKED:
                found = language.findings(submission, build_folder, ran)
                result.checks_held &= found is not None
                known = {(old.kind, old.line) for old in result.findings}
                result.findings += [one for one in found or () if (one.kind, one.line) not in known]
            if harness.style is Style.UNIT and not result.fault:
                result.coverage = language.coverage(build_folder)
            yield result
            if ran.stopped:
                return


def _judge(submission: Submission, case: ListedCase, ran: Ran, result: RunResult) -> None:
    harness = submission.harness
    result.last, result.fault, result.failure = ran, fault_of(submission, ran), None
    if not case:
        return
    if result.last.overflowed and not result.fault:
        result.fault = Fault(Verdict.WRONG, f"prints more than {OUTPUT_BYTES >> 20} MB beyond the expected output")
    output = None if result.fault else output_of(harness, result.last.stdout)
    if output is None:
        result.fault = result.fault or Fault(Verdict.CRASH, "exits without returning")
        result.outcome = stopped_with(*result.fault)
    else:
        result.outcome = Returned(output_literal(harness, output))
        if case[1:] and output != case[1] and not any(matches(harness, expected, output) for expected in case[1:]):
            result.fault = Fault(Verdict.WRONG, "gives a wrong output")
    if result.fault:
        actual = result.fault.detail if output is None else _output_text(harness, output)
        expected = _output_text(harness, case[1]) if case[1:] else ""
        result.failure = Failure(input_text(harness, case[0]), expected, actual, "base")
