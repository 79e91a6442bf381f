"""What a language has to offer: build, run, audit, and read what its tools say."""

from __future__ import annotations

import importlib
import json
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass, replace
from enum import StrEnum
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from fuzzeval.engine.jail import cache as build_cache
from fuzzeval.engine.jail import questions
from fuzzeval.engine.jail.machine import THIS_MACHINE, Machine
from fuzzeval.engine.jail.remote import RemoteFault, Watch
from fuzzeval.engine.jail.servers import JailSettings, Servers
from fuzzeval.engine.model.grade import ERROR, Diagnostic, Verdict
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.source.braces import split_closers
from fuzzeval.engine.source.languages import language_of
from fuzzeval.engine.toolchains.build_folder import BuildFolder, Command, Ran
from fuzzeval.sandbox.errors import MissingTool
from fuzzeval.sandbox.limits import Limits

PROGRAM = "program"  # the file that a build leaves
_PROGRAM_LIMITS = Limits(native=True)
_WARM_LIMITS = Limits(
    native=True, memory_mib=4096, file_mib=1024, scratch_mib=3072, scratch_files=100_000, open_files=1024
)
_WARM_LIMIT_S = 900.0
_SYSTEM_HEADERS = ("/usr/include", "/usr/local/include", "/etc/ld.so.conf", "/etc/ld.so.conf.d")


class Mode(StrEnum):
    """The kinds of build."""

    PLAIN = "plain"
    CHECKED = "checked"  # with sanitizers, or the race detector
    FAST = "fast"  # optimised
    PROBED = "probed"  # for fuzzing: it counts its steps, and stops at the first fault that a check finds


class Toolchain(NamedTuple):
    """An installed compiler's version and folders."""

    version: str
    paths: tuple[str, ...] = ()  # that its jail must see


class Part(NamedTuple):
    """Something that `doctor` lists."""

    name: str
    found: bool
    install: str


@dataclass(frozen=True, slots=True)
class Submission:
    """One program of one task, and the jails to work in."""

    servers: Servers
    task: Task
    harness: Harness
    language: Language
    source: str
    lint: bool = False
    watch: Watch | None = None
    driver: str = ""  # code with a `main`, to build in place of the tests
    folder: BuildFolder | None = None  # holds this program for as long as its executor lives

    @property
    def base_tests(self) -> str:
        """Without any brace that closes the prompt's function, since the program is whole."""
        tests, language = self.task.base_tests, self.harness.language
        return tests if language in ("", "python") else split_closers(tests, language)[1]

    @classmethod
    def of(cls, servers: Servers, task: Task, source: str, watch: Watch | None = None) -> Submission:
        """A Python function, which has no harness, can still be compiled and linted."""
        harness = task.harness or Harness("python", Style.MAIN)
        return cls(servers, task, harness, language_for(task, source, servers.machine), source, watch=watch)

    @property
    def prelude(self) -> str:
        """A task that takes programs in any language has its prelude in Python."""
        return self.task.prelude if (self.task.language or "python") == self.language.name else ""

    @property
    def style(self) -> Style:
        return self.harness.style

    @property
    def has_cases(self) -> bool:
        return self.harness.has_cases

    @property
    def signature(self) -> Any:
        """Of a C function that is called on JSON values."""
        return json.loads(self.harness.signature)

    @property
    def accepts_any_status(self) -> bool:
        return self.harness.any_status

    @property
    def mends_imports(self) -> bool:
        return self.harness.mend_imports

    @property
    def tests(self) -> str:
        return self.driver or self.base_tests

    @property
    def lines(self) -> int:
        return self.source.count("\n") + 1


class Built(NamedTuple):
    """The result of a build: a program, or the compiler's errors."""

    program: bytes  # empty if it does not compile
    diagnostics: tuple[Diagnostic, ...] = ()
    sites: tuple[tuple[int, int], ...] = ()  # of a probed build: each block's place in the program, and its line


class Fault(NamedTuple):
    """Why a run did not end well."""

    verdict: Verdict
    detail: str
    line: int = 0


