"""Handing the terminal to the app."""

from __future__ import annotations

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from fuzzeval.engine.errors import InputError
from fuzzeval.tui.cli.exits import Exit

if TYPE_CHECKING:
    from fuzzeval.tui.app import FuzzEvalApp


def require_terminal(instead: str) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise InputError(f"The app needs a terminal. Without one, use: {instead}")


def import_app() -> type[FuzzEvalApp]:
    """Imports make objects that last, so looking for garbage among them only delays the first frame."""
    gc.disable()
    try:
        from fuzzeval.tui.app import FuzzEvalApp
    finally:
        gc.freeze()
        gc.enable()
    return FuzzEvalApp


def run_app(folder: Path | None, *, start: bool) -> Exit:
    app = import_app()(folder, start=start)
    app.run()
    status = app.return_code or Exit.OK
    # Textual ends with 1 after an exception, which here would mean a failed check.
    return Exit(status) if status in (Exit.OK, Exit.BAD_INPUT, Exit.INTERRUPTED) else Exit.FAULT
