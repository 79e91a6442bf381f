"""One jailed scratch folder, in which tools and programs run. Compilers are jailed too: source can include any file."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from fuzzeval.engine.guest.protocols import Entry, RunRequest, ShellCalls
from fuzzeval.engine.jail.remote import Remote, RemoteFault, Wait, Watch
from fuzzeval.engine.jail.servers import JailSettings, Servers
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.errors import Cause

PRINTED_BYTES, OUTPUT_BYTES = 1 << 18, 16 << 20  # of a run that is judged by its end, and by its output
_BYTES_PER_EXPECTED_CHAR = 4  # A right output may have more digits or white space than the expected one.
FILE_LIMIT_S, BLOCKED_S, GRACE_S = 60.0, 6.0, 2.0
_VERDICTS = {Cause.CPU: Verdict.TIMEOUT, Cause.WALL: Verdict.TIMEOUT, Cause.MEMORY: Verdict.MEMORY}
_CHUNK_BYTES = 24 << 20
_ABORTED, _KILLED = -6, -9


@dataclass(frozen=True, slots=True)
class Command:
    """A command line, with its environment."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)  # $HERE in a value stands for the scratch folder


@dataclass(frozen=True, slots=True)
class Ran:
    """How one command ended, and what it printed."""

    status: int = 0  # or minus the signal
    stdout: str = ""
    stderr: str = ""
    cpu_s: float = 0.0
    finished: bool = False  # the run's token came back, which the tests send after their last line
    overflowed: bool = False  # it printed more than was kept, so `stdout` is only the start
    stopped: Verdict | None = None  # for passing a limit, or for breaking its jail's process
    why: str = ""

    @property
    def ok(self) -> bool:
        return not (self.status or self.stopped)

    @property
    def came_to_an_end(self) -> bool:
        """By an exit or a failed assert, after either of which an audit still looks for leaks."""
        return not self.stopped and (self.status >= 0 or self.status == _ABORTED)

    @property
    def last_words(self) -> str:
        return self.why or " ".join((self.stderr or self.stdout).split())[-400:] or f"exit status {self.status}"


class BuildFolder:
    """After a run that was stopped, the folder is empty again."""

    def __init__(
        self,
        servers: Servers,
        jail_settings: JailSettings,
        watch: Watch | None = None,
        entry: Entry = Entry.SHELL,
        request: object = None,
    ) -> None:
        self._remote = Remote[ShellCalls](servers, entry, request, watch, jail_settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._remote.close()

    def put(self, files: Mapping[str, str | bytes]) -> None:
        encoded = {
            name: data if isinstance(data, bytes) else data.encode(errors="backslashreplace")
            for name, data in files.items()
        }
        self._remote.ask(ShellCalls.put, FILE_LIMIT_S, encoded)

    def mirror(self, folder: str, into: str) -> None:
        self._remote.ask(ShellCalls.mirror, FILE_LIMIT_S, folder, into)

    def get(self, name: str) -> bytes:
        """Empty if there is no such file."""
        parts: list[bytes] = []
        while not parts or len(parts[-1]) == _CHUNK_BYTES:
            part = self._remote.ask(ShellCalls.get, FILE_LIMIT_S, name, len(parts) * _CHUNK_BYTES, _CHUNK_BYTES)
            parts.append(part)
        return b"".join(parts)

    def get_all(self, pattern: str) -> dict[str, bytes]:
        return {name: self.get(name) for name in self._remote.ask(ShellCalls.names, FILE_LIMIT_S, pattern)}

    def syntax_error(self, python: str) -> tuple[int, str] | None:
        return self._remote.ask(ShellCalls.check, FILE_LIMIT_S, python)

    def tool(self, command: Command, cpu_s: float = 60.0) -> Ran:
        return self._run(command, cpu_s, None, OUTPUT_BYTES, token="")

    def program(self, command: Command, cpu_s: float, stdin: str | None = None, expected_chars: int = 0) -> Ran:
        """Without `stdin`, it is a run of tests, and is given a token to send back.

        The limit on its output grows with `expected_chars`, the length of the output that it should give.
        """
        token = secrets.token_hex(16)
        command = Command(command.argv, {**command.env, "FUZZEVAL_TOKEN": f"$HERE/{token}"})
        most_bytes = PRINTED_BYTES if stdin is None else OUTPUT_BYTES + _BYTES_PER_EXPECTED_CHAR * expected_chars
        return self._run(command, cpu_s, stdin, most_bytes, token)

    def _run(self, command: Command, cpu_s: float, stdin: str | None, stdout_bytes: int, token: str) -> Ran:
        order: RunRequest = {
            "argv": list(command.argv),
            "env": dict(command.env),
            "stdin": None if stdin is None else stdin.encode(errors="replace"),
            "cpu_s": cpu_s,
            "stdout_bytes": stdout_bytes,
            "token": token,
            "is_program": bool(token),
            "deep_stack": stdin is not None,
        }
        try:
            said = self._remote.ask(ShellCalls.run, Wait(cpu_s + GRACE_S, wall_s=cpu_s + BLOCKED_S), order)
            stdout = self._whole_stdout(said["stdout"], min(said["stdout_chars"], stdout_bytes))
        except RemoteFault as fault:
            return Ran(stopped=_VERDICTS.get(fault.cause or Cause.PROTOCOL, Verdict.CRASH), why=fault.detail)
        ran = Ran(said["status"], stdout, said["stderr"], said["cpu_s"], said["finished"], said["overflowed"])
        if ran.stderr.startswith("fuzzeval: cannot start") and ran.status == 127:
            raise RemoteFault(ran.stderr.removeprefix("fuzzeval: "))
        if ran.cpu_s > cpu_s or (ran.status == _KILLED and max(ran.cpu_s, said["charged_s"]) > 0.9 * cpu_s):
            return replace(ran, stopped=Verdict.TIMEOUT, why=f"used more than {cpu_s:g} s of CPU time")
        Child.count_end(ran.status)
        return ran

    def _whole_stdout(self, text: str, chars: int) -> str:
        while len(text) < chars and (piece := self._remote.ask(ShellCalls.stdout_from, FILE_LIMIT_S, len(text))):
            text += piece
        return text
