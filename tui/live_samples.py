"""The Samples tab's part of a snapshot: a window on the samples, never all of them."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from fuzzeval.sessions.samples.scoring import Scores, ScoreTally
from fuzzeval.sessions.store.grades import Grades, RateRow, SampleDetail, SampleFilter, SampleRow

RATES_INTERVAL_S = 1.0  # The rates are sums over every sample, so they are read less often.


@dataclass(frozen=True, slots=True)
class SampleQuery:
    """The samples that the Samples tab wants to show."""

    where: SampleFilter
    offset: int
    limit: int
    selected: int | None


@dataclass(frozen=True, slots=True)
class SampleView:
    """The samples and the rates that answer a query."""

    query: SampleQuery
    count: int
    rows: list[SampleRow]
    detail: SampleDetail | None
    tasks: list[RateRow]
    models: dict[str, Scores]
    overall: Scores | None


class SampleReader:
    """Reads only what changed since the last view."""

    def __init__(self, grades: Grades) -> None:
        self._grades = grades
        self._view = SampleView(SampleQuery(SampleFilter(), 0, 0, None), 0, [], None, [], {}, None)
        self._revision: object = None
        self._rated: tuple[object, float] = (None, 0.0)

    def read(self, query: SampleQuery, revision: object, running: bool) -> SampleView:
        grades, last = self._grades, self._view.query
        view = replace(self._view, query=query)
        moved = revision != self._revision or query.where != last.where
        if moved or query.offset != last.offset:
            view = replace(view, count=grades.count(query.where)) if moved else view
            view = replace(view, rows=grades.page(query.where, query.offset, query.limit))
        if query.selected != last.selected or revision != self._revision:
            view = replace(view, detail=None if query.selected is None else grades.detail(query.selected))
        rated, when = self._rated
        due = not running or time.monotonic() - when >= RATES_INTERVAL_S
        is_old = revision != rated and due
        if is_old:
            tally = ScoreTally.of_session(grades)
            view = replace(view, models=tally.by_model([1]), overall=tally.overall([1]))
            self._rated = (revision, time.monotonic())
        if is_old or query.where.model != last.where.model:
            view = replace(view, tasks=grades.by_task(query.where.model))
        self._view, self._revision = view, revision
        return view
