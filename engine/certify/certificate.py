"""A whole certification from labelled samples, and what it means in plain words."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from fuzzeval.engine.certify import calibration
from fuzzeval.engine.certify.bounds import passes_needed
from fuzzeval.engine.certify.calibration import Calibration, LabelledSample, Probe, Ranking
from fuzzeval.engine.certify.evaluation import MethodResult, Tasks, evaluate, labelled, pick
from fuzzeval.engine.certify.model import CertifySettings, ScoredSample
from fuzzeval.engine.certify.selector import LOWEST, Selector
from fuzzeval.engine.percentages import percent

_MOST_POINTS = 200


@dataclass(frozen=True, slots=True)
class Certificate:
    """A selector, with its calibration, its evaluation and what it guarantees."""

    protocol: CertifySettings
    selector: Selector
    calibration: Calibration  # on all the tasks
    methods: dict[str, MethodResult]
    # From the highest threshold down; for display, since the guarantee covers only the thresholds tried.
    curve: tuple[Probe, ...]
    passes_needed: int
    fuzzeval_score: float  # the share of samples labelled entailed, averaged over tasks
    mean_pass_rate: float
    lowest_target: float | None
    meaning: tuple[str, ...]  # what is guaranteed, or why nothing is and what would help

    def entails(self, entry: ScoredSample) -> bool:
        return entry.label_passes >= self.passes_needed


def certify(tasks: Tasks, protocol: CertifySettings, model: str) -> Certificate:
    target = protocol.target
    items = labelled(pick(tasks, f"{protocol.seed} samples"), protocol)
    found, needed = (
        calibration.calibrate(items, target),
        passes_needed(protocol.tests, target.alpha, target.label_error),
    )
    selector = Selector(
        score=protocol.score,
        threshold=max(found.best.threshold, LOWEST) if found.best else None,
        bound=found.best.bound if found.best else None,
        fdr=target.fdr,
        alpha=target.alpha,
        label_error=target.label_error,
        delta=target.delta,
        tests=protocol.tests,
        seed=protocol.seed,
        model=model,
        tasks=len(tasks),
        samples_per_task=statistics.mode(map(len, tasks)),
    )
    lowest = calibration.lowest_target(items, target)
    return Certificate(
        protocol=protocol,
        selector=selector,
        calibration=found,
        methods=evaluate(tasks, protocol),
        curve=_curve(items, protocol),
        passes_needed=needed,
        fuzzeval_score=statistics.fmean(statistics.fmean(s.label_passes >= needed for s in task) for task in tasks),
        mean_pass_rate=statistics.fmean(statistics.fmean(s.label_passes for s in task) for task in tasks)
        / protocol.tests,
        lowest_target=lowest,
        meaning=_guarantee(found.best, protocol) if found.best else _shortfall(found, protocol, lowest),
    )


def _curve(items: list[LabelledSample], protocol: CertifySettings) -> tuple[Probe, ...]:
    ranking, target = Ranking(items), protocol.target
    thresholds = sorted(set(ranking.scores))
    chosen = thresholds[:: 1 + len(thresholds) // _MOST_POINTS]
    return tuple(ranking.probe(threshold, target.delta, target.label_error) for threshold in reversed(chosen))


def _guarantee(best: Probe, protocol: CertifySettings) -> tuple[str, ...]:
    target = protocol.target
    which = f"a sample whose score is {best.threshold:.10g} or more" if best.threshold > LOWEST else "every sample"
    return (
        f"Target met. Accept {which}.",
        f"With {100 * (1 - target.delta):g}% confidence, at most {percent(best.bound)}% of the samples accepted on "
        f"new tasks are wrong, where wrong means failing over {100 * target.alpha:g}% of freshly drawn tests.",
        "That holds for tasks like these, with the same model, prompt, sampling and score, and a target chosen "
        "beforehand. It promises nothing of any one sample.",
    )


def _shortfall(found: Calibration, protocol: CertifySettings, lowest: float | None) -> tuple[str, ...]:
    target, nearest = protocol.target, found.nearest
    assert nearest is not None
    words = [
        f"Target not met, so the selector abstains on everything. The best bound found is "
        f"{percent(min(1.0, nearest.bound))}%, against a target of {100 * target.fdr:g}%."
    ]
    rate, fewest = nearest.errors / nearest.accepted, calibration.fewest_tasks(target)
    more = calibration.tasks_needed(nearest.accepted / found.tasks, rate, target)
    if found.tasks < fewest:
        words.append(
            f"With distinct scores and no error it takes {fewest:,} tasks, and there are {found.tasks:,}. Add tasks."
        )
    elif more and target.label_error + rate < target.fdr:
        words.append(
            f"At the best threshold tried, {nearest.errors:,} of {nearest.accepted:,} samples are errors. At that "
            f"rate, about {max(more, found.tasks + 1):,} tasks would be enough; there are {found.tasks:,}."
        )
    else:
        words.append(
            f"At the best threshold tried, {nearest.errors:,} of {nearest.accepted:,} samples are errors, so more "
            "tasks are unlikely to help. It takes a score that ranks better, or a stronger model."
        )
    if lowest:
        words.append(
            f"These tasks would meet --fdr {lowest:g}. A target picked after seeing the labels needs new tasks "
            "before it is a guarantee."
        )
    return tuple(words)
