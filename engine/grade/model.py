"""What comes of grading a program, or of running it on one input."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    PASS = "pass"
    WRONG = "wrong"
    EXCEPTION = "exception"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    CRASH = "crash"
    NO_CODE = "no_code"
    COMPILE_ERROR = "compile_error"


@dataclass(frozen=True, slots=True)
class Failure:
    """A failing test. `expected` and `actual` are for people: literals, unless too long or not plain data."""

    input: str
    expected: str
    actual: str
    tier: str  # "base", or the tier of the suite's test
    kwargs: str = ""
    shrunk_from: str = ""  # the suite's input, when a simpler one fails too


@dataclass(frozen=True, slots=True)
class Grade:
    verdict: Verdict  # explains `passed`
    base_passed: bool = False
    passed: bool = False
    strict_passed: bool = False
    failure: Failure | None = None  # of an edge test, if only `strict_passed` is false
    detail: str = ""  # one line for a person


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


@dataclass(frozen=True, slots=True)
class Graded:
    """A job's event for one program."""

    key: str
    grade: Grade | None  # None when the task's own code failed, which is an error and not a verdict
    error: str = ""


@dataclass(frozen=True, slots=True)
class TaskNote:
    """A job's event for a task that is graded on its base tests alone, with the reason."""

    reason: str
