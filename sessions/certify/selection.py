"""Applying a saved selector to new samples."""

from __future__ import annotations

import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from fuzzeval.engine.certify.confidence import AGREEMENT, UNREADABLE, measures
from fuzzeval.engine.certify.model import CertifySettings
from fuzzeval.engine.certify.selector import Selector
from fuzzeval.engine.files import write_rows
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.samples.reader import Sample
from fuzzeval.sessions.certify.cohort import Cohort, blocks_for, require_score, scores_offered
from fuzzeval.sessions.certify.marks import Marks, OnProgress
from fuzzeval.sessions.samples.intake import NOT_STORED, SampleFiles
from fuzzeval.sessions.samples.matching import AddedSamples
from fuzzeval.sessions.store.queries.certification import models_of
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.work.coordinator import Workers

Scored = tuple[Sample, float, str]  # with why it has no score, if that is known
_NO_CODE, _NO_TASK = "it holds no code", "no task has its id"


@dataclass(frozen=True, slots=True)
class SelectionSummary:
    """How many samples a selector accepted, and what to beware of."""

    samples: int
    accepted: int
    tasks: int
    tasks_answered: int  # with an accepted sample
    unscored: dict[str, int]  # samples, by reason
    warnings: list[str]  # ways in which these samples differ from those of the calibration


def _holds_code(sample: Sample) -> bool:
    """As extraction would say, whatever the task's function is called."""
    names = re.findall(r"\bdef +(\w+)", sample.text)[-3:] or ["f"]
    stand_ins = (Task("", "", name, preamble=f"def {name}():\n") for name in names)
    return any(extract(task, sample.text, sample.is_completion).source for task in stand_ins)


def score_rows(files: SampleFiles, score: str) -> Iterator[Scored]:
    """For a score that is read from each sample's own row, and so needs no task."""

    measured: set[str] = set()
    for sample in files.samples():
        measured.update(measures(sample.own_fields))
        if score in measured:
            break
    require_score(score, scores_offered(measured, max(files.counts.values())))
    for sample in files.samples():
        if _holds_code(sample):
            yield sample, measures(sample.own_fields).get(score, UNREADABLE), ""
        else:
            yield sample, UNREADABLE, _NO_CODE


def score_by_running(
    store: Store, added: AddedSamples, selector: Selector, workers: Workers, on_progress: OnProgress
) -> Iterator[Scored]:
    """For a score that takes a block of drawn inputs. Each model's samples are compared among themselves."""
    marks = Marks(store, CertifySettings(selector.score, seed=selector.seed))
    found: dict[int, tuple[float, str]] = {}
    cohorts = [Cohort(store, model, added.sample_ids) for model in models_of(store, added.sample_ids)]
    require_score(selector.score, list(dict.fromkeys(name for one in cohorts for name in one.scores_offered())))
    (block,) = blocks_for(selector.score)
    for cohort in cohorts:
        marks.make({block: cohort.programs}, workers, on_progress)
        for task_id, members in cohort.tasks.items():
            fault = marks.fault(task_id, block)
            if not fault and selector.score == AGREEMENT and len(members) < 2:
                fault = "its task has no other sample"
            for member, score in zip(members, cohort.scores(task_id, selector.score, marks), strict=True):
                found[member.id] = (score, fault if member.has_code else _NO_CODE)
    return (
        (sample, *((UNREADABLE, _NO_TASK) if sample_id == NOT_STORED else found[sample_id]))
        for sample, sample_id in zip(added.files.samples(), added.sample_ids, strict=True)
    )


def select(scored: Iterable[Scored], selector: Selector, out: str | None) -> SelectionSummary:
    """Go through the samples once, writing their rows to `out` on the way."""
    sizes: Counter[tuple[str, str]] = Counter()
    answered: Counter[str] = Counter()
    unscored: Counter[str] = Counter()
    with nullcontext() if out is None else write_rows(out) as file:
        for sample, score, reason in scored:
            accepted = selector.accepts(score) and reason not in (_NO_CODE, _NO_TASK)
            sizes[sample.model, sample.task_id] += 1
            answered[sample.task_id] += 1 if accepted else 0
            if score == UNREADABLE:
                unscored[reason or "its score is missing or unreadable"] += 1
            if file:
                results = {"score": None if score == UNREADABLE else score, "accepted": accepted}
                file.add(sample.fields | results)
    counts = (sizes.total(), answered.total(), len(answered), len(+answered))
    return SelectionSummary(*counts, dict(unscored), list(_warnings(selector, sizes)))


def _warnings(selector: Selector, sizes: Counter[tuple[str, str]]) -> Iterator[str]:
    if selector.threshold is None:
        yield "The selector's target was not met, so it abstains on everything."
    if selector.hindsight:
        yield "The selector's target was chosen with the labels in view, so its bound is an estimate and no guarantee."
    if others := sorted({model for model, _ in sizes} - {selector.model}):
        yield (
            f"The selector was calibrated on {selector.model}, and these samples are named {', '.join(others[:5])}. "
            "Its bound holds only if that is the same model, sampled in the same way."
        )
    if selector.score == AGREEMENT and (size := statistics.mode(sizes.values())) != selector.samples_per_task:
        yield (
            f"The selector was calibrated with {selector.samples_per_task:,} samples a task, and these have {size:,}. "
            "Agreement depends on that number, so the bound does not hold."
        )
