"""A verification in the session's database. Its coordinator writes it; any number of processes read it."""

from __future__ import annotations

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fuzzeval.engine.verify.model import ExampleVerdict, Outcome
from fuzzeval.sessions.store import codec, lock
from fuzzeval.sessions.store.database import from_nearer_end
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import WorkerRow

BANDS = ("0", "1-9", "10-99", "100+")
_PAGE = 500
_CLASSES = ("language", "fate", "stage", "caught_by")  # the fields of a group that a filter's word may name


class ExampleGroup(NamedTuple):
    """The examples that ended alike, with their count."""

    language: str
    fate: str
    stage: str
    strength: str
    band: str
    kinds: str
    caught_by: str
    doubted: bool
    examples: int = 0
    secs: float = 0.0


@dataclass(frozen=True, slots=True)
class VerifyProgress:
    """How far a verification has got."""

    source: str
    total: int
    elapsed_s: float
    per_s: float
    is_live: bool
    isolation: str
    workers: tuple[WorkerRow, ...]
    groups: dict[int, ExampleGroup]

    @property
    def done(self) -> int:
        return sum(group.examples for group in self.groups.values())


class ExampleRow(NamedTuple):
    """An example and its outcome, as a list shows them."""

    number: int
    name: str
    group: ExampleGroup
    reason: str


class SavedOutcome(NamedTuple):
    """An outcome that the store holds, with the time that it took."""

    id: int
    secs: float
    fields: dict[str, Any]  # of the Outcome


