"""Running a Python reference on a large input. Only its loop passes and calls are counted, which hardly slows it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from ..coverage.shared_counters import OUT_OF_STEPS
from ..coverage.step_counter import StepCounter, with_step_counts
from ..loading import REFERENCE_FILE, build, load_reference, new_module, parse
from ..protocols import ReferenceRequest
from ..values.calls import Recorder, arguments_of
from ..values.literals import encode
from ..values.outcomes import Parts
from .limits import CONTEST_DEPTH, NO_LIMIT
from .scripts import run_main
from .stack import deepen_python_stacks

_TABLE_STEPS = 100_000


class _OutOfSteps(BaseException):
    pass


def _run_out() -> NoReturn:
    raise _OutOfSteps


class CountedFunction:
    """A reference function, loaded afresh."""

    def __init__(self, task: ReferenceRequest) -> None:
        self._task, self._meter = task, StepCounter(NO_LIMIT, _run_out)
        code = build(with_step_counts(parse(task["source"], "the reference")), "the reference", REFERENCE_FILE)
        names: dict[str, Any] = {}
        self._meter.refill(names, NO_LIMIT // 2)
        self._space, self._function = load_reference(code, task["entry_point"], names)
        self._recorder = Recorder(Parts(*task["parts"]))
        self.builds_a_table = NO_LIMIT - self._meter.left > _TABLE_STEPS  # as it loads

    def call(self, frozen: bytes, limit: int) -> tuple[str, int]:
        """The outcome's text, which is empty if the call raises, and the steps, which pass the limit if it stops."""
        deepen_python_stacks()
        depth, before = sys.getrecursionlimit(), self._meter.left
        sys.setrecursionlimit(max(depth, CONTEST_DEPTH))
        self._meter.refill(self._space, limit + 1)
        try:
            output, more = self._recorder.call(self._function, arguments_of(frozen, self._space), {})
            text = encode(bool(output) if self._task["truthy"] else output) + more
        except (RecursionError, MemoryError):
            return "", limit + 1
        except BaseException:
            text = ""
        finally:
            sys.setrecursionlimit(depth)
        return text, before - self._meter.left


def run_counted_script(source: str, limit: int, report: Callable[[int], None]) -> int:
    """Run a whole program on the file `stdin`, as the last act of this process. Gives its exit status."""
    meter = StepCounter(limit, lambda: os._exit(OUT_OF_STEPS))
    code = build(with_step_counts(parse(source, "the reference")), "the reference", "solution.py")

    def main() -> None:
        space = new_module("__main__")
        meter.refill(space, limit)
        exec(code, space)

    os.dup2(os.open("stdin", os.O_RDONLY), 0)
    sys.setrecursionlimit(1000)
    status = run_main(main)
    report(limit - meter.left)
    return status
