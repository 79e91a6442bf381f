"""What `verify` prints at its end."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.verify.model import ExampleVerdict
from fuzzeval.sessions.verify.summary import FUNNEL_HEADINGS
from fuzzeval.tui.cli.output import columns, isolation_words, listed


def _rate(counts: Mapping[str, Any]) -> str:
    return f"{percent(counts['kept'] / max(counts['examples'], 1))}%"


def describe(summary: Mapping[str, Any]) -> Iterator[str]:
    yield from listed("Errors, which the next run tries again:", summary["errors"])
    rows = [("Language", *map(str.title, FUNNEL_HEADINGS), "Rate", "Secs each")]
    for name, own in [
        *summary["by_language"].items(),
        *([("all", summary)] if len(summary["by_language"]) > 1 else []),
    ]:
        numbers = (f"{number:,}" for number in (own["examples"], *own["funnel"].values()))
        rows.append((TITLES.get(name, name), *numbers, _rate(own), f"{own['secs_per_example']:.2f}"))
    yield from (*columns(rows), "")
    bands = (
        (band, f"{own['examples']:,}", f"{own['kept']:,}", _rate(own)) for band, own in summary["by_tests"].items()
    )
    yield from (*columns([("Tests run", "Examples", "Kept", "Rate"), *bands]), "")
    kinds = [
        (kind, f"{own['examples']:,}", f"{own['caught']:,}", f"{own['kept']:,}", _rate(own))
        for kind, own in summary["by_kind"].items()
    ]
    yield from (*columns([("Kind of test", "Examples", "Caught", "Kept", "Rate"), *kinds]), "") if kinds else ()
    verdicts = ", ".join(f"{summary[fate]:,} {fate}" for fate in ExampleVerdict if summary[fate])
    yield f"Examples   {summary['examples']:,} in {summary['secs']:.1f} s: {verdicts}"
    if strengths := ", ".join(f"{number:,} {strength}" for strength, number in summary["kept_by_strength"].items()):
        yield f"Strength   of the kept rows' evidence: {strengths}"
    if summary["kept_with_doubts"]:
        yield f"Doubts     noted on {plural(summary['kept_with_doubts'], 'kept row')}; see --reject-doubts"
    if summary["unverified"]:
        yield "Unverified rows have no independent test. Add a reference or a teacher, or --keep-unverified"
    if summary["problems"]:
        yield f"Problems   {len(summary['problems']):,} in the input, named above"
    yield f"Seed       {summary['seed']}"
    yield f"Isolation  {isolation_words(summary['isolation'])}"
    yield f"Session    {one_line(summary['session'])}"
    for fate, path in summary["wrote"].items():
        yield f"Wrote      {one_line(path)} ({fate})"
    if not summary["wrote"]:
        yield "Wrote      nothing; give the same command --out and --session to have the rows at once"
