"""Handing the terminal to the app."""

from __future__ import annotations

import sys
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.tui.cli.exits import Exit


def require_terminal(instead: str) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise InputError(f"The app needs a terminal. Without one, use: {instead}")


def run_app(folder: Path | None, *, start: bool) -> Exit:
    from fuzzeval.tui.app import FuzzEvalApp

    app = FuzzEvalApp(folder, start=start)
    app.run()
    status = app.return_code or Exit.OK
    # Textual ends with 1 after an exception, which here would mean a failed check.
    return Exit(status) if status in (Exit.OK, Exit.BAD_INPUT, Exit.INTERRUPTED) else Exit.FAULT
