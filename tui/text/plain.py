"""Plain text that both the app and the commands write. Unlike the other modules here, it does not import Textual."""

import math
from collections.abc import Sequence

from fuzzeval.engine.model.grade import Hunted
from fuzzeval.engine.safe_text import plural

_LINES_NAMED = 12


def hunt_result(hunted: Hunted) -> str:
    """How a hunt ended, as a clause."""
    if hunted.skipped:
        return f"there was none, since {hunted.skipped}"
    if hunted.found:
        return f"found a difference after {plural(hunted.tried, 'input')}"
    if not hunted.tried:
        return "found no input to try beyond the suite's"
    result = f"no difference found in {plural(hunted.tried, 'input')}"
    if lines := hunted.unreached:
        named = ", ".join(map(str, lines[:_LINES_NAMED])) + (", …" if len(lines) > _LINES_NAMED else "")
        return f"{result}; none reached line{'s' if len(lines) > 1 else ''} {named}"
    return f"{result}; every line was reached" if hunted.blocks else result


def first_difference(texts: Sequence[str]) -> int:
    differing = (index for index, column in enumerate(zip(*texts, strict=False)) if len(set(column)) > 1)
    return next(differing, min(map(len, texts), default=0))


def differing_part(texts: Sequence[str]) -> tuple[int, int]:
    """How many characters the texts share at the start, and how many more at the end. A constant differs whole."""
    if len(set(texts)) > 1 and set(texts) <= {"True", "False", "None"}:
        return 0, 0
    at = first_difference(texts)
    return at, first_difference([text[at:][::-1] for text in texts])


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def time_left(seconds: float | None) -> str:
    """Rounded coarsely, since it is an estimate."""
    if seconds is None:
        return ""
    if seconds <= 50:
        return f"about {max(1, math.ceil(seconds / 10)) * 10} s left"
    minutes = round(seconds / 60)
    return f"about {minutes} min left" if minutes < 100 else f"about {minutes / 60:.0f} h left"
