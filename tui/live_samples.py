"""The Samples tab's part of a snapshot: a window on the samples, never all of them."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from fuzzeval.sessions.grades import Grades, RateRow, SampleDetail, SampleFilter, SampleRow
from fuzzeval.tui.verdicts import fails_only_edge

RATES_INTERVAL_S = 1.0  # they are sums over every sample


@dataclass(frozen=True, slots=True)
class SampleQuery:
    where: SampleFilter
    offset: int
    limit: int
    selected: int | None
    edge: bool = False  # of those, only the samples that fail just an edge test


@dataclass(frozen=True, slots=True)
class SampleView:
    query: SampleQuery
    count: int
    rows: list[SampleRow]
    detail: SampleDetail | None
    models: list[RateRow]
    tasks: list[RateRow]


class SampleReader:
    """Reads only what changed since the last view."""

    def __init__(self, grades: Grades) -> None:
        self._grades = grades
        self._view = SampleView(SampleQuery(SampleFilter(), 0, 0, None), 0, [], None, [], [])
        self._revision: object = None
        self._rated: tuple[object, float] = (None, 0.0)
        self._edge: list[SampleRow] = []
        self._edge_read: tuple[object, SampleFilter | None, float] = (None, None, 0.0)

    def read(self, query: SampleQuery, revision: object, running: bool) -> SampleView:
        grades, last = self._grades, self._view.query
        view = replace(self._view, query=query)
        moved = revision != self._revision or (query.where, query.edge) != (last.where, last.edge)
        if query.edge:
            if self._read_edge(query.where, revision, running) or moved or query.offset != last.offset:
                view = replace(view, count=len(self._edge), rows=self._edge[query.offset : query.offset + query.limit])
        elif moved or query.offset != last.offset:
            view = replace(view, count=grades.count(query.where)) if moved else view
            view = replace(view, rows=grades.page(query.where, query.offset, query.limit))
        if query.selected != last.selected or revision != self._revision:
            view = replace(view, detail=None if query.selected is None else grades.detail(query.selected))
        rated, when = self._rated
        due = not running or time.monotonic() - when >= RATES_INTERVAL_S
        if query.where.model != last.where.model or (revision != rated and due):
            view = replace(view, models=grades.by_model(), tasks=grades.by_task(query.where.model))
            self._rated = (revision, time.monotonic())
        self._view, self._revision = view, revision
        return view

    def _read_edge(self, where: SampleFilter, revision: object, running: bool) -> bool:
        """Whether they had to be read again. Only the tasks whose rates show such a sample are looked through."""
        known, known_where, when = self._edge_read
        if where == known_where and (revision == known or (running and time.monotonic() - when < RATES_INTERVAL_S)):
            return False
        self._edge = [
            row
            for rate in self._grades.by_task(where.model)
            if rate.passed > rate.strict_passed and where.task_id in (None, rate.name)
            for row in self._grades.page(replace(where, task_id=rate.name), 0, rate.samples)
            if fails_only_edge(row)
        ]
        self._edge_read = (revision, where, time.monotonic())
        return True
