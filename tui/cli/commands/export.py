"""`fuzzeval-tui export`: a session's suites, for another tool."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.sessions.exports import FOLDER_FORMATS, FORMATS, export
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.exits import Exit, epilog
from fuzzeval.tui.cli.output import (
    command_line,
    decision_lines,
    is_stdout,
    print_summary,
    show_json,
    tell,
    tell_problems,
)
from fuzzeval.tui.cli.streams import stdout_has_hung_up

if TYPE_CHECKING:
    from fuzzeval.sessions.outputs import Exported

_IDS_SHOWN = 8


@click.command(epilog=epilog("export he-mbpp --out tests.jsonl", "export he-mbpp --format pytest --out suite"))
@options.session_argument
@click.option("--format", "format_name", type=click.Choice(FORMATS), default=FORMATS[0], show_default=True)
@click.option("--out", metavar="PATH", required=True, help="A file, or - for stdout. For pytest and native, a folder.")
@click.option(
    "--minimal", is_flag=True, help="Only the seeds, the pins and the tests that keep the same arcs and kills."
)
@options.task_option
@options.json_flag
def command(session: Path, format_name: str, out: str, minimal: bool, patterns: Sequence[str], as_json: bool) -> Exit:
    """Write a session's suites for another tool.

    \b
    fuzzeval  JSON Lines: one row per task, with its inputs and outputs
    evalplus  a data file for HUMANEVAL_OVERRIDE_PATH or MBPP_OVERRIDE_PATH
    pytest    a folder that runs with plain pytest
    lcov      line and branch coverage of the references, with their sources
    native    pytest, Google Test, cargo test and go test projects
    """
    from fuzzeval.sessions.decisions.applying import read_own
    from fuzzeval.sessions.outputs import check_writable
    from fuzzeval.sessions.store.session import Store

    options.keep_stdout_for_one(out, as_json)
    with Store.open(session) as store, store.transaction(write=False):
        read_own(store)
        if format_name not in FOLDER_FORMATS:
            check_writable(out)
        task_ids, problems = store.select(patterns)
        unfinished = sum(not store.row(task_id).status.finished for task_id in task_ids)
        exported = export(store, task_ids, format_name, out, minimal=minimal)
    tell_problems(problems)
    if unfinished and not (is_stdout(out) and stdout_has_hung_up()):
        resume = command_line("run", "--session", store.folder)
        tell(f"Warning: {plural(unfinished, 'task')} not finished, and so without tests. Finish with: {resume}")
    if as_json:
        show_json(
            {"format": format_name, **dataclasses.asdict(exported), "unfinished": unfinished, "problems": problems}
        )
    else:
        print_summary("\n".join(map(one_line, _describe(exported))), out)
    return Exit.BAD_INPUT if problems else Exit.OK


def _describe(exported: Exported) -> Iterator[str]:
    tests = f" and {plural(exported.tests, 'test')}" if exported.tests else ""
    yield f"Wrote {plural(exported.tasks, 'task')}{tests} to {', '.join(exported.paths)}"
    for reason, ids in exported.tasks_left_out.items():
        named = ", ".join(ids[:_IDS_SHOWN]) + (", …" if len(ids) > _IDS_SHOWN else "")
        yield f"Left out {plural(len(ids), 'task')} {reason}: {named}"
    for reason, number in exported.tests_left_out.items():
        yield f"Left out {plural(number, 'test')} {reason}"
    yield from decision_lines(exported.decisions)
    yield from exported.notes
