"""All that a task's grades depend on, as one digest. A grade given under another digest is stale."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.model.suite import Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.sessions.store import codec, dispute_digests
from fuzzeval.sessions.store.database import Database


class GradingBasis(NamedTuple):
    """What a task's programs are graded on, with the large parts still in the store's text, for a worker to decode."""

    task_json: str
    suite: Suite | None  # without its tests and its trail
    tests_json: str
    decision: Decision
    checks: Checks

    def unpacked(self) -> tuple[Task, Suite | None]:
        suite = self.suite and self.suite.with_tests(codec.load_tests(self.tests_json))
        task = codec.load_task(self.task_json).decided(self.decision)
        if dropped := set(self.decision.dropped_tests):  # The fuzzer never sees the inputs that a source brings.
            extra = tuple(text for text in task.extra_inputs if (text, "") not in dropped)
            task = dataclasses.replace(task, extra_inputs=extra)
            if suite:
                suite = suite.with_tests([test for test in suite.all_tests if (test.input, test.kwargs) not in dropped])
        return task, suite


def refresh(db: Database, position: int) -> None:
    """Call inside the transaction that changed a task, its suite or its decision. An unfinished one has no digest."""
    db.migrate()
    task = db.query(
        "SELECT digest, suite, no_fuzz, tasks.finished, decision_digest, grade_digest, graders.grader, checks,"
        " EXISTS (SELECT 1 FROM programs WHERE position = ?1) AS has_programs"
        " FROM tasks LEFT JOIN graders USING (position), session WHERE position = ?1",
        position,
    )[0]
    suite = "" if task["no_fuzz"] else task["suite"]
    basis = (task["digest"], suite, task["decision_digest"], task["grader"])
    digest = codec.digest_of(*basis, task["checks"]) if task["finished"] else ""
    if digest == task["grade_digest"]:
        return
    db.execute("UPDATE tasks SET grade_digest = ? WHERE position = ?", digest, position)
    if task["has_programs"]:
        if digest and (checks := codec.load_checks(task["checks"])).hunt:
            unhunted = codec.digest_of(*basis, codec.dump_checks(dataclasses.replace(checks, hunt=False)))
            _keep_failures(db, position, unhunted, digest)
        db.execute("UPDATE programs SET due = 1 WHERE position = ? AND NOT due", position)
        db.execute(
            "UPDATE programs SET grade = grades.id, level = grades.level, due = 0 FROM grades"
            " WHERE position = ? AND grades.program = programs.id AND grades.grade_digest = ? AND grades.level >= 0",
            *(position, digest),
        )
    dispute_digests.refresh(db, position)


def _keep_failures(db: Database, position: int, unhunted: str, hunted: str) -> None:
    """Only a program that passes is hunted, so the others keep the grades that they had without the hunt."""
    db.execute(
        "INSERT OR IGNORE INTO grades (program, grade_digest, level, grade, error, unsafe)"
        " SELECT program, ?, grades.level, grades.grade, error, unsafe"
        " FROM programs JOIN grades ON program = programs.id"
        " WHERE position = ? AND grade_digest = ? AND grades.level IN (0, 1)",
        *(hunted, position, unhunted),
    )
    db.execute("INSERT OR IGNORE INTO notes SELECT ?, reason FROM notes WHERE grade_digest = ?", hunted, unhunted)


def use_grader(db: Database, position: int, grader: str) -> None:
    """Say what a task's programs are graded with from now on."""
    with db.transaction():
        db.migrate()
        if not db.query("SELECT 1 FROM graders WHERE position = ? AND grader = ?", position, grader):
            db.execute("REPLACE INTO graders VALUES (?, ?)", position, grader)
            refresh(db, position)
