"""What goes into fuzzing a task, and what comes out."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from fuzzeval.engine.guest.values.oracles import NO_TOLERANCE, Tolerance
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, Parts
from fuzzeval.engine.model.task import Test, Tier

# A step from one line to another. As in coverage.py, a negative number is the entry to or exit from a function.
# For a reference that is driven, it is a line that a block begins on, twice.
Arc = tuple[int, int]


def arc_text(arc: Arc) -> str:
    start, end = arc
    return f"→{end}" if start == end else f"{start if start > 0 else 'entry'}→{end if end > 0 else 'exit'}"


@dataclass(frozen=True, slots=True)
class Settings:
    """The target, the budgets and the seed for fuzzing a task."""

    target: int = 600
    max_execs: int = 60_000
    time_budget_s: float = 90.0
    seed: int = 0
    depth: int = 1  # multiplies the inputs that are explored for each one that is kept


class Status(StrEnum):
    """Where the fuzzing of a task stands, or how it ended."""

    PENDING = "pending"
    FUZZING = "fuzzing"
    OK = "ok"  # the target was reached
    EXHAUSTED = "exhausted"  # no new input turns up any more
    BUDGET = "budget"  # executions, steps or time ran out
    NO_SEEDS = "no_seeds"
    ERROR = "error"
    SKIPPED = "skipped"

    @property
    def finished(self) -> bool:
        return self not in (Status.PENDING, Status.FUZZING)


class Phase(StrEnum):
    """What a worker is doing for a task, in the order in which these happen."""

    LOADING = "loading"
    BUILDING = "building"
    SEEDING = "running base tests"
    SEARCHING = "searching"
    REPEATING = "repeating the search"  # after the watchdog has killed it
    MUTANTS = "killing mutants"
    RECHECKING = "rechecking"
    COMPARING = "comparing solutions"
    EXAMPLES = "checking examples"
    LARGE = "making large tests"
    GRADING = "grading"
    DISPUTES = "looking for disputes"


class OracleKind(StrEnum):
    """How two values are compared."""

    EXACT = "exact"
    APPROX = "approx"
    UNORDERED = "unordered"
    TRUTHY = "truthy"
    CUSTOM = "custom"


@dataclass(frozen=True, slots=True)
class Comparison:
    """Which parts of a task's outcomes count, how they are compared, and why."""

    oracle: OracleKind = OracleKind.EXACT
    reason: str = ""
    tolerance: Tolerance = NO_TOLERANCE
    checker: str = ""
    parts: Parts = NO_PARTS


class FindingKind(StrEnum):
    """The kinds of problem that fuzzing finds in a reference."""

    # Excluded for its cost: the cause is steps, cpu, blocked, memory, recursion or crash. Or for breaking a compiled
    # reference: overflow, panic or sanitizer.
    TIMEOUT = "timeout"
    FLAKY = "flaky"  # the cause is hash-order, random, clock, state, address, process or threads


@dataclass(frozen=True, slots=True)
class Finding:
    """An input that did not become a test, or whose variation only an oracle absorbs."""

    kind: FindingKind
    cause: str
    input: str
    detail: str  # one sentence for a person
    kwargs: str = ""
    line: int = 0  # the reference's hot line, if known
    execs: int = 0  # the execution that found it
    steps: int = 0  # what it cost before it was cut off
    seed: bool = False  # the input comes from the base tests
    outputs: tuple[str, ...] = ()  # the differing outputs of a flaky input


@dataclass(frozen=True, slots=True)
class CorpusEntry:
    """An input that was kept for mutation, with how it was found."""

    input: str
    output: str
    execs: int  # the execution that found it
    parent: int | None  # the position in the corpus of the entry it was mutated from; None for a seed
    reason: str  # why it was kept: "seed", "new branch", "new loop count" or "new comparison"
    arcs: tuple[Arc, ...] = ()  # those that no earlier entry reached, by coverage.py
    kwargs: str = ""


