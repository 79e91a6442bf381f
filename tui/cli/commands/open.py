"""`fuzzeval-tui open`: the app, on a session that exists."""

from __future__ import annotations

from pathlib import Path

import click

from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import command_line
from fuzzeval.tui.cli.screen import require_terminal, run_app


@click.command(epilog=epilog("open he-mbpp"))
@options.session_argument
@options.jobs_option
@options.jail_options
def command(session: Path, jobs: int | None = None, isolation: str | None = None) -> Exit:
    """Browse a session, or attach to one that is being run. A run that you attach to goes on when you quit."""
    from fuzzeval.sessions.store.catalog import remember
    from fuzzeval.sessions.store.session import Store

    with Store.open(session) as store:
        require_terminal(command_line("export", session, "--out", "tests.jsonl"))
        remember(store.folder)
    options.export_settings(jobs, isolation)
    return run_app(store.folder, start=False)
