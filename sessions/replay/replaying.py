"""Running one candidate on chosen inputs of a session's task, with all the evidence."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.grade.workbench import Workbench
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.model.grade import Attempt, Failure, Grade, Verdict
from fuzzeval.sessions.store.grades import Grades, SampleDetail, SampleFilter
from fuzzeval.sessions.store.session import Store

_MODELS_NAMED = 8


@dataclass(frozen=True, slots=True)
class Replay:
    """What came of running one candidate on chosen inputs."""

    passed: bool
    attempts: list[Attempt]
    grade: Grade | None = None  # on the whole suite, if it was run
    shrunk: Failure | None = None  # if a simpler input fails too; its attempt comes first

    @property
    def failing(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.fails]


def replay(
    bench: Workbench,
    source: str,
    inputs: Sequence[Texts],
    *,
    suite: bool = False,
    shrink: bool = False,
    first: Collection[Texts] = (),
) -> Replay:
    """With no inputs the suite is run, and a failure of the suite is run again for its output and traceback."""
    if not source:
        return Replay(False, [], Grade(Verdict.NO_CODE, detail="no program was found in the text"))
    grade = bench.grade(source) if suite or not inputs else None
    found = [(grade.failure.input, grade.failure.kwargs)] if grade and grade.failure else []
    chosen = dict.fromkeys([*found, *sorted(inputs, key=lambda texts: texts not in first)])
    attempts = list(bench.run(source, list(chosen)))
    # As in grading, an edge test that the suite turns up is shown, and fails nobody.
    passed = (not grade or grade.passed) and not any(
        one.fails and (one.input, one.kwargs) in inputs for one in attempts
    )
    if shrink and (failing := next((one for one in attempts if one.fails), None)):
        shrunk = bench.shrink(source, (failing.input, failing.kwargs))
        if shrunk and shrunk.shrunk_from:
            texts = (shrunk.input, shrunk.kwargs)
            others = [attempt for attempt in attempts if (attempt.input, attempt.kwargs) != texts]
            return Replay(passed, [*bench.run(source, [texts]), *others], grade, shrunk)
    return Replay(passed, attempts, grade)


def find_sample(store: Store, task_id: str, number: int, model: str | None) -> SampleDetail:
    grades = Grades(store)
    rows = grades.numbered(task_id, number, model)
    if len(rows) == 1:
        return grades.detail(rows[0].id)
    counts = {rate.name: grades.count(SampleFilter(task_id, rate.name)) for rate in grades.by_model()}
    held = [f"1 to {count:,} of {name}" for name, count in counts.items() if count]
    there = f"It has samples {', '.join(held[:_MODELS_NAMED])}{', …' if len(held) > _MODELS_NAMED else ''}."
    if rows:
        raise InputError(f"{task_id} has a sample {number} of several models. {there} Choose one with --model.")
    raise InputError(f"{task_id} has no such sample. {there if held else 'Add some with `fuzzeval-tui grade`.'}")
