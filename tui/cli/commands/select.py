"""`fuzzeval-tui select`: accept or abstain on new samples."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import clipped, print_summary, show_json, tell, tell_problems

if TYPE_CHECKING:
    from fuzzeval.engine.certify.selector import Selector
    from fuzzeval.sessions.certify.selection import SelectionSummary


@click.command(
    help="Accept or abstain on each of some new samples, by a selector that `certify` saved.\n\n"
    "Most scores are read from the samples' own rows. `agreement` runs the samples, and needs their tasks but no "
    "reference. `mixed` needs the references too.",
    epilog=epilog(
        "select samples.jsonl --selector he/selector.json --out chosen.jsonl",
        "select samples.jsonl --selector selector.json --tasks prompts.jsonl",
    ),
)
@click.argument("samples", metavar="SAMPLES...", nargs=-1, required=True, callback=options.paths)
@click.option("--selector", metavar="FILE", required=True, callback=options.one_path, help="As `certify` saved it.")
@options.tasks_option
@options.session_option
@options.jobs_option
@options.jail_options
@click.option(
    "--out", metavar="FILE", help="Write each sample's row there with `score` and `accepted`: .jsonl, .csv, …"
)
@options.json_flag
def command(as_json: bool, **flags: Any) -> Exit:
    from fuzzeval.engine.certify.confidence import BLOCKS
    from fuzzeval.engine.certify.selector import Selector
    from fuzzeval.engine.files import protected
    from fuzzeval.sessions.certify.selection import score_rows, select
    from fuzzeval.sessions.samples.intake import SampleFiles

    path: Path = flags["selector"]
    selector, out = Selector.load(path / "selector.json" if path.is_dir() else path), flags["out"]
    options.check_out(flags, as_json=as_json)
    if selector.score in BLOCKS:
        selection, problems = _by_running(selector, flags)
    else:
        with SampleFiles(flags["samples"]) as files:
            protected.check_planned()
            selection, problems = select(score_rows(files, selector.score), selector, out), False
    for warning in selection.warnings:
        tell(f"Warning: {one_line(warning)}")
    if as_json:
        show_json({**dataclasses.asdict(selection), "selector": dataclasses.asdict(selector), "out": out})
    else:
        print_summary("\n".join(_describe(selection, selector, out)), out)
    return Exit.BAD_INPUT if problems else Exit.OK


def _by_running(selector: Selector, flags: Mapping[str, Any]) -> tuple[SelectionSummary, bool]:
    from fuzzeval.engine.certify.confidence import MIXED
    from fuzzeval.sessions.certify.selection import score_by_running, select
    from fuzzeval.sessions.store.database import FILE_NAME, EmptySession
    from fuzzeval.sessions.store.queries.certification import saved_studies
    from fuzzeval.sessions.store.session import Store
    from fuzzeval.sessions.work.launch import Request, launch_grading
    from fuzzeval.tui.cli.coordinating import coordinate, workers_for
    from fuzzeval.tui.cli.progress import ProgressDisplay

    if (folder := flags["session"]) and (folder / FILE_NAME).is_file():
        with suppress(EmptySession), Store.open(folder) as store:
            if saved_studies(store):
                raise InputError(
                    f"The session {folder} has been certified, and these samples would join its own. "
                    "Leave out --session, and name the tasks with --tasks."
                )
    needs_suites = selector.score == MIXED
    request = Request(flags["sources"], flags["session"], (), {}, flags["isolation"], fuzz=needs_suites or None)
    with ExitStack() as stack, ProgressDisplay() as display:
        launched, added = stack.enter_context(
            launch_grading(request, flags["samples"], display.downloading, display.reading)
        )
        display.close()
        if needs_suites:
            coordinate(launched, flags["jobs"])
        else:
            tell(f"Session {one_line(str(launched.store.folder))}")
            tell_problems(launched.problems)
        workers = workers_for(launched.store, flags)
        scored = score_by_running(launched.store, added, selector, workers, display.counter("Scoring", "programs"))
        return select(scored, selector, flags["out"]), bool(launched.problems)


def _describe(selection: SelectionSummary, selector: Selector, out: str | None) -> Iterator[str]:
    share = selection.accepted / selection.samples
    yield f"Accepted   {selection.accepted:,} of {plural(selection.samples, 'sample')} ({percent(share)}%)"
    yield f"Abstained  {selection.samples - selection.accepted:,}"
    yield f"Tasks      {selection.tasks_answered:,} of {selection.tasks:,} have an accepted sample"
    for reason, samples in selection.unscored.items():
        yield f"No score   {plural(samples, 'sample')}: {clipped(reason, 200)}"
    if selector.bound is not None:
        yield (
            f"Bound      at most {percent(selector.bound)}% of the accepted are wrong at alpha {selector.alpha:g}, "
            f"with {100 * (1 - selector.delta):g}% confidence"
        )
    yield f"Wrote      {one_line(out)}" if out is not None else "Give --out FILE for each sample's decision."
