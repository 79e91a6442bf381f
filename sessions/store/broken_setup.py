"""Withdrawing grades when no reference passes its own tests, since the set-up is then more likely at fault."""

from __future__ import annotations

from fuzzeval.engine.model.grade import NO_REFERENCE
from fuzzeval.sessions.store import dispute_digests
from fuzzeval.sessions.store.reader import StoreReader

# The tasks of this run, and those that earlier runs took from the same datasets. A note is empty where the reference
# passes. A compiled reference is only tried when no sample passes, so there a passing sample is the evidence.
_TASKS = """
    SELECT position, priority >= 0 AS in_run, notes.reason AS note, runs_as_process,
        EXISTS (SELECT 1 FROM tallies WHERE tallies.position = tasks.position AND base_passed) AS has_pass
    FROM tasks LEFT JOIN notes USING (grade_digest)
    WHERE grade_digest != '' AND dataset IN (SELECT dataset FROM tasks WHERE priority >= 0)
"""
_ERROR = (
    "no reference passes its own tests, so the set-up may be at fault. "
    "Mend the tasks, or leave out their references to grade on their tests alone"
)


def withdraw_grades(store: StoreReader) -> None:
    """Call in the transaction that ends a run. The grades become errors, which the next run tries again."""
    db = store.db
    if not db.query("SELECT 1 FROM notes WHERE reason NOT IN ('', ?) LIMIT 1", NO_REFERENCE):
        return
    tasks = db.query(_TASKS)
    if any(task["note"] == "" or (task["runs_as_process"] and task["has_pass"]) for task in tasks):
        return
    failing = [task for task in tasks if task["in_run"] and task["note"] not in (None, NO_REFERENCE)]
    unchecked = [task for task in tasks if task["in_run"] and task["note"] in (None, NO_REFERENCE)]
    if not failing:
        return
    if any(task["has_pass"] for task in unchecked):
        unchecked = []
    for task in failing + unchecked:
        graded = "SELECT grade FROM programs WHERE position = ? AND level >= 0"
        sql = f"UPDATE grades SET level = -1, grade = 'null', unsafe = 0, error = ? WHERE id IN ({graded})"
        db.execute(sql, _ERROR, task["position"])
        db.execute("UPDATE programs SET level = -1 WHERE position = ? AND level >= 0", task["position"])
        dispute_digests.refresh(db, task["position"])
