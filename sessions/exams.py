"""What a task's samples are held to, as one digest. A grade counts only under the exam that gave it."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

from fuzzeval.engine.fuzz.model import Suite
from fuzzeval.engine.tasks.decision import Decision
from fuzzeval.engine.tasks.model import Task
from fuzzeval.sessions import codec, dockets
from fuzzeval.sessions.database import Database


class Paper(NamedTuple):
    """What an exam is made from, with the large parts still as the store keeps them, for a worker to decode."""

    task_json: str
    suite: Suite | None  # without its tests and its trail
    tests_json: str
    decision: Decision

    def unpacked(self) -> tuple[Task, Suite | None]:
        suite = self.suite and dataclasses.replace(self.suite, tests=codec.load_tests(self.tests_json))
        task = codec.load_task(self.task_json).decided(self.decision)
        if dropped := set(self.decision.dropped_tests):  # The fuzzer never sees the inputs that a source brings.
            extra = tuple(text for text in task.extra_inputs if (text, "") not in dropped)
            task = dataclasses.replace(task, extra_inputs=extra)
            if suite:
                tests = tuple(test for test in suite.tests if (test.input, test.kwargs) not in dropped)
                suite = dataclasses.replace(suite, tests=tests)
        return task, suite


def settle(db: Database, position: int) -> None:
    """Call inside the transaction that changed a task, its suite or its decision. A task being fuzzed has no exam."""
    task = db.query("SELECT tasks.*, grader FROM tasks, session WHERE position = ?", position)[0]
    suite = "" if task["no_fuzz"] else task["suite"]
    exam = codec.digest_of(task["digest"], suite, task["ruling"], task["grader"]) if task["finished"] else ""
    if exam == task["exam"]:
        return
    db.execute("UPDATE tasks SET exam = ? WHERE position = ?", exam, position)
    db.execute("UPDATE programs SET due = 1 WHERE position = ? AND NOT due", position)
    db.execute(
        "UPDATE programs SET grade = grades.id, level = grades.level, due = 0 FROM grades"
        " WHERE position = ? AND grades.program = programs.id AND grades.exam = ? AND grades.level >= 0",
        *(position, exam),
    )
    dockets.settle(db, position)


def use_grader(db: Database, version: int) -> None:
    with db.transaction():
        if db.query("SELECT grader FROM session")[0][0] != version:
            db.execute("UPDATE session SET grader = ?", version)
            for (position,) in db.query("SELECT position FROM tasks WHERE finished"):
                settle(db, position)
