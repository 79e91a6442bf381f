"""Following one call of a Python candidate line by line. It is given an input only, and runs the code unchanged.

A process serves one run, since the program may keep state, and ends as soon as it has answered.
"""

from __future__ import annotations

import os
import random
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from ..diagnose.counting import SPARE_FRAMES, LineCounter
from ..diagnose.recording import Recording
from ..loading import Unusable, build
from ..protocols import Ending, LineCount, Link, RecordedCall, TraceCalls, TraceRequest
from ..python.scripts import execute, run_main
from ..values.calls import Recorder, arguments_of
from ..values.literals import thaw
from ..values.outcomes import Parts
from .candidate import FILE, Program, ProgramFault
from .serving import serve_methods


class TraceService(TraceCalls):
    """The service that traces a Python function's call, or a whole Python program's run."""

    def __init__(self, link: Link, request: TraceRequest) -> None:
        self._link, self._request, self._pid = link, request, os.getpid()
        self._source = request["program"]["source"]
        set_limit = sys.setrecursionlimit
        sys.setrecursionlimit = lambda depth: set_limit(depth + SPARE_FRAMES)

    def count(self, most_lines: int, most_s: float) -> LineCount:
        counter: LineCounter = LineCounter(
            FILE, self._link.mark, lambda: self._answer(counter.result()), most_lines, most_s
        )
        self._answer(counter.result(self._run(counter)))

    def record(self, ending: str, last: int) -> RecordedCall:
        recording: Recording = Recording(
            self._source, FILE, Ending(ending), last, lambda: self._answer(recording.result()), self._link.mark
        )
        self._run(recording)
        self._answer(recording.result())

    def _answer(self, result: object) -> NoReturn:
        """The program could catch an exception and carry on, so the process ends here."""
        if os.getpid() == self._pid:  # The program may have forked.
            self._link.send({"result": result})
        os._exit(0)

    def _run(self, tracer: Callable[..., Any]) -> BaseException | None:
        """Gives the exception that ended the run, if one did."""
        errors: list[BaseException] = []
        threading.excepthook = lambda failed: errors.extend(filter(None, [failed.exc_value]))

        def traced(run: Callable[[], object]) -> None:
            threading.settrace(tracer)
            sys.settrace(tracer)
            try:
                run()
            except ProgramFault as fault:
                errors.extend(filter(None, [fault.error]))
            except BaseException as error:
                errors.append(error)
            finally:
                sys.settrace(None)

        (self._run_script if self._request["reads_stdin"] else self._call)(traced)
        return errors[0] if errors else None

    def _call(self, traced: Callable[[Callable[[], object]], None]) -> None:
        program = Program(self._link, self._request["program"])
        if self._request["fails_to_load"]:
            traced(program.load)
            return
        try:
            program.load()
        except ProgramFault as fault:
            raise Unusable(fault.detail) from None
        function, recorder = program.held_still(), Recorder(Parts(*self._request["parts"]))
        args, kwargs = arguments_of(self._request["call"], program.space)
        traced(partial(recorder.call, function, args, kwargs))

    def _run_script(self, traced: Callable[[Callable[[], object]], None]) -> None:
        ((text,), _), code = thaw(self._request["call"]), build(self._source, "the program", FILE)
        with open("stdin", "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        os.dup2(os.open("stdin", os.O_RDONLY), 0)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        random.seed(0)  # Both runs must take the same way.

        def main() -> None:
            with suppress(SystemExit):
                execute("solution.py", partial(exec, self._request["program"]["prelude"]), code)

        run_main(partial(traced, main))


def serve(link: Link) -> None:
    serve_methods(link, TraceService)
