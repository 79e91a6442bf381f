"""Python programs that run as a whole: on standard input, or under pytest.

Functions that FuzzEval can call itself are graded in `engine.grade`, where each call is watched. They come here only
to be linted.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from fuzzeval.engine.guest.base_tests.names import Globals
from fuzzeval.engine.guest.base_tests.script import private_names, runnable
from fuzzeval.engine.guest.packages import alias_of
from fuzzeval.engine.guest.protocols import Entry
from fuzzeval.engine.installing import extra_command
from fuzzeval.engine.jail import questions
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import JailSettings
from fuzzeval.engine.model.grade import ERROR, LINT, Diagnostic, Verdict
from fuzzeval.engine.model.task import Style
from fuzzeval.engine.source.python import with_prelude
from fuzzeval.engine.toolchains.base import Built, Fault, Language, Mode, Part, Submission, Toolchain, missing_tool
from fuzzeval.engine.toolchains.build_folder import BuildFolder, Command, Ran
from fuzzeval.engine.toolchains.script_folder import ScriptFolder
from fuzzeval.sandbox import runtime

_MODULES = ("pytest", "mypy", "numpy")
_RUFF = "check --isolated --no-cache --output-format=concise --select=E4,E7,E9,F,B"
_MYPY = "-m mypy --config-file= --cache-dir=/dev/null --no-site-packages --ignore-missing-imports --check-untyped-defs"
_lints = re.compile(r"(?m)^solution\.py:(\d+):(?:\d+:)? (?!note:)(?:error: )?(.*)").findall
_raised = re.compile(r"(?m)^(?:E +)?([\w.]*(?:Error|Exception|Exit|Interrupt|Failed)\b.*|(?<=E   )assert .*)").findall


class Python(Language):
    """The toolchain for Python programs that run as a whole."""

    name, install = "python", ""  # Every jail has one, so it is never missing.
    lints_by_default = False  # mypy takes a hundred times as long as the tests
    canary = "print(int(input()) * {})\n"
    program_file = "solution.py"

    def find(self) -> Toolchain:
        return Toolchain(f"Python {self.machine.ask(questions.python)[1]}")

    def parts(self) -> list[Part]:
        install = extra_command("python")
        found = self.machine.ask(questions.importable, list(_MODULES))
        return [*(Part(name, name in found, install) for name in _MODULES), Part("ruff", bool(self._ruff()), install)]

    def _ruff(self) -> str:
        return self.machine.ask(questions.python_tool, "ruff")

    def _require(self, *names: str) -> None:
        for part in self.parts():
            if part.name in names and not part.found:
                raise missing_tool(self.machine, part.name, part.install)

    def build_folder(self, submission: Submission) -> BuildFolder:
        if submission.style is not Style.UNIT:
            return submission.folder or _script_folder(submission, kept=False)
        python = submission.servers.python
        if not (python and runtime.environment(python).file_of("pytest")):
            self._require("pytest")
        return BuildFolder(submission.servers, JailSettings(), submission.watch, Entry.PYTEST_SHELL)

    def run_folder(self, submission: Submission, program: bytes) -> BuildFolder:
        if submission.style is Style.UNIT:
            return super().run_folder(submission, program)
        return self.build_folder(submission)

    def with_kept_folder(self, submission: Submission) -> Submission:
        if submission.style is not Style.STDIN:
            return submission
        return replace(submission, folder=_script_folder(submission, kept=True))

    def build(self, submission: Submission, mode: Mode) -> Built:
        with self.build_folder(submission) as build_folder:
            if error := build_folder.syntax_error(submission.source):
                return Built(b"", (Diagnostic(ERROR, *error, "python"),))
        program = submission.source.encode(errors="replace") or b"\n"  # No bytes would mean that it did not compile.
        return Built(program, tuple(self.lint(submission)) if submission.lint else ())

    def lint(self, submission: Submission) -> Iterator[Diagnostic]:
        self._require("mypy", "ruff")
        ruff = self.machine.real_path(self._ruff())
        commands = {"ruff": [ruff, *_RUFF.split()], "mypy": [self.machine.python, *_MYPY.split()]}
        with BuildFolder(submission.servers, JailSettings((ruff,)), submission.watch) as build_folder:
            build_folder.put({self.program_file: submission.source})
            for tool, words in commands.items():
                ran = build_folder.tool(Command([*words, self.program_file], {"RAYON_NUM_THREADS": "1"}))
                if not (found := _lints(ran.stdout)) and not ran.ok:
                    raise RemoteFault(f"{tool} failed: {ran.last_words}")
                yield from (
                    Diagnostic(LINT, int(line), message.replace("[*] ", "")[:400], tool) for line, message in found
                )

    def companions(self, submission: Submission) -> dict[str, str]:
        task = submission.task
        if submission.style is not Style.UNIT:
            return {}
        return {
            "test_solution.py": task.base_tests,
            "prelude.txt": task.prelude,
            "package.txt": json.dumps(task.package),
        }

    def command(self, submission: Submission, mode: Mode) -> Command:
        if submission.style is Style.UNIT:
            task = submission.task
            private = private_names(task.base_tests, task.reference, task.prompt)
            return Command(["pytest", "test_solution.py", task.entry_point, *private])
        return Command(["python"])

    def fault(self, submission: Submission, ran: Ran) -> Fault | None:
        text = ran.stdout.partition("short test summary")[0] if submission.style is Style.UNIT else ran.stderr
        if not (raised := _raised(text)):
            return None
        said = raised[0 if submission.style is Style.UNIT else -1]
        frames = re.findall(r'(?m)^(?:  File ")?(\w+\.py)(?:", line |:)(\d+)', text)
        line = next((int(line) for file, line in reversed(frames) if file == self.program_file), 0)
        if said.startswith("MemoryError"):
            return Fault(Verdict.MEMORY, "raises MemoryError", line)
        if submission.style is Style.UNIT and not line and said.startswith(("assert ", "AssertionError", "Failed")):
            return Fault(Verdict.WRONG, f"fails the tests: {said}")
        return Fault(Verdict.EXCEPTION, f"raises {said}", line)

    def coverage(self, build_folder: BuildFolder) -> float | None:
        found = re.fullmatch(rb"[01](\.\d+)?", build_folder.get("coverage"))
        return float(found[0]) if found else None

    def by_hand(self, submission: Submission) -> tuple[dict[str, str], str]:
        files = {self.program_file: with_prelude(submission.prelude, submission.source)}
        if submission.style is Style.UNIT:
            tests = runnable(
                submission.task.base_tests,
                submission.task.entry_point,
                Globals.of(submission.source),
                private_names(submission.task.base_tests, submission.task.reference, submission.task.prompt),
                under_pytest=True,
            )
            files["test_solution.py"] = "from solution import *\n" + re.sub(r"(?m)^from __future__ .*", "", tests)
            if carried := submission.task.files:
                path = submission.task.module_path
                texts = {name: text or "\n" for name, text in carried if not re.search("[\0\ud800-\udfff]", text)}
                files |= {self.program_file: alias_of(path), **texts, path: submission.source}
        return files, "python3 -m pytest -q" if submission.style is Style.UNIT else f"python3 {self.program_file}"


def _script_folder(submission: Submission, *, kept: bool) -> ScriptFolder:
    return ScriptFolder(submission.servers, submission.source, submission.prelude, submission.watch, kept=kept)


LANGUAGE = Python
