"""The selector beside its baselines, over random splits of the tasks."""

from __future__ import annotations

import math
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from fuzzeval.engine.certify.bounds import passes_needed
from fuzzeval.engine.certify.calibration import LabelledSample, calibrate
from fuzzeval.engine.certify.model import SMALL_TESTS, CertifySettings, ScoredSample
from fuzzeval.engine.errors import InputError

NO_SELECTION, FULL = "No selection", "SCG"
MEANINGS = {
    NO_SELECTION: "accepts everything",
    "SCG-EM": "a sample is right only if its text is the reference's",
    "SCG-manual": "accepts the top half",
    "SCG-H": "ignores that labels can be wrong",
    "SCG-small": f"labels from {SMALL_TESTS} drawn tests",
    "SCG-small (base)": "labels from the benchmark's own tests",
    FULL: "the full method, which the saved selector uses",
}
_CALIBRATION_SHARE = 0.8
_EVALUATION_RISK = 0.01

Sample = TypeVar("Sample")
Tasks = Sequence[Sequence[ScoredSample]]  # each task's samples
Method = Callable[[Sequence[ScoredSample]], float | None]  # to a threshold, or None if the target is not met


@dataclass(frozen=True, slots=True)
class Spread:
    """The mean and the spread of a figure over the splits."""

    mean: float
    sd: float
    p10: float
    p90: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Spread | None:
        if len(values) < 2:
            return cls(values[0], 0.0, values[0], values[0]) if values else None
        deciles = statistics.quantiles(values, n=10, method="inclusive")
        return cls(statistics.fmean(values), statistics.stdev(values), deciles[0], deciles[-1])


@dataclass(frozen=True, slots=True)
class MethodResult:
    """The results of one selection method over all the splits."""

    fdr: Spread | None  # over the splits in which it accepts something
    efficiency: Spread | None
    not_met_share: float
    violation_share: float
    points: tuple[tuple[float, float], ...]  # efficiency and FDR of each split in which it accepts something


def require_enough_tests(protocol: CertifySettings) -> None:
    target = protocol.target
    risk = min(_EVALUATION_RISK, target.label_error)
    if passes_needed(protocol.tests, target.alpha, risk) > protocol.tests:
        least = math.ceil(math.log(risk) / math.log(1 - target.alpha))
        raise InputError(
            f"{protocol.tests:,} tests can show no sample to be right at alpha {target.alpha:g}. "
            f"Give --tests {least} or more."
        )


def pick(tasks: Sequence[Sequence[Sample]], seed: str) -> list[Sample]:
    """One sample of each task, by a draw that sees no score and no label."""
    chance = random.Random(seed)
    return [chance.choice(samples) for samples in tasks]


def splits_of(tasks: Sequence[Sequence[Sample]], protocol: CertifySettings) -> list[tuple[list[Sample], list[Sample]]]:
    """Each split's samples to calibrate on and to test. Only their places count, so it can be asked before any run."""
    cut, splits = int(len(tasks) * _CALIBRATION_SHARE), []
    for number in range(protocol.splits):
        entries = pick(tasks, f"{protocol.seed} samples {number}")
        random.Random(f"{protocol.seed} split {number}").shuffle(entries)
        splits.append((entries[:cut], entries[cut:]))
    return splits


def labelled(entries: Sequence[ScoredSample], protocol: CertifySettings) -> list[LabelledSample]:
    needed = passes_needed(protocol.tests, protocol.target.alpha, protocol.target.label_error)
    return [LabelledSample(entry.score, entry.label_passes < needed) for entry in entries]


def _methods(protocol: CertifySettings) -> dict[str, Method]:
    target = protocol.target
    small = passes_needed(min(SMALL_TESTS, protocol.tests), target.alpha, target.label_error)

    def threshold(items: Sequence[LabelledSample], *, exact_labels: bool = False) -> float | None:
        best = calibrate(items, target, exact_labels=exact_labels).best
        return None if best is None else best.threshold

    methods: tuple[Method, ...] = (
        lambda _: -math.inf,
        lambda entries: threshold(
            [LabelledSample(one.score, not one.is_reference) for one in entries], exact_labels=True
        ),
        lambda entries: sorted(one.score for one in entries)[len(entries) // 2] if entries else None,
        lambda entries: threshold(labelled(entries, protocol), exact_labels=True),
        lambda entries: threshold([LabelledSample(one.score, one.small_passes < small) for one in entries]),
        lambda entries: threshold([LabelledSample(one.score, not one.base_passed) for one in entries]),
        lambda entries: threshold(labelled(entries, protocol)),
    )
    return dict(zip(MEANINGS, methods, strict=True))


def evaluate(tasks: Tasks, protocol: CertifySettings) -> dict[str, MethodResult]:
    """Every method sees the same splits and samples, and is judged on tests that none has seen."""
    needed = passes_needed(protocol.tests, protocol.target.alpha, _EVALUATION_RISK)
    splits = splits_of(tasks, protocol)

    def judged(method: Method) -> MethodResult:
        points, not_met = [], 0
        for calibration, test in splits:
            threshold = method(calibration)
            if threshold is None:
                not_met += 1
            if threshold is not None and (accepted := [one for one in test if one.score >= threshold]):
                errors = sum((one.evaluation_passes or 0) < needed for one in accepted)
                points.append((len(accepted) / len(test), errors / len(accepted)))
        fdrs = [fdr for _, fdr in points]
        efficiencies = [efficiency for efficiency, _ in points] + [0.0] * (len(splits) - len(points))
        violations = sum(fdr > protocol.target.fdr for fdr in fdrs)
        shares = (not_met / len(splits), violations / len(splits))
        return MethodResult(Spread.of(fdrs), Spread.of(efficiencies), *shares, tuple(points))

    return {name: judged(method) for name, method in _methods(protocol).items()}
