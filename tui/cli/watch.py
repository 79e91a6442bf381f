"""`fuzzeval-tui` with no command: fuzz, and watch it in the app."""

from __future__ import annotations

import dataclasses
import difflib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.commands import COMMANDS
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.meanwhile import in_child
from fuzzeval.tui.cli.output import command_line, count, show, tell, tell_problems
from fuzzeval.tui.cli.screen import import_app, require_terminal, run_app
from fuzzeval.tui.cli.version import installed_version

_COMMAND_LIST = "".join(f"\n  {name:<8}{purpose}" for name, purpose in COMMANDS.items())


@click.command(
    help="Fuzz each task's reference into a test suite, and watch.\n\n"
    f"{options.SOURCES_HELP} With none, the app lists your recent sessions, or runs the demo if there are none.\n\n"
    f"\b\nCommands, each with its own --help:{_COMMAND_LIST}",
    epilog=epilog("demo", "humaneval mbpp --session he-mbpp", "run my_module.py:parse --out tests.jsonl"),
)
@options.fuzzing_options
@click.option("--version", is_flag=True, help="Show the version and exit.")
def command(version: bool, **flags: Any) -> Exit:
    if version:
        show(f"fuzzeval-tui {installed_version()}")
        return Exit.OK
    _catch_mistyped_command(flags["sources"])
    require_terminal(command_line("run", *(flags["sources"] or ["demo"])))
    for name in ("jobs", "isolation"):  # The app's coordinator is a process of its own, which reads these.
        if flags[name] is not None:
            os.environ[f"FUZZEVAL_{name.upper()}"] = str(flags[name])
    asked = any(value not in (None, ()) for name, value in flags.items() if name not in ("jobs", "isolation"))
    if not asked:
        from fuzzeval.sessions.catalog import recent_sessions

        if recent_sessions():
            return run_app(None, start=False)
    return _fuzz_and_watch(flags)


def _catch_mistyped_command(sources: Sequence[str]) -> None:
    if not sources or os.path.exists(sources[0]):
        return
    if sources[0] in COMMANDS:
        raise click.UsageError(f"Put the command before its options: fuzzeval-tui {sources[0]} [OPTIONS]")
    if near := difflib.get_close_matches(sources[0].lower(), COMMANDS, n=1, cutoff=0.65):
        raise click.UsageError(f"{sources[0]!r} is neither a command nor a source. Did you mean `{near[0]}`?")


def _prepare(flags: dict[str, Any]) -> tuple[Path, Sequence[str], Sequence[str]]:
    """Make the session ready to run. Returns its folder, this command's tasks, and the problems in its input."""
    from fuzzeval.sessions.launch import launch
    from fuzzeval.tui.cli.progress import ProgressDisplay

    request = options.request_from(flags)
    if not request.sources and not request.session:
        request = dataclasses.replace(request, sources=["demo"])
    with ProgressDisplay() as display, launch(request, display.downloading) as launched:
        return launched.store.folder, launched.task_ids, launched.problems


def _fuzz_and_watch(flags: dict[str, Any]) -> Exit:
    # Reading, registering and the self-test take about as long as importing the app.
    folder, task_ids, problems = in_child(lambda: _prepare(flags), meanwhile=import_app)
    status = run_app(folder, start=True)
    from fuzzeval.sessions.exports import export
    from fuzzeval.sessions.store import Store

    with Store.open(folder) as store:
        if flags["out"] is not None:
            export(store, task_ids, "fuzzeval", flags["out"])
            tell(f"Wrote {flags['out']}")
        overview = store.overview()
    tell_problems(problems)
    tell(
        f"{overview.finished:,} of {count(overview.tasks, 'task')} and {count(overview.tests, 'test')} "
        f"(seed {overview.settings.seed}) are saved in {store.folder}"
    )
    if overview.finished < overview.tasks:
        tell(f"Resume with: {command_line('--session', store.folder)}")
    else:
        tell(f"Browse with: {command_line('open', store.folder)}")
    if overview.error:
        tell(f"Error: {overview.error}")
    return Exit.FAULT if overview.error else status or (Exit.BAD_INPUT if problems else Exit.OK)
