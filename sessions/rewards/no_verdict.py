"""Telling a trainer's user about the completions that have no verdict, or only that of the base tests."""

from __future__ import annotations

import logging

from fuzzeval.engine.safe_text import one_line
from fuzzeval.sessions.rewards.messages import Score

_MOST_OF_A_KIND = 20


def checked_no_verdict(reward: float | None) -> float | None:
    if reward is not None and not isinstance(reward, int | float):
        raise TypeError(f"`no_verdict` must be a number, and not {type(reward).__name__}.")
    return None if reward is None else float(reward)


class Warnings:
    """Logs the first few distinct causes. A training run may meet each of them a million times."""

    def __init__(self) -> None:
        self._causes: dict[str, set[str]] = {}

    def about(self, task_id: str, score: Score) -> None:
        for what, cause in (("has no verdict", score.error), ("is held only to its task's own tests", score.no_suite)):
            told = self._causes.setdefault(what, set())
            if cause and cause not in told and len(told) < _MOST_OF_A_KIND:
                told.add(cause)
                logging.getLogger("fuzzeval").warning(one_line(f"A completion of {task_id} {what}: {cause}"))
