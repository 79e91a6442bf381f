"""The samples that are scored together: one model's, task by task."""

from __future__ import annotations

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from fuzzeval.engine.certify import confidence
from fuzzeval.engine.certify.confidence import AGREEMENT, FIELD, MIXED, NAMES, NORMALISED, UNREADABLE, VERBALIZED
from fuzzeval.engine.certify.model import DrawBlock
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.certify.marks import Marks
from fuzzeval.sessions.store.queries import certification
from fuzzeval.sessions.store.reader import matches
from fuzzeval.sessions.store.session import Store


class Member(NamedTuple):
    """One sample of a cohort."""

    id: int
    program: int
    has_code: bool
    measures: dict[str, float]


def choose_model(models: Sequence[str], wanted: str | None, folder: object) -> str:
    if not models:
        raise InputError(f"The session {folder} has no samples. Name a file of them, or add some with `grade`.")
    if wanted in models or (wanted is None and len(models) == 1):
        return wanted or models[0]
    trouble = (
        f"There are samples of {len(models)} models" if wanted is None else f"No sample is of the model {wanted!r}"
    )
    raise InputError(f"{trouble}, and a selector holds for one. Choose with --model: {', '.join(models[:20])}.")


def scores_offered(measured: Collection[str], most_samples: int) -> list[str]:
    """`measured` holds every key that some sample's measures have."""
    named = [
        name for name in NAMES if confidence.measure_for(name) in measured or (name == AGREEMENT and most_samples > 1)
    ]
    return named + sorted(name for name in measured if name.startswith(FIELD) and name != FIELD + VERBALIZED)


def require_score(score: str, offered: Sequence[str]) -> None:
    """A score that the samples cannot supply is refused, and never replaced by another."""
    if score in offered:
        return
    if score == AGREEMENT:
        lack = "it needs two or more samples of a task"
    elif score == VERBALIZED:
        lack = "no sample has a `verbalized` from 0 to 1, which `generate` adds"
    elif score.startswith(FIELD):
        name = score.removeprefix(FIELD)
        near = difflib.get_close_matches(name, NAMES, n=1)
        lack = f"no sample has a number in a field `{name}`" + "".join(f" (did you mean {one}?)" for one in near)
    else:
        lack = "no sample has a list of logarithms in `token_logprobs`, which `generate` adds"
    others = ", ".join(name.removeprefix(FIELD) for name in offered[:20])
    fix = f"These samples give: {others}" if others else "Give several samples for each task, and use `agreement`"
    raise InputError(f"The score {score.removeprefix(FIELD)} is not available: {lack}. {fix}.")


class Cohort:
    """One model's samples, by task."""

    def __init__(
        self, store: Store, model: str, sample_ids: Iterable[int] | None = None, patterns: Sequence[str] = ()
    ) -> None:
        self.model = model
        wanted = None if sample_ids is None else set(sample_ids)
        self.tasks: dict[str, list[Member]] = defaultdict(list)
        for task_id, sample_id, program, has_code, measures in certification.samples_of(store, model):
            if (wanted is None or sample_id in wanted) and matches(task_key(task_id), patterns):
                self.tasks[task_id].append(Member(sample_id, program, has_code, measures))
        if not self.tasks:
            raise InputError(f"--task matches no task that {model} has samples for. Give an id, or a glob with *.")

    @property
    def programs(self) -> dict[str, set[int]]:
        return {task_id: {member.program for member in members} for task_id, members in self.tasks.items()}

    def scores_offered(self) -> list[str]:
        measured = {name for members in self.tasks.values() for member in members for name in member.measures}
        return scores_offered(measured, max(map(len, self.tasks.values())))

    def scores(self, task_id: str, score: str, marks: Marks) -> list[float]:
        """Of each of a task's samples, once the score's block, if it has one, is marked."""
        members = self.tasks[task_id]
        marked = marks.of(task_id, confidence.BLOCKS[score]) if score in confidence.BLOCKS else {}
        if score in confidence.BLOCKS and marks.fault(task_id, confidence.BLOCKS[score]):
            return [UNREADABLE] * len(members)
        if score == AGREEMENT:
            found = confidence.agreement([confidence.fingerprints(marked[member.program]) for member in members])
        elif score == MIXED:
            found = [confidence.mixed(one.measures.get(NORMALISED, UNREADABLE), marked[one.program]) for one in members]
        else:
            found = [member.measures.get(score, UNREADABLE) for member in members]
        return [value if member.has_code else UNREADABLE for member, value in zip(members, found, strict=True)]


def blocks_for(score: str) -> list[DrawBlock]:
    return [confidence.BLOCKS[score]] if score in confidence.BLOCKS else []
