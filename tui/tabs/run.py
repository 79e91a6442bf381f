"""The Run tab: every task at a glance, and what the workers are doing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.model.suite import Status
from fuzzeval.sessions.store.views import Event, EventKind, RunState, TaskRow, WorkerRow
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import Interest, LiveSession, Snapshot
from fuzzeval.tui.screens.dialogs import ValueDialog
from fuzzeval.tui.tabs.base import Selection, Tab
from fuzzeval.tui.tabs.run_lists import CPU_HISTORY, WorkerLoad, event_table, task_table, worker_table
from fuzzeval.tui.tabs.run_summary import MODEL_RATES, SUMMARY_HELP, budget_lines, summary_lines
from fuzzeval.tui.widgets.chart import LIVE_GAP_S, GrowthChart
from fuzzeval.tui.widgets.lines import BlankContainer, Document, TextView
from fuzzeval.tui.widgets.table import Table

_DEBUGGERS = {EventKind.TIMEOUT: "timeouts", EventKind.FLAKY: "flaky"}


class RunTab(Tab):
    """The tab that lists the tasks, the events and the workers."""

    KEYS_TITLE = "Run tab"
    PANES = ("tasks", "events", "growth", "workers", "summary")
    FOLDING = ("events", "growth", "workers", "summary")
    BINDINGS: ClassVar = [bind("F", "follow", "Follow the running task again", "Follow")]

    def __init__(self, session: LiveSession) -> None:
        super().__init__("run")
        self.following = True
        self.tasks, self.events, self.loads = (
            task_table(self._worker_on, self._findings_of),
            event_table(),
            worker_table(),
        )
        self.budgets = TextView(id="budgets", classes="pane")
        self.summary = Document(id="summary", help=SUMMARY_HELP)
        self.chart = GrowthChart()
        self._charted = ""  # the id of the task that the chart was last given
        self._was_finished = False
        self._rows: Mapping[str, TaskRow] | None = None
        self._events: tuple[Event, ...] | None = None
        self._workers: tuple[WorkerRow, ...] | None = None
        self._history: dict[int, tuple[float, ...]] = {}

    def compose(self) -> ComposeResult:
        yield BlankContainer(self.tasks, self.budgets, self.summary, id="main")
        yield BlankContainer(self.chart, self.loads, self.events, id="side")

    @property
    def selection(self) -> Selection:
        if self.events.has_focus and (event := self.events.selected):
            return Selection(event.task_id, event.input)
        if self.loads.has_focus and (load := self.loads.selected) and load.now.task_id:
            return Selection(load.now.task_id)
        return Selection(self._task_id)

    @property
    def _task_id(self) -> str:
        return self.tasks.selected.id if self.tasks.selected else ""

    @property
    def interest(self) -> Interest:
        task_id = "" if self.following else self._task_id
        return Interest(task_id, follow=self.following, events=True, queries=(MODEL_RATES,))

    def _worker_on(self, task_id: str) -> WorkerRow | None:
        return self.snapshot.overview.worker_on(task_id) if self.snapshot else None

    def _findings_of(self, task_id: str) -> Mapping[str, int]:
        return self.snapshot.findings_of(task_id) if self.snapshot and task_id in self.snapshot.rows else {}

    @property
    def _live(self) -> bool:
        return self.snapshot is not None and self.snapshot.overview.state is RunState.RUNNING

    def enter(self, selection: Selection) -> None:
        if not (self.following and self._live) and selection.task_id not in ("", self._task_id):
            self.following = False
            self.tasks.select(selection.task_id)

    def draw(self, snapshot: Snapshot) -> None:
        if snapshot.rows is not self._rows:
            self._rows = snapshot.rows
            self.tasks.set_rows(list(snapshot.rows.values()))
        if self.following and snapshot.interest.follow and snapshot.detail:
            self.tasks.select(snapshot.detail.row.id)
        self.tasks.set_note("following the running task" if self.following and self._live else "")
        row = self.tasks.selected
        self.budgets.set_title([("budgets", ""), (f"  {row.id}" if row else "", "text bold")])
        worker = self._worker_on(self._task_id)
        self.budgets.show(lambda width: budget_lines(row, worker, width))
        self.tasks.reformat()
        self._draw_chart(snapshot, worker)
        self._draw_summary(snapshot)
        self._draw_events(snapshot.events)
        self._draw_workers(snapshot.overview.workers)

    def _draw_chart(self, snapshot: Snapshot, worker: WorkerRow | None) -> None:
        task_id, detail = self._task_id, snapshot.detail_of(self._task_id)
        if task_id and detail is None:
            return  # It comes with the next snapshot.
        timeline = detail.suite.trail.timeline if detail else ()
        is_followed = self._live and self.following
        if is_followed and not timeline and not (worker and worker.job_s > LIVE_GAP_S):
            return  # Most tasks have a curve within moments, and the chart would only flicker.
        is_growing = detail is not None and detail.row.status is Status.FUZZING and task_id == self._charted
        self.chart.show_growth(task_id, timeline, live=is_followed or is_growing)
        self._charted = task_id

    def _draw_summary(self, snapshot: Snapshot) -> None:
        self.summary.show(lambda width: summary_lines(snapshot, width))
        is_finished = bool(snapshot.rows) and snapshot.overview.state is RunState.FINISHED
        is_elsewhere = any(pane.has_focus for pane in (self.events, self.chart, self.loads, self.summary))
        if is_finished != self._was_finished and not is_elsewhere and self.summary.is_mounted:
            self._was_finished = is_finished
            self.unfold("summary" if is_finished else "events")

    def on_show(self) -> None:
        if self.snapshot:  # The first snapshot may have come before the panes did.
            self._draw_summary(self.snapshot)

    def _draw_events(self, events: tuple[Event, ...]) -> None:
        held = self.events.has_focus and self.events.cursor > 0
        self.events.set_note("held: g resumes" if held and events is not self._events else "")
        if not held and events is not self._events:
            self._events = events
            self.events.set_rows(events, keep_cursor=False)

    def _draw_workers(self, workers: tuple[WorkerRow, ...]) -> None:
        if workers != self._workers:
            self._workers = workers
            self._history = {
                worker.number: (*self._history.get(worker.number, ()), worker.cpu_percent)[-CPU_HISTORY:]
                for worker in workers
            }
            self.loads.set_rows([WorkerLoad(worker, self._history[worker.number]) for worker in workers])

    @on(Table.Moved)
    def _moved(self, message: Table.Moved) -> None:
        if message.table is self.tasks:
            self.following = False

    @on(Table.Chosen)
    def _chosen(self, message: Table.Chosen) -> None:
        if self.snapshot and self.selection.task_id in self.snapshot.rows:
            event = self.events.selected if message.table is self.events else None
            self.post_message(self.OpenTask(self.selection, _DEBUGGERS.get(event.kind, "task") if event else "task"))
        elif message.table is self.events and (event := self.events.selected):
            # A row that could not be read has no task to go to.
            self.app.push_screen(ValueDialog(event.kind, notes={"problem": event.text}))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._live and not self.following if action == "follow" else True

    def action_follow(self) -> None:
        self.following = True
        self.changed()
