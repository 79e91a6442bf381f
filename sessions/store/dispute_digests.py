"""What a task's disputes depend on, as one digest. Those found under another digest no longer count."""

from __future__ import annotations

import json
from typing import Any

from fuzzeval.engine.disputes.model import FEWEST_VOTERS
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.database import Database

_MOST_VOTERS = 99  # Taken in the order of their digests, which makes them a fair sample of more.


def voters_of(db: Database, position: int) -> list[Any]:
    """The id, digest and level of each program that votes. Empty unless most of them fail the suite."""
    sql = "SELECT id, digest, level FROM programs WHERE position = ? AND level >= 1 ORDER BY digest LIMIT ?"
    voters = db.query(sql, position, _MOST_VOTERS)
    failing = sum(voter["level"] < 3 for voter in voters)
    return voters if len(voters) >= FEWEST_VOTERS and 2 * failing > len(voters) else []


def is_contradicted(db: Database, position: int) -> bool:
    """Whether fuzzing the task showed that its reference contradicts an example in its prompt."""
    return bool(db.value("SELECT json_extract(tally, '$.contradicted') FROM tasks WHERE position = ?", position))


def refresh(db: Database, position: int) -> None:
    """Call inside the transaction that changed a task's tests, grades, second reference, disputes or decision."""
    task = db.query(
        "SELECT grade_digest, due, tasks.dispute_digest, search_due, disputes,"
        " second_references.digest AS second, dispute_searches.dispute_digest AS searched FROM tasks"
        " LEFT JOIN second_references USING (key) LEFT JOIN dispute_searches USING (position) WHERE position = ?",
        position,
    )[0]
    digest = ""
    if task["grade_digest"] and not task["due"]:
        voters = [voter["digest"].hex() for voter in voters_of(db, position)]
        if task["second"] or voters or is_contradicted(db, position):
            digest = codec.digest_of(task["grade_digest"], task["second"], *voters)
    searched = bool(digest) and digest == task["searched"]
    fresh = (digest, bool(digest) and not searched, _open_count(db, position) if searched else 0)
    if fresh != (task["dispute_digest"], task["search_due"], task["disputes"]):
        db.execute(
            "UPDATE tasks SET dispute_digest = ?, search_due = ?, disputes = ? WHERE position = ?", *fresh, position
        )


def _open_count(db: Database, position: int) -> int:
    decision = codec.load_decision(db.value("SELECT decision FROM decisions WHERE position = ?", position))
    kept = set(decision.kept_tests)
    disputed = db.query("SELECT examples FROM found_disputes WHERE position = ?", position)
    return sum(any((text, kwargs) not in kept for text, kwargs, *_ in json.loads(row[0])) for row in disputed)
