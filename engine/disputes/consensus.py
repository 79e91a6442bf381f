"""The tests on which most of a task's programs agree on another answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fuzzeval.engine.disputes.model import DisputedTest, DisputeOrigin, DisputesFound, FoundDispute, Voter
from fuzzeval.engine.guest.values.outcomes import FALSE_OBJECT, TRUE_OBJECT, Outcome, Returned
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets.answers import Answers
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.executor import Budget
from fuzzeval.engine.targets.failures import shown

# After _FAULTS_IN_ALL hangs in total, each further program is dropped at its first hang.
_FAULTS_EACH, _FAULTS_IN_ALL = 2, 2
# Small, since a slow program is unlikely to give another answer and is not worth waiting for.
_BUDGET = Budget(200_000, 50_000)

VotersByAnswer = dict[Outcome, list[int]]  # for one test: each other answer, with the voters that give it


def consensus_disputes(target: Target, cases: Sequence[Case], voters: Sequence[Voter]) -> DisputesFound:
    """Find the tests that a majority disputes.

    A voter is not run where its grade already shows the answer, or where no majority is possible.
    """
    majority, faults = len(voters) // 2 + 1, 0
    by_answer: dict[Case, VotersByAnswer] = {case: {} for case in cases}
    failing = sorted((voter for voter in voters if not voter.strict_passed), key=lambda voter: voter.passed)
    failing_core = sum(not voter.passed for voter in failing)
    for at, voter in enumerate(failing):
        to_come = {True: len(failing) - at, False: failing_core - at}
        asked = [
            case
            for case, votes in by_answer.items()
            if (left := to_come[case.tier == Tier.EDGE]) > 0
            and left + max(map(len, votes.values()), default=0) >= majority
        ]
        most_faults = _FAULTS_EACH if faults < _FAULTS_IN_ALL else 1
        with Answers(target, voter.source, most_faults, counted=True) as answers:
            for case, answer in answers.refused(asked, _BUDGET):
                if _is_an_answer(answer):
                    agreeing = next((known for known in by_answer[case] if target.oracle.agree(known, answer)), answer)
                    by_answer[case].setdefault(agreeing, []).append(at)
        faults += len(answers.faults)
    won = [
        (case, answer, agreeing)
        for case in by_answer
        for answer, agreeing in by_answer[case].items()
        if len(agreeing) >= majority
    ]
    if not won:
        return DisputesFound()
    examples = tuple(
        DisputedTest(*case.texts, case.tier, shown(case.expected), shown(answer), len(agreeing), len(voters))
        for case, answer, agreeing in won
    )
    # Of the programs most often in the majority, take the one that differs least on other tests.
    wins = Counter(at for _, _, agreeing in won for at in agreeing)
    differences = Counter(at for votes in by_answer.values() for agreeing in votes.values() for at in agreeing)
    best = max(wins, key=lambda at: (wins[at], -differences[at]))
    return DisputesFound((FoundDispute(DisputeOrigin.SAMPLES, examples, failing[best].source),))


def _is_an_answer(outcome: Outcome) -> bool:
    """Whether an outcome can be voted on. Objects cannot, since two with one description need not be equal."""
    return isinstance(outcome, Returned) and not outcome.value.startswith((TRUE_OBJECT, FALSE_OBJECT))
