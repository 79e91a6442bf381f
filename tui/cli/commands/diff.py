"""`fuzzeval-tui diff`: the inputs on which two versions of the same code differ."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from fuzzeval.engine.model.suite import Settings
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog


@click.command(
    help="Find inputs on which two versions of your Python code differ, in the value, the exception, the changed "
    "arguments or the printed text. Functions and classes are paired by name.\n\n"
    "OLD and NEW are each a file, file.py:name, a folder, or any of those in a git revision, as REVISION:path. "
    "OLD may be only a revision, which stands for NEW as it was then. NEW is then the current folder by default.",
    epilog=epilog(
        "diff old.py new.py",
        "diff prices.py:total prices.py:faster_total",
        "diff HEAD~1 shop/prices.py --out test_differences.py",
        "diff HEAD shop/prices.py --watch",
        "diff main src",
        meanings={
            Exit.OK: "no difference was found",
            Exit.CHECK_FAILED: "a difference was found",
            Exit.BAD_INPUT: "a changed function could not be compared, or bad usage or input",
        },
    ),
)
@click.argument("old")
@click.argument("new", required=False)
@click.option("--out", metavar="FILE", help="Write the differences there as tests for pytest.")
@click.option("--watch", is_flag=True, help="Compare again each time that a file is saved, until Ctrl+C.")
@options.number("--seed", within=options.ANY_SEED, default=Settings().seed, help="Another seed tries other inputs.")
@options.session_option_with("Save the results in this session.  [default: one for each two paths]")
@options.jobs_option
@options.jail_options
@options.json_flag
def command(old: str, new: str | None, seed: int, **flags: Any) -> Exit:
    from fuzzeval.sessions.diff.pytest_file import earlier_file
    from fuzzeval.sessions.diff.versions import versions_named
    from fuzzeval.tui.cli.differ import DiffOptions, run

    before, after = versions_named(old, new)
    if after.revision and (flags["watch"] or flags["out"] is not None):
        raise click.UsageError("--watch and --out need the new version on disk, and not in a revision.")
    out = flags["out"] or "-"
    is_made_here = flags["watch"] and out != "-" and not os.path.lexists(out)  # Later rounds read it among the tests.
    options.check_out(flags, as_json=flags["as_json"], updates=Path(out) if is_made_here else earlier_file(out))
    return run(DiffOptions([old, new] if new else [old], before, after, Settings(seed=seed), **flags))
