"""What a trainer's process and its coordinator send each other."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.task import Task
from fuzzeval.sessions.store import codec, pythons


class Options(NamedTuple):
    """What a coordinator is started with."""

    session: str = ""  # an absolute path; without one, suites are kept only in the cache
    jobs: int | None = None
    isolation: str | None = None
    python: str = ""
    settings: tuple[tuple[str, int], ...] = ()  # the fields of Settings that were given
    fuzz: bool = True

    @classmethod
    def checked(
        cls,
        session: str | os.PathLike[str] | None,
        jobs: int | None,
        isolation: str | None,
        python: str | os.PathLike[str] | None,
        settings: Mapping[str, int],
        *,
        fuzz: bool = True,
    ) -> Options:
        """From a user's arguments, and the environment variables that stand in for them."""
        for name, value in {**settings, **({} if jobs is None else {"jobs": jobs})}.items():
            if type(value) is not int:
                raise TypeError(f"`{name}` must be one int, and not {type(value).__name__}.")
            if value < 1 and name != "seed":
                raise InputError(f"{name} is {value}. Give a number above 0.")
        folder = "" if session is None else os.path.abspath(os.path.expanduser(session))
        interpreter = os.fspath(python or pythons.asked())
        jail = isolation or os.environ.get("FUZZEVAL_ISOLATION")
        return cls(
            folder, jobs, jail, interpreter and pythons.checked(interpreter), tuple(settings.items()), bool(fuzz)
        )


class GivenTask(NamedTuple):
    """A task that comes with its completions, in the store's text."""

    id: str
    digest: str
    task_json: str  # as its source gave it
    decision_json: str
    source: str  # the name that it came by, which decides what shipped decisions it gets in a session
    has_suite_to_make: bool

    @classmethod
    def of(cls, task: Task, decided: Task, source: str = "") -> GivenTask:
        can_fuzz = bool(decided.reference.strip() or task.imported)
        return cls(task.id, codec.digest(task), codec.dump_task(task), codec.dump(decided.decision), source, can_fuzz)


class Completion(NamedTuple):
    """One reply of the model."""

    task_id: str  # of a given task, or else as the trainer spells one of the session's
    text: str
    prompt: str = ""  # what the text continues, unless it is a reply in a chat


class Request(NamedTuple):
    """One call of a reward function."""

    completions: list[Completion]
    tasks: dict[str, GivenTask]  # by id
    partial: bool = False  # the reward is the share of tests passed
    wants_share: bool = False
    step: int | None = None  # the trainer's


class Score(NamedTuple):
    """How one completion fared."""

    base_passed: bool = False
    passed: bool = False
    share: float = 0.0  # of the tests; 1 or 0 if the request did not want it
    error: str = ""  # a clause that says why there is no verdict
    no_suite: str = ""  # why it was held to the base tests alone, unless that was asked for

    def reward(self, partial: bool) -> float | None:
        return None if self.error else self.share if partial else float(self.passed)


def unknown_task(task_id: str, where: str, example: str) -> InputError:
    known = f"Its ids are like {example!r}" if example else "It has no tasks"
    return InputError(
        f"`task_id` holds {task_id[:80]!r}, which is no task in {where}. {known}. Give None for a row that has no task."
    )
