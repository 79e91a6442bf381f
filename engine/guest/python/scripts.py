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
from typing import Any

from .stack import deepen_python_stacks

PROGRAM_FILE = "solution.py"
USUAL_DEPTH = 1000  # of recursion, as `python` gives it to a program
# What programs import most is loaded once, in the warm server.
_COMMON = """bisect collections copy datetime fractions functools heapq itertools json math operator random re
statistics string typing"""
for _name in _COMMON.split():
    importlib.import_module(_name)


def execute(path: str, prelude: Callable[[dict[str, Any]], None], code: types.CodeType) -> None:
    """Run a program as a new `__main__`."""
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = path
    try:
        sys.setrecursionlimit(*(1,))
    except RecursionError as error:  # Only this tells the depth as Python counts it, with any calls of C functions.
        sys.setrecursionlimit(USUAL_DEPTH + int(str(error).partition(":")[0].rpartition(" ")[2]))
    prelude(vars(module))
    exec(*(code, vars(module)))  # Python never tunes a call of this form, so it always counts as recursion.


def run_main(main: Callable[[], None]) -> int:
    """With the streams of a new process, and the exit status that it would have."""
    deepen_python_stacks()
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.stdout = sys.__stdout__ = open(1, "w", encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.stderr = sys.__stderr__
    warnings.simplefilter("ignore")
    sys.argv, status = [PROGRAM_FILE], 0
    try:
        main()
    except SystemExit as request:
        status = request.code & 0xFF if isinstance(request.code, int) else int(request.code is not None)
    except BaseException as error:
        traceback.print_exception(type(error), error, _from_the_program(error.__traceback__))
        status = 1
    # Contest programs often do their work in a thread, or write their output at exit.
    if threading.active_count() > 1:
        _join_threads()
    atexit._run_exitfuncs()
    _flush()
    return status


def free_globals() -> None:
    """As `python` does on exit, which flushes any file that was left open. The newest go first."""
    space = vars(sys.modules["__main__"])
    for name in list(space):  # A program's own `__del__` may read any other global, so those objects go before all.
        if isinstance(getattr(type(space.get(name)), "__del__", None), types.FunctionType):
            del space[name]
    while space:
        space.popitem()
    _flush()


def _join_threads() -> None:
    for function in reversed(vars(threading).get("_threading_atexits", ())):  # These tell pools to end their threads.
        function()
    this = threading.current_thread()
    while waited_for := [one for one in threading.enumerate() if one.is_alive() and not one.daemon and one is not this]:
        for thread in waited_for:
            thread.join()


def _flush() -> None:
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        try:  # noqa: SIM105 - `suppress` would cost more than the flush
            stream.flush()  # type: ignore[union-attr]
        except Exception:
            pass


def _from_the_program(trace: types.TracebackType | None) -> types.TracebackType | None:
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    return trace
