"""One example, through every stage."""

from __future__ import annotations

import re
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.grade.job import check_before
from fuzzeval.engine.guest.values.kinds import BOOL, INT
from fuzzeval.engine.guest.values.outcomes import NO_PARTS
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Checks, Grade
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.synth.teacher import TeacherReply, read_teacher_reply
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Uncallable
from fuzzeval.engine.targets.process import base_tests
from fuzzeval.engine.verify import extracting, given, programs
from fuzzeval.engine.verify.conventions import as_a_function, works_in_place
from fuzzeval.engine.verify.functions import FunctionTests
from fuzzeval.engine.verify.model import (
    Example,
    ExampleVerdict,
    Origin,
    Outcome,
    Policy,
    Rejection,
    Stage,
    Strength,
    VerifyState,
)
from fuzzeval.engine.verify.planning import Plan
from fuzzeval.sandbox.errors import MissingTool

# Raised whenever a change here could give another outcome, so that saved ones are redone.
VERIFIER_VERSION = 4
_lacks_something = re.compile(r"ModuleNotFoundError|newer Go has it").search
_SOURCES = {
    Strength.REFERENCE: "agrees with its reference",
    Strength.GIVEN: "passes its own tests",
    Strength.EXAMPLE: "passes the examples in its instruction",
    Strength.TEACHER: "passes a teacher's tests, which nothing has checked",
}


@dataclass(frozen=True, slots=True)
class VerifyJob:
    """A job that verifies one example."""

    example: Example
    policy: Policy
    reply: str | None = None  # the teacher's

    def run(self, servers: Servers) -> Generator[tuple[Outcome, float], None, None]:
        """The outcome, and the seconds that it took."""
        check_before(servers)
        started = time.monotonic()
        outcome = verify(servers, self.example, self.policy, self.reply)
        yield outcome, time.monotonic() - started


def verify(servers: Servers, example: Example, policy: Policy, reply: str | None = None) -> Outcome:
    """Raises SandboxError if no verdict from this machine would mean anything."""
    try:
        language = extracting.language_of_example(example)
    except extracting.ForeignLanguage as name:
        return Outcome(
            ExampleVerdict.SKIPPED, Stage.EXTRACT, f"{name} is none of {', '.join(TITLES.values())}", "other"
        )
    task, source = extracting.read(example, language)
    state, proposed = VerifyState(policy), TeacherReply() if reply is None else read_teacher_reply(reply)
    try:
        if not source:
            raise Rejection(Stage.EXTRACT, "the response holds no code")
        _examine(servers, example, task, source, proposed, state)
        outcome = _passed(state)
    except Rejection as rejection:
        if _lacks_something(f"{rejection.reason} {rejection.evidence.get('actual')}"):
            reason = f"this machine lacks what it needs: it {rejection.reason}"
            return Outcome(ExampleVerdict.SKIPPED, Stage.BUILD, reason, language, program=source)
        reason = f"it {rejection.reason}" if source else rejection.reason
        outcome = Outcome(
            ExampleVerdict.REJECTED, rejection.stage, reason, caught_by=rejection.origin, evidence=rejection.evidence
        )
    except (RemoteFault, MissingTool, InputError) as fault:
        return Outcome(ExampleVerdict.ERROR, Stage.BUILD, str(fault), language, program=source)
    return replace(
        outcome,
        language=language,
        tests={origin.value: state.counts[origin] for origin in Origin if state.counts[origin]},
        evidence=outcome.evidence | state.notes,
        doubts=tuple(state.doubts),
        program=source,
        generated=tuple(state.generated) if policy.keep_tests else (),
    )


def _examine(
    servers: Servers, example: Example, task: Task, source: str, proposed: TeacherReply, state: VerifyState
) -> None:
    """Raises Rejection."""
    grades: list[Grade] = []
    reference = extracting.reference_task(example, task)
    has_tests = bool(task.base_tests or task.listed_cases) and state.wants(Origin.GIVEN)
    if task.language == "python" and parse(source) is None:
        _require_build(servers, task, source)
    if has_tests:
        grades.append(given.take_given_tests(servers, task, source, state, is_partial=example.are_tests_partial))
    elif (example.tests or example.cases or example.calls) and state.wants(Origin.GIVEN):
        state.doubts.append("given: the row's tests cannot be read as tests of this program")
    if task.style is Style.STDIN:
        grades += programs.take_generated(servers, task, source, reference, proposed, state)
        if not grades:
            _require_build(servers, task, source)
    elif set(state.policy.kinds) - {Origin.GIVEN} or not has_tests:
        try:
            _call(servers, task, source, reference, proposed, state)
        except Uncallable as why:
            state.notes["no_tests"] = str(why)
            if not has_tests:
                _require_build(servers, task, source)
    if state.policy.checks.lint in ("report", "gate") and not any(grade.language for grade in grades):
        grades.append(base_tests.build_alone(servers, task, source, state.policy.checks))
    for grade in grades:
        given.audit(grade, state)


def _call(
    servers: Servers, task: Task, source: str, reference: Task | None, proposed: TeacherReply, state: VerifyState
) -> None:
    """Raises Uncallable."""
    parts = NO_PARTS
    if task.language == "python":
        task, parts = as_a_function(task, source)
        reference, theirs = as_a_function(reference, reference.reference) if reference else (None, NO_PARTS)
        if parts.printed != theirs.printed:  # Only two programs that both print can be compared.
            raise Uncallable("it prints its result")
    elif reference and reference.entry_point == task.entry_point:
        task = replace(task, reference=reference.reference)  # In C, it shows which pointers are outputs.
    with target_for(servers, task, None, state.policy.checks) as target:
        plan = Plan(target, target.declared_function(source), proposed, state)
        plan.add_generated(reference)
        if reference and (why := plan.answer_from(reference)):
            state.doubts.append(f"reference: it was not used, since {why}")
            # A teacher is believed only where there is no reference to ask.
            plan.tests = {text: test for text, test in plan.tests.items() if test.origin is not Origin.TEACHER}
            if parts.printed:
                raise Uncallable("it prints its result")
        if suite := plan.suite:
            parts = suite.parts._replace(arguments=tuple(dict.fromkeys((*suite.parts.arguments, *parts.arguments))))
        if works_in_place(task.prompt) and not parts.arguments and plan.function.interface.result.name in (INT, BOOL):
            state.doubts.append("the task says in place, and generated tests see only what it returns")
        if not plan.tests:
            state.notes["no_tests"] = "no example, test or type shows what its inputs are"
        with closing(FunctionTests(target, source, parts, plan, reference, state)) as tests:
            tests.take(() if reference else proposed.properties)


def _require_build(servers: Servers, task: Task, source: str) -> None:
    """For a program that no driver can call. Raises Rejection if it does not compile."""
    given.require_pass(base_tests.build_alone(servers, task, source, Checks("none", "none")), Origin.GIVEN)


def _passed(state: VerifyState) -> Outcome:
    strength = next((one for one in Strength if one in state.support), None)
    if strength in _SOURCES:
        return Outcome(ExampleVerdict.KEPT, Stage.AUDIT, f"it {_SOURCES[strength]}", strength=strength)
    why = state.notes.pop("no_tests", "every expected value came from the code itself")
    return Outcome(ExampleVerdict.UNVERIFIED, Stage.GENERATE, f"nothing shows it to be right: {why}", strength=strength)
