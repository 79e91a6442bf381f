"""Whether a task's checker can be believed. It must accept the examples' own answers, and refuse an empty output."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.outcomes import Returned
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.failures import shown

_MOST_EXAMPLES, _SHOWN_CHARS = 10, 80


def checker_fault(
    accepts: Callable[[Case, Returned], bool], examples: Mapping[Case, Sequence[Returned]], empty: Returned
) -> str:
    """Empty if it has none. `empty` is what a program that does nothing gives."""
    for case in sorted(examples, key=lambda case: len(case.texts[0]))[:_MOST_EXAMPLES]:
        answer, place = examples[case][0], f"on the example {case.texts[0][:_SHOWN_CHARS]}"
        try:
            if not accepts(case, answer):
                return f"the task's checker refuses its own answer, {shown(answer, _SHOWN_CHARS)}, {place}. Correct it"
        except RemoteFault as fault:
            return f"{fault}, {place}. Correct it"
        with suppress(RemoteFault):  # One that fails on an empty output has not accepted it.
            if not _is_blank(answer) and accepts(case, empty):
                return f"the task's checker accepts an empty output {place}. Correct it"
    return ""


def _is_blank(answer: Returned) -> bool:
    with suppress(ValueError):
        return (value := decode(answer.value)) is None or (isinstance(value, str) and not value.strip())
    return False
