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

from fuzzeval.engine.safe_text import one_line, visible

if TYPE_CHECKING:
    from fuzzeval.sessions.disputes import Standing

_PROBLEMS_SHOWN = 20
_DECISIONS_SHOWN = 10
_NOTES_SHOWN = 3
_LINES_SHOWN, _LINE_CHARS = 20, 300


def show(text: str) -> None:
    print(visible(text), flush=True)


def show_json(document: object) -> None:
    print(json.dumps(document, indent=2), flush=True)


def tell(text: str) -> None:
    """A closed stderr is no reason to stop a run."""
    with suppress(OSError):
        print(visible(text), file=sys.stderr, flush=True)


def tell_problems(problems: Sequence[str]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        tell(f"Problem: {one_line(problem)}")
    if len(problems) > _PROBLEMS_SHOWN:
        tell(f"… and {count(len(problems) - _PROBLEMS_SHOWN, 'more problem')}. --json lists them all.")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clipped(text: str, most: int) -> str:
    return one_line(text[:most]) + "…" * (len(text) > most)


def listed(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield title
        yield from (f"  {clipped(line, _LINE_CHARS)}" for line in lines[:_LINES_SHOWN])
        if len(lines) > _LINES_SHOWN:
            yield f"  … and {len(lines) - _LINES_SHOWN:,} more. --json lists them all."
        yield ""


def columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def isolation_words(name: str) -> str:
    return f"{name}{' (the code ran outside any jail)' * (name == 'none')}"


def decision_lines(decisions: Mapping[str, Mapping[str, Any]], error: str = "") -> Iterator[str]:
    """The decisions applied, in the columns of a summary. Shipped ones are only counted."""
    shipped = 0
    lines = []
    for task_id, values in decisions.items():
        from_us = {name for note in values["notes"] if note["origin"] == "shipped" for name in note["keys"]}
        shipped += bool(from_us)
        if words := [_decision_words(name, value) for name, value in values.items() if name not in {"notes", *from_us}]:
            lines.append(f"           {clipped(task_id, 60)}: {', '.join(words)}")
    if shipped:
        yield f"Shipped    decisions apply to {count(shipped, 'task')}; --no-shipped-decisions turns them off"
    if lines:
        yield f"Decisions  {count(len(lines), 'task')}"
        yield from lines[:_DECISIONS_SHOWN]
    if len(lines) > _DECISIONS_SHOWN:
        yield f"           … and {len(lines) - _DECISIONS_SHOWN:,} more. --json lists them all."
    if error:
        yield f"Not applied: {one_line(error)}"


def dispute_lines(standing: Standing, session: str) -> Iterator[str]:
    if standing.open:
        yield f"Disputes   {standing.open:,} open, on {count(len(standing.tasks), 'task')}. They change no score"
        if standing.samples:
            tasks = count(len(standing.core_tasks), "disputed task")
            yield f"           `passed` of {count(standing.samples, 'sample')} hangs on {tasks}"
        yield f"           {one_line(command_line('triage', session))}"
    elif standing.second_references:
        yield f"Disputes   none open; a second reference is known for {count(standing.second_references, 'task')}"
    for task_id, note in list(standing.notes.items())[:_NOTES_SHOWN]:
        yield f"Unheard    {clipped(task_id, 60)}: {clipped(note, 200)}"
    if len(standing.notes) > _NOTES_SHOWN:
        yield f"           … and {len(standing.notes) - _NOTES_SHOWN:,} more. --json lists them all."


def _decision_words(name: str, value: object) -> str:
    if name in ("dropped_tests", "kept_tests") and isinstance(value, list):
        return f"{name} ({len(value):,})"
    return name if value is True or name in ("reference", "pins") else f"{name} = {clipped(json.dumps(value), 80)}"


def command_line(*words: str | Path) -> str:
    """A command that is safe to paste into a shell."""
    return shlex.join(["fuzzeval-tui", *map(str, words)])


def is_stdout(out: str | None) -> bool:
    if out is None:
        return False
    with suppress(OSError, ValueError):
        return out == "-" or (out != os.devnull and os.path.samestat(os.stat(out), os.fstat(1)))
    return False
