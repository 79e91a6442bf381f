"""A study is one model's samples, labelled and scored. Any target can be certified from it without running anything."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fuzzeval.engine.certify.bounds import lower
from fuzzeval.engine.certify.certificate import Certificate, certify
from fuzzeval.engine.certify.confidence import UNREADABLE
from fuzzeval.engine.certify.evaluation import splits_of
from fuzzeval.engine.certify.model import SMALL_TESTS, CertifySettings, DrawBlock, RiskTarget, ScoredSample
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.grade import Failure
from fuzzeval.sessions.certify.cohort import Cohort, blocks_for, require_score
from fuzzeval.sessions.certify.marks import Marks, OnProgress, Programs
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.queries import certification
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.coordinator import Workers
from fuzzeval.sessions.workers.isolation import choose_isolation

_LABEL_BLOCKS = (DrawBlock.LABEL, DrawBlock.EVALUATION)
_FAULTS_NAMED = 3


@dataclass(frozen=True, slots=True)
class Study:
    """One model's samples, each with a label and a score."""

    model: str
    protocol: CertifySettings
    tasks: dict[str, list[ScoredSample]]
    left_out: dict[str, str]  # the tasks that give no labels, with the reason
    unscored: dict[str, str]  # the tasks whose samples all score minus infinity, with the reason
    stale: bool = False  # some task's tests or samples have changed since

    def certificate(self, target: RiskTarget | None = None) -> Certificate:
        protocol = replace(self.protocol, target=target) if target else self.protocol
        return certify(list(self.tasks.values()), protocol, self.model)


class Labelled(NamedTuple):
    """A sample of a study, with the simplest test that it fails."""

    task_id: str
    number: int
    entry: ScoredSample
    failure: Failure | None


class Offer(NamedTuple):
    """A score that a model's samples can give."""

    model: str
    score: str
    study_id: int  # 0 if there is no study of it yet


def conduct(
    store: Store, cohort: Cohort, protocol: CertifySettings, workers: Workers, on_progress: OnProgress
) -> Study:
    """Label and score a cohort whose tasks are fuzzed and graded, and save the study."""
    require_score(protocol.score, cohort.scores_offered())
    marks, own_blocks = Marks(store, protocol), blocks_for(protocol.score)
    tested: Programs | None = None
    # A task that turns out to give no labels changes the splits, and so which samples they test.
    while tested != (tested := _tested_programs(cohort, protocol, marks)):
        # The score's block is first, so that a program that keeps state meets it as it will in `select`.
        wanted: dict[DrawBlock, Programs] = dict.fromkeys([*own_blocks, DrawBlock.LABEL], cohort.programs)
        marks.make(wanted | {DrawBlock.EVALUATION: tested}, workers, on_progress)
    study = Study(cohort.model, protocol, {}, {}, {})
    for task_id in cohort.tasks:
        if fault := _label_fault(marks, task_id):
            study.left_out[task_id] = fault
            continue
        study.tasks[task_id] = list(_entries(store, cohort, task_id, protocol, marks))
        if fault := "".join(marks.fault(task_id, block) for block in own_blocks):
            study.unscored[task_id] = fault
    if not study.tasks:
        faults = "; ".join(f"{task_id}: {fault}" for task_id, fault in list(study.left_out.items())[:_FAULTS_NAMED])
        raise InputError(f"No task gives labels, which need a reference that can be fuzzed ({faults}).")
    body = codec.dump([protocol, study.tasks, study.left_out, study.unscored])
    certification.save_study(store, cohort.model, protocol.score, cohort.tasks, body)
    return study


def _label_fault(marks: Marks, task_id: str) -> str:
    return marks.fault(task_id, DrawBlock.LABEL) or marks.fault(task_id, DrawBlock.EVALUATION)


def _tested_programs(cohort: Cohort, protocol: CertifySettings, marks: Marks) -> Programs:
    """Those that need the evaluation block. Each task has one at least, so that it is known whether it gives one."""
    tasks = {task_id: members for task_id, members in cohort.tasks.items() if not _label_fault(marks, task_id)}
    tested = {member.id for _, test in splits_of(list(tasks.values()), protocol) for member in test}
    return {
        task_id: {member.program for member in members if member.id in tested} or {members[0].program}
        for task_id, members in tasks.items()
    }


def _entries(
    store: Store, cohort: Cohort, task_id: str, protocol: CertifySettings, marks: Marks
) -> Iterator[ScoredSample]:
    label, evaluation = (marks.of(task_id, block) for block in _LABEL_BLOCKS)
    programs = certification.programs_of(store, task_id)
    reference = codec.dump_text(store.task(task_id).reference.strip())
    for member, score in zip(cohort.tasks[task_id], cohort.scores(task_id, protocol.score, marks), strict=True):
        (base_passed, source), own = programs[member.program], label[member.program]
        evaluated = evaluation[member.program].count("1") if member.program in evaluation else None
        passes = (own.count("1"), own[:SMALL_TESTS].count("1"), evaluated)
        yield ScoredSample(member.id, score, *passes, source.strip() == reference, base_passed)


def load(store: Store, study_id: int) -> Study | None:
    if not (stored := certification.study(store, study_id)):
        return None
    model, digest, body = stored
    protocol, tasks, left_out, unscored = json.loads(body)
    return Study(
        model,
        CertifySettings(**protocol | {"target": RiskTarget(**protocol["target"])}),
        {task_id: [ScoredSample(*entry) for entry in entries] for task_id, entries in tasks.items()},
        left_out,
        unscored,
        stale=digest != certification.study_digest(store, model, [*tasks, *left_out]),
    )


def offers(store: Store) -> list[Offer]:
    known = {(model, score): study_id for study_id, model, score in certification.saved_studies(store)}
    return [
        Offer(model, score, known.get((model, score), 0))
        for model in certification.models_of(store)
        for score in Cohort(store, model).scores_offered()
    ]


def take_up(store: Store, offer: Offer, on_progress: OnProgress) -> Study:
    """The saved study if it still holds, or else a new one."""
    before = load(store, offer.study_id)
    if before and not before.stale:
        return before
    cohort, work_queue = Cohort(store, offer.model), WorkQueue(store)
    if any(map(work_queue.has_work, cohort.tasks)):
        raise InputError("Some of these samples are still to be graded. Try again when the run has finished.")
    workers = Workers(choose_isolation(None, store.overview().isolation))
    return conduct(store, cohort, before.protocol if before else CertifySettings(offer.score), workers, on_progress)


def labelled(store: Store, study: Study) -> Iterator[Labelled]:
    marks = Marks(store, study.protocol)
    for task_id, entries in study.tasks.items():
        numbers = certification.sample_numbers(store, task_id, study.model)
        failures = marks.failures(task_id)
        yield from (Labelled(task_id, numbers[entry.id], entry, failures.get(entry.id)) for entry in entries)


def label_rows(store: Store, study: Study, certificate: Certificate) -> Iterator[dict[str, Any]]:
    protocol = study.protocol
    for task_id, number, entry, failure in labelled(store, study):
        yield {
            "task_id": task_id,
            "model": study.model,
            "sample": number,
            "entailed": certificate.entails(entry),
            "passes": entry.label_passes,
            "tests": protocol.tests,
            "pass_rate": entry.label_passes / protocol.tests,
            "lower_bound": lower(entry.label_passes, protocol.tests, protocol.target.label_error),
            "score": None if entry.score == UNREADABLE else entry.score,
            "accepted": certificate.selector.accepts(entry.score),
            "failure": failure,
        }
