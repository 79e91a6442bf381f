"""How numbers, statuses and arcs are written on screen."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol

from fuzzeval.engine.guest.values.readable import readable, readable_input
from fuzzeval.engine.model.suite import Arc, Status, arc_text
from fuzzeval.engine.model.task import Tier
from fuzzeval.tui.text.styled import Line, Span

_STATUSES = {
    Status.PENDING: ("· pending", "muted"),
    Status.FUZZING: ("▶ fuzzing", "accent"),
    Status.OK: ("✓ ok", "good"),
    Status.EXHAUSTED: ("■ exhausted", "name"),
    Status.BUDGET: ("◆ budget", "warn"),
    Status.NO_SEEDS: ("○ no seeds", "bad"),
    Status.ERROR: ("✗ error", "bad"),
    Status.SKIPPED: ("» skipped", "muted"),
}
TIER_TONES = {Tier.SEED: "name", Tier.CORE: "good", Tier.EDGE: "warn", Tier.LARGE: "accent"}
_BLOCKS = "▁▂▃▄▅▆▇"


def status_span(status: Status) -> Span:
    return _STATUSES[status]


def short(count: float) -> str:
    """A count in at most four characters."""
    for unit in ("", "k", "M"):
        if count < 999.5:
            digits = f"{count:.1f}".removesuffix(".0") if unit and count < 9.95 else f"{count:.0f}"
            return digits + unit
        count /= 1000
    return f"{count:.0f}G"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 9.995 else f"{seconds:.0f} s"


def bar(used: float, total: float, width: int, tone: str) -> Line:
    """A gauge. Its two parts differ in shape, so it reads without colour."""
    filled = min(width, int(width * used / total)) if total > 0 else 0
    return [("━" * filled, tone), ("─" * (width - filled), "faint")]


def sparkline(values: Sequence[float], width: int, top: float = 0) -> str:
    if not values:
        return ""
    if len(values) > width:
        values = [values[index * (len(values) - 1) // (width - 1)] for index in range(width)]
    top = max(top, *values) or 1
    return "".join(_BLOCKS[round(value / top * (len(_BLOCKS) - 1))] for value in values)


def arcs_text(arcs: Iterable[Arc]) -> str:
    return " ".join(map(arc_text, arcs))


def input_text(arguments: str, kwargs: str) -> str:
    """An input as Python: its tuple, followed by the dict of keyword-only arguments if it has any."""
    return f"{readable(arguments)}, {readable(kwargs)}" if kwargs else readable_input(arguments, "")


class HasInput(Protocol):
    """A test, a finding, a failure, or anything else that is about one input."""

    @property
    def input(self) -> str: ...

    @property
    def kwargs(self) -> str: ...


def input_of(holder: HasInput) -> str:
    return input_text(holder.input, holder.kwargs)
