"""Rewards with a session: its suites and decisions are used, and each completion is saved in it as a sample."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.libraries import module_not_found
from fuzzeval.engine.model.grade import Graded
from fuzzeval.engine.model.task import task_key
from fuzzeval.engine.samples.reader import Sample, match_task
from fuzzeval.sessions.decisions.applying import Follower, apply
from fuzzeval.sessions.rewards.jobs import SuiteJob
from fuzzeval.sessions.rewards.messages import GivenTask, Options, Request, Score, unknown_task
from fuzzeval.sessions.rewards.suites import Found, Ready, TaskRef
from fuzzeval.sessions.store import catalog, codec, graders, provenance, pythons
from fuzzeval.sessions.store.queries import programs, rewards
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import QueuedTask, WorkQueue


class SessionSuites:
    """Any number of these may write to a session at once, and so may a run. Each write checks that it still counts."""

    keeps_failures = True

    def __init__(self, store: Store, options: Options) -> None:
        if store.holds_examples():
            raise InputError(f"The session {store.folder} is one of `verify`. Name another folder.")
        self._store, self._options, self._work_queue = store, options, WorkQueue(store)
        self._taken: dict[str, tuple[str, str]] = {}  # by id as it was asked for: the digest given, and the stored id
        self._digests: dict[str, str] = {}  # of the tasks that requests brought, by stored id
        self._decisions = Follower(store)
        pythons.remember(store)
        apply(store)
        with store.transaction():
            provenance.record(store, provenance.SOFTWARE, provenance.software())
        catalog.remember(store.folder)

    def tasks_of(self, request: Request) -> list[TaskRef]:
        wanted = {one.task_id: request.tasks.get(one.task_id) for one in request.completions}
        new = {
            name: task
            for name, task in wanted.items()
            if name not in self._taken or self._taken[name][0] != (task.digest if task else "")
        }
        if new:
            with self._store.transaction():
                ids = self._take(new)
            self._digests |= {ids[name]: task.digest for name, task in new.items() if task}
            self._taken |= {name: (task.digest if task else "", ids[name]) for name, task in new.items()}
        return [self._taken[one.task_id][1] for one in request.completions]

    def _take(self, tasks: dict[str, GivenTask | None]) -> dict[str, str]:
        """Store the tasks that came with the request, and return the session's id for each name."""
        store, options = self._store, self._options
        ids = {name: task.id if task else self._stored_id(name) for name, task in tasks.items()}
        given = [
            codec.load_task(task.task_json) if task else store.given_task(ids[name])
            for name, task in tasks.items()
            if task or options.settings or store.was_given_up(ids[name])
        ]
        store.add_tasks(given, dataclasses.replace(store.overview().settings, **dict(options.settings)))
        store.name_sources({task_key(task.id): task.source for task in tasks.values() if task})
        for task_id in ids.values():
            store.set_fuzzing(task_id, self._is_fuzzed(task_id))
        if given:
            apply(store)
        graders.use_current(store, ids.values(), isolation=store.chosen_isolation)
        return ids

    def _stored_id(self, name: str) -> str:
        if (key := match_task(name, self._store.has_task)) is None:
            raise unknown_task(name, f"the session {self._store.folder}", next(self._store.task_ids(), ""))
        return self._store.row(key).id

    def _is_fuzzed(self, task_id: str) -> bool:
        """An imported suite is among the tests that its source brings."""
        return self._options.fuzz or self._store.has_imported_suite(task_id)

    def find(self, task: TaskRef) -> Ready | SuiteJob | str:
        assert isinstance(task, str)
        store = self._store
        with store.transaction(write=False):
            is_another = task in self._digests and codec.digest(store.given_task(task)) != self._digests[task]
            if is_another or bool(store.unfuzzed([task])) == self._is_fuzzed(task):
                what = "has put another task under its id" if is_another else "has changed whether it is fuzzed"
                return f"another reward or a command {what} in {store.folder}. Give each its own session"
            if not (version := self._work_queue.find(task).grade_digest):
                return SuiteJob(*self._work_queue.fuzzing_basis(task))
            basis = store.grading_basis(task)
            return Ready(version, basis, store.row(task).reason if self._options.fuzz and not basis.suite else "")

    def add_suite(self, task: TaskRef, job: SuiteJob, suite: codec.PackedSuite) -> None:
        assert isinstance(task, str)
        with self._store.transaction():
            if self.find(task) == job:  # Otherwise another process was first, or a decision has changed the task.
                if module_not_found(suite.reason):  # The user may install it before the next run.
                    self._work_queue.retry_next_run(task)
                self._store.save_packed(task, self._store.row(task).position, suite)

    def save(
        self,
        grades: Sequence[tuple[TaskRef, str, str, Graded]],
        calls: Sequence[tuple[Request, Sequence[Found | None], Sequence[Score]]],
    ) -> None:
        if not (grades or calls):
            return
        store = self._store
        with store.transaction():
            for task, version, source, scored in grades:
                programs.save_program(store, QueuedTask(str(task), 0, version), source, scored)
            tasks = {one.task for _, found, _ in calls for one in found if one}
            positions = {task: store.row(str(task)).position for task in tasks}
            for request, found, scores in calls:
                for completion, one in zip(request.completions, found, strict=True):
                    if one:
                        sample = Sample(str(one.task), completion.text, one.is_completion, rewards.MODEL, {}, "")
                        programs.add_sample(store, os.urandom(16), sample, positions[one.task], one.program, "{}")
                if scores:
                    rewards.add(store, _sums(request, scores))
            programs.queue_dispute_searches(store, map(str, tasks))

    def beat(self) -> None:
        self._decisions.look()


def _sums(request: Request, scores: Sequence[Score]) -> rewards.RewardSums:
    given = [reward for score in scores if (reward := score.reward(request.partial)) is not None]
    passes = (sum(score.base_passed for score in scores), sum(score.passed for score in scores))
    return rewards.RewardSums(request.step, len(scores), len(given), sum(given), *passes)
