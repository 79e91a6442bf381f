"""The table of methods, which the command, the app and the report all show."""

from __future__ import annotations

from fuzzeval.engine.certify.certificate import Certificate
from fuzzeval.engine.certify.evaluation import Spread

METHOD_HEADINGS = ("method", "FDR", "p10–p90", "efficiency", "p10–p90", "not met", "over")


def _cells(spread: Spread | None) -> tuple[str, str]:
    if spread is None:
        return "n/a", ""
    return f"{100 * spread.mean:.1f} ±{100 * spread.sd:.1f}", f"{100 * spread.p10:.0f}–{100 * spread.p90:.0f}"


def method_rows(certificate: Certificate) -> list[tuple[str, ...]]:
    return [
        (
            name,
            *_cells(outcome.fdr),
            *_cells(outcome.efficiency),
            f"{100 * outcome.not_met_share:.0f}",
            f"{100 * outcome.violation_share:.0f}",
        )
        for name, outcome in certificate.methods.items()
    ]


def methods_caption(certificate: Certificate) -> str:
    protocol = certificate.protocol
    return (
        f"Percentages over {protocol.splits:,} random splits, each calibrating on 80% of the tasks: mean ± standard "
        "deviation. FDR is the share of accepted samples that are wrong, and efficiency the share accepted. The last "
        f"two count the splits where the target of {100 * protocol.target.fdr:g}% was not met, and where the FDR went "
        "over it."
    )
