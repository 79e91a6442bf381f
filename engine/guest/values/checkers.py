"""Asking a task's checker whether an output is right. It is untrusted code, so FuzzEval runs this only in a jail.

Exports copy this file, so it imports only the standard library.
"""

from __future__ import annotations

import io
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

# The comment by which a checker says that it takes the right answer first and prints a score, as open-r1's do.
SCORING = "arguments: input answer output"
_is_scoring = re.compile(rf"(?m)^(?:#|//) *{SCORING}\s*$").search
_FULL_SCORES = (1.0, 100.0)
_REFUSALS = (1, 2, 4, 8)  # testlib's statuses: wrong answer, presentation error, extra output, too little output
defines_accepts = re.compile(r"(?m)^def accepts\(").search


class CheckerFault(Exception):
    """The checker gave no verdict. The message is a clause about it."""


class Checker:
    """A Python function `accepts`, or a program that is given the names of three files."""

    def __init__(self, source: str, folder: Path, program: str = "") -> None:
        """`program` is the path of its executable, if it is not in Python. Files are written in `folder`."""
        self._source, self._folder, self._program = source, folder, program
        self._code: Any = None
        self._function: Any = None

    def accepts(self, output: Any, arguments: tuple[Any, ...], answer: Any) -> bool:
        """`arguments` are a function's, or the one text on standard input. `answer` is a right one."""
        try:
            if not self._program and self._code is None:
                self._code = compile(self._source, "checker", "exec")
            if defines_accepts(self._source):
                return self._called(output, arguments, answer)
            return self._run({"input": arguments[0], "output": output, "answer": answer})
        except CheckerFault:
            raise
        except (Exception, SystemExit) as error:
            raise CheckerFault(f"raises {type(error).__name__}: {str(error)[:200]}") from error

    def _called(self, output: Any, arguments: tuple[Any, ...], answer: Any) -> bool:
        if self._function is None:
            names: dict[str, Any] = {"__name__": "checker"}
            exec(self._code, names)
            self._function = names["accepts"]
        wants_answer = self._function.__code__.co_argcount == len(arguments) + 2
        return bool(self._function(output, *arguments, *[answer] * wants_answer))

    def _run(self, texts: dict[str, str]) -> bool:
        is_scoring = bool(_is_scoring(self._source))
        paths = [self._folder / name for name in (("input", "answer", "output") if is_scoring else texts)]
        for path in paths:
            path.write_bytes(texts[path.name].encode(errors="replace"))
        status, printed, said = self._ending(list(map(str, paths)))
        if status not in (0, *(() if is_scoring else _REFUSALS)):
            raise CheckerFault(f"ends with status {status}: {' '.join(said.split())[-200:]}".removesuffix(": "))
        if not is_scoring:
            if not status and printed.strip() == "0":
                raise CheckerFault(f"prints a score. Give it the comment `{SCORING}` on a line of its own")
            return not status
        try:
            return float(printed.split()[-1]) in _FULL_SCORES
        except (ValueError, IndexError):
            raise CheckerFault(f"prints {printed[:60]!r}, which is no score") from None

    def _ending(self, paths: list[str]) -> tuple[int, str, str]:
        """Its exit status, its standard output and its standard error."""
        if self._program:
            done = subprocess.run([self._program, *paths], input=b"", capture_output=True, check=False)
            return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        status, before = 0, sys.argv
        sys.argv = ["checker", *paths]
        try:
            with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as said:
                exec(self._code, {"__name__": "__main__", "exit": sys.exit, "quit": sys.exit})
        except SystemExit as ended:
            status = ended.code if isinstance(ended.code, int) else int(ended.code is not None)
        finally:
            sys.argv = before
        return status, printed.getvalue(), said.getvalue()
