"""`fuzzeval-tui run`: fuzz without the app. This process is the session's coordinator."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from fuzzeval.engine.model.suite import Status
from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import clipped, closing_lines, print_summary, show_json

if TYPE_CHECKING:
    from fuzzeval.sessions.findings.summary import RunSummary

_REMARKS_SHOWN = 50  # HumanEval and MBPP together have about half as many.
_REASON_CHARS = 300
_WORST_FIRST = (Status.ERROR, Status.NO_SEEDS, Status.OK, Status.BUDGET, Status.SKIPPED, Status.EXHAUSTED)


@click.command(
    help="Fuzz each task's reference into a test suite, without the app.\n\n"
    f"{options.SOURCES_HELP}\n\n"
    "An existing session is resumed: budgets and a seed that are not given keep its values, and no SOURCE is needed.",
    epilog=epilog("run humaneval mbpp --session he-mbpp --out tests.jsonl", "run --session he-mbpp"),
)
@options.sources_argument
@options.session_options
@options.proposal_options
@options.cluster_options
@options.suites_out_option
@options.json_flag
def command(as_json: bool, **flags: Any) -> Exit:
    from fuzzeval.sessions.exports import export
    from fuzzeval.sessions.findings.summary import summarise
    from fuzzeval.sessions.work.launch import launch
    from fuzzeval.tui.cli.coordinating import consult_teacher, coordinate, resumable
    from fuzzeval.tui.cli.progress import ProgressDisplay

    out = flags["out"]
    options.keep_stdout_for_one(out, as_json)
    with ExitStack() as stack:
        with ProgressDisplay() as display:
            launched = stack.enter_context(launch(options.request_from(flags), display.downloading))
        with resumable(launched, flags, "run", *flags["sources"]):
            consult_teacher(launched, flags)
            abandoned = coordinate(launched, flags["jobs"], options.cluster_from(flags))
            if out is not None:
                export(launched.store, launched.task_ids, "fuzzeval", out)
        summary = summarise(launched.store, launched.task_ids, launched.problems)
    if as_json:
        show_json(dataclasses.asdict(summary) | {"out": out})
    else:
        print_summary("\n".join(_describe(summary, out)), out)
    return Exit.FAULT if abandoned else Exit.BAD_INPUT if summary.problems else Exit.OK


def _share(some: int, whole: int) -> str:
    return f"{some:,} of {whole:,} ({percent(some / whole)}%)"


def _describe(summary: RunSummary, out: str | None) -> Iterator[str]:
    rank = {status: place for place, status in enumerate(_WORST_FIRST)}
    remarks = sorted(summary.remarks, key=lambda remark: rank.get(remark.status, len(rank)))[:_REMARKS_SHOWN]
    if remarks:
        yield "Short or faulty suites:"
        width = min(40, max(len(one_line(remark.task_id)) for remark in remarks))
        for remark in remarks:
            reason = clipped(remark.reason, _REASON_CHARS)
            tests = plural(remark.tests, "test")
            yield f"  {one_line(remark.task_id):<{width}}  {remark.status:<9} {tests:>10}  {reason}"
        if more := len(summary.remarks) - len(remarks):
            yield f"  … and {more:,} more. --json and --out list them all."
        yield ""
    statuses = ", ".join(f"{number:,} {status}" for status, number in summary.statuses.items())
    yield f"Tasks      {summary.tasks:,}: {statuses}"
    yield f"Tests      {summary.tests:,} in {summary.elapsed_s:.1f} s"
    if summary.arcs_total:
        yield f"Arcs       {_share(summary.arcs, summary.arcs_total)} covered"
    if summary.mutants:
        by_seeds = f"{summary.killed_by_seeds:,} ({percent(summary.killed_by_seeds / summary.mutants)}%)"
        yield f"Mutants    {_share(summary.killed, summary.mutants)} killed; the seeds alone kill {by_seeds}"
    yield f"Findings   {plural(summary.timeouts, 'timeout')}, {plural(summary.flaky, 'flaky input')}"
    yield from closing_lines(summary, out)
