"""A warm interpreter in a container, controlled through the engine's standard streams. Nothing here needs Linux.

`relay.py` is the other end. It shares the container with untrusted code, so its replies are JSON, never marshal.
"""

import base64
import contextlib
import dataclasses
import json
import marshal
import math
import os
import select
import subprocess
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.backends.container import IMAGE_VARIABLE, Container
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.guest import Guest
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.monitor import Usage
from fuzzeval.sandbox.watchdog import Reading

# Sources rather than bytecode, since the image's Python may be another version.
_BOOT = """\
import marshal, os, sys, tempfile
files, sources = marshal.load(sys.stdin.buffer), tempfile.mkdtemp()
for name, source in files.items():
    os.makedirs(os.path.dirname(path := os.path.join(sources, name)), exist_ok=True)
    with open(path, "wb") as file:
        file.write(source)
sys.path.insert(0, sources)
from fuzzeval.sandbox.backends.relay import main
main(sources)
"""
_LIBRARIES = ("coverage",)  # what guests may import beyond the standard library; it works without its C extension
_MARSHAL_VERSION = 4  # the newest that every supported Python reads
_REPLY_TIMEOUT_S, _EXIT_S = 120, 10
_CHUNK_BYTES, _LONGEST_REPLY = 1 << 16, 1 << 28

Shape = TypeVar("Shape")


class RemoteInterpreter:
    """A warm interpreter in a container of its own. It runs one child at a time."""

    def __init__(self, jail: Container, guest: Guest, limits: Limits) -> None:
        if guest.python:
            raise SandboxError(
                f"A container cannot use --python, since it sees no files of this machine. Set {IMAGE_VARIABLE} "
                "to an image that has the libraries."
            )
        self.busy = self._closed = False
        self._why_closed = "The sandbox was closed while a child was running in it."
        self._engine, self._name = jail.engine(), f"fuzzeval-{os.urandom(8).hex()}"
        sources = _everything_needed(guest)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._client = subprocess.Popen(
            jail.command(self._engine, self._name, limits, _BOOT),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            start_new_session=True,  # Ctrl+C must not end the client before it has removed the container
        )
        assert self._client.stdin and self._client.stdout
        self._requests, self._replies = self._client.stdin, self._client.stdout
        os.set_blocking(self._requests.fileno(), False)
        try:
            self._send(sources)
            self.call("start", guest.folder.name, tuple(guest.preload), guest.hash_seed, dataclasses.asdict(limits))
        except BaseException:
            self.close()
            raise

    def spawn(self, entry: str) -> "RemoteProcess":
        return RemoteProcess(self, entry)

    def usable(self) -> bool:
        try:
            return self.call("reusable") is True
        except SandboxError:
            return False

    def call(self, method: str, *arguments: object) -> Any:
        if self._closed:
            raise SandboxError(self._why_closed)
        try:
            self._send((method, arguments))
            error, result = json.loads(self._receive())
        except (ValueError, TypeError, RecursionError):
            self._fail("sent an unreadable reply")
        except BaseException:
            self.close()  # or the next call would get this one's reply
            raise
        if error:
            raise SandboxError(str(error))
        return result

    def read_as(self, shape: Callable[[Any], Shape], method: str, *arguments: object) -> Shape:
        """The result of a call, converted by `shape`. A result that cannot be converted is the container's fault."""
        result = self.call(method, *arguments)
        try:
            return shape(result)
        except (ValueError, TypeError, LookupError, OverflowError):
            self._fail("sent an unreadable reply")

    def _send(self, request: object) -> None:
        rest = memoryview(marshal.dumps(request, _MARSHAL_VERSION))  # type: ignore[arg-type]
        while rest:
            self._wait(self._requests.fileno(), select.POLLOUT)
            try:
                rest = rest[self._requests.write(rest) or 0 :]
            except BrokenPipeError:
                self._fail("ended unexpectedly")

    def _receive(self) -> bytearray:
        line = bytearray()
        while not line.endswith(b"\n") and len(line) < _LONGEST_REPLY:
            self._wait(self._replies.fileno(), select.POLLIN)
            line += self._replies.read(_CHUNK_BYTES) or self._fail("ended unexpectedly")
        return line

    def _wait(self, fd: int, event: int) -> None:
        poll = select.poll()
        poll.register(fd, event)
        # In short waits, so that time during which the host is suspended counts as only one of them.
        if not any(poll.poll(1000) for _ in range(_REPLY_TIMEOUT_S)):
            self._fail("stopped answering")

    def _fail(self, what: str) -> NoReturn:
        lines = os.pread(self._log.fileno(), _CHUNK_BYTES, 0).decode(errors="replace").strip().splitlines()
        self.close()
        # Docker follows its reason with a line about its help.
        reasons = [line for line in lines if line and "--help" not in line]
        reason = reasons[-1] if reasons else f"exit status {self._client.returncode}"
        self._why_closed = (
            f"The container {what}: {reason.rstrip('.')}. "
            "Check that the machine has memory and processes to spare, and run `fuzzeval-tui doctor`."
        )
        raise SandboxError(self._why_closed)

    def close(self) -> None:
        if self._closed:
            return
        self._closed, self.busy = True, False
        self._requests.close()
        self._replies.close()
        try:
            self._client.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            self._client.kill()
        if self._client.wait():  # A client that failed may have left its container.
            with contextlib.suppress(OSError, subprocess.SubprocessError):
                command = [self._engine, "rm", "--force", self._name]
                subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_EXIT_S, check=False)
        self._log.close()


