"""The difference between two models on the tasks that both have, and what it means."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from fuzzeval.engine.grade.scores import Estimate, compare, pass_at_k
from fuzzeval.engine.percentages import percent, points
from fuzzeval.sessions.samples.scoring import PassCounts, ScoreTally

_MOST_MODELS_PAIRED = 6  # Past this, each is set against the best alone.


@dataclass(frozen=True, slots=True)
class Difference:
    """One model's pass@k less another's, over the tasks on which both have a graded sample."""

    model: str
    against: str
    standard: str
    k: int
    tasks: int
    difference: Estimate  # with a 95% interval
    wins: int
    losses: int
    p_value: float  # of the two-sided sign test on those

    @property
    def is_clear(self) -> bool:
        return self.difference.low > 0 or self.difference.high < 0


def by_task(one: Mapping[str, PassCounts], other: Mapping[str, PassCounts], standard: str, k: int) -> dict[str, float]:
    """The difference in pass@k on each task for which both have k graded samples."""
    differences = {}
    for task_id in (task_id for task_id in one if task_id in other):
        ours, theirs = (pass_at_k(own.graded, own.passing(standard), k) for own in (one[task_id], other[task_id]))
        if ours is not None and theirs is not None:
            differences[task_id] = ours - theirs
    return differences


def difference(tally: ScoreTally, model: str, against: str, standard: str, k: int) -> Difference | None:
    """None if they share no task, or if one has under k samples on a task that they share."""
    one, other = tally.graded_tasks(model), tally.graded_tasks(against)
    differences = by_task(one, other, standard, k)
    if not differences or len(differences) < len(one.keys() & other.keys()):
        return None
    paired = compare(list(differences.values()))
    found = (paired.difference, paired.wins, paired.losses, paired.p_value)
    return Difference(model, against, standard, k, len(differences), *found)


def pairs(tally: ScoreTally) -> list[tuple[str, str]]:
    """The models to set against each other, the better one first."""
    ranked = tally.ranked()
    if len(ranked) > _MOST_MODELS_PAIRED:
        return [(ranked[0], other) for other in ranked[1:]]
    return list(combinations(ranked, 2))


def with_interval_in_points(found: Estimate) -> str:
    return f"{points(found.value)} ({points(found.low)} to {points(found.high)})"


def sentence(found: Difference, names: tuple[str, str] | None = None) -> str:
    """`names` stand in for the models' own, where those are too long."""
    (model, against), gap = names or (found.model, found.against), found.difference
    lead = f"is {percent(abs(gap.value))} points {'ahead of' if gap.value > 0 else 'behind'}"
    shared = f"{found.tasks:,} shared task{'s' * (found.tasks != 1)}"
    meaning = "That is more than chance would explain." if found.is_clear else "The data cannot tell them apart."
    return (
        f"{model} {'is level with' if percent(gap.value) == '0.0' else lead} {against} in {found.standard} "
        f"pass@{found.k} on {shared} (95% interval of the difference: {points(gap.low)} to {points(gap.high)}). "
        f"{meaning}"
    )
