"""A jail's scratch folder and the processes that run in it, for programs that are built and run as a whole."""

from __future__ import annotations

import glob
import math
import os
import resource
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from types import CodeType
from typing import NoReturn

from ..protocols import Link, RunReply, RunRequest, ShellCalls
from ..python.stack import deepen_stack
from .serving import serve_methods

_STDERR_BYTES = 1 << 19
_DRAIN_S = 0.02  # What the process left running may hold its pipes open for ever.
# Waking for each of many small writes costs more than the program does, so they are left to gather in the pipe.
_SMALL_READ_BYTES, _MOST_SMALL_READS, _GATHER_S = 4096, 4, 0.002
_PIECE_CHARS = 4 << 20  # Even when each is escaped, this many fit in one message to the host.


class Shell(ShellCalls):
    """The service that manages a jail's files and runs commands in it."""

    def __init__(self, link: Link, _: None) -> None:
        self._link = link
        self._stdout = ""  # of the last run

    def put(self, files: dict[str, bytes]) -> None:
        for name, data in files.items():
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            with suppress(FileNotFoundError):
                os.unlink(name)
            # The mode is set here, since one of the jails ignores chmod.
            with open(os.open(name, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
                file.write(data)

    def mirror(self, folder: str, into: str) -> None:
        """Fill a folder with links to another's files, so that a tool can add to a cache that is read-only."""
        for path in glob.glob("**", root_dir=folder, recursive=True):
            if os.path.isfile(source := os.path.join(folder, path)):
                os.makedirs(os.path.dirname(target := os.path.join(into, path)), exist_ok=True)
                os.symlink(source, target)

    def names(self, pattern: str) -> list[str]:
        return sorted(path for path in glob.glob(pattern) if os.path.isfile(path) and not os.path.islink(path))

    def get(self, name: str, offset: int, size: int) -> bytes:
        try:
            with open(name, "rb") as file:
                return os.pread(file.fileno(), size, offset)
        except OSError:
            return b""

    def check(self, source: str) -> tuple[int, str] | None:
        return None if isinstance(code := compiled(source), CodeType) else code

    def run(self, order: RunRequest) -> RunReply:
        if order["stdin"] is not None:
            self.put({"stdin": order["stdin"]})
        here, (out, out_in), (err, err_in) = os.getcwd(), os.pipe(), os.pipe()
        entry = self.entries().get(order["argv"][0])
        if (pid := os.fork()) == 0:
            self._become(order, entry, here, out_in, err_in)
        os.close(out_in)
        os.close(err_in)
        stdout, stderr = _drain(pid, {out: order["stdout_bytes"] + 1, err: _STDERR_BYTES})
        self._stdout = stdout.decode(errors="replace")
        charged_s = _charged_s(pid)
        _, status, used = os.wait4(pid, 0)
        finished = bool(order["token"]) and os.path.exists(order["token"])  # It is not empty if the tests failed.
        return {
            "status": os.waitstatus_to_exitcode(status) or (1 if finished and os.path.getsize(order["token"]) else 0),
            "stdout": self.stdout_from(0),
            "stdout_chars": len(self._stdout),
            "overflowed": len(stdout) > order["stdout_bytes"],
            "stderr": stderr.decode(errors="replace").replace(f"{here}/", ""),
            "cpu_s": used.ru_utime + used.ru_stime,
            "charged_s": charged_s,
            "finished": finished,
        }

    def stdout_from(self, offset: int) -> str:
        """One piece of what the last run printed."""
        return self._stdout[offset : offset + _PIECE_CHARS]

    def entries(self) -> dict[str, Callable[[list[str]], int]]:
        """The commands that run in a fork of this warm interpreter."""
        return {}

    def _become(
        self, order: RunRequest, entry: Callable[[list[str]], int] | None, here: str, stdout: int, stderr: int
    ) -> NoReturn:
        status, (name, *arguments) = 127, order["argv"]
        try:
            os.dup2(os.open(os.devnull if order["stdin"] is None else "stdin", os.O_RDONLY), 0)
            os.dup2(stdout, 1)
            os.dup2(stderr, 2)
            os.closerange(3, 256)
            os.environ.update({key: value.replace("$HERE", here) for key, value in order["env"].items()})
            _limit(resource.RLIMIT_CPU, math.ceil(order["cpu_s"]))
            if order["is_program"]:
                _confine_to_one_cpu()
            if entry:
                status = entry(arguments)
            else:
                if order["deep_stack"]:
                    deepen_stack()
                for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and that would be inherited.
                    signal.signal(number, signal.SIG_DFL)
                os.execvp(name, [name, *arguments])
        except OSError as error:
            os.write(2, f"fuzzeval: cannot start {name}: {error}".encode())
        finally:
            os._exit(status)


def compiled(python: str) -> CodeType | tuple[int, str]:
    """A program's code, or the line and the message of its syntax error."""
    try:
        return compile(python, "solution.py", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return getattr(error, "lineno", None) or 0, str(getattr(error, "msg", error)) or "it is nested too deeply"


def _limit(which: int, value: int) -> None:
    hard = resource.getrlimit(which)[1]
    resource.setrlimit(which, (value if hard < 0 else min(value, hard),) * 2)


def _confine_to_one_cpu() -> None:
    with suppress(OSError, ValueError, IndexError), open("/proc/self/stat", "rb") as stat:
        os.sched_setaffinity(0, [int(stat.read().rpartition(b")")[2].split()[36])])


def _drain(pid: int, limits: dict[int, int]) -> tuple[bytearray, bytearray]:
    """Wait for the process to end, and leave it unreaped. Output past a pipe's limit is dropped."""
    kept, waiting = {pipe: bytearray() for pipe in limits}, list(limits)
    ended, small_reads = None, 0
    while waiting:
        if small_reads > _MOST_SMALL_READS:
            time.sleep(_GATHER_S)
        ready = select.select(waiting, [], [], _DRAIN_S)[0]
        for pipe in ready:
            if data := os.read(pipe, 1 << 18):
                kept[pipe] += data[: limits[pipe] - len(kept[pipe])]
                small_reads = small_reads + 1 if len(data) < _SMALL_READ_BYTES else 0
            else:
                waiting.remove(pipe)
        if ended:
            break
        if not ready:
            ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT | os.WNOHANG)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    for pipe in limits:
        os.close(pipe)
    stdout, stderr = kept.values()
    return stdout, stderr


def _charged_s(pid: int) -> float:
    """The CPU time that the kernel holds against the limit. It is sampled, so on a busy machine it can be far off."""
    try:
        return time.clock_gettime(~pid << 3)  # the process's CPUCLOCK_PROF
    except OSError:
        return 0.0


def serve(link: Link) -> None:
    serve_methods(link, Shell)
