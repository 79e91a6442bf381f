"""What an outcome that was not accepted means for a grade, and how a person is shown it."""

from __future__ import annotations

from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import ITERATOR
from fuzzeval.engine.guest.values.outcomes import (
    FALSE_OBJECT,
    LARGE,
    RAISED,
    TRUE_OBJECT,
    Outcome,
    Raised,
    Returned,
    Stopped,
    read_outcome,
)
from fuzzeval.engine.guest.values.readable import readable, written
from fuzzeval.engine.guest.values.types import TAG
from fuzzeval.engine.model.grade import HUNT, Failure, Grade, Verdict
from fuzzeval.engine.targets.cases import Case

NEVER_ENDS = "never ends"
_SHOWN_CHARS = 2000
_ITERATOR_START = f"{{{ITERATOR!r}: "
_CAUSES = {Verdict.TIMEOUT: "cpu", Verdict.MEMORY: "memory", Verdict.EXCEPTION: "raised", Verdict.WRONG: "output"}
_VERDICTS = {cause: verdict for verdict, cause in _CAUSES.items()} | {
    "steps": Verdict.TIMEOUT,
    "skipped": Verdict.TIMEOUT,
    "blocked": Verdict.TIMEOUT,
    "panic": Verdict.EXCEPTION,
    "overflow": Verdict.EXCEPTION,
}


def stopped_with(verdict: Verdict, detail: str, line: int = 0) -> Stopped:
    return Stopped(_CAUSES.get(verdict, "crash"), detail, line)


def verdict_of(outcome: Outcome) -> Verdict:
    """For an outcome that the oracle has refused."""
    if isinstance(outcome, Returned):
        return Verdict.WRONG
    if isinstance(outcome, Raised):
        return Verdict.MEMORY if outcome.kind == "MemoryError" else Verdict.EXCEPTION
    return _VERDICTS.get(outcome.cause, Verdict.CRASH)


def is_endless(outcome: Outcome) -> bool:
    """Whether the call was proved never to end."""
    return isinstance(outcome, Stopped) and outcome.detail.startswith(NEVER_ENDS)


def shown(outcome: Outcome | None, limit: int = _SHOWN_CHARS) -> str:
    """An outcome as a person should read it. A plain value that was returned is shown as its literal."""
    if outcome is None:
        return ""
    if isinstance(outcome, Stopped):
        text = outcome.detail
    elif isinstance(outcome, Raised):
        text = f"raises {outcome.kind}: {outcome.message}".removesuffix(": ")
    else:
        text = _value_in_words(outcome.value)
    if not isinstance(outcome, Stopped):
        if outcome.arguments_after:
            text += f"; leaves {_arguments_in_words(outcome.arguments_after)}"
        if outcome.printed:
            text += f"; prints {outcome.printed}"
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text):,} characters)"


def shown_text(text: str) -> str:
    """As `shown`, for a test's `output`, at its whole length."""
    is_literal = "\n" not in text and TAG not in text and not text.startswith((RAISED, LARGE))
    return text if is_literal else shown(read_outcome(text), 2 * len(text) + _SHOWN_CHARS)


def _arguments_in_words(literal: str) -> str:
    try:
        after = decode(literal).items()
        return " and ".join(f"argument {at + 1 if type(at) is int else at} as {written(value)}" for at, value in after)
    except (ValueError, AttributeError):
        return f"its arguments as {literal}"


def _value_in_words(value: str) -> str:
    mark, rest = value[:1], value[1:]
    if value.startswith(_ITERATOR_START):
        return f"an iterator of {readable(value.removeprefix(_ITERATOR_START)[:-1])}"
    if mark == LARGE:
        return f"a very large value (digest {rest[:8]})"
    return rest if mark in (TRUE_OBJECT, FALSE_OBJECT) else readable(value)


def failure_of(case: Case, outcome: Outcome, limit: int = _SHOWN_CHARS) -> Failure:
    return Failure(case.texts[0], shown(case.expected, limit), shown(outcome, limit), case.tier, case.texts[1])


def failed_on(case: Case, outcome: Outcome, detail: str = "") -> Grade:
    """The grade of a program that fails this case, with no stage passed."""
    what = shown(outcome)[:200]
    if isinstance(outcome, Returned):
        what = f"does not raise {case.expected.kind}" if isinstance(case.expected, Raised) else "gives a wrong output"
    test = {"edge": "an edge test", HUNT: "an input that the hunt found"}.get(case.tier, f"a {case.tier} test")
    detail = detail or f"{what} on {test}"
    return Grade(verdict_of(outcome), failure=failure_of(case, outcome), detail=detail)
