"""What is worth showing of a task's search: its events for the feed, and its growth for a sparkline."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Container, Iterator

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.model.suite import Status, Suite, Trail
from fuzzeval.sessions.store.views import EventKind

_FINDINGS_PER_KIND = 3  # One task's hundred timeouts would push everything else out of the feed.
_INPUT_CHARS = 200  # The feed shows one line; the task's trail has the whole input.
_GROWTH_POINTS = 8

EventRow = tuple[str, str, str, str]  # its kind, identity, text and input


def events_of(suite: Suite, known: Container[tuple[str, str]], reference: Callable[[], str]) -> Iterator[EventRow]:
    """An event that is reported again has the same identity.

    Those whose kind and identity are `known` may be left out, so that the reference is seldom read.
    """

    def quoted(line: int) -> str:
        lines = reference().split("\n")
        code = lines[line - 1].strip() if 0 < line <= len(lines) else ""
        return f"{line}: {code[:_INPUT_CHARS]}"

    for entry in suite.trail.corpus:
        # An arc that leaves a function ends on no line.
        lines_reached = dict.fromkeys(end if end > 0 else abs(start) for start, end in entry.arcs)
        for line in lines_reached if entry.parent is not None else ():
            if (EventKind.ARC, str(line)) not in known:
                yield EventKind.ARC.value, str(line), quoted(line), _clipped(entry.input)
    seen: Counter[str] = Counter()
    for finding in suite.trail.findings:
        seen[finding.kind] += 1
        if seen[finding.kind] <= _FINDINGS_PER_KIND and (finding.kind, str(seen[finding.kind])) not in known:
            text = f"{finding.cause} at {quoted(finding.line)}" if finding.line else finding.cause
            yield EventKind(finding.kind).value, str(seen[finding.kind]), text, _clipped(finding.input)
    if suite.status.finished and (suite.status is not Status.OK or suite.reason):
        text = f"{suite.status}: {suite.reason}" if suite.reason else str(suite.status)
        yield EventKind.STATUS.value, text, text, ""


def growth_of(trail: Trail) -> list[int]:
    if not trail.timeline:
        return []
    execs = [point.execs for point in trail.timeline]
    places = (bisect_right(execs, execs[-1] * step / (_GROWTH_POINTS - 1)) for step in range(_GROWTH_POINTS))
    return [trail.timeline[max(place - 1, 0)].corpus for place in places]


def _clipped(text: str) -> str:
    text = readable(text)
    return text if len(text) <= _INPUT_CHARS else f"{text[: _INPUT_CHARS - 1]}…"
