"""What the tabs that make decisions share: threads for work in jails, and a way to send commands."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.decision import Decision
from fuzzeval.sessions.store.views import TaskDetail
from fuzzeval.sessions.work.control import Control
from fuzzeval.tui.editor import edit
from fuzzeval.tui.jail_thread import JailThread
from fuzzeval.tui.live import LiveSession
from fuzzeval.tui.screens.dialogs import tell
from fuzzeval.tui.tabs.base import Tab


class DecidingTab(Tab):
    """A tab that can run code in jails and record decisions."""

    def __init__(self, session: LiveSession, name: str) -> None:
        super().__init__(name)
        self.jail = JailThread(session.store, name)
        self.previewing = JailThread(session.store, "preview")
        self.threads = [self.jail, self.previewing]
        self._session = session

    async def on_unmount(self) -> None:
        await asyncio.gather(*(asyncio.to_thread(thread.close) for thread in self.threads))

    def from_thread(self, change: Callable[[], object]) -> None:
        """Make a change on the app's thread, and draw it."""

        def apply() -> None:
            change()
            if self.display:
                self.changed()

        self.call_later(apply)

    def refused(self, trouble: str) -> None:
        tell(self.app, trouble, error=True)

    def _send(self, command: Callable[[Control], object]) -> None:
        self._session.send(command, lambda trouble: self.from_thread(lambda: self.refused(trouble)))

    def amend(self, task_id: str, change: Callable[[Decision], Decision], done: str, reason: str = "") -> None:
        """Queue a change to a task's decision. It is read when the change runs, as a snapshot may be out of date."""
        app, store = self.app, self._session.store

        def decide(control: Control) -> None:
            from fuzzeval.sessions.decisions.editor import Choice  # The app comes up without tomlkit.

            before = store.decision(task_id)
            if (after := change(before)) == before:
                tell(app, "That is in force already.")
            else:
                control.decide({task_id: Choice(after, reason)})
                tell(app, f"{done} Press u to undo.", seconds=3)

        self._send(decide)

    def edit_domain(self, detail: TaskDetail, disputed: Sequence[tuple[str, str]] = (), reason: str = "") -> None:
        from fuzzeval.tui.tabs.triage.domain import DomainDialog

        def chosen(domain: str | None) -> None:
            if domain is not None:
                done = f"{detail.row.id} is fuzzed again in {'that' if domain else 'its inferred'} domain."
                self.amend(detail.row.id, lambda decision: replace(decision, domain=domain), done, reason)

        self.app.push_screen(DomainDialog(detail, disputed, self.previewing), chosen)

    def edit_checker(self, task_id: str) -> None:
        def open_editor(path: Path) -> None:
            try:
                edit(self.app, path)
            except InputError as error:
                self.refused(f"The checker is {path}. {error}")

        def prepare(control: Control) -> None:
            path = control.edit_checker(task_id)
            self.from_thread(lambda: open_editor(path))

        self._send(prepare)
