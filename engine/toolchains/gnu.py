"""What C and C++ share: gcc's command line and messages, and the wrapper around `main`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import ClassVar

from fuzzeval.engine.jail import questions
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import ERROR, LINT, Diagnostic, Verdict
from fuzzeval.engine.model.task import Style
from fuzzeval.engine.source.languages import SUFFIXES
from fuzzeval.engine.toolchains import probing, sanitizers, tampering
from fuzzeval.engine.toolchains.base import (
    PROGRAM,
    Built,
    Fault,
    Language,
    Mode,
    Submission,
    Toolchain,
    ask_tool,
    result_of,
)
from fuzzeval.engine.toolchains.build_folder import BuildFolder, Command, Ran
from fuzzeval.sandbox.errors import MissingTool

_message = re.compile(
    r"(?m)^(?:\./)?([^\s:]+):(\d+):(?:\d+:)? +(?:(fatal error|error|warning): (.*)|required from here)"
)
_link_error = re.compile(r"(?:undefined (?:reference to|symbol:)|multiple definition of|duplicate symbol:) .*").findall
_assertion = re.compile(r"(?m)^\S+ (\S+?):(\d+): .*?Assertion [`'](.*)' failed").search
_uncaught = re.compile(r"terminate called after throwing an instance of '(.*)'(?:\s+what\(\): +(.*))?").search
_gtest_failure = re.compile(r"(?ms)^\S+:\d+: Failure\n(.*?)^\[  FAILED  \] (\S+)").search
# The headers that a library brings, how to link it, and its Debian package.
LIBRARIES = {
    "gtest/": (("-lgtest_main", "-lgtest"), "libgtest-dev"),
    "Eigen/": ((), "libeigen3-dev"),
    "eigen3/": ((), "libeigen3-dev"),
    "boost/": ((), "libboost-dev"),
    "openssl/": (("-lcrypto",), "libssl-dev"),
}
_MODES = {
    Mode.PLAIN: ("-O0",),
    Mode.FAST: ("-O2",),
    Mode.CHECKED: ("-O0", *sanitizers.FLAGS),
    Mode.PROBED: ("-O0", *sanitizers.FLAGS, *sanitizers.HALTING_FLAGS, *probing.GCC_FLAGS),
}
_WARNINGS = ("-Wall", "-Wno-sign-compare", "-Wno-misleading-indentation", "-Wno-unused-function")
_TERSE = ("-fmax-errors=20", "-fno-diagnostics-show-caret")


def included(*sources: str) -> list[str]:
    return [name for source in sources for name in re.findall(r'(?m)^[ \t]*#\s*include\s*[<"]([\w/.+-]+)[>"]', source)]


class Gnu(Language):
    """What the toolchains for C and C++ share."""

    compiler: ClassVar[str]
    optimises = True

    def standard(self, submission: Submission) -> tuple[str, ...]:
        raise NotImplementedError

    def dialect(self, submission: Submission) -> list[str]:
        """The flags that decide what the source means. Codeforces and AtCoder both define the macro."""
        return [*self.standard(submission), *(["-DONLINE_JUDGE"] if submission.style is Style.STDIN else [])]

    def find(self) -> Toolchain:
        path, version = ask_tool(self.machine, self.compiler, "--version", install=self.install)
        prefix = str(PurePosixPath(self.machine.real_path(path)).parents[1])
        every_jail_sees_it = prefix in ("/", "/usr", "/usr/local", os.path.expanduser("~"))
        return Toolchain(version.partition("\n")[0], () if every_jail_sees_it else (prefix,))

    @cached_property
    def path(self) -> str:
        return self.machine.ask(questions.which, self.compiler) or self.compiler

    @cached_property
    def _library_folders(self) -> list[str]:
        """Those of the headers of `LIBRARIES` that are installed."""
        roots = ["/usr", "/usr/local"]
        with suppress(MissingTool):  # Exports and reproductions are written on machines with no compiler too.
            roots += self.toolchain.paths
        folders = [f"{root}/include/{eigen}" for root in roots for eigen in ("", "eigen3/")]
        return self.machine.ask(questions.existing, [folder + prefix for folder in folders for prefix in LIBRARIES])

    @cached_property
    def _linker(self) -> tuple[str, ...]:
        """gold takes a third of the default's time, and its plugin serves only link-time optimisation."""
        has_gold = self.machine.has(os.path.join(os.path.dirname(self.path), "ld.gold"))
        return ("-fuse-ld=gold", "-fno-use-linker-plugin") if has_gold else ()

    @property
    def solution(self) -> str:
        return f"solution{SUFFIXES[self.name]}"

    def flags(self, submission: Submission, mode: Mode) -> list[str]:
        eigen = [f"-I{folder.rstrip('/')}" for folder in self._library_folders if folder.endswith("/include/eigen3/")]
        return [*self.dialect(submission), *_MODES[mode], "-g1", "-pipe", "-pthread", *eigen]

    def files(self, submission: Submission) -> dict[str, str]:
        """The parts stay files of their own, so that messages give their lines and nothing runs on into the next."""
        suffix = SUFFIXES[self.name]
        parts = [submission.prelude, f'#include "{self.solution}"']
        tests = submission.driver or self.tests(submission)
        if submission.style is not Style.STDIN:
            before, after = tampering.gnu_guards(
                submission.source, self.name, f"{submission.task.prompt} {submission.task.entry_point}("
            )
            parts[1:] = [*before, "#define main fuzzeval_unused_main", parts[1], "#undef main", *after]
            parts += ["#include <assert.h>"]
            if re.search(r"(?<![\w:.])exit\s*\(", tests):  # The tests may end the program themselves.
                linkage = 'extern "C" ' if self.name == "cpp" else ""
                parts += ["#include <stdlib.h>", f"{linkage}void fuzzeval_exit(int);", "#define exit fuzzeval_exit"]
            parts.append(f'#include "tests{suffix}"')
        return {f"main{suffix}": "\n".join(parts) + "\n", self.solution: submission.source, f"tests{suffix}": tests}

    def tests(self, submission: Submission) -> str:
        return submission.base_tests

    def libraries(self, submission: Submission) -> list[str]:
        headers = included(submission.source, submission.tests)
        used = (links for prefix, (links, _) in LIBRARIES.items() if any(name.startswith(prefix) for name in headers))
        return [*(link for links in used for link in links), "-lm"]

    def head_start(self, submission: Submission, mode: Mode) -> list[str]:
        """Arguments that bring in work done beforehand."""
        return []

    def build(self, submission: Submission, mode: Mode) -> Built:
        wrapper = {"wrapper.c": probing.own_file("wrapper.c")}
        making = Command([self.path, "-x", "c", "-std=gnu17", "-O1", "-fPIC", "-c", "wrapper.c"])
        files = self.files(submission)
        words = [*self.flags(submission, mode), *(_WARNINGS if submission.lint else ["-w"]), *_TERSE]
        words += [next(iter(files)), str(self.warm(submission, "main", wrapper, [making], "wrapper.o") / "wrapper.o")]
        words += ["-Wl,--wrap=main", "-o", PROGRAM, *self._linker, *self.libraries(submission)]
        words += [probing.hooks(submission)] if mode is Mode.PROBED else []

        def make(build_folder: BuildFolder) -> Built:
            ran = build_folder.tool(Command([self.path, *words, *self.head_start(submission, mode)], {"LC_ALL": "C"}))
            built = result_of(build_folder, ran, list(dict.fromkeys(self._diagnostics(ran))))
            return probing.with_sites(submission, build_folder, built, self.solution) if mode is Mode.PROBED else built

        return self.compiled(submission, files, words, make)

    def _diagnostics(self, ran: Ran) -> Iterator[Diagnostic]:
        asked_at = 0  # An error inside a template is the doing of the line that asked for it.
        for file, line, severity, text in _message.findall(ran.stderr):
            own = int(line) if file == self.solution else 0
            if not severity:
                asked_at = own or asked_at
            elif severity != "warning":
                self._require_library(text)
                where = "" if own or asked_at else f"{os.path.basename(file)}, line {line}: "
                yield Diagnostic(ERROR, own or asked_at, where + text[:400], self.compiler)
            elif own:
                yield Diagnostic(LINT, own, text[:400], self.compiler)
        yield from (Diagnostic(ERROR, 0, text[:400], "ld") for text in _link_error(ran.stderr) if not ran.ok)

    def _require_library(self, message: str) -> None:
        for prefix, (_, package) in LIBRARIES.items():
            if message.startswith(prefix) and message.endswith("No such file or directory") and not self.has(prefix):
                install = self.machine.install(f"apt install {package}")
                raise RemoteFault(f"it needs a library that {self.machine.lacks}: {install}")

    def has(self, prefix: str) -> bool:
        return any(folder.endswith(f"/{prefix}") for folder in self._library_folders)

    def command(self, submission: Submission, mode: Mode) -> Command:
        options = {Mode.CHECKED: sanitizers.ENVIRONMENT, Mode.PROBED: sanitizers.HALTING_ENVIRONMENT}
        return Command([f"./{PROGRAM}"], options.get(mode, {}))

    def fault(self, submission: Submission, ran: Ran) -> Fault | None:
        if failed := _assertion(ran.stderr):
            if failed[1] == self.solution:
                return Fault(Verdict.EXCEPTION, f"fails its own assert({failed[3]})", int(failed[2]))
            return Fault(Verdict.WRONG, f"fails the test assert({failed[3]})")
        if thrown := _uncaught(ran.stderr):
            if thrown[1] == "std::bad_alloc":
                return Fault(Verdict.MEMORY, "throws std::bad_alloc")
            if thrown[2] and thrown[2] in submission.base_tests:
                return Fault(Verdict.WRONG, f"fails the tests: {thrown[2]}")
            return Fault(Verdict.EXCEPTION, f"throws {thrown[1]}" + (f": {thrown[2]}" if thrown[2] else ""))
        if failed := _gtest_failure(ran.stdout):
            verdict = Verdict.EXCEPTION if "thrown in the test body" in failed[1] else Verdict.WRONG
            return Fault(verdict, f"fails {failed[2]}: {failed[1]}")
        return None

    def findings(self, submission: Submission, build_folder: BuildFolder, ran: Ran) -> list[Diagnostic] | None:
        reports = "".join(data.decode(errors="replace") for data in build_folder.get_all(sanitizers.REPORTS).values())
        return sanitizers.read(reports + ran.stderr, self.solution)

    def by_hand(self, submission: Submission) -> tuple[dict[str, str], str]:
        files = self.files(submission)
        main = next(iter(files))
        files[main] = re.sub(r"(?m)^.*fuzzeval_exit.*\n", "", files[main])
        words = [self.compiler, *self.flags(submission, Mode.CHECKED), main, "-o", PROGRAM, *self.libraries(submission)]
        return files, f"{' '.join(words)}\n./{PROGRAM}"
