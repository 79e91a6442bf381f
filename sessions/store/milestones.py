"""What is worth showing of a task's search: its events for the feed, and its growth for a sparkline."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.model.suite import Status, Suite, Trail, arc_text
from fuzzeval.sessions.store.views import Event, EventKind

_FINDINGS_PER_KIND = 3  # One task's hundred timeouts would push everything else out of the feed.
_INPUT_CHARS = 200  # The feed shows one line; the task's trail has the whole input.
_GROWTH_POINTS = 8


def events_of(task_id: str, suite: Suite) -> Iterator[tuple[str, Event]]:
    """Pairs of an identity and an event. An event that is reported again has the same identity."""
    for entry in suite.trail.corpus:
        if entry.parent is not None:
            for arc in entry.arcs:
                yield str(arc), Event(EventKind.ARC, task_id, arc_text(arc), _clipped(entry.input))
    seen: Counter[str] = Counter()
    for finding in suite.trail.findings:
        seen[finding.kind] += 1
        if seen[finding.kind] <= _FINDINGS_PER_KIND:
            event = Event(EventKind(finding.kind), task_id, finding.cause, _clipped(finding.input))
            yield str(seen[finding.kind]), event
    if suite.status.finished and (suite.status is not Status.OK or suite.reason):
        text = f"{suite.status}: {suite.reason}" if suite.reason else str(suite.status)
        yield text, Event(EventKind.STATUS, task_id, text)


def growth_of(trail: Trail) -> list[int]:
    if not trail.timeline:
        return []
    execs = [point.execs for point in trail.timeline]
    places = (bisect_right(execs, execs[-1] * step / (_GROWTH_POINTS - 1)) for step in range(_GROWTH_POINTS))
    return [trail.timeline[max(place - 1, 0)].corpus for place in places]


def _clipped(text: str) -> str:
    text = readable(text)
    return text if len(text) <= _INPUT_CHARS else f"{text[: _INPUT_CHARS - 1]}…"
