"""The generated tests of a program that reads standard input."""

from __future__ import annotations

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Checks, Grade
from fuzzeval.engine.model.suite import Settings, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.synth.teacher import TeacherReply
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.tasks.examples import stdin_examples
from fuzzeval.engine.tasks.formats.contests.layouts import as_stream
from fuzzeval.engine.tasks.several_answers import allows_several_answers
from fuzzeval.engine.verify.given import require_pass
from fuzzeval.engine.verify.hunting import hunted_cases
from fuzzeval.engine.verify.model import Generated, Origin, Rejection, Stage, Strength, VerifyState

Cases = list[tuple[str, str]]
_NO_CHECKS = Checks("none", "none")


def take_generated(
    servers: Servers, task: Task, source: str, reference: Task | None, proposed: TeacherReply, state: VerifyState
) -> list[Grade]:
    """Raises Rejection. The grades are for the audit."""
    if phrase := allows_several_answers(task.prompt):
        state.notes["no_tests"] = f'the task allows several answers ("{phrase}")'
        return []
    written = stdin_examples(task.prompt)
    taught = [(as_stream(given), as_stream(output)) for given, output in proposed.pairs if state.wants(Origin.TEACHER)]
    if proposed.pairs or proposed.fault:
        state.notes["teacher"] = {"pairs": len(proposed.pairs)} | ({"fault": proposed.fault} if proposed.fault else {})
    rounds = [((written if state.wants(Origin.EXAMPLE) else []), Origin.EXAMPLE, Strength.EXAMPLE)]
    fuzzed = None
    if reference is None:
        rounds.append((taught, Origin.TEACHER, Strength.TEACHER))
    else:
        # An input that the reference answers as the teacher does is well formed, which no type can show here.
        taught = [case for case in taught if _grade(servers, reference, reference.reference, [case]).passed]
        rounds.append((taught, Origin.TEACHER, Strength.REFERENCE))
        seeds = [*((case[0], case[1]) for case in task.listed_cases), *written, *taught]
        reference = reference.with_harness(cases=tuple(dict.fromkeys(seeds)))
        fuzzed = _fuzzed(servers, reference, state)
        tests = [test for test in fuzzed.tests if test.tier is not Tier.EDGE] if fuzzed else []
        rounds.append(([_case(test.input, test.output) for test in tests], Origin.FUZZ, Strength.REFERENCE))
    grades = [grade for one in rounds if one[0] and (grade := _take(servers, task, source, *one, state))]
    if reference and fuzzed and state.wants(Origin.HUNT):
        with target_for(servers, reference, fuzzed, _NO_CHECKS) as target:
            found = [_case(case.texts[0], case.expected_text) for case in hunted_cases(target, source, state)]
        if found:
            _take(servers, task, source, found, Origin.HUNT, Strength.REFERENCE, state)
    return grades


def _case(arguments: str, output: str) -> tuple[str, str]:
    return decode(arguments)[0], decode(output)


def _grade(servers: Servers, task: Task, source: str, cases: Cases, checks: Checks = _NO_CHECKS) -> Grade:
    with target_for(servers, task.with_harness(cases=tuple(cases)), None, checks) as target:
        return target.grade_on_base_tests(source)


def _take(
    servers: Servers, task: Task, source: str, cases: Cases, origin: Origin, strength: Strength, state: VerifyState
) -> Grade | None:
    for given, output in cases:
        state.add(Generated(encode((given,)), encode(output), origin, strength))
    # Each run under an audit is many times slower, so the fuzzed tests go without.
    checks = _NO_CHECKS if origin in (Origin.FUZZ, Origin.HUNT) else state.policy.checks
    found = _grade(servers, task, source, cases, checks)
    try:
        require_pass(found, origin)
    except Rejection as rejection:
        is_proved = strength is not Strength.EXAMPLE or Strength.GIVEN not in state.support
        if strength is Strength.TEACHER and rejection.stage is Stage.RUN:
            misses = sum(not _grade(servers, task, source, [case]).passed for case in cases)
            is_proved = misses > state.policy.teacher_slack * len(cases)
        rejection.evidence["expected_from"] = strength.value
        state.object(rejection, proved=is_proved)
        return None
    state.support.add(strength)
    return found


def _fuzzed(servers: Servers, reference: Task, state: VerifyState) -> Suite | None:
    if not state.wants(Origin.FUZZ):
        return None
    *_, suite = FuzzJob(reference, Settings(state.policy.target, seed=state.policy.seed), large=False).run(servers)
    assert isinstance(suite, Suite)
    if not suite.tests:
        state.doubts.append(f"reference: it was not used, since {suite.reason}")
    return suite if suite.tests else None
