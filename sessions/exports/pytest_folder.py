"""A folder that plain pytest runs. Its code is the same for every session: tasks and tests are data files."""

from __future__ import annotations

import json
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from fuzzeval.engine import guest
from fuzzeval.engine.constraints.text import lists_constraints
from fuzzeval.engine.guest.base_tests.script import private_names
from fuzzeval.engine.jail.remote import reference_request
from fuzzeval.engine.model.suite import Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.checks import idle_programs, surely_checks
from fuzzeval.engine.targets.python.inference import infer_oracle
from fuzzeval.sessions.exports import pytest_files
from fuzzeval.sessions.exports.suites import line_of
from fuzzeval.sessions.outputs import Exported, FileNames, claim_folder, write_text
from fuzzeval.sessions.store.session import Store

_INDEX = "suites.json"
_FIXED_FILES = {
    "conftest.py": "options.py",
    "test_suites.py": "replay.py",
    "fuzzeval_processes.py": "processes.py",
    "README.txt": "README.txt",
}
_SUPPORT = "fuzzeval_support"  # the copy of the package that loads, calls and compares programs for `grade`


def write(store: Store, task_ids: Iterable[str], out: str) -> Exported:
    folder = claim_folder(out, "pytest", _INDEX)
    for name, source in _FIXED_FILES.items():
        text = resources.files(pytest_files).joinpath(source).read_text("utf-8")
        # The export must run without FuzzEval, so its imports are pointed at the copies beside it.
        text = text.replace(guest.__name__, _SUPPORT)
        write_text(folder / name, text.replace(f"{pytest_files.__name__}.processes", "fuzzeval_processes"))
    package = Path(guest.__file__).resolve().parent
    for path in package.rglob("*.py"):
        write_text(folder / _SUPPORT / path.relative_to(package), path.read_text("utf-8"))
    exported, names, index = Exported([out]), FileNames(), []
    for detail in map(store.detail, task_ids):
        task = detail.task.without_found_tests(detail.suite.tally.left_out)
        has_tests = detail.suite.tests or (detail.suite.status.finished and task.base_tests.strip())
        if not task.is_called_in_python:
            exported.leave_out_task(detail.task.id, "that are compiled or run as a whole program (see --format native)")
            continue
        if detail.task.decision.skip or not has_tests:
            exported.leave_out_task(detail.task.id, "without tests")
            continue
        index.append(name := names.for_task(detail.task.id))
        write_text(folder / "suites" / f"{name}.json", line_of(store, detail.row) + "\n")
        write_text(folder / "tasks" / f"{name}.json", json.dumps(_task_fields(task, detail.suite)) + "\n")
        write_text(folder / "references" / f"{name}.py", detail.task.reference)
        exported.tasks += 1
        exported.tests += len(detail.suite.tests)
    write_text(folder / _INDEX, json.dumps(index, indent=0) + "\n")
    if index:
        exported.notes.append("Run pytest on the folder. Add --solutions=DIR to test other programs.")
    return exported


def _task_fields(task: Task, suite: Suite) -> dict[str, object]:
    """What the reference's service is started with, but for the reference itself, and what else `grade` looks at."""
    is_checked = task.runs_as_process and surely_checks(task.base_tests, "python", task.entry_point)
    idle = [] if is_checked else list(idle_programs(task.reference or task.preamble, "python", task.entry_point))
    private = private_names(task.base_tests, task.reference, task.prompt)
    return {
        **reference_request(task, suite.comparison if suite.tests else infer_oracle(task)),
        "source": "",
        "private": private,
        "extra_inputs": task.extra_inputs,
        "pinned": task.decision.pinned_factors,
        "idle_programs": idle,
        "pytest_s": task.run_limit_s,
        "is_contest": lists_constraints(task.prompt),
    }
