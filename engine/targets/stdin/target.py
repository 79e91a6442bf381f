"""A task whose programs read standard input."""

from __future__ import annotations

from collections.abc import Sequence

from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets.base import FuzzingParts
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.process import seeds
from fuzzeval.engine.targets.process.driven import Driven
from fuzzeval.engine.targets.process.target import KEEPS_BASE_TESTS, ProcessTarget
from fuzzeval.engine.targets.searcher import Unfuzzable
from fuzzeval.engine.tasks.several_answers import allows_several_answers


class StdinTarget(ProcessTarget):
    """Gives a program each input on its standard input, and compares what it prints."""

    shrink_rounds = 3  # Every input that is tried costs a process of the reference, and often one of the program.

    def _cases(self, *tiers: Tier) -> list[Case]:
        """The seeds are the base tests themselves, which the program has taken already."""
        return super()._cases(*(tier for tier in tiers if tier is not Tier.SEED))

    def fuzzing(self, settings: Settings, wanted: Sequence[str]) -> FuzzingParts:
        self._require_one_answer()
        return super().fuzzing(settings, wanted)

    def _require_one_answer(self) -> None:
        why = f'"{phrase}"' if (phrase := allows_several_answers(self.task.prompt)) else ""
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
