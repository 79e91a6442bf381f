"""Hearing one task's disputes."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass

from fuzzeval.engine.disputes.consensus import hear_voters
from fuzzeval.engine.disputes.model import FEWEST_VOTERS, Heard, SecondReference, Voter
from fuzzeval.engine.disputes.second import hear_second
from fuzzeval.engine.fuzz.model import Suite
from fuzzeval.engine.grade.exam import Case, Exam
from fuzzeval.engine.jobs import Servers
from fuzzeval.engine.remote import RemoteFault, Texts
from fuzzeval.engine.tasks.model import Task


@dataclass(frozen=True, slots=True)
class DisputeJob:
    task: Task
    suite: Suite | None
    second: SecondReference | None
    voters: tuple[Voter, ...]

    def run(self, servers: Servers) -> Generator[Heard, None, None]:
        parts = []
        with closing(Exam(servers, self.task, self.suite)) as exam:
            try:
                # A source's own input may be in the suite too. The surer tier comes first, and stays.
                by_input: dict[Texts, Case] = {}
                for case in (case for batch in (*exam.core, *exam.edge) for case in batch.cases):
                    by_input.setdefault(case.texts, case)
                cases = list(by_input.values())
                if self.second:
                    parts.append(hear_second(exam, cases, self.second))
                if len(self.voters) >= FEWEST_VOTERS:
                    parts.append(hear_voters(exam, cases, self.voters))
            except RemoteFault as fault:
                parts.append(Heard(note=str(fault)))
        objections = tuple(objection for part in parts for objection in part.objections)
        yield Heard(objections, "; ".join(part.note for part in parts if part.note))
