"""Auditing a C or C++ program with valgrind's memcheck, by its XML."""

from __future__ import annotations

import fnmatch
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath
from xml.etree import ElementTree

from fuzzeval.engine.jail import questions
from fuzzeval.engine.jail.machine import Machine
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.grade import INVALID_READ, INVALID_WRITE, LEAK, UNDEFINED, USE_AFTER_FREE, Diagnostic
from fuzzeval.engine.toolchains.base import PROGRAM, Submission, ask_tool
from fuzzeval.engine.toolchains.build_folder import Command
from fuzzeval.engine.toolchains.gnu import Gnu

INSTALL = "apt install valgrind"
_OPTIONS = (
    *("--xml=yes", "--xml-file=audit.%p.xml", "--log-file=/dev/null", "--error-limit=no"),
    *("--leak-check=full", "--show-leak-kinds=definite", "--undef-value-errors=no"),
    # Most of a short run goes on reading symbols and translating code, and these halve it.
    *("--read-inline-info=no", "--vgdb=no", "--run-libc-freeres=no", "--vex-guest-chase=no", "--vex-iropt-level=0"),
    *("--vex-guest-max-insns=15", "--expensive-definedness-checks=no"),
)
_OWN_FILES = ("memcheck-*64-linux", "vgpreload_core-*64-linux.so", "vgpreload_memcheck-*64-linux.so", "default.supp")
_TIMES_SLOWER, _LEAST_S, _MOST_S, _PER_INPUT_S = 200, 20.0, 300.0, 1.0
_KINDS = {"InvalidRead": INVALID_READ, "InvalidWrite": INVALID_WRITE, "InvalidFree": INVALID_WRITE}


@cache
def find(machine: Machine) -> str:
    """Raises MissingTool."""
    return ask_tool(machine, "valgrind", "--version", install=INSTALL)[0]


def audit(
    language: Gnu, submission: Submission, program: bytes, inputs: Sequence[str], cpu_s: float
) -> tuple[list[Diagnostic], str]:
    """The findings, and why they may not be all. `cpu_s` is what the tests took without valgrind."""
    env = _without_symbols(language, submission) | ({"FUZZEVAL_INPUTS": str(len(inputs))} if inputs else {})
    limit_s = min(_MOST_S, _LEAST_S + _TIMES_SLOWER * cpu_s + _PER_INPUT_S * len(inputs))
    with language.build_folder(submission) as build_folder:
        build_folder.put({PROGRAM: program} | {f"input-{number}": text for number, text in enumerate(inputs)})
        ran = build_folder.program(Command([find(language.machine), *_OPTIONS, f"./{PROGRAM}"], env), limit_s)
        reports = [data.decode(errors="replace") for data in build_folder.get_all("audit.*.xml").values()]
    runs = [list(_findings(report, language.solution)) for report in reports]
    # Over several inputs, each kind counts as often as it does on the input where it is commonest.
    counts = [Counter(finding.kind for finding in run) for run in runs]
    worst = {kind: max(range(len(runs)), key=lambda at: counts[at][kind]) for count in counts for kind in count}
    findings = [finding for kind, at in worst.items() for finding in runs[at] if finding.kind == kind]
    if ran.stopped:
        return findings, f"valgrind {ran.why}"
    if sum("<state>FINISHED</state>" in report for report in reports) != len(inputs) + 1:
        return findings, f"valgrind did not finish: {ran.last_words}"
    whole = ran.finished and not ran.status if inputs else ran.came_to_an_end
    return findings, "" if whole else "the program did not run to its end under valgrind"


def _findings(report: str, solution: str) -> Iterator[Diagnostic]:
    """Each error is read by itself, since a run that was cut off leaves no whole document."""
    for text in re.findall(r"(?s)<error>.*?</error>", report):
        with suppress(ElementTree.ParseError):
            error = ElementTree.fromstring(text)
            name, about = error.findtext("kind", ""), error.findtext("auxwhat", "")
            message = error.findtext("what") or error.findtext("xwhat/text", "")
            if name == "Leak_DefinitelyLost":
                kind, message = LEAK, message.partition(" in loss record")[0]
            elif name.startswith("Leak_"):
                continue
            else:
                freed = name in _KINDS and "inside a block" in about and about.endswith("free'd")
                kind = USE_AFTER_FREE if freed else _KINDS.get(name, UNDEFINED)
                message += re.sub(r"^Address 0x\w+ is", ",", about)
            frames = (frame for frame in error.iterfind("stack/frame") if frame.findtext("file") == solution)
            line = next((frame.findtext("line", "") for frame in frames), "")
            yield Diagnostic(kind, int(line) if line.isdigit() else 0, re.sub(r"0x\w+", "…", message)[:200], "valgrind")


def _without_symbols(language: Gnu, submission: Submission) -> dict[str, str]:
    """Variables that name copies of libc, libm and memcheck without the symbols that valgrind reads at every start."""
    machine = language.machine
    libraries, own = _system_libraries(machine, language.path), _own_files(machine)
    stamps = {"stamps": str(machine.ask(questions.modified_ns, [*libraries, *own]))}
    unlinked = ("-R.note.gnu.build-id", "-R.gnu_debuglink")
    commands = [Command(["objcopy", *unlinked, path, os.path.basename(path)]) for path in libraries]
    bare = ["objcopy", "-S", *unlinked, "--rename-section=.eh_frame=.unread"]  # That serves only its own crashes.
    for path in own:
        words = bare if os.path.basename(path).startswith("memcheck-") else ["cp"]
        commands.append(Command([*words, path, os.path.basename(path)]))
    try:
        folder = str(language.warm(submission, "valgrind", stamps, commands, "lib*", *_OWN_FILES))
    except RemoteFault:
        return {}
    return {"LD_LIBRARY_PATH": folder} | ({"VALGRIND_LIB": folder} if own else {})


@cache
def _own_files(machine: Machine) -> list[str]:
    """What memcheck needs of valgrind's folder. Empty unless all of it is in the usual place."""
    folder = PurePosixPath(machine.real_path(find(machine))).parents[1] / "libexec" / "valgrind"
    names = machine.ask(questions.names_in, str(folder), "*")
    found = [fnmatch.filter(names, pattern) for pattern in _OWN_FILES]
    return [str(folder / name) for matches in found for name in matches] if all(found) else []


@cache
def _system_libraries(machine: Machine, compiler: str) -> list[str]:
    names = ("libc.so.6", "libm.so.6")
    named = [ask_tool(machine, compiler, f"-print-file-name={name}", install=INSTALL)[1] for name in names]
    folders = machine.ask(questions.real_paths, [os.path.dirname(path) for path in named])
    paths = map(os.path.join, folders, names)
    return machine.ask(questions.existing, [path for path in paths if path.startswith(("/usr/lib", "/lib"))])
