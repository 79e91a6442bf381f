"""What certification keeps: how programs did on blocks of drawn tests, and the studies made from that."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence

from fuzzeval.engine.certify.model import Marked
from fuzzeval.engine.model.grade import Failure
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.session import Store


def models_of(store: Store, sample_ids: Sequence[int] | None = None) -> list[str]:
    if sample_ids is None:
        return [row[0] for row in store.db.query("SELECT DISTINCT model FROM tallies ORDER BY model")]
    sql = "SELECT DISTINCT model FROM samples WHERE id IN (SELECT value FROM json_each(?)) ORDER BY model"
    return [row[0] for row in store.db.query(sql, codec.dump(list(sample_ids)))]


def samples_of(store: Store, model: str) -> Iterator[tuple[str, int, int, bool, dict[str, float]]]:
    """Each sample's task, its id, its program's id, whether that holds code, and the scores that its row gave."""
    for task_id, sample_id, program, has_code, measures in store.db.query(
        "SELECT tasks.id, samples.id, program, length(sources.source) > 0, measures FROM samples"
        " JOIN tasks USING (position) JOIN sources USING (program) JOIN texts ON sample = samples.id"
        " WHERE model = ? ORDER BY position, number",
        model,
    ):
        yield task_id, sample_id, program, bool(has_code), json.loads(measures)


def sample_numbers(store: Store, task_id: str, model: str) -> dict[int, int]:
    sql = "SELECT id, number FROM samples WHERE position = ? AND model = ?"
    return dict(store.db.query(sql, store.row(task_id).position, model))


def programs_of(store: Store, task_id: str) -> dict[int, tuple[bool, bytes]]:
    """By id: whether it passes the base tests, and its source."""
    sql = (
        "SELECT programs.id, level >= 1, source FROM programs JOIN sources ON program = programs.id WHERE position = ?"
    )
    return {row[0]: (bool(row[1]), row[2]) for row in store.db.query(sql, store.row(task_id).position)}


def passing(store: Store, program_ids: Sequence[int]) -> frozenset[str]:
    """The ids, as text, of those that pass the core tests."""
    sql = "SELECT id FROM programs WHERE level >= 2 AND id IN (SELECT value FROM json_each(?))"
    return frozenset(str(row[0]) for row in store.db.query(sql, codec.dump(program_ids)))


def task_digests(store: Store, task_id: str) -> tuple[str, str, str]:
    """Of its content, of its decision, and of all that a grade depends on."""
    return tuple(
        store.db.query("SELECT digest, decision_digest, grade_digest FROM tasks WHERE key = ?", task_key(task_id))[0]
    )


def marks(store: Store, plan: str) -> dict[int, str]:
    return dict(store.db.query("SELECT program, marks FROM marks WHERE plan = ?", plan))


def failures(store: Store, plan: str) -> dict[int, Failure]:
    sql = "SELECT id, failure FROM marks JOIN samples USING (program) WHERE plan = ? AND failure != 'null'"
    return {sample_id: Failure(**json.loads(failure)) for sample_id, failure in store.db.query(sql, plan)}


def save_marks(store: Store, plan: str, one: Marked) -> None:
    store.db.execute("REPLACE INTO marks VALUES (?, ?, ?, ?)", plan, int(one.key), one.marks, codec.dump(one.failure))


def study_digest(store: Store, model: str, task_ids: Collection[str]) -> str:
    """It changes when the tests of these tasks do, or the number of their samples."""
    sql = "SELECT key, grade_digest, samples FROM tasks JOIN tallies USING (position) WHERE model = ? ORDER BY position"
    keys = set(map(task_key, task_ids))
    return codec.digest_of(*(tuple(row) for row in store.db.query(sql, model) if row["key"] in keys))


def saved_studies(store: Store) -> list[tuple[int, str, str]]:
    """The id, the model and the score of each study, the latest first."""
    return [tuple(row) for row in store.db.query("SELECT id, model, score FROM studies ORDER BY id DESC")]


def study(store: Store, study_id: int) -> tuple[str, str, str] | None:
    """Its model, the digest that it was saved with, and its JSON."""
    rows = store.db.query("SELECT model, basis, body FROM studies WHERE id = ?", study_id)
    return tuple(rows[0]) if rows else None


def save_study(store: Store, model: str, score: str, task_ids: Collection[str], body: str) -> None:
    with store.transaction():
        digest = study_digest(store, model, task_ids)
        store.db.execute("REPLACE INTO studies VALUES (NULL, ?, ?, ?, ?)", model, score, digest, body)
