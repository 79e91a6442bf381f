"""What the app does to a session. Each call but `add_samples` returns at once; the effect shows in the store."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.decisions import FILE_NAME
from fuzzeval.sessions.decisions.applying import Follower, apply
from fuzzeval.sessions.store import graders
from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.lock import Lock, SessionBusy
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.watching import possible_changes
from fuzzeval.sessions.workers.log import open_log
from fuzzeval.sessions.workers.priority import put_behind_app

if TYPE_CHECKING:
    from fuzzeval.sessions.decisions.editor import Choice, DecisionEditor

_STOP_TIMEOUT_S = 3  # A coordinator stops within a heartbeat, unless a disk holds it up.
_POLL_S = 0.2


class Control:
    """The app's controls. All but `close` and `watch_decisions` raise InputError on a read-only session."""

    def __init__(self, store: Store, isolation: str | None = None) -> None:
        self._environment = os.environ | {"FUZZEVAL_ISOLATION": isolation} if isolation else None
        self._store = store
        self._work_queue = WorkQueue(store)
        self._paused_it = False
        self._turn = threading.Lock()
        self._started: list[subprocess.Popen[bytes]] = []
        self._reviewer: subprocess.Popen[bytes] | None = None
        self._watcher: threading.Thread | None = None
        self._closing = threading.Event()

    @cached_property
    def _editor(self) -> DecisionEditor:
        from fuzzeval.sessions.decisions.editor import DecisionEditor  # The app comes up without tomlkit.

        return DecisionEditor(self._store)

    def start(self) -> None:
        """Start a coordinator on the work that is queued, unless one is alive. Tasks that --task left out stay out."""
        if not self._work_queue.upcoming(1):
            return
        self._store.require_writable()
        try:
            lock = Lock.acquire(self._store.folder)
        except SessionBusy:
            return
        # The coordinator inherits the lock, so the session is live from this moment and not after Python's start-up.
        with self._turn, lock:
            self._work_queue.end()
            process = self._spawn("background", str(lock.descriptor), pass_fds=[lock.descriptor])
        threading.Thread(target=self._explain_death, args=(process,), name="coordinator", daemon=True).start()

    def _explain_death(self, process: subprocess.Popen[bytes]) -> None:
        """A coordinator records its own failures, but cannot if it is killed or Python fails to start it."""
        status = process.wait()
        with self._turn, suppress(InputError):
            if status and not self._closing.is_set() and self._store.overview().state is RunState.STOPPED:
                how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                with Lock.acquire(self._store.folder):
                    self._work_queue.end(f"The run's process {how}. See {self._store.log_path}.")

    def _spawn(self, module: str, *arguments: str, pass_fds: Sequence[int] = ()) -> subprocess.Popen[bytes]:
        self._forget_ended()
        with open_log(self._store.log_path) as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"fuzzeval.sessions.work.{module}", str(self._store.folder), *arguments],
                bufsize=0,
                stdin=subprocess.PIPE,  # Its end of file stops the process, even if the app is killed.
                stdout=log,
                stderr=log,
                pass_fds=pass_fds,
                start_new_session=True,
                env=self._environment,
            )
        self._started.append(process)
        put_behind_app(process.pid)
        return process

    def review(self, first: str = "") -> None:
        """Have the tasks that are due reviewed in the background, `first` before the others."""
        self._store.require_writable()
        with self._turn:
            if self._reviewer and self._reviewer.poll():
                self._reviewer = None
                raise InputError(f"The remedies could not be tried. The cause is at the end of {self._store.log_path}.")
            if self._reviewer is None or self._reviewer.returncode is not None:
                self._reviewer = self._spawn("background_review")
            if first and self._reviewer.stdin:
                with suppress(BrokenPipeError):  # It has just found nothing left to do.
                    self._reviewer.stdin.write(f"{json.dumps(first)}\n".encode())

    @property
    def runs_it(self) -> bool:
        """Whether a coordinator that this Control started is alive, which `close` would stop."""
        return any(process is not self._reviewer and process.poll() is None for process in tuple(self._started))

    def pause(self) -> None:
        self._work_queue.set_paused(True)
        self._paused_it = True

    def resume(self) -> None:
        """Go on with the queue. If a stopped run has nothing left of its own, take up the session's other tasks."""
        self._work_queue.set_paused(False)
        self._paused_it = False
        if self._store.overview().state in (RunState.STOPPED, RunState.FAILED) and not self._work_queue.upcoming(1):
            self._work_queue.include()
        self.start()

    def skip(self, task_id: str) -> None:
        """Skip a pending or running task. A finished one is left as it is."""
        self._work_queue.skip(task_id)

    def keep_fuzzing(self, task_id: str) -> None:
        """Fuzz a task again, first in the queue, with one more share of each budget."""
        # A coordinator frees its lock inside the transaction that finds no work. So either it sees this task, or
        # `start` finds the lock free.
        self._work_queue.extend(task_id)
        self.start()

    def pin(self, task_id: str, texts: tuple[str, str]) -> None:
        """Make an input a core test of its task, which is then fuzzed and graded again, first in the queue."""
        self._editor.pin(task_id, texts)
        self.start()

    def decide(self, choices: Mapping[str, Choice]) -> None:
        """Put decisions in force, by task. Like `pin` and `undo`, it raises InputError while the file has a mistake."""
        self._editor.decide(choices)
        self.start()

    def withdraw(self, task_ids: Iterable[str]) -> None:
        self._editor.withdraw(task_ids)
        self.start()

    def edit_reference(self, task_id: str) -> Path:
        """The file that holds the task's reference from now on. `watch_decisions` applies each save."""
        return self._editor.edit_reference(task_id)

    def edit_checker(self, task_id: str) -> Path:
        """Likewise for its checker."""
        return self._editor.edit_checker(task_id)

    def undo(self) -> str | None:
        """Take back this Control's last decision, pin or edit, and say what that was."""
        if undone := self._editor.undo():
            self.start()
        return undone

    def watch_decisions(self) -> None:
        """Until `close`, apply each save of decisions.toml or of a reference file that it names."""
        if self._watcher is None and self._store.writable:
            self._closing.clear()
            self._watcher = threading.Thread(target=self._watch, name="decisions", daemon=True)
            self._watcher.start()

    def _watch(self) -> None:
        follower = Follower(self._store)

        def look() -> None:
            if follower.look():
                with suppress(InputError):  # The work stays queued, and the session shows as stopped.
                    self.start()

        with suppress(InputError):
            for _ in possible_changes(self._store.folder / FILE_NAME, self._closing):
                look()
        while not self._closing.wait(_POLL_S):  # The system had no watch to spare.
            look()

    def add_samples(self, path: Path) -> str:
        """Read a samples file, store it and start grading. It blocks until they are stored. Returns a summary."""
        from fuzzeval.sessions.samples.intake import SampleFiles
        from fuzzeval.sessions.samples.matching import add_samples, match_samples  # Late, for a quick start.

        store, grades = self._store, Grades(self._store)
        store.require_writable()
        with SampleFiles([Path(path).expanduser()], store=store) as files:
            match, tasks = match_samples(files, store)
            before = grades.overview().samples
            add_samples(store, files, match, tasks)
        with suppress(InputError):  # The overview shows the mistake.
            apply(store)
        graders.use_current(store, match.task_ids)
        self._work_queue.include(match.task_ids)
        self.start()
        return match.summary(files.counts.total(), grades.overview().samples - before)

    def close(self) -> None:
        """Stop the coordinator if this Control started it. One that it merely attached to goes on."""
        self._closing.set()
        if self._watcher:
            self._watcher.join()
            self._watcher = None
        with self._turn:
            for process in self._started:
                try:
                    process.communicate(timeout=_STOP_TIMEOUT_S)
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
            self._started.clear()
        if self._paused_it:  # Nobody would be left to resume a headless run.
            self._paused_it = False
            self._work_queue.set_paused(False)

    def _forget_ended(self) -> None:
        for process in [process for process in self._started if process.poll() is not None]:
            process.communicate()
            self._started.remove(process)
