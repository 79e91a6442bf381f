"""One jailed process, as its owner sees it: messages in and out, under a watchdog."""

import json
import marshal
import signal
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, ClassVar, NoReturn, Protocol

from fuzzeval.sandbox.errors import Cause, ChildStopped
from fuzzeval.sandbox.inside.wire import LENGTH_BYTES, RAW
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.monitor import Usage
from fuzzeval.sandbox.watchdog import POLL_S, Reading, Watchdog

__all__ = ["Child", "Process", "Usage"]

_ENDED_BY_OTHERS = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP)


class Process(Protocol):
    """What `Child` needs of a back end. No descriptor or pid crosses it, so a container can offer it over a stream."""

    def write(self, data: bytes) -> None:
        """Queue bytes for the guest, without blocking."""

    def read(self, timeout_s: float) -> bytes | None:
        """Bytes from the guest, perhaps none yet; None once it has ended and all were read."""

    def exit_code(self) -> int:
        """After it has ended: its status, or minus the signal."""

    def reading(self) -> Reading: ...
    def usage(self) -> Usage: ...
    def marker(self) -> bytes: ...
    def output(self) -> bytes: ...

    def kill(self) -> None:
        """End it and all it started, and wipe its scratch folder."""

    def close(self) -> None:
        """Kill it and free everything. The marker and the output stay readable."""


class Child(AbstractContextManager["Child"]):
    """One jailed process under a watchdog.

    Use it from one thread at a time; another thread cancels through `on_poll`.
    """

    # How many of this thread's jailed processes were ended by a signal such as `kill` sends.
    kills: ClassVar = ContextVar("kills", default=0)

    def __init__(self, process: Process, limits: Limits) -> None:
        self._process = process
        self._limits = limits
        self._inbox = bytearray()
        self._stopped: ChildStopped | None = None
        # Kept between receives, so that a child which talks all the time is still watched.
        self._poll_at = time.monotonic() + POLL_S

    def __exit__(self, *_: object) -> None:
        self.close()

    @staticmethod
    def count_end(status: int) -> None:
        """Count it in `kills` if need be. A child reports the ends of its own processes, and its owner counts those."""
        Child.kills.set(Child.kills.get() + (status in _ENDED_BY_OTHERS))

    def send(self, message: Any) -> None:
        """Never blocks: what the child has no room for yet is delivered during `receive`."""
        body = marshal.dumps(message)
        if self._stopped is None:
            self._process.write(len(body).to_bytes(LENGTH_BYTES, "little") + body)

    def receive(
        self,
        *,
        cpu_s: float,
        wall_s: float,
        total_cpu_s: float | None = None,
        blocked_s: float | None = None,
        on_poll: Callable[[], bool] | None = None,
        raw: bool = False,
    ) -> Any:
        """The guest's next message, which is untrusted JSON of any shape, or with `raw` may be bytes.

        `cpu_s` and `wall_s` run from the guest's last mark or from this call, and `total_cpu_s` from its start.
        `blocked_s` limits the part of the wall time in which it uses no CPU.
        `on_poll` cancels by returning False. Raises `ChildStopped`, with the child dead, or `SandboxError`.
        """
        if self._stopped is not None:
            raise self._stopped
        watchdog = Watchdog(self._limits, cpu_s, wall_s, total_cpu_s, blocked_s)
        while (body := self._take_message()) is None:
            if time.monotonic() >= self._poll_at:
                if on_poll is not None and on_poll() is False:
                    self._stop(ChildStopped(Cause.CANCELLED, "cancelled"))
                if stopped := watchdog.check(self._process.reading()):
                    self._stop(stopped)
                self._poll_at = time.monotonic() + POLL_S
            data = self._process.read(max(0.0, self._poll_at - time.monotonic()))
            if data is None:
                self.count_end(self._process.exit_code())
                self._stop(ChildStopped(Cause.EXITED, _describe_exit(self._process.exit_code())))
            self._inbox += data
        if raw and body.startswith(RAW):
            return bytes(memoryview(body)[len(RAW) :])
        try:
            return json.loads(body.decode())
        except (ValueError, RecursionError):
            self._stop(ChildStopped(Cause.PROTOCOL, "sent a message that is not readable JSON"))

    def marker(self) -> bytes:
        """What the guest last passed to `link.mark`; valid after its death."""
        return self._process.marker()

    def output(self) -> str:
        """Standard output and error so far, cut off at the limit."""
        return self._process.output().decode(errors="replace")

    def usage(self) -> Usage:
        return self._process.usage()

    def close(self) -> None:
        """Kill the child and all it started, and wipe its scratch folder."""
        self._stopped = self._stopped or ChildStopped(Cause.CANCELLED, "closed")
        self._process.close()

    def _take_message(self) -> bytearray | None:
        if len(self._inbox) < LENGTH_BYTES:
            return None
        size = int.from_bytes(self._inbox[:LENGTH_BYTES], "little")
        if size > self._limits.message_mib << 20:
            self._stop(ChildStopped(Cause.PROTOCOL, f"sent garbage, or a message over {self._limits.message_mib} MiB"))
        end = LENGTH_BYTES + size
        if len(self._inbox) < end:
            return None
        body = self._inbox[LENGTH_BYTES:end]
        del self._inbox[:end]
        return body

    def _stop(self, stopped: ChildStopped) -> NoReturn:
        self._process.kill()
        self._stopped = stopped
        raise stopped from None


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    try:
        return f"killed by {signal.Signals(-code).name}"
    except ValueError:
        return f"killed by signal {-code}"
