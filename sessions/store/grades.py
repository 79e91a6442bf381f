"""Reading a session's samples and grades: counts from the tallies, and rows a page at a time."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.grade import Grade, Verdict
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.database import from_nearer_end
from fuzzeval.sessions.store.session import Store


@dataclass(frozen=True, slots=True)
class GradingOverview:
    """The totals of samples and grades. A stale grade is in none of the counts, and an error is not `graded`."""

    samples: int
    graded: int
    base_passed: int
    passed: int
    strict_passed: int
    revision: int  # changes when any sample or grade does
    errors: int = 0


@dataclass(frozen=True, slots=True)
class RateRow:
    """The counts of samples and of passes for one model or one task."""

    name: str  # a model, or a task's id
    samples: int
    graded: int
    base_passed: int
    passed: int
    strict_passed: int
    errors: int = 0
    beyond_base: bool = True  # False if its samples were held to the base tests alone, and so have no other score


class Show(StrEnum):
    """Which samples a list holds, by their grades."""

    ALL = "all"
    FALSE_PASSES = "false passes"  # passes the base tests, fails ours
    EDGE_FAILS = "edge fails"  # passes, but for an edge test
    UNSAFE = "unsafe"  # passes, but an audit found a fault
    FAILING = "failing"
    PASSING = "passing"
    NO_VERDICT = "no verdict"  # The machine, the set-up or the task was at fault.
    WAITING = "waiting"  # to be graded, or graded again


@dataclass(frozen=True, slots=True)
class SampleFilter:
    """Which samples to list or count."""

    task_id: str | None = None
    model: str | None = None
    text: str = ""  # part of the task's id or of the model's name, in any letter case
    show: Show | Verdict = Show.ALL


@dataclass(frozen=True, slots=True)
class SampleRow:
    """A sample and its grade, as a list shows them."""

    id: int
    task_id: str
    model: str
    number: int  # from 1, within its task and model
    grade: Grade | None  # None while it waits, and after an error
    error: str
    stale: bool  # the grade is from before the task's tests changed, and is being redone


@dataclass(frozen=True, slots=True)
class SampleDetail:
    """A sample with its text and its program."""

    row: SampleRow
    text: str  # as it came
    program: str  # as extracted; empty when there is none
    note: str  # how it was extracted


_SUMS = "sum(samples), sum(graded), sum(base_passed), sum(passed), sum(strict_passed), sum(errors)"
_FAILED = (  # each failing program, with its verdict
    "(SELECT program, json_extract(grades.grade, '$.verdict') AS verdict FROM programs"
    " JOIN grades ON grades.id = programs.grade WHERE programs.level IN (0, 1))"
)
_CONDITIONS: dict[Show | Verdict, str] = {
    Show.ALL: "1",
    Show.FAILING: "level IN (0, 1)",
    Show.FALSE_PASSES: "level = 1",
    Show.EDGE_FAILS: "level = 2",
    Show.PASSING: "level >= 2",
    Show.UNSAFE: "program IN (SELECT program FROM grades JOIN programs"
    " ON programs.id = program AND programs.grade = grades.id WHERE unsafe)",
    Show.NO_VERDICT: "level < 0 AND NOT due",
    Show.WAITING: "due",
    **{verdict: f"program IN (SELECT program FROM {_FAILED} WHERE verdict = '{verdict}')" for verdict in Verdict},
    Verdict.PASS: "level >= 2",
}
_COUNTS: dict[Show | Verdict, str] = {
    Show.ALL: "samples",
    Show.FAILING: "graded - passed",
    Show.FALSE_PASSES: "base_passed - passed",
    Show.EDGE_FAILS: "passed - strict_passed",
    Show.PASSING: "passed",
}
_ROWS = (
    "SELECT samples.id, tasks.id, model, number, grades.grade, grades.error, samples.due FROM samples"
    " JOIN tasks USING (position) JOIN programs ON programs.id = samples.program"
    " LEFT JOIN grades ON grades.id = programs.grade"
)
# Whether a row of `tasks` has more tests than its base ones.
_BEYOND_BASE = """(
    (tasks.tests AND NOT no_fuzz AND EXISTS (
        SELECT 1 FROM suites WHERE suites.position = tasks.position
        AND (instr(suites.tests, '"tier": "core"') OR instr(suites.tests, '"tier": "edge"'))
    ))
    OR (SELECT json_array_length(decision, '$.pins') FROM decisions WHERE decisions.position = tasks.position)
    OR (SELECT json_array_length(task, '$.extra_inputs') FROM contents WHERE contents.position = tasks.position)
)"""
_HELD_TO_MORE = f"max(CASE WHEN strict_passed < base_passed OR (graded AND {_BEYOND_BASE}) THEN 1 ELSE 0 END)"


class Grades:
    """The queries on a session's samples and grades."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def overview(self) -> GradingOverview:
        return GradingOverview(**self._db.query("SELECT * FROM totals")[0])

    def by_model(self) -> list[RateRow]:
        sql = f"SELECT model, {_SUMS}, {_HELD_TO_MORE} FROM tallies JOIN tasks USING (position) GROUP BY 1 ORDER BY 1"
        return [RateRow(*row) for row in self._db.query(sql)]

    def by_task(self, model: str | None = None) -> list[RateRow]:
        """The tasks that have samples, in source order."""
        chosen, values = _chosen(SampleFilter(model=model))
        sql = f"SELECT id, {_SUMS}, {_HELD_TO_MORE} FROM tallies JOIN tasks USING (position) WHERE {chosen}"
        return [RateRow(*row) for row in self._db.query(f"{sql} GROUP BY position ORDER BY position", *values)]

    def pass_counts(self) -> list[tuple[str, str, str, int, int, int, int, int]]:
        """A model, a dataset and a task, then its samples: graded, passing base, core and edge tests, and ungraded."""
        return self._db.query(
            "SELECT model, dataset, id, graded, base_passed, passed, strict_passed, samples - graded"
            " FROM tallies JOIN tasks USING (position) ORDER BY model, position"
        )

    def count(self, where: SampleFilter) -> int:
        chosen, values = _chosen(where)
        if where.show not in _COUNTS:
            sql = f"SELECT count(*) FROM samples WHERE {chosen} AND {_CONDITIONS[where.show]}"
            return int(self._db.value(sql, *values))
        with self._db.transaction(write=False):
            fresh = self._db.value(f"SELECT total({_COUNTS[where.show]}) FROM tallies WHERE {chosen}", *values)
            if where.show is Show.ALL:
                return int(fresh)
            # A stale row keeps its place in a list until it is graded again, though no tally counts it.
            sql = "SELECT count(*) FROM samples INDEXED BY samples_stale WHERE due AND level IS NOT NULL"
            return int(fresh + self._db.value(f"{sql} AND {_CONDITIONS[where.show]} AND {chosen}", *values))

    def counts(self, where: SampleFilter) -> dict[Show | Verdict, int]:
        """What `count` gives with each of Show, and each failing verdict that occurs, in place of `where.show`."""
        chosen, values = _chosen(where)
        held = f"SELECT program, count(*) AS copies FROM samples WHERE {chosen} GROUP BY 1"
        sql = f"SELECT verdict, sum(copies) FROM ({held}) JOIN {_FAILED} USING (program) GROUP BY 1"
        with self._db.transaction(write=False):
            found: dict[Show | Verdict, int] = {show: self.count(replace(where, show=show)) for show in Show}
            return found | {Verdict(verdict): count for verdict, count in self._db.query(sql, *values)}

    def page(self, where: SampleFilter, offset: int, limit: int) -> list[SampleRow]:
        """In the order in which they came."""
        chosen, values = _chosen(where)
        with self._db.transaction(write=False):
            window = from_nearer_end("id", self.count(where), offset, limit)
            ids = f"SELECT id FROM samples WHERE {chosen} AND {_CONDITIONS[where.show]} {window}"
            rows = self._db.query(f"{_ROWS} WHERE samples.id IN ({ids}) ORDER BY samples.id", *values)
        return list(map(_sample_row, rows))

    def rows(self, sample_ids: Sequence[int]) -> dict[int, SampleRow]:
        sql = f"{_ROWS} WHERE samples.id IN (SELECT value FROM json_each(?))"
        return {row[0]: _sample_row(row) for row in self._db.query(sql, json.dumps(list(sample_ids)))}

    def numbered(self, task_id: str, number: int, model: str | None = None) -> list[SampleRow]:
        """A task's samples with this number: at most one of each model."""
        chosen, values = _chosen(SampleFilter(task_id, model))
        found = self._db.query(f"SELECT id FROM samples WHERE {chosen} AND number = ?", *values, number)
        return list(self.rows([row[0] for row in found]).values())

    def detail(self, sample_id: int) -> SampleDetail:
        with self._db.transaction(write=False):
            found = self._db.query(
                "SELECT text, source, note FROM samples JOIN texts ON sample = id JOIN sources USING (program)"
                " WHERE id = ?",
                sample_id,
            )
            if not found:
                raise InputError(f"The session {self._store.folder} has no sample {sample_id}.")
            text, source, note = found[0]
            return SampleDetail(self.rows([sample_id])[sample_id], codec.load_text(text), codec.load_text(source), note)

    def beyond_base(self) -> set[str]:
        """The ids of the tasks that have samples, and hold them to more than the base tests."""
        sql = f"SELECT id FROM tasks WHERE position IN (SELECT position FROM tallies) AND {_BEYOND_BASE}"
        return {row[0] for row in self._db.query(sql)}

    def note(self, task_id: str) -> str:
        """Why a task's samples are held to less than a suite, if that was not asked for."""
        sql = "SELECT notes.reason, tasks.reason, finished AND NOT no_fuzz AND NOT tests FROM tasks"
        found = self._db.query(f"{sql} LEFT JOIN notes USING (grade_digest) WHERE key = ?", task_key(task_id))
        note, reason, no_tests = found[0]
        return str(note or (f"it has no suite: {reason}" if no_tests else ""))


def _chosen(where: SampleFilter) -> tuple[str, list[object]]:
    """A condition on `position` and `model`, with its values."""
    terms: list[str] = []
    values: list[object] = []
    if where.task_id is not None:
        terms.append("position = (SELECT position FROM tasks WHERE key = ?)")
        values.append(task_key(where.task_id))
    if where.model is not None:
        terms.append("model = ?")
        values.append(where.model)
    if text := where.text.strip():
        tasks = "SELECT position FROM tasks WHERE instr(key, ?)"
        models = "SELECT model FROM tallies WHERE instr(lower(model), lower(?))"
        terms.append(f"(position IN ({tasks}) OR model IN ({models}))")
        values += [task_key(text), text]
    return " AND ".join(terms) or "1", values


def _sample_row(row: Any) -> SampleRow:
    sample_id, task_id, model, number, grade, error, due = row
    loaded = codec.load_grade(grade) if grade else None
    return SampleRow(sample_id, task_id, model, number, loaded, "" if due else error, bool(due and loaded))
