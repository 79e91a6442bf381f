"""What kind of difference two outcomes show, and how a person is shown it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzeval.engine.diff.model import Observed
from fuzzeval.engine.diff.programs import HANG_S
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.outcomes import (
    OUT_OF_ROOM,
    RAISED,
    Outcome,
    Raised,
    Returned,
    Stopped,
    differing_parts,
    is_plain,
    outcome_text,
)
from fuzzeval.engine.guest.values.readable import written
from fuzzeval.engine.guest.values.step_results import RAISES
from fuzzeval.engine.guest.values.types import data_of, tag_of
from fuzzeval.engine.guest.values.types.base import call_text
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.targets.failures import is_endless, shown

HANG = "hang"


class Aspect(NamedTuple):
    """One way in which two outcomes differ. Differences that have the same aspects are taken to have one cause."""

    part: str  # as in `Difference.parts`
    detail: str = ""


def aspects(how: Comparison, texts: Texts, old: Outcome, new: Outcome) -> frozenset[Aspect]:
    """Empty if the outcomes are the same, or if neither call came to an end."""
    if old == new or (_is_unfinished(old) and _is_unfinished(new)):
        return frozenset()
    for side, outcome in (("old", old), ("new", new)):
        if isinstance(outcome, Stopped):
            return frozenset([Aspect("crash" if outcome.cause == "crash" else HANG, side)])
    assert not isinstance(old, Stopped) and not isinstance(new, Stopped)
    names = [one.name if isinstance(one, Raised) else "" for one in (old, new)]
    if names[0] != names[1]:
        return frozenset([Aspect("exception", " ".join(names))])
    parts = differing_parts(how.oracle, old, new, how.tolerance, how.parts)
    found = {Aspect(part) for part in parts if part != "value"}
    if "value" in parts and (step := _differing_step(how, old, new)):
        at, *results = step
        method = data_of(decode(texts[0])[0])[at][0]
        found |= {one._replace(detail=f"{method} {one.detail}") for one in aspects(_of_step(how), texts, *results)}
    elif "value" in parts:
        found.add(Aspect("value", " ".join(map(_type_of, (old, new)))))
    return frozenset(found)


def _is_unfinished(outcome: Outcome) -> bool:
    return isinstance(outcome, Stopped) or (isinstance(outcome, Raised) and outcome.name in OUT_OF_ROOM)


def _type_of(outcome: Returned | Raised) -> str:
    with suppress(ValueError):
        return tag_of(value := decode(stored(outcome).partition("\n")[0])) or type(value).__name__
    return ""


def _of_step(how: Comparison) -> Comparison:
    return Comparison(how.oracle, tolerance=how.tolerance, parts=how.parts._replace(steps=False))


def _differing_step(how: Comparison, old: Outcome, new: Outcome) -> tuple[int, Outcome, Outcome] | None:
    """For a class: the position of the first step whose results differ, and those results."""
    if not (how.parts.steps and isinstance(old, Returned) and isinstance(new, Returned)):
        return None
    with suppress(ValueError, TypeError):
        for at, results in enumerate(zip(decode(old.value), decode(new.value), strict=False)):
            one, other = map(_step_outcome, results)
            if aspects(_of_step(how), ("", ""), one, other):
                return at, one, other
    return None


def _step_outcome(result: Any) -> Outcome:
    raises = type(result) is tuple and len(result) == 2 and result[0] == RAISES
    return Raised(str(result[1]), "") if raises else Returned(encode(result))


def gives_a_result(how: Comparison, outcome: Outcome | None) -> bool:
    """For a class, some step must return. None does if the constructor raises."""
    if how.parts.steps and isinstance(outcome, Returned):
        with suppress(ValueError, TypeError):
            return any(isinstance(_step_outcome(result), Returned) for result in decode(outcome.value))
    return isinstance(outcome, Returned)


def observed(entry_point: str, how: Comparison, texts: Texts, old: Outcome, new: Outcome) -> tuple[Observed, Observed]:
    """For a class, people are shown the result of the last step, unless an earlier one differs."""
    seen = [old, new]
    if how.parts.steps and isinstance(old, Returned) and isinstance(new, Returned) and is_plain(old) and is_plain(new):
        step, last = _differing_step(how, old, new), len(data_of(decode(texts[0])[0])) - 1
        if step is None or step[0] == last:
            results = [_step_outcome(decode(one.value)[-1]) for one in (old, new)]
            seen = [
                whole._replace(value=result.value) if isinstance(result, Returned) else result
                for whole, result in zip((old, new), results, strict=True)
            ]
    words = [_in_words(outcome) for outcome in seen]
    if how.parts.steps and [step[0] for step in data_of(decode(texts[0])[0])] == [entry_point]:
        words = [re.sub(r"^returns None", "makes an instance", one) for one in words]
    return Observed(words[0], stored(old)), Observed(words[1], stored(new))


def _in_words(outcome: Outcome) -> str:
    if isinstance(outcome, Returned):
        return f"returns {shown(outcome)}"
    if isinstance(outcome, Raised):
        return shown(outcome._replace(kind=outcome.name))
    return outcome.detail if outcome.cause != "cpu" or is_endless(outcome) else f"does not finish in {HANG_S:g} s"


def stored(outcome: Outcome) -> str:
    """As the output of a test. Empty for a call that did not come to an end."""
    if isinstance(outcome, Returned):
        return outcome_text(outcome)
    if isinstance(outcome, Raised):
        return "\n".join((RAISED + outcome.name, outcome.arguments_after, outcome.printed)).rstrip("\n")
    return ""


def call_code(entry_point: str, inputs: Sequence[Texts], *, is_class: bool) -> str:
    """The calls as Python, one on a line."""
    calls = [(decode(text), decode(kwargs or "{}")) for text, kwargs in inputs]
    if not is_class:
        return "\n".join(call_text(entry_point, written, *call) for call in calls)
    return "\n".join(line for args, _ in calls for line in _step_lines(entry_point, data_of(args[0])))


def _step_lines(owner: str, steps: list[tuple[Any, ...]]) -> list[str]:
    instance = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", owner).lower()
    instance = f"{instance}_" if instance == owner else instance
    lines = []
    for at, (name, *given) in enumerate(steps):
        if name.endswith("="):
            lines.append(f"{instance}.{name[:-1]} = {written(given[0][0])}")
            continue
        target = name if name == owner else f"{instance if at else owner}.{name}"
        code = call_text(target, written, *given) if given else target
        lines.append(f"{instance} = {code}" if steps[1:] and (name == owner or not at) else code)
    return lines
