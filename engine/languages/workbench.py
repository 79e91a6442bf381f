"""Trying a whole program on chosen inputs, as `grade.workbench` does a function."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Sequence

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.grade.model import Attempt, Checks, Failure, Grade, Verdict
from fuzzeval.engine.guest.literals import decode
from fuzzeval.engine.jobs import Servers
from fuzzeval.engine.languages import grader
from fuzzeval.engine.languages.base import Job
from fuzzeval.engine.languages.outputs import output_of
from fuzzeval.engine.languages.sitting import Case, input_text, output_text
from fuzzeval.engine.remote import RemoteFault, Texts, Watch
from fuzzeval.engine.tasks.model import Harness, Style, Task

THE_TESTS = ("()", "")  # the one input of a task whose tests are code
_SHOWN_CHARS = 100_000


class ProgramBench:
    def __init__(self, servers: Servers, task: Task, checks: Checks) -> None:
        assert task.harness is not None
        self._servers, self._task, self._harness, self._checks = servers, task, task.harness, checks
        self._cases: dict[str, Case] = {input_text(self._harness, case[0]): case for case in self._harness.cases}

    def close(self) -> None:
        pass

    def base_inputs(self) -> list[Texts]:
        return [(text, "") for text in self._cases] if self._harness.has_cases else [THE_TESTS]

    def _case(self, texts: Texts, watch: Watch | None = None) -> Case:
        """The reference gives the output for an input that is none of the task's own."""
        if not self._harness.has_cases:
            if texts != THE_TESTS:
                raise InputError(f"The tests of {self._task.id} are code, so it takes no other input.")
            return ()
        if texts[0] not in self._cases:
            case = [_as_input(self._harness, texts)]
            if self._task.reference.strip():
                _, sat = grader.examine(
                    self._servers, self._task, self._task.reference, Checks("none", "none"), [case], watch
                )
                output = None if sat.fault or not sat.last.stdout else output_of(self._harness, sat.last.stdout)
                case += [] if output is None else [output]
            self._cases[texts[0]] = case
        return self._cases[texts[0]]

    def run(self, source: str, inputs: Sequence[Texts], watch: Watch | None = None) -> Iterator[Attempt]:
        for texts in inputs:
            try:
                case = self._case(texts, watch)
                grade, sat = grader.examine(
                    self._servers, self._task, source, self._checks, [case] if case else [], watch
                )
            except RemoteFault as fault:
                raise InputError(f"{self._task.id} cannot be run: {fault}.") from fault
            judged = not case or len(case) > 1 or grade.verdict is not Verdict.PASS
            notes = ["there is no expected output for this input"] * (not judged)
            notes += [f"no whole audit: {grade.audit_error}"] * bool(grade.audit_error and sat.last.cpu_s)
            yield Attempt(
                *texts,
                grade.verdict if judged else None,
                output_text(self._harness, case[1], _SHOWN_CHARS) if case[1:] else "",
                sat.output or grade.detail or "passes the tests",
                "; ".join(notes),
                printed=(sat.last.stdout * (self._harness.style is not Style.STDIN) + sat.last.stderr)[:_SHOWN_CHARS],
                cpu_s=sat.cpu_s,
                findings=grade.findings,
            )

    def grade(self, source: str, watch: Watch | None = None) -> Grade:
        try:
            return grader.grade(self._servers, self._task, source, self._checks, watch)
        except RemoteFault as fault:
            raise InputError(f"{self._task.id} cannot be graded: {fault}.") from fault

    def shrink(self, source: str, texts: Texts, watch: Watch | None = None) -> Failure | None:
        """Nothing is known of which smaller inputs such a task allows."""
        return None


def _as_input(harness: Harness, texts: Texts) -> str:
    values = decode(texts[0])
    if harness.style is Style.STDIN:
        if len(values) != 1 or not isinstance(values[0], str):
            raise InputError(r"This task reads standard input. Give it as one string, such as '3\n1 2 3\n'.")
        return values[0]
    if harness.signature:
        raise InputError("The size of this function's result is known only for the task's own inputs. Choose one.")
    try:
        return json.dumps(values)
    except TypeError as error:
        raise InputError(f"This task takes its arguments as JSON: {error}.") from error


def reproduction(task: Task, source: str, texts: Texts) -> str:
    """A shell script that writes the files into a new folder, and builds and runs them with the usual tools."""
    assert task.harness is not None
    harness, chosen = task.harness, grader.language_for(task, source)
    job = Job(Servers("none"), task, harness, source)  # Nothing is run.
    files, commands = chosen.by_hand(job)
    if task.harness.has_cases:
        case = next((case for case in harness.cases if input_text(harness, case[0]) == texts[0]), None)
        case = case or (_as_input(harness, texts),)
        files["input"] = chosen.stdin_for(job, case)
        commands += " < input" + "".join(f"\nprintf '\\nexpected:\\n%s\\n' {shlex.quote(text)}" for text in case[1:2])
    lines = [
        "#!/bin/sh",
        "# There is no sandbox here: read the code below before you run it.",
        "set -e",
        'cd "$(mktemp -d)"',
    ]
    lines += [f"mkdir -p {folder}" for name in files if (folder := name.rpartition("/")[0])]
    lines += [f"printf %s {shlex.quote(text)} > {name}" for name, text in files.items() if text or name == "input"]
    return "\n".join([*lines, commands, ""])
