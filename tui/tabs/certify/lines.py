"""What the Certify tab draws."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from fuzzeval.engine.certify.model import RiskTarget, ScoredSample
from fuzzeval.engine.certify.selector import LOWEST
from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import plural
from fuzzeval.tui.text.figures import input_of
from fuzzeval.tui.text.styled import Line, fit, paragraph, spread
from fuzzeval.tui.widgets.chart import KEY_GAP_S, Chart
from fuzzeval.tui.widgets.table import Column

if TYPE_CHECKING:
    from fuzzeval.engine.certify.certificate import Certificate
    from fuzzeval.sessions.certify.studies import Labelled, Study
    from fuzzeval.tui.widgets.plot import Plot

SHOWS: dict[str, Callable[[Certificate, ScoredSample], bool]] = {
    "": lambda certificate, entry: True,
    "accepted": lambda certificate, entry: certificate.selector.accepts(entry.score),
    "accepted in error": lambda certificate, entry: (
        certificate.selector.accepts(entry.score) and not certificate.entails(entry)
    ),
    "abstained on": lambda certificate, entry: not certificate.selector.accepts(entry.score),
}


def _score(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1000 else f"{value:.2g}" if abs(value) < 1e300 else "none"


def sample_columns(current: Callable[[], Certificate | None]) -> list[Column[Labelled]]:
    def decision(row: Labelled) -> Line:
        certificate = current()
        accepted = certificate and certificate.selector.accepts(row.entry.score)
        return [("● accept", "accent") if accepted else ("○ abstain", "muted")]

    def label(row: Labelled) -> Line:
        certificate = current()
        mark = ("✓ ", "good") if certificate and certificate.entails(row.entry) else ("✗ ", "bad")
        return [mark, (f"{row.entry.label_passes:>3}/{certificate and certificate.protocol.tests}", "")]

    def failure(row: Labelled) -> Line:
        return [(input_of(row.failure), "muted")] if row.failure else []

    return [
        Column("task", 10, lambda row: [(row.task_id, "")], lambda row: row.task_id, up_to=24),
        Column("#", 1, lambda row: [(str(row.number), "muted")], right=True, up_to=6),
        Column("score", 7, lambda row: [(_score(row.entry.score), "")], lambda row: -row.entry.score, right=True),
        Column("selector", 9, decision),
        Column("label", 9, label, lambda row: row.entry.label_passes, up_to=13),
        Column("fails on", 8, failure, grow=1, spare=1),
    ]


def heading_lines(
    study: Study | None, certificate: Certificate | None, target: RiskTarget, doing: str, width: int
) -> list[Line]:
    if study is None or certificate is None:
        return []
    aim: Line = [(" target ", "muted"), (f"◂ {100 * target.fdr:g}% ▸  ", "accent bold")]
    if best := certificate.calibration.best:
        aim += [
            ("✓ met", "good bold"),
            ("  score ≥ ", "muted"),
            (f"{best.threshold:.10g}" if best.threshold > LOWEST else "none", "bold"),
        ]
        aim += [("  accepts ", "muted"), (f"{percent(best.accepted / certificate.calibration.tasks)}%", "bold")]
        aim += [("  FDR ≤ ", "muted"), (f"{percent(best.bound)}%", "bold")]
    else:
        aim += [("✗ not met", "bad bold"), ("  it abstains on everything", "muted")]
        if certificate.lowest_target:
            aim += [("; the lowest met is ", "muted"), (f"{certificate.lowest_target:.0%}", "bold")]
    about = (
        f"  {study.protocol.score.removeprefix('field:')}  {plural(len(study.tasks), 'task')}  alpha {target.alpha:g}"
    )
    note = (f"{doing} ", "accent") if doing else ("↻ stale: press n " if study.stale else "", "warn")
    return [spread([(f" {study.model}", "bold"), (about, "muted")], [note], width), aim]


def meaning_lines(study: Study, certificate: Certificate, width: int) -> list[Line]:
    paragraphs = [(text, "") for text in certificate.meaning]
    if certificate.protocol.target != study.protocol.target:
        moved = "You have moved the target with the labels in view. Confirm it on new tasks before you rely on it."
        paragraphs.append((moved, "warn"))
    paragraphs += [(f"{task_id} is left out: {reason}.", "muted") for task_id, reason in study.left_out.items()]
    paragraphs += [(f"{task_id} has no score: {reason}.", "muted") for task_id, reason in study.unscored.items()]
    return [line for text, tone in paragraphs for line in paragraph(text, tone, width)]


def method_lines(certificate: Certificate, width: int) -> list[Line]:
    from fuzzeval.sessions.certify.wording import METHOD_HEADINGS, method_rows, methods_caption

    rows = [METHOD_HEADINGS, *method_rows(certificate)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    gap = 2 if sum(widths) + 2 * len(widths) <= width else 1
    widths = [own + gap for own in widths]
    tones = ["muted", *[""] * (len(rows) - 2), "bold"]
    lines = [
        [
            (" ", ""),
            *(span for cell, available in zip(row, widths, strict=True) for span in fit([(cell, tone)], available)),
        ]
        for row, tone in zip(rows, tones, strict=True)
    ]
    return [*lines, *paragraph(methods_caption(certificate), "muted", width)]


class RiskChart(Chart["Certificate | None"]):
    """A chart of risk against efficiency."""

    LABEL_WIDTH = 4

    def __init__(self) -> None:
        super().__init__(
            None,
            id="risk",
            help="Lowering the threshold accepts more samples (to the right), and more of them are errors (solid). The "
            "dotted bound adds the doubt that few tasks and imperfect labels leave. ● is the threshold: the lowest "
            "tried whose bound is under the target. It is drawn for one sample of each task.",
        )
        self.set_footnote("FDR over the share accepted")

    def show_risk(self, certificate: Certificate) -> None:
        self._data = certificate
        self._schedule(KEY_GAP_S)

    def paint(self, plot: Plot, data: Certificate | None) -> None:
        if data is None:
            return
        tasks, best = data.calibration.tasks, data.calibration.best
        errors = [(probe.accepted / tasks, probe.errors / probe.accepted) for probe in data.curve]
        bounds = [(probe.accepted / tasks, min(1.0, probe.bound)) for probe in data.curve]
        top = min(1.0, math.ceil(5 * max(bounds[-1][1], 1.2 * data.protocol.target.fdr)) / 5)
        chosen = (best.accepted / tasks, best.bound) if best else None
        plot.draw_risk(errors, [point for point in bounds if point[1] <= top], data.protocol.target.fdr, chosen, top)
        legend: Line = [(" ▄▄ errors", "accent"), ("  ⠤⠤ bound", "warn"), ("  ⠤⠤ target", "muted")]
        self.show(lambda width: [legend + ([("  ● threshold", "good")] if best else [])])
