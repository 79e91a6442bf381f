"""A task whose programs read standard input."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import Tolerance, texts_agree
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned
from fuzzeval.engine.model.suite import Comparison, Settings, Status
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.targets.base import FuzzingParts
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.process import seeds
from fuzzeval.engine.targets.process.driven import Driven
from fuzzeval.engine.targets.process.target import KEEPS_BASE_TESTS, ProcessTarget
from fuzzeval.engine.targets.searcher import Unfuzzable
from fuzzeval.engine.tasks import unique_parts
from fuzzeval.engine.tasks.several_answers import allows_any_printed_answer, may_allow_any_answer

_MOST_EXAMPLES = 10  # of a source's many tests, to learn from how the answers look


def _listed_outputs(task: Task) -> list[str]:
    return [output for case in task.listed_cases for output in case[1:]]


def generated_tolerance(task: Task, *, any_answer: bool) -> Tolerance:
    """Where any answer may be printed, a generated test compares only what all right answers share."""
    tolerance = task.printed_comparison[1]
    if not tolerance.inferred:  # The reference may be as far off as a program, and the other way.
        tolerance = tolerance._replace(absolute=2 * tolerance.absolute, relative=2 * tolerance.relative)
    return unique_parts.of_printed(task.prompt, task.listed_cases, tolerance) if any_answer else tolerance


class StdinTarget(ProcessTarget):
    """Gives a program each input on its standard input, and compares what it prints."""

    shrink_rounds = 3  # Every input that is tried costs a process of the reference, and often one of the program.

    def _cases(self, *tiers: Tier) -> list[Case]:
        """The seeds are the base tests themselves, which the program has taken already."""
        return super()._cases(*(tier for tier in tiers if tier is not Tier.SEED))

    def fuzzing(self, settings: Settings, wanted: Sequence[str]) -> FuzzingParts:
        self._require_comparable_answers()
        parts = super().fuzzing(settings, wanted)
        if self.any_answer:
            parts.recheck.comparison = Comparison(
                reason=unique_parts.in_words(self._tolerance), tolerance=self._tolerance
            )
        return parts

    @cached_property
    def any_answer(self) -> str:
        if self.task.checker:
            return ""
        if stated := allows_any_printed_answer(self.task.prompt, _listed_outputs(self.task)):
            return stated
        if self.suite and self.tests and not self.suite.tolerance.unique:  # Fuzzing has looked already.
            return ""
        return (hint := may_allow_any_answer(self.task.prompt)) and (hint if self._reference_prints_another() else "")

    def _reference_prints_another(self) -> bool:
        """Whether it differs from an example as another right answer would, and not as a wrong sum or verdict would."""
        examples = list(self.listed_answers().items())[:_MOST_EXAMPLES]
        outputs = _listed_outputs(self.task)
        if not self.task.reference.strip() or not any(
            len(output.split()) > 1 or _is_made_up(output) for output in outputs
        ):
            return False
        self._prepare_reference_answers([case for case, _ in examples])
        answers = [(some, self.reference_answer(case)) for case, some in examples]
        lenient, comparison = generated_tolerance(self.task, any_answer=True), self.task.printed_comparison[0]
        return any(not any(self.is_same_answer(one, own) for one in some) for some, own in answers if own) and all(
            isinstance(own, Returned) and texts_agree(comparison, decode(some[0].value), decode(own.value), lenient)
            for some, own in answers
        )

    @cached_property
    def _tolerance(self) -> Tolerance:
        return generated_tolerance(self.task, any_answer=bool(self.any_answer))

    def outputs_match(self, expected: Any, actual: Any) -> bool:
        return texts_agree(self._harness.comparison, expected, actual, self._tolerance)

    def is_same_answer(self, one: Outcome, other: Outcome) -> bool:
        if not (isinstance(one, Returned) and isinstance(other, Returned)):
            return False
        return super().outputs_match(decode(one.value), decode(other.value))

    def may_both_be_right(self, one: Outcome, other: Outcome) -> bool:
        return self.oracle.agree(one, other)

    def _require_comparable_answers(self) -> None:
        lists_several = any(len(set(case[1:])) > 1 for case in self.listed.values())
        if lists_several and not (self.task.checker or self.any_answer):
            raise Unfuzzable(Status.SKIPPED, f"it allows several answers (a test lists them), so {KEEPS_BASE_TESTS}")

    def _seed_inputs(self, driven: Driven) -> tuple[list[str], list[str]]:
        self._require_comparable_answers()
        given = seeds.stdin_seeds(self.task)
        # A reference that differs from its own examples is wrong, or shows that the task allows other answers.
        if given and (fault := self.reference_fault(may_build=True)):
            raise Unfuzzable(Status.ERROR, fault)
        return given, []


def _is_made_up(word: str) -> bool:
    """Whether an output of one word may be a text that the program put together."""
    return not word.strip().lstrip("-").replace(".", "").isdecimal() and word.strip().lower() not in ("yes", "no")
