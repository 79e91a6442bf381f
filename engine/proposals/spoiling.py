"""Wrong answers made from right ones, which a checker should refuse."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

_FAR = 1_000_003  # No small change to a right answer, which might be right too.


def cut_short(answer: Any) -> Any:
    if isinstance(answer, str) and len(answer.split()) > 1:
        return answer.rsplit(None, 1)[0]
    if isinstance(answer, str):
        return answer.strip()[:-1]
    return answer[:-1] if isinstance(answer, list | tuple) else answer


def changed(answer: Any) -> Any:
    """With another last item."""
    if isinstance(answer, str):
        with_number = re.sub(r"\d{1,30}(?=\s*\Z)", lambda found: str(int(found[0]) + _FAR), answer)
        return with_number if with_number != answer else answer.rstrip()[:-1] + "~"
    if isinstance(answer, list | tuple) and answer:
        return type(answer)([*answer[:-1], changed(answer[-1])])
    return answer + _FAR if type(answer) in (int, float) else answer


SPOILERS: dict[str, Callable[[Any], Any]] = {"that are cut short": cut_short, "whose last item is changed": changed}
