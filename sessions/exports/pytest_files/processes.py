"""Runs one of the services of fuzzeval_support/ in a child process. Run as a script, it is that child."""

import importlib
import marshal
import os
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any


class Ended(Exception):
    """The child exited, or ran out of time."""


class Broken(Exception):
    """The export's own code failed in the child, which says nothing about a program."""


class Child:
    """A service's process, as the tests see it."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process, self._ending = process, ""

    def send(self, message: Any, cpu_s: float = 0.0, wall_s: float = 0.0) -> None:
        """The limits are for each call that the message asks for. Zero is no limit."""
        assert self._process.stdin is not None
        with suppress(OSError):  # The next `receive` reports it.
            _write(self._process.stdin, (message, cpu_s, wall_s))

    def receive(self) -> Any:
        assert self._process.stdout is not None
        try:
            reply = marshal.load(self._process.stdout)
        except (EOFError, ValueError, TypeError):
            reply = None
        if not isinstance(reply, dict):
            self.stop()
            is_late = -self._process.wait() in (signal.SIGPROF, signal.SIGALRM)
            raise Ended(self._ending or ("runs out of time" if is_late else "exits without answering"))
        if "broken" in reply:
            raise Broken(reply["broken"])
        return reply

    def stop(self, ending: str = "") -> None:
        """End it, with all that it has started."""
        self._ending = self._ending or ending
        if self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)


@contextmanager
def started(service: str, timeout_s: float) -> Iterator[Child]:
    """The child works in an empty folder of its own, and is ended once its time is up."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    command, pipe, env["PYTHONHASHSEED"] = [sys.executable, __file__, service], subprocess.PIPE, "0"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=folder, env=env, start_new_session=True)
        child = Child(process)
        timer = threading.Timer(timeout_s, child.stop, [f"takes over {timeout_s:g} s"])
        try:
            try:
                child.receive()  # It says that it is ready before it is given any program.
            except Ended:
                raise Broken(f"{' '.join(command)} did not start.") from None
            timer.start()
            yield child
        finally:
            timer.cancel()
            child.stop()
            with suppress(OSError), process:
                pass  # This closes its pipes, and waits for it.


class _Link:
    """The child's connection to the tests. A timer's signal ends the child if one call takes too long."""

    def __init__(self) -> None:
        self._reader, self._writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._cpu_s = self._wall_s = 0.0
        for stream in (0, 1):  # What the program reads or prints must not touch the connection.
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def receive(self) -> Any:
        try:
            message, self._cpu_s, self._wall_s = marshal.load(self._reader)
        except EOFError:
            os._exit(0)
        self.mark(b"")
        return message

    def send(self, message: Any) -> None:
        self._cpu_s = self._wall_s = 0.0
        self.mark(b"")
        _write(self._writer, message)

    def mark(self, data: bytes) -> None:
        signal.setitimer(signal.ITIMER_PROF, self._cpu_s)
        signal.setitimer(signal.ITIMER_REAL, self._wall_s)


def _write(pipe: IO[bytes], message: Any) -> None:
    pipe.write(marshal.dumps(message))
    pipe.flush()


if __name__ == "__main__":
    link = _Link()
    try:
        serve = importlib.import_module(f"fuzzeval_support.services.{sys.argv[1]}").serve
        link.send({})
        serve(link)
    except Exception:  # The services catch whatever a program raises.
        link.send({"broken": traceback.format_exc()})
