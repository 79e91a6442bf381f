"""Running a Python program on many standard inputs, each as if its process were new.

What programs often change, such as the streams and the recursion limit, is put back after each run. Any other change to
a library ends the process. A program that could make a change that cannot be seen gets a fork for each input.
"""

from __future__ import annotations

import ast
import decimal
import gc
import importlib
import json
import marshal
import os
import random
import signal
import sys
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from .scripts import execute, run_main
from .stack import deepen_python_stacks

_LIBRARIES = """__future__ array atexit bisect builtins cmath collections collections.abc copy dataclasses datetime
decimal enum fractions functools heapq io itertools json math operator os queue random re statistics string sys
threading time typing"""
# These reach other libraries, or read or change something that lasts as long as the process.
_LASTING = """__import__ __defaults__ __kwdefaults__ __code__ __subclasses__ exec modules addaudithook settrace
setprofile setswitchinterval process_time process_time_ns thread_time thread_time_ns clock_gettime clock_gettime_ns
current_thread main_thread DefaultContext BasicContext ExtendedContext"""
_SLOW_TO_IMPORT = ("numpy", "scipy", "sympy", "networkx", "sortedcontainers")
_HARMLESS_IN_OS = {"read", "write", "fstat", "close", "path", "sys", "linesep", "__name__"}
_STREAMS = ("stdin", "stdout", "stderr", "__stdin__", "__stdout__", "argv")
_SEEDING = ("seed", "setstate", "eval", "getattr", "globals", "vars")  # A program without these cannot seed `random`.
_BLOCKED_S = 3.0


def run_repeatedly(arguments: list[str]) -> int:
    """Given the program's path, its prelude, a mark and the CPU seconds after which to die.

    Standard input is a JSON list of inputs. A run's output is followed by the mark, and then by the mark again if the
    run ended well and left nothing behind. After any other run, the process ends.
    """
    path, prelude, mark, cpu_s = arguments
    with open(0, "rb", closefd=False) as given, open(path, encoding="utf-8") as file:
        inputs, source = json.load(given), file.read()
    code = compile(source, path, "exec", dont_inherit=True)
    # Each run gets a copy, since Python tunes code that has run, and a tuned call may not count as recursion.
    process, packed = ReusedProcess(source, code, prelude), marshal.dumps(code)
    until = _cpu_s() + float(cpu_s)

    def main() -> None:
        signal.setitimer(signal.ITIMER_PROF, left_s)
        signal.setitimer(signal.ITIMER_REAL, _BLOCKED_S)
        execute(path, process.prelude.run, marshal.loads(packed))

    for text in inputs:
        write_stdin(text.encode())
        if (left_s := until - _cpu_s()) <= 0 or process.run(partial(run_main, main)):
            break
        os.write(process.stdout, mark.encode())
        if not process.restore():
            break
        os.write(process.stdout, mark.encode())
    return 0


def write_stdin(data: bytes) -> None:
    """Write the file `stdin`. It is cut to length afterwards, since emptying it first would free its memory."""
    with open(os.open("stdin", os.O_WRONLY | os.O_CREAT, 0o644), "wb", buffering=0) as file:
        written = 0
        while written < len(data):
            written += file.write(data[written:])
        file.truncate()


def _cpu_s() -> float:
    return sum(os.times()[:4])


def _imports_of(source: str) -> set[str]:
    imported = set[str]()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module or ".")
    return imported


def _may_leave_unseen_state(imported: set[str], names: set[str]) -> bool:
    lasting = set(_LASTING.split()) | (set(dir(os)) - _HARMLESS_IN_OS if "os" in names else set())
    return bool(names & lasting or imported - set(_LIBRARIES.split()))


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _state_of(module: types.ModuleType, names: set[str]) -> Iterator[Any]:
    """The containers in which a program that uses these names could leave something: the module, and what it offers."""
    if module.__name__ in ("builtins", "sys") or module.__name__.rpartition(".")[2] in names:
        yield vars(module)
    for name, value in vars(module).items():
        if name not in names:
            continue
        if type(value) in (list, dict, set):
            yield value
        elif isinstance(value, type):
            if not value.__flags__ & 1 << 8:  # Py_TPFLAGS_IMMUTABLETYPE
                yield vars(value)
        elif type(attributes := getattr(value, "__dict__", None)) is dict:
            yield attributes