class ExampleStore:
    """Reads and writes the outcomes of a session's examples."""

    def __init__(self, store: Store) -> None:
        self._counted: tuple[object, int] = (None, 0)  # the latest search by text, and how many rows it found
        self._store, self._db = store, store.db
        self._groups: dict[ExampleGroup, int] = {}
        self._added: Counter[int] = Counter()
        self._secs: dict[int, float] = {}

    # Reading

    def progress(self) -> VerifyProgress:
        is_live = lock.is_held(self._store.folder)
        with self._db.transaction(write=False):
            run = self._db.query("SELECT verification.*, isolation FROM verification, session")[0]
            groups = {row[0]: ExampleGroup(*row[1:]) for row in self._db.query("SELECT * FROM example_groups")}
        workers = tuple(WorkerRow(**worker) for worker in json.loads(run["workers"])) if is_live else ()
        return VerifyProgress(
            run["source"],
            run["total"],
            run["elapsed_s"],
            run["per_s"] if is_live else 0.0,
            is_live,
            run["isolation"],
            workers,
            groups,
        )

    def page(
        self, progress: VerifyProgress, words: Sequence[str], offset: int, count: int
    ) -> tuple[int, list[ExampleRow]]:
        """How many examples match every word, and some of them. A word that names a class needs no search."""
        groups, texts = progress.groups, []
        for word in words:
            named = {
                at
                for at, group in progress.groups.items()
                if any(getattr(group, name).startswith(word) for name in _CLASSES)
            }
            groups = {at: group for at, group in groups.items() if at in named} if named else groups
            texts += [] if named else [word]
        where = f"group_id IN ({','.join(map(str, groups))})" if words else "1"
        where += r" AND (reason LIKE ? ESCAPE '\' OR name LIKE ? ESCAPE '\')" * len(texts)
        patterns = [pattern for text in texts for pattern in 2 * ["%" + re.sub(r"[%_\\]", r"\\\g<0>", text) + "%"]]
        total = sum(group.examples for group in groups.values())
        if texts:
            asked = (where, patterns, progress.done)
            if self._counted[0] != asked:
                self._counted = (asked, self._db.value(f"SELECT count(*) FROM examples WHERE {where}", *patterns))
            total = self._counted[1]
        # While rows arrive, the far end is not where `progress` says.
        window = from_nearer_end("number", sys.maxsize if progress.is_live else total, offset, count)
        sql = f"SELECT number, name, group_id, reason FROM examples WHERE {where} {window}"
        rows = sorted(map(tuple, self._db.query(sql, *patterns))) if total else []
        return total, [
            ExampleRow(number, name, groups[group], reason) for number, name, group, reason in rows if group in groups
        ]

    def outcome_of(self, number: int) -> dict[str, Any]:
        rows = self._db.query(
            "SELECT outcomes.outcome FROM examples JOIN outcomes ON id = examples.outcome WHERE number = ?", number
        )
        return dict(json.loads(rows[0][0])) if rows else {}

    def in_order(self) -> Iterator[tuple[str, dict[str, Any], str]]:
        """Each example's fate, outcome and tests."""
        last = 0
        while page := self._db.query(
            "SELECT number, fate, outcomes.outcome, tests FROM examples JOIN outcomes ON outcomes.id = examples.outcome"
            " JOIN example_groups ON example_groups.id = group_id WHERE number > ? ORDER BY number LIMIT ?",
            *(last, _PAGE),
        ):
            yield from ((fate, json.loads(outcome), tests) for _, fate, outcome, tests in page)
            last = page[-1][0]

    def saved(self, *digests: bytes) -> SavedOutcome | None:
        """The outcome that is saved under any of them."""
        places = ", ".join("?" * len(digests))
        rows = self._db.query(f"SELECT id, secs, outcome FROM outcomes WHERE digest IN ({places})", *digests)
        return SavedOutcome(rows[0][0], rows[0][1], json.loads(rows[0][2])) if rows else None

    def reply(self, digest: bytes) -> str | None:
        rows = self._db.query("SELECT reply FROM replies WHERE digest = ?", digest)
        return codec.load_text(rows[0][0]) if rows else None

    # Writing. Apart from a reply, all of it belongs inside the caller's transaction.

    def begin(self, source: str, total: int) -> None:
        for table in ("verification", "examples", "example_groups"):
            self._db.execute(f"DELETE FROM {table}")
        self._db.execute("DELETE FROM outcomes WHERE digest IS NULL")
        self._db.execute("INSERT INTO verification (source, total) VALUES (?, ?)", source, total)

    def save_reply(self, digest: bytes, reply: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", digest, codec.dump_text(reply))

    def save(self, digest: bytes | None, outcome: Outcome, secs: float) -> SavedOutcome:
        """Of two like examples that were verified at once, the first stands for both."""
        if digest and (known := self.saved(digest)):
            return known
        fields = codec.fields_of(outcome)
        tests = codec.dump(fields.pop("generated"))
        kept_as = None if outcome.fate is ExampleVerdict.ERROR else digest
        sql = "INSERT INTO outcomes (digest, secs, outcome, tests) VALUES (?, ?, ?, ?)"
        return SavedOutcome(self._db.insert(sql, kept_as, secs, codec.dump(fields), tests), secs, fields)

    def enter(self, number: int, name: str, saved: SavedOutcome, *, keep_unverified: bool) -> None:
        fields, tests = saved.fields, sum(saved.fields["tests"].values())
        is_taken_in = keep_unverified and fields["fate"] == ExampleVerdict.UNVERIFIED
        group = ExampleGroup(
            fields["language"] or "other",
            str(ExampleVerdict.KEPT if is_taken_in else fields["fate"]),
            str(fields["stage"]),
            str(fields["strength"] or ""),
            BANDS[min(len(str(tests)), 3) if tests else 0],
            " ".join(fields["tests"]),
            str(fields["caught_by"] or ""),
            bool(fields["doubts"]),
        )
        if group not in self._groups:
            self._groups[group] = self._db.insert(
                f"INSERT INTO example_groups VALUES (NULL{', ?' * len(group)})", *group
            )
        at = self._groups[group]
        self._db.execute(
            "INSERT INTO examples VALUES (?, ?, ?, ?, ?)", number, at, saved.id, name, fields["reason"][:200]
        )
        self._added[at] += 1
        self._secs[at] = self._secs.get(at, 0.0) + saved.secs

    def beat(self, elapsed_s: float, per_s: float, workers: Sequence[WorkerRow]) -> None:
        """Call before each commit, since it also counts the examples that were entered."""
        for at, added in self._added.items():
            self._db.execute(
                "UPDATE example_groups SET examples = examples + ?, secs = secs + ? WHERE id = ?",
                added,
                self._secs.pop(at),
                at,
            )
        self._added.clear()
        self._db.execute(
            "UPDATE verification SET elapsed_s = ?, per_s = ?, workers = ?", elapsed_s, per_s, codec.dump(workers)
        )
