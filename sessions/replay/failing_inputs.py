"""Counting the samples that each input fails.

A grade records only a sample's first failure, which says nothing of its other inputs. So the counts come from running
the inputs that a task's grades record on each of its failing programs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.grade import Failure, Verdict
from fuzzeval.sessions.store.queries import programs
from fuzzeval.sessions.store.queries.failures import FailingSample
from fuzzeval.sessions.store.session import Store

if TYPE_CHECKING:
    from fuzzeval.engine.guest.protocols import Texts
    from fuzzeval.engine.jail.remote import Watch
    from fuzzeval.sessions.replay.benches import Benches

MOST_INPUTS = 12  # for one task; the cost is this times its failing programs


@dataclass(frozen=True, slots=True)
class FailingInput:
    """An input, and the samples that are known to fail on it."""

    task_id: str
    input: str
    kwargs: str
    samples: tuple[FailingSample, ...]
    is_exact: bool  # Otherwise some have not run it, or got no verdict on it, so more may fail.


@dataclass(frozen=True, slots=True)
class TaskInputs:
    """How far the count for one task has come."""

    inputs: tuple[FailingInput, ...]  # the one that fails the most comes first
    recorded: int  # the different inputs that its grades record, of which MOST_INPUTS are tried
    programs: int
    programs_run: int
    trouble: str = ""  # why the rest cannot be run


def can_be_run(sample: FailingSample) -> bool:
    """A program that is missing or does not load fails whatever it is given, and one that a lint fails has no input."""
    return sample.grade.verdict not in (Verdict.NO_CODE, Verdict.COMPILE_ERROR, Verdict.LINT)


class InputCounter:
    """Runs inputs on programs, and remembers the results while a task's tests stay the same. For one thread."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._fails: dict[tuple[int, str, Texts], bool | None] = {}  # None if it got no verdict

    def count(
        self, task_id: str, failing: Sequence[FailingSample], benches: Benches, watch: Watch | None = None
    ) -> Iterator[TaskInputs]:
        """What is known already, and then again after each program. Raises Cancelled and SandboxError."""
        samples = list(filter(can_be_run, failing))
        recorded = Counter(_texts(one.grade.failure) for one in samples if one.grade.failure)
        inputs = sorted(recorded, key=lambda texts: (-recorded[texts], len("".join(texts)), texts))[:MOST_INPUTS]
        by_program = {one.program: one for one in samples}
        for one in by_program.values():
            if one.grade.failure:
                self._fails[_key(one, _texts(one.grade.failure))] = True
        waiting = [one for one in by_program.values() if any(_key(one, texts) not in self._fails for texts in inputs)]

        def so_far(left: int, trouble: str = "") -> TaskInputs:
            found = sorted(
                (self._tally(task_id, texts, samples) for texts in inputs), key=lambda row: -len(row.samples)
            )
            return TaskInputs(tuple(found), len(recorded), len(by_program), len(by_program) - left, trouble)

        yield so_far(len(waiting))
        for done, one in enumerate(waiting):
            try:
                self._run(task_id, one, inputs, benches, watch)
            except InputError as error:
                yield so_far(len(waiting) - done, str(error))
                return
            yield so_far(len(waiting) - done - 1)

    def _run(
        self, task_id: str, sample: FailingSample, inputs: Sequence[Texts], benches: Benches, watch: Watch | None
    ) -> None:
        missing = [texts for texts in inputs if _key(sample, texts) not in self._fails]
        for _, source in programs.sources(self._store, [sample.program]):
            for attempt in benches.for_task(task_id).run(source, missing, watch, explain=False):
                fails = None if attempt.verdict is None else attempt.fails
                self._fails[_key(sample, (attempt.input, attempt.kwargs))] = fails

    def _tally(self, task_id: str, texts: Texts, samples: Sequence[FailingSample]) -> FailingInput:
        results = [self._fails.get(_key(one, texts)) for one in samples]
        failing = tuple(one for one, fails in zip(samples, results, strict=True) if fails)
        return FailingInput(task_id, *texts, failing, None not in results)


def _texts(failure: Failure) -> Texts:
    return failure.input, failure.kwargs


def _key(sample: FailingSample, texts: Texts) -> tuple[int, str, Texts]:
    return sample.program, sample.grade_digest, texts
