"""The coordinator as the app starts it: a process of its own, which stops when its standard input ends."""

from __future__ import annotations

import os
import select
import signal
import sys
import traceback
from contextlib import suppress

from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.workers import forking
from fuzzeval.sessions.workers.garbage import collect_seldom


def _stop_if_the_app_has_gone() -> None:
    if select.select([sys.stdin], [], [], 0)[0]:
        raise SystemExit


def main(folder: str, lock_descriptor: str) -> None:
    collect_seldom()
    forking.allow()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    os.set_inheritable(int(lock_descriptor), False)
    # A failure has been recorded in the session by the time that it gets here.
    with Lock(int(lock_descriptor)) as lock, Store.open(folder) as store, suppress(Exception):
        try:  # The app does not load these, so it may be running though they are broken.
            from fuzzeval.sessions.work.tasks import TaskWork, recording_failure
            from fuzzeval.sessions.workers.isolation import choose_isolation
        except Exception as error:
            traceback.print_exc()
            WorkQueue(store).end(
                f"FuzzEval could not load its own code: {type(error).__name__}: {error}. "
                f"Install it again. The traceback is in {store.log_path}."
            )
            return
        with recording_failure(store):
            isolation = choose_isolation(os.environ.get("FUZZEVAL_ISOLATION"), store.overview().isolation)
            WorkQueue(store).set_isolation(isolation)
            work = TaskWork(store, lock, jobs=int(os.environ.get("FUZZEVAL_JOBS") or 0))
        work.run(_stop_if_the_app_has_gone)


if __name__ == "__main__":
    main(*sys.argv[1:])
