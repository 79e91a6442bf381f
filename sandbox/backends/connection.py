"""One running container, controlled through the engine's standard streams. Nothing here needs Linux.

`relay.py` is the other end. It shares the container with untrusted code, so its replies are JSON, never marshal.
"""

import json
import marshal
import os
import selectors
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.backends.container import SOURCES, Container
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.limits import Limits

Files = dict[str, tuple[bytes, float]]  # by path beneath the container's folder of sources: content, and time of change
Shape = TypeVar("Shape")

# `put` is also the relay's way to take further files. A file keeps its time, by which Python trusts its bytecode.
_BOOT = f"""\
import marshal, os, sys
def put(files):
    for name, (content, changed) in files.items():
        os.makedirs(os.path.dirname(path := os.path.join({SOURCES!r}, name)), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)
        os.utime(path, (changed, changed))
os.umask(0o022)
put(marshal.load(sys.stdin.buffer))
sys.path.insert(0, {SOURCES!r})
from fuzzeval.sandbox.backends.relay import main
main(put)
"""
_MARSHAL_VERSION = 4  # the newest that every supported Python reads
_REPLY_TIMEOUT_S, _EXIT_S = 120, 20
_CHUNK_BYTES, _LONGEST_REPLY = 1 << 20, 1 << 28


class Connection:
    """A container and its client. One thread at a time may use it."""

    def __init__(self, jail: Container, limits: Limits, mounted: Sequence[str]) -> None:
        self._jail, self._name = jail, f"fuzzeval-{os.urandom(8).hex()}"
        self._why_closed = ""
        command = jail.command(self._name, limits, mounted, _BOOT)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._client = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            start_new_session=True,  # Ctrl+C must not end the client before it has removed the container
        )
        assert self._client.stdin and self._client.stdout
        self._requests, self._replies = self._client.stdin, self._client.stdout
        os.set_blocking(self._requests.fileno(), False)
        self._writable, self._readable = selectors.DefaultSelector(), selectors.DefaultSelector()
        self._writable.register(self._requests, selectors.EVENT_WRITE)
        self._readable.register(self._replies, selectors.EVENT_READ)
        self._send(_relay_files())

    @property
    def is_alive(self) -> bool:
        """Only while no reply is due, since then any event means that the container has ended."""
        return not self._why_closed and not self._readable.select(0)

    def tell(self, method: str, *arguments: object) -> None:
        """A request with no reply. If it fails in the container, the next `ask` says so."""
        self._send((False, method, arguments))

    def ask(self, shape: Callable[[Any], Shape], method: str, *arguments: object) -> Shape:
        """The result of a request, converted by `shape`. One that cannot be converted is the container's fault."""
        self._send((True, method, arguments))
        try:
            error, result = json.loads(self._receive())
            if not error:
                return shape(result)
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
            self._fail("sent an unreadable reply")
        except BaseException:
            self.close()  # or the next request would get this one's reply
            raise
        raise SandboxError(str(error))

    def _send(self, request: object) -> None:
        if self._why_closed:
            raise SandboxError(self._why_closed)
        rest = memoryview(marshal.dumps(request, _MARSHAL_VERSION))  # type: ignore[arg-type]
        try:
            while rest := rest[self._requests.write(rest) or 0 :]:
                self._wait(self._writable)
        except BrokenPipeError:
            self._fail("ended unexpectedly")
        except BaseException:
            self.close()  # Half a request cannot be taken back.
            raise

    def _receive(self) -> bytearray:
        line = bytearray()
        while not line.endswith(b"\n") and len(line) < _LONGEST_REPLY:
            self._wait(self._readable)
            line += self._replies.read(_CHUNK_BYTES) or self._fail("ended unexpectedly")
        return line

    def _wait(self, selector: selectors.BaseSelector) -> None:
        # In short waits, so that time during which the host is suspended counts as only one of them.
        if not any(selector.select(1) for _ in range(_REPLY_TIMEOUT_S)):
            self._fail("stopped answering")

    def _fail(self, what: str) -> NoReturn:
        self.hang_up()
        with suppress(subprocess.TimeoutExpired):  # The client may still be writing its reason.
            self._client.wait(1)
        lines = os.pread(self._log.fileno(), _CHUNK_BYTES, 0).decode(errors="replace").strip().splitlines()
        self.close()
        # Docker follows its reason with a line about its help.
        reasons = [line for line in lines if line and "--help" not in line]
        reason = reasons[-1] if reasons else f"exit status {self._client.returncode}"
        self._why_closed = (
            f"The container {what}: {reason.rstrip('.')}. "
            "Check that the engine is running and has memory to spare, and run `fuzzeval-tui doctor`."
        )
        raise SandboxError(self._why_closed)

    def hang_up(self) -> None:
        """The container then ends by itself, and the engine removes it."""
        self._why_closed = self._why_closed or "The sandbox was closed while a child was running in it."
        for end in (self._writable, self._readable, self._requests, self._replies):
            end.close()

    def close(self) -> None:
        """Returns once the container is gone."""
        self.hang_up()
        if self._log.closed:
            return
        self._log.close()
        try:
            self._client.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            self._client.kill()
        if self._client.wait():  # A client that failed may have left its container.
            self._jail.remove(self._name)


@cache
def package_files(package: Path, place: str) -> Files:
    """Its sources, with their bytecode, which saves seconds if the image's Python is the same version."""
    folder, files = runtime.package_folder(package), {}
    for source in folder.rglob("*.py"):
        for file in filter(Path.exists, (source, Path(cache_from_source(str(source))))):
            if file.is_relative_to(folder):
                files[f"{place}/{file.relative_to(folder).as_posix()}"] = (file.read_bytes(), file.stat().st_mtime)
    return files


def _relay_files() -> Files:
    files = package_files(Path(runtime.__file__).parent, "fuzzeval/sandbox") | {"fuzzeval/__init__.py": (b"", 0.0)}
    if (spec := find_spec("pyseccomp")) and spec.origin:  # It builds the filter, with the image's libseccomp.
        files["pyseccomp.py"] = (Path(spec.origin).read_bytes(), 0.0)
    return files
