"""The summary that `certify` prints, as text or as JSON."""

from __future__ import annotations

import dataclasses
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fuzzeval.engine.certify.certificate import Certificate
from fuzzeval.engine.certify.confidence import FIELD
from fuzzeval.engine.certify.evaluation import FULL, NO_SELECTION
from fuzzeval.engine.certify.selector import LOWEST
from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.sessions.certify.studies import Study
from fuzzeval.sessions.certify.wording import METHOD_HEADINGS, method_rows, methods_caption
from fuzzeval.tui.cli.output import columns, command_line, isolation_words, listed

_WIDTH = 79


@dataclass(frozen=True, slots=True)
class CertifySummary:
    """The results of `certify`, ready to print."""

    study: Study
    certificate: Certificate
    session: str
    isolation: str
    out: str

    def document(self) -> dict[str, Any]:
        study, certificate = self.study, self.certificate
        selector, found = certificate.selector, certificate.calibration
        full, everything = certificate.methods[FULL], certificate.methods[NO_SELECTION]
        return {
            "target_met": found.best is not None,
            "threshold": selector.threshold,
            "bound": selector.bound,
            "fdr": full.fdr and full.fdr.mean,
            "efficiency": full.efficiency and full.efficiency.mean,
            "violation_share": full.violation_share,
            "not_met_share": full.not_met_share,
            "no_selection_fdr": everything.fdr and everything.fdr.mean,
            "smallest_bound": found.nearest and min(1.0, found.nearest.bound),
            "lowest_target": certificate.lowest_target,
            "fuzzeval_score": certificate.fuzzeval_score,
            "mean_pass_rate": certificate.mean_pass_rate,
            "meaning": " ".join(certificate.meaning),
            "methods": {
                name: {key: value for key, value in dataclasses.asdict(outcome).items() if key != "points"}
                for name, outcome in certificate.methods.items()
            },
            "probes": [probe._replace(threshold=max(probe.threshold, LOWEST))._asdict() for probe in found.probes],
            "model": study.model,
            **dataclasses.asdict(study.protocol),
            "passes_needed": certificate.passes_needed,
            "tasks": len(study.tasks),
            "samples": sum(map(len, study.tasks.values())),
            "left_out": study.left_out,
            "unscored": study.unscored,
            "session": self.session,
            "isolation": self.isolation,
            "out": self.out,
        }

    def describe(self) -> Iterator[str]:
        study, certificate, protocol = self.study, self.certificate, self.study.protocol
        for title, faults in (
            ("Left out, since they give no labels:", study.left_out),
            ("Without a score, so their samples rank lowest:", study.unscored),
        ):
            yield from listed(title, [f"{task_id}: {fault}" for task_id, fault in faults.items()])
        yield from columns([METHOD_HEADINGS, *method_rows(certificate)])
        yield from textwrap.wrap(methods_caption(certificate), _WIDTH)
        yield ""
        for paragraph in certificate.meaning:
            yield from textwrap.wrap(paragraph, _WIDTH)
        yield ""
        samples = plural(sum(map(len, study.tasks.values())), "sample")
        yield f"Samples    {samples} of {one_line(study.model)}, for {plural(len(study.tasks), 'task')}"
        yield f"Score      {one_line(protocol.score.removeprefix(FIELD))}"
        yield (
            f"Label      entailed at alpha {protocol.target.alpha:g}: "
            f"passes {certificate.passes_needed:,} of {protocol.tests:,} drawn tests"
        )
        entailed, passing = percent(certificate.fuzzeval_score), percent(certificate.mean_pass_rate)
        yield f"FuzzEval   {entailed}% entailed; mean pass rate {passing}%"
        yield f"Seed       {protocol.seed}"
        yield f"Isolation  {isolation_words(self.isolation)}"
        yield f"Selector   {one_line(self.out)}"
        yield f"Browse     {one_line(command_line('open', self.session))}, then press 7"
