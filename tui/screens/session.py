"""The screen that shows one session: its header, its tabs, and the keys that steer the run."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.message import Message

from fuzzeval.sessions.store.views import RunState, TaskRow
from fuzzeval.sessions.work.control import Control
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LiveSession, Snapshot
from fuzzeval.tui.screens.dialogs import ValueDialog, copy, tell
from fuzzeval.tui.screens.page import MIN_WIDTH, Page
from fuzzeval.tui.tabs.base import Panes, Selection, Tab
from fuzzeval.tui.tabs.registry import TABS, Tabs
from fuzzeval.tui.text.figures import input_of
from fuzzeval.tui.text.styled import Line
from fuzzeval.tui.widgets.bars import BRAND, Bar, banners, status_line, tab_line
from fuzzeval.tui.widgets.lines import BlankContainer

if TYPE_CHECKING:
    from fuzzeval.tui.tabs.pane.view import SandboxPane
    from fuzzeval.tui.tabs.samples import SamplesTab
    from fuzzeval.tui.tabs.triage.inbox import InboxTab

# Long enough for the first frames and the chart to be drawn.
WARM_UP_DELAY_S = 0.6
WARM_UP_GAP_S = 0.1  # lets a key in between two steps


def _build_lexer() -> None:
    from fuzzeval.tui.widgets.source import highlight

    highlight("")


class SessionScreen(Page):
    """The screen that shows one session in tabs."""

    KEYS_TITLE = "Every tab"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar = [
        bind("r", "sandbox", "Open the sandbox pane on the selected input, sample or task", "Sandbox"),
        bind("p", "pause", "While it runs: pause the run", "Pause"),
        bind("p", "resume", "While it is paused, stopped or failed: resume the run", "Resume"),
        bind("x", "skip", "Skip the selected task", "Skip"),
        bind("f", "keep_fuzzing", "Keep fuzzing the selected task, past its target", "Fuzz more"),
        bind("tab", "pane(1)", "Go to the next pane, unfolding it if it is hidden", "Pane"),
        bind("shift+tab", "pane(-1)", "Go to the pane before"),
        bind("c", "copy", "Copy the selected input", "Copy"),
        bind("u", "undo", "Undo the last decision", "Undo", show=False),
        bind("escape", "close_sandbox", "Close the sandbox pane, if it is open"),
        bind("escape", "back", "Otherwise go back from a finding to the inbox, or to the Run tab", "Back", show=False),
        bind("exclamation_mark", "error", "Show why the run failed", "Error"),
        bind("1", "tab('run')", "Run: the tasks, and how the run is going", "Run", show=False),
        bind("2", "tab('task')", "Task: the selected task's reference and tests", "Task", show=False),
        bind("3", "tab('inbox')", "Inbox: the problems found with tasks, and their remedies", "Inbox", show=False),
        bind("4", "tab('decisions')", "Decisions: those in force, with their effects", "Decisions", show=False),
        bind("5", "tab('grading')", "Samples: add models' answers, and see why they fail", "Samples", show=False),
        bind("6", "tab('compare')", "Compare: the models' scores, and where they differ", "Compare", show=False),
        bind("7", "tab('certify')", "Certify: which samples a confidence score can pick", "Certify", show=False),
        bind(
            "8", "tab('training')", "Rewards, once a training loop uses the session: how it goes", "Rewards", show=False
        ),
    ]

    @dataclass
    class Updated(Message):
        snapshot: Snapshot

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, SessionScreen.Updated)

    @dataclass
    class Unreadable(Message):
        trouble: str

    def __init__(self, session: LiveSession, *, start: bool) -> None:
        super().__init__()
        self.tabs = Tabs(session)  # Each is mounted when first shown, or soon after the first frame.
        self.tab = self.tabs["training" if not start and session.has_rewards() else "run"]
        self.sandbox: SandboxPane | None = None
        self.snapshot: Snapshot | None = None
        self.session = session
        self._start = start
        self._trouble = ""
        self._mounting = asyncio.Lock()  # a key and the warm-up may want the same tab at once
        self._header = Bar(id="header")
        self._body = BlankContainer(self.tab, id="body")

    def compose_page(self) -> ComposeResult:
        yield self._header
        yield self._body

    def on_mount(self) -> None:
        self.tab.focus_pane()
        self.session.want(self.tab.interest)
        self.snapshot = self.session.first_snapshot()
        if self.snapshot and self._start and self.snapshot.overview.state in (RunState.STOPPED, RunState.FAILED):
            self.snapshot = replace(self.snapshot, overview=replace(self.snapshot.overview, state=RunState.STARTING))
        self._draw()
        self.call_after_refresh(self._start_threads)

    def _start_threads(self) -> None:
        """Start the background threads. This comes after the first frame, which they would slow."""
        if self._start:
            self._send(Control.start)
        app = self.app
        self.session.on_review_error = lambda trouble: tell(app, trouble, error=True)
        self.set_timer(WARM_UP_DELAY_S, self._warm_up)
        self.session.watch(
            lambda snapshot: self.post_message(self.Updated(snapshot)),
            lambda trouble: self.post_message(self.Unreadable(trouble)),
        )
        self._send(Control.watch_decisions)

    async def on_unmount(self) -> None:
        await asyncio.to_thread(self.session.close)

    @property
    def _inbox(self) -> InboxTab:
        return cast("InboxTab", self.tabs["inbox"])

    @property
    def _in_sandbox(self) -> bool:
        return bool(self.sandbox and self.focused and self.sandbox in self.focused.ancestors)

    @property
    def selection(self) -> Selection:
        return self.sandbox.selection if self.sandbox and self._in_sandbox else self.tab.selection

    @property
    def _row(self) -> TaskRow | None:
        return self.snapshot.rows.get(self.selection.task_id) if self.snapshot else None

    @property
    def _state(self) -> RunState | None:
        return self.snapshot.overview.state if self.snapshot else None

    def _header_lines(self, width: int) -> list[Line]:
        snapshot = self.snapshot
        overview = snapshot.overview if snapshot else None
        ungraded = snapshot.grading.samples - snapshot.grading.graded - snapshot.grading.errors if snapshot else 0
        listed = ((name, kind) for name, kind in TABS.items() if kind.title and kind.is_listed(snapshot))
        tabs = [(name, kind.title, kind.badge(snapshot) if snapshot else None) for name, kind in listed]
        return [
            status_line(snapshot.overview, snapshot.grading, width) if snapshot else BRAND,
            tab_line(tabs, self.tab.UNDER or str(self.tab.id), overview.isolation if overview else "", width),
            *banners(overview, ungraded, self._trouble, width),
        ]

    @on(Updated)
    def _updated(self, message: Updated) -> None:
        self.snapshot, self._trouble = message.snapshot, ""
        self.session.reviews.wanted |= self._start and self._state is RunState.FINISHED
        self._draw()

    def _warm_up(self) -> None:
        """Import and mount the tabs ahead of use, and build the lexer, since each is too slow to do on a key press."""
        if name := next((name for name in TABS if name not in self.tabs or not self.tabs[name].is_mounted), None):
            self.run_worker(self._mount_ahead(name), group="warm-up")
        else:
            self.run_worker(_build_lexer, group="warm-up", thread=True)

    async def _mount_ahead(self, name: str) -> None:
        await asyncio.to_thread(TABS[name].load)
        async with self._mounting:
            if not (tab := self.tabs[name]).is_mounted:
                tab.display = False
                await self._body.mount(tab, before=0)
        self.set_timer(WARM_UP_GAP_S, self._warm_up)

    @on(Unreadable)
    def _unreadable(self, message: Unreadable) -> None:
        self._trouble = message.trouble
        self._draw()

    def _draw(self) -> None:
        self._header.show(self._header_lines)
        if self.snapshot and self.tab.is_mounted:
            self.tab.show(self.snapshot)
        self._tab_changed()

    @on(Tab.Changed)
    def _tab_changed(self) -> None:
        self.session.want(self.tab.interest)
        self.refresh_bindings()

    @on(Tab.OpenTask)
    async def _open_task(self, message: Tab.OpenTask) -> None:
        await self._switch(self.tabs[message.tab], message.selection)

    def on_samples_tab_add(self, message: SamplesTab.Add) -> None:
        app, path = self.app, message.path

        tell(app, f"Reading {path.name}…")
        self._send(lambda control: tell(app, control.add_samples(path), seconds=6))

    async def on_answering_tab_decided(self, message: InboxTab.Decided) -> None:
        self._inbox.latest = message
        if self.tab.UNDER:
            await self.action_back()
        self._draw()

    async def on_samples_tab_hunt(self) -> None:
        await self.action_sandbox()
        if self.sandbox:
            self.sandbox.hunt_on(self.tab.selection)

    @property
    def _fits_both(self) -> bool:
        return self.app.size.width >= 2 * MIN_WIDTH

    def on_resize(self, event: events.Resize) -> None:
        if self.sandbox:
            self.tab.display = self._fits_both
            if not self._fits_both and not self._in_sandbox:
                self.sandbox.focus_pane()

    async def action_sandbox(self) -> None:
        from fuzzeval.tui.tabs.pane.view import SandboxPane

        if self._row is None:
            return
        selection = self.selection
        async with self._mounting:
            with self.app.batch_update():
                if self.sandbox is None:
                    self.sandbox = SandboxPane(self.session)
                    await self._body.mount(self.sandbox)
                self.sandbox.open(selection)
                self.sandbox.focus_pane()
                self.tab.display = self._fits_both

    async def action_close_sandbox(self) -> None:
        sandbox, self.sandbox = self.sandbox, None
        if sandbox:
            sandbox.display, self.tab.display = False, True
            self.tab.focus_pane()
            # Not awaited, as its jails may take a moment to end.
            sandbox.remove()

    async def _switch(self, tab: Tab, selection: Selection) -> None:
        if not self._fits_both:
            await self.action_close_sandbox()
        async with self._mounting:
            with self.app.batch_update():
                self.tab.display = False
                self.tab = tab
                tab.display = True
                tab.enter(selection)
                self.session.want(tab.interest)
                if not tab.is_mounted:
                    await self._body.mount(tab, before=0)
                tab.focus_pane()
                self._draw()

    def _send(self, command: Callable[[Control], object]) -> None:
        app = self.app
        self.session.send(command, lambda trouble: tell(app, trouble, error=True))

    def offers(self, action: str) -> bool:
        return not (self._in_sandbox and action in ("skip", "keep_fuzzing", "sandbox"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        match action:
            case "pause":
                return self._state in (RunState.STARTING, RunState.RUNNING)
            case "resume":
                return self._state in (RunState.PAUSED, RunState.STOPPED, RunState.FAILED)
            case "error":
                return self._state is RunState.FAILED
            case "skip" | "keep_fuzzing":
                fits = self._row is not None and self._row.status.finished == (action == "keep_fuzzing")
                return fits and self.offers(action)
            case "sandbox":
                return self._row is not None and self.offers(action)
            case "close_sandbox":
                return self.sandbox is not None
            case "copy":
                return bool(self.selection.input)
            case "back":
                return self.tab.id != "run"
            case "tab":
                is_listed = TABS[str(parameters[0])].is_listed(self.snapshot)
                return is_listed and (parameters != (self.tab.id,) or self._in_sandbox)
        return True

    async def action_tab(self, name: str) -> None:
        await self._switch(self.tabs[name], self.selection)

    async def action_back(self) -> None:
        await self.action_tab(self.tab.UNDER or "run")

    def action_pane(self, step: int) -> None:
        here: Panes = self.sandbox if self.sandbox and self._in_sandbox else self.tab
        if self.sandbox and self._fits_both and here.leaves(step):
            other = self.sandbox if here is self.tab else self.tab
            other.show_pane(other.PANES[0 if step > 0 else -1])
        else:
            here.focus_pane(step)

    def action_pause(self) -> None:
        self._send(Control.pause)

    def action_resume(self) -> None:
        self._send(Control.resume)

    def action_skip(self) -> None:
        task_id = self.selection.task_id
        self._send(lambda control: control.skip(task_id))
        tell(self.app, f"Skipping {task_id}. Press f on it to fuzz it after all.")

    def action_keep_fuzzing(self) -> None:
        task_id = self.selection.task_id
        self._send(lambda control: control.keep_fuzzing(task_id))
        tell(self.app, f"Fuzzing {task_id} further.")

    def action_undo(self) -> None:
        app = self.app

        self._inbox.latest = None
        self._send(lambda control: tell(app, control.undo() or "There is no decision to undo.", seconds=4))
        self._draw()

    def action_copy(self) -> None:
        copy(self.app, "input", input_of(self.selection))

    def action_error(self) -> None:
        if self.snapshot:
            self.app.push_screen(ValueDialog("why the run failed", {"error": self.snapshot.overview.error}))
