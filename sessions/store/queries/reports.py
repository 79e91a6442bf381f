"""The lists and counts that only a report needs."""

from __future__ import annotations

from collections.abc import Iterator

from fuzzeval.engine.guest.values.shape import GIVES, IN_DOUBT
from fuzzeval.engine.model.grade import HUNT, Grade
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.session import Store


def excluded_inputs(store: Store) -> list[tuple[str, int, int]]:
    """Each task that has any, with its numbers of timeouts and of flaky inputs."""
    return store.db.query("SELECT id, timeouts, flaky FROM tasks WHERE timeouts OR flaky ORDER BY position")


def sentences(store: Store) -> Iterator[tuple[str, str, str, bool]]:
    """Each sentence that was read from a statement: its task, its text, what follows, and whether it is in doubt."""
    rows = store.db.query("SELECT id, trail FROM tasks JOIN suites USING (position) ORDER BY position")
    for task_id, trail in rows:
        for fact in codec.load_trail(trail, ()).domain:
            sentence, gives, outcome = fact.holds.rpartition(GIVES)
            if gives:
                yield task_id, sentence, outcome, fact.origin == IN_DOUBT


def grading_errors(store: Store) -> list[tuple[str, str, int, str]]:
    """The task, model and number of each sample that could not be graded, and why."""
    return store.db.query(
        "SELECT tasks.id, model, number, error FROM samples JOIN tasks USING (position) JOIN programs"
        " ON programs.id = samples.program JOIN grades ON grades.id = programs.grade"
        " WHERE samples.level < 0 AND NOT samples.due"
    )


def tasks_without_samples(store: Store) -> list[tuple[str, str]]:
    """Each model with each task that it has no sample for, in the datasets that it has some for."""
    return store.db.query(
        "SELECT model, id FROM (SELECT DISTINCT model, dataset FROM tallies JOIN tasks USING (position)) AS tried"
        " JOIN tasks USING (dataset) WHERE NOT EXISTS"
        " (SELECT 1 FROM tallies WHERE position = tasks.position AND model = tried.model) ORDER BY model, position"
    )


def results_digest(store: Store) -> str:
    """Equal for sessions with the same tasks, suites and decisions."""
    return codec.digest_of(
        *map(tuple, store.db.query("SELECT key, digest, suite, decision_digest FROM tasks ORDER BY key"))
    )


def caught_by_hunt(store: Store) -> dict[str, int]:
    """By model, the samples that pass their suite and fail on an input that the hunt found."""
    sql = (
        "SELECT model, count(*) FROM samples JOIN programs ON programs.id = samples.program"
        " JOIN grades ON grades.id = programs.grade WHERE samples.level = 1 AND NOT samples.due"
        " AND json_extract(grades.grade, '$.failure.tier') = ? GROUP BY model"
    )
    return dict(store.db.query(sql, HUNT))


def sampled_tasks(store: Store) -> tuple[int, int]:
    """How many tasks have samples, and how many of those have no fuzzed suite in use."""
    sql = "SELECT count(*), total(no_fuzz OR NOT tests) FROM tasks WHERE position IN (SELECT position FROM tallies)"
    tasks, unfuzzed = store.db.query(sql)[0]
    return tasks, int(unfuzzed)


def current_grades(store: Store, task_id: str) -> Iterator[tuple[str, Grade]]:
    """The model and the grade of each of a task's graded samples."""
    for model, text in store.db.query(
        "SELECT model, grades.grade FROM samples JOIN programs ON programs.id = samples.program"
        " JOIN grades ON grades.id = programs.grade WHERE samples.position = ? AND NOT samples.due",
        store.row(task_id).position,
    ):
        if grade := codec.load_grade(text):
            yield model, grade
