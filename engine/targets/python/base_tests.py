"""Base tests that are Python statements.

Most run beside the reference, and call the program through a proxy that carries only plain data. Those that share
more with the program, such as files, mocks or global names, run in its process.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from fuzzeval.engine.guest.base_tests.names import deserves_second_run, needs_process_of
from fuzzeval.engine.guest.base_tests.script import private_names
from fuzzeval.engine.guest.protocols import Recorded, ReferenceCalls
from fuzzeval.engine.guest.values.outcomes import Outcome, Raised, read_outcome
from fuzzeval.engine.jail.remote import Remote, RemoteFault, Wait
from fuzzeval.engine.model.grade import Grade, Verdict
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.targets.cases import BASE, Batch, Case
from fuzzeval.engine.targets.executor import Unloadable
from fuzzeval.engine.targets.failures import failed_on
from fuzzeval.engine.targets.python.executor import ProcessEnded, PythonExecutor
from fuzzeval.engine.targets.python.listed_calls import ListedCall, is_like_json, listed_calls

# One call in MBPP's own tests takes the reference 24 s, and tests may work out their expected values.
_RECORD_LIMIT_S, _JUDGE_LIMIT_S = 120.0, 30.0
_FIRST_CALLS, _GROWTH = 2, 4
_PASS = Grade(Verdict.PASS, True, True, True)


class AssertTests:
    """One task's base tests, as statements that raise on a failure."""

    def __init__(self, task: Task, reference: Callable[[], Remote[ReferenceCalls]]) -> None:
        self._task, self._reference = task, reference

    @cached_property
    def listed(self) -> list[ListedCall]:
        return listed_calls(self._task)

    @cached_property
    def _listed_batches(self) -> list[Batch]:
        """They grow, so that a wrong program is seldom run on tests after its first failure."""
        cases, batches, size = [call.case for call in self.listed], [], _FIRST_CALLS
        while cases:
            batches.append(Batch(cases[:size]))
            cases, size = cases[size:], _GROWTH * size
        return batches

    @cached_property
    def recorded(self) -> Recorded:
        if not self._task.reference.strip() and any("None" not in call.accepted for call in self.listed):
            fault = "there is no reference"
            return Recorded(calls=[], fault=fault, needs_objects=False, names_read=[], names_bound=[], can_fail=True)
        try:
            return self._reference().ask(ReferenceCalls.record, _RECORD_LIMIT_S)
        except RemoteFault as fault:
            return Recorded(
                calls=[], fault=str(fault), needs_objects=False, names_read=[], names_bound=[], can_fail=False
            )

    @cached_property
    def batch(self) -> Batch:
        """The calls that the tests make of the reference."""
        calls = self.recorded["calls"]
        try:
            return Batch([Case.of((text, kwargs), said, BASE, cost_s) for text, kwargs, said, cost_s in calls])
        except ValueError:
            return Batch([])

    def run(self, executor: PythonExecutor) -> Grade:
        """Raises Unloadable."""
        recorded, batch = self.recorded, self.batch
        if needs_process_of(executor.source, recorded):
            return self._run_in_program(executor)
        try:
            if recorded["fault"] and self.listed:
                found, is_settled = self._run_listed(executor)
            else:
                answers = executor.answer_base_calls(batch)  # A program that does not load fails even an empty batch.
                # The tests see nothing of a program but its answers, so the reference's own answers pass them.
                if answers and answers == batch.expected_texts and not recorded["fault"]:
                    return _PASS
                found, is_settled = self._judge(executor, batch.cases, answers), False
        except ProcessEnded as ended:
            return failed_on(ended.case.expecting(_value_of(ended.case)), ended.outcome)
        if not (found.passed or is_settled) and deserves_second_run(executor.source, recorded):
            with suppress(Unloadable):  # The proxy's grade is kept, since it names the failing call.
                return self._run_in_program(executor)
        return found

    def _run_listed(self, executor: PythonExecutor) -> tuple[Grade, bool]:
        """For where no reference has given the calls. Also says whether the tests have seen all of each answer."""
        answers, is_right = list[str](), True
        for batch in self._listed_batches:
            said = executor.answer_base_calls(batch)
            for call, answer in zip(self.listed[len(answers) :], said, strict=False):
                if is_right and (accepts := call.accepts(answer)) is not True:
                    if accepts is False:
                        return _failed(call, read_outcome(answer.partition("\n")[0])), True
                    is_right = False
            answers += said
            if len(said) < len(batch.cases):
                break
        found = _PASS if is_right else self._judge(executor, [call.case for call in self.listed], answers)
        return found, found.passed or all(is_like_json(answer.partition("\n")[0]) for answer in answers)

    def _judge(self, executor: PythonExecutor, recorded: Sequence[Case], answers: list[str]) -> Grade:
        expected = {case.texts: _value_of(case) for case in recorded}

        def case_for(text: object, kwargs: object) -> Case:
            texts = (str(text), str(kwargs))
            return Case.of(texts, expected.get(texts, ""), BASE)

        def ask(message: Any) -> str:
            return executor.answer_base_calls(Batch([case_for(*message["ask"])]))[0]

        known = [(case.texts, said) for case, said in zip(recorded, answers, strict=False)]
        judged = self._reference().ask(ReferenceCalls.judge, Wait(_JUDGE_LIMIT_S, on_message=ask), known)
        if judged["needs_objects"]:
            return self._run_in_program(executor)
        if not judged["fault"]:
            return _PASS
        detail = f"fails the base test {judged['fault']}"
        if not judged["last_call"]:
            return Grade(Verdict.WRONG, detail=detail)
        text, kwargs, said = judged["last_call"]
        return failed_on(case_for(text, kwargs), read_outcome(said), detail)

    def _run_in_program(self, executor: PythonExecutor) -> Grade:
        task = self._task
        executor.take_tests(task.base_tests, private_names(task.base_tests, task.reference, task.prompt))
        return _PASS


def _failed(call: ListedCall, outcome: Outcome) -> Grade:
    error = f"{outcome.name}: {outcome.message}".removesuffix(": ") if isinstance(outcome, Raised) else ""
    return failed_on(call.case, outcome, f"fails the base test `{call.statement}`" + (error and f" ({error})"))


def _value_of(case: Case) -> str:
    """Its expected outcome without any changed arguments, which a base test need not have looked at."""
    return case.expected_text.partition("\n")[0]
