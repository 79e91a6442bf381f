"""A verification's header, its funnel, and one example's evidence, as lines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.percentages import percent
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.verify.model import ExampleVerdict
from fuzzeval.sessions.store.queries.examples import ExampleGroup, VerifyProgress
from fuzzeval.sessions.store.views import RunState
from fuzzeval.sessions.verify.summary import FUNNEL_HEADINGS, by_language, counts_of, funnel_of
from fuzzeval.tui.text.figures import short
from fuzzeval.tui.text.plain import clock
from fuzzeval.tui.text.styled import Line, Span, fit, labelled, prose, width_of
from fuzzeval.tui.text.verdicts import INDENT, comparison, value_rows
from fuzzeval.tui.widgets.bars import STATES, progress_line

VERDICTS: dict[str, Span] = {
    ExampleVerdict.KEPT: ("✓ kept", "good"),
    ExampleVerdict.REJECTED: ("✗ rejected", "bad"),
    ExampleVerdict.UNVERIFIED: ("? unverified", "warn"),
    ExampleVerdict.SKIPPED: ("- skipped", "muted"),
    ExampleVerdict.ERROR: ("! error", "bad bold"),
}
_SHADES = {
    ExampleVerdict.KEPT: "█",
    ExampleVerdict.UNVERIFIED: "▒",
    ExampleVerdict.REJECTED: "░",
    ExampleVerdict.SKIPPED: "·",
    ExampleVerdict.ERROR: "!",
}
_NAME, _CELL, _ROOMY_CELL, _ROOMY_WIDTH = 8, 7, 11, 120


def header_lines(name: str, progress: VerifyProgress, trouble: str, width: int) -> list[Line]:
    done, total = progress.done, progress.total
    state = RunState.FINISHED if done == total else RunState.RUNNING if progress.is_live else RunState.STOPPED
    figures: Line = [("  ", ""), STATES[state], (f" {clock(progress.elapsed_s)}  {done:,}/{total:,} ", "")]
    rate: Line = [(f"  {progress.per_s:,.1f}", ""), (" per s", "muted")] if progress.is_live and done < total else []
    lines = [progress_line(name, figures, (done, total), rate, width)]
    if nodes := node_line(progress):
        lines.append(nodes)
    notices = [(f"✗ Cannot read the session: {trouble}", "bad")] if trouble else []
    if progress.isolation == "none":
        notices.append(("! Isolation is none: the examples' code can reach your files and the network.", "bad"))
    if done < total and not progress.is_live:
        notices.append(("■ Stopped. Run the same verify command with --session to resume.", "warn"))
    return lines + [[(part, f"{tone} reverse") for part, _ in fit([(f" {text}", "")], width)] for text, tone in notices]


def node_line(progress: VerifyProgress) -> Line:
    """A cluster's nodes, each with its busy workers and its load."""
    nodes = defaultdict(list)
    for worker in progress.workers:
        nodes[worker.node].append(worker)
    line: Line = [(" nodes ", "muted")] if any(nodes) else []
    for name, own in nodes.items() if any(nodes) else ():
        load = f" {sum(bool(one.task_id) for one in own)}/{len(own)} busy {sum(one.cpu_percent for one in own):.0f}%  "
        line += [(name, "name"), (" refused  ", "bad") if own[0].refusal else (load, "")]
    return line


def funnel_lines(progress: VerifyProgress, width: int) -> list[Line]:
    by_title = {TITLES.get(name, name): groups for name, groups in by_language(progress.groups.values()).items()}
    if not by_title:
        return [[(" No example has an outcome yet.", "muted")]]
    by_title |= {"all": list(progress.groups.values())} if len(by_title) > 1 else {}
    cell = _ROOMY_CELL if width >= _ROOMY_WIDTH else _CELL
    available = width - _NAME - cell * len(FUNNEL_HEADINGS) - 9
    shown = (ExampleVerdict.KEPT, ExampleVerdict.UNVERIFIED, ExampleVerdict.REJECTED)
    legend: Line = [(f"{_SHADES[fate]} {fate}  ", VERDICTS[fate][1]) for fate in shown]
    if width_of(legend) > available + 2:
        legend = [
            (f"{_SHADES[fate]} {fate[: 4 if fate is ExampleVerdict.KEPT else 3]} ", VERDICTS[fate][1]) for fate in shown
        ]
    headings = "".join(f"{heading:>{cell}}" for heading in FUNNEL_HEADINGS)
    return [
        [(f"{'':{_NAME}}{headings}   rate ", "muted"), *legend],
        *(_funnel_row(name, groups, cell, available) for name, groups in by_title.items()),
    ]


def _funnel_row(name: str, groups: list[ExampleGroup], cell: int, available: int) -> Line:
    counts = counts_of(groups)
    numbers = [
        f"{number:,}" if len(f"{number:,}") < cell else short(number)
        for number in (counts["examples"], *funnel_of(groups).values())
    ]
    line: Line = [(f" {name:<{_NAME - 1}}", "bold"), ("".join(f"{number:>{cell}}" for number in numbers), "")]
    line.append((f" {percent(counts['kept'] / max(counts['examples'], 1)):>5}% ", "bold"))
    drawn = seen = 0
    for fate, shade in _SHADES.items():
        seen += counts[fate]
        cells = round(available * seen / max(counts["examples"], 1)) - drawn
        drawn += cells
        line.append((shade * cells, VERDICTS[fate][1]))
    return line


def evidence_lines(fate: str, outcome: Mapping[str, Any], width: int) -> list[Line]:
    available, evidence = width - INDENT - 1, dict(outcome["evidence"])

    def field(label: str, text: str | None, tone: str = "") -> list[Line]:
        return prose(label, str(text or ""), tone, width, INDENT)

    evidence.pop("verdict", None)  # The reason says it in words.
    stage = f"  at {outcome['stage']}" if fate != ExampleVerdict.KEPT else ""
    caught = f", by the {outcome['caught_by']} tests" if outcome["caught_by"] else ""
    verdict, tone = VERDICTS[fate]
    lines = labelled(" verdict", [[(verdict, f"{tone} bold"), (stage + caught, "muted")]], INDENT)
    lines += field("why", outcome["reason"])
    if given := evidence.pop("input", ""):
        lines += labelled(" input", value_rows([(readable(given), "bold")], available), INDENT)
    expected, actual = evidence.pop("expected", ""), evidence.pop("actual", "")
    lines += comparison(expected, actual, Verdict.WRONG, width) if actual else field("expected", expected)
    lines += field("from", " · ".join(filter(None, (evidence.pop("expected_from", ""), evidence.pop("quote", "")))))
    for finding in (*evidence.pop("findings", ()), *evidence.pop("lints", ())):
        lines += field(f"line {finding['line']}" if finding["line"] else finding["kind"], finding["message"], "bad")
    lines += field("strength", outcome["strength"])
    lines += field("tests", ", ".join(f"{number:,} {kind}" for kind, number in outcome["tests"].items()))
    lines += [line for doubt in outcome["doubts"] for line in field("doubt", doubt, "warn")]
    rest = "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in evidence.items())
    return lines + field("also", rest, "muted")
