"""One whole Python program, compiled once, and the processes in which it takes standard inputs."""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Callable
from functools import cached_property, partial
from types import CodeType

from ..process.shared import SharedProcess
from ..protocols import Link, RunReply, RunRequest, ScriptCalls, SharedReply
from ..python.preludes import APPS_PRELUDE, LIVECODEBENCH_PRELUDE, Prelude, prelude_of
from ..python.scripts import PROGRAM_FILE, execute, free_globals, run_main
from ..python.usage import Usage
from .serving import serve_methods
from .shell import Shell, compiled


class ScriptShell(Shell, ScriptCalls):
    """The program's code runs only in forks of this process, which holds the libraries that it imports."""

    def __init__(self, link: Link, request: tuple[str, str]) -> None:
        super().__init__(link, None)
        self._source, self._prelude_source = request
        self._code = compiled(self._source)
        self._shared: SharedProcess | None = None
        self._files = {*os.listdir(), PROGRAM_FILE, "stdin"}
        self.put({PROGRAM_FILE: self._source.encode(errors="replace")})

    def syntax_error(self) -> tuple[int, str] | None:
        return None if isinstance(self._code, CodeType) else self._code

    @cached_property
    def _program(self) -> tuple[CodeType, Prelude, Usage]:
        assert isinstance(self._code, CodeType)
        usage = Usage(self._source, self._code, prelude := prelude_of(self._prelude_source))
        usage.import_libraries()
        gc.freeze()  # or a fork's first collection would copy every page of the libraries
        return self._code, prelude, usage

    def share(self, inputs: list[bytes], cpu_s: float) -> SharedReply:
        code, _, usage = self._program
        if usage.may_leave_unseen_state:
            return {"runs": [], "cpu_s": 0.0, "ended": True}
        if self._shared is None:
            self._remove_new_files()
            self._shared = SharedProcess(code, usage)
        if (reply := self._shared.run(inputs, cpu_s))["ended"]:
            self._stop_sharing()
        return reply

    def run(self, order: RunRequest) -> RunReply:
        self._stop_sharing()  # Its memory would count against the run's limit.
        self._remove_new_files()
        return super().run(order)

    def entries(self) -> dict[str, Callable[[list[str]], int]]:
        return {"python": partial(_run_alone, *self._program)}

    def _stop_sharing(self) -> None:
        if self._shared:
            self._shared.stop()
        self._shared = None

    def _remove_new_files(self) -> None:
        for name in set(os.listdir()) - self._files:
            if os.path.isdir(name) and not os.path.islink(name):
                import shutil

                shutil.rmtree(name, ignore_errors=True)
            else:
                os.unlink(name)


def _run_alone(code: CodeType, prelude: Prelude, usage: Usage, _: list[str]) -> int:
    status = run_main(partial(execute, PROGRAM_FILE, prelude.run, code))
    # Freeing a large heap takes time, so it is left to the kernel unless that could lose some output.
    if usage.may_act_when_freed and threading.active_count() == 1:
        free_globals()
        gc.collect()
    return status


def warm_up() -> None:
    for prelude in (APPS_PRELUDE, LIVECODEBENCH_PRELUDE):
        prelude_of(prelude)


def serve(link: Link) -> None:
    serve_methods(link, ScriptShell)
