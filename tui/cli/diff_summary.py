"""The results of `diff`, as text and as JSON."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fuzzeval.engine.diff.model import Compared, Difference, State
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.sessions.diff.versions import Paired, Versions
from fuzzeval.tui.cli.output import command_line, decision_lines, isolation_words
from fuzzeval.tui.text.plain import first_difference

_WIDTH = 80
_VALUE_CHARS, _CONTEXT = 280, 30
_CALL_CHARS, _CALL_LINES = 600, 30
_NAMES_SHOWN, _RANGES_SHOWN = 30, 20
_LISTED = {State.ONLY_OLD: "Only in the old version", State.ONLY_NEW: "Only in the new version"}
_COUNTED = {
    State.DIFFERS: "with a difference",
    State.NO_DIFFERENCE: "with no difference found",
    State.NOT_COMPARED: "not compared",
    State.ONLY_OLD: "only in old",
    State.ONLY_NEW: "only in new",
    State.UNCHANGED: "unchanged and not run",
}


@dataclass(frozen=True, slots=True)
class DiffSummary:
    """One run of `diff`."""

    versions: Versions
    results: Sequence[tuple[Paired, Compared]]
    decisions: dict[str, dict[str, Any]]
    seed: int
    isolation: str
    session: str | None  # None if nothing had to be run
    out: str | None  # None unless it was written


def document(summary: DiffSummary) -> dict[str, Any]:
    states = Counter(compared.state for _, compared in summary.results)
    return {
        "old": str(summary.versions.old),
        "new": str(summary.versions.new),
        "states": {state.value: states[state] for state in State},
        "functions": [_function(paired, compared) for paired, compared in summary.results],
        "problems": summary.versions.problems,
        **{name: getattr(summary, name) for name in ("decisions", "seed", "isolation", "session", "out")},
    }


def _function(paired: Paired, compared: Compared) -> dict[str, Any]:
    pair = paired.pair
    return {
        "name": compared.name,
        "old_file": pair.old and str(paired.old),
        "new_file": pair.new and str(paired.new),
        "state": compared.state.value,
        "reason": compared.reason,
        "inputs": compared.inputs,
        "old_unreached": compared.old_unreached,
        "new_unreached": compared.new_unreached,
        "differences": [
            {"call": one.call, "input": one.texts[0], "kwargs": one.texts[1], "old": one.old.shown}
            | {"new": one.new.shown, "parts": one.parts, "found_by": one.found_by}
            for one in compared.differences
        ],
    }


def describe(summary: DiffSummary) -> Iterator[str]:
    yield from findings(summary.results)
    states = Counter(compared.state for _, compared in summary.results)
    counts = ", ".join(f"{states[state]:,} {words}" for state, words in _COUNTED.items() if states[state])
    if not (states.keys() - {State.UNCHANGED, State.ONLY_NEW} or summary.versions.problems):
        counts = f"no difference found: {counts}"
    yield from _wrapped("Result     ", counts or "nothing was compared")
    if summary.versions.problems:
        yield f"Problems   {plural(len(summary.versions.problems), 'file')} could not be read"
    if summary.session is None:
        return
    yield from decision_lines(summary.decisions)
    yield f"Seed       {summary.seed}"
    yield f"Isolation  {isolation_words(summary.isolation)}"
    if summary.out is not None:
        yield f"Wrote      {one_line(summary.out)}"
    yield f"Browse     {one_line(command_line('open', summary.session))}"


def findings(results: Sequence[tuple[Paired, Compared]]) -> Iterator[str]:
    """The differences come last, where a terminal still shows them."""
    for state in (State.NO_DIFFERENCE, State.NOT_COMPARED, State.DIFFERS):
        for paired, compared in results:
            yield from [*_pair(paired, compared), ""] if compared.state is state else ()
    for state, title in _LISTED.items():
        if names := [paired.label for paired, compared in results if compared.state is state]:
            more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
            yield from _wrapped("", f"{title}: {', '.join(names[:_NAMES_SHOWN])}{more}", "    ")
            yield ""


def _pair(paired: Paired, compared: Compared) -> Iterator[str]:
    if compared.state is State.NO_DIFFERENCE:
        yield f"✓ {one_line(paired.label)}: no difference found on {plural(compared.inputs, 'input')}"
    else:
        yield f"{'✗' if compared.differences else '?'} {one_line(paired.label)}: {compared.state}"
    for at, difference in enumerate(compared.differences):
        yield from [""] * bool(at)
        yield from _difference(difference)
    for version, lines in ((paired.old, compared.old_unreached), (paired.new, compared.new_unreached)):
        if lines:
            yield from _wrapped(
                "    ", f"never reached in {version}: line{'s' * (len(lines) > 1)} {_ranges(lines)}", "      "
            )
    yield from _wrapped("    ", compared.reason)


def _difference(difference: Difference) -> Iterator[str]:
    lines = difference.call.splitlines()
    if len(lines) > _CALL_LINES:
        lines[_CALL_LINES - 1 : -1] = [f"… {plural(len(lines) - _CALL_LINES, 'more line')}; --json has them all"]
    for line in map(one_line, lines):
        if len(line) > _CALL_CHARS:
            line = f"{line[: _VALUE_CHARS // 2]} … {line[-_CONTEXT:]}  # {len(line):,} characters; --json has them all"
        yield from _folded("    ", line)
    old, new = one_line(difference.old.shown), one_line(difference.new.shown)
    at = first_difference((old, new))
    for label, text in (("old", old), ("new", new)):
        if max(len(old), len(new)) > _VALUE_CHARS and at > 3 * _CONTEXT:  # The part that differs must be in view.
            text = f"{text[:_CONTEXT]} … {text[at - _CONTEXT :]}"
        yield from _folded(f"      {label}  ", text[:_VALUE_CHARS] + "…" * (len(text) > _VALUE_CHARS))


def _folded(label: str, code: str) -> list[str]:
    """Every character is kept, since a space in a value counts."""
    indents = {"initial_indent": label, "subsequent_indent": " " * len(label)}
    return textwrap.TextWrapper(_WIDTH, **indents, drop_whitespace=False, break_on_hyphens=False).wrap(code)  # type: ignore[arg-type]


def _wrapped(label: str, words: str, indent: str = "") -> list[str]:
    indent = indent or " " * len(label)
    return textwrap.wrap(
        one_line(words),
        _WIDTH,
        initial_indent=label,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _ranges(lines: Sequence[int]) -> str:
    starts = [line for line in lines if line - 1 not in lines]
    ends = [line for line in lines if line + 1 not in lines]
    ranges = [f"{start}-{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)]
    return ", ".join(ranges[:_RANGES_SHOWN]) + (", …" if len(ranges) > _RANGES_SHOWN else "")
