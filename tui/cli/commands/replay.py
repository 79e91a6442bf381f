"""`fuzzeval-tui replay`: one candidate on chosen inputs, as in the app's sandbox pane."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog


def _only_a_dash(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value not in (None, "-"):
        raise click.UsageError(f"{value!r} needs a flag before it: --task for a task, or --file for a program.")
    return value


@click.command(
    epilog=epilog(
        "replay he --task HumanEval/0 --sample 3 --shrink --trace",
        "replay he --task HumanEval/0 --sample 3 --hunt --pin",
        "replay he --task HumanEval/0 --input '([1.0, 1.5], 0.5)' --pin",
        "replay he --task HumanEval/0 --file mine.py --suite --watch",
    )
)
@options.session_argument
@click.option("--task", "task_id", metavar="ID", required=True, help="The task.")
@options.number("--sample", "number", within=(1, 10**12), help="The candidate: the task's Nth sample.")
@click.option("--model", metavar="NAME", help="Whose sample, if the session has several models.")
@click.option("--file", metavar="PATH", help="The candidate: code or a raw reply in a file, or - for stdin.")
@click.option(
    "--input",
    "inputs",
    metavar="LITERAL",
    multiple=True,
    help="The arguments, as a tuple. Repeats.  [default: the sample's failure, else the base inputs]",
)
@click.option("--kwargs", metavar="LITERAL", default="", help="Keyword arguments for each --input, as a dict.")
@click.option("--suite", is_flag=True, help="Grade the candidate on the base tests and the whole suite.")
@options.hunt_option("the candidate, if it passes the suite.  [default: with --suite, the session's]")
@click.option("--shrink", is_flag=True, help="Look for a simpler input that fails in the same way.")
@click.option("--trace", is_flag=True, help="Show the lines that the first failing input ran, and its variables.")
@click.option("--pin", is_flag=True, help="Make each --input, or else the failing input, a test of the task.")
@click.option("--reproduction", metavar="PATH", help="Write a script that reruns the failing input, or else the first.")
@click.option("--show-program", is_flag=True, help="Print the program as it was extracted.")
@click.option("--watch", is_flag=True, help="Run again each time that --file is saved, until Ctrl+C.")
@options.jail_options
@options.json_flag
@click.argument("dash", metavar="[-]", required=False, callback=_only_a_dash)
def command(session: Path, dash: str | None, **flags: Any) -> Exit:
    """Run a candidate on chosen inputs, and show expected against actual. Exits 1 if it fails.

    The candidate is the task's reference unless --sample, --file or - (standard input) names another.
    """
    if sum(given is not None for given in (dash, flags["file"], flags["number"])) > 1:
        raise click.UsageError("Choose one candidate: --sample, --file or -.")
    flags["file"] = dash or flags["file"]
    if flags["model"] is not None and flags["number"] is None:
        raise click.UsageError("--model chooses among samples. Give --sample too.")
    if flags["kwargs"] and not flags["inputs"]:
        raise click.UsageError("--kwargs goes with --input. For no positional arguments, give --input '()'.")
    if flags["watch"] and flags["file"] in (None, "-"):
        raise click.UsageError("--watch needs a file to watch. Give --file PATH.")
    if flags["watch"] and flags["pin"]:
        raise click.UsageError("--pin would add a test at each save. Give it without --watch.")
    options.keep_stdout_for_one(flags["reproduction"], flags["as_json"], "--reproduction")

    from fuzzeval.tui.cli.replayer import ReplayOptions, run

    return run(session, ReplayOptions(**flags))
