"""A thread for work in jails, on which only the latest request counts."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.live import describe

if TYPE_CHECKING:
    from fuzzeval.engine.jail.servers import Servers
    from fuzzeval.sessions.replay.benches import Benches


@dataclass(frozen=True, slots=True)
class JobContext:
    """What a job on the jail thread is given."""

    benches: Benches
    wanted: Callable[..., bool]  # False once another request has come; it serves as a `Watch`

    @property
    def servers(self) -> Servers:
        return self.benches.servers


class JailThread:
    """A thread that runs the latest job.

    Jailed processes die with the thread that starts them, so it lasts until `close`.
    """

    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self._changed = threading.Condition()
        self._request = 0
        self._waiting: tuple[Callable[[JobContext], object], Callable[[str], object]] | None = None
        self._closing = False
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)

    def ask(self, job: Callable[[JobContext], object], on_error: Callable[[str], object]) -> None:
        """Cancel the request before. Both functions run on the thread, `on_error` if the job fails."""
        with self._changed:
            self._request += 1
            self._waiting = (job, on_error)
            self._changed.notify()
            if self._thread.ident is None and not self._closing:
                self._thread.start()

    def cancel(self) -> None:
        with self._changed:
            self._request += 1
            self._waiting = None

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._request += 1
            self._changed.notify()
        if self._thread.ident is not None:
            self._thread.join()

    def _wanted(self, request: int) -> Callable[..., bool]:
        return lambda *_: request == self._request

    def _work(self) -> None:
        # Imported late, so that the app starts sooner.
        from fuzzeval.engine.jail.remote import Cancelled
        from fuzzeval.sandbox.errors import SandboxError
        from fuzzeval.sessions.replay.benches import Benches

        with closing(Benches(self._store)) as benches:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._closing)
                    waiting, request, self._waiting = self._waiting, self._request, None
                if waiting is None or self._closing:
                    return
                job, on_error = waiting
                try:
                    with suppress(Cancelled):
                        job(JobContext(benches, self._wanted(request)))
                except SandboxError as error:
                    on_error(f"The sandbox failed, which is no verdict: {error}")
                except Exception as error:  # were this thread to end, its pane would say "running" for ever
                    on_error(describe(error))
