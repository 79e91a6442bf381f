"""Making one call of a Python function, and recording what it does besides returning a value."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from opcode import opmap
from traceback import walk_tb
from typing import Any

from .literals import MAX_CHARS, encode, thaw
from .outcomes import RAISED, Parts, changeable
from .results import items_read
from .step_results import StepResults
from .types import TAG, with_objects

REFERENCE_FILE = "<reference>"
_TAG_BYTES = TAG.encode()


def arguments_of(frozen: bytes, module: dict[str, Any]) -> Any:
    """A fresh copy of what `literals.freeze` packed, as the program whose names are `module` takes it."""
    return with_objects(thaw(frozen), module) if _TAG_BYTES in frozen else thaw(frozen)


class Recorder:
    """Calls functions, and writes down the parts of each outcome that count."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.is_needed = bool(parts.arguments or parts.printed or parts.steps)  # If not, a loop may make the call.
        self._steps = StepResults(parts, self._counted_in_step) if parts.steps else None
        if parts.printed:
            import tempfile  # Few tasks need it, and every jailed process imports this module.

            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - open for the process's life

    def call(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, str]:
        """The returned value, and the lines that follow its literal in the outcome's text. Raises NotPlain."""
        if not self.is_needed:
            return function(*args, **kwargs), ""
        if self._steps:
            return function(*args, result_of=self._steps), ""
        if self._parts.printed:
            output, printed = self._printing(function, args, kwargs)
        else:
            output, printed = function(*args, **kwargs), ""
        if self._parts.any_value:
            output = None
        return output, f"\n{self._arguments_after(args, kwargs, output)}\n{printed}".rstrip("\n")

    def _arguments_after(self, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any) -> str:
        after = {at: value for at, value in changeable(args, kwargs).items() if at in self._parts.arguments}
        after = {at: items_read(value) if isinstance(value, Iterator) else value for at, value in after.items()}
        if self._parts.leading_items and type(output) is int:
            after = {at: value[:output] if type(value) is list else value for at, value in after.items()}
        return encode(after) if after else ""

    def _printing(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, str]:
        """The descriptor is redirected, since a program may have bound `sys.stdout` or its buffer on import."""
        stdout, file = sys.stdout, self._file
        file.seek(0)
        file.truncate()
        stdout.flush()
        original = os.dup(stdout.fileno())
        os.dup2(file.fileno(), stdout.fileno())
        try:
            output = function(*args, **kwargs)
        finally:
            stdout.flush()
            os.dup2(original, stdout.fileno())
            os.close(original)
        size = min(file.tell(), MAX_CHARS)
        file.seek(0)
        return output, encode(file.read(size).decode(stdout.encoding, "replace"))

    def expected(self, error: BaseException, filename: str) -> str:
        """The outcome's text, if the error is of a type that counts and comes from a `raise` in that file."""
        name = self._counted(error)
        return RAISED + name if name and _is_raised_in(error, filename) else ""

    def _counted(self, error: BaseException) -> str:
        names = (kind.__name__ for kind in type(error).__mro__ if kind.__name__ in self._parts.exceptions)
        return next(names, "") if isinstance(error, Exception) else ""

    def _counted_in_step(self, error: Exception) -> str:
        """The reference has to raise it on purpose. Another program may come by it in any way."""
        files = {frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)}
        return self._counted(error) if REFERENCE_FILE not in files or _is_raised_in(error, REFERENCE_FILE) else ""


def _is_raised_in(error: BaseException, filename: str) -> bool:
    if (trace := error.__traceback__) is None:
        return False
    while trace.tb_next:
        trace = trace.tb_next
    code = trace.tb_frame.f_code
    return code.co_filename == filename and code.co_code[trace.tb_lasti] == opmap["RAISE_VARARGS"]
