"""A shell script that builds and runs a program with the usual tools."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from fuzzeval.engine.guest.python.stack import STACK_BYTES
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.targets.process.building import with_driver
from fuzzeval.engine.targets.process.runs import ListedCase
from fuzzeval.engine.toolchains.base import Submission

if TYPE_CHECKING:
    from fuzzeval.engine.toolchains.drivers.syntax import Function


def script(task: Task, source: str, *, case: ListedCase = (), call: tuple[Function, str] | None = None) -> str:
    """It runs one listed `case`, or one `call` with its line for the driver, or else the tests that are code."""
    submission = Submission.of(Servers("none"), task, source)  # Nothing is run.
    language = submission.language
    files, commands = language.by_hand(with_driver(submission, call[0]) if call else submission)
    if call or case:
        files["input"] = f"{call[1]}\n" if call else language.stdin_for(submission, case)
        commands += " < input" + "".join(f"\nprintf '\\nexpected:\\n%s\\n' {shlex.quote(text)}" for text in case[1:2])
    lines = [
        "#!/bin/sh",
        "# There is no sandbox here: read the code below before you run it.",
        "set -e",
        'cd "$(mktemp -d)"',
    ]
    if submission.has_cases:
        lines.append(f"ulimit -s {STACK_BYTES >> 10} || true")
    lines += [f"mkdir -p {shlex.quote(folder)}" for name in files if (folder := name.rpartition("/")[0])]
    lines += [
        f"printf %s {shlex.quote(text)} > {shlex.quote(name)}"
        for name, text in files.items()
        if text or name == "input"
    ]
    return "\n".join([*lines, commands, ""])
