"""What the Compare tab shows of the scores. It is worked out off the app's thread."""

from __future__ import annotations

from dataclasses import dataclass

from fuzzeval.sessions.samples import comparing
from fuzzeval.sessions.samples.scoring import PassCounts, Scores, ScoreTally, main_standard, standards_of
from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.session import Store

_USUAL_KS = (1, 2, 5, 10, 20, 50, 100)


@dataclass(frozen=True, slots=True)
class GridRow:
    """One task, with each model's counts."""

    task_id: str
    cells: tuple[PassCounts | None, ...]  # in the order of the board's models; None for one with no sample
    gap: float | None  # the pair's difference in pass@k, if both have enough graded samples


@dataclass(frozen=True, slots=True)
class Board:
    """Every model's results under one standard and one k, and the difference between two of them."""

    models: tuple[str, ...]  # by name, so that the columns hold still during a run
    ranked: tuple[str, ...]  # from the best down, and then those that have no score yet
    rows: tuple[GridRow, ...]
    scores: dict[str, Scores]
    fewest: dict[str, int]  # graded samples that each model has on any task that it has some for
    standards: tuple[str, ...]
    standard: str
    ks: tuple[int, ...]  # those that some model has enough samples for
    k: int
    pair: tuple[str, str] | None
    difference: comparing.Difference | None
    shared: int  # tasks on which both of the pair have a graded sample
    waiting: int  # samples that are still to be graded

    def failing(self, row: GridRow) -> int:
        return sum(cell.graded - cell.passing(self.standard) for cell in row.cells if cell)


def read_board(store: Store, pair: tuple[str, str] | None, standard: str, k: int) -> Board:
    """A choice that the samples do not allow gives way to the default: the best two, the main standard, pass@1."""
    with store.transaction(write=False):
        tally, task_ids = ScoreTally.of_session(Grades(store)), store.task_ids()
        totals = Grades(store).overview()
    ranked = tally.ranked()
    fewest = {model: min(counts.graded for counts in tally.graded_tasks(model).values()) for model in ranked}
    most = max(fewest.values(), default=1)
    ks = tuple(sorted({*(usual for usual in _USUAL_KS if usual <= most), *fewest.values()}))
    k = k if k <= most else 1
    scores = tally.by_model(sorted({1, k}))
    standards = tuple(standards_of(scores.values())) or ("base",)
    standard = standard if standard in standards else main_standard(standards)
    ranked += [model for model in scores if model not in fewest]
    pair = pair or ((ranked[0], ranked[1]) if len(ranked) > 1 else None)
    one, other = map(tally.graded_tasks, pair) if pair else ({}, {})
    gaps = comparing.by_task(one, other, standard, k)
    columns = list(map(tally.tasks, scores))
    rows = (GridRow(name, tuple(own.get(name) for own in columns), gaps.get(name)) for name in task_ids)
    return Board(
        models=tuple(scores),
        ranked=tuple(ranked),
        rows=tuple(row for row in rows if any(row.cells)),
        scores=scores,
        fewest=fewest,
        standards=standards,
        standard=standard,
        ks=ks,
        k=k,
        pair=pair,
        difference=comparing.difference(tally, *pair, standard, k) if pair else None,
        shared=len(one.keys() & other.keys()),
        waiting=totals.samples - totals.graded - totals.errors,
    )
