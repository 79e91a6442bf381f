"""What the debuggers show, and what a remedy is measured by."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Finding, FindingKind, Tally

BUDGET_FACTOR = 10
LEAST_KEPT = 0.5  # of the core tests, by a remedy that is safe or recommended
_FEW_LEFT, _SMALL_SHARE, _RARE = 2, 0.1, 0.01
NO_PROOF = (
    "It varies between runs. No factor of a whole program can be varied alone, so the cause is read off its code."
)
FACTOR_NAMES = {
    "hash-order": "hash seed",
    "random": "random seed",
    "clock": "clock",
    "state": "earlier calls",
    "address": "addresses",
    "process": "the process id",
    "threads": "the threads' timing",
}


class TimeoutCause(StrEnum):
    """Why a call did not finish."""

    NEVER_ENDS = "never ends"
    TOO_SLOW = "too slow"
    TOO_MUCH_MEMORY = "too much memory"
    STUCK_IN_C = "stuck in one C call"
    TOO_DEEP = "recurses too deeply"
    BLOCKED = "waits for something"
    CRASHES = "crashes"
    OVERFLOWS = "overflows"
    PANICS = "panics"
    UNSAFE = "trips a sanitizer"


class StackFrame(NamedTuple):
    """One frame of the stack at the moment when a call was stopped."""

    function: str
    line: int
    variables: dict[str, str]  # each value as short text
    repeats: int = 1  # how many like frames of a deep recursion this one stands for


class Step(NamedTuple):
    """The state just before a line runs."""

    number: int  # counts the lines run so far, so a jump shows where the recording has a gap
    function: str
    line: int
    depth: int
    variables: dict[str, str]


class Sized(NamedTuple):
    """An input, with the size of the argument that drives its cost."""

    input: str
    kwargs: str
    size: float
    steps: int
    finished: bool


@dataclass(frozen=True, slots=True)
class TimeoutDiagnosis:
    """Why one input costs too much, with the evidence."""

    cause: TimeoutCause
    evidence: tuple[str, ...]  # sentences, the main one first
    step_limit: int
    line: int  # the line to blame
    heat: dict[int, int] = field(default_factory=dict)  # how often each line ran, plus the steps priced on it
    stack: tuple[StackFrame, ...] = ()  # at the cut-off, outermost first
    window: tuple[Step, ...] = ()  # the first lines run and the last
    driver: str = ""  # such as "n" or "len(items)"; empty if no one argument decides the cost
    growth: str = ""  # such as "1.8^n" or "n^2"
    curve: tuple[Sized, ...] = ()  # by size
    boundary: tuple[Sized, Sized] | None = None  # the nearest input that finishes, and the first that does not


@dataclass(frozen=True, slots=True)
class Rerun:
    """The state of a run under a larger budget. The last one has an `outcome`."""

    steps: int
    step_limit: int
    heat: dict[int, int]
    secs: float
    outcome: str = ""  # a sentence
    output: str = ""  # if it finished


@dataclass(frozen=True, slots=True)
class Preview:
    """What a constraint would do to the inputs that are known. Each pair is how many it excludes, and of how many."""

    constraint: str
    timeouts: tuple[int, int] = (0, 0)
    tests: tuple[int, int] = (0, 0)
    seeds: tuple[int, int] = (0, 0)
    arcs: tuple[int, int] = (0, 0)  # whose first input it excludes; fuzzing again may find them another way
    error: str = ""  # why the constraint cannot be used


@dataclass(frozen=True, slots=True)
class Effect:
    """What came of fuzzing a task with a remedy, under another seed."""

    tally: Tally
    works: bool  # the finding is gone, or nearly
    arcs_lost: int
    core_tests_kept: float  # as a share of those from before; above 1 if the suite grew


@dataclass(frozen=True, slots=True)
class Proposal:
    """A constraint or a larger budget that would remove a task's timeouts."""

    preview: Preview  # its constraint is empty when only the budget is to change
    step_limit: int = 0  # a larger budget per input, where the seeds themselves need one
    effect: Effect | None = None  # until it has been tried
    safe: bool = False  # it works, admits every seed, lost no arc and kept half of the core tests

    def applied_to(self, decision: Decision) -> Decision:
        return decision.constrained(self.preview.constraint, self.step_limit)


@dataclass(frozen=True, slots=True)
class Remedy:
    """One way to deal with a task's timeouts or its flaky inputs."""

    name: str  # its sort, such as "constraint", "unordered", "pin-seed", "drop" or "skip"
    label: str  # for a menu
    decision: Decision  # the task's decision with this remedy added
    safe: bool = False  # it weakens no suite, and no right program can fail because of it
    may_fail_right_programs: bool = False
    may_pass_wrong_programs: bool = False  # it loosens how tests that the task has are compared
    effect: Effect | None = None  # None until it has been tried, and for "drop" and "skip", which need no trial


@dataclass(frozen=True, slots=True)
class FlakyDiagnosis:
    """Why one input's output varies."""

    cause: str
    input: str  # the smallest found that varies for this cause
    kwargs: str
    outputs: tuple[str, ...]  # the distinct ones seen
    proof: dict[str, bool]  # for each factor, whether changing it alone changed the output; empty if none can be
    line: int  # where two runs first differ; 0 if unknown
    divergence: str  # a sentence on what differs there


def excluded(tally: Tally, kind: FindingKind) -> int:
    """How many inputs a finding of this kind kept from being tests."""
    return tally.timeouts if kind is FindingKind.TIMEOUT else tally.dropped


def is_cleared(tally: Tally, findings: Sequence[Finding], kind: FindingKind, before: Tally | None) -> bool:
    """Whether no flaky input is left, or nine in ten of the generated timeouts are gone.

    If the figures from before are not known, the timeouts must be a handful, or be rare and cheap.
    """
    if kind is FindingKind.FLAKY:
        return not tally.dropped
    timeouts = [finding for finding in findings if finding.kind is kind]
    generated = tally.timeouts - sum(finding.seed for finding in timeouts)
    if before:
        return generated <= _SMALL_SHARE * before.timeouts
    is_cheap = tally.wasted_steps <= _SMALL_SHARE * tally.steps and not any(map(outlasts_watchdog, timeouts))
    return generated <= _FEW_LEFT or (is_cheap and generated <= _RARE * tally.execs)


def outlasts_watchdog(finding: Finding) -> bool:
    """Such an input takes time without taking steps, so it cost more than its steps say."""
    return finding.cause in ("cpu", "blocked")


def best(remedies: Sequence[Remedy]) -> Remedy:
    """The one to recommend among all that fit a finding, once they have been tried.

    It is never one that can change a verdict for the worse. Of those that work and lose no arc, it is the most fitting,
    unless another keeps a tenth more of the core tests. If none works, the inputs are left out or the task skipped.
    """
    kept = {
        place: effect.core_tests_kept
        for place, remedy in enumerate(remedies)
        if (effect := remedy.effect) and effect.works and not effect.arcs_lost
        if not (remedy.may_fail_right_programs or remedy.may_pass_wrong_programs)
    }
    if kept and (most := max(kept.values())) >= LEAST_KEPT:
        return next(remedies[place] for place, share in kept.items() if share >= 0.9 * most)
    return next(remedy for remedy in remedies if remedy.name in ("drop", "skip"))
