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
    programs_left: int
    trouble: str = ""  # why the rest cannot be run


def can_be_run(sample: FailingSample) -> bool:
    """A program that is missing or does not load fails whatever it is given, and one that a lint fails has no input."""
    return sample.grade.verdict not in (Verdict.NO_CODE, Verdict.COMPILE_ERROR, Verdict.LINT)


class InputCounter:
    """Runs inputs on programs, and remembers the results while a task's tests stay the same. For one thread."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._fails: dict[tuple[int, str, Texts], bool | None] = {}  # None if it got no verdict
        self._slow: set[int] = set()  # programs that have run out of time on some input

    def count(
        self, task_id: str, failing: Sequence[FailingSample], benches: Benches, watch: Watch, *, quick: bool = False
    ) -> Iterator[TaskInputs]:
        """What is known already, and then again after each program. Raises Cancelled and SandboxError.

        A timeout takes seconds, where other calls take milliseconds. A `quick` count leaves a program at its first.
        """
        samples = list(filter(can_be_run, failing))
        recorded = Counter(_texts(one.grade.failure) for one in samples if one.grade.failure)
        inputs = sorted(recorded, key=lambda texts: (-recorded[texts], len("".join(texts)), texts))[:MOST_INPUTS]
        by_program = {one.program: one for one in samples}
        for one in by_program.values():
            if one.grade.failure:
                self._fails[_key(one, _texts(one.grade.failure))] = True
            if one.grade.verdict is Verdict.TIMEOUT:
                self._slow.add(one.program)

        def so_far(trouble: str = "") -> TaskInputs:
            found = sorted(
                (self._tally(task_id, texts, samples) for texts in inputs), key=lambda row: -len(row.samples)
            )
            left = sum(bool(self._missing(one, inputs)) for one in by_program.values())
            return TaskInputs(tuple(found), len(recorded), left, trouble)

        yield so_far()
        for one in by_program.values():
            if not (missing := self._missing(one, inputs)) or (quick and one.program in self._slow):
                continue
            try:
                for _, source in programs.sources(self._store, [one.program]):
                    for attempt in benches.for_task(task_id).run(source, missing, watch, explain=False):
                        fails = None if attempt.verdict is None else attempt.fails
                        self._fails[_key(one, (attempt.input, attempt.kwargs))] = fails
                        if quick and attempt.verdict is Verdict.TIMEOUT:
                            self._slow.add(one.program)
                            break
            except InputError as error:
                yield so_far(str(error))
                return
            yield so_far()

    def _missing(self, sample: FailingSample, inputs: Sequence[Texts]) -> list[Texts]:
        return [texts for texts in inputs if _key(sample, texts) not in self._fails]

    def _tally(self, task_id: str, texts: Texts, samples: Sequence[FailingSample]) -> FailingInput:
        results = [self._fails.get(_key(one, texts)) for one in samples]
        failing = tuple(one for one, fails in zip(samples, results, strict=True) if fails)
        return FailingInput(task_id, *texts, failing, None not in results)


def _texts(failure: Failure) -> Texts:
    return failure.input, failure.kwargs


def _key(sample: FailingSample, texts: Texts) -> tuple[int, str, Texts]:
    return sample.program, sample.grade_digest, texts
