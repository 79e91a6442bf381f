"""Handing the terminal to the app."""

from __future__ import annotations

import codecs
import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.safe_text import one_line
from fuzzeval.tui.cli.exits import Exit
from fuzzeval.tui.cli.output import command_line, tell
from fuzzeval.tui.cli.streams import on_hangup

if TYPE_CHECKING:
    from fuzzeval.tui.app import FuzzEvalApp


def require_terminal(instead: str) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise InputError(f"The app needs a terminal. Without one, use: {instead}")
    if codecs.lookup(sys.stderr.encoding).name != "utf-8":
        raise InputError(
            f"The app draws in UTF-8, and your locale's encoding is {sys.stderr.encoding}. "
            f"Set LC_ALL=C.UTF-8 and unset any PYTHONIOENCODING, or use: {instead}"
        )


def import_app() -> type[FuzzEvalApp]:
    """Import the app with garbage collection off.

    Imports make no garbage, so collecting only delays the first frame.
    """
    gc.disable()
    try:
        from fuzzeval.tui.app import FuzzEvalApp
    finally:
        gc.freeze()
        gc.enable()
    return FuzzEvalApp


def _run(app: FuzzEvalApp) -> None:
    def leave() -> None:
        with suppress(RuntimeError, CancelledError):  # It has not started yet, or has ended.
            app.call_from_thread(app.action_interrupt)

    from textual.drivers import linux_driver

    # Textual has no setting for a typed byte that is not UTF-8, and its strict decoder would end the app.
    vars(linux_driver)["getincrementaldecoder"] = lambda name: partial(codecs.getincrementaldecoder(name), "replace")
    with on_hangup(leave):
        app.run()


def run_app(folder: Path | None, *, start: bool) -> Exit:
    app = import_app()(folder, start=start)
    _run(app)
    for other in app.opened:
        if other != folder:
            tell(f"Open again with: {one_line(command_line('open', other))}")
    status = app.return_code or Exit.OK
    # Textual ends with 1 after an exception, which here would mean a failed check.
    return Exit(status) if status in (Exit.OK, Exit.BAD_INPUT, Exit.INTERRUPTED) else Exit.FAULT


def run_until_quit(folder: Path, work: Callable[[Callable[[int, int], None]], None]) -> None:
    """Do the work in a thread until the user quits the app. The work is given a function to call regularly."""
    closed = threading.Event()

    def on_beat(done: int, total: int) -> None:
        if closed.is_set() and done < total:
            raise KeyboardInterrupt

    def close_on_failure(done: Future[None]) -> None:
        while done.exception() and not closed.wait(0.05):
            with suppress(RuntimeError):  # The app may not have started yet.
                app.call_from_thread(app.exit)

    app = import_app()(folder, start=False, can_switch=False)
    with ThreadPoolExecutor(1) as aside:
        working = aside.submit(work, on_beat)
        aside.submit(close_on_failure, working)
        try:
            _run(app)
        finally:
            closed.set()
    working.result()
