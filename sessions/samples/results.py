"""What came of one command's samples: a row for each, and a report on them all. Other files' samples play no part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from fuzzeval.engine.files import write_rows
from fuzzeval.engine.libraries import module_needed, module_not_found
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.samples.reader import Sample
from fuzzeval.sessions.decisions.applying import applied
from fuzzeval.sessions.findings.disputes import OpenDisputes, open_disputes
from fuzzeval.sessions.samples.comparing import Difference, difference, pairs
from fuzzeval.sessions.samples.intake import NOT_STORED
from fuzzeval.sessions.samples.matching import AddedSamples
from fuzzeval.sessions.samples.safety import AuditTally, Safety
from fuzzeval.sessions.samples.scoring import Scores, ScoreTally, standards_of
from fuzzeval.sessions.store import pythons
from fuzzeval.sessions.store.grades import Grades, SampleRow
from fuzzeval.sessions.store.session import Store

_EXAMPLES = 5
_RESULTS = ("base_passed", "passed", "strict_passed", "verdict", "failure", "detail", "memory", "msc")
_PROGRAM_RESULTS = ("unsafe", "findings", "audit", "audit_error", "coverage")


@dataclass(frozen=True, slots=True)
class GradingNote:
    """Why a task's samples are held to less than a suite."""

    task_id: str
    reason: str


@dataclass(frozen=True, slots=True)
class Ungraded:
    """A task's samples that have no grade because of one error."""

    task_id: str
    error: str
    samples: int


@dataclass(frozen=True, slots=True)
class Report:
    """All that `grade` says of its samples when it ends."""

    scores: Scores
    datasets: dict[str, Scores]
    models: dict[str, Scores]
    verdicts: dict[str, int]
    safety: Safety | None  # None if no program was to be audited
    lints: int  # samples that have one
    false_passes: int  # pass the base tests, fail ours
    caught_by_hunt: int | None  # those of them that pass their suite; None if none was to be hunted on
    not_hunted: dict[str, int]  # each reason, with the number of samples that pass and could not be hunted on
    examples: list[SampleRow]  # of the false passes, each from another task; the hunt's come first
    missing: list[str]  # tasks with no sample
    unknown: dict[str, int]  # ids that name no task, each with its number of samples
    left_out: int  # samples whose tasks --task did not choose
    errors: list[Ungraded]  # in no score
    notes: list[GradingNote]
    disputes: OpenDisputes
    missing_modules: dict[str, int]  # that this machine lacks, each with the number of samples left without a verdict
    unknown_modules: dict[str, int]  # that are no known library, each with the number of samples that failed for it
    problems: list[str]
    decisions: dict[str, dict[str, Any]]  # those applied, by task
    decisions_error: str  # a mistake that was saved during the run
    sources: list[str]
    unfuzzed: int  # tasks graded under --no-fuzz
    session: str
    isolation: str
    python: str  # the session's `--python`, if it has one
    seed: int
    models_by_dataset: dict[str, dict[str, Scores]] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)  # for each pair of models, standard and k


