"""Asking a teacher for the rules and checkers that a session's tasks lack, and keeping those that hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from fuzzeval.engine.llm.errors import RequestFailed
from fuzzeval.engine.llm.teacher import Teacher
from fuzzeval.engine.model.task import task_key
from fuzzeval.engine.proposals.job import ProposalJob, Tried
from fuzzeval.engine.proposals.questions import RESPONSE_FORMAT, Proposal, code_in, questions_about
from fuzzeval.sessions.decisions.applying import apply, read_teachers
from fuzzeval.sessions.decisions.editing import Changes, edited
from fuzzeval.sessions.decisions.reading import text_of
from fuzzeval.sessions.outputs import write_text
from fuzzeval.sessions.store import own_files
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.work.coordinator import Workers, run_batch
from fuzzeval.sessions.workers.assignment import Assignment, Lost

_TASKS_AT_ONCE = 64  # The file is written after each such group, so an interruption loses little.
_HEADING = (
    "# What a teacher proposed. decisions.toml overrides it. Delete a task's table to have it asked about again.\n"
)


class Consulted(NamedTuple):
    """What came of asking a teacher."""

    accepted: int = 0
    refused: int = 0
    problems: tuple[str, ...] = ()  # about the tasks that got no reply, which the next run asks about again


class _Trial(Assignment):
    def __init__(self, store: Store, task_id: str, proposals: Sequence[Proposal]) -> None:
        self._store, self.label, self._proposals = store, task_id, tuple(proposals)
        self.tried: Sequence[Tried] = ()

    def job(self) -> ProposalJob:
        return ProposalJob(self._store.task(self.label), self._proposals)

    def record(self, event: object) -> None:
        if isinstance(event, Lost):
            self.tried = [Tried(one, event.reason) for one in self._proposals]
        elif isinstance(event, tuple):
            self.tried = event


def consult(
    store: Store,
    task_ids: Sequence[str],
    teacher: Teacher,
    workers: Workers,
    on_beat: Callable[[], None] = lambda: None,
) -> Consulted:
    """Each task is asked about once in a session. Raises EndpointError if the teacher cannot be used at all."""
    asked, problems, tried = read_teachers(store), list[str](), list[Tried]()
    new = [task_id for task_id in task_ids if task_key(task_id) not in asked]
    for start in range(0, len(new), _TASKS_AT_ONCE):
        if trials := _trials(store, new[start : start + _TASKS_AT_ONCE], teacher, problems):
            run_batch(store, workers, trials, on_beat)
            _save(store, {trial.label: _table(trial.tried, teacher.model) for trial in trials})
            tried += (one for trial in trials for one in trial.tried)
    refused = sum(bool(one.fault) for one in tried)
    return Consulted(len(tried) - refused, refused, tuple(problems))


def _trials(store: Store, task_ids: Sequence[str], teacher: Teacher, problems: list[str]) -> list[_Trial]:
    replies = {
        task_id: [
            (one.sentence, teacher.ask(one.prompt, RESPONSE_FORMAT)) for one in questions_about(store.task(task_id))
        ]
        for task_id in task_ids
    }
    trials = []
    for task_id, asked in replies.items():
        try:
            if proposals := [Proposal(sentence, code_in(reply.result())) for sentence, reply in asked]:
                trials.append(_Trial(store, task_id, proposals))
        except RequestFailed as error:
            problems.append(f"{task_id}: the teacher gave no reply. {error}")
    return trials


def _table(tried: Sequence[Tried], model: str) -> Changes:
    accepted = [proposal for proposal, fault in tried if not fault]
    refusals = (
        f'Its rule for "{proposal.sentence}" was refused: {fault}.'
        if proposal.sentence
        else f"Its checker was refused: {fault}."
        for proposal, fault in tried
        if fault
    )
    return {
        "rules": tuple((sentence, code) for sentence, code in accepted if sentence) or None,
        "checker": next((f"{code}\n" for sentence, code in accepted if not sentence), None),
        "reason": " ".join((f"Proposed by {model}.", *refusals)).encode(errors="replace").decode(),
    }


def _save(store: Store, tables: dict[str, Changes]) -> None:
    path = store.folder / own_files.PROPOSALS
    with store.transaction():
        write_text(path, edited(path, text_of(path) or _HEADING, tables), updates=path)
        apply(store)
