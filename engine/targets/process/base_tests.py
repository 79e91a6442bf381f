"""Grading a program that runs as a process of its own: build, test, audit and lint."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import FAILURE, LEAK, LINT, MEMORY_AUDITS, RACE, Checks, Diagnostic, Grade, Verdict
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.targets.process.runs import ListedCase, RunResult, run_cases
from fuzzeval.engine.toolchains import valgrind
from fuzzeval.engine.toolchains.base import Built, Fault, Language, Mode, Submission
from fuzzeval.engine.toolchains.gnu import Gnu
from fuzzeval.engine.toolchains.python import Python
from fuzzeval.engine.toolchains.tampering import equals_anything
from fuzzeval.sandbox.errors import SandboxError

# A checked build is tried first, briefly, since one build then serves for both the verdict and the audit.
_FIRST_TRY, _TIMES_SLOWER_CHECKED = 0.2, 5.0
_MOST_LINTS = 50
_IDLE_MAINS = {"go": "package main\nfunc main() {}\n", "rust": "fn main() {}\n"}


def _audit_for(chosen: Language, checks: Checks) -> str:
    if checks.audit == "none" or not chosen.audits:
        return ""
    return checks.audit if checks.audit in chosen.audits else chosen.audits[0]


def examine(submission: Submission, checks: Checks, cases: Sequence[ListedCase]) -> tuple[Grade, RunResult]:
    """Build, run the cases from the shortest or else the tests that are code, audit and lint.

    Raises SandboxError if a toolchain is missing or broken, and RemoteFault if something that this program needs is.
    """
    chosen = submission.language
    audit = _audit_for(chosen, checks)
    check_toolchain(submission.servers, chosen, audit)
    lint = chosen.lints_by_default if checks.lint == "auto" else checks.lint != "none"
    found, result = _examine(replace(submission, lint=lint), audit, sorted(cases, key=lambda case: len(case[0])))
    return _with_lints(submission, found, checks), result


def build_alone(servers: Servers, task: Task, source: str, checks: Checks) -> Grade:
    """Compile and lint a program, and run nothing."""
    submission = Submission.of(servers, task, source)
    chosen = submission.language
    has_main = chosen.name == "python" or task.style is Style.STDIN
    driver = "" if has_main else _IDLE_MAINS.get(chosen.name, "int main(void) { return 0; }\n")
    built = chosen.build(replace(submission, lint=checks.lint != "none", driver=driver), Mode.PLAIN)
    found = Grade(Verdict.PASS, True, True, True, language=chosen.name, findings=built.diagnostics)
    return _with_lints(submission, found, checks) if built.program else _not_compiled(chosen, built, "")


def why_not_compiled(built: Built) -> str:
    first = built.diagnostics[0]
    where = f"line {first.line}: " if first.line else ""
    return f"does not compile: {where}{first.message}"


def _not_compiled(chosen: Language, built: Built, audit: str) -> Grade:
    return Grade(
        Verdict.COMPILE_ERROR,
        detail=why_not_compiled(built),
        language=chosen.name,
        findings=built.diagnostics,
        audit=audit,
        audit_error="it does not compile" if audit else "",
    )


def _examine(submission: Submission, audit: str, cases: Sequence[ListedCase]) -> tuple[Grade, RunResult]:
    chosen = submission.language
    checking = audit in ("asan", "race") and chosen.needs_checked_build(submission)
    built = chosen.build(submission, Mode.CHECKED if checking else Mode.PLAIN)
    if not built.program:
        return _not_compiled(chosen, built, audit), RunResult()

    checked = run_cases(submission, built.program, Mode.CHECKED, cases, _FIRST_TRY) if checking else None
    if checked and not checked.fault and all(one.kind in (LEAK, RACE) for one in checked.findings):
        result, program = checked, built.program
    else:
        # Checks change timing and memory, and carry on past faults, so here a build without them gives the verdict.
        result, program = _plainly(replace(submission, lint=False), b"" if checking else built.program, cases)
    findings, audit_error = list[Diagnostic](), ""
    if audit and result.fault and result.fault.verdict in (Verdict.TIMEOUT, Verdict.MEMORY):
        findings, audit_error = checked.findings if checked else [], "it passed a limit"
    elif checked:
        if checked.last.stopped is Verdict.TIMEOUT:
            checked = run_cases(submission, built.program, Mode.CHECKED, cases, _TIMES_SLOWER_CHECKED)
        findings, audit_error = checked.findings, _shortfall(checked, result)
    elif audit == "valgrind" and isinstance(chosen, Gnu):
        inputs = [chosen.stdin_for(submission, case) for case in cases]
        findings, audit_error = valgrind.audit(chosen, submission, program, inputs, result.cpu_s)
    is_judged_by_own_code = not (result.fault or submission.has_cases)
    if is_judged_by_own_code and equals_anything(submission.source, chosen.name, submission.task.entry_point):
        result.fault = Fault(Verdict.WRONG, "gives an output that claims to equal anything")
    verdict, detail, line = result.fault or Fault(Verdict.PASS, "")
    passed = result.fault is None
    failing_line = [Diagnostic(FAILURE, line, detail, chosen.name)] if line else []
    return Grade(
        verdict,
        base_passed=passed,
        passed=passed,
        strict_passed=passed,
        failure=result.failure,
        detail=detail,
        language=chosen.name,
        findings=(*failing_line, *findings, *built.diagnostics),
        audit=audit,
        audit_error=audit_error,
        coverage=result.coverage,
    ), result


def _plainly(submission: Submission, program: bytes, cases: Sequence[ListedCase]) -> tuple[RunResult, bytes]:
    chosen = submission.language
    program = program or chosen.build(submission, Mode.PLAIN).program
    if not program:
        raise RemoteFault("it compiles with checks, and not without them")
    result = run_cases(submission, program, Mode.PLAIN, cases)
    # Optimising takes longer than most programs do, so it is kept for those that contests would expect it of.
    timed_out = result.fault and result.fault.verdict is Verdict.TIMEOUT and submission.has_cases
    if timed_out and chosen.optimises and (fast := chosen.build(submission, Mode.FAST).program):
        return run_cases(submission, fast, Mode.FAST, cases), fast
    return result, program


def _shortfall(checked: RunResult, plain: RunResult) -> str:
    """Why a checked run cannot vouch for the program."""
    if not checked.checks_held:
        return f"its checks broke down: {checked.last.last_words}"[:300]
    if checked.fault and not plain.fault:
        return f"with checks it {checked.fault.detail}"
    return "" if checked.last.came_to_an_end else "it did not run to its end"


def _with_lints(submission: Submission, found: Grade, checks: Checks) -> Grade:
    """Keep only the lints on the program's own lines, and fail it for them if the user gates on lint."""
    given = submission.task.preamble.lstrip("\n")
    first = given.count("\n") + 1 if given and submission.source.startswith(given) else 1
    lints = [one for one in found.findings if one.kind == LINT and one.line >= first][:_MOST_LINTS]
    found = replace(found, findings=(*(one for one in found.findings if one.kind != LINT), *lints))
    if checks.lint != "gate" or not found.passed or not lints:
        return found
    detail = f"fails on lint: line {lints[0].line}: {lints[0].message}"
    return replace(found, verdict=Verdict.LINT, passed=False, strict_passed=False, failure=None, detail=detail)


