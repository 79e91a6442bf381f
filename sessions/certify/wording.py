"""The table of methods, which the command, the app and the report all show."""

from __future__ import annotations

from fuzzeval.engine.certify.certificate import Certificate
from fuzzeval.engine.certify.evaluation import Spread
from fuzzeval.engine.percentages import percent

METHOD_HEADINGS = ("method", "FDR", "sd", "p10–p90", "efficiency", "sd", "p10–p90", "unmet", "over")


def _cells(spread: Spread | None) -> tuple[str, str, str]:
    """The deviation has a column to itself: written as mean ± sd, it would read as an interval that passes zero."""
    if spread is None:
        return "n/a", "", ""
    return percent(spread.mean), percent(spread.sd), f"{percent(spread.p10)}–{percent(spread.p90)}"


def method_rows(certificate: Certificate) -> list[tuple[str, ...]]:
    return [
        (
            name,
            *_cells(outcome.fdr),
            *_cells(outcome.efficiency),
            percent(outcome.not_met_share),
            percent(outcome.violation_share),
        )
        for name, outcome in certificate.methods.items()
    ]


def methods_caption(certificate: Certificate) -> str:
    protocol = certificate.protocol
    return (
        f"Percentages over {protocol.splits:,} random splits, each calibrating on 80% of the tasks: the mean, the "
        "standard deviation, and the 10th to 90th percentile. FDR is the share of accepted samples that are wrong, "
        "and efficiency the share accepted. The last two are the shares of splits where the target of "
        f"{100 * protocol.target.fdr:g}% was not met, and where the FDR went over it."
    )
