"""What triage finds out about one task in jails, as it is kept in the session."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from fuzzeval.engine.model.suite import Finding, FindingKind, Tally
from fuzzeval.engine.triage.model import FlakyDiagnosis, Proposal, Remedy, TimeoutDiagnosis, best
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.queries import reviews as stored
from fuzzeval.sessions.store.session import Store

GroupKey = tuple[FindingKind, str, int]  # with the cause and the line


@dataclass(frozen=True, slots=True)
class Check:
    """What fuzzing the task once more gave, with its decision and under a new seed."""

    tally: Tally
    findings: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Why the smallest input of one group of findings is no test."""

    group: GroupKey
    timeout: TimeoutDiagnosis | None = None
    flaky: FlakyDiagnosis | None = None
    error: str = ""  # why the task's code could not be examined


@dataclass(frozen=True, slots=True)
class Review:
    """A task's check, diagnoses and remedies so far."""

    check: Check | None = None
    diagnoses: tuple[Diagnosis, ...] = ()
    proposal: Proposal | None = None
    remedies: dict[FindingKind, tuple[Remedy, ...]] = field(default_factory=dict)
    tried: tuple[FindingKind, ...] = ()  # those whose remedies have all been tried
    done: bool = False
    error: str = ""  # why it stopped short, which is FuzzEval's fault or the machine's

    def diagnosis(self, group: GroupKey) -> Diagnosis | None:
        return next((one for one in self.diagnoses if one.group == group), None)

    def recommended(self, kind: FindingKind) -> Remedy | None:
        return best(self.remedies[kind]) if kind in self.tried else None


UNREVIEWED = Review()


def load_review(store: Store, basis: str) -> Review:
    text = stored.load(store, basis)
    return codec.typed(Review, json.loads(text)) if text else UNREVIEWED
