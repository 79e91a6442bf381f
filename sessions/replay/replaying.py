"""Running one candidate on chosen inputs of a session's task, with all the evidence."""

from __future__ import annotations

from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass, replace

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.grade.workbench import Workbench
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.jail.remote import Watch
from fuzzeval.engine.model.grade import Attempt, Failure, Grade, Hunted, Verdict
from fuzzeval.engine.triage.traces import Trace, can_be_traced, trace_failure
from fuzzeval.sessions.store.grades import Grades, SampleDetail, SampleFilter
from fuzzeval.sessions.store.session import Store

_MODELS_NAMED = 8


@dataclass(frozen=True, slots=True)
class Replay:
    """What came of running one candidate on chosen inputs."""

    passed: bool
    attempts: list[Attempt]
    grade: Grade | None = None  # on the whole suite, if it was run
    shrunk: Failure | None = None  # if a simpler input fails too; its attempt comes first
    hunt: Hunted | None = None  # how it ended, if one was asked for
    trace: Trace | None = None  # of the first failing attempt, if one was asked for

    @property
    def failing(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.fails]


def replay(
    bench: Workbench,
    source: str,
    inputs: Sequence[Texts],
    *,
    suite: bool = False,
    shrink: bool = False,
    hunt: bool = False,
    trace: bool = False,
    first: Collection[Texts] = (),
) -> Replay:
    """With no inputs the suite is run, and a failure of the suite is run again for its output and traceback."""
    if not source:
        return Replay(False, [], Grade(Verdict.NO_CODE, detail="no program was found in the text"))
    grade = bench.grade(source) if suite or hunt or not inputs else None
    hunted = list(hunt_after(grade, bench, source))[-1] if grade and hunt else None
    grades = [one for one in (hunted.found if hunted else None, grade) if one]
    found = [(one.failure.input, one.failure.kwargs) for one in grades if one.failure]
    chosen = dict.fromkeys([*found, *sorted(inputs, key=lambda texts: texts not in first)])
    attempts = list(bench.run(source, list(chosen)))
    # As in grading, an edge test that the suite turns up is shown, and fails nobody.
    passed = all(one.passed for one in grades) and not any(
        one.fails and (one.input, one.kwargs) in inputs for one in attempts
    )
    result = Replay(passed, attempts, grade, hunt=hunted)
    if shrink and (failing := next((one for one in attempts if one.fails), None)):
        shrunk = bench.shrink(source, (failing.input, failing.kwargs))
        if shrunk and shrunk.shrunk_from:
            texts = (shrunk.input, shrunk.kwargs)
            others = [attempt for attempt in attempts if (attempt.input, attempt.kwargs) != texts]
            result = replace(result, attempts=[*bench.run(source, [texts]), *others], shrunk=shrunk)
    if trace and result.failing and can_be_traced(result.failing[0]):
        return replace(result, trace=trace_failure(bench.target, source, result.failing[0]))
    return result


def hunt_after(
    grade: Grade, bench: Workbench, source: str, watch: Watch | None = None
) -> Generator[Hunted, None, None]:
    """The hunt on a program that has this grade without one, or else one event that says why there is none."""
    if grade.passed:
        yield from bench.hunt(source, watch)
    else:
        yield Hunted(skipped="the program fails its tests already")


def find_sample(store: Store, task_id: str, number: int, model: str | None) -> SampleDetail:
    grades = Grades(store)
    rows = grades.numbered(task_id, number, model)
    if len(rows) == 1:
        return grades.detail(rows[0].id)
    counts = {rate.name: grades.count(SampleFilter(task_id, rate.name)) for rate in grades.by_model()}
    held = [f"1 to {count:,} of {name}" for name, count in counts.items() if count]
    there = f"It has samples {', '.join(held[:_MODELS_NAMED])}{', …' if len(held) > _MODELS_NAMED else ''}."
    if rows:
        raise InputError(f"{task_id} has a sample {number} of several models. {there} Choose one with --model.")
    raise InputError(f"{task_id} has no such sample. {there if held else 'Add some with `fuzzeval-tui grade`.'}")
