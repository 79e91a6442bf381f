"""Making one call of a Python function, and recording what it does besides returning a value."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from opcode import opmap
from traceback import walk_tb
from typing import Any

from .literals import MAX_CHARS, NotPlain, encode, thaw
from .outcomes import RAISED, Parts, changeable
from .results import items_read
from .step_results import StepResults
from .types import TAG, with_objects
from .types.objects import NotBuilt
from .types.steps import Step

REFERENCE_FILE = "<reference>"
_TAG_BYTES = TAG.encode()


def arguments_of(frozen: bytes, module: dict[str, Any]) -> Any:
    """A fresh copy of what `literals.freeze` packed, as the program whose names are `module` takes it."""
    return with_objects(thaw(frozen), module) if _TAG_BYTES in frozen else thaw(frozen)


class Recorder:
    """Calls functions, and writes down the parts of each outcome that count."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.effects = ""  # where everything counts, the further lines of the last call if it raised
        self.is_needed = parts.are_recorded  # If not, a loop may make the call.
        self._steps = StepResults(parts, self._counted_in_step) if parts.steps else None
        if parts.printed or parts.everything:
            import tempfile  # Few tasks need it, and every jailed process imports this module.

            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - open for the process's life

    def call(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, str]:
        """The returned value, and the lines that follow its literal in the outcome's text. Raises NotPlain."""
        if not self.is_needed:
            return function(*args, **kwargs), ""
        if self._parts.everything:
            return self._call_watching_all(function, args, kwargs)
        if self._steps:
            return function(*args, result_of=self._steps), ""
        if self._parts.printed:
            output, printed = self._printing(function, args, kwargs), self._printed()
        else:
            output, printed = function(*args, **kwargs), ""
        if self._parts.any_value:
            output = None
        return output, f"\n{self._arguments_after(args, kwargs, output)}\n{printed}".rstrip("\n")

    def _call_watching_all(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Any, str]:
        """Of the arguments, only those that have changed are written."""
        watched = _arguments_of_steps(args[0]) if self._steps and args else changeable(args, kwargs)
        before = {at: _state_of(value) for at, value in watched.items()}
        self.effects = ""
        try:
            output = self._printing(function, args, {"result_of": self._steps} if self._steps else kwargs)
        except (Exception, SystemExit):
            self.effects = self._effects_on(watched, before)
            raise
        return output, self._effects_on(watched, before)

    def _effects_on(self, watched: dict[int | str, Any], before: dict[int | str, str]) -> str:
        changed = {at: watched[at] for at, state in before.items() if state and _state_of(watched[at]) != state}
        printed = self._printed()
        lines = "", encode(changed) if changed else "", "" if printed == "''" else printed
        return "\n".join(lines).rstrip("\n")

    def _arguments_after(self, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any) -> str:
        after = {at: value for at, value in changeable(args, kwargs).items() if at in self._parts.arguments}
        after = {at: items_read(value) if isinstance(value, Iterator) else value for at, value in after.items()}
        if self._parts.leading_items and type(output) is int:
            after = {at: value[:output] if type(value) is list else value for at, value in after.items()}
        return encode(after) if after else ""

    def _printing(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The descriptor is redirected, since a program may have bound `sys.stdout` or its buffer on import."""
        stdout, file = sys.stdout, self._file
        self._encoding = stdout.encoding
        file.seek(0)
        file.truncate()
        stdout.flush()
        original = os.dup(stdout.fileno())
        os.dup2(file.fileno(), stdout.fileno())
        try:
            return function(*args, **kwargs)
        finally:
            stdout.flush()
            os.dup2(original, stdout.fileno())
            os.close(original)

    def _printed(self) -> str:
        size = min(self._file.tell(), MAX_CHARS)
        self._file.seek(0)
        return encode(self._file.read(size).decode(self._encoding, "replace"))

    def expected(self, error: BaseException, filename: str) -> str:
        """The outcome's text, if the error is of a type that counts and comes from a `raise` in that file."""
        name = self._counted(error)
        return RAISED + name + self.effects if name and self._is_meant(error, filename) else ""

    def _is_meant(self, error: BaseException, filename: str) -> bool:
        """Where everything counts, only the errors that an argument of a wrong type causes need a `raise`."""
        is_telling = self._parts.everything and not isinstance(error, TypeError | AttributeError)
        return is_telling or _is_raised_in(error, filename)

    def _counted(self, error: BaseException) -> str:
        if self._parts.everything:
            is_own = isinstance(error, Exception | SystemExit) and not isinstance(error, NotPlain | NotBuilt)
            return type(error).__name__ if is_own and self._parts.may_expect(type(error).__name__) else ""
        names = (kind.__name__ for kind in type(error).__mro__ if kind.__name__ in self._parts.exceptions)
        return next(names, "") if isinstance(error, Exception) else ""

    def _counted_in_step(self, error: Exception) -> str:
        """The reference has to raise it on purpose. Another program may come by it in any way."""
        files = {frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)}
        return self._counted(error) if REFERENCE_FILE not in files or self._is_meant(error, REFERENCE_FILE) else ""


def _arguments_of_steps(steps: list[Step]) -> dict[int | str, Any]:
    return {
        f"{at + 1 if type(at) is int else at} of step {number}": value
        for number, (_, *given) in enumerate(steps, 1)
        for at, value in (changeable(given[0], given[1] if given[1:] else {}) if given else {}).items()
    }


def _state_of(value: Any) -> str:
    """Empty for what cannot be written, such as an iterator."""
    with suppress(NotPlain):
        return encode(value)
    return ""


def _is_raised_in(error: BaseException, filename: str) -> bool:
    if (trace := error.__traceback__) is None:
        return False
    while trace.tb_next:
        trace = trace.tb_next
    code = trace.tb_frame.f_code
    return code.co_filename == filename and code.co_code[trace.tb_lasti] == opmap["RAISE_VARARGS"]
