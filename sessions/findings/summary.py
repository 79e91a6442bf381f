"""The summary that a command prints when it ends, as text or JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.sessions.decisions.applying import applied
from fuzzeval.sessions.findings.disputes import OpenDisputes, open_disputes
from fuzzeval.sessions.store.session import Store

_SUMMED = ("tests", "timeouts", "arcs", "arcs_total", "mutants", "killed")


@dataclass(frozen=True, slots=True)
class Remark:
    """A suite that is short, or whose task has a fault."""

    task_id: str
    status: Status
    tests: int
    reason: str


@dataclass(frozen=True, slots=True)
class RunSummary:
    """The totals of a command's tasks, and those that need a remark."""

    session: str
    seed: int
    settings: Settings
    isolation: str
    tasks: int
    tests: int
    timeouts: int
    flaky: int
    arcs: int
    arcs_total: int
    mutants: int
    killed: int
    killed_by_seeds: int
    disputes: OpenDisputes
    elapsed_s: float  # over all of the session's runs
    statuses: dict[str, int]
    remarks: list[Remark]
    problems: list[str]
    decisions: dict[str, dict[str, Any]]  # those applied, by task
    decisions_error: str  # a mistake that was saved during the run


def summarise(store: Store, task_ids: Sequence[str], problems: Sequence[str] = ()) -> RunSummary:
    overview = store.overview()
    statuses: Counter[Status] = Counter()
    sums: Counter[str] = Counter()
    remarks = []
    for row in map(store.row, task_ids):
        statuses[row.status] += 1
        sums.update({name: getattr(row.tally, name) for name in _SUMMED})
        sums.update(flaky=sum(row.tally.flaky.values()), killed_by_seeds=row.seed_kills)
        if row.status is not Status.OK or row.reason:
            remarks.append(Remark(row.id, row.status, row.tally.tests, row.reason))
    return RunSummary(
        session=str(store.folder),
        seed=overview.settings.seed,
        settings=overview.settings,
        isolation=overview.isolation,
        decisions=applied(store, task_ids),
        decisions_error=overview.decisions_error,
        tasks=len(task_ids),
        **{name: sums[name] for name in (*_SUMMED, "flaky", "killed_by_seeds")},
        disputes=open_disputes(store, task_ids),
        elapsed_s=round(overview.elapsed_s, 2),
        statuses={status.value: statuses[status] for status in Status if statuses[status]},
        remarks=remarks,
        problems=list(problems),
    )
