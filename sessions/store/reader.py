"""Reading a session's tasks and results, which any number of processes may do at once."""

from __future__ import annotations

import dataclasses
import fnmatch
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.model.suite import Comparison, Status, Suite, Tally
from fuzzeval.engine.model.task import Task, task_key
from fuzzeval.sessions.store import codec, grade_digests, lock
from fuzzeval.sessions.store.database import Database
from fuzzeval.sessions.store.views import (
    DecisionNote,
    Event,
    EventKind,
    Overview,
    RunState,
    TaskDetail,
    TaskRow,
    WorkerRow,
)

_PAGE = 500
# The fields of an overview that are columns of `session`.
_AS_STORED = ("isolation", "elapsed_s", "tasks", "finished", "tests", "timeouts", "flaky", "decided", "disputes")


class StoreReader:
    """The queries on a session's tasks. `Store` adds the methods that write."""

    def __init__(self, folder: Path, db: Database) -> None:
        self.folder = folder
        self.db = db

    @property
    def writable(self) -> bool:
        return self.db.writable

    def require_writable(self) -> None:
        """Raises InputError, with the reason, if the session cannot be changed."""
        self.db.require_writable()

    def transaction(self, *, write: bool = True) -> AbstractContextManager[None]:
        """All or nothing for a writer, one moment in time for a reader. An inner one joins the outer."""
        return self.db.transaction(write=write)

    def checks(self) -> Checks:
        return codec.load_checks(self.db.value("SELECT checks FROM session"))

    def uses_shipped_decisions(self) -> bool:
        return bool(self.db.value("SELECT shipped FROM session"))

    def overview(self) -> Overview:
        # Looking on both sides of the read means that a run which starts or ends meanwhile never shows as stopped.
        live = lock.is_held(self.folder)
        run = self.db.query("SELECT * FROM session")[0]
        live = live or lock.is_held(self.folder)
        state = RunState.TRAINING if not live and lock.gives_rewards(self.folder) else _state(run, live)
        return Overview(
            name=self.folder.name,
            state=state,
            settings=codec.load_settings(run["settings"]),
            execs_per_s=run["execs_per_s"] if state is RunState.RUNNING else 0.0,
            workers=tuple(WorkerRow(**worker) for worker in json.loads(run["workers"])) if live else (),
            error=run["error"] if state is RunState.FAILED else "",
            decisions_error=run["decisions_error"],
            **{name: run[name] for name in _AS_STORED},
        )

    def holds_examples(self) -> bool:
        return self.db.version > 1 and bool(self.db.query("SELECT 1 FROM verification"))

    def task_rows(self, since: int = 0) -> tuple[int, list[TaskRow]]:
        """The current revision, and the rows that changed after revision `since`, by position."""
        rows = self.db.query("SELECT * FROM tasks WHERE revision > ? ORDER BY revision", since)
        return rows[-1]["revision"] if rows else since, sorted(map(_task_row, rows), key=lambda row: row.position)

    def task_ids(self) -> Iterator[str]:
        """Every task's id, by position."""
        last = -1
        while page := self.db.query(
            "SELECT position, id FROM tasks WHERE position > ? ORDER BY position LIMIT ?", last, _PAGE
        ):
            yield from (row["id"] for row in page)
            last = page[-1]["position"]

    def select(self, patterns: Sequence[str] = ()) -> tuple[list[str], list[str]]:
        """The ids that match any id or glob, or all of them, and a problem for each pattern that matches none."""
        chosen, unmatched = [], dict.fromkeys(patterns)
        for task_id in self.task_ids():
            matched = [glob for glob in patterns if matches(task_key(task_id), [glob])]
            if matched or not patterns:
                chosen.append(task_id)
            for glob in matched:
                unmatched.pop(glob, None)
        example = next(self.task_ids(), None)
        if example is None:
            fix = (
                "It is one of `verify`; browse it with `open`"
                if self.holds_examples()
                else "Add some with `fuzzeval-tui run SOURCE`"
            )
            raise InputError(f"The session {self.folder} has no tasks. {fix}.")
        problems = [
            f"--task {glob!r} matches no task in {self.folder}. Give an id such as {example}, or a glob with *."
            for glob in unmatched
        ]
        if not chosen:
            raise InputError("\n".join(problems))
        return chosen, problems

    def has_task(self, task_id: str) -> bool:
        return bool(self.db.query("SELECT 1 FROM tasks WHERE key = ?", task_key(task_id)))

    def row(self, task_id: str) -> TaskRow:
        return _task_row(self._find(task_id))

    def task(self, task_id: str) -> Task:
        """With the decision in force."""
        return self.given_task(task_id).decided(self.decision(task_id))

    def decision(self, task_id: str) -> Decision:
        position = self._find(task_id)["position"]
        return codec.load_decision(self.db.value("SELECT decision FROM decisions WHERE position = ?", position))

    def decision_notes(self, task_id: str) -> list[DecisionNote]:
        """Where the decision in force comes from, and why it was made. The lowest layer comes first."""
        rows = self.db.query("SELECT notes FROM decisions WHERE position = ?", self._find(task_id)["position"])
        return [DecisionNote(**note | {"keys": tuple(note["keys"])}) for row in rows for note in json.loads(row[0])]

    def given_task(self, task_id: str) -> Task:
        """As its source gave it."""
        position = self._find(task_id)["position"]
        return codec.load_task(self.db.value("SELECT task FROM contents WHERE position = ?", position))

    def detail(self, task_id: str) -> TaskDetail:
        with self.db.transaction(write=False):
            row, task = self.row(task_id), self.task(task_id)
            stored = self.db.query("SELECT * FROM suites WHERE position = ?", row.position)
            findings = self.db.query("SELECT finding FROM findings WHERE position = ? ORDER BY number", row.position)
        if not stored:
            return TaskDetail(task, row, Suite(row.status, row.reason))
        tests = codec.load_tests(stored[0]["tests"])
        trail = codec.load_trail(stored[0]["trail"], (finding[0] for finding in findings))
        return TaskDetail(task, row, dataclasses.replace(_bare_suite(row, stored[0]), trail=trail).with_tests(tests))

    def grading_basis(self, task_id: str) -> grade_digests.GradingBasis:
        with self.db.transaction(write=False):
            task = self._find(task_id)
            content = self.db.value("SELECT task FROM contents WHERE position = ?", task["position"])
            rules = (self.decision(task_id), self.checks())
            if task["no_fuzz"] or not task["suite"]:
                return grade_digests.GradingBasis(content, None, "", *rules)
            sql = "SELECT oracle_reason, tolerance, checker, tests FROM suites WHERE position = ?"
            stored = self.db.query(sql, task["position"])[0]
            return grade_digests.GradingBasis(content, _bare_suite(_task_row(task), stored), stored["tests"], *rules)

    def grading_basis_version(self, task_id: str) -> str:
        """Changes when the result of `grading_basis` does."""
        task = self._find(task_id)
        return codec.digest_of(
            task["digest"], task["no_fuzz"], task["suite"], task["decision_digest"], task["grade_digest"]
        )

    def unfuzzed(self, task_ids: Iterable[str]) -> set[str]:
        """The keys of those of the tasks that are under --no-fuzz."""
        keys = {row[0] for row in self.db.query("SELECT key FROM tasks WHERE no_fuzz")}
        return keys.intersection(map(task_key, task_ids))

    def was_given_up(self, task_id: str) -> bool:
        return not self._find(task_id)["digest"]

    def has_imported_suite(self, task_id: str) -> bool:
        sql = "SELECT json_type(task, '$.imported') = 'object' FROM contents WHERE position = ?"
        return bool(self.db.value(sql, self._find(task_id)["position"]))

    def process_task_ids(self) -> list[str]:
        """The tasks whose programs run as processes of their own."""
        return [row[0] for row in self.db.query("SELECT id FROM tasks WHERE runs_as_process")]

    def has_outdated_programs(self) -> bool:
        return bool(self.db.query("SELECT 1 FROM tallies JOIN tasks USING (position) WHERE outdated LIMIT 1"))

    def suite_fields(self, task_id: str) -> tuple[str, Comparison]:
        """The tests as JSON, and how they are compared: what an export needs, with no test decoded."""
        task = self._find(task_id)
        rows = self.db.query("SELECT * FROM suites WHERE position = ?", task["position"])
        return (rows[0]["tests"], _bare_suite(_task_row(task), rows[0]).comparison) if rows else ("[]", Comparison())

    def events(self, after: int = 0, limit: int = 200) -> list[Event]:
        """The newest `limit` events whose id is above `after`, oldest first."""
        rows = self.db.query(
            "SELECT kind, task_id, text, input, id FROM events WHERE id > ? ORDER BY id DESC LIMIT ?", after, limit
        )
        return [Event(EventKind(kind), *rest) for kind, *rest in reversed(rows)]

    def _find(self, task_id: str) -> Any:
        rows = self.db.query("SELECT * FROM tasks WHERE key = ?", task_key(task_id))
        if not rows:
            raise InputError(f"The session {self.folder} has no task {task_id}.")
        return rows[0]


