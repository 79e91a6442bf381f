"""A task's checker, in a jail that no candidate's code ever enters."""

from __future__ import annotations

import os
from pathlib import Path

from ..loading import Unusable
from ..protocols import CheckerCalls, Link
from ..values.checkers import Checker, CheckerFault
from ..values.literals import decode
from ..values.recipes import arguments_in
from .serving import serve_methods


class CheckerService(CheckerCalls):
    """The service that holds the checker of a task whose programs are processes."""

    def __init__(self, link: Link, request: tuple[str, bytes]) -> None:
        """The request is the checker's source, and its executable unless it is in Python."""
        source, program = request
        if program:  # The mode is set here, since one of the jails ignores chmod.
            with open(os.open("checker", os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
                file.write(program)
        self._checker = Checker(source, Path.cwd(), "./checker" if program else "")

    def accepts(self, output: str, arguments: str, answer: str) -> bool:
        try:
            return self._checker.accepts(decode(output), arguments_in(arguments), decode(answer))
        except CheckerFault as fault:
            raise Unusable(str(fault)) from fault


def serve(link: Link) -> None:
    serve_methods(link, CheckerService)
