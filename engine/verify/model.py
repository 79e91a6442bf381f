"""What goes into verifying an example, and what comes out."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks.contests.judges import PLAIN, Judge


class Stage(StrEnum):
    """The stages that an example goes through."""

    EXTRACT = "extract"
    BUILD = "build"
    GENERATE = "generate"
    RUN = "run"
    AUDIT = "audit"


class Origin(StrEnum):
    """A kind of test."""

    GIVEN = "given"  # the row's own
    EXAMPLE = "example"  # from the instruction's text
    TEACHER = "teacher"
    EDGE = "edge"
    ADVERSARIAL = "adversarial"
    PROPERTY = "property"
    FUZZ = "fuzz"  # from fuzzing the reference
    HUNT = "hunt"  # from a search, which starts from those, for an input that breaks the program


KINDS = tuple(origin for origin in Origin if origin is not Origin.HUNT)  # to choose from; the hunt is one of the Checks


class Strength(StrEnum):
    """Where a test's expected value came from, the surest first."""

    REFERENCE = "reference"
    GIVEN = "given"
    EXAMPLE = "example"
    TEACHER = "teacher"
    SELF = "self"  # from the code under test, which proves nothing about its being right


class ExampleVerdict(StrEnum):
    """The verdict on an example."""

    KEPT = "kept"
    REJECTED = "rejected"
    UNVERIFIED = "unverified"  # nothing is known against it, and nothing for it
    SKIPPED = "skipped"  # its language is none of ours, or the row cannot be read
    ERROR = "error"  # the machine or the teacher failed, so the next run tries it again


@dataclass(frozen=True, slots=True)
class Example:
    """One training example: an instruction, a response, and any tests that come with it."""

    instruction: str
    response: str
    language: str = ""  # as the row spells it
    tests: str = ""  # code
    cases: tuple[tuple[str, str], ...] = ()  # standard inputs and their outputs
    reference: str = ""
    entry_point: str = ""
    opening: str = ""  # code that the response and the reference may continue
    history: str = ""  # what the user said earlier in a chat. A later turn may overrule it, so only a teacher sees it
    calls: tuple[tuple[str, str], ...] = ()  # a function's arguments and results as JSON, where the tests may be that
    are_tests_partial: bool = False  # some were lost when the row was saved
    task: Task | None = None  # for a benchmark's row, which says itself how its programs are run
    judge: Judge = PLAIN  # whose rules its listed tests follow


@dataclass(frozen=True, slots=True)
class Policy:
    """The settings of a verification."""

    kinds: tuple[Origin, ...] = KINDS
    target: int = 100  # tests from fuzzing a reference
    seed: int = 0
    checks: Checks = Checks("auto", "none")  # noqa: RUF009 - it is frozen
    teacher_slack: float = 0.0  # the share of a teacher's unchecked pairs that a program may fail
    reject_doubts: bool = False
    keep_tests: bool = False  # an outcome lists its generated tests


class Generated(NamedTuple):
    """One generated test, with the origins of its input and its output."""

    input: str
    output: str
    origin: Origin
    expected_from: Strength


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of verifying one example."""

    fate: ExampleVerdict
    stage: Stage  # that decided it; the last for a row that passed them all
    reason: str
    language: str = ""
    strength: Strength | None = None
    tests: dict[str, int] = field(default_factory=dict)  # by kind
    caught_by: Origin | None = None
    evidence: dict[str, Any] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()  # what looks wrong, and is not proved so
    program: str = ""
    generated: tuple[Generated, ...] = ()


class Rejection(Exception):
    """Raised when a stage rejects an example."""

    def __init__(self, stage: Stage, reason: str, origin: Origin | None = None, **evidence: Any) -> None:
        self.stage, self.reason, self.origin = stage, reason, origin
        self.evidence = {name: value for name, value in evidence.items() if value not in (None, "", 0, [])}


class VerifyState:
    """What has been learnt of one example so far."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.counts: Counter[Origin] = Counter()
        self.generated: list[Generated] = []
        self.support: set[Strength] = set()
        self.notes: dict[str, Any] = {}
        self.doubts: list[str] = []

    def wants(self, origin: Origin) -> bool:
        if origin is Origin.HUNT:
            return self.policy.checks.hunt and self.wants(Origin.FUZZ)
        return origin in self.policy.kinds

    def add(self, test: Generated) -> None:
        self.counts[test.origin] += 1
        self.generated.append(test)

    def object(self, rejection: Rejection, *, proved: bool) -> None:
        """Raise it, or else note the first doubt of each kind of test."""
        if proved or self.policy.reject_doubts:
            raise rejection
        if not any(doubt.startswith(f"{rejection.origin}:") for doubt in self.doubts):
            given = f" for {rejection.evidence['input'][:200]}" if "input" in rejection.evidence else ""
            self.doubts.append(f"{rejection.origin}: it {rejection.reason}{given}")