def lint_function(servers: Servers, task: Task, source: str, found: Grade, checks: Checks) -> Grade:
    """For a Python function, which has been graded elsewhere."""
    submission = Submission.of(servers, task, source)
    return _with_lints(submission, replace(found, findings=tuple(Python(servers.machine).lint(submission))), checks)


@cache
def check_toolchain(servers: Servers, chosen: Language, audit: str) -> None:
    """A right, a wrong and an unsafe program must each be seen for what they are, or no score would mean anything."""
    title = TITLES[chosen.name]
    if audit == "valgrind":
        valgrind.find(chosen.machine)
    harness = Harness(chosen.name, Style.STDIN, (("21\n", "42\n"),))

    def tried(source: str, audit: str = "") -> Grade:
        submission = Submission.of(servers, Task("check", "check", "", harness=harness), source)
        try:
            return _examine(submission, audit, harness.cases)[0]
        except RemoteFault as fault:
            raise SandboxError(f"The {title} toolchain does not work in the sandbox: {fault}.") from fault

    for factor, expected in (("2", Verdict.PASS), ("3", Verdict.WRONG)):
        if (found := tried(chosen.canary.replace("{}", factor))).verdict is not expected:
            raise SandboxError(
                f"A {title} program that should get the verdict {expected} got {found.verdict} ({found.detail}), "
                "so nothing more was graded."
            )
    if audit in MEMORY_AUDITS and len((found := tried(chosen.unsafe_canary, audit)).memory or ()) < 2:
        raise SandboxError(
            f"{audit} missed a leak or an overflow that was planted for it ({found.audit_error or 'no error'}), so "
            "nothing more was graded. Choose another --audit."
        )
