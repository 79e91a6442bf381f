"""The hunt on an example that has passed the tests from its reference."""

from __future__ import annotations

from fuzzeval.engine.grade.hunt import hunt
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.verify.model import Origin, VerifyState


def hunted_cases(reference: Target, source: str, state: VerifyState) -> list[Case]:
    """What the hunt finds, if anything. The caller runs it as a test, since `verify` excuses more than `grade` does."""
    *_, last = hunt(reference, source)
    if last.skipped:
        state.notes["no_hunt"] = last.skipped
    failure = last.found and last.found.failure
    cases = reference.answered([(failure.input, "")], Tier.CORE.value) if failure and not failure.kwargs else []
    state.counts[Origin.HUNT] = max(0, last.tried - len(cases))
    return cases
