"""Opening a session, and writing its tasks and results."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.values.oracles import Tolerance
from fuzzeval.engine.model.grade import HUNTS_BY_DEFAULT, Checks
from fuzzeval.engine.model.suite import Progress, Settings, Status, Suite
from fuzzeval.engine.model.task import Task, task_key
from fuzzeval.sessions.store import codec, grade_digests, milestones, own_files, provenance
from fuzzeval.sessions.store.database import FILE_NAME, Database
from fuzzeval.sessions.store.reader import StoreReader
from fuzzeval.sessions.store.views import EventKind

_NOT_FUZZED = Suite(Status.SKIPPED, "not fuzzed (--no-fuzz): it keeps its source's tests")
_NEVER_TRIED = ("not fuzzed (", "only Python functions are fuzzed")  # how the reasons begin, in any version's words


class Store(StoreReader, AbstractContextManager["Store"]):
    """An open session. One instance may be used from several threads."""

    def __init__(self, folder: Path, db: Database) -> None:
        super().__init__(folder, db)
        self.chosen_isolation = ""  # Not read from the session, which may be a stranger's and ask for no jail.
        own_files.protect(folder)
        provenance.protect_inputs(self)

    @classmethod
    def open(cls, folder: Path | str, *, again: bool = False) -> Self:
        """`again` says that this command has opened it before, which spares a slow look at its file system."""
        folder = Path(folder).absolute()
        if folder.name == FILE_NAME and folder.is_file():
            folder = folder.parent
        try:
            (folder / FILE_NAME).stat()
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(
                f"There is no session at {folder}. Give the folder that a run named, "
                "or make one with `fuzzeval-tui run SOURCE --session FOLDER`."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot read the session {folder}: {error.strerror}.") from error
        return cls(folder, Database(folder, choose_journal=not again))

    @classmethod
    def create(cls, folder: Path | str) -> Self:
        """Open the session for writing, making it first if there is none."""
        folder = Path(folder).absolute()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            first = (codec.dump(Settings()), codec.dump_checks(Checks(hunt=HUNTS_BY_DEFAULT)))
            return cls(folder, Database(folder, create_with=first))
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"Cannot make the session folder {folder}: {cause}. Choose another folder.") from error

    def close(self) -> None:
        self.db.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def log_path(self) -> Path:
        return self.folder / own_files.LOG

    def add_tasks(self, tasks: Iterable[Task], settings: Settings, problems: Iterable[object] = ()) -> None:
        """Add tasks. One that is known keeps its result unless its content or its settings have changed."""
        budgets = codec.dump(settings)
        with self.db.transaction():
            self.db.execute("UPDATE session SET settings = ?", budgets)
            for task in tasks:
                self._add_task(task, budgets)
            for problem in map(str, problems):
                self._add_event("", (EventKind.PROBLEM.value, problem, problem, ""))
            self._redo_outdated_suites()

    def name_sources(self, names: Mapping[str, str]) -> None:
        """Record, by key, the named source that each task came by, which decides what shipped decisions it gets."""
        sql = "UPDATE tasks SET source = given.value FROM json_each(?) AS given WHERE tasks.key = given.key"
        with self.db.transaction():
            self.db.execute(f"{sql} AND source != given.value", codec.dump(names))

    def use_shipped_decisions(self, wanted: bool) -> None:
        with self.db.transaction():
            self.db.execute("UPDATE session SET shipped = ?", wanted)

    def use_checks(self, given: Mapping[str, Any]) -> None:
        """The fields of Checks that are not given keep the session's values."""
        checks = codec.dump_checks(replace(self.checks(), **given))
        with self.db.transaction():
            if self.db.value("SELECT checks FROM session") != checks:
                self.db.execute("UPDATE session SET checks = ?", checks)
                for (position,) in self.db.query("SELECT position FROM tasks WHERE finished"):
                    grade_digests.refresh(self.db, position)

    def _add_task(self, task: Task, budgets: str) -> None:
        digest, as_process = codec.digest(task), task.runs_as_process
        known = self.db.query("SELECT * FROM tasks WHERE key = ?", task.key)
        if known and known[0]["digest"] not in ("", digest) and codec.digest(self.given_task(task.id)) == digest:
            # An earlier release gave the same content this digest, and its grades depend on it.
            digest = known[0]["digest"]
        fields = (task.id, task.dataset, task.entry_point, digest, budgets, as_process, task.key)
        if not known:
            self.db.execute(
                "INSERT INTO tasks (id, dataset, entry_point, digest, settings, runs_as_process, key, position)"
                " SELECT ?, ?, ?, ?, ?, ?, ?, tasks FROM session",
                *fields,
            )
        elif known[0]["digest"] == digest and codec.load_settings(known[0]["settings"]) == codec.load_settings(budgets):
            return
        else:
            self.db.execute("DELETE FROM events WHERE task_id = ?", known[0]["id"])
            self.db.execute(
                "UPDATE tasks SET id = ?, dataset = ?, entry_point = ?, digest = ?, settings = ?, shares = 1,"
                " runs_as_process = ?, outdated = outdated OR digest != ?4 WHERE key = ?",
                *fields,
            )
            # The user's skip outlives a change of budget, but not a change of the task.
            if known[0]["status"] != Status.SKIPPED or known[0]["digest"] != digest:
                self.redo(task.id)
        self.db.execute(
            "REPLACE INTO contents SELECT position, ? FROM tasks WHERE key = ?", codec.dump_task(task), task.key
        )

    def redo(self, task_id: str) -> None:
        """Forget a task's result, and have the results of any work under way on it ignored."""
        with self.db.transaction():
            self.save_suite(task_id, _NOT_FUZZED if self._find(task_id)["no_fuzz"] else Suite(Status.PENDING))
            self.db.execute("UPDATE tasks SET attempt = attempt + 1 WHERE key = ?", task_key(task_id))

    def set_fuzzing(self, task_id: str, wanted: bool) -> None:
        """Say whether a task's samples are held to a suite. One that it has already is kept either way."""
        with self.db.transaction():
            task = self._find(task_id)
            self.db.execute("UPDATE tasks SET no_fuzz = ? WHERE position = ?", not wanted, task["position"])
            if wanted and task["reason"].startswith(_NEVER_TRIED):
                self.redo(task_id)
            elif not wanted and not task["finished"]:
                self.save_suite(task_id, _NOT_FUZZED)
            else:
                grade_digests.refresh(self.db, task["position"])

    def resume_fuzzing(self, task_ids: Iterable[str]) -> None:
        sql = "SELECT key FROM tasks WHERE no_fuzz OR reason LIKE ? || '%'"
        for key in {row[0] for row in self.db.query(sql, _NEVER_TRIED[1])}.intersection(map(task_key, task_ids)):
            self.set_fuzzing(key, True)

    def _redo_outdated_suites(self) -> None:
        """Fuzz again each suite that was saved with fewer of the rules for comparing, if one of them applies."""
        sql = (
            "SELECT id, position FROM tasks JOIN suites USING (position) WHERE suite != '' "
            "AND (tolerance NOT LIKE '%}]' OR json_array_length(tolerance) <= ?)"
        )
        for task_id, position in self.db.query(sql, len(Tolerance._fields)):
            from fuzzeval.engine.fuzz.job import is_outdated  # Most runs have no such suite, and start without it.

            detail = self.detail(task_id)
            if is_outdated(detail.task, detail.suite):
                self.redo(task_id)
            else:  # It is looked at only once.
                strictness = codec.dump_strictness(detail.suite)
                self.db.execute("UPDATE suites SET tolerance = ? WHERE position = ?", strictness, position)

    def save_progress(self, task_id: str, progress: Progress) -> None:
        self.save_suite(task_id, Suite(Status.FUZZING, tally=progress.tally, trail=progress.trail))

    def save_suite(self, task_id: str, suite: Suite) -> None:
        """Store a task's row, tests, trail, findings and events, all or nothing."""
        with self.db.transaction():
            task = self._find(task_id)
            known = set(map(tuple, self.db.query("SELECT kind, identity FROM events WHERE task_id = ?", task["id"])))
            packed = codec.pack_suite(suite, known, cache(lambda: self.task(task_id).reference))
            self.save_packed(
                task["id"], task["position"], packed._replace(events=[]) if suite is _NOT_FUZZED else packed
            )

    def save_packed(self, task_id: str, position: int, suite: codec.PackedSuite) -> None:
        """Call it inside a transaction, with the id as the session spells it."""
        self.db.execute(
            "UPDATE tasks SET status = ?, reason = ?, oracle = ?, tally = ?, growth = ?,"
            " finished = ?, tests = ?, timeouts = ?, flaky = ?, seed_kills = ?, suite = ? WHERE position = ?",
            *(*suite.columns, position),
        )
        self.db.execute("REPLACE INTO suites VALUES (?, ?, ?, ?, ?, ?)", position, *suite.texts)
        self.db.execute("DELETE FROM findings WHERE position = ?", position)
        for number, finding in enumerate(suite.findings):
            self.db.execute("INSERT INTO findings VALUES (?, ?, ?, ?)", position, number, *finding)
        for event in suite.events:
            self._add_event(task_id, event)
        grade_digests.refresh(self.db, position)

    def _add_event(self, task_id: str, event: milestones.EventRow) -> None:
        sql = "INSERT OR IGNORE INTO events (task_id, kind, identity, text, input) VALUES (?, ?, ?, ?, ?)"
        self.db.execute(sql, task_id, *event)
