"""What triage has found out about each task, and the figures from before its decision."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from fuzzeval.engine.model.suite import Finding, FindingKind, Tally
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.session import Store

_KEPT_FOR_A_TASK = 8


class Passes(NamedTuple):
    """Counts of a task's samples."""

    graded: int = 0
    base: int = 0  # pass the base tests
    fuzzed: int = 0  # pass the generated tests too


class Baseline(NamedTuple):
    """A task before its decision first changed."""

    basis: str  # of its review at that time
    tally: Tally
    timeouts: tuple[Finding, ...]
    graded: int
    passed: int


def are_kept(store: Store) -> bool:
    """An older format has no such tables, and reading it must not migrate it."""
    return store.db.version > 2


def _task(store: Store, task_id: str) -> Any:
    return store.db.query("SELECT * FROM tasks WHERE key = ?", task_key(task_id))[0]


def _content(task: Any) -> str:
    return codec.digest_of(task["key"], task["digest"], task["settings"], task["shares"])


def basis(store: Store, task_id: str) -> str:
    """A digest of all that the task's review depends on. Empty until the task is fuzzed."""
    task = _task(store, task_id)
    parts = (_content(task), task["decision_digest"], store.decision(task_id).drop)
    return codec.digest_of(*parts) if task["finished"] else ""


def revision(store: Store) -> int:
    return (store.db.value("SELECT max(id) FROM reviews") or 0) if are_kept(store) else 0


def versions(store: Store) -> dict[str, tuple[int, int | None]]:
    """For each task with a timeout, a flaky input or a decision: a value that changes when it or its review does."""
    latest = "(SELECT max(id) FROM reviews WHERE position = tasks.position)" if are_kept(store) else "NULL"
    sql = f"SELECT id, revision, {latest} FROM tasks WHERE timeouts OR flaky OR decided ORDER BY position"
    return {task_id: (own, reviewed) for task_id, own, reviewed in store.db.query(sql)}


def findings(store: Store, position: int) -> list[Finding]:
    rows = store.db.query("SELECT finding FROM findings WHERE position = ? ORDER BY number", position)
    return [codec.load_finding(text) for (text,) in rows]


def passes(store: Store) -> dict[str, Passes]:
    """By task id, for those with a graded sample."""
    sql = "SELECT id, sum(graded), sum(base_passed), sum(passed) FROM tallies JOIN tasks USING (position) GROUP BY id"
    return {task_id: Passes(*counts) for task_id, *counts in store.db.query(sql)}


def load(store: Store, basis: str) -> str | None:
    return store.db.value("SELECT review FROM reviews WHERE basis = ?", basis) if are_kept(store) else None


def save(store: Store, task_id: str, basis: str, review: str) -> None:
    with store.transaction():
        store.db.migrate()
        position = _task(store, task_id)["position"]
        store.db.execute("REPLACE INTO reviews (position, basis, review) VALUES (?, ?, ?)", position, basis, review)
        store.db.execute(
            "DELETE FROM reviews WHERE position = ?1 AND basis NOT IN (SELECT basis FROM baselines)"
            " AND id NOT IN (SELECT id FROM reviews WHERE position = ?1 ORDER BY id DESC LIMIT ?2)",
            *(position, _KEPT_FOR_A_TASK),
        )


def baseline(store: Store, task_id: str) -> Baseline | None:
    task = _task(store, task_id)
    sql = "SELECT basis, tally, timeouts, graded, passed FROM baselines WHERE position = ? AND content = ?"
    rows = store.db.query(sql, task["position"], _content(task)) if are_kept(store) else ()
    for old_basis, tally, timeouts, graded, passed in rows:
        known = tuple(codec.typed(Finding, one) for one in json.loads(timeouts))
        return Baseline(old_basis, Tally(**json.loads(tally)), known, graded, passed)
    return None


def keep_baseline(store: Store, task_id: str) -> None:
    """Call it before a task's decision changes. Only the first call for a fuzzed task counts."""
    task = _task(store, task_id)
    if task["finished"] and task["status"] != "skipped" and baseline(store, task_id) is None:
        store.db.migrate()
        timeouts = [one for one in findings(store, task["position"]) if one.kind is FindingKind.TIMEOUT]
        store.db.execute(
            "REPLACE INTO baselines SELECT ?1, ?2, ?3, ?4, ?5, total(graded), total(passed)"
            " FROM tallies WHERE position = ?1",
            *(task["position"], _content(task), basis(store, task_id), task["tally"], codec.dump(timeouts)),
        )
