"""One process that runs a Python program on input after input, and the parent's side of it.

The process follows each run's standard output with a mark, and its standard error with the exit status and the mark.
"""

from __future__ import annotations

import marshal
import os
import select
import signal
import time
from contextlib import suppress
from types import CodeType
from typing import NoReturn

from ..protocols import SharedReply
from ..python.repeated import ReusedProcess, write_stdin
from ..python.scripts import PROGRAM_FILE, execute, run_main
from ..python.usage import Usage

_TURN_S = 0.05  # of CPU time, after which no more runs begin until the host has judged those so far
_BLOCKED_S = 3.0
_MOST_BYTES = 4 << 20  # of output in one turn. Even when each is escaped, this many fit in one message to the host.
# Waking for each of many small writes costs more than the program does, so they are left to gather in the pipe.
_SMALL_READ_BYTES, _GATHER_S, _LOOK_S = 4096, 0.005, 0.02
_DONE = 3  # the descriptor on which the process says that its turn is over


class SharedProcess:
    """It is given only inputs, and lives until a run leaves something behind or passes a limit."""

    def __init__(self, code: CodeType, usage: Usage) -> None:
        self._mark = os.urandom(16)
        (requests, self._requests), *pipes = (os.pipe() for _ in range(4))
        (self._stdout, stdout), (self._stderr, stderr), (self._done, done) = pipes
        if (pid := os.fork()) == 0:
            _serve(code, usage, self._mark, (requests, stdout, stderr, done))
        self._pid, self._used_s, self._started = pid, 0.0, time.monotonic()
        for descriptor in (requests, stdout, stderr, done):
            os.close(descriptor)
        os.set_blocking(self._stdout, False)
        os.set_blocking(self._stderr, False)

    def run(self, inputs: list[bytes], cpu_s: float) -> SharedReply:
        """One turn, of at most about `cpu_s`, on the first few inputs. If the reply says so, stop the process."""
        request = marshal.dumps((inputs, min(_TURN_S, cpu_s / 2)))
        rest = memoryview(len(request).to_bytes(8) + request)
        with suppress(BrokenPipeError):
            while rest:
                rest = rest[os.write(self._requests, rest) :]
        printed = {self._stdout: bytearray(), self._stderr: bytearray()}
        is_ready = self._gather(printed, self._used_s + cpu_s, time.monotonic() + cpu_s + _BLOCKED_S)
        outputs, errors = (data[:_MOST_BYTES].split(self._mark)[:-1] for data in printed.values())
        runs = [
            (error[-1], output.decode(errors="replace"), error[:-1].decode(errors="replace"))
            for output, error in zip(outputs, errors, strict=False)
            if error
        ]
        before_s, self._used_s = self._used_s, self._cpu_s()
        return {"runs": runs, "cpu_s": self._used_s - before_s, "ended": not is_ready}

    def stop(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        for descriptor in (self._requests, self._stdout, self._stderr, self._done):
            os.close(descriptor)

    def _gather(self, printed: dict[int, bytearray], until_cpu_s: float, until: float) -> bool:
        """Whether the turn ended well."""
        size, trickles = 0, True
        while size <= _MOST_BYTES and self._cpu_s() <= until_cpu_s and time.monotonic() <= until:
            watched = [self._done] if trickles else [self._done, *printed]
            ready = select.select(watched, [], [], _GATHER_S if trickles else _LOOK_S)[0]
            before = size
            for pipe, data in printed.items():
                with suppress(BlockingIOError):
                    data += os.read(pipe, 1 << 16)  # all that a pipe holds
            size = sum(map(len, printed.values()))
            if self._done in ready and size - before < 1 << 16:
                return bool(os.read(self._done, 1)) and size <= _MOST_BYTES
            trickles = 0 < size - before < _SMALL_READ_BYTES
        return False

    def _cpu_s(self) -> float:
        try:
            return time.clock_gettime(~self._pid << 3 | 2)  # the process's CPUCLOCK_SCHED
        except OSError:
            return time.monotonic() - self._started


def _serve(code: CodeType, usage: Usage, mark: bytes, descriptors: tuple[int, ...]) -> NoReturn:
    try:
        for number, descriptor in enumerate(descriptors):
            os.dup2(descriptor, number)
        os.closerange(len(descriptors), 256)
        requests = open(os.dup(0), "rb")  # noqa: SIM115 - open for the process's life
        # Each run gets a copy, since Python tunes code that has run, and a tuned call may not count as recursion.
        process, packed, files = ReusedProcess(usage), marshal.dumps(code), {*os.listdir(), "stdin"}

        def main() -> None:
            execute(PROGRAM_FILE, process.prelude.run, marshal.loads(packed))

        while size := int.from_bytes(requests.read(8)):
            inputs, turn_s = marshal.loads(requests.read(size))
            until = time.process_time() + turn_s
            for data in inputs:
                write_stdin(data)
                status = process.run(lambda: run_main(main))
                if not process.restore() or (usage.may_open_files and set(os.listdir()) != files):
                    raise SystemExit
                os.write(process.stderr, b"%c%b" % (status, mark))
                os.write(process.stdout, mark)
                if time.process_time() > until:
                    break
            os.write(_DONE, b".")
    finally:
        os._exit(0)
