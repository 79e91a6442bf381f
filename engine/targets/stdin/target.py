"""A task whose programs read standard input."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import Tolerance, texts_agree
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned
from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.targets.base import FuzzingParts
from fuzzeval.engine.targets.cases import BASE, Case
from fuzzeval.engine.targets.process import seeds
from fuzzeval.engine.targets.process.driven import Driven
from fuzzeval.engine.targets.process.target import KEEPS_BASE_TESTS, ProcessTarget
from fuzzeval.engine.targets.searcher import Unfuzzable
from fuzzeval.engine.tasks.several_answers import allows_any_printed_answer, no_answers


def generated_tolerance(task: Task) -> Tolerance:
    """Where any answer may be printed, a generated test compares only whether there is one."""
    absent = no_answers(task.prompt) if allows_any_printed_answer(task.prompt) else ""
    return task.printed_comparison[1]._replace(no_answers=absent)


class StdinTarget(ProcessTarget):
    """Gives a program each input on its standard input, and compares what it prints."""

    shrink_rounds = 3  # Every input that is tried costs a process of the reference, and often one of the program.

    def _cases(self, *tiers: Tier) -> list[Case]:
        """The seeds are the base tests themselves, which the program has taken already."""
        return super()._cases(*(tier for tier in tiers if tier is not Tier.SEED))

    def fuzzing(self, settings: Settings, wanted: Sequence[str]) -> FuzzingParts:
        self._require_one_answer()
        return super().fuzzing(settings, wanted)

    @cached_property
    def any_answer(self) -> str:
        return allows_any_printed_answer(self.task.prompt)

    @cached_property
    def _tolerance(self) -> Tolerance:
        return generated_tolerance(self.task)

    @cached_property
    def _reference_answers(self) -> dict[Case, Outcome | None]:
        return {}

    def outputs_match(self, expected: Any, actual: Any) -> bool:
        return texts_agree(self._harness.comparison, expected, actual, self._tolerance)

    def listed_answers(self) -> dict[Case, list[Returned]]:
        listed = {texts: self.accepted_outputs(texts) for texts in self.listed}
        return {Case.of(texts, some[0], BASE): list(map(Returned, some)) for texts, some in listed.items() if some}

    def reference_answer(self, case: Case) -> Outcome | None:
        if case not in self._reference_answers:
            self._reference_answers[case] = self._ask_reference(case)[1]
        return self._reference_answers[case]

    def is_same_answer(self, one: Outcome, other: Outcome) -> bool:
        if not (isinstance(one, Returned) and isinstance(other, Returned)):
            return False
        return super().outputs_match(decode(one.value), decode(other.value))

    def may_both_be_right(self, one: Outcome, other: Outcome) -> bool:
        if self._tolerance.no_answers:
            return self.oracle.agree(one, other)
        return bool(self.oracle.value_of(other)) or not self.oracle.value_of(one)

    def reference_fault(self, *, may_build: bool) -> str | None:
        fault = super().reference_fault(may_build=may_build)
        if not (fault and self.any_answer):
            return fault
        pairs = ((some[0], self.reference_answer(case)) for case, some in self.listed_answers().items())
        return (
            "" if all(isinstance(own, Returned) and self.may_both_be_right(one, own) for one, own in pairs) else fault
        )

    def _require_one_answer(self) -> None:
        if self._tolerance.no_answers:
            return
        why = f'"{self.any_answer}"' if self.any_answer else ""
        if not why and any(len(set(case[1:])) > 1 for case in self.listed.values()):
            why = "a test lists them"
        if why:
            raise Unfuzzable(Status.SKIPPED, f"it allows several answers ({why}), so {KEEPS_BASE_TESTS}")

    def _seed_inputs(self, driven: Driven) -> tuple[list[str], list[str]]:
        self._require_one_answer()
        given = seeds.stdin_seeds(self.task)
        # A reference that differs from its own examples is wrong, or shows that the task allows other answers.
        if given and (fault := self.reference_fault(may_build=True)):
            raise Unfuzzable(Status.ERROR, fault)
        return given, []