class Prelude:
    """The code that comes before each run. Its opening imports run only once, as they cost more than most programs."""

    def __init__(self, source: str) -> None:
        statements = ast.parse(source).body
        opening = list(takewhile(_only_binds_imports, statements))
        imports, self._rest = (
            compile(ast.Module(part, []), "<prelude>", "exec", dont_inherit=True)
            for part in (opening, statements[len(opening) :])
        )
        self._names: dict[str, Any] = {}
        exec(imports, self._names)
        streams = {id(getattr(sys, stream)): stream for stream in reversed(_STREAMS)}
        self._streams = {name: streams[id(value)] for name, value in self._names.items() if id(value) in streams}

    def run(self, space: dict[str, Any]) -> None:
        space.update(self._names)
        for name, stream in self._streams.items():  # Each run has its own.
            space[name] = getattr(sys, stream)
        exec(self._rest, space)


def _only_binds_imports(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Delete):
        return all(isinstance(target, ast.Name) for target in statement.targets)
    return isinstance(statement, ast.Import) or (
        isinstance(statement, ast.ImportFrom) and statement.module != "__future__"
    )


class ReusedProcess:
    """This process, which runs one program again and again on the file `stdin`."""

    def __init__(self, source: str, code: types.CodeType, prelude: str) -> None:
        imported, names = _imports_of(source), set(_names_in(code))
        self._forks = _may_leave_unseen_state(imported, names)
        names.update(name.rpartition(".")[2] for name in imported)
        self.stdout, self._stderr = os.dup(1), os.dup(2)
        self._limits = sys.getrecursionlimit(), sys.get_int_max_str_digits(), threading.stack_size()
        self._streams = {name: getattr(sys, name) for name in _STREAMS}
        self._main = sys.modules["__main__"]
        deepen_python_stacks()
        self._may_seed = not names.isdisjoint(_SEEDING)
        self.prelude, preloaded = Prelude(prelude), dict[str, Any]()
        self.prelude.run(preloaded)
        modules = {value for value in preloaded.values() if isinstance(value, types.ModuleType)}
        for name in (*imported, "builtins", "sys"):
            if name.partition(".")[0] in (*_LIBRARIES.split(), *_SLOW_TO_IMPORT):
                with suppress(ImportError):
                    modules.add(importlib.import_module(name))
        self._state = [] if self._forks else [state for module in modules for state in _state_of(module, names)]
        self._copies = [state.copy() for state in self._state]
        self._reset_settings()
        gc.freeze()  # so that a collection looks only at what a run has made

    def run(self, program: Callable[[], int]) -> int:
        """Its exit status, or minus the signal. The last run may have closed the standard descriptors."""
        os.dup2(self.stdout, 1)
        os.dup2(self._stderr, 2)
        if (opened := os.open("stdin", os.O_RDONLY)) != 0:
            os.dup2(opened, 0)
            os.close(opened)
        if not self._forks:
            return program()
        if pid := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        try:
            os._exit(program())
        finally:
            os._exit(1)

    def restore(self) -> bool:
        """False if the run has changed something that is not put back."""
        if self._forks:
            return True
        if threading.active_count() > 1:
            return False
        vars(sys).update(self._streams)
        # A file that the run opened may write or close a descriptor when it is freed, so that must happen now.
        vars(sys.modules["__main__"]).clear()
        sys.modules["__main__"] = self._main
        gc.collect()
        self._reset_settings()
        return self._state == self._copies and not (sys.__stderr__ and sys.__stderr__.closed)

    def _reset_settings(self) -> None:
        depth, digits, stack_bytes = self._limits
        sys.setrecursionlimit(depth)
        sys.set_int_max_str_digits(digits)
        threading.stack_size(stack_bytes)
        decimal.setcontext(decimal.Context())
        if self._may_seed:
            random.seed(os.urandom(8))
