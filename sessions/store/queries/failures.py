"""The samples that fail, with what grading recorded of each."""

from __future__ import annotations

from dataclasses import dataclass

from fuzzeval.engine.model.grade import Grade
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.session import Store


@dataclass(frozen=True, slots=True)
class FailingSample:
    """A sample whose current grade is a fail."""

    id: int
    model: str
    program: int  # samples with the same code share one
    grade_digest: str
    grade: Grade


def failing_samples(store: Store, task_id: str, stages: int) -> list[FailingSample]:
    """Those that pass fewer than this many of base, fuzzed and strict. None is stale or without a verdict."""
    rows = store.db.query(
        "SELECT samples.id, model, samples.program, grade_digest, grades.grade FROM samples"
        " JOIN programs ON programs.id = samples.program JOIN grades ON grades.id = programs.grade"
        " WHERE samples.position = ? AND NOT samples.due AND samples.level BETWEEN 0 AND ? ORDER BY samples.id",
        store.row(task_id).position,
        stages - 1,
    )
    return [
        FailingSample(sample, model, program, digest, grade)
        for sample, model, program, digest, text in rows
        if (grade := codec.load_grade(text))
    ]
