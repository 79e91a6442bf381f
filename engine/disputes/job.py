"""The job that searches one task for disputes."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass

from fuzzeval.engine.disputes.consensus import consensus_disputes
from fuzzeval.engine.disputes.model import (
    FEWEST_VOTERS,
    DisputedTest,
    DisputeOrigin,
    DisputesFound,
    FoundDispute,
    SecondReference,
    Voter,
)
from fuzzeval.engine.disputes.second import second_reference_disputes
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Status, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.contradictions import contradictions
from fuzzeval.engine.targets.large import LargeTests


@dataclass(frozen=True, slots=True)
class DisputeJob:
    """A job that looks for tests on which the prompt or other programs contradict the reference."""

    task: Task
    suite: Suite | None
    second: SecondReference | None
    voters: tuple[Voter, ...]
    with_prompt: bool = False

    def run(self, servers: Servers) -> Generator[DisputesFound, None, None]:
        parts = []
        with target_for(servers, self.task, self.suite) as target:
            try:
                # An input from the source may also be in the suite. The more trusted tier comes first, and is kept.
                by_input: dict[Texts, Case] = {}
                for case in (case for batch in (*target.core, *target.edge) for case in batch.cases):
                    by_input.setdefault(case.texts, case)
                cases = list(by_input.values())
                if self.with_prompt:
                    parts.append(_prompt_disputes(target, self.suite or Suite(Status.ERROR)))
                if self.second:
                    parts.append(second_reference_disputes(target, cases + LargeTests(target).whole(), self.second))
                if len(self.voters) >= FEWEST_VOTERS:
                    parts.append(consensus_disputes(target, cases, self.voters))
            except RemoteFault as fault:
                parts.append(DisputesFound(note=str(fault)))
        disputes = tuple(dispute for part in parts for dispute in part.disputes)
        yield DisputesFound(disputes, "; ".join(part.note for part in parts if part.note))


def _prompt_disputes(target: Target, suite: Suite) -> DisputesFound:
    tiers = {(test.input, test.kwargs): test.tier.value for test in suite.tests}
    examples = tuple(
        DisputedTest(*one.texts, tiers.get(one.texts, Tier.SEED.value), one.of_reference, one.of_prompt)
        for one in contradictions(target, suite)
    )
    return DisputesFound((FoundDispute(DisputeOrigin.PROMPT, examples, ""),) if examples else ())
