"""The rewards that a session has given, over time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fuzzeval.sessions.store.reader import StoreReader

MODEL = "training"  # the name under which the completions are listed as samples
_LEAST_ROW = 32  # completions. verl asks for one reward at a time, and a row for each would be slow to draw.
_FIRST_FORMAT = 3


class RewardSums(NamedTuple):
    """The sums over some completions that were rewarded one after another."""

    step: int | None  # the trainer's latest, if it says
    completions: int
    rewarded: int  # those that have a verdict
    total: float
    base_passed: int
    passed: int

    @classmethod
    def of(cls, parts: Sequence[RewardSums]) -> RewardSums:
        steps, *counts = zip(*parts, strict=True)
        return cls(steps[-1], *map(sum, counts))

    @property
    def mean(self) -> float:
        return self.total / max(1, self.rewarded)

    @property
    def false_passes(self) -> int:
        return self.base_passed - self.passed


def add(store: StoreReader, sums: RewardSums) -> None:
    store.db.migrate()
    last = "SELECT id FROM rewards WHERE id = (SELECT max(id) FROM rewards) AND step IS ? AND completions < ?"
    store.db.execute(
        "INSERT INTO rewards VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE SET"
        " completions = completions + ?3, rewarded = rewarded + ?4, total = total + ?5,"
        " base_passed = base_passed + ?6, passed = passed + ?7",
        *(store.db.value(last, sums.step, _LEAST_ROW), *sums),
    )


def has_any(store: StoreReader) -> bool:
    return store.db.version >= _FIRST_FORMAT and bool(store.db.query("SELECT 1 FROM rewards LIMIT 1"))


def over_time(store: StoreReader, parts: int) -> tuple[RewardSums, ...]:
    """All the rewards, first to last, in at most so many parts."""
    if not has_any(store):
        return ()
    rows = store.db.query(
        "SELECT max(step), sum(completions), sum(rewarded), sum(total), sum(base_passed), sum(passed) FROM rewards"
        " GROUP BY (id - 1) / (1 + ((SELECT max(id) FROM rewards) - 1) / ?) ORDER BY min(id)",
        parts,
    )
    return tuple(RewardSums(*row) for row in rows)
