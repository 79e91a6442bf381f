"""The menu in which the Samples tab's list is narrowed to one verdict."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from fuzzeval.engine.model.grade import Verdict
from fuzzeval.sessions.store.grades import Grades, SampleFilter, Show
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.live import Query
from fuzzeval.tui.screens.dialogs import TableChooser
from fuzzeval.tui.text.styled import Line
from fuzzeval.tui.text.verdicts import verdict_span
from fuzzeval.tui.widgets.table import Column, Table

_Kind = Show | Verdict
# In the menu's order. Those that begin with a space are parts of the one above.
_KINDS: dict[_Kind, tuple[str, str]] = {
    Show.ALL: ("all", "every sample"),
    Show.FALSE_PASSES: ("false passes", "pass the base tests, and fail ours"),
    Show.FAILING: ("failing", "fail the base tests or ours"),
    Verdict.WRONG: (" wrong", "give a wrong answer"),
    Verdict.EXCEPTION: (" exception", "raise an exception"),
    Verdict.TIMEOUT: (" timeout", "take too long"),
    Verdict.MEMORY: (" memory", "use too much memory"),
    Verdict.CRASH: (" crash", "end their own process"),
    Verdict.NO_CODE: (" no code", "hold no program"),
    Verdict.COMPILE_ERROR: (" compile", "do not compile"),
    Verdict.LINT: (" lint", "are failed by the linter"),
    Show.PASSING: ("passing", "pass the base tests and ours"),
    Show.EDGE_FAILS: (" edge fail", "fail only on a large or doubtful input"),
    Show.UNSAFE: (" unsafe", "pass, but an audit found a fault"),
    Show.NO_VERDICT: ("no verdict", "could not be graded, and count in no score"),
    Show.WAITING: ("waiting", "are still to be graded"),
}
_ALWAYS_LISTED = (Show.ALL, Show.FALSE_PASSES, Show.FAILING, Show.PASSING)


def name_of(kind: _Kind) -> str:
    return _KINDS[kind][0].strip()


def _label(kind: _Kind) -> Line:
    name = _KINDS[kind][0]
    if isinstance(kind, Verdict):
        return [("  ", ""), verdict_span(kind)]
    return [(f"  ◐{name}", "warn")] if name.startswith(" ") else [(name, "")]


class VerdictMenu(TableChooser[_Kind]):
    """A dialog for choosing which samples to list. It leaves out the verdicts that no sample has."""

    def __init__(self, where: SampleFilter) -> None:
        super().__init__()
        self.counts_query = Query(_read_counts, (replace(where, show=Show.ALL),))
        self._current = where.show
        self._counts: Mapping[_Kind, int] | None = None
        columns: list[Column[_Kind]] = [
            Column("verdict", 13, _label),
            Column("samples", 9, self._count, right=True),
            Column("", 20, lambda kind: [(_KINDS[kind][1], "muted")], grow=1),
        ]
        self._table = Table(columns, key=lambda kind: kind, text=name_of, id="verdicts", verb="List")
        self._table.set_title([("list which samples?", "")])
        self.show_counts(None)
        self._table.select(Show.FALSE_PASSES if where.show is Show.ALL else where.show)

    def _count(self, kind: _Kind) -> Line:
        return [("…", "muted")] if self._counts is None else [(f"{self._counts.get(kind, 0):,}", "bold")]

    def show_counts(self, counts: Mapping[_Kind, int] | None) -> None:
        """None until they have been read."""
        self._counts, listed = counts, (*_ALWAYS_LISTED, self._current)
        self._table.set_rows([kind for kind in _KINDS if kind in listed or (counts and counts.get(kind))])
        self._table.reformat()


def _read_counts(store: Store, where: SampleFilter) -> dict[_Kind, int]:
    return Grades(store).counts(where)
