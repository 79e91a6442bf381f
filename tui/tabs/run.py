"""The Run tab: every task at a glance, and what the workers are doing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.model.suite import Status
from fuzzeval.sessions.store.views import Event, EventKind, RunState, TaskRow, WorkerRow
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import Interest, Snapshot
from fuzzeval.tui.screens.dialogs import ValueDialog
from fuzzeval.tui.tabs.base import Selection, Tab
from fuzzeval.tui.tabs.run_lists import CPU_HISTORY, WorkerLoad, event_table, task_table, worker_table
from fuzzeval.tui.text.figures import bar, short, status_span
from fuzzeval.tui.text.plain import plural
from fuzzeval.tui.text.styled import Line, width_of
from fuzzeval.tui.widgets.chart import GrowthChart
from fuzzeval.tui.widgets.lines import BlankContainer, TextView
from fuzzeval.tui.widgets.table import Table

_DEBUGGERS = {EventKind.TIMEOUT: "timeouts", EventKind.FLAKY: "flaky"}


def budget_lines(row: TaskRow | None, width: int) -> list[Line]:
    if row is None:
        return []
    tally, settings = row.tally, row.settings
    budgets = (
        ("tests", tally.tests, settings.target, f"{tally.tests}/{settings.target}", "good"),
        ("execs", tally.execs, settings.max_execs, f"{short(tally.execs)}/{short(settings.max_execs)}", "accent"),
        ("time", tally.secs, settings.time_budget_s, f"{tally.secs:.1f}/{settings.time_budget_s:g} s", "accent"),
    )
    gauges: Line = []
    for label, used, total, figures, tone in budgets:
        before, after = (f" {label} ", "muted"), (f" {figures:<9} ", "")
        gauges += [before, *bar(used, total, max(3, width // 3 - width_of([before, after])), tone), after]
    if row.reason:
        remark = (row.reason, "")
    elif row.status is Status.PENDING:
        remark = ("Waiting for a worker.", "muted")
    else:
        counts = f"{plural(tally.seeds, 'seed')} · corpus of {tally.corpus:,} · {tally.rejected:,} rejected"
        remark = (f"{counts} · {plural(tally.timeouts, 'timeout')}", "muted")
    return [gauges, [(" ", ""), status_span(row.status), ("  ", ""), remark]]


class RunTab(Tab):
    """The tab that lists the tasks, the events and the workers."""

    KEYS_TITLE = "Run tab"
    PANES = ("tasks", "events", "growth", "workers")
    FOLDING = ("events", "growth", "workers")
    BINDINGS: ClassVar = [bind("F", "follow", "Follow the running task again", "Follow")]

    def __init__(self) -> None:
        super().__init__("run", "Run")
        self.following = True
        self.tasks, self.events, self.loads = task_table(), event_table(), worker_table()
        self.budgets = TextView(id="budgets", classes="pane")
        self.chart = GrowthChart()
        self._rows: Mapping[str, TaskRow] | None = None
        self._events: tuple[Event, ...] | None = None
        self._workers: tuple[WorkerRow, ...] | None = None
        self._history: dict[int, tuple[float, ...]] = {}

    def compose(self) -> ComposeResult:
        yield BlankContainer(self.tasks, self.budgets, id="main")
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
        return Interest(follow=True, events=True) if self.following else Interest(self._task_id, events=True)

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
        self.budgets.show(lambda width: budget_lines(row, width))
        if detail := snapshot.detail_of(self._task_id):
            live = self._live and (self.following or detail.row.status is Status.FUZZING)
            self.chart.show_growth(detail.row.id, detail.suite.trail.timeline, live=live)
        elif row is None:
            self.chart.show_growth("", (), live=False)
        self._draw_events(snapshot.events)
        self._draw_workers(snapshot.overview.workers)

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