class Language:
    """How programs in one language are built, run and audited."""

    name: ClassVar[str]
    install: ClassVar[str]
    audits: ClassVar[tuple[str, ...]] = ()  # the first is the default
    lints_by_default: ClassVar[bool] = True
    optimises: ClassVar[bool] = False  # a FAST build differs from a PLAIN one
    program_file: ClassVar[str] = PROGRAM
    canary: ClassVar[str]  # a program that prints twice the number that it reads, if `{}` is 2
    unsafe_canary: ClassVar[str] = ""  # one that each audit must object to

    def __init__(self, machine: Machine = THIS_MACHINE) -> None:
        self.machine = machine

    def find(self) -> Toolchain:
        """Raises MissingTool."""
        raise NotImplementedError

    def parts(self) -> list[Part]:
        """The tools and libraries that only some programs need."""
        return []

    def build(self, submission: Submission, mode: Mode) -> Built:
        """Raises RemoteFault if the machine is to blame."""
        raise NotImplementedError

    def command(self, submission: Submission, mode: Mode) -> Command:
        return Command([f"./{PROGRAM}"])

    def run_folder(self, submission: Submission, program: bytes) -> BuildFolder:
        """One in which `command` runs a built program."""
        with ExitStack() as on_failure:
            folder = on_failure.enter_context(self.build_folder(submission))
            folder.put({self.program_file: program, **self.companions(submission)})
            on_failure.pop_all()
        return folder

    def with_kept_folder(self, submission: Submission) -> Submission:
        """With a `folder` for all its builds and runs, if the language can use one. The caller closes that."""
        return submission

    def companions(self, submission: Submission) -> dict[str, str]:
        """The files that a run needs beside the program."""
        return {}

    def stdin_for(self, submission: Submission, case: Sequence[str]) -> str:
        return case[0]

    def fault(self, submission: Submission, ran: Ran) -> Fault | None:
        """What the language's run time says of a run that failed."""
        return None

    def needs_checked_build(self, submission: Submission) -> bool:
        """False if the audit that is built into a program could find nothing in this one."""
        return True

    def findings(self, submission: Submission, build_folder: BuildFolder, ran: Ran) -> list[Diagnostic] | None:
        """What a checked build reported in one run. None if its checks broke down."""
        return []

    def coverage(self, build_folder: BuildFolder) -> float | None:
        """After a run of unit tests that passed."""
        return None

    def by_hand(self, submission: Submission) -> tuple[dict[str, str], str]:
        """The files, and the shell commands that build and run them with the usual tools."""
        raise NotImplementedError

    # What the languages share

    @cached_property
    def toolchain(self) -> Toolchain:
        return self.find()

    def _jail_settings(self, limits: Limits) -> JailSettings:
        warm = str(build_cache.folder("warm"))
        # A container sees all of its image, and pays no heed to `readable`.
        readable = tuple(filter(os.path.exists, (*_SYSTEM_HEADERS, *self.toolchain.paths, warm)))
        return JailSettings(readable, limits, mounted=(warm,))

    @property
    def jail_settings(self) -> JailSettings:
        """For a jail in which its programs run."""
        return self._jail_settings(_PROGRAM_LIMITS)

    def build_folder(self, submission: Submission) -> BuildFolder:
        return BuildFolder(submission.servers, self.jail_settings, submission.watch)

    def shared_folder(self, submission: Submission) -> BuildFolder:
        """No program's code may enter it."""
        return BuildFolder(submission.servers, self._jail_settings(_WARM_LIMITS), submission.watch)

    def warm(
        self, submission: Submission, label: str, files: Mapping[str, str], commands: Sequence[Command], *keep: str
    ) -> Path:
        """The folder that holds what some commands make of some files of ours."""

        def make() -> dict[str, bytes]:
            with self.shared_folder(submission) as build_folder:
                build_folder.put(files)
                for command in commands:
                    prepare(build_folder, label, command)
                found = (pair for pattern in keep for pair in build_folder.get_all(pattern).items())
                return {os.path.basename(name): data for name, data in found}

        return build_cache.warm(label, (self.machine.id, self.toolchain.version, files, commands, keep), make)

    def compiled(
        self, submission: Submission, files: Mapping[str, str], recipe: object, make: Callable[[BuildFolder], Built]
    ) -> Built:
        """Build in a jail of its own, unless these files have been built by this recipe before."""

        def build() -> tuple[object, ...]:
            with self.build_folder(submission) as build_folder:
                build_folder.put(files)
                built = make(build_folder)
            return built.program, list(map(astuple, built.diagnostics)), built.sites

        key = build_cache.digest(self.machine.id, self.toolchain.version, files, recipe, Built._fields)
        try:
            program, found, sites = build_cache.built(key, build)
        except _Overran as overran:  # It may not on a less busy machine, so it is not kept.
            return Built(b"", (Diagnostic(ERROR, 0, f"the compiler {overran}", self.name),))
        return Built(program, tuple(Diagnostic(*one) for one in found), sites)


