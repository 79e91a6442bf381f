"""One flaky input's cause, outputs and tally, as lines."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from fuzzeval.engine.model.suite import Finding
from fuzzeval.engine.safe_text import plural
from fuzzeval.engine.triage.model import FACTOR_NAMES, NO_PROOF, FlakyDiagnosis
from fuzzeval.tui.tabs.triage.case import InputDiagnosis
from fuzzeval.tui.text.figures import bar, input_of
from fuzzeval.tui.text.plain import differing_part
from fuzzeval.tui.text.styled import Line, at_most, chop, fit, labelled, paragraph, prose, wrap
from fuzzeval.tui.text.verdicts import value_rows

_INDENT = 8
_OUTPUT_ROWS = 12
_MOST_OUTCOMES = 50


def _proof(found: FlakyDiagnosis, available: int) -> list[Line]:
    if not found.proof:
        return wrap(NO_PROOF, "muted", available)
    lines = wrap("The output, with one factor varied at a time:", "muted", available)
    for changed, verdict, tone in ((True, "~ changes with", "number bold"), (False, "= holds with", "good")):
        if names := [FACTOR_NAMES.get(name, name) for name, shown in found.proof.items() if shown == changed]:
            lines += labelled(verdict, wrap(" · ".join(names), "", available - 15), 15, tone)
    if not found.proof.get(found.cause):
        lines += wrap("It did not vary this time, so the cause is not proved.", "warn", available)
    return lines


def cause_lines(
    finding: Finding, affected: str, case: InputDiagnosis[FlakyDiagnosis], waiting: str, width: int
) -> list[Line]:
    available, found = width - _INDENT - 1, case.found
    lines = labelled(" cause", chop([(f"~ {finding.cause}", "number bold"), (f"  {affected}", "")], available), _INDENT)
    given = [(input_of(found or finding), "bold")]
    lines += labelled(
        " input", value_rows([*given, ("  the smallest found" if found else "", "muted")], available), _INDENT
    )
    if found:
        lines += labelled(" proof", _proof(found, available), _INDENT)
        lines += prose("where", found.divergence, "", width, _INDENT)
    elif not case.trouble:
        lines += prose("proof", waiting, "accent", width, _INDENT)
    return lines + labelled("", wrap(f"✗ {case.trouble}", "bad", available) if case.trouble else [], _INDENT)


def output_lines(outputs: Sequence[str], width: int) -> list[Line]:
    """The first two, side by side."""
    pair, available = outputs[:2], (width - 5) // 2
    at, tail = differing_part(pair)
    # Start near the first difference, which in a long output would otherwise be out of sight.
    start = at - available // 2 if at > 2 * available else 0
    columns: list[list[Line]] = []
    for title, text in zip(("one run", "another"), pair, strict=False):
        end, most = len(text) - tail, available * (_OUTPUT_ROWS + 1)
        marked = [
            (("…" if start else "") + text[start:at], ""),
            (text[at:end][:most], "number bold underline"),
            (text[end:][:most], ""),
        ]
        columns.append([[(title, "muted")], *at_most(chop(marked, available), _OUTPUT_ROWS, available)])
    if len(columns) < 2:
        return labelled("", columns[0], 1) if columns else []
    lines: list[Line] = [
        [(" ", ""), *fit(left or [], available), (" │ ", "faint"), *(right or [])]
        for left, right in zip_longest(*columns)
    ]
    return [*lines, [], [(f" They part at character {at + 1:,}.", "muted")]]


def tally_lines(case: InputDiagnosis[FlakyDiagnosis], runs: int, width: int) -> list[Line]:
    if not case.runs:
        text = f"Press b to run the input {runs} times with its cause varied, and count the outcomes."
        return paragraph(text, "muted", width)
    done = case.counts.total()
    mark = ("▶ ", "accent") if case.running else ("■ Stopped: ", "warn") if done < case.runs else ("", "")
    lines: list[Line] = [[mark, (plural(len(case.counts), "outcome"), "bold"), (f" in {done} of {case.runs} runs", "")]]
    for output, count in case.counts.most_common(_MOST_OUTCOMES):
        lines.append([(f"{count:>4} ", "bold"), *bar(count, done, 12, "number"), (f" {output}", "string")])
    return labelled("", lines, 1)
