"""Running a row's own tests, with the audit that goes with them."""

from __future__ import annotations

from contextlib import closing
from dataclasses import asdict

from fuzzeval.engine.grade.grader import why_tests_cannot_fail
from fuzzeval.engine.grade.other_answers import take_base_tests
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import ERROR, LINT, UNSAFE, Checks, Grade, Verdict
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.checks import count_checks
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.process.clues import factor_lines
from fuzzeval.engine.verify.model import Origin, Rejection, Stage, Strength, VerifyState

_FINDINGS_SHOWN, _RUNS_FOR_LUCK = 5, 8


def take_given_tests(servers: Servers, task: Task, source: str, state: VerifyState, *, is_partial: bool) -> Grade:
    """Raises Rejection, unless only the audit objects."""
    checks = len(task.listed_cases) or count_checks(task.base_tests, task.language)
    # A Python function is linted apart, whether or not it has tests.
    with target_for(servers, task, None, state.policy.checks if task.runs_as_process else Checks()) as target:
        found, doubt = _with_repeats(target, source)
        if found.verdict is not Verdict.COMPILE_ERROR:
            state.counts[Origin.GIVEN] = checks
        require_pass(found, Origin.GIVEN)
        if doubt:
            state.doubts.append(f"given: {doubt}")
        elif is_partial:
            state.doubts.append("given: some of the row's tests are missing or unreadable, so the rest are not enough")
        elif checks and not why_tests_cannot_fail(target, source, may_repeat=_checks_a_seed(task, source)):
            state.support.add(Strength.GIVEN)
        else:
            state.doubts.append("given: the row's tests check nothing of it")
    return found


def _checks_a_seed(task: Task, source: str) -> bool:
    """Of a program that draws random numbers, tests can show little more than that a seed repeats its result."""
    return "seed(" in task.base_tests and "random" in source


def _with_repeats(target: Target, source: str) -> tuple[Grade, str]:
    """A program that walks a hash table may pass by luck, and then one more run would give another verdict."""
    language = target.task.language
    can_vary = language in ("go", "rust") and target.task.base_tests and "hash-order" in factor_lines(source, language)
    for _ in range(1 + _RUNS_FOR_LUCK if can_vary else 1):
        with closing(target.start(source)) as executor:
            found, doubt = take_base_tests(target, executor)
        if not found.passed:
            break
    return found, doubt


def require_pass(found: Grade, origin: Origin) -> None:
    if found.verdict is Verdict.COMPILE_ERROR:
        raise Rejection(Stage.BUILD, found.detail, findings=findings_of(found, ERROR))
    if found.verdict not in (Verdict.PASS, Verdict.LINT):
        failure = found.failure and {name: getattr(found.failure, name) for name in ("input", "expected", "actual")}
        raise Rejection(Stage.RUN, found.detail, origin, verdict=found.verdict.value, **failure or {})


def audit(found: Grade, state: VerifyState) -> None:
    """Raises Rejection."""
    if found.unsafe:
        reason = f"passes its tests, and {found.audit} finds: {', '.join(found.unsafe)}"
        raise Rejection(Stage.AUDIT, reason, findings=findings_of(found, *UNSAFE))
    if found.verdict is Verdict.LINT:
        raise Rejection(Stage.AUDIT, found.detail, findings=findings_of(found, LINT))
    if found.audit_error:
        state.doubts.append(f"audit: it is not whole, since {found.audit_error}")
    elif found.audit:
        state.notes["audit"] = found.audit
    if lints := findings_of(found, LINT):
        state.notes["lints"] = lints


def findings_of(found: Grade, *kinds: str) -> list[dict[str, object]]:
    return [asdict(one) for one in found.findings if one.kind in kinds][:_FINDINGS_SHOWN]
