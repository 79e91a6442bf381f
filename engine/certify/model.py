"""What is asked of a certification, and what is known of each sample."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.grade import Failure

SCORE_TESTS = 50
SMALL_TESTS = 21  # for SCG-small: the first of the label block


class DrawBlock(StrEnum):
    """The purpose of a block of drawn tests. Each has its own seed, so no test serves two purposes."""

    LABEL = "label"
    EVALUATION = "evaluation"
    SCORE = "score"
    AGREEMENT = "agreement"  # inputs only, drawn without the reference, as they must be when a selector is used


@dataclass(frozen=True, slots=True)
class RiskTarget:
    """The error rates that a certification must stay within."""

    fdr: float = 0.3  # eps_S: the most that the share of wrong samples among the accepted may be
    alpha: float = 0.35  # a sample is right if it passes a fresh test with chance 1 - alpha or more
    label_error: float = 0.05  # eps_E
    delta: float = 0.1  # delta_S: the chance that the calibration misleads

    def __post_init__(self) -> None:
        for name in ("fdr", "alpha", "label_error", "delta"):
            if not 0 < getattr(self, name) < 1:
                raise InputError(f"--{name.replace('_', '-')} is {getattr(self, name)}. Give a number between 0 and 1.")
        if self.label_error >= self.fdr:
            raise InputError(
                f"A target of {self.fdr:g} can never be met, since the labels alone may be wrong {self.label_error:g} "
                "of the time. Raise --fdr or lower --label-error."
            )


@dataclass(frozen=True, slots=True)
class CertifySettings:
    """The settings of a certification, which are all fixed before any label is seen."""

    score: str
    target: RiskTarget = RiskTarget()
    tests: int = 150  # in the label block, and in the evaluation block
    splits: int = 50
    seed: int = 0

    def size(self, block: DrawBlock) -> int:
        return self.tests if block in (DrawBlock.LABEL, DrawBlock.EVALUATION) else SCORE_TESTS


class ScoredSample(NamedTuple):
    """One sample's score and test results."""

    id: int
    score: float  # higher is more confident; minus infinity if it has no code or no readable score
    label_passes: int
    small_passes: int
    evaluation_passes: int | None  # None if no split tests this sample
    is_reference: bool  # its text is the reference's
    base_passed: bool


class Marked(NamedTuple):
    """A job's event: how one program did on one block."""

    key: str
    block: DrawBlock
    marks: str  # a 1 or a 0 for each test; for `agreement`, the fingerprint of each output
    failure: Failure | None  # the simplest


class Undrawn(NamedTuple):
    """A job's event: this block of tests cannot be drawn for the task."""

    block: DrawBlock
    reason: str