class RemoteProcess:
    """A child in a container. Each method calls the same method of a `ForkedProcess` there."""

    def __init__(self, interpreter: RemoteInterpreter, entry: str) -> None:
        interpreter.call("spawn", entry)
        interpreter.busy = True
        self._interpreter = interpreter
        self._last: dict[str, Any] = {"marker": b"", "output": b"", "usage": Usage()}
        self._closed = False

    def write(self, data: bytes) -> None:
        with contextlib.suppress(SandboxError):  # The next read reports it.
            self._interpreter.call("write", data)

    def read(self, timeout_s: float) -> bytes | None:
        return self._interpreter.read_as(
            lambda data: None if data is None else base64.b64decode(data), "read", timeout_s
        )

    def exit_code(self) -> int:
        return self._interpreter.read_as(int, "exit_code")

    def reading(self) -> Reading:
        return self._interpreter.read_as(_reading, "reading")

    def usage(self) -> Usage:
        usage: Usage = self._latest("usage")
        return usage

    def marker(self) -> bytes:
        return bytes(self._latest("marker"))

    def output(self) -> bytes:
        return bytes(self._latest("output"))

    def _latest(self, method: str) -> Any:
        """Fetch a value, or give the last one fetched if the child is closed or the container has gone."""
        if not self._closed:
            with contextlib.suppress(SandboxError):
                shape: Callable[[Any], Any] = _usage if method == "usage" else base64.b64decode
                self._last[method] = self._interpreter.read_as(shape, method)
        return self._last[method]

    def kill(self) -> None:
        if not self._closed:
            with contextlib.suppress(SandboxError):  # A container that has gone took its processes with it.
                self._interpreter.call("kill")

    def close(self) -> None:
        if self._closed:
            return
        with contextlib.suppress(SandboxError):
            self._interpreter.call("close")
        for method in self._last:
            self._latest(method)
        self._closed, self._interpreter.busy = True, False


def _numbers(fields: Any) -> dict[str, Any]:
    if not isinstance(fields, dict) or not all(math.isfinite(value) for value in fields.values()):
        raise ValueError("not an object of numbers")
    return fields


def _usage(fields: Any) -> Usage:
    return Usage(**_numbers(fields))


def _reading(fields: Any) -> Reading:
    others = dict(fields)
    return Reading(usage=_usage(others.pop("usage")), **_numbers(others))


def _everything_needed(guest: Guest) -> dict[str, bytes]:
    sources = _sources(guest.folder, f"guest/{guest.folder.name}")
    for name in _LIBRARIES:
        imported = any(f"import {name}".encode() in source for source in sources.values())
        if imported and (spec := find_spec(name)) and spec.origin:
            sources |= _sources(Path(spec.origin).parent, f"libraries/{name}")
    return sources | {"fuzzeval/__init__.py": b""} | _sources(Path(runtime.__file__).parent, "fuzzeval/sandbox")


def _sources(package: Path, place: str) -> dict[str, bytes]:
    folder = runtime.package_folder(package)
    return {f"{place}/{file.relative_to(folder).as_posix()}": file.read_bytes() for file in folder.rglob("*.py")}
