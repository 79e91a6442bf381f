"""What comes of grading a program, or of running it on one input."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    """How a program fared."""

    PASS = "pass"
    WRONG = "wrong"
    EXCEPTION = "exception"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    CRASH = "crash"
    NO_CODE = "no_code"
    COMPILE_ERROR = "compile_error"
    LINT = "lint"  # only when the user gates on lint


LEAK, INVALID_READ, INVALID_WRITE, USE_AFTER_FREE = MEMORY_FAULTS = (
    "leak",
    "invalid-read",
    "invalid-write",
    "use-after-free",
)
OVERFLOW, UNDEFINED, RACE = "overflow", "undefined", "race"
UNSAFE = (*MEMORY_FAULTS, OVERFLOW, UNDEFINED, RACE)
ERROR, FAILURE, LINT = "error", "failure", "lint"  # of the build; where a run went wrong; advice
HUNT = "hunt"  # in place of a tier, for an input that a hunt found
NO_REFERENCE = "there is no reference"
MEMORY_AUDITS = ("valgrind", "asan")
HUNTS_BY_DEFAULT = False  # in a new session, in `verify` and in the API


@dataclass(frozen=True, slots=True)
class Checks:
    """What a program is put through besides its tests. "auto" leaves it to the language."""

    audit: str = "auto"  # or "valgrind", "asan" or "none"
    lint: str = "auto"  # or "report", "gate" or "none"
    hunt: bool = False  # a program that passes its suite is searched for an input on which it fails


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One message from a compiler, a linter or an audit."""

    kind: str  # one of UNSAFE, ERROR, FAILURE or LINT
    line: int  # of the program; 0 if it lies elsewhere
    message: str
    tool: str


@dataclass(frozen=True, slots=True)
class Failure:
    """A failing test. `expected` and `actual` are for people: literals, unless too long or not plain data."""

    input: str
    expected: str
    actual: str
    tier: str  # "base", HUNT, or the tier of the suite's test
    kwargs: str = ""
    shrunk_from: str = ""  # the suite's input, when a simpler one fails too


@dataclass(frozen=True, slots=True)
class Grade:
    """The result of grading one program."""

    verdict: Verdict  # explains `passed`
    base_passed: bool = False
    passed: bool = False
    strict_passed: bool = False
    failure: Failure | None = None  # of an edge test, if only `strict_passed` is false
    detail: str = ""  # one line for a person
    language: str = ""  # of a program that was run as a process of its own
    findings: tuple[Diagnostic, ...] = ()
    audit: str = ""  # the tool that was to look for unsafe behaviour: "valgrind", "asan" or "race"
    audit_error: str = ""  # why it did not, or not to the end
    coverage: float | None = None  # the share of a Python program's lines and branches that pytest reached
    other_failures: tuple[Failure, ...] = ()  # a diff's further kinds of difference
    no_hunt: str = ""  # why a program that passed was not hunted on, though that was asked for

    @property
    def is_caught_by_hunt(self) -> bool:
        return self.failure is not None and self.failure.tier == HUNT

    @property
    def unsafe(self) -> list[str]:
        return [kind for kind in UNSAFE if any(finding.kind == kind for finding in self.findings)]

    @property
    def memory(self) -> list[str] | None:
        """None unless an audit found a fault, or ran to its end without one."""
        found = [kind for kind in self.unsafe if kind in MEMORY_FAULTS]
        return found if self.audit in MEMORY_AUDITS and (found or not self.audit_error) else None

    @property
    def msc(self) -> float | None:
        """CForge's memory-safety score."""
        return None if self.memory is None else 1 / (1 + sum(one.kind in MEMORY_FAULTS for one in self.findings))


@dataclass(frozen=True, slots=True)
class Hunted:
    """How far a hunt has come. Each replaces the one before, and the last is the result."""

    tried: int = 0  # new inputs that both programs have run
    share: float = 0.0  # of the budget, that has been used
    reached: int = 0  # of the program's blocks
    blocks: int = 0  # 0 if the program is not Python
    unreached: tuple[int, ...] = ()  # the program's lines that begin a block which no input has reached
    reference_unreached: tuple[int, ...] = ()
    latest: tuple[str, str] = ("", "")  # the last input that took the program somewhere new, with its keywords
    found: Grade | None = None  # the verdict, the failure and the detail
    skipped: str = ""  # a clause that says why there could be no hunt


@dataclass(frozen=True, slots=True)
class Attempt:
    """One call of a candidate, with all that was seen of it."""

    input: str
    kwargs: str
    verdict: Verdict | None  # None when there is nothing to compare it with
    expected: str  # empty when the reference gives no output for this input
    actual: str
    note: str = ""  # why there is no expected output, or that the input is outside the task's domain
    printed: str = ""
    traceback: str = ""
    cpu_s: float = 0.0
    findings: tuple[Diagnostic, ...] = ()
    fails_to_load: bool = False  # The program failed before it was given the input.

    @property
    def fails(self) -> bool:
        return self.verdict not in (None, Verdict.PASS)

    @property
    def is_unsafe(self) -> bool:
        return any(finding.kind in UNSAFE for finding in self.findings)


@dataclass(frozen=True, slots=True)
class Graded:
    """A job's event for one program."""

    key: str
    grade: Grade | None  # None when the task's own code failed, which is an error and not a verdict
    error: str = ""
    share: float = 0.0  # of the tests that it passes, where that was asked for


@dataclass(frozen=True, slots=True)
class TaskNote:
    """A job's event that says whether the task's reference passes its own tests."""

    reason: str  # empty if it does; otherwise NO_REFERENCE, or how it fails
