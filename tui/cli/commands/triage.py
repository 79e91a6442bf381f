"""`fuzzeval-tui triage`: a session's timeouts, flaky references and disputes, without the app."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog


@click.command(epilog=epilog("triage he-mbpp", "triage he-mbpp --accept-safe", "triage he-mbpp --check"))
@options.session_argument
@options.task_option
@click.option(
    "--accept-safe", is_flag=True, help="Make the decisions that are marked safe, and fuzz those tasks again."
)
@click.option("--check", is_flag=True, help="Exit 1 while a finding is open. Alone, it diagnoses nothing and is quick.")
@options.jobs_option
@options.jail_options
@options.json_flag
def command(session: Path, **flags: Any) -> Exit:
    """List timeouts, flaky references and disputes, each with its evidence and what to do about it."""
    from fuzzeval.tui.cli import triager

    return triager.run(session, triager.TriageOptions(**flags))
