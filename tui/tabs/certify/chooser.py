"""The dialog in which a model and a score are chosen."""

from __future__ import annotations

from collections.abc import Sequence

from fuzzeval.engine.certify.confidence import FIELD, MEANINGS
from fuzzeval.sessions.certify.studies import Offer
from fuzzeval.tui.screens.dialogs import TableChooser
from fuzzeval.tui.widgets.table import Column, Table


class ScoreChooser(TableChooser[Offer]):
    """A dialog for choosing a model and a score."""

    def __init__(self, offers: Sequence[Offer]) -> None:
        super().__init__()
        columns: list[Column[Offer]] = [
            Column("model", 8, lambda offer: [(offer.model, "")], up_to=24),
            Column("score", 9, lambda offer: [(offer.score.removeprefix(FIELD), "name")], up_to=20),
            Column("labelled", 8, lambda offer: [("✓", "good")] if offer.study_id else []),
            Column("", 10, lambda offer: [(MEANINGS.get(offer.score, "a field of the samples"), "muted")], grow=1),
        ]
        self._table = Table(
            columns,
            key=lambda offer: offer,
            text=lambda offer: f"{offer.model} {offer.score}",
            id="scores",
            verb="Certify",
            empty="These samples give no score. It takes token log-probabilities, a numeric field, or several samples "
            "of each task. `fuzzeval-tui generate` makes such samples.",
        )
        self._table.set_rows(offers)
