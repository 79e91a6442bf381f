"""pass@k for groups of samples."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from fuzzeval.engine.grade.scores import estimate
from fuzzeval.engine.model.grade import Grade
from fuzzeval.engine.percentages import percent
from fuzzeval.sessions.store.grades import Grades

STANDARDS = ("base", "fuzzed", "strict")


class PassCounts(NamedTuple):
    """How many of a model's samples for one task are graded, pass each standard, and have no grade."""

    graded: int
    base: int
    fuzzed: int
    strict: int
    ungraded: int

    def passing(self, standard: str) -> int:
        return self[1 + STANDARDS.index(standard)]


@dataclass(frozen=True, slots=True)
class Scores:
    """pass@k, by standard and then by k. A k is absent unless every task has that many graded samples.

    `fuzzed` and `strict` have no k at all where the samples were held to nothing but the base tests.
    """

    samples: int
    tasks: int
    pass_at_k: dict[str, dict[str, float]]
    intervals: dict[str, dict[str, tuple[float, float]]]  # 95%, over tasks
    ungraded: int  # samples that have no verdict, which the scores leave out


def main_standard(standards: Collection[str]) -> str:
    return "fuzzed" if "fuzzed" in standards else "base"


def standards_of(groups: Iterable[Scores]) -> list[str]:
    """Those that any of the groups has a score for."""
    scored = {standard for scores in groups for standard in STANDARDS if scores.pass_at_k[standard]}
    return [standard for standard in STANDARDS if standard in scored]


def with_interval(scores: Scores, standard: str, k: str) -> str:
    if k not in scores.pass_at_k[standard]:
        return "–"
    return "{} ({}–{})".format(*map(percent, (scores.pass_at_k[standard][k], *scores.intervals[standard][k])))


class ScoreTally:
    """Counts grades by model, dataset and task, and works out pass@k from the counts."""

    def __init__(self, beyond_base: Collection[str]) -> None:
        """`beyond_base` has the ids of the tasks that have more tests than their base ones."""
        self._beyond_base = beyond_base
        self._counts: dict[str, dict[str, PassCounts]] = {}  # by model, then by task
        self._datasets: dict[str, str] = {}  # by task

    @classmethod
    def of_session(cls, grades: Grades) -> ScoreTally:
        """Models are in the order of their names, and each one's tasks in source order."""
        tally = cls(grades.beyond_base())
        for model, dataset, task_id, *counts in grades.pass_counts():
            tally.add_counts(model, dataset, task_id, counts)
        return tally

    def add(self, model: str, dataset: str, task_id: str, grade: Grade | None) -> None:
        more = (1, grade.base_passed, grade.passed, grade.strict_passed, 0) if grade else (0, 0, 0, 0, 1)
        self.add_counts(model, dataset, task_id, more)

    def add_counts(self, model: str, dataset: str, task_id: str, more: Sequence[int]) -> None:
        tasks, self._datasets[task_id] = self._counts.setdefault(model, {}), dataset
        tasks[task_id] = _sum([tasks[task_id], more]) if task_id in tasks else PassCounts(*map(int, more))

    def tasks(self, model: str) -> dict[str, PassCounts]:
        return self._counts.get(model, {})

    def graded_tasks(self, model: str) -> dict[str, PassCounts]:
        return {task_id: counts for task_id, counts in self.tasks(model).items() if counts.graded}

    def ranked(self) -> list[str]:
        """The models that have a score, from the highest pass@1 down."""
        graded = {model: tasks.values() for model in self._counts if (tasks := self.graded_tasks(model))}
        # Where there is no fuzzed score, the fuzzed counts are the base ones.
        return sorted(graded, key=lambda model: (-fmean(one.fuzzed / one.graded for one in graded[model]), model))

    def overall(self, ks: Sequence[int]) -> Scores:
        return self._scores(self._pooled(), ks)

    def by_model(self, ks: Sequence[int]) -> dict[str, Scores]:
        return {model: self._scores(tasks, ks) for model, tasks in self._counts.items()}

    def by_dataset(self, ks: Sequence[int]) -> dict[str, Scores]:
        return self._by_dataset(self._pooled(), ks)

    def by_model_and_dataset(self, ks: Sequence[int]) -> dict[str, dict[str, Scores]]:
        return {model: self._by_dataset(tasks, ks) for model, tasks in self._counts.items()}

    def _pooled(self) -> dict[str, PassCounts]:
        return {
            task_id: _sum(tasks[task_id] for tasks in self._counts.values() if task_id in tasks)
            for task_id in self._datasets
        }

    def _by_dataset(self, tasks: Mapping[str, PassCounts], ks: Sequence[int]) -> dict[str, Scores]:
        groups: defaultdict[str, dict[str, PassCounts]] = defaultdict(dict)
        for task_id, counts in tasks.items():
            groups[self._datasets[task_id]][task_id] = counts
        return {dataset: self._scores(own, ks) for dataset, own in groups.items()}

    def _scores(self, sums: Mapping[str, PassCounts], ks: Sequence[int]) -> Scores:
        tasks = [task for task in sums.values() if task.graded]
        # A lint gate also fails samples that pass the base tests.
        held_to_more = any(
            task.graded and (name in self._beyond_base or task.strict < task.base) for name, task in sums.items()
        )
        found = {
            standard: {str(k): value for k in ks if (value := estimate([(task.graded, task[at]) for task in tasks], k))}
            for at, standard in enumerate(STANDARDS, 1)
        }
        if not held_to_more:
            found["fuzzed"], found["strict"] = {}, {}
        return Scores(
            samples=sum(task.graded for task in tasks),
            tasks=len(tasks),
            pass_at_k={name: {k: one.value for k, one in by_k.items()} for name, by_k in found.items()},
            intervals={name: {k: (one.low, one.high) for k, one in by_k.items()} for name, by_k in found.items()},
            ungraded=sum(task.ungraded for task in sums.values()),
        )


def _sum(counts: Iterable[Sequence[int]]) -> PassCounts:
    return PassCounts(*map(sum, zip(*counts, strict=True)))
