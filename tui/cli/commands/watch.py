"""`fuzzeval-tui` with no command: fuzz, and watch it in the app."""

from __future__ import annotations

import dataclasses
import difflib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.store.provenance import installed_version
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.commands import COMMANDS
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import command_line, show, show_json, tell, tell_problems
from fuzzeval.tui.cli.preloading import in_child
from fuzzeval.tui.cli.screen import import_app, require_terminal, run_app

_COMMAND_LIST = "".join(f"\n  {name:<12}{purpose}" for name, purpose in COMMANDS.items())


@click.command(
    help="Fuzz each task's reference into a test suite, and watch.\n\n"
    f"{options.SOURCES_HELP} With none, the app lets you choose them, or a recent session.\n\n"
    f"\b\nCommands, each with its own --help:{_COMMAND_LIST}",
    epilog=epilog(
        "demo",
        "humaneval mbpp --session he-mbpp",
        "--samples samples.jsonl",
        "run my_module.py:parse --out tests.jsonl",
    ),
)
@options.sources_argument
@options.session_options
@click.option(
    "--samples", metavar="FILE", multiple=True, callback=options.paths, help="Grade these in the app. Repeats."
)
@options.grading_options
@options.suites_out_option
@click.option("--version", is_flag=True, help="Show the version and exit.")
# The start screen runs this command for its first steps, and reads their result as JSON.
@click.option("--stop-after", type=click.Choice(("preview", "prepare")), hidden=True)
def command(version: bool, stop_after: str | None, **flags: Any) -> Exit:
    if version:
        show(f"fuzzeval-tui {installed_version()}")
        return Exit.OK
    if stop_after:
        show_json(_preview(flags) if stop_after == "preview" else str(_prepare(flags)[0]))
        return Exit.OK
    _catch_mistyped_command(flags["sources"])
    if flags["no_fuzz"] and not flags["samples"]:
        raise click.UsageError("--no-fuzz is for grading. Give --samples too.")
    grade = ["grade", *flags["samples"], *(f"--tasks={source}" for source in flags["sources"])]
    require_terminal(command_line(*(grade if flags["samples"] else ["run", *(flags["sources"] or ["demo"])])))
    options.export_settings(flags["jobs"], flags["isolation"])
    asked = any(
        value not in (None, (), {}) for name, value in flags.items() if name not in ("jobs", "isolation", "no_fuzz")
    )
    return _fuzz_and_watch(flags) if asked else run_app(None, start=False)


def _catch_mistyped_command(sources: Sequence[str]) -> None:
    if not sources or os.path.exists(sources[0]):
        return
    if sources[0] in COMMANDS:
        raise click.UsageError(f"Put the command before its options: fuzzeval-tui {sources[0]} [OPTIONS]")
    if near := difflib.get_close_matches(sources[0].lower(), COMMANDS, n=1, cutoff=0.65):
        raise click.UsageError(f"{sources[0]!r} is neither a command nor a source. Did you mean `{near[0]}`?")


def _preview(flags: dict[str, Any]) -> dict[str, Any]:
    from fuzzeval.sessions.work.preview import preview
    from fuzzeval.tui.cli.progress import ProgressDisplay

    with ProgressDisplay() as display:
        return dataclasses.asdict(preview(options.request_from(flags), flags["samples"], display.downloading))


def _prepare(flags: dict[str, Any]) -> tuple[Path, Sequence[str], Sequence[str]]:
    """Make the session ready to run. Returns its folder, this command's tasks, and the problems in its input."""
    from fuzzeval.sessions.work.launch import launch, launch_grading
    from fuzzeval.tui.cli.progress import ProgressDisplay

    # A bare --session goes on as it was, so a grading under --no-fuzz stays one.
    request = options.request_from(flags, fuzz=not flags["no_fuzz"] if flags["sources"] or flags["samples"] else None)
    if flags["samples"]:
        with (
            ProgressDisplay() as display,
            launch_grading(request, flags["samples"], display.downloading, display.reading) as (launched, added),
        ):
            unknown = [f"No task has the id {one} ({plural(n, 'sample')})." for one, n in added.match.unknown.items()]
            tell_problems(unknown)
            return launched.store.folder, launched.task_ids, launched.problems
    if not request.sources and not request.session:
        request = dataclasses.replace(request, sources=["demo"])
    with ProgressDisplay() as display, launch(request, display.downloading, in_app=True) as launched:
        return launched.store.folder, launched.task_ids, launched.problems


def _import_for_first_frame() -> None:
    import_app()
    from fuzzeval.tui.tabs.registry import TABS

    TABS["run"].load()


def _fuzz_and_watch(flags: dict[str, Any]) -> Exit:
    # Reading, registering and the self-test take about as long as importing the app.
    folder, task_ids, problems = in_child(lambda: _prepare(flags), in_parent=_import_for_first_frame)
    status = run_app(folder, start=True)
    from fuzzeval.sessions.exports import export
    from fuzzeval.sessions.store.grades import Grades
    from fuzzeval.sessions.store.session import Store
    from fuzzeval.sessions.store.views import RunState

    with Store.open(folder) as store:
        if flags["out"] is not None:
            export(store, task_ids, "fuzzeval", flags["out"])
            tell(f"Wrote {flags['out']}")
        overview, grading = store.overview(), Grades(store).overview()
    tell_problems(problems)
    tell(
        f"{overview.finished:,} of {plural(overview.tasks, 'task')} and {plural(overview.tests, 'test')} "
        f"(seed {overview.settings.seed}) are saved in {store.folder}"
    )
    if grading.samples:
        tell(f"{grading.graded:,} of {plural(grading.samples, 'sample')} graded, and {grading.passed:,} passed")
    if overview.state not in (RunState.FINISHED, RunState.TRAINING):
        tell(f"Resume with: {command_line('--session', store.folder)}")
    else:
        tell(f"Browse with: {command_line('open', store.folder)}")
    if overview.error:
        tell(f"Error: {overview.error}")
    return Exit.FAULT if overview.error else status or (Exit.BAD_INPUT if problems else Exit.OK)