def matches(key: str, patterns: Sequence[str]) -> bool:
    """Whether any of the ids or globs that --task gave names the task. With none given, all tasks match."""
    return not patterns or any(key == glob or fnmatch.fnmatchcase(key, glob) for glob in map(task_key, patterns))


def _state(run: Any, live: bool) -> RunState:
    if run["finished"] == run["tasks"] and not run["due"] and not run["search_due"]:
        return RunState.FINISHED
    if not live:
        return RunState.FAILED if run["error"] else RunState.STOPPED
    if run["paused"]:
        return RunState.PAUSED
    return RunState.RUNNING if run["started"] else RunState.STARTING


def _bare_suite(row: TaskRow, stored: Any) -> Suite:
    texts = (stored[name] for name in ("oracle_reason", "tolerance", "checker"))
    return codec.bare_suite(row.status, row.reason, row.oracle, row.tally, *texts)


def _task_row(row: Any) -> TaskRow:
    return TaskRow(
        id=row["id"],
        position=row["position"],
        dataset=row["dataset"],
        entry_point=row["entry_point"],
        status=Status(row["status"]),
        reason=row["reason"],
        oracle=row["oracle"],
        settings=codec.load_settings(row["settings"], row["shares"]),
        tally=Tally(**json.loads(row["tally"])),
        growth=tuple(json.loads(row["growth"])),
        decided=bool(row["decided"]),
        seed_kills=row["seed_kills"],
    )
