"""Every word that a command prints: data on stdout, the rest on stderr, and never a raw control character."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzeval.engine.safe_text import one_line, plural, visible
from fuzzeval.tui.cli.streams import stdout_has_hung_up

if TYPE_CHECKING:
    from fuzzeval.sessions.findings.disputes import OpenDisputes
    from fuzzeval.sessions.findings.summary import RunSummary
    from fuzzeval.sessions.samples.results import Report

UNDER_A_LABEL = 11 * " "  # in a summary, whose labels are words like Tasks and Seed
_PROBLEMS_SHOWN = 20
_DECISIONS_SHOWN = 10
_NOTES_SHOWN, _EXAMPLES_SHOWN = 3, 10
_LINES_SHOWN, _LINE_CHARS = 20, 300


def show(text: str) -> None:
    """Print to stdout. A closed pipe, as after `head`, changes neither the command's other work nor its status."""
    with suppress(BrokenPipeError):
        print(visible(text), flush=True)


def show_json(document: object) -> None:
    show(json.dumps(document, indent=2))


def tell(text: str) -> None:
    """Print to stderr. A closed stderr does not stop the run."""
    with suppress(OSError):
        print(visible(text), file=sys.stderr, flush=True)


def print_summary(text: str, *outs: str | None) -> None:
    """Print a command's summary to stdout, or to stderr if one of its outputs went to stdout."""
    if not any(map(is_stdout, outs)):
        show(text)
    elif not stdout_has_hung_up():  # They would count rows that no one received.
        tell(text)


def tell_problems(problems: Sequence[str]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        tell(f"Problem: {one_line(problem)}")
    if len(problems) > _PROBLEMS_SHOWN:
        tell(f"… and {plural(len(problems) - _PROBLEMS_SHOWN, 'more problem')}. --json lists them all.")


def clipped(text: str, most: int) -> str:
    return one_line(text[:most]) + ("…" if len(text) > most else "")


def first_of(lines: Sequence[str], most: int, indent: str = UNDER_A_LABEL) -> Iterator[str]:
    yield from lines[:most]
    if len(lines) > most:
        yield f"{indent}… and {len(lines) - most:,} more. --json lists them all."


def listed(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield title
        yield from first_of([f"  {clipped(line, _LINE_CHARS)}" for line in lines], _LINES_SHOWN, "  ")
        yield ""


def columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def isolation_words(name: str) -> str:
    return "none (the code ran outside any jail)" if name == "none" else name


def decision_lines(decisions: Mapping[str, Mapping[str, Any]], error: str = "") -> Iterator[str]:
    """The decisions applied, in the columns of a summary. Shipped ones are only counted."""
    shipped = 0
    lines = []
    for task_id, values in decisions.items():
        from_us = {name for note in values["notes"] if note["origin"] == "shipped" for name in note["keys"]}
        if from_us:
            shipped += 1
        proposed = [name for note in values["notes"] if note["origin"] == "teacher" for name in note["keys"]]
        from_teacher = f" ({' and '.join(proposed)} from the teacher)" if proposed else ""
        if words := [_decision_words(name, value) for name, value in values.items() if name not in {"notes", *from_us}]:
            lines.append(f"           {clipped(task_id, 60)}: {', '.join(words)}{from_teacher}")
    if shipped:
        yield f"Shipped    decisions apply to {plural(shipped, 'task')}; --no-shipped-decisions turns them off"
    if lines:
        yield f"Decisions  {plural(len(lines), 'task')}"
        yield from first_of(lines, _DECISIONS_SHOWN)
    if error:
        yield f"Not applied: {one_line(error)}"


def dispute_lines(disputes: OpenDisputes, session: str) -> Iterator[str]:
    if disputes.open:
        yield f"Disputes   {disputes.open:,} open, on {plural(len(disputes.tasks), 'task')}. They change no score"
        if disputes.samples:
            tasks = plural(len(disputes.core_tasks), "disputed task")
            yield f"           `passed` of {plural(disputes.samples, 'sample')} hangs on {tasks}"
        examples = [
            f"Example    {clipped(one.task_id, 60)}: for {clipped(one.input, 60)} the prompt says "
            f"{clipped(one.prompt, 60)}, and the reference gives {clipped(one.reference, 60)}"
            for one in disputes.examples
        ]
        yield f"           {one_line(command_line('triage', session))}"
        yield from first_of(examples, _EXAMPLES_SHOWN)
    elif disputes.second_references:
        yield f"Disputes   none open; a second reference is known for {plural(disputes.second_references, 'task')}"
    notes = [f"Unchecked  {clipped(task_id, 60)}: {clipped(note, 200)}" for task_id, note in disputes.notes.items()]
    yield from first_of(notes, _NOTES_SHOWN)


def closing_lines(result: RunSummary | Report, out: str | None) -> Iterator[str]:
    """How the summaries of `run` and `grade` end."""
    yield from dispute_lines(result.disputes, result.session)
    if result.problems:
        yield f"Problems   {len(result.problems):,} in the input, named above"
    yield from decision_lines(result.decisions, result.decisions_error)
    yield f"Seed       {result.seed}"
    yield f"Isolation  {isolation_words(result.isolation)}"
    yield f"Session    {one_line(result.session)}"
    if out is not None:
        yield f"Wrote      {one_line(out)}"
    yield f"Browse     {one_line(command_line('open', result.session))}"


def _decision_words(name: str, value: object) -> str:
    if name in ("dropped_tests", "kept_tests", "rules") and isinstance(value, list):
        return f"{name} ({len(value):,})"
    return (
        name
        if value is True or name in ("reference", "checker", "pins")
        else f"{name} = {clipped(json.dumps(value), 80)}"
    )


def command_line(*words: str | Path) -> str:
    """A command that is safe to paste into a shell."""
    return shlex.join(["fuzzeval-tui", *map(str, words)])


def is_stdout(out: str | None) -> bool:
    if out is None:
        return False
    with suppress(OSError, ValueError):
        return out == "-" or (out != os.devnull and os.path.samestat(os.stat(out), os.fstat(1)))
    return False


def as_arguments(*paths: str | Path) -> list[str]:
    """Paths for a command line, where none may pass for a flag."""
    return [f"./{path}" if str(path).startswith("-") else str(path) for path in paths]


def flag_words(flag: str, value: str) -> list[str]:
    """A flag and its value for a command line, where the value may not pass for another flag."""
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]
