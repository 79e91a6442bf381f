"""A session's disputed tests, and the decisions that settle them. Nothing here needs a jail."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from fuzzeval.engine.disputes.model import DisputedTest, DisputeOrigin, SecondReference
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.values.readable import readable_input
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.task import Task, Tier, task_key
from fuzzeval.sessions.store.queries import disputes as stored
from fuzzeval.sessions.store.queries import reviews
from fuzzeval.sessions.store.session import Store

_EXAMPLES = 20


@dataclass(frozen=True, slots=True)
class Dispute:
    """A task's tests whose expected outputs a second reference, most samples or the prompt contradict."""

    task_id: str
    origin: DisputeOrigin
    count: int  # disputed tests, kept ones included
    core_count: int  # of those, the seed and core tests
    examples: tuple[DisputedTest, ...]  # seed and core tests first, then simplest first; while open, none that is kept
    inputs: tuple[tuple[str, str], ...]
    other_source: str  # the second reference, or a program that gives the other answers
    open: bool  # some input is not among the decision's `kept_tests`
    left: int  # how many are not


@dataclass(frozen=True, slots=True)
class ContradictedExample:
    """An example in a task's prompt for which the reference gives another answer."""

    task_id: str
    input: str  # as a person reads it
    prompt: str
    reference: str


@dataclass(frozen=True, slots=True)
class OpenDisputes:
    """The open disputes among a command's tasks."""

    open: int
    tasks: list[str]
    core_tasks: list[str]  # those where a seed or core test is in dispute, so that `passed` may change
    samples: int  # pass the base tests of one of `core_tasks`
    second_references: int  # tasks that have one
    notes: dict[str, str]  # by task, why some tests could not be compared
    examples: list[ContradictedExample]


def disputes(store: Store) -> list[Dispute]:
    """One for each task and origin. Those that touch seed or core tests come first."""
    found = []
    with store.transaction(write=False):
        for task_id, origin, every, other in stored.current(store):
            kept = set(store.decision(task_id).kept_tests)
            inputs = tuple((one.input, one.kwargs) for one in every)
            left = [one for one, texts in zip(every, inputs, strict=True) if texts not in kept]
            core, shown = sum(one.tier != Tier.EDGE for one in every), tuple((left or every)[:_EXAMPLES])
            found.append(Dispute(task_id, origin, len(every), core, shown, inputs, other, bool(left), len(left)))
    return sorted(found, key=lambda dispute: not dispute.core_count)


def resolved(
    decision: Decision,
    dispute: Dispute,
    choice: Literal["keep", "drop", "replace"],
    only: tuple[str, str] | None = None,
) -> Decision:
    """`only` keeps or drops one input in place of all. Dropping all spares those that were kept one by one."""
    if choice == "replace":
        # What was kept is the old reference's answer, which no longer stands.
        return replace(decision, reference=dispute.other_source, kept_tests=())
    if choice == "keep":
        return replace(decision, kept_tests=_joined(decision.kept_tests, [only] if only else dispute.inputs))
    spared = set(decision.kept_tests if dispute.open else ())
    gone = dict.fromkeys([only] if only else (texts for texts in dispute.inputs if texts not in spared))
    return replace(
        decision,
        dropped_tests=_joined(decision.dropped_tests, gone),
        kept_tests=tuple(texts for texts in decision.kept_tests if texts not in gone),
        pins=tuple(texts for texts in decision.pins if texts not in gone),
    )


def _joined(old: Iterable[tuple[str, str]], new: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple(dict.fromkeys((*old, *new)))


def open_disputes(store: Store, task_ids: Iterable[str], base_passes: Mapping[str, int] | None = None) -> OpenDisputes:
    """`base_passes` counts, by task, the samples that pass the base tests. The default is all of the session's."""
    chosen = set(map(task_key, task_ids))
    found = [one for one in disputes(store) if one.open and task_key(one.task_id) in chosen]
    core = list(dict.fromkeys(one.task_id for one in found if one.examples[0].tier != Tier.EDGE))
    if base_passes is None:
        base_passes = {task_id: counts.base for task_id, counts in reviews.passes(store).items()}
    return OpenDisputes(
        open=len(found),
        tasks=list(dict.fromkeys(one.task_id for one in found)),
        core_tasks=core,
        samples=sum(base_passes.get(task_id, 0) for task_id in core),
        second_references=len(chosen & stored.keys_with_second_reference(store)),
        notes={task_id: note for task_id, note in stored.notes(store).items() if task_key(task_id) in chosen},
        examples=[
            ContradictedExample(one.task_id, readable_input(test.input, test.kwargs), test.other, test.expected)
            for one in found
            if one.origin is DisputeOrigin.PROMPT
            for test in one.examples
        ],
    )


def add_second_references(store: Store, tasks: Iterable[Task]) -> None:
    """Each replaces any earlier one for its id. Those for other ids wait, in case the session gains such a task."""
    matched = False
    with store.transaction():
        for task in (task for task in tasks if task.reference.strip()):
            if stored.save_second_reference(
                store, task.key, SecondReference(task.reference, task.entry_point, task.contract)
            ):
                matched = True
        if not matched:
            raise InputError(
                f"--second-reference has no solution for any task in {store.folder}. "
                f"Give a source with the same task ids, such as {next(store.task_ids(), 'HumanEval/0')}."
            )
