"""The process of a driven program, which is started again whenever an input ends it."""

from __future__ import annotations

import os
import re
import select
import signal
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import NoReturn

from ..coverage.shared_counters import OUT_OF_STEPS
from ..protocols import BuiltProgram
from ..python.repeated import write_stdin
from ..python.stack import deepen_stack

_LOOK_S, _BLOCKED_S = 0.1, 3.5
_MOST_ANSWER_BYTES = 8 << 20
_CAUSES = {
    "output": r"fuzzeval: the (.*)",
    "recursion": r"(stack[- ]overflow|overflowed its stack|stack exceeds|RecursionError)",
    "memory": r"(allocation.size.too.big|out.of.memory|bad_alloc|memory allocation of \d+ bytes failed|MemoryError)",
    "overflow": r"runtime error: ([^\n]*(?:overflow|cannot be represented|outside the range)[^\n]*)",
    "sanitizer": r"\.c(?:pp)?:\d+:\d+: runtime error: ([^\n]*)|AddressSanitizer: ([\w-]+)"
    r"|/c\+\+/[^\n]*(Assertion '[^\n]*)",
    "panic": r"(?:throwing an instance of|panicked at [^\n]*\n|panic:|fatal error:) ?([^\n]*(?:\n +what[^\n]*)?)"
    r"|(Assertion [^\n]*)",
}


class Died(Exception):
    """Raised when the program's process ends during a call."""

    def __init__(self, cause: str, detail: str, line: int = 0) -> None:
        self.cause, self.detail, self.line = cause, detail, line


class Driver:
    """`script` stands in for the executable and runs in the forked process, as `Script.serve` does."""

    def __init__(self, executable: BuiltProgram, script: Callable[[bytes], int] | None = None) -> None:
        self._argv, self._script = executable["argv"], script
        self._mark = os.urandom(16)
        self.env = {**os.environ, **{name: value.replace("$HERE", ".") for name, value in executable["env"].items()}}
        self.cpu_s = 1.0  # for one input. The steps are the real limit, and this is for what they cannot see.
        self.on_wait: Callable[[], None] | None = None
        self.deaths: list[int] = []  # the status of each process that ended during a call
        self._pid = self._requests = self._answers = 0
        with open(os.open("program", os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
            file.write(executable["program"])

    def ask(self, request: str) -> str:
        """A function's answer. Raises Died."""
        if (said := self._answer_to(f"{request}\n".encode(), b"\n")).endswith(b"\n"):
            return said.decode(errors="replace").rstrip("\n")
        raise self._death(self.stop(kill=False))

    def feed(self, text: str, *, any_status: bool) -> str:
        """A whole program's output. Raises Died."""
        write_stdin(text.encode(errors="replace"))
        if self._script:
            said = self._answer_to(b"\n", self._mark)
        else:
            self._start(os.open("stdin", os.O_RDONLY))
            said = self._listen(self._mark)
        if said.endswith(self._mark):
            said, status = said[: -len(self._mark) - 1], said[-len(self._mark) - 1]
        else:
            status = self.stop(kill=False)
        if status and not (any_status and status > 1 and status != OUT_OF_STEPS):
            raise self._death(status)
        return said.decode(errors="replace")

    def _answer_to(self, request: bytes, ending: bytes) -> bytes:
        if not self._pid:
            theirs, self._requests = os.pipe()
            self._start(theirs)
        with suppress(BrokenPipeError):
            while request:
                request = request[os.write(self._requests, request) :]
        return self._listen(ending)

    def stop(self, *, kill: bool = True) -> int:
        """The exit status, or minus the signal."""
        if not self._pid:
            return 0
        for descriptor in filter(None, (self._requests, self._answers)):
            os.close(descriptor)
        if kill:
            with suppress(OSError):
                os.kill(self._pid, signal.SIGKILL)
        pid, self._pid, self._requests = self._pid, 0, 0
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _start(self, stdin: int) -> None:
        self._answers, stdout = os.pipe()
        if (pid := os.fork()) == 0:
            self._become(stdin, stdout)
        self._pid = pid
        os.close(stdin)
        os.close(stdout)

    def _become(self, stdin: int, stdout: int) -> NoReturn:
        status = 127
        try:
            os.dup2(stdin, 0)
            os.dup2(stdout, 1)
            os.dup2(os.open("stderr", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o644), 2)
            os.closerange(3, 256)
            if self._script:
                status = self._script(self._mark)
            else:
                if not self._requests:
                    deepen_stack()
                os.execve(self._argv[0], self._argv, self.env)
        finally:
            os._exit(status)

    def _listen(self, ending: bytes) -> bytes:
        """What the process prints, up to that ending or its own end."""
        said, started, cpu_before = b"", monotonic(), None
        while not said.endswith(ending):
            if select.select([self._answers], [], [], _LOOK_S)[0]:
                if not (data := os.read(self._answers, 1 << 18)):
                    break
                said += data
                if len(said) > _MOST_ANSWER_BYTES:
                    self.stop()
                    raise Died("output", "output is too long")
                continue
            if self.on_wait:
                self.on_wait()
            used_s = self._cpu_s(monotonic() - started)
            cpu_before = used_s if cpu_before is None else cpu_before
            if (is_busy := used_s - cpu_before > self.cpu_s) or monotonic() - started > _BLOCKED_S * self.cpu_s:
                self.stop()
                if is_busy:
                    raise Died("cpu", f"used more than {self.cpu_s:g} s of CPU time without taking steps")
                raise Died("blocked", f"did not answer within {_BLOCKED_S * self.cpu_s:g} s")
        return said

    def _cpu_s(self, waited_s: float) -> float:
        try:
            with open(f"/proc/{self._pid}/stat", "rb") as stat:
                return sum(map(int, stat.read().rpartition(b")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")
        except (OSError, ValueError):
            return waited_s / 2  # Not every jail has /proc.

    def _death(self, status: int) -> Died:
        self.deaths.append(status)
        if status == OUT_OF_STEPS:
            return Died("steps", "")
        with open("stderr", "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - (1 << 16)))
            text = file.read().decode(errors="replace")
        place = re.search(r"solution\.c(?:pp)?:(\d+):", text)
        for cause, pattern in _CAUSES.items():
            if found := re.search(pattern, text):
                said = " ".join(next(filter(None, found.groups()), "").split())[:200]
                return Died(cause, said, int(place[1]) if place else 0)
        if self._script and (last := text.strip().rpartition("\n")[2]):
            return Died("raised", last[:200])
        return Died("crash", f"exits with status {status}" if status >= 0 else f"is killed by signal {-status}")
