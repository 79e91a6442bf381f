"""The store's copy of the decisions that are in force. The TOML files are their home."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fuzzeval.engine.model.decision import UNDECIDED, Decision
from fuzzeval.sessions.store import codec, dispute_digests
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import DecisionNote


class StoredDecision(NamedTuple):
    """What the store holds of one task's decision."""

    key: str
    position: int
    digest: str  # of the part that can change a suite or a grade
    decision_json: str | None
    notes_json: str | None


def set_error(store: Store, error: str) -> None:
    if store.db.query("SELECT 1 FROM session WHERE decisions_error != ?", error):  # Any write migrates an old session.
        store.db.execute("UPDATE session SET decisions_error = ?", error)


def shipped_source(store: Store, key: str) -> str:
    """The named source whose shipped decisions apply to the task. Empty if none do."""
    return store.db.value("SELECT source FROM tasks, session WHERE key = ? AND shipped", key) or ""


def any_shipped_source(store: Store) -> bool:
    return bool(store.db.query("SELECT 1 FROM tasks, session WHERE shipped AND source != '' LIMIT 1"))


def decided_keys(store: Store) -> set[str]:
    return {row[0] for row in store.db.query("SELECT key FROM tasks WHERE decided")}


def held(store: Store, keys: Iterable[str]) -> list[StoredDecision]:
    """For each task that has a decision, or has one of these keys."""
    rows = store.db.query(
        "SELECT key, position, decision_digest, decision, notes FROM tasks LEFT JOIN decisions USING (position)"
        " WHERE decision IS NOT NULL OR key IN (SELECT value FROM json_each(?)) ORDER BY position",
        codec.dump(list(keys)),
    )
    return [StoredDecision(*row) for row in rows]


def update(store: Store, old: StoredDecision, digest: str, decision: Decision, notes: Sequence[DecisionNote]) -> None:
    db, texts = store.db, (codec.dump(decision), codec.dump(notes)) if notes else (None, None)
    # The decisions are compared as values, since an earlier release wrote fewer fields.
    if (digest, decision, texts[1]) == (old.digest, codec.load_decision(old.decision_json), old.notes_json):
        return
    db.execute("DELETE FROM decisions WHERE position = ?", old.position)
    if notes:
        db.execute("INSERT INTO decisions VALUES (?, ?, ?)", old.position, *texts)
    sql = "UPDATE tasks SET decided = ?, decision_digest = ? WHERE position = ?"
    db.execute(sql, decision != UNDECIDED, digest, old.position)
    dispute_digests.refresh(db, old.position)