def report(store: Store, added: AddedSamples, ks: Sequence[int], out: str | None = None) -> Report:
    """Go through the samples once, writing their rows to `out` on the way."""
    match, grades = added.match, Grades(store)
    tally = ScoreTally(grades.beyond_base())
    datasets = {row.id: row.dataset for row in map(store.row, match.task_ids)}
    audits = AuditTally()
    verdicts: Counter[Verdict] = Counter()
    errors: Counter[tuple[str, str]] = Counter()
    modules: Counter[str] = Counter()
    unknown_modules: Counter[str] = Counter()
    not_hunted: Counter[str] = Counter()
    base_passes: Counter[str] = Counter()
    examples: dict[str, SampleRow] = {}
    hunted_examples: dict[str, SampleRow] = {}
    false_passes = caught_by_hunt = left_out = 0
    with nullcontext() if out is None else write_rows(out) as file:
        for sample, row in _paired(grades, added):
            if row is None and sample.task_id not in match.unknown:
                left_out += 1
                continue
            grade, error = row.grade if row and not row.stale else None, ""
            if row:
                tally.add(row.model, datasets[row.task_id], row.task_id, grade)
            if row and grade:
                audits.add(row.task_id, grade)
                verdicts[grade.verdict] += 1
                if grade.base_passed:
                    base_passes[row.task_id] += 1
                if grade.no_hunt:
                    not_hunted[grade.no_hunt] += 1
                if module := module_not_found(grade.detail):
                    unknown_modules[module] += 1
                if grade.base_passed and not grade.passed and grade.verdict is not Verdict.LINT:
                    false_passes += 1
                    caught_by_hunt += grade.is_caught_by_hunt
                    alike = hunted_examples if grade.is_caught_by_hunt else examples
                    if len(alike) < _EXAMPLES:
                        alike.setdefault(row.task_id, row)
            elif row:
                error = row.error or "it has not been graded yet"
                errors[row.task_id, error] += 1
                if module := module_needed(error):
                    modules[module] += 1
            else:
                error = f"no task has the id {sample.task_id}"
            if file:
                results = {name: getattr(grade, name, None) for name in _RESULTS}
                if grade and (grade.language or grade.findings):
                    results |= {name: getattr(grade, name) for name in _PROGRAM_RESULTS}
                if grade and grade.no_hunt:
                    results["no_hunt"] = grade.no_hunt
                file.add(sample.fields | results | ({"error": error} if error else {}))
    overview, scores = store.overview(), tally.overall(ks)
    unfuzzed = len(store.unfuzzed(match.task_ids))
    others = [row for task_id, row in examples.items() if task_id not in hunted_examples]
    return Report(
        scores=replace(scores, ungraded=scores.ungraded + sum(match.unknown.values())),
        datasets=tally.by_dataset(ks),
        models=tally.by_model(ks),
        verdicts={verdict.value: verdicts[verdict] for verdict in Verdict if verdicts[verdict]},
        safety=audits.safety(ks),
        lints=audits.linted,
        false_passes=false_passes,
        caught_by_hunt=caught_by_hunt if store.checks().hunt and unfuzzed < len(match.task_ids) else None,
        not_hunted=dict(not_hunted.most_common()),
        examples=[*hunted_examples.values(), *others][:_EXAMPLES],
        missing=match.missing,
        unknown=match.unknown,
        left_out=left_out,
        errors=[Ungraded(task_id, error, samples) for (task_id, error), samples in errors.items()],
        notes=[GradingNote(task_id, reason) for task_id in match.task_ids if (reason := grades.note(task_id))],
        disputes=open_disputes(store, match.task_ids, base_passes),
        missing_modules=dict(modules.most_common()),
        unknown_modules=dict(unknown_modules.most_common()),
        problems=match.problems,
        sources=list(match.sources),
        unfuzzed=unfuzzed,
        session=str(store.folder),
        isolation=overview.isolation,
        python=pythons.recorded(store),
        decisions=applied(store, match.task_ids),
        decisions_error=overview.decisions_error,
        seed=overview.settings.seed,
        models_by_dataset=tally.by_model_and_dataset(ks),
        differences=[
            found
            for pair in pairs(tally)
            for k in ks
            for standard in standards_of([scores])
            if (found := difference(tally, *pair, standard, k))
        ],
    )


def _paired(grades: Grades, added: AddedSamples) -> Iterator[tuple[Sample, SampleRow | None]]:
    done = 0
    for chunk in added.files.chunks():
        ids = added.sample_ids[done : done + len(chunk)]
        done += len(chunk)
        rows = grades.rows(ids)
        for (_, sample), sample_id in zip(chunk, ids, strict=True):
            yield sample, None if sample_id == NOT_STORED else rows[sample_id]
