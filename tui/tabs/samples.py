"""The Samples tab: model-written programs, their verdicts and the pass rates."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.message import Message

from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.store.grades import SampleFilter, Show
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import Interest, LiveSession, Snapshot
from fuzzeval.tui.live_samples import SampleQuery, SampleView
from fuzzeval.tui.tabs.base import Selection, Tab
from fuzzeval.tui.tabs.sample_lists import MODEL_CELLS, Rates, SampleEvidence, rate_table, sample_table, summary_line
from fuzzeval.tui.tabs.sample_menu import VerdictMenu, name_of
from fuzzeval.tui.text.marks import finding_marks
from fuzzeval.tui.text.names import short_names
from fuzzeval.tui.widgets.lines import BlankContainer, TextView, side_by_side
from fuzzeval.tui.widgets.paged import WINDOW
from fuzzeval.tui.widgets.source import SourceView
from fuzzeval.tui.widgets.table import Table

_NO_SAMPLES = "No samples yet.\nPress + to grade a file of model-written programs against these suites."


class SamplesTab(Tab):
    """The tab that lists the samples and their verdicts."""

    KEYS_TITLE = "Samples tab"
    PANES = ("samples", "evidence", "program", "models", "tasks")
    FOLDING = ("evidence", "program", "models", "tasks")
    BINDINGS: ClassVar = [
        bind("F", "show", "Choose which samples to list: the false passes, or those with one verdict", "Verdict"),
        bind("U", "unsafe", "List the samples that pass, but in which an audit found a fault", "Unsafe"),
        bind("h", "hunt", "Hunt for an input that breaks the selected sample, in the sandbox pane", "Hunt"),
        bind("v", "raw", "Switch between the extracted program and the sample's raw text", "Raw"),
        bind("plus", "add", "Grade a samples file", "Add", priority=True),
        bind("escape", "widen", "List every sample again", "All samples"),
    ]

    @dataclass
    class Add(Message):
        path: Path

    class Hunt(Message):
        """The selected sample is to be hunted on."""

    def __init__(self, session: LiveSession) -> None:
        super().__init__("grading")
        self.summary = TextView(id="summary")
        self._names: dict[str, str] = {}
        self.samples = sample_table(lambda model: self._names.get(model, model))
        self.models, self.tasks = rate_table("model"), rate_table("task")
        self.evidence = SampleEvidence(
            id="evidence", help="The simplest input found on which the selected sample fails. ^ marks what differs."
        )
        self.program = SourceView(
            id="program", help="The program that was extracted from the sample and graded. v shows the raw text."
        )
        self._where = SampleFilter()
        self._raw = False
        self._menu: VerdictMenu | None = None
        self._view: SampleView | None = None

    def compose(self) -> ComposeResult:
        yield self.summary
        rates = BlankContainer(self.models, self.tasks, id="rates")
        yield side_by_side([self.samples, self.evidence], [rates, self.program])

    @property
    def selection(self) -> Selection:
        if self.tasks.has_focus and self.tasks.selected:
            return Selection(self.tasks.selected.name)
        if (row := self.samples.selected) is None:
            return Selection()
        failure = row.grade.failure if row.grade else None
        return Selection(row.task_id, failure.input if failure else "", failure.kwargs if failure else "", row.id)

    @property
    def interest(self) -> Interest:
        row, where = self.samples.selected, replace(self._where, text=self.samples.filter)
        same = self._view and self._view.query.where == where
        offset = self.samples.offset_wanted if same else 0
        queries = (self._menu.counts_query,) if self._menu else ()
        return Interest(samples=SampleQuery(where, offset, WINDOW, row.id if row else None), queries=queries)

    def enter(self, selection: Selection) -> None:
        """Keep the list where it was, whatever was selected on the tab before, unless a model is asked for."""
        if selection.model is not None:
            self._where = SampleFilter(selection.task_id or None, selection.model)
            self._pane, self.samples.filter = "samples", ""

    def draw(self, snapshot: Snapshot) -> None:
        grading, view, before = snapshot.grading, snapshot.samples, self._view
        self.set_class(not grading.samples, "-empty")
        self.summary.show(lambda width: [summary_line(grading, view.overall if view else None, width)])
        self.samples.empty = "No such samples. Press Esc to list them all." if grading.samples else _NO_SAMPLES
        if self._menu:
            self._menu.show_counts(snapshot.result(self._menu.counts_query))
        if view is None:
            return
        self._view, where = view, view.query.where
        names = short_names(tuple(view.models), MODEL_CELLS)
        # The table measures only some rows, so each name is padded to the longest.
        self._names = {model: name.ljust(max(map(len, names.values()))) for model, name in names.items()}
        if before is None or view.rows is not before.rows:
            same = before is not None and before.query.where == where
            self.samples.set_window(view.count, view.query.offset, view.rows, keep_cursor=same)
        scope = [
            part for part in ("" if where.show is Show.ALL else name_of(where.show), where.model, where.task_id) if part
        ]
        self.samples.set_note(" · ".join([plural(view.count, "sample"), *scope]) if grading.samples else "")
        if before is None or view.models is not before.models:
            self.models.set_rows([Rates.of_model(*pair) for pair in view.models.items()])
        if before is None or view.tasks is not before.tasks:
            self.tasks.set_rows(list(map(Rates.of_task, view.tasks)))
            self.tasks.set_note(where.model or "")
        self._draw_selected(view)

    def _draw_selected(self, view: SampleView) -> None:
        row = self.samples.selected
        self.evidence.show_sample(row)
        if row is None:
            self.program.show_source("", {})
            self.program.set_footnote("")
        elif (detail := view.detail) and detail.row.id == row.id:
            source = detail.text if self._raw else detail.program
            findings = row.grade.findings if row.grade and not self._raw else ()
            language = row.grade.language if row.grade else ""
            self.program.show_source(source, *finding_marks(findings), plain=self._raw, language=language)
            self.program.set_footnote("raw text" if self._raw else detail.note or "extracted program")

    def _narrow(self, where: SampleFilter) -> None:
        self._where = where
        self.show_pane("samples")
        self.changed()

    @on(Table.Chosen)
    async def _chosen(self, message: Table.Chosen) -> None:
        if message.table is self.samples:
            await self.run_action("screen.sandbox")
        elif message.table is self.models and (model := self.models.selected):
            self._narrow(replace(self._where, model=model.name))
        elif task := self.tasks.selected:
            self._narrow(replace(self._where, task_id=task.name))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "widen":
            return self._where != SampleFilter()
        if action == "hunt":
            return self.selection.sample_id is not None
        if action == "unsafe":
            rows = self._view.rows if self._view else []
            return self._where.show is Show.UNSAFE or any(row.grade and row.grade.audit for row in rows)
        return action not in ("show", "raw") or not self.has_class("-empty")

    def action_show(self) -> None:
        def chosen(show: Show | Verdict | None) -> None:
            self._menu = None
            if show is None:
                self.changed()
            else:
                self._narrow(replace(self._where, show=show))

        self._menu = VerdictMenu(replace(self._where, text=self.samples.filter))
        self.app.push_screen(self._menu, chosen)
        self.changed()

    def action_unsafe(self) -> None:
        self._narrow(replace(self._where, show=Show.ALL if self._where.show is Show.UNSAFE else Show.UNSAFE))

    def action_hunt(self) -> None:
        self.post_message(self.Hunt())

    def action_widen(self) -> None:
        self._narrow(SampleFilter())

    def action_raw(self) -> None:
        # Where the program is folded away, the first press only brings it out.
        self._raw ^= self.program.display
        self.unfold("program")
        self.changed()

    def action_add(self) -> None:
        from fuzzeval.tui.screens.adding import SamplesBrowser
        from fuzzeval.tui.screens.session import SessionScreen  # It imports this tab.

        assert isinstance(self.screen, SessionScreen)
        folder = self.screen.session.store.folder
        self.app.push_screen(SamplesBrowser(folder, lambda path: self.post_message(self.Add(path))))
