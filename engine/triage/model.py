"""What the debuggers show."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from fuzzeval.engine.model.decision import Decision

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
class Proposal:
    """A constraint or a larger budget that would remove a task's timeouts."""

    preview: Preview  # its constraint is empty when only the budget is to change
    step_limit: int = 0  # a larger budget per input, where the seeds themselves need one
    # From fuzzing within it under another seed; None until that has been tried.
    timeouts_left: int | None = None
    arcs_lost: int | None = None
    safe: bool = False  # it admits every seed, removed nine timeouts in ten, lost no arc and kept half of the tests

    def applied_to(self, decision: Decision) -> Decision:
        return decision.constrained(self.preview.constraint, self.step_limit)


@dataclass(frozen=True, slots=True)
class Remedy:
    """One way to deal with a flaky reference."""

    name: str  # "unordered", "tolerance", "pin-seed", "pin-clock", "isolate", "pins", "drop" or "skip"
    label: str  # for a menu
    decision: Decision  # the task's decision with this remedy added
    safe: bool  # no test is lost and no right program can fail because of it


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
    remedies: tuple[Remedy, ...]  # the most fitting first; editing the reference is always possible too
