"""A thread for work in jails, on which only the latest request counts."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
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
        self._thread = ThreadPoolExecutor(1, name)
        self._benches: Benches | None = None
        self._latest: object = None  # stands for the request that counts
        self._closing = False

    def ask(self, job: Callable[[JobContext], object], on_error: Callable[[str], object]) -> None:
        """Cancel the request before. Both functions run on the thread, `on_error` if the job fails."""
        self._latest = request = object()
        with suppress(RuntimeError):  # It has been closed.
            self._thread.submit(self._run, job, on_error, lambda *_: request is self._latest and not self._closing)

    def cancel(self) -> None:
        self._latest = None

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._thread.submit(lambda: self._benches.close() if self._benches else None)
        self._thread.shutdown()

    def _run(
        self, job: Callable[[JobContext], object], on_error: Callable[[str], object], wanted: Callable[..., bool]
    ) -> None:
        # Imported late, so that the app starts sooner.
        from fuzzeval.engine.jail.remote import Cancelled
        from fuzzeval.sandbox.errors import SandboxError
        from fuzzeval.sessions.replay.benches import Benches

        if not wanted():
            return
        self._benches = self._benches or Benches(self._store)
        try:
            with suppress(Cancelled):
                job(JobContext(self._benches, wanted))
        except SandboxError as error:
            on_error(f"The sandbox failed, which is no verdict: {error}")
        except Exception as error:  # left in the future, it would have its pane say "running" for ever
            on_error(describe(error))