class _Overran(Exception):
    pass


def prepare(build_folder: BuildFolder, label: str, command: Command) -> Ran:
    if not (ran := build_folder.tool(command, _WARM_LIMIT_S)).ok:
        raise RemoteFault(f"{label} could not be prepared: {ran.last_words}")
    return ran


def result_of(build_folder: BuildFolder, ran: Ran, diagnostics: Sequence[Diagnostic]) -> Built:
    """A compiler that fails without naming an error in the code has itself failed."""
    if ran.stopped in (Verdict.TIMEOUT, Verdict.MEMORY):
        raise _Overran(ran.why)
    if ran.ok and (program := build_folder.get(PROGRAM)):
        return Built(program, tuple(diagnostics))
    if not (errors := tuple(one for one in diagnostics if one.kind == ERROR)):
        raise RemoteFault(f"the compiler failed: {ran.last_words}")
    return Built(b"", errors)


def fault_of(submission: Submission, ran: Ran) -> Fault | None:
    """None if the run ended as it should, whatever it printed."""
    if ran.stopped:
        return Fault(ran.stopped, ran.why)
    if ran.status == 0 or (submission.accepts_any_status and ran.status > 0):
        ended = ran.finished or submission.has_cases
        return None if ended else Fault(Verdict.CRASH, "exits before the tests have finished")
    if fault := submission.language.fault(submission, ran):
        return fault._replace(detail=" ".join(fault.detail.split())[:400])
    if ran.status < 0:
        return Fault(Verdict.CRASH, f"is killed by {_signal_name(-ran.status)}")
    if ran.finished:
        return Fault(Verdict.WRONG, f"fails the tests, which end with status {ran.status}")
    return Fault(Verdict.CRASH, f"exits with status {ran.status}")


def _signal_name(number: int) -> str:
    return next((one.name for one in signal.Signals if one == number), f"signal {number}")


def within(submission: Submission, diagnostic: Diagnostic) -> Diagnostic:
    """For a file in which the tests follow the program."""
    return diagnostic if diagnostic.line <= submission.lines else replace(diagnostic, line=0)


def missing_tool(machine: Machine, name: str, install: str) -> MissingTool:
    return MissingTool(
        f"{name} {machine.lacks}, and these programs need it. Install it with: {machine.install(install)}"
    )


def ask_tool(
    machine: Machine, name: str, *arguments: str, install: str, env: Mapping[str, str] | None = None
) -> tuple[str, str]:
    """Where a tool is, and what it says of itself. No program's code is involved, so there is no jail."""
    if not (path := machine.ask(questions.which, name)):
        raise missing_tool(machine, name, install)
    works, said = machine.ask(questions.run, [path, *arguments], dict(env or {}))
    if not works:
        why = " ".join(said.split())[:300]
        raise MissingTool(f"{path} does not work ({why}). Install it with: {machine.install(install)}")
    return path, said


def language(name: str, machine: Machine = THIS_MACHINE) -> Language:
    return _language(name, machine)


@cache
def _language(name: str, machine: Machine) -> Language:
    found: Language = importlib.import_module(f"{__package__}.{name}").LANGUAGE(machine)
    return found


def language_for(task: Task, source: str, machine: Machine = THIS_MACHINE) -> Language:
    return language(task.language or language_of(source), machine)