class Point(NamedTuple):
    """The totals after some number of executions."""

    execs: int
    tests: int
    corpus: int
    arcs: int


@dataclass(frozen=True, slots=True)
class Structure:
    """What coverage.py says could be reached in a reference."""

    statements: tuple[int, ...] = ()
    arcs: tuple[Arc, ...] = ()  # a line that two or more of these leave is a branch
    on_import: tuple[Arc, ...] = ()  # taken by loading the module; in neither `arcs` nor any count


class Fact(NamedTuple):
    """One thing that is known of a task's core inputs."""

    place: str  # such as "n" or "items[i]"
    holds: str
    origin: str  # "seeds", "type hints", "prompt", "reference", "contract", "solutions", "decision" or "in doubt"


class Mutant(NamedTuple):
    """A small wrong change to the reference, and the test that tells the two apart."""

    line: int
    change: str
    killed_by: str = ""  # that test's tier, the surest that does; empty for a survivor
    input: str = ""
    kwargs: str = ""


@dataclass(frozen=True, slots=True)
class Trail:
    """How a task's search went: enough to draw it, live or afterwards, at any point in time."""

    structure: Structure = Structure()
    corpus: tuple[CorpusEntry, ...] = ()
    timeline: tuple[Point, ...] = ()  # ascending in `execs`
    findings: tuple[Finding, ...] = ()  # capped per cause; `Tally` has the whole counts
    domain: tuple[Fact, ...] = ()
    mutants: tuple[Mutant, ...] = ()

    @property
    def reached(self) -> set[Arc]:
        return {arc for entry in self.corpus for arc in entry.arcs}


@dataclass(frozen=True, slots=True)
class Tally:
    """A task's counts so far."""

    tests: int = 0
    execs: int = 0
    seeds: int = 0
    corpus: int = 0
    arcs: int = 0
    arcs_total: int = 0
    rejected: int = 0  # inputs on which the reference raised
    timeouts: int = 0
    flaky: dict[str, int] = field(default_factory=dict)
    rechecked: int = 0  # the inputs among which the flaky ones were found
    dropped: int = 0  # flaky inputs that the oracle does not absorb
    doubted: int = 0  # inputs that are no tests because another trusted solution, or the checker, disagrees
    mutants: int = 0
    killed: int = 0
    steps: int = 0  # spent on generated inputs
    wasted_steps: int = 0  # of those, on the timeouts
    step_limit: int = 0  # for one input
    step_budget: int = 0  # for all of them
    secs: float = 0.0
    contradicted: int = 0  # the examples in the prompt for which the reference gives another answer
    left_out: list[str] = field(default_factory=list)  # the project's tests that the reference fails in a jail


@dataclass(frozen=True, slots=True)
class Progress:
    """A few of these a second come from a task that is still being fuzzed. Each replaces the one before."""

    tally: Tally
    trail: Trail


@dataclass(frozen=True, slots=True)
class Suite:
    """The end of a task's fuzzing."""

    status: Status
    reason: str = ""  # why the suite is short, or what is wrong with the task; empty when all is well
    tests: tuple[Test, ...] = ()
    oracle: OracleKind = OracleKind.EXACT
    oracle_reason: str = ""
    tolerance: Tolerance = NO_TOLERANCE
    checker: str = ""  # for `custom`: source of `accepts(output, *args)`, which sees the reference's names
    tally: Tally = field(default_factory=Tally)
    trail: Trail = Trail()
    parts: Parts = NO_PARTS
    large: tuple[Test, ...] = ()  # Each input is a recipe, and a long output is a digest. No count includes them.

    @property
    def all_tests(self) -> tuple[Test, ...]:
        return self.tests + self.large

    def with_tests(self, tests: Collection[Test]) -> Suite:
        """With these in place of `all_tests`."""
        large = tuple(test for test in tests if test.tier is Tier.LARGE)
        return replace(self, tests=tuple(test for test in tests if test.tier is not Tier.LARGE), large=large)

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.oracle, self.oracle_reason, self.tolerance, self.checker, self.parts)
