"""A worker process: it runs the pool's jobs one after another, and sends back their events.

The main thread runs the jobs, and so launches the jails, which die with it. A second thread listens to the pool, so
that the pool never waits on a busy worker, and so that its death is noticed even while the run is paused.
"""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress

from fuzzeval.engine.jail.servers import Job, Servers
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.workers.garbage import collect_seldom
from fuzzeval.sessions.workers.wire import Verb, Wire

_NEXT_EVENT_S = 0.5  # A job normally yields within this, and can then be closed in good order.
_CLEAN_UP_S = 1.5


class JobQueue:
    """The jobs that the pool has sent to this worker, and whether it is paused. A thread keeps it up to date."""

    def __init__(self, wire: Wire) -> None:
        self._changed = threading.Condition()
        self._jobs: deque[tuple[int, Job]] = deque()
        self._wanted: set[int] = set()
        self._paused = self._orphaned = False
        threading.Thread(target=self._listen, args=(wire,), daemon=True).start()

    def next_job(self) -> tuple[int, Job] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._orphaned)
            return None if self._orphaned else self._jobs.popleft()

    def may_go_on(self, number: int) -> bool:
        """Wait out a pause, then say whether the job is still wanted."""
        with self._changed:
            self._changed.wait_for(lambda: not self._paused or number not in self._wanted)
            return number in self._wanted

    def forget(self, number: int) -> None:
        with self._changed:
            self._wanted.discard(number)

    def _listen(self, wire: Wire) -> None:
        try:
            while True:
                for verb, number, body in wire.receive():
                    with self._changed:
                        if verb is Verb.RUN:
                            self._jobs.append((number, body))
                            self._wanted.add(number)
                        elif verb is Verb.CANCEL:
                            self._wanted.discard(number)
                        else:
                            self._paused = body
                        self._changed.notify()
        except EOFError:
            pass
        except Exception:
            traceback.print_exc()
        self._shut_down()

    def _shut_down(self) -> None:
        """Ask the main thread to leave, then interrupt it, then leave without it."""
        with self._changed:
            self._orphaned = True
            self._wanted.clear()
            self._changed.notify()
        time.sleep(_NEXT_EVENT_S)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        time.sleep(_CLEAN_UP_S)
        os._exit(1)


def _announcer(wire: Wire, number: int) -> Callable[[str], None]:
    """A job may announce the same phase many times a second, and only changes are sent."""
    latest = ""

    def announce(phase: str) -> None:
        nonlocal latest
        if latest != (latest := phase):
            wire.send(Verb.PHASE, number, str(phase))

    return announce


def serve(wire: Wire, isolation: str, python: str) -> None:
    jobs = JobQueue(wire)
    # The jail has passed the self-test of whoever started the worker.
    with closing(Servers(isolation, python)) as servers:
        wire.send(Verb.READY)
        while numbered := jobs.next_job():
            number, job = numbered
            servers.announce = _announcer(wire, number)
            with closing(job.run(servers)) as events:
                while jobs.may_go_on(number) and (event := next(events, None)) is not None:
                    wire.send(Verb.EVENT, number, event)
            jobs.forget(number)
            wire.send(Verb.ENDED, number)


def main(descriptor: str, isolation: str, python: str) -> None:
    collect_seldom()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    os.set_inheritable(int(descriptor), False)
    wire = Wire(socket.socket(fileno=int(descriptor)))
    try:
        serve(wire, isolation, python)
    except Exception as error:
        # The pool has gone if this cannot be sent, and then its going is what raised the error.
        with suppress(ConnectionError):
            if isinstance(error, SandboxError):
                wire.send(Verb.SANDBOX_FAILED, body=str(error))
            else:
                wire.send(Verb.CRASHED, body=f"{type(error).__name__}: {error}")
            traceback.print_exception(error)


if __name__ == "__main__":
    main(*sys.argv[1:])
    gc.freeze()  # On its way out, Python would search every object for garbage several times.
