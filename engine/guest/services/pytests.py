"""A shell whose warm interpreter has pytest and coverage.py loaded, which takes most of a short run's time."""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from .. import packages
from ..base_tests.running import TestCode
from ..base_tests.under_pytest import run_pytest, write_tests
from ..loading import Unusable
from ..protocols import Link
from .serving import serve_methods
from .shell import Shell

try:
    from coverage import Coverage
except ImportError:  # The pytest export runs this module too, and measures nothing.
    Coverage = None  # type: ignore[assignment,misc]

_LOAD_PROGRAM = """\
__import__("sys").modules.update(dict.fromkeys(("solution", "__main__"), __import__("sys").modules[__name__]))
exec(compile(open("prelude.txt", "rb").read(), "<prelude>", "exec", dont_inherit=True), globals())
__import__("sys").modules[{1!r}].run_program(
    compile(open({0!r}, "rb").read(), {0!r}, "exec", dont_inherit=True), globals()
)
"""


class _Tally:
    def __init__(self) -> None:
        self.passed = self.dodged = 0

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """The program's own tests are not the task's."""
        items[:] = [item for item in items if not _is_the_programs(getattr(item, "obj", None))]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.passed += report.when == "call" and report.passed

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        """Only the tests may skip themselves."""
        if call.excinfo and call.excinfo.errisinstance((pytest.skip.Exception, pytest.xfail.Exception)):
            self.dodged += any(str(entry.path).endswith("/solution.py") for entry in call.excinfo.traceback)


def _is_the_programs(test: Any) -> bool:
    return getattr(getattr(inspect.unwrap(test), "__code__", None), "co_filename", "").endswith("/solution.py")


def _prepare_tests(path: str, entry_point: str, private: list[str]) -> None:
    """The program is loaded into the tests' own names, as if it stood at the top of their file."""
    source, program_file = Path(path).read_text("utf-8"), os.path.abspath("solution.py")
    with suppress(Unusable):  # pytest is the one to report tests that do not compile.
        tests = TestCode(source, entry_point, Path(program_file).read_text("utf-8"), private, under_pytest=True)
        write_tests(path, tests.guarded(program_file), _LOAD_PROGRAM.format(program_file, packages.__name__))


def _run_pytest(arguments: list[str]) -> int:
    """The arguments are the tests' file, the entry point, and the names that the tests keep for themselves."""
    path, entry_point, *private = arguments
    packages.use_package(json.loads(Path("package.txt").read_bytes()))
    _prepare_tests(path, entry_point, private)
    token = os.environ.pop("FUZZEVAL_TOKEN")
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    tally, meter = _Tally(), None
    if Coverage is not None:
        meter = Coverage(data_file=None, branch=True, include=["solution.py"], config_file=False)
        meter.set_option("run:disable_warnings", ["no-data-collected"])
        meter.start()
    status = run_pytest(path, tally, "-x")
    if meter:
        meter.stop()
    if not status and tally.passed and not tally.dodged:
        if meter:
            with open("coverage", "w") as file, open(os.devnull, "w") as null:
                json.dump(meter.report(["solution.py"], file=null) / 100, file)
        open(token, "w").close()
    print(end="", flush=True)
    return status


class PytestShell(Shell):
    """A shell service that can run pytest in a forked process."""

    def entries(self) -> dict[str, Callable[[list[str]], int]]:
        return {"pytest": _run_pytest}


def serve(link: Link) -> None:
    serve_methods(link, PytestShell)
