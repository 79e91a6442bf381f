"""Exit statuses, which let a script tell a failed check from a broken run."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum


class Exit(IntEnum):
    """The exit statuses of every command."""

    OK = 0
    CHECK_FAILED = 1
    BAD_INPUT = 2
    FAULT = 3
    INTERRUPTED = 130


_MEANINGS = {
    Exit.OK: "the command did its job",
    Exit.CHECK_FAILED: "a check that was asked for failed",
    Exit.BAD_INPUT: "bad usage or input",
    Exit.FAULT: "FuzzEval or its sandbox failed",
    Exit.INTERRUPTED: "interrupted",
}


def epilog(*examples: str, meanings: Mapping[Exit, str] | None = None) -> str:
    """The end of a command's --help. `meanings` are those that it has of its own."""
    shown = "".join(f"\n  fuzzeval-tui {example}".rstrip() for example in examples)
    statuses = "".join(f"\n  {status:<4d} {meaning}" for status, meaning in {**_MEANINGS, **(meanings or {})}.items())
    return f"\b\nExamples:{shown}\n\n\b\nExit status:{statuses}"
