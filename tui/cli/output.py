"""Every word that a command prints: data on stdout, the rest on stderr, and never a raw control character."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fuzzeval.tui.safe_text import one_line, visible

_PROBLEMS_SHOWN = 20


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


def isolation_words(name: str) -> str:
    return f"{name}{' (the code ran outside any jail)' * (name == 'none')}"


def command_line(*words: str | Path) -> str:
    """A command that is safe to paste into a shell."""
    return shlex.join(["fuzzeval-tui", *map(str, words)])


def is_stdout(out: str | None) -> bool:
    if out is None:
        return False
    with suppress(OSError, ValueError):
        return out == "-" or (out != os.devnull and os.path.samestat(os.stat(out), os.fstat(1)))
    return False
