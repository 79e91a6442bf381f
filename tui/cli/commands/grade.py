"""`fuzzeval-tui grade`: grade samples without the app. This process is the session's coordinator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import as_arguments, print_summary, show_json, tell

_USUAL_KS = (1, 10, 100)


def _ks(_: click.Context, __: click.Parameter, values: Sequence[str]) -> list[int]:
    words = [word.strip() for value in values for word in value.split(",")]
    if not all(word.isdecimal() and len(word) < 10 and int(word) for word in words):
        raise click.BadParameter("give whole numbers from 1, such as -k 1,10.")
    return sorted(set(map(int, words)))


@click.command(
    help="Grade model-written programs on the base tests and on a fuzzed suite, and print pass@k.\n\n"
    "SAMPLES are files, such as JSON Lines, CSV or Parquet, or folders. Only the tasks that they need are fuzzed. "
    "With no --tasks, they are the session's, or else those of the benchmark that the samples' ids name.\n\n"
    f"{options.SOURCES_HELP}",
    epilog=epilog(
        "grade samples.jsonl --out results.jsonl",
        "grade samples.jsonl --session he-mbpp -k 1,10",
        "grade samples.jsonl --tasks humaneval+ --no-fuzz",
    ),
)
@click.argument("samples", metavar="SAMPLES...", nargs=-1, required=True, callback=options.paths)
@options.tasks_option
@options.grading_options
@click.option(
    "-k",
    "ks",
    metavar="K[,K...]",
    multiple=True,
    callback=_ks,
    help="Report pass@K.  [default: 1,10,100, where possible]",
)
@options.session_options
@options.proposal_options
@options.cluster_options
@click.option("--out", metavar="FILE", help="Write each sample's row there with its results: .jsonl, .csv, …")
@options.json_flag
def command(ks: Sequence[int], as_json: bool, **flags: Any) -> Exit:
    from fuzzeval.sessions.samples.results import report
    from fuzzeval.sessions.work.launch import launch_grading
    from fuzzeval.tui.cli import grade_summary
    from fuzzeval.tui.cli.coordinating import consult_teacher, coordinate, resumable
    from fuzzeval.tui.cli.progress import ProgressDisplay

    out, paths = flags["out"], flags["samples"]
    options.keep_stdout_for_one(out, as_json)
    request = options.request_from(flags, fuzz=not flags["no_fuzz"])
    with ExitStack() as stack:
        with ProgressDisplay() as display:
            launched, added = stack.enter_context(launch_grading(request, paths, display.downloading, display.reading))
        with resumable(launched, flags, "grade", *_own_words(paths, ks, flags)):
            consult_teacher(launched, flags)
            abandoned = coordinate(launched, flags["jobs"], options.cluster_from(flags))
            result = report(launched.store, added, ks or _USUAL_KS, out)
    if not result.scores.samples:
        tell("Error: no sample could be graded, so there is no score.")
    for k in ks:
        if result.scores.samples and str(k) not in result.scores.pass_at_k["base"]:
            tell(f"Warning: there is no overall pass@{k}, because some task has fewer than {k} graded samples.")
    if as_json:
        show_json(grade_summary.document(result, out))
    else:
        print_summary("\n".join(grade_summary.describe(result, out)), out)
    if abandoned:
        return Exit.FAULT
    return Exit.BAD_INPUT if result.problems or not result.scores.samples else Exit.OK


def _own_words(paths: Sequence[Path], ks: Sequence[int], flags: Mapping[str, Any]) -> list[str]:
    words = as_arguments(*paths) + [f"--tasks={source}" for source in flags["sources"]]
    if flags["field"]:
        words.append(f"--field={flags['field']}")
    return words + (["--no-fuzz"] if flags["no_fuzz"] else []) + [f"-k{k}" for k in ks]
