"""A dataset's funnel, live or finished, with each example's verdict and the evidence for it."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.sessions.store.queries.examples import ExampleRow, ExampleStore, VerifyProgress
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LIVE_INTERVAL_S, SESSION_ERRORS
from fuzzeval.tui.screens.dialogs import ValueDialog
from fuzzeval.tui.screens.page import Page
from fuzzeval.tui.screens.verify.lines import VERDICTS, evidence_lines, funnel_lines, header_lines
from fuzzeval.tui.tabs.base import Panes
from fuzzeval.tui.text.marks import Cover, Mark
from fuzzeval.tui.widgets.bars import Bar
from fuzzeval.tui.widgets.lines import BlankContainer, Document, TextView
from fuzzeval.tui.widgets.paged import WINDOW, PagedTable
from fuzzeval.tui.widgets.source import SourceView
from fuzzeval.tui.widgets.table import Column, Table


class _Query(NamedTuple):
    words: tuple[str, ...]
    offset: int
    done: int  # The list changes only when this does.


class _Examples(Panes):
    PANES = ("examples", "evidence", "program")
    FOLDING = ("evidence", "program")


class VerifyScreen(Page):
    """The screen that shows a `verify` session."""

    KEYS_TITLE = "A verify session"
    AUTO_FOCUS = "#examples"
    BINDINGS: ClassVar = [
        bind("tab", "pane(1)", "Go to the next pane, unfolding it if it is hidden", "Pane"),
        bind("shift+tab", "pane(-1)", "Go to the pane before"),
    ]

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._store = Store.open(folder, again=True)
        self._example_store = ExampleStore(self._store)
        self.progress: VerifyProgress = self._example_store.progress()
        self.outcome: dict[str, Any] = {}
        self._listed: _Query | None = None
        self._described, self._trouble = 0, ""
        self._wanted = asyncio.Event()
        self._header, self._funnel = Bar(id="header"), TextView(id="funnel", classes="pane")
        columns: list[Column[ExampleRow]] = [
            Column("row", 3, lambda row: [(f"{row.number:,}", "muted")], right=True, up_to=11),
            Column("id", 2, lambda row: [(row.name, "")], up_to=20, spare=2),
            Column("language", 8, lambda row: [(TITLES.get(row.group.language, row.group.language), "")], spare=1),
            Column("verdict", 12, lambda row: [VERDICTS[row.group.fate]]),
            Column("reason", 20, lambda row: [(row.reason, "")], grow=1),
        ]
        self.examples = PagedTable(
            columns,
            key=lambda row: row and row.number,
            text=lambda row: "",
            id="examples",
            help="The rows that have an outcome, in the order of the file. A word of the filter may be a language "
            "(cpp), a verdict, a stage or a kind of test, or else any text in a row's id or reason.",
        )
        self.evidence = Document(id="evidence", help="Why the selected row was kept or not.")
        self.program = SourceView(id="program", help="The program that was taken out of the response.")
        self._panes = _Examples("verify")

    def compose_page(self) -> ComposeResult:
        yield from (self._header, self._funnel)
        with self._panes:
            yield BlankContainer(self.examples, self.evidence, self.program, id="panes")

    def on_mount(self) -> None:
        self._funnel.set_title([("funnel: the examples that got past each stage", "")])
        self._draw()
        self.set_interval(LIVE_INTERVAL_S, self._wanted.set)
        self.run_worker(self._follow(), group="follow")

    def on_unmount(self) -> None:
        self._store.close()

    async def _follow(self) -> None:
        """One read at a time, so that keys which come meanwhile are answered by the next."""
        while True:
            self._wanted.clear()
            try:
                await self._read()
                self._trouble = ""
            except SESSION_ERRORS as error:
                self._trouble = str(error)
            self._draw()
            await self._wanted.wait()

    async def _read(self) -> None:
        table, example_store = self.examples, self._example_store
        self.progress = await asyncio.to_thread(example_store.progress)
        query = _Query(tuple(table.filter.lower().split()), table.offset_wanted, self.progress.done)
        if query != self._listed:
            total, rows = await asyncio.to_thread(example_store.page, self.progress, query.words, query.offset, WINDOW)
            table.empty = "Nothing matches. Press Esc to clear the filter." if query.words else "No outcomes yet."
            table.set_window(
                total, query.offset, rows, keep_cursor=bool(self._listed and self._listed.words == query.words)
            )
            table.set_note(f"{total:,} of {query.done:,}" if query.words else "")
            self._listed = query
        number = table.selected.number if table.selected else 0
        if number != self._described:
            self.outcome, self._described = await asyncio.to_thread(example_store.outcome_of, number), number
            self.evidence.top = 0

    def _draw(self) -> None:
        progress, outcome, row = self.progress, self.outcome, self.examples.selected
        self._header.show(lambda width: header_lines(self._store.folder.name, progress, self._trouble, width))
        self._funnel.show(lambda width: funnel_lines(progress, width))
        self.evidence.show(lambda width: evidence_lines(row.group.fate, outcome, width) if row and outcome else [])
        evidence = outcome.get("evidence", {})
        faults = {one["line"]: one["message"] for one in evidence.get("findings", ())} | {evidence.get("line", 0): ""}
        marks = {line: Mark(Cover.FAULT, note=note) for line, note in faults.items() if line}
        self.program.show_source(
            outcome.get("program", ""), marks, min(marks, default=0), language=outcome.get("language", "")
        )
        self.refresh_bindings()

    @on(Table.Moved)
    def _moved(self) -> None:
        self._wanted.set()

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if (row := self.examples.selected) and row.number == self._described:
            evidence = self.outcome["evidence"]
            values = {name: readable(evidence.get(name, "")) for name in ("input", "expected", "actual")}
            notes = {"verdict": row.group.fate, "why": self.outcome["reason"]}
            self.app.push_screen(
                ValueDialog(f"row {row.number:,}", {**values, "program": self.outcome["program"]}, notes)
            )

    def action_pane(self, step: int) -> None:
        self._panes.focus_pane(step)
