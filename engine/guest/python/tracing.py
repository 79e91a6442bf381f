"""Following a call line by line."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from ..loading import REFERENCE_FILE
from ..values.literals import NotPlain, encode

_EXACT_CHARS = 5000
_MOST_EFFECTS = 5000


def variables(frame: FrameType, describe: Callable[[Any], str]) -> dict[str, str]:
    items = frame.f_locals.items()
    return {name: describe(value) for name, value in items if name.isidentifier() and not callable(value)}


@contextmanager
def traced(on_event: Callable[[FrameType, str, Any], None]) -> Iterator[None]:
    """Report each "call", "line", "return" and "exception" in the reference's own code."""

    def local(frame: FrameType, event: str, argument: Any) -> Any:
        on_event(frame, event, argument)
        return local

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        return local(frame, event, argument) if frame.f_code.co_filename == REFERENCE_FILE else None

    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(None)


def effects(run: Callable[[], object]) -> list[tuple[int, dict[str, str]]]:
    """Each line that a call runs, with the variables as it left them. Equal values get equal text."""
    steps: list[tuple[int, dict[str, str]]] = []
    running: dict[FrameType, int] = {}

    def exact(value: Any) -> str:
        try:
            return encode(value, _EXACT_CHARS)
        except NotPlain:
            return f"<{type(value).__name__}>"

    def on_event(frame: FrameType, event: str, argument: Any) -> None:
        if event in ("line", "return") and frame in running and len(steps) < _MOST_EFFECTS:
            returned = {"return": exact(argument)} if event == "return" else {}
            steps.append((running.pop(frame), {**variables(frame, exact), **returned}))
        if event == "line":
            running[frame] = frame.f_lineno

    with suppress(Exception), traced(on_event):
        run()
    return steps
