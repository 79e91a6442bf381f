"""A program that is built to be driven: through a generated driver if it is a function, or else on its own input."""

from __future__ import annotations

import importlib
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from fuzzeval.engine.guest.protocols import BuiltProgram
from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.jail.servers import JailSettings
from fuzzeval.engine.model.task import Style
from fuzzeval.engine.targets.executor import Uncallable
from fuzzeval.engine.toolchains.base import Built, Mode, Submission

if TYPE_CHECKING:
    from fuzzeval.engine.toolchains.drivers.syntax import Function


@dataclass(frozen=True, slots=True)
class Executable:
    """A built program, with all that is needed to run it on inputs."""

    submission: Submission
    built: Built
    mode: Mode
    interface: Interface | None  # None if it reads standard input

    @property
    def jail_settings(self) -> JailSettings:
        language = self.submission.language
        return JailSettings() if language.name == "python" else language.jail_settings

    def plain(self, constants: list[Any], strings: list[Any]) -> BuiltProgram:
        """A line that only closes a block has sites for unwinding, which no input is to reach."""
        language, lines = self.submission.language, self.submission.source.split("\n")
        command = language.command(self.submission, self.mode)
        with_code = {at for at, line in enumerate(lines, 1) if re.search(r"\w", re.sub(r"\belse\b", "", line))}
        return {
            "language": language.name,
            "program": self.built.program,
            "argv": list(command.argv),
            "env": dict(command.env),
            "sites": self.built.sites,
            "lines": sorted(with_code & {line for _, line in self.built.sites}),
            "interface": self.interface.plain() if self.interface else None,
            "constants": constants,
            "strings": list(strings),
            "any_status": self.submission.accepts_any_status,
        }


def reader_for(language: str) -> Any:
    """The module with the language's `read` and `SERVING`. Raises InputError without the extra."""
    return importlib.import_module(f"fuzzeval.engine.toolchains.drivers.{language}")


@lru_cache(maxsize=8)
def function_in(source: str, language: str, name: str) -> Function:
    """Raises Uncallable, and InputError if tree-sitter is not installed."""
    from fuzzeval.engine.toolchains.drivers.syntax import Unsupported

    try:
        found: Function = reader_for(language).read(source, name)
    except Unsupported as why:
        raise Uncallable(f"the signature of {name} is not supported: {why}") from why
    return found


def with_driver(submission: Submission, function: Function) -> Submission:
    from fuzzeval.engine.toolchains.drivers.syntax import support

    serving = support(reader_for(submission.language.name).SERVING)
    return replace(submission, driver=f"{function.answering}\n{serving}")


def build(submission: Submission, mode: Mode, function: Function | None = None) -> Executable:
    """`function` is for a program that is to be called like another. Raises Uncallable, RemoteFault and InputError."""
    chosen, task, source = submission.language, submission.task, submission.source
    if task.style is not Style.STDIN:
        if chosen.name == "python":
            raise Uncallable("Python that is tested under pytest, or as a method of a class, is not fuzzed")
        function = function or function_in(source, chosen.name, task.entry_point)
        submission = with_driver(submission, function)
    built = Built(b"")
    if chosen.name == "go" and mode is Mode.PROBED:  # Where an operand is of another type, the checks do not compile.
        built = chosen.build(replace(submission, source=reader_for("go").with_checked_arithmetic(source)), mode)
    built = built if built.program else chosen.build(submission, mode)
    if not built.program:
        first = built.diagnostics[0]
        where = f": line {first.line}" if first.line else " with a driver" if submission.driver else ""
        raise Uncallable(f"it does not compile{where}: {first.message}", built.diagnostics)
    return Executable(submission, built, mode, function.interface if function else None)
