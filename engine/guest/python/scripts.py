"""Running a Python program as `python` would, but in a fork of an interpreter that has already started."""

from __future__ import annotations

import atexit
import importlib
import sys
import threading
import traceback
import types
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from .stack import deepen_python_stacks

USUAL_DEPTH = 1000  # of recursion, as `python` gives it to a program
# What programs import most is loaded once, in the warm server.
_COMMON = """bisect collections copy datetime fractions functools heapq itertools json math operator random re
statistics string typing"""
for _name in _COMMON.split():
    importlib.import_module(_name)


def check_script(source: str) -> tuple[int, str] | None:
    """The line and the message of a syntax error."""
    try:
        compile(source, "solution.py", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        return getattr(error, "lineno", None) or 0, str(getattr(error, "msg", error))
    return None


def run_script(arguments: list[str]) -> int:
    """Given the program's path and its prelude."""
    path, prelude = arguments
    return run_main(partial(execute, path, partial(exec, prelude)))


def execute(path: str, prelude: Callable[[dict[str, Any]], None], code: types.CodeType | None = None) -> None:
    """Run a program as a new `__main__`. `code` is the program, if it has been compiled already."""
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = path
    if code is None:
        with open(path, encoding="utf-8") as file:
            code = compile(file.read(), path, "exec", dont_inherit=True)
    sys.setrecursionlimit(USUAL_DEPTH + sum(1 for _ in traceback.walk_stack(sys._getframe())))
    prelude(vars(module))
    exec(*(code, vars(module)))  # Python never tunes a call of this form, so it always counts as recursion.


def run_main(main: Callable[[], None]) -> int:
    """With the streams of a new process, and the exit status that it would have."""
    deepen_python_stacks()
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.stdout = sys.__stdout__ = open(1, "w", encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.stderr = sys.__stderr__
    warnings.simplefilter("ignore")
    sys.argv, status = ["solution.py"], 0
    try:
        main()
    except SystemExit as request:
        status = request.code & 0xFF if isinstance(request.code, int) else int(request.code is not None)
    except BaseException as error:
        traceback.print_exception(type(error), error, _from_the_program(error.__traceback__))
        status = 1
    # Contest programs often do their work in a thread, or write their output at exit.
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        with suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
    return status


def _from_the_program(trace: types.TracebackType | None) -> types.TracebackType | None:
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    return trace
