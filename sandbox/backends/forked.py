"""The host's side of one child that a warm interpreter on this machine has forked."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import socket
import struct
import time
from typing import Any, Protocol

from fuzzeval.sandbox import monitor
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.inside import kernel, leftovers, wire
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.monitor import Usage
from fuzzeval.sandbox.watchdog import Reading

_CHUNK_BYTES = 1 << 16
_DEEPEST_FOLDER = 100


class Parent(Protocol):
    """What a child needs of the warm interpreter that forks it."""

    pid: int
    control: socket.socket
    scratch_fds: list[int]
    busy: bool
    reaped_cpu_s: float

    def request(self, packet: bytes, *fds: int) -> None: ...

    def reply(self) -> tuple[Any, ...]: ...


class ForkedProcess:
    """One child of a local interpreter, with a socket for messages and shared memory for its marker and output."""

    def __init__(self, interpreter: Parent, entry: str, limits: Limits) -> None:
        self._interpreter, self._entry, self._limits = interpreter, entry, limits
        self._outbox = bytearray()
        self._ended = self._closed = False
        self._exit_code = 0
        self._failure: SandboxError | None = None
        self._output_bytes = 0
        self._kept = (b"", b"")  # marker and output, once closed
        self._cpu_before_s, self._cpu_s = interpreter.reaped_cpu_s, 0.0
        self._schedule: dict[str, tuple[int, int]] = {}
        self._queued_s = 0.0
        self._socket, theirs = socket.socketpair()
        self._memory = -1
        try:
            with theirs:
                theirs.setblocking(True)
                self._socket.setblocking(False)
                self._memory = kernel.memory_file()
                os.ftruncate(self._memory, wire.OUTPUT_AT + (limits.output_kib << 10))
                fcntl.fcntl(self._memory, kernel.F_ADD_SEALS, kernel.SEAL_SIZE)
                interpreter.request(wire.SPAWN + entry.encode(), theirs.fileno(), self._memory)
        except BaseException:
            self._free()
            raise
        interpreter.busy = True
        self._events = select.poll()
        self._events.register(interpreter.control, select.POLLIN)
        self._link_open = True

    def write(self, data: bytes) -> None:
        self._outbox += data
        self._deliver()

    def _deliver(self) -> None:
        try:
            del self._outbox[: self._socket.send(self._outbox, socket.MSG_NOSIGNAL)]
        except BlockingIOError:
            pass
        except ConnectionError:
            self._outbox.clear()

    def read(self, timeout_s: float) -> bytes | None:
        if self._ended:
            if data := self._read_link():
                return data
            if self._failure is not None:
                raise self._failure
            return None
        if self._link_open:
            self._events.register(self._socket, select.POLLIN | (select.POLLOUT if self._outbox else 0))
        link = self._socket.fileno()
        ready = dict(self._events.poll(timeout_s * 1000))
        if link in ready:
            if self._outbox:
                self._deliver()
            if data := self._read_link():
                return data
            if not self._link_open:
                self._events.unregister(link)  # a child that closed its link may run on, under the watchdog
        if ready.keys() - {link}:
            self._read_server_reply()
        return b""

    def _read_link(self) -> bytes:
        try:
            data = self._socket.recv(_CHUNK_BYTES)
        except BlockingIOError:
            return b""
        except ConnectionError:
            data = b""
        self._link_open = bool(data)
        return data

    def _read_server_reply(self, request: bytes = b"") -> None:
        try:
            if request:
                self._interpreter.request(request)
            kind, self._output_bytes, *ending = self._interpreter.reply()
        except SandboxError as error:
            self._ended, self._failure = True, error
            return
        if kind == wire.ENDED:
            self._ended = True
            self._exit_code, self._interpreter.reaped_cpu_s, fault = ending
            self._cpu_s = self._interpreter.reaped_cpu_s - self._cpu_before_s
            self._interpreter.busy = False
            if fault:
                self._failure = SandboxError(
                    f"The sandbox could not start {self._entry}: {fault}. Run `fuzzeval-tui doctor`."
                )

    def exit_code(self) -> int:
        return self._exit_code

    def usage(self) -> Usage:
        return self._measure()[0]

    def _measure(self) -> tuple[Usage, list[int]]:
        if self._ended:
            return Usage(self._cpu_s), []
        # The server adopts every orphan, so its descendants are exactly this child and all it started.
        # The kernel rounds down to clock ticks here, so the difference can be slightly negative.
        reaped_s = max(0.0, monitor.reaped_cpu_s(self._interpreter.pid) - self._cpu_before_s)
        pids = monitor.descendants(self._interpreter.pid)
        live = monitor.measure(pids)
        self._cpu_s = max(self._cpu_s, reaped_s + live.cpu_s)
        return Usage(self._cpu_s, live.memory_mib, live.processes), pids

    def reading(self) -> Reading:
        usage, pids = self._measure()
        threads = [thread for pid in pids for thread in leftovers.threads_of(pid)]
        starved = self._read_schedule(threads)
        folders = () if self._ended else self._interpreter.scratch_fds
        size, files = map(
            sum, zip((0, 0), *(_folder_size(fd, self._limits.scratch_files) for fd in folders), strict=True)
        )
        # Read the mark counter last, so that a mark made during this reading is not charged for earlier work.
        marks = self._header()[0]
        return Reading(time.monotonic(), marks, usage, len(threads), self._queued_s, starved, size / (1 << 20), files)

    def _read_schedule(self, threads: list[str]) -> bool:
        """Add the longest wait for a core since the last reading, and say whether a thread is stuck in one."""
        before, self._schedule = self._schedule, {}
        longest_ns, starved = 0, False
        for thread in threads:
            if fields := leftovers.read_proc(f"{thread}/schedstat").split():
                ran_ns, queued_ns = self._schedule[thread] = int(fields[0]), int(fields[1])
                ran_before_ns, queued_before_ns = before.get(thread, (0, 0))
                longest_ns = max(longest_ns, queued_ns - queued_before_ns)
                starved = starved or (ran_ns == ran_before_ns and leftovers.stat_fields(thread)[:1] == [b"R"])
        self._queued_s += longest_ns / 1e9
        return starved

    def _header(self) -> tuple[int, int]:
        marks, size = struct.unpack("QQ", os.pread(self._memory, wire.MARKER_AT, 0))
        return marks, min(size, wire.MARKER_BYTES)

    def marker(self) -> bytes:
        return self._kept[0] if self._closed else os.pread(self._memory, self._header()[1], wire.MARKER_AT)

    def output(self) -> bytes:
        if self._closed:
            return self._kept[1]
        if not self._ended:
            self._read_server_reply(wire.FLUSH)
        return os.pread(self._memory, self._output_bytes, wire.OUTPUT_AT)

    def kill(self) -> None:
        while not self._ended:
            self._read_server_reply(wire.KILL)

    def close(self) -> None:
        if not self._closed:
            self.kill()
            self._kept = (self.marker(), self.output())
            self._closed = True
            self._free()

    def _free(self) -> None:
        self._socket.close()
        if self._memory >= 0:
            os.close(self._memory)


def _folder_size(fd: int, most_files: int, depth: int = 0) -> tuple[int, int]:
    """Bytes and entries beneath a folder that is changing. Counting ends just past `most_files`."""
    if depth > _DEEPEST_FOLDER:
        return 0, most_files + 1
    size = files = 0
    with contextlib.suppress(OSError), os.scandir(fd) as entries:
        for entry in entries:
            files += 1
            with contextlib.suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                if not depth and entry.is_dir(follow_symlinks=False) and status.st_dev != os.fstat(fd).st_dev:
                    continue  # Libraries are mounted here.
                size += status.st_blocks * 512
                if entry.is_dir(follow_symlinks=False):
                    inner = os.open(entry.name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=fd)
                    inner_size, inner_files = _folder_size(inner, most_files - files, depth + 1)
                    os.close(inner)
                    size, files = size + inner_size, files + inner_files
            if files > most_files:
                break
    return size, files
