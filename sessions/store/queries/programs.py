"""Writing samples, their programs and their grades, and finding the programs that are due to be graded."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from fuzzeval.engine.model.grade import Graded, TaskNote
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.store import codec, dispute_digests
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import QueuedTask

if TYPE_CHECKING:  # A run without samples starts without their readers.
    from fuzzeval.engine.samples.extract import Extracted
    from fuzzeval.engine.samples.reader import Sample

_ERROR_LEVEL = -1


def add_sample(store: Store, identity: bytes, sample: Sample, position: int, program: Extracted, measures: str) -> int:
    """Returns its id. A sample whose identity is known keeps its id, and takes the new program and measures."""
    db = store.db
    identity += position.to_bytes(4)  # A bare number may name another task when the sources differ.
    if known := db.query("SELECT id FROM samples WHERE identity = ?", identity):
        _set_program(store, known[0][0], position, program)
        db.execute("UPDATE texts SET measures = ?1 WHERE sample = ?2 AND measures != ?1", measures, known[0][0])
        return int(known[0][0])
    sample_id = db.insert(
        "INSERT INTO samples (identity, position, model, number, program, due) VALUES (?1, ?2, ?3,"
        " 1 + coalesce((SELECT samples FROM tallies WHERE position = ?2 AND model = ?3), 0), ?4, 1)",
        *(identity, position, sample.model, _program_id(store, position, program.source)),
    )
    given = (codec.dump_text(sample.text), sample.is_completion, sample.language, program.note, measures)
    db.execute("INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?)", sample_id, *given)
    return sample_id


def of_sample(store: Store, identity: bytes, position: int) -> int | None:
    """The id of the program of the sample that `add_sample` was given with these."""
    found: int | None = store.db.value(
        "SELECT program FROM samples WHERE identity = ?", identity + position.to_bytes(4)
    )
    return found


def replace_outdated(store: Store, extract: Callable[[str, str, bool, str], Extracted]) -> None:
    """`extract` is given a changed task's key, and a sample's text, whether that is a completion, and its language."""
    db = store.db
    for position, key in db.query("SELECT position, key FROM tasks WHERE outdated"):
        with db.transaction():
            for (sample,) in db.query("SELECT id FROM samples WHERE position = ?", position):
                sql = "SELECT text, is_completion, language FROM texts WHERE sample = ?"
                text, continues, language = db.query(sql, sample)[0]
                _set_program(store, sample, position, extract(key, codec.load_text(text), bool(continues), language))
            db.execute("UPDATE tasks SET outdated = 0 WHERE position = ?", position)


def _set_program(store: Store, sample_id: int, position: int, program: Extracted) -> None:
    program_id = _program_id(store, position, program.source)
    store.db.execute("UPDATE samples SET program = ?1 WHERE id = ?2 AND program != ?1", program_id, sample_id)
    store.db.execute("UPDATE texts SET note = ?1 WHERE sample = ?2 AND note != ?1", program.note, sample_id)


def _program_id(store: Store, position: int, source: str) -> int:
    data = codec.dump_text(source)
    digest = hashlib.sha256(data).digest()
    if known := store.db.query("SELECT id FROM programs WHERE position = ? AND digest = ?", position, digest):
        return int(known[0][0])
    program_id = store.db.insert("INSERT INTO programs (position, digest) VALUES (?, ?)", position, digest)
    store.db.execute("INSERT INTO sources VALUES (?, ?)", program_id, data)
    return program_id


def count_due(store: Store, task_id: str) -> int:
    return int(store.db.value("SELECT due FROM tasks WHERE key = ?", task_key(task_id)))


def due(store: Store, task_id: str, limit: int) -> list[int]:
    """The ids of a task's first programs that are to be graded."""
    sql = "SELECT id FROM programs WHERE position = (SELECT position FROM tasks WHERE key = ?) AND due ORDER BY id"
    return [row[0] for row in store.db.query(f"{sql} LIMIT ?", task_key(task_id), limit)]


def sources(store: Store, program_ids: Iterable[int]) -> tuple[tuple[str, str], ...]:
    """Each id as text, with the source, as jobs take them. Empty programs come first, as in a job's events."""
    rows = store.db.query(
        "SELECT program, source FROM sources WHERE program IN (SELECT value FROM json_each(?))"
        " ORDER BY length(source) > 0, program",
        codec.dump(list(program_ids)),
    )
    return tuple((str(program), codec.load_text(source)) for program, source in rows)


def is_current(store: Store, task: QueuedTask) -> bool:
    """Whether a grade that is made under this digest still counts."""
    sql = "SELECT 1 FROM tasks WHERE key = ? AND grade_digest = ?"
    return bool(store.db.query(sql, task_key(task.task_id), task.grade_digest))


def save_grades(store: Store, events: Sequence[tuple[QueuedTask, Graded | TaskNote]]) -> None:
    """Grades for a task that has changed since they were asked for are dropped."""
    with store.transaction():
        current = {task for task in {task for task, _ in events} if is_current(store, task)}
        for task, event in events:
            if isinstance(event, TaskNote):
                save_note(store, task.grade_digest, event.reason)
            elif task in current:
                _save_grade(store, task.grade_digest, event)
        queue_dispute_searches(store, (task.task_id for task in current))


def queue_dispute_searches(store: Store, task_ids: Iterable[str]) -> None:
    """Queue a search for each of these tasks whose programs are all graded, and mostly fail its suite."""
    for task_id in task_ids:
        for (position,) in store.db.query("SELECT position FROM tasks WHERE key = ? AND NOT due", task_key(task_id)):
            dispute_digests.refresh(store.db, position)


def save_program(store: Store, task: QueuedTask, source: str, graded: Graded) -> None:
    """Store a program with its grade, ahead of the samples that hold it, unless its task has changed since."""
    sql = "SELECT position FROM tasks WHERE key = ? AND grade_digest = ?"
    for (position,) in store.db.query(sql, task_key(task.task_id), task.grade_digest):
        program = str(_program_id(store, position, source))
        _save_grade(store, task.grade_digest, Graded(program, graded.grade, graded.error))


def _save_grade(store: Store, digest: str, graded: Graded) -> None:
    db, grade, program = store.db, graded.grade, int(graded.key)
    level = [grade.base_passed, grade.passed, grade.strict_passed].count(True) if grade else _ERROR_LEVEL
    db.execute(
        "REPLACE INTO grades (program, grade_digest, level, grade, error, unsafe) VALUES (?, ?, ?, ?, ?, ?)",
        *(program, digest, level, codec.dump(grade), graded.error, bool(grade and grade.passed and grade.unsafe)),
    )
    db.execute("UPDATE programs SET grade = last_insert_rowid(), level = ?, due = 0 WHERE id = ?", level, program)


def save_note(store: Store, digest: str, reason: str) -> None:
    """What a job had to say of a task as a whole, under the digest of all that the job depended on."""
    store.db.execute("REPLACE INTO notes VALUES (?, ?)", digest, reason)


def note(store: Store, digest: str) -> str:
    return store.db.value("SELECT reason FROM notes WHERE grade_digest = ?", digest) or ""
