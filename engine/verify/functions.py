"""Running a function's generated tests, and judging what it did on each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property

from fuzzeval.engine.constraints.text import lists_constraints
from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.guest.protocols import Entry, PropertyCalls
from fuzzeval.engine.guest.python.limits import CALL_STEPS
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.oracles import ITERATOR, agrees, is_iterator
from fuzzeval.engine.guest.values.outcomes import (
    RAISED,
    Outcome,
    Parts,
    Raised,
    Returned,
    Stopped,
    is_plain,
    outcomes_agree,
    read_outcome,
)
from fuzzeval.engine.jail.remote import Remote, RemoteFault
from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.hints import has_type
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Budget, RunMode, Unloadable
from fuzzeval.engine.targets.failures import shown, stopped_with
from fuzzeval.engine.targets.process.clues import factor_lines
from fuzzeval.engine.targets.recheck import agree
from fuzzeval.engine.verify.conventions import as_in_prose, result_of
from fuzzeval.engine.verify.hunting import hunted_cases
from fuzzeval.engine.verify.model import Generated, Origin, Rejection, Stage, Strength, VerifyState
from fuzzeval.engine.verify.planning import Plan, Planned

Answer = str | Stopped  # the text of an outcome that a test may expect, or how the call ended without one
_COSTS = ("steps", "cpu", "blocked", "memory", "recursion")
_OPAQUE = "opaque"  # the cause of a result that is not plain data
_PATIENT, _HURRIED = Budget(CALL_STEPS, 50_000), Budget(500_000, 50_000)  # A reference is allowed 150,000 steps.
_REPEATS_WITH_A_CAUSE = 24  # as in the recheck of a reference
_PROPERTY_LIMIT_S = 5.0
_may_vary = re.compile(
    r"(?i)random|shuffl|current (?:date|time)|\bnow\b|today|uuid|timestamp|each (?:call|time)"
).search
_any_order = re.compile(r"(?i)any order|order (?:does not|doesn't) matter").search
_may_differ = re.compile(
    r"(?i)also (?:a valid|valid|accepted|correct)|return any (?:one|of|valid)|any valid answer"
).search
_draws = re.compile(
    r"\b(?:import|from) (?:random|secrets|uuid|time|datetime)\b|\brand(?:om)?(?:_device|\(|::|\.)"
).search
_ORDER = list(Origin)


def _case_of(test: Planned, *, is_own: bool = False) -> Case:
    return Case.of(
        (test.input, ""), test.expected if test.expected_from is Strength.REFERENCE else "", "", is_own=is_own
    )


def _answer(outcome: Outcome, parts: Parts) -> Answer:
    if isinstance(outcome, Stopped):
        return outcome._replace(cause="steps") if outcome.cause == "skipped" else outcome
    if isinstance(outcome, Raised):
        if any(map(outcome.is_a, parts.exceptions)):
            return f"{RAISED}{outcome.kind}"
        cause = {"RecursionError": "recursion", "MemoryError": "memory"}.get(outcome.kind, "raised")
        return Stopped(cause, shown(outcome, 300))
    if is_plain(outcome) and ITERATOR in outcome.value and is_iterator(value := decode(outcome.value)):
        outcome = outcome._replace(value=encode(value[ITERATOR]))  # An example shows an iterator as a list.
    return "\n".join(outcome).rstrip("\n") if is_plain(outcome) else Stopped(_OPAQUE, f"returns {shown(outcome, 200)}")


def _was_stopped(answer: Answer) -> bool:
    return not isinstance(answer, str) and answer.cause in ("steps", "cpu")


class FunctionTests:
    """One function's run through the tests that were planned for it."""

    def __init__(
        self, target: Target, source: str, parts: Parts, plan: Plan, reference: Task | None, state: VerifyState
    ) -> None:
        """`parts` are what is recorded of each call besides its value."""
        self._target, self._task, self._source, self._parts = target, target.task, source, parts
        self._plan, self._reference, self._state = plan, reference, state
        # A row's own tests outrank its prose, and inputs that are only inferred.
        self._is_tested = Strength.GIVEN in state.support
        # More than one output is right, so another than the expected proves nothing.
        self._is_open = bool(_may_differ(self._task.prompt))
        # A generated input may break a constraint in doubt, and a right program may then differ from the reference.
        self._has_unread_rules = self._is_tested and lists_constraints(self._task.prompt) and not plan.keeps_every_rule
        # It went over the limit on steps for an input that the row shows, so doing so for others proves nothing.
        self._is_slow = False
        self._outputs: dict[str, str] = {}
        self._teacher_misses: list[Rejection] = []

    def close(self) -> None:
        if "_reference_target" in vars(self):
            self._reference_target.close()

    def take(self, properties: Sequence[str]) -> None:
        """Raises Rejection."""
        if not self._plan.tests:
            self._call([], _PATIENT)  # It must at least load.
        tests = sorted(self._plan.tests.values(), key=lambda test: (_ORDER.index(test.origin), simplicity(test.input)))
        sure = [test for test in tests if test.is_valid and test.is_core]
        self._run(sorted(sure, key=lambda test: test.input not in self._plan.shown), patient=True)
        self._judge_by_teacher()
        self._run([test for test in tests if not (test.is_valid and test.is_core)], patient=False)
        if self._state.wants(Origin.PROPERTY):
            core = [test for test in tests if test.is_core and test.input in self._outputs]
            self._check_types(core)
            self._check_determinism(core)
            self._check_properties(core, properties if self._plan.suite is None else ())
        if self._plan.suite and self._state.wants(Origin.HUNT):
            self._hunt()

    def _hunt(self) -> None:
        target = self._reference_target
        for case in hunted_cases(target, target.with_entry_point(self._source, self._task.entry_point), self._state):
            if self._plan.function.fitting([decode(case.texts[0])]):
                found = Planned(case.texts[0], Origin.HUNT, Strength.REFERENCE, case.expected_text, is_valid=True)
                self._run([found], patient=True)

    def _outcomes(self, cases: Sequence[Case], budget: Budget | None) -> list[tuple[Case, Outcome]]:
        """The calls share a new process, and a fault may end them. Raises Unloadable."""
        with closing(self._target.start(self._source, RunMode(counted=True, probed=True))) as executor:
            comparison = Comparison(parts=self._parts)
            return list(executor.run(Batch(cases), whole=True, carry_on=True, budget=budget, comparison=comparison))

    def _call(self, cases: Sequence[Case], budget: Budget) -> list[Answer]:
        try:
            results = self._outcomes(cases, budget)
        except Unloadable as fault:
            raise Rejection(Stage.BUILD, fault.detail, verdict=fault.verdict.value) from fault
        # A call that ends the process may lose the outcomes of those before it.
        lost = cases.index(results[0][0]) if results else 0
        before = self._call(cases[:lost], budget) if lost else []
        return [*before, *(_answer(outcome, self._parts) for _, outcome in results)]

    def _answers(self, tests: Sequence[Planned], *, patient: bool) -> list[Answer]:
        return self._call(list(map(_case_of, tests)), _PATIENT if patient else _HURRIED) if tests else []

    def _with_time_for_own(self, tests: Sequence[Planned], answers: list[Answer]) -> Iterator[Answer]:
        """An input that the row shows is tried again with no limit on steps. They end if time stops it then."""
        for test, answer in zip(tests, answers, strict=False):
            if test.input in self._plan.shown and _was_stopped(answer):
                try:
                    answer = _answer(self._outcomes([_case_of(test, is_own=True)], None)[0][1], self._parts)
                except Unloadable as fault:
                    answer = stopped_with(fault.verdict, fault.detail)
                if _was_stopped(answer):
                    yield answer
                    return
                self._is_slow = True
            yield answer

    def _run(self, tests: Sequence[Planned], *, patient: bool) -> None:
        state = self._state
        answers = self._with_time_for_own(tests, self._answers(tests, patient=patient))
        for test, answer in zip(tests, answers, strict=False):
            is_text = isinstance(answer, str)
            if not isinstance(answer, str) and answer.cause == _OPAQUE and test.expected_from is not Strength.REFERENCE:
                continue
            expected = test.expected if test.expected_from is Strength.REFERENCE else encode(test.expected)
            if test.expected_from is Strength.SELF:
                expected = str(answer) if is_text else ""
            state.add(Generated(test.input, expected, test.origin, test.expected_from))
            if isinstance(answer, str):
                if not answer.startswith(RAISED):
                    self._outputs[test.input] = answer
                if self._is_right(test, answer):
                    state.support.add(Strength.SELF if answer == "None" else test.expected_from)
                    continue
                reason = shown(read_outcome(answer)) if answer.startswith(RAISED) else "gives a wrong output"
                stage, line, is_cost = Stage.RUN, 0, False
            else:
                is_unsafe = answer.cause == "sanitizer" or (
                    answer.cause == "overflow" and self._task.language != "rust"
                )
                stage, reason, line = Stage.AUDIT if is_unsafe else Stage.RUN, answer.detail, answer.line
                is_cost = answer.cause in _COSTS
            rejection = Rejection(
                stage,
                reason,
                test.origin,
                input=test.input,
                expected=shown(read_outcome(expected)),
                actual=shown(read_outcome(answer)) if isinstance(answer, str) else "",
                expected_from=(test.expected_from.value if expected else ""),
                quote=test.quote,
                line=line,
            )
            if is_cost and self._is_slow and test.input not in self._plan.shown:
                state.object(rejection, proved=False)
            elif test.expected_from is Strength.TEACHER:
                self._teacher_misses.append(rejection)
            elif test.expected_from is Strength.REFERENCE:  # A right program may be slow on a large input.
                is_excused = test.is_guess or (is_cost and not test.is_core) or (is_text and self._is_open)
                is_excused |= self._has_unread_rules and test.input not in self._plan.shown
                state.object(rejection, proved=not is_excused)
            else:
                is_excused = self._is_tested or (is_text and self._is_open) or (is_cost and not patient)
                state.object(rejection, proved=test.is_valid and not is_excused)

    def _is_right(self, test: Planned, answer: str) -> bool:
        if test.expected_from is Strength.SELF or answer == test.expected:
            return True
        if test.expected_from is Strength.REFERENCE:
            return self._agrees_with_reference(test, answer)
        actual = result_of(answer)
        if _any_order(self._task.prompt) and agrees(OracleKind.UNORDERED, test.expected, as_in_prose(actual)):
            return True
        has_no_error = self._task.language == "go" and type(actual) is tuple and actual[1:] == (None,)
        return test.is_as_written(actual) or (has_no_error and test.is_as_written(actual[0]))

    def _agrees_with_reference(self, test: Planned, answer: str) -> bool:
        assert self._plan.suite is not None
        how, expected, actual = self._plan.suite.comparison, read_outcome(test.expected), read_outcome(answer)
        if isinstance(expected, Returned) and isinstance(actual, Returned) and actual.arguments_after:
            # An instruction to work in place seldom says whether the changed argument is returned too.
            expected = expected._replace(value=encode(result_of(test.expected)))
            actual = actual._replace(value=encode(result_of(answer)))
        if _any_order(self._task.prompt) and outcomes_agree(OracleKind.UNORDERED, expected, actual):
            return True
        if how.oracle is OracleKind.CUSTOM:
            target = self._reference_target
            with closing(target.start(self._source)) as executor:
                return target.oracle.accepts(Case.of((test.input, ""), test.expected, ""), actual, executor)
        return outcomes_agree(how.oracle, expected, actual, how.tolerance, how.parts)

    @cached_property
    def _reference_target(self) -> Target:
        assert self._reference is not None
        return target_for(self._target.servers, self._reference, self._plan.suite)

    def _judge_by_teacher(self) -> None:
        if misses := self._teacher_misses:
            asked = self._state.counts[Origin.TEACHER]
            misses[0].evidence["teacher_pairs_failed"] = f"{len(misses)} of {asked}"
            self._state.object(misses[0], proved=len(misses) > self._state.policy.teacher_slack * asked)

    def _binds(self, test: Planned) -> bool:
        return test.is_valid or not self._is_tested

    def _check_types(self, tests: Sequence[Planned]) -> None:
        """A compiler has seen to the others'."""
        declared = self._plan.function.interface.result
        for test in tests if self._task.language == "python" else ():
            if not has_type(actual := decode(self._outputs[test.input].partition("\n")[0]), declared):
                broken = Rejection(
                    Stage.RUN,
                    "returns a value that is not of its declared type",
                    Origin.PROPERTY,
                    input=test.input,
                    actual=shown(read_outcome(self._outputs[test.input])),
                )
                is_guess = actual is None  # It may be how the task has it refuse an input.
                self._state.object(broken, proved=not (self._is_tested or is_guess or self._plan.suite))

    def _check_determinism(self, tests: Sequence[Planned]) -> None:
        if _may_vary(self._task.prompt) or (_draws(self._source) and not self._plan.suite):
            return
        can_vary = self._task.language != "python" and factor_lines(self._source, self._task.language)
        varied: dict[str, set[str]] = {}
        for trial in range(_REPEATS_WITH_A_CAUSE if can_vary else 1):
            order = tests[:: 1 if trial % 2 else -1]
            for test, answer in zip(order, self._answers(order, patient=True), strict=False):
                if _was_stopped(answer):
                    continue  # Its first run may have had no limit on steps.
                again = answer if isinstance(answer, str) else None
                if not agree(OracleKind.UNORDERED, self._outputs[test.input], again):
                    varied.setdefault(test.input, {self._outputs[test.input]}).add(again or "(no output)")
        if flaky := [test for test in tests if test.input in varied]:
            binding = next(filter(self._binds, flaky), None)
            # What a doubt says must not vary with the runs, and which inputs show it does.
            seen = {"input": binding.input, "outputs": sorted(varied[binding.input])[:4]} if binding else {}
            rejection = Rejection(Stage.RUN, "gives different outputs for one input", Origin.PROPERTY, **seen)
            self._state.object(rejection, proved=bool(seen))

    def _check_properties(self, tests: Sequence[Planned], properties: Sequence[str]) -> None:
        """A property counts only if it holds for every pair that the text and the teacher gave."""
        plan = self._plan
        known = [(one.input, encode(one.expected)) for one in (*plan.written.values(), *plan.taught.values())]
        calls = [(test.input, encode(result_of(self._outputs[test.input]))) for test in tests]
        for expression in properties if known else ():
            with (
                closing(Remote[PropertyCalls](self._target.servers, Entry.PROPERTIES)) as remote,
                suppress(RemoteFault),
            ):
                truths = remote.ask(PropertyCalls.truths, _PROPERTY_LIMIT_S, expression, known + calls)
                if not all(truths[: len(known)]):
                    continue
                self._state.notes.setdefault("teacher", {}).setdefault("properties", []).append(expression)
                for (given, actual), truth in zip(calls, truths[len(known) :], strict=False):
                    if truth is False:
                        reason = f"breaks the teacher's property `{expression}`"
                        raise Rejection(Stage.RUN, reason, Origin.PROPERTY, input=given, actual=shown(Returned(actual)))
